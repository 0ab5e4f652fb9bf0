//! DXIL to SPIR-V beside dxil-spirv, both as libraries and without validation.

use std::hint::black_box;
use std::path::Path;

use anyhow::Result;
use dxil_spirv::binding::{
    Bindless, CbvVulkanBinding, D3dBinding, ResourceKind, SrvVulkanBinding, UavVulkanBinding, VulkanBinding,
    VulkanDescriptorType,
};
use dxil_spirv::options::ConverterOption;
use dxil_spirv::{Converter, ParsedBlob, ThreadAllocatorContext};
use spvdx::{Target, TranslateOptions};

use super::Bench;
use super::measure::{Comparison, call_time, compare, succeeds, tool};

/// The same places and descriptor types as spvdx gives.
fn place(register: &D3dBinding) -> VulkanBinding {
    let is_storage = matches!(register.kind, ResourceKind::RawBuffer | ResourceKind::StructuredBuffer);
    VulkanBinding {
        set: register.register_space,
        binding: register.register_index,
        root_constant_index: 0,
        bindless: Bindless { heap_root_offset: 0, use_heap: false },
        descriptor_type: if is_storage { VulkanDescriptorType::Ssbo } else { VulkanDescriptorType::Identity },
    }
}

fn theirs(container: &[u8]) -> Result<()> {
    // Its arena, which vkd3d-proton uses too.
    let _arena = ThreadAllocatorContext::begin();
    let blob = ParsedBlob::parse(container)?;
    let mut converter = Converter::new(&blob)?;
    converter.add_option(&ConverterOption::SsboAlignment { alignment: 1 })?;
    converter.set_sampler_remapper(|it| Some(place(it)));
    converter.set_cbv_remapper(|it| Some(CbvVulkanBinding::Uniform(place(it))));
    converter.set_srv_remapper(|it| Some(SrvVulkanBinding { buffer_binding: place(it), offset_binding: place(it) }));
    converter.set_uav_remapper(|it| {
        let own = place(&it.binding);
        Some(UavVulkanBinding { buffer_binding: own, counter_binding: own, offset_binding: own })
    });
    converter.run()?;
    black_box(converter.compiled_spirv()?);
    Ok(())
}

fn ours(container: &[u8]) -> Result<()> {
    let mut options = TranslateOptions::default();
    options.skip_validation = true;
    black_box(spvdx::translate(container, Target::Spirv, &options)?);
    Ok(())
}

pub fn dxil_to_spirv(bench: &Bench, scratch: &Path) -> Result<Comparison> {
    let mut containers = Vec::new();
    for file in bench.sample(bench.files("dxil")?) {
        // In a process of its own first, since dxil-spirv crashes on some.
        let mut trial = tool("peers");
        trial.arg("translate").arg(&file).args(["--to", "spirv", "-o"]).arg(scratch.join("out"));
        let bytes = std::fs::read(file)?;
        if succeeds(&mut trial)? && theirs(&bytes).is_ok() && ours(&bytes).is_ok() {
            containers.push(bytes);
        }
    }
    let all = |translate: fn(&[u8]) -> Result<()>| call_time(|| containers.iter().try_for_each(|it| translate(it)));
    compare(format!("{} files", containers.len()), bench.rounds, || all(theirs), || all(ours))
}
