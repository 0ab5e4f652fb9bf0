//! How the code uses each resource, which decides what Direct3D must be told of it.

use rustc_hash::FxHashMap;
use spvdx_model::llvm::{Value, at, flag, op as ir, rmw};
use spvdx_model::spirv::op;
use spvdx_model::{Id, Module};

use super::handles::{source, texel_image};
use super::{View, sampling};
use crate::hub::{Address, DataLayout, Operation};
use crate::lower::dxil::memory::is_atomic;

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub is_used: bool,
    pub samples: bool,
    pub compares: bool,
    /// Whether a level of detail is asked of it, which either kind of sampler can give.
    pub gives_level: bool,
    pub increments: bool,
    pub decrements: bool,
    /// Whether it is accessed other than as a counter.
    pub has_other_access: bool,
    pub has_atomic64: bool,
    pub is_volatile: bool,
    /// Whether it is accessed in a critical section.
    pub is_ordered: bool,
}

/// Whether an instruction adds one or takes one away, and which.
pub fn counter_step(inst: Value<'_>) -> Option<i64> {
    let amount = inst.operand(at::AtomicRmw::value).signed_int().filter(|amount| amount.unsigned_abs() == 1)?;
    match inst.word(at::AtomicRmw::operation) {
        _ if inst.op() != ir::AtomicRmw => None,
        rmw::ADD => Some(amount),
        rmw::SUB => Some(-amount),
        _ => None,
    }
}

fn global_of(resource: Option<Value<'_>>) -> Id {
    resource.map_or(Id::NONE, |resource| resource.id(at::Resource::variable))
}

/// By global.
pub fn survey(hub: &Module, layout: DataLayout) -> FxHashMap<Id, Usage> {
    let (mut all, mut is_ordered) = (FxHashMap::<Id, Usage>::default(), false);
    for inst in hub.insts().map(Value) {
        match (inst.op(), Operation::of(*inst)) {
            (ir::Resource, _) => all.entry(global_of(Some(inst))).or_default().is_used = true,
            (ir::BufferSize, _) => {
                let root = Value(hub.def(Address::root_of(inst.operand(0))));
                all.entry(global_of(source(root, View::Data))).or_default().has_other_access = true;
            }
            (ir::Load | ir::Store | ir::AtomicRmw | ir::CmpXchg, _) => {
                let address = Address::of(inst.operand(0), layout);
                let root = Value(hub.def(address.root));
                let Some(resource) = source(texel_image(root).unwrap_or(root), View::Data) else { continue };
                let usage = all.entry(global_of(Some(resource))).or_default();
                usage.note_access(inst, address.constant == 0 && address.terms.is_empty());
                usage.is_ordered |= is_ordered;
            }
            (_, Some(Operation::Core(op::BeginInvocationInterlockEXT))) => is_ordered = true,
            (_, Some(Operation::Core(op::EndInvocationInterlockEXT))) => is_ordered = false,
            (_, Some(Operation::Core(op::ImageRead | op::ImageSparseRead | op::ImageWrite))) => {
                all.entry(global_of(source(Operation::argument(*inst, 0), View::Data))).or_default().is_ordered |=
                    is_ordered;
            }
            (_, Some(Operation::Core(operation))) if sampling::takes_sampler(operation) => {
                let usage = all.entry(global_of(source(Operation::argument(*inst, 0), View::Sampler))).or_default();
                *match operation {
                    op::ImageQueryLod => &mut usage.gives_level,
                    _ if sampling::compares(operation) => &mut usage.compares,
                    _ => &mut usage.samples,
                } = true;
            }
            _ => {}
        }
    }
    all
}

impl Usage {
    fn note_access(&mut self, inst: Value<'_>, is_at_start: bool) {
        let is_load = inst.op() == ir::Load;
        let ty = if is_load { inst.ty() } else { inst.operand(at::Store::value).ty() };
        let bits = ty.scalar().bits().map(|bits| u64::from(bits) * ty.lanes().unwrap_or(1));
        match counter_step(inst).filter(|_| is_at_start && bits == Some(32)) {
            Some(1) => self.increments = true,
            Some(_) => self.decrements = true,
            None => self.has_other_access = true,
        }
        self.has_atomic64 |= bits == Some(64) && is_atomic(inst);
        self.is_volatile |= inst.word(if is_load { at::Load::flags } else { at::Store::flags }) & flag::VOLATILE != 0;
    }

    /// Direct3D's counters only step, and in one shader only one way.
    pub fn fits_counter(self) -> bool {
        !self.has_other_access && self.increments != self.decrements
    }
}
