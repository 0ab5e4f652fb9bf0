//! Removes the functions and instructions that nothing needs. Lowerings emit types, constants and globals on demand.

use spvdx_model::analysis::Functions;
use spvdx_model::llvm::{Symbol, at, linkage, op, symbols};
use spvdx_model::spirv::ext::Glsl;
use spvdx_model::spirv::{self, Class, ExtSet};
use spvdx_model::{Id, IdMap, InstRef, Module, Role};

use super::body::plain_access;
use crate::hub::{Hub, Operation};
use crate::{Failure, Result};

/// Whether an instruction in a block must stay even if nothing uses its result.
pub fn has_effect(inst: InstRef<'_>) -> bool {
    match inst.op() {
        op::Load => plain_access(inst).is_none(),
        op::Store | op::AtomicRmw | op::CmpXchg | op::Fence | op::VAArg | op::InLoop => true,
        op::Native => inst.type_id().is_none() || !Operation::of(inst).is_some_and(is_pure),
        _ => matches!(inst.role(), Role::Call | Role::Terminator | Role::Label),
    }
}

fn is_pure(operation: Operation) -> bool {
    use Class::{Arithmetic, Bit, Composite, Conversion, Derivative, Image, NonUniform, RelationalAndLogical};
    match operation {
        Operation::Extended(set, number) => set == ExtSet::Glsl && !matches!(number, Glsl::Modf | Glsl::Frexp),
        Operation::Core(op) => {
            let computes =
                [Arithmetic, Bit, Composite, Conversion, Derivative, Image, NonUniform, RelationalAndLogical];
            operation.class().is_some_and(|class| computes.contains(&class))
                || matches!(op, spirv::op::ImageTexelPointer | spirv::op::UntypedAccessChainKHR)
                || op.name().is_some_and(|name| name.starts_with("OpRayQueryGet"))
        }
    }
}

fn needed(module: &Module, functions: &Functions, roots: Vec<Id>) -> IdMap<bool> {
    let (mut is_needed, mut pending) = (module.id_map::<bool>(), roots);
    while let Some(id) = pending.pop() {
        let inst = module.def(id);
        if matches!(inst.role(), Role::Type | Role::Metadata) || std::mem::replace(is_needed.entry(id), true) {
            continue;
        }
        inst.for_each_id(|_, operand| pending.push(operand));
        if let Some(function) = functions.opened_by(inst) {
            pending.extend(module.range(function.insts.clone()).filter(|&inst| has_effect(inst)).map(InstRef::result));
        }
    }
    is_needed
}

pub fn remove_dead_code(mut hub: Hub) -> Result<Hub> {
    let is_exported = |symbol: &Symbol| !linkage::is_local(symbol.linkage()) && !symbol.is_declaration();
    let exports = symbols(&hub.module).filter(is_exported).map(|symbol| symbol.result());
    let roots = hub
        .description
        .entry_points
        .iter()
        .flat_map(|entry| [entry.function, entry.patch_function])
        .filter(|id| id.is_some())
        .chain(exports)
        .collect();
    let functions = Functions::new(&hub.module);
    let is_needed = needed(&hub.module, &functions, roots);
    hub.module.retain(|inst| match (functions.function_of(inst), inst.op()) {
        (None, _) => true,
        (Some(function), _) if !is_needed.get(function.id) => false,
        (_, op::Parameter | op::FunctionEnd) => true,
        // Debug information keeps nothing alive.
        (_, op::DebugVariable) => true,
        _ => *is_needed.get(inst.result()),
    });
    Ok(hub)
}

/// Keeps the entry points of that name, and no other entry point or export.
pub fn keep_entry(mut hub: Hub, name: &str) -> Result<Hub> {
    let entries = &mut hub.description.entry_points;
    if entries.iter().all(|entry| entry.name != name) {
        let names: Vec<_> = entries.iter().map(|entry| entry.name.as_str()).collect();
        let others = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        return Err(Failure::Usage(format!("there is no entry point {name}; the module has {others}")));
    }
    // The others' resources go with them.
    if std::mem::take(&mut hub.description.program_notes.is_library) || entries.len() > 1 {
        hub.description.resources.values_mut().for_each(|resource| resource.is_kept = false);
    }
    entries.retain(|entry| entry.name == name);
    let is_other =
        |symbol: &Symbol| symbol.op() == op::Function && entries.iter().all(|entry| entry.function != symbol.result());
    let others: Vec<_> =
        symbols(&hub.module).filter(is_other).filter(|it| !it.is_declaration()).map(|it| it.handle()).collect();
    others
        .into_iter()
        .for_each(|function| hub.module.operands_mut(function)[at::Function::linkage] = linkage::INTERNAL);
    remove_dead_code(hub)
}
