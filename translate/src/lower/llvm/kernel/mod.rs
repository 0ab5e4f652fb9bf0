//! The conventions of Khronos' translator and LLVM's SPIR-V back end for kernels, and those of amdgcn.

pub(super) mod amdgcn;
pub(super) mod attributes;
pub(super) mod metadata;
mod natives;
mod pairs;
mod pointers;
mod symbols;

use spvdx_model::spirv::ExecutionMode;

use crate::hub::{Description, EntryPoint, Hub};
use crate::{Options, Result, opencl, passes};

pub fn prepare(mut hub: Hub, options: &Options) -> Result<Hub> {
    let is_amdgcn = amdgcn::is_target(&hub.description, options);
    symbols::free_kernel_names(&mut hub);
    hub = pairs::expand(symbols::merge_imports(hub)?)?;
    hub = pointers::add_stubs(hub)?;
    hub = passes::wrap_kernels(hub, |hub, parameter| is_amdgcn && amdgcn::is_private_copy(hub, parameter))?;
    if is_amdgcn {
        hub = amdgcn::prepare(hub)?;
    }
    opencl::write(hub, options.built_ins, if is_amdgcn { crate::llvm_ir::amdgcn::space } else { |space| space })
}

/// LLVM has only numbers for a kernel's group size, so each specialisation constant in one is given its default.
pub fn with_fixed_group_sizes(description: &mut Description, options: &Options) -> Options {
    let mut options = options.clone();
    let of_entry = |entry: &EntryPoint| {
        let [ids, sizes] = [ExecutionMode::LocalSizeId, ExecutionMode::LocalSize].map(|mode| entry.mode(mode));
        ids.into_iter().flatten().copied().zip(sizes.into_iter().flatten().copied()).collect::<Vec<_>>()
    };
    let kernels = description.entry_points.iter().filter(|_| description.is_kernel);
    for (id, size) in kernels.flat_map(of_entry).collect::<Vec<_>>() {
        if id != EntryPoint::FIXED && options.spec_constants.iter().all(|given| given.0 != id) {
            options.spec_constants.push((id, size.to_string()));
            description.warn(format!(
                "specialisation constant {id} is fixed at its default, since a kernel's group size depends on it; \
                 --spec {id}=VALUE chooses another"
            ));
        }
    }
    options
}
