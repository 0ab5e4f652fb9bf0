//! Removes the types, constants, attributes and metadata that nothing uses.

use super::{Value, op};
use crate::{Id, InstRef, Module, Role};

/// Whether it is part of the module even if nothing refers to it.
fn is_root(inst: InstRef<'_>) -> bool {
    match inst.role() {
        Role::Type | Role::Constant | Role::Annotation | Role::Parameter | Role::FunctionEnd => false,
        Role::Metadata => matches!(inst.op(), op::NamedMetadata | op::MetadataKind),
        _ => !matches!(inst.op(), op::Section | op::Collector | op::Comdat),
    }
}

/// Removes the instructions for which `is_unwanted` holds, and all that the rest does not use.
/// An unwanted one that the rest does use stays. Of functions, only a declaration may be unwanted.
pub fn prune(module: &mut Module, is_unwanted: impl Fn(InstRef<'_>) -> bool) {
    let mut is_used = module.id_map();
    let mut pending: Vec<Id> = Vec::new();
    for root in module.insts().filter(|&inst| is_root(inst) && !is_unwanted(inst)) {
        pending.push(root.result());
        while let Some(id) = pending.pop() {
            if std::mem::replace(is_used.entry(id), true) {
                continue;
            }
            let user = Value(module.def(id));
            pending.push(user.type_id());
            if let Some(function) = user.as_symbol().filter(|symbol| symbol.op() == op::Function) {
                pending.extend(function.parameters().map(|parameter| parameter.result()));
            }
            user.for_each_id(|_, operand| pending.push(operand));
            pending.extend(user.location().into_iter().flat_map(|location| [location.scope, location.inlined_at]));
            pending.extend(user.attachments().map(|(_, node)| node.result()));
        }
    }
    let mut function = Id::NONE;
    module.retain(|inst| {
        function = if inst.op() == op::Function { inst.result() } else { function };
        *is_used.get(if inst.op() == op::FunctionEnd { function } else { inst.result() })
    });
}
