//! Keeps handles and pointers out of phis and selects, where neither SPIR-V nor DXIL allows them.

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::llvm::{Type, Value, at, op as ir};
use spvdx_model::spirv::{StorageClass, op};
use spvdx_model::{Id, InstRef, Module, limits};

use crate::hub::{Address, Emitter, Hub, Marks, Operation, Step, space};
use crate::passes::Body;
use crate::{Failure, Result};

/// Whether it is a handle, or a pointer other than a device address: what a shader cannot hold as a value.
pub fn is_reference(ty: Type<'_>) -> bool {
    let is_address = ty.address_space() == Some(space::of_class(StorageClass::PhysicalStorageBuffer));
    ty.op() == ir::TypeNative || ty.is_pointer() && !is_address
}

fn is_merge(value: Value<'_>) -> bool {
    matches!(value.op(), ir::Phi | ir::Select) && is_reference(value.ty())
}

/// The handles or pointers that one is made from.
fn sources(value: Value<'_>) -> Vec<Id> {
    match value.op() {
        ir::Phi => value.ids_from(0).step_by(2).collect(),
        ir::Select => vec![value.id(at::Select::if_true), value.id(at::Select::if_false)],
        ir::GetElementPtr => vec![value.id(at::GetElementPtr::pointer)],
        _ => Vec::new(),
    }
}

/// What a phi or a select of handles or pointers leads to, whichever way it goes.
#[derive(Clone, Copy)]
struct Origin {
    object: Id,
    is_resource: bool,
    is_non_uniform: bool,
}

/// The origin of each merge and of each step on the way to one. What only undefined values reach has none.
fn origins(hub: &Hub) -> Result<(FxHashSet<Id>, FxHashMap<Id, Origin>)> {
    let def = |id| Value(hub.module.def(id));
    let mut pending: Vec<_> = hub.module.insts().map(Value).filter(|&it| is_merge(it)).map(|it| it.result()).collect();
    let (mut tracked, mut users, mut found) = (FxHashSet::default(), FxHashMap::<Id, Vec<Id>>::default(), Vec::new());
    while let Some(value) = pending.pop().map(def) {
        if !tracked.insert(value.result()) {
            continue;
        }
        let sources = sources(value);
        if sources.is_empty() && !value.is_undef() && !value.is_zero() {
            let is_resource = value.op() == ir::Resource;
            let object = if is_resource { value.id(at::Resource::variable) } else { value.result() };
            found.push((
                value.result(),
                Origin { object, is_resource, is_non_uniform: hub.marks(value.result()).has(Marks::NON_UNIFORM) },
            ));
        }
        sources.iter().for_each(|&source| users.entry(source).or_default().push(value.result()));
        pending.extend(sources);
    }
    let mut origins = FxHashMap::<Id, Origin>::default();
    while let Some((id, origin)) = found.pop() {
        match origins.get(&id) {
            Some(known) if known.object != origin.object => {
                let [first, second] = [known.object, origin.object].map(|object| def(object).name_text());
                return Err(Failure::unsupported(
                    def(id).0,
                    format!("choices between objects at run time: {first} or {second}"),
                ));
            }
            Some(known) if known.is_non_uniform || !origin.is_non_uniform => {}
            _ => {
                origins.insert(id, origin);
                found.extend(users.get(&id).into_iter().flatten().map(|&user| (user, origin)));
            }
        }
    }
    Ok((tracked, origins))
}

/// Makes each phi or select of handles or pointers one of the descriptor's index and one of the byte offset.
pub fn merge_indices(hub: Hub) -> Result<Hub> {
    if !hub.module.insts().any(|inst| is_merge(Value(inst))) {
        return Ok(hub);
    }
    let (tracked, origins) = origins(&hub)?;
    let mut merger = Merger { origins, numbers: FxHashMap::default(), pending: Vec::new() };
    hub.map(|out, inst| {
        let value = Value(inst);
        if inst.op() != ir::Phi {
            merger.rebuild_pending(out, inst.module());
            out.stand_in_for(inst);
        }
        if inst.op() == ir::GetElementPtr && tracked.contains(&inst.result()) {
            merger.step(out, value);
        }
        if !is_merge(value) {
            return Ok(Step::Keep);
        }
        merger.merge(out, value);
        Ok(Step::Remove)
    })
}

struct Merger {
    origins: FxHashMap<Id, Origin>,
    /// The index and the offset of each merge and step.
    numbers: FxHashMap<Id, [Id; 2]>,
    /// The merges whose handle or pointer is still to be made again, after the phis.
    pending: Vec<Id>,
}

impl Merger {
    fn numbers(&mut self, out: &mut Emitter, value: Value<'_>) -> [Id; 2] {
        let zero = out.u32(0);
        match value.op() {
            ir::Phi | ir::Select | ir::GetElementPtr => {
                *self.numbers.entry(value.result()).or_insert_with(|| [out.reserve(), out.reserve()])
            }
            ir::Resource => [value.id(at::Resource::index), zero],
            _ => [zero, zero],
        }
    }

    fn step(&mut self, out: &mut Emitter, step: Value<'_>) {
        let (address, int) = (Address::of(step, out.description.data_layout), out.int_type(32));
        let [index, start] = self.numbers(out, Value(step.module().def(address.root)));
        let constant = out.u32(address.constant as u32);
        let mut sum = out.binary(ir::Add, constant, start);
        for term in address.terms {
            let index = out.resize(term.index, int, true);
            let scaled = out.binary_with(ir::Mul, index, term.stride as u64);
            sum = out.binary(ir::Add, sum, scaled);
        }
        self.numbers(out, step).into_iter().zip([index, sum]).for_each(|(own, value)| out.replace(own, value));
    }

    fn merge(&mut self, out: &mut Emitter, merge: Value<'_>) {
        let int = out.int_type(32);
        for (which, own) in self.numbers(out, merge).into_iter().enumerate() {
            let mut operands = merge.operands().to_vec();
            merge.for_each_id(|position, id| {
                let operand = Value(merge.module().def(id));
                if is_reference(operand.ty()) {
                    operands[position] = self.numbers(out, operand)[which].0;
                }
            });
            out.emit_as(own, merge.op(), int, &operands);
        }
        self.pending.push(merge.result());
    }

    fn rebuild_pending(&mut self, out: &mut Emitter, old: &Module) {
        for merge in std::mem::take(&mut self.pending).into_iter().map(|id| Value(old.def(id))) {
            let [index, offset] = self.numbers(out, merge);
            let mut value = match self.origins.get(&merge.result()) {
                None => out.undef(merge.type_id()),
                Some(origin) if origin.is_resource => {
                    out.marks =
                        if origin.is_non_uniform { Marks::NON_UNIFORM } else { out.description.marks(merge.result()) };
                    out.resource(origin.object, index)
                }
                Some(origin) => origin.object,
            };
            if merge.ty().is_pointer() {
                value = out.offset_by(value, offset, 1);
            }
            out.replace(merge.result(), value);
        }
    }
}

/// Whether it only names a handle or a pointer, and so can stand wherever its operands can.
fn is_repeatable(inst: InstRef<'_>) -> bool {
    matches!(inst.op(), ir::Resource | ir::GetElementPtr) && is_reference(Value(inst).ty())
        || matches!(Operation::of(inst), Some(Operation::Core(op::SampledImage | op::Image | op::ImageTexelPointer)))
}

/// Gives each block its own copy of the handles and pointers that it uses. `OpSampledImage` must be in its user's
/// block, and the structuriser would put the others through phis.
pub fn repeat_in_each_block(hub: Hub) -> Result<Hub> {
    if hub.is_straight() {
        return Ok(hub);
    }
    hub.rewrite_bodies(|body, out| {
        if body.blocks().len() == 1 {
            body.copy(out);
            return Ok(());
        }
        let mut repeater = Repeater { body, block: 0, copies: FxHashMap::default() };
        for inst in body.insts() {
            if inst.op() == ir::Label {
                repeater.block = body.block_of(inst.result()).unwrap_or(0);
                repeater.copies.clear();
            }
            match repeater.operands(out, inst, limits::HANDLE_HOPS) {
                Some(operands) => out.copy_with(inst, &operands),
                None => out.copy(inst),
            }
        }
        Ok(())
    })
}

struct Repeater<'m> {
    body: Body<'m>,
    block: u32,
    copies: FxHashMap<Id, Id>,
}

impl Repeater<'_> {
    /// An instruction's operands, if any of them had to be repeated.
    fn operands(&mut self, out: &mut Emitter, inst: InstRef<'_>, depth: usize) -> Option<Vec<u32>> {
        let mut changed = None;
        inst.for_each_id(|position, id| {
            let source = self.body.module.def(id);
            if depth == 0
                || inst.op() == ir::Phi
                || !is_repeatable(source)
                || self.body.block_of(id) == Some(self.block)
            {
                return;
            }
            let copy = self.copies.get(&id).copied().unwrap_or_else(|| {
                let operands = self.operands(out, source, depth - 1);
                out.stand_in_for(source);
                out.emit(source.op(), source.type_id(), operands.as_deref().unwrap_or(source.operands()))
            });
            self.copies.insert(id, copy);
            changed.get_or_insert_with(|| inst.operands().to_vec())[position] = copy.0;
        });
        changed
    }
}
