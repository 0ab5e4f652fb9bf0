//! The conventions of Khronos' translator and LLVM's SPIR-V back end for kernels, and those of amdgcn.

pub(super) mod amdgcn;
pub(super) mod attributes;
pub(super) mod metadata;
mod natives;
mod pointers;

use rustc_hash::FxHashMap;
use spvdx_model::llvm::{Symbol, at, linkage, op, symbols};

use crate::hub::Hub;
use crate::{Options, Result, opencl, passes};

pub fn prepare(mut hub: Hub, options: &Options) -> Result<Hub> {
    let is_amdgcn = amdgcn::is_target(&hub.description, options);
    free_kernel_names(&mut hub);
    hub = pointers::add_stubs(hub)?;
    hub = passes::wrap_kernels(hub, |hub, parameter| is_amdgcn && amdgcn::is_private_copy(hub, parameter))?;
    if is_amdgcn {
        hub = amdgcn::prepare(hub)?;
    }
    opencl::write(hub, options.built_ins, if is_amdgcn { crate::llvm_ir::amdgcn::space } else { |space| space })
}

/// Khronos' translator exports each kernel's code under the name of its entry point, which only calls that. LLVM has
/// one symbol for both: the code, unless something else calls it too.
fn free_kernel_names(hub: &mut Hub) {
    let Hub { module, description } = hub;
    let is_export = |symbol: &Symbol| {
        symbol.op() == op::Function && !linkage::is_local(symbol.linkage()) && !symbol.is_declaration()
    };
    let mut uses = module.id_map::<u32>();
    module.insts().filter(|inst| inst.op() == op::Call).for_each(|call| *uses.entry(call.id(at::Call::callee)) += 1);
    description.entry_points.iter().for_each(|entry| *uses.entry(entry.function) += 1);
    let mut is_entry = module.id_map::<bool>();
    description.entry_points.iter().for_each(|entry| *is_entry.entry(entry.function) = true);
    let exports: FxHashMap<_, _> =
        symbols(module).filter(|it| is_export(it) && !is_entry.get(it.result())).map(|it| (it.name(), it)).collect();
    let (mut is_dropped, mut hidden) = (module.id_map::<bool>(), Vec::new());
    for entry in &mut description.entry_points {
        let Some(&export) = exports.get(entry.name.as_bytes()) else { continue };
        let wrapper = Symbol(module.def(entry.function));
        if passes::forwarded_to(wrapper) != Some(export)
            || [wrapper, export].iter().any(|it| *uses.get(it.result()) > 1)
        {
            hidden.push(export.handle());
            continue;
        }
        for (outer, inner) in wrapper.parameters().zip(export.parameters()) {
            let decorations = description.decorations.remove(&outer.result()).unwrap_or_default();
            let own = description.decorations.entry(inner.result()).or_default();
            own.extend(decorations.into_iter().filter(|it| !own.contains(it)).collect::<Vec<_>>());
        }
        (*is_dropped.entry(entry.function), entry.function) = (true, export.result());
    }
    hidden.into_iter().for_each(|export| module.operands_mut(export)[at::Function::linkage] = linkage::INTERNAL);
    let mut stays = true;
    module.retain(|inst| {
        stays = if inst.op() == op::Function { !is_dropped.get(inst.result()) } else { stays };
        stays
    });
}
