//! Moves what SPIR-V says of a handle or a pointer, non-uniform or coherent, to the resource that it comes from.

use rustc_hash::FxHashSet;
use spvdx_model::llvm::{Type, Value, at, op as ir};
use spvdx_model::spirv::{Decoration, Kind, MemorySemantics, Scope, decode, op};
use spvdx_model::{Id, InstRef};

use super::Lifter;
use crate::hub::{Hub, Marks, Operation, is_handle_type, native_opcode};
use crate::passes::is_reference;

fn has_variable_index(resource: Value<'_>) -> bool {
    resource.op() == ir::Resource && resource.operand(at::Resource::index).int().is_none()
}

fn is_combined(ty: Type<'_>) -> bool {
    native_opcode(ty) == Some(op::TypeSampledImage)
}

/// The hub's types of the handles and pointers that come through a parameter, a variable or a phi. Those may be any
/// resource of their type, and a needless mark is harmless.
#[derive(Default)]
pub(super) struct Untraced {
    non_uniform: FxHashSet<Id>,
    pub coherent: FxHashSet<Id>,
    /// Whether something other than a built-in is `Volatile`, which such a pointer into a buffer may then be.
    pub may_be_volatile: bool,
    /// Whether a parameter that is a device address is `Volatile` or `Coherent`. Any address may be that one.
    pub has_volatile_address: bool,
}

impl Untraced {
    pub fn mark(&self, hub: &mut Hub) {
        let has_any = !(self.non_uniform.is_empty() && self.coherent.is_empty());
        // A sampled image may be made of any image and sampler, and an image may be taken out of one.
        let types = || self.non_uniform.iter().map(|&ty| Type(hub.module.def(ty)));
        let (has_handle, has_combined) = (types().any(is_handle_type), types().any(is_combined));
        let may_differ = |ty: Type<'_>| {
            self.non_uniform.contains(&ty.result())
                || has_handle && is_combined(ty)
                || has_combined && is_handle_type(ty)
        };
        for inst in hub.module.insts().take_while(|_| has_any).filter(|inst| inst.op() == ir::Resource) {
            let Some(resource) = hub.description.resources.get_mut(&inst.id(at::Resource::variable)) else { continue };
            resource.is_coherent |= resource.is_writable && self.coherent.contains(&inst.type_id());
            if resource.is_array && may_differ(Value(inst).ty()) {
                hub.description.mark(inst.result(), Marks::NON_UNIFORM);
            }
        }
    }
}

/// Whether a barrier or an atomic operation makes writes available or visible beyond the workgroup.
fn publishes(inst: InstRef<'_>) -> bool {
    let (mut scope, mut publishes) = (None, false);
    let _ = decode(inst, |operand| match (operand.kind, inst.arg(operand.index).constant_bits()) {
        (Kind::ScopeId, bits) => scope = bits.map(|bits| Scope(bits as u32)),
        (Kind::SemanticsId, bits) if !scope.is_some_and(is_within_group) => {
            let moves = MemorySemantics::MakeAvailable.0 | MemorySemantics::MakeVisible.0;
            publishes |= bits.is_none_or(|bits| bits as u32 & moves != 0);
        }
        _ => {}
    });
    publishes
}

fn is_within_group(scope: Scope) -> bool {
    matches!(scope, Scope::Workgroup | Scope::Subgroup | Scope::Invocation)
}

impl Lifter<'_> {
    pub(super) fn is_non_uniform(&self, index: InstRef<'_>) -> bool {
        let is_same = matches!(index.op(), op::CopyObject | op::Bitcast | op::UConvert | op::SConvert);
        self.has(index.result(), Decoration::NonUniform) || is_same && self.has(index.id(0), Decoration::NonUniform)
    }

    /// What a pointer or a handle is made from: `Resource` instructions, or whatever else it is traced back to.
    fn origins(&self, mut value: Id) -> Vec<Id> {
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

    /// Makes the resource behind a pointer or an image coherent within a scope. False for a pointer without one.
    pub(super) fn make_coherent(&mut self, value: Id, scope: Scope) -> bool {
        let Some(origin) = self.origins(value).first().map(|&origin| self.out.value(origin)) else { return false };
        if origin.op() != ir::Resource {
            let image = is_handle_type(origin.ty()).then(|| origin.type_id());
            self.untraced.coherent.extend(image);
            return image.is_some();
        }
        let global = origin.id(at::Resource::variable);
        let Some(resource) = self.out.description.resources.get_mut(&global) else { return false };
        *if is_within_group(scope) { &mut resource.is_group_coherent } else { &mut resource.is_coherent } = true;
        true
    }

    /// What is coherent within a group can be handed on to other groups.
    pub(super) fn widen_coherence(&mut self) {
        let resources = &mut self.out.description.resources;
        if resources.values().any(|it| it.is_group_coherent) && self.module.insts().any(publishes) {
            resources.values_mut().for_each(|it| it.is_coherent |= it.is_group_coherent);
        }
    }

    /// `id` is what `source` has become.
    pub(super) fn pass_non_uniform_on(&mut self, source: Id, id: Id) {
        if self.has(source, Decoration::NonUniform) {
            self.mark_non_uniform(id);
        }
    }

    pub(super) fn mark_non_uniform(&mut self, value: Id) {
        for id in self.origins(value) {
            let origin = self.out.value(id);
            if has_variable_index(origin) {
                self.out.description.mark(id, Marks::NON_UNIFORM);
            } else if origin.op() != ir::Resource && is_reference(origin.ty()) {
                self.untraced.non_uniform.insert(origin.type_id());
            }
        }
    }
}
