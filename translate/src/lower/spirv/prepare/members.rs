//! Finds the member that an access at a computed offset reaches, in a struct that has to keep its type.
//!
//! `opt` turns a subscript of a member into an offset from the struct's start. Other objects can then be declared as
//! arrays of scalars, but a payload must match that of another shader. So each member that the offset may fall in gets
//! an access of its own, under a condition.

use spvdx_model::llvm::{Type, Value, at, int_predicate, op, symbols};
use spvdx_model::{Id, InstRef};

use crate::Result;
use crate::hub::{Address, DataLayout, Emitter, Hub, Step, space};

/// An access that may reach more is left as it is, to be refused.
const MOST_MEMBERS: usize = 256;

fn has_members(ty: Type<'_>) -> bool {
    ty.members().len() > 1 || ty.element().into_iter().chain(ty.members()).any(has_members)
}

/// Whether it is a payload or the like, with a struct in it.
fn keeps_its_type(hub: &Hub, global: Value<'_>) -> bool {
    global.op() == op::Global
        && global.ty().address_space() > Some(space::PUSH_CONSTANT)
        && !hub.description.resources.contains_key(&global.result())
        && has_members(Type(global.arg(at::Global::value_type)))
}

/// Whether a pointer has a computed offset other than the subscript of an array.
fn is_untyped(mut pointer: Value<'_>) -> bool {
    while pointer.op() == op::GetElementPtr && pointer.operand(at::GetElementPtr::indices).int().is_some() {
        pointer = pointer.operand(at::GetElementPtr::pointer);
    }
    pointer.op() == op::GetElementPtr
}

pub fn branch_on_members(hub: Hub) -> Result<Hub> {
    let objects = symbols(&hub.module).filter(|global| keeps_its_type(&hub, global.value()));
    let (objects, layout): (Vec<_>, _) = (objects.map(|global| global.result()).collect(), hub.description.data_layout);
    if objects.is_empty() {
        return Ok(hub);
    }
    hub.map(|out, inst| {
        let pointer = Value(inst).operand(at::Load::pointer);
        if !matches!(inst.op(), op::Load | op::Store | op::AtomicRmw) || !is_untyped(pointer) {
            return Ok(Step::Keep);
        }
        let address = Address::of(pointer, layout);
        let step = objects.contains(&address.root).then(|| in_each_member(out, inst, &address)).flatten();
        Ok(step.unwrap_or(Step::Keep))
    })
}

/// The way to each scalar that an access of `scalar` may reach: a member's number, or none for any element. None if
/// one has another size, since the access might then cover a part of it.
fn paths(ty: Type<'_>, scalar: Type<'_>, is_atomic: bool, layout: DataLayout) -> Option<Vec<Vec<Option<u32>>>> {
    let parts: Vec<_> = match ty.element() {
        Some(element) => vec![(None, element)],
        None if ty.is_struct() => (0..).map(Some).zip(ty.members()).collect(),
        // `opt` changes the type of no atomic access, and takes no `bool` for a number.
        None if ty != scalar && (is_atomic || ty.bits() == Some(1) || scalar.bits() == Some(1)) => Vec::new(),
        None => return (layout.size(ty) == layout.size(scalar)).then(|| vec![Vec::new()]),
    };
    let mut all = Vec::new();
    for (step, part) in parts {
        all.extend(paths(part, scalar, is_atomic, layout)?.into_iter().map(|rest| [&[step], &rest[..]].concat()));
    }
    (all.len() <= MOST_MEMBERS).then_some(all)
}

fn in_each_member(out: &mut Emitter, inst: InstRef<'_>, address: &Address) -> Option<Step> {
    let (layout, whole) =
        (out.description.data_layout, Type(inst.module().def(address.root).arg(at::Global::value_type)));
    let stored = (inst.op() != op::Load).then(|| Value(inst).operand(at::Store::value));
    let moved = stored.map_or(Value(inst).ty(), Value::ty);
    let scalar =
        Some(moved.scalar()).filter(|ty| ty.bits().is_some() && !(moved.is_vector() && inst.op() == op::AtomicRmw))?;
    let paths = paths(whole, scalar, inst.op() == op::AtomicRmw, layout).filter(|paths| !paths.is_empty())?;
    let start = address.offset(out);
    let (stored, type_id) = (stored.map(|it| out.lanes(it.result())), Value(inst).ty().scalar().result());
    let mut lanes = Vec::new();
    for lane in 0..moved.lanes().unwrap_or(1) {
        let (offset, mut operands) =
            (out.binary_with(op::Add, start, lane * layout.size(scalar)), inst.operands().to_vec());
        stored.iter().for_each(|lanes| operands[at::Store::value] = lanes[lane as usize].0);
        let mut value = type_id.is_some().then(|| out.undef(type_id));
        for path in &paths {
            let (is_there, indices) = follow(out, whole, path, offset);
            let (own, running, skipping) = out.when(is_there, |out| {
                operands[at::Load::pointer] = out.gep(whole.result(), address.root, &indices).0;
                out.emit(inst.op(), type_id, &operands)
            });
            value = value.map(|other| out.phi(type_id, &[(own, running), (other, skipping)]));
        }
        lanes.extend(value);
    }
    Some(match lanes[..] {
        [] => Step::Remove,
        [only] if !moved.is_vector() => Step::Replace(only),
        _ => Step::Replace(out.compose(moved.result(), &lanes)),
    })
}

/// Whether an offset lies on a path, and the indices of a `getelementptr` if it does.
fn follow(out: &mut Emitter, mut ty: Type<'_>, path: &[Option<u32>], mut offset: Id) -> (Id, Vec<Id>) {
    let (layout, mut is_there, mut indices) = (out.description.data_layout, out.int(1, 1), vec![out.u32(0)]);
    for &step in path {
        let part = ty.member(step.unwrap_or(0).into()).unwrap_or(ty);
        let size = layout.size(part).max(1);
        if let Some(member) = step {
            offset = out.binary_with(op::Sub, offset, layout.member_offsets(ty)[member as usize]);
            let end = out.u32(size as u32);
            let is_inside = out.compare(int_predicate::ULT, offset, end);
            is_there = out.binary(op::And, is_there, is_inside);
            indices.push(out.u32(member));
        } else {
            indices.push(out.binary_with(op::UDiv, offset, size));
            offset = out.binary_with(op::URem, offset, size);
        }
        ty = part;
    }
    (is_there, indices)
}
