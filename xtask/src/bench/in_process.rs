//! Translation beside dxil-spirv and spirv-to-dxil as libraries, with no process or file in the way.

use std::hint::black_box;
use std::path::Path;

use anyhow::{Context, Result, bail};
use dxil_spirv::binding::{
    Bindless, CbvVulkanBinding, D3dBinding, ResourceKind, SrvVulkanBinding, UavVulkanBinding, VulkanBinding,
    VulkanDescriptorType,
};
use dxil_spirv::options::ConverterOption;
use dxil_spirv::{Converter, ParsedBlob, ThreadAllocatorContext};
use spirv_to_dxil::{RuntimeConfig, ShaderModel, ShaderStage, ValidatorVersion};
use spvdx::interface::Stage;
use spvdx::{Info, Target, TranslateOptions};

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

fn with_dxil_spirv(container: &[u8]) -> Result<()> {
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

/// A module with what spirv-to-dxil must be told about it.
struct Module {
    words: Vec<u32>,
    entry: String,
    stage: ShaderStage,
}

impl Module {
    fn new(bytes: &[u8]) -> Result<Self> {
        let entry = Info::from_bytes(bytes)?.interface.entry_points.into_iter().next().context("no entry point")?;
        let stage = match entry.stage {
            Stage::Vertex => ShaderStage::Vertex,
            Stage::Hull => ShaderStage::TesselationControl,
            Stage::Domain => ShaderStage::TesselationEvaluation,
            Stage::Geometry => ShaderStage::Geometry,
            Stage::Pixel => ShaderStage::Fragment,
            Stage::Compute => ShaderStage::Compute,
            other => bail!("spirv-to-dxil has no {other} stage"),
        };
        let words = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        Ok(Self { words, entry: entry.name, stage })
    }

    fn with_spirv_to_dxil(&self) -> Result<()> {
        let mut config = RuntimeConfig { shader_model_max: ShaderModel::ShaderModel6_7, ..RuntimeConfig::default() };
        (config.runtime_data_cbv.register_space, config.push_constant_cbv.register_space) = (31, 30);
        let validator = ValidatorVersion::Validator1_7;
        black_box(spirv_to_dxil::spirv_to_dxil(&self.words, None, &self.entry, self.stage, validator, &config)?);
        Ok(())
    }
}

fn with_spvdx(bytes: &[u8], target: Target, validates: bool) -> Result<()> {
    let mut options = TranslateOptions::default();
    options.skip_validation = !validates;
    black_box(spvdx::translate(bytes, target, &options)?);
    Ok(())
}

/// The files that `peers` translates in a process of its own, since both peers crash on some.
fn safe_inputs(bench: &Bench, scratch: &Path, ending: &str, target: &str) -> Result<Vec<Vec<u8>>> {
    let mut inputs = Vec::new();
    for file in bench.sample(bench.files(ending)?) {
        if succeeds(tool("peers").arg("translate").arg(&file).args(["--to", target, "-o"]).arg(scratch.join("out")))? {
            inputs.push(std::fs::read(file)?);
        }
    }
    Ok(inputs)
}

fn beside<T>(
    bench: &Bench,
    mut inputs: Vec<T>,
    theirs: fn(&T) -> Result<()>,
    ours: fn(&T) -> Result<()>,
) -> Result<Comparison> {
    inputs.retain(|input| theirs(input).is_ok() && ours(input).is_ok());
    let all = |translate| call_time(|| inputs.iter().try_for_each(translate));
    compare(format!("{} files", inputs.len()), bench.rounds, || all(theirs), || all(ours))
}

/// Neither validates.
pub fn dxil_to_spirv(bench: &Bench, scratch: &Path) -> Result<Comparison> {
    let inputs = safe_inputs(bench, scratch, "dxil", "spirv")?;
    beside(bench, inputs, |it| with_dxil_spirv(it), |it| with_spvdx(it, Target::Spirv, false))
}

/// Ours validates, since it signs nothing else.
pub fn spirv_to_dxil(bench: &Bench, scratch: &Path) -> Result<Comparison> {
    let inputs = safe_inputs(bench, scratch, "spv", "dxil")?.into_iter();
    let inputs = inputs.map(|bytes| Ok((Module::new(&bytes)?, bytes))).collect::<Result<_>>()?;
    beside(
        bench,
        inputs,
        |it: &(Module, Vec<u8>)| it.0.with_spirv_to_dxil(),
        |it| with_spvdx(&it.1, Target::Dxil, true),
    )
}
