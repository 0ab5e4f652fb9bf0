//! `NonSemantic.ClspvReflection`, in which clspv describes an OpenCL kernel that it has compiled for Vulkan.

use spvdx_model::spirv::ext::ClspvReflection as reflection;

use super::{EXT_INST_OPS, ExtInst, is_uint_constant};
use crate::spirv::prelude::*;

rules! {
    /// Each operand of a clspv reflection instruction is the kind of thing that the set defines.
    ///
    /// Text is an `OpString`, and a number is an unsigned 32-bit `OpConstant`. `Kernel` names a `GLCompute` entry point
    /// by its function and its name. The others refer to a `Kernel` and an `ArgumentInfo` of the same import.
    CLSPV_REFLECTION_OPERAND = "clspv-reflection-operand" {
        section: "NonSemantic.ClspvReflection",
        example: "
            %reflection = OpExtInstImport \"NonSemantic.ClspvReflection.5\"
            %dimensions = OpExtInst %void %reflection SpecConstantWorkDim %float_1
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

pub const LATEST_VERSION: u32 = 7;

/// The last instruction of each version, from 1 on. The operands of later ones are not checked.
const LAST_OF_VERSION: [u32; 5] = [
    reflection::PropertyRequiredWorkgroupSize,
    reflection::SpecConstantSubgroupMaxSize,
    reflection::ImageArgumentInfoChannelDataTypeUniform,
    reflection::ArgumentUniformTexelBuffer,
    reflection::PrintfBufferPointerPushConstant,
];

/// The version that gave `Kernel` more operands than its function and its name.
const LONG_KERNEL_VERSION: u32 = 5;

pub fn check<'m>(cx: &Context<'m>, ext: ExtInst<'m>) -> Check {
    let Some(earlier_versions) = LAST_OF_VERSION.iter().position(|&last| ext.number() <= last) else { return Ok(()) };
    let is_kernel = ext.number() == reflection::Kernel;
    ext.require_version(if is_kernel && ext.count() > 2 { LONG_KERNEL_VERSION } else { earlier_versions as u32 + 1 })?;
    let count =
        if ext.number() == reflection::PrintfInfo { ext.count() } else { ext.count().min(ext.info.operands.len()) };
    (usize::from(is_kernel)..count).try_for_each(|index| check_operand(cx, ext, index))?;
    if is_kernel { check_kernel(cx, ext) } else { Ok(()) }
}

fn check_operand<'m>(cx: &Context<'m>, ext: ExtInst<'m>, index: usize) -> Check {
    let (operand, name) = (ext.arg(index), ext.operand_name(index));
    let is_sibling =
        |number| EXT_INST_OPS.contains(&operand.op()) && operand.id(0) == ext.inst.id(0) && operand.word(1) == number;
    let (holds, wanted) = match name {
        "Decl" | "Kernel" => (is_sibling(reflection::Kernel), "a Kernel of the same import"),
        "ArgInfo" => (is_sibling(reflection::ArgumentInfo), "an ArgumentInfo of the same import"),
        "Name" | "Type Name" | "Attributes" | "Data" | "FormatString" => (operand.op() == op::String, "an OpString"),
        _ => (is_uint_constant(operand), "an unsigned 32-bit OpConstant"),
    };
    require!(
        holds,
        CLSPV_REFLECTION_OPERAND,
        ext.inst,
        "the {name} of {} must be {wanted}, and {} is not",
        ext.name(),
        cx.name(operand)
    );
    Ok(())
}

fn check_kernel<'m>(cx: &Context<'m>, ext: ExtInst<'m>) -> Check {
    let (function, name) = (ext.arg(0), ext.arg(1).string(0));
    let mut entries = cx.entry_points_reaching(function).filter(|entry| entry.function == function.result());
    let is_compute =
        entries.clone().next().is_some() && entries.clone().all(|entry| entry.model == ExecutionModel::GLCompute);
    require!(
        is_compute,
        CLSPV_REFLECTION_OPERAND,
        ext.inst,
        "{} must be a GLCompute entry point, and no other",
        cx.name(function)
    );
    require!(
        entries.any(|entry| entry.name() == name),
        CLSPV_REFLECTION_OPERAND,
        ext.inst,
        "no entry point of {} is named \"{}\"",
        cx.name(function),
        spvdx_model::printable(&name)
    );
    Ok(())
}
