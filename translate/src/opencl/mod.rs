//! OpenCL C's built-in functions: how their names are mangled, and what each is in SPIR-V.
//!
//! [`read`] turns calls of them into the hub's instructions, and [`write`] does the reverse. Both follow the
//! [`rows`], and the [`EXPANSIONS`] for what is not one instruction.

mod atomics;
mod demangle;
mod expansions;
mod handles;
mod mangle;
mod memory_order;
mod pointees;
mod read;
mod row;
mod table;
mod types;
mod work_item;
mod write;

pub use atomics::{atomic_as_native, native_as_atomic, scope_position};
pub use demangle::{demangle, plain_name};
pub use expansions::{EXPANSIONS, Expansion};
pub use mangle::{Parameter, Qualifiers, mangle};
pub use pointees::note_pointees;
pub use read::{compare_with_zero, read, truth};
pub use row::Row;
pub use table::rows;
pub use types::{access, named_number, number_type, size_type, source_name};
pub use work_item::{WORK_ITEM_FUNCTIONS, dimension};
pub use write::write;

use spvdx_model::{Id, Module};

/// Removes those of the instructions and symbols that nothing else uses any more. A function must have no body.
fn remove_unused(module: &mut Module, candidates: &[Id]) {
    use spvdx_model::llvm::op;
    if candidates.is_empty() {
        return;
    }
    let (mut is_candidate, mut is_used) = (module.id_map::<bool>(), module.id_map::<bool>());
    candidates.iter().for_each(|&id| *is_candidate.entry(id) = true);
    let mut pending = Vec::new();
    for inst in module.insts().filter(|inst| !is_candidate.get(inst.result()) && inst.op() != op::DebugVariable) {
        inst.for_each_id(|_, id| pending.extend(is_candidate.get(id).then_some(id)));
    }
    while let Some(id) = pending.pop() {
        if *is_candidate.get(id) && !std::mem::replace(is_used.entry(id), true) {
            module.def(id).for_each_id(|_, id| pending.push(id));
        }
    }
    let mut stays = true;
    module.retain(|inst| {
        let follows_function = matches!(inst.op(), op::Parameter | op::FunctionEnd);
        let own = !is_candidate.get(inst.result()) || *is_used.get(inst.result());
        stays = if inst.op() == op::Function { own } else { stays };
        if follows_function { stays } else { own }
    });
}
