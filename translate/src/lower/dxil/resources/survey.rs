//! How the code uses each resource, which decides what Direct3D must be told of it.

use rustc_hash::FxHashMap;
use spvdx_model::analysis::Functions;
use spvdx_model::llvm::{Value, at, flag, op as ir, rmw};
use spvdx_model::spirv::{Class, ImageOperands, op};
use spvdx_model::{Id, InstRef, Module};

use super::handles::{source, texel_image};
use super::textures::Operands;
use super::{View, sampling};
use crate::hub::{Address, DataLayout, Operation};
use crate::lower::dxil::memory::is_atomic;
use crate::passes::Body;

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
    pub writes_texels: bool,
    pub has_atomic64: bool,
    pub is_volatile: bool,
    /// Whether it is accessed in a critical section.
    pub is_ordered: bool,
    /// Whether its texels are signed, where an access says so itself.
    pub is_signed: Option<bool>,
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
pub fn survey(hub: &Module, functions: &Functions, layout: DataLayout) -> FxHashMap<Id, Usage> {
    let mut all = FxHashMap::default();
    for body in Body::all(hub, functions) {
        for (block, mut is_ordered) in (0..).zip(starts_in_section(body)) {
            for inst in body.code(block) {
                is_ordered = enters_section(inst).unwrap_or(is_ordered);
                note(&mut all, Value(inst), layout, is_ordered);
            }
        }
    }
    all
}

/// Whether an instruction begins the critical section, or ends it.
fn enters_section(inst: InstRef<'_>) -> Option<bool> {
    match Operation::of(inst)? {
        Operation::Core(op::BeginInvocationInterlockEXT) => Some(true),
        Operation::Core(op::EndInvocationInterlockEXT) => Some(false),
        _ => None,
    }
}

/// For each block, whether some path comes to it inside the critical section.
fn starts_in_section(body: Body<'_>) -> Vec<bool> {
    let mut is_inside = vec![false; body.blocks().len()];
    let ends_inside = |block| body.code(block).rev().find_map(enters_section);
    let mut pending: Vec<_> = (0..is_inside.len() as u32).filter(|&block| ends_inside(block) == Some(true)).collect();
    let successors = if pending.is_empty() { return is_inside } else { body.cfg() };
    while let Some(block) = pending.pop() {
        for &next in successors.successors(block) {
            if !std::mem::replace(&mut is_inside[next as usize], true) && ends_inside(next).is_none() {
                pending.push(next);
            }
        }
    }
    is_inside
}

fn note(all: &mut FxHashMap<Id, Usage>, inst: Value<'_>, layout: DataLayout, is_ordered: bool) {
    match (inst.op(), Operation::of(*inst)) {
        (ir::Resource, _) => all.entry(global_of(Some(inst))).or_default().is_used = true,
        (ir::BufferSize, _) => {
            let root = Value(inst.module().def(Address::root_of(inst.operand(0))));
            all.entry(global_of(source(root, View::Data))).or_default().has_other_access = true;
        }
        (ir::Load | ir::Store | ir::AtomicRmw | ir::CmpXchg, _) => {
            let address = Address::of(inst.operand(0), layout);
            let root = Value(inst.module().def(address.root));
            let Some(resource) = source(texel_image(root).unwrap_or(root), View::Data) else { return };
            let usage = all.entry(global_of(Some(resource))).or_default();
            usage.note_access(inst, address.constant == 0 && address.terms.is_empty());
            usage.is_ordered |= is_ordered;
            usage.writes_texels |= inst.op() != ir::Load && texel_image(root).is_some();
        }
        (_, Some(operation @ Operation::Core(opcode))) if operation.class() == Some(Class::Image) => {
            let owner = |view| global_of(source(Operation::argument(*inst, 0), view));
            let (usage, given) = (all.entry(owner(View::Data)).or_default(), Operands::mask(inst).0);
            usage.is_ordered |= is_ordered && matches!(opcode, op::ImageRead | op::ImageSparseRead | op::ImageWrite);
            usage.writes_texels |= opcode == op::ImageWrite;
            if given.has(ImageOperands::SignExtend) || given.has(ImageOperands::ZeroExtend) {
                usage.is_signed = Some(given.has(ImageOperands::SignExtend));
            }
            if sampling::takes_sampler(opcode) {
                let usage = all.entry(owner(View::Sampler)).or_default();
                *match opcode {
                    op::ImageQueryLod => &mut usage.gives_level,
                    _ if sampling::compares(opcode) => &mut usage.compares,
                    _ => &mut usage.samples,
                } = true;
            }
        }
        _ => {}
    }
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

    pub fn is_accessed_as_memory(self) -> bool {
        self.has_other_access || self.increments || self.decrements
    }
}
