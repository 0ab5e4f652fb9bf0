//! Moves `NonUniform` from the indices, handles and pointers that have it to the `Resource` that they come from.

use rustc_hash::FxHashSet;
use spvdx_model::llvm::{Value, at, op as ir};
use spvdx_model::spirv::{Decoration, op};
use spvdx_model::{Id, InstRef};

use super::Lifter;
use crate::hub::{Hub, Marks, Operation};
use crate::passes::is_reference;

fn has_variable_index(resource: Value<'_>) -> bool {
    resource.op() == ir::Resource && resource.operand(at::Resource::index).int().is_none()
}

/// What comes through a parameter, a variable or a phi may be any resource of its type. A needless mark is harmless.
pub(super) fn mark_by_type(hub: &mut Hub, types: &FxHashSet<Id>) {
    let insts = hub.module.insts().take_while(|_| !types.is_empty()).map(Value);
    for resource in insts.filter(|&inst| has_variable_index(inst) && types.contains(&inst.type_id())) {
        hub.description.mark(resource.result(), Marks::NON_UNIFORM);
    }
}

impl Lifter<'_> {
    pub(super) fn is_non_uniform(&self, index: InstRef<'_>) -> bool {
        let is_same = matches!(index.op(), op::CopyObject | op::Bitcast | op::UConvert | op::SConvert);
        self.has(index.result(), Decoration::NonUniform) || is_same && self.has(index.id(0), Decoration::NonUniform)
    }

    /// What a pointer or a handle is made from: `Resource` instructions, or whatever else it is traced back to.
    pub(super) fn origins(&self, mut value: Id) -> Vec<Id> {
        loop {
            let inst = self.out.value(value);
            value = match (inst.op(), Operation::of(inst.0)) {
                (ir::GetElementPtr, _) => inst.id(at::GetElementPtr::pointer),
                (_, Some(Operation::Core(op::SampledImage))) => {
                    return Operation::arguments(inst.0).flat_map(|it| self.origins(it.result())).collect();
                }
                (_, Some(Operation::Core(op::Image | op::ImageTexelPointer))) => {
                    Operation::argument(inst.0, 0).result()
                }
                (_, Some(Operation::Core(op::UntypedAccessChainKHR))) => Operation::argument(inst.0, 1).result(),
                _ => return vec![value],
            };
        }
    }

    pub(super) fn mark_non_uniform(&mut self, value: Id) {
        for id in self.origins(value) {
            let origin = self.out.value(id);
            if has_variable_index(origin) {
                self.out.description.mark(id, Marks::NON_UNIFORM);
            } else if origin.op() != ir::Resource && is_reference(origin.ty()) {
                self.non_uniform_types.insert(origin.type_id());
            }
        }
    }
}
