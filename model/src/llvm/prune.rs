//! Removes the types, constants, attributes and metadata that nothing uses.

use super::{Symbol, Tables, op};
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
    let (tables, mut is_used) = (Tables::of(module), module.id_map());
    let mut pending = Vec::with_capacity(module.len());
    let mut mark = |id: Id, pending: &mut Vec<Id>| {
        if !std::mem::replace(is_used.entry(id), true) {
            pending.push(id);
        }
    };
    module
        .insts()
        .filter(|&inst| is_root(inst) && !is_unwanted(inst))
        .for_each(|root| mark(root.result(), &mut pending));
    while let Some(id) = pending.pop() {
        let user = module.def(id);
        mark(user.type_id(), &mut pending);
        if user.op() == op::Function {
            Symbol(user).parameters().for_each(|parameter| mark(parameter.result(), &mut pending));
        }
        user.for_each_id(|_, operand| mark(operand, &mut pending));
        if let Some(location) = tables.location(id) {
            mark(location.scope, &mut pending);
            mark(location.inlined_at, &mut pending);
        }
        tables.attachments(id).iter().for_each(|attachment| mark(attachment.node, &mut pending));
    }
    let mut function = Id::NONE;
    module.retain(|inst| {
        function = if inst.op() == op::Function { inst.result() } else { function };
        *is_used.get(if inst.op() == op::FunctionEnd { function } else { inst.result() })
    });
}
