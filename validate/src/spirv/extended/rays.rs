//! Ray tracing, ray queries and hit objects.

use ExecutionModel as M;

use super::ray_signatures::{nvidia_command, signature};
use crate::spirv::expect::{Expect, Want};
use crate::spirv::prelude::*;

rules! {
    /// A ray tracing instruction's operands and result must have the types that its opcode takes.
    ///
    /// Flags, masks and indices are 32-bit integers, distances are 32-bit floats, and points and directions are
    /// vectors of three of those. A payload is the variable itself, and a query or hit object a pointer to one.
    RAY_OPERAND = "ray-operand" {
        section: "SPV_KHR_ray_tracing; SPV_KHR_ray_query; SPV_EXT_shader_invocation_reorder",
        example: "
            ; stage: IntersectionKHR
            %accepted = OpReportIntersectionKHR %bool %uint_1 %uint_0
        ",
    }

    /// NVIDIA's instructions that trace a ray or call a shader take the same types as Khronos' do.
    ///
    /// Where they name a payload by its location, that is a 32-bit integer. `spirv-val` does not look at them.
    RAY_OPERAND_NV = "ray-operand-nv" {
        level: Strict,
        section: "SPV_NV_ray_tracing; SPV_NV_ray_tracing_motion_blur",
        example: r#"
            ; --strict
            ; stage: MissKHR
            OpCapability RayTracingNV
            OpExtension "SPV_NV_ray_tracing"
            OpExecuteCallableNV %float_1 %uint_0
        "#,
    }

    /// Each ray tracing instruction is for certain stages.
    ///
    /// Rays are traced, and hit objects used, in ray generation, closest-hit and miss shaders. Callable shaders can also
    /// call others. Only ray generation reorders invocations, and only intersection shaders report hits.
    RAY_STAGE = "ray-stage" {
        section: "SPV_KHR_ray_tracing; SPV_EXT_shader_invocation_reorder",
        example: "
            ; stage: MissKHR
            %accepted = OpReportIntersectionKHR %bool %float_1 %uint_0
        ",
    }

    /// The ray flag `ForceOpacityMicromap2StateKHR` needs the capability `RayTracingOpacityMicromapKHR`.
    ///
    /// The flags are an integer value, so this can be checked only where they are a constant.
    RAY_FLAG_CAPABILITY = "ray-flag-capability" {
        section: "SPV_KHR_opacity_micromap",
        example: r#"
            OpCapability RayQueryKHR
            OpExtension "SPV_KHR_ray_query"
            %query = OpTypeRayQueryKHR
            %scene = OpTypeAccelerationStructureKHR
            %ray = OpVariable %_ptr_Private_query Private
            OpRayQueryInitializeKHR %ray %undef_scene %uint_1024 %uint_1 %null_v3float %float_0 %null_v3float %float_1
        "#,
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Where(|info| signature(info.op).is_some()), check_types),
        (On::Where(|info| signature(info.op).is_some() && !info.name.starts_with("OpRayQuery")), check_stage),
        (On::Where(|info| nvidia_command(info.op).is_some()), check_nvidia_types),
        (On::Ops(&[op::TraceRayKHR, op::RayQueryInitializeKHR]), check_flags),
    ],
    whole_module: &[],
};

fn check_types<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let Some((result, groups)) = signature(inst.op()) else { return Ok(()) };
    let expect = cx.expect(&RAY_OPERAND, inst);
    check_operands(expect, groups);
    expect.result(result)?;
    let declared = opcode_info(inst.op()).map_or(&[][..], |info| info.operands);
    let lacks_bits = declared.get(inst.operand_count()).is_some_and(|next| next.name == "Bits");
    require!(!lacks_bits, RAY_OPERAND, inst, "a Hint needs the Bits operand after it");
    Ok(())
}

fn check_nvidia_types<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    check_operands(cx.expect(&RAY_OPERAND_NV, inst), nvidia_command(inst.op()).unwrap_or_default());
    Ok(())
}

fn check_operands(expect: Expect<'_, '_>, groups: &[&[Want]]) {
    groups.iter().fold(0, |first, wants| {
        expect.operands(first, wants);
        first + wants.len()
    });
}

fn check_stage<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let models: &[M] = match inst.op() {
        op::ReportIntersectionKHR => &[M::IntersectionKHR],
        op::ExecuteCallableKHR => &[M::RayGenerationKHR, M::ClosestHitKHR, M::MissKHR, M::CallableKHR],
        op::ReorderThreadWithHintNV
        | op::ReorderThreadWithHintEXT
        | op::ReorderThreadWithHitObjectNV
        | op::ReorderThreadWithHitObjectEXT
        | op::HitObjectReorderExecuteShaderEXT
        | op::HitObjectTraceReorderExecuteEXT
        | op::HitObjectTraceMotionReorderExecuteEXT => &[M::RayGenerationKHR],
        _ => &[M::RayGenerationKHR, M::ClosestHitKHR, M::MissKHR],
    };
    cx.expect(&RAY_STAGE, inst).stage(inst.op(), models)
}

fn check_flags<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let (flag, needed) = (RayFlags::ForceOpacityMicromap2StateKHR, Capability::RayTracingOpacityMicromapKHR);
    let flags = inst.arg(if inst.op() == op::TraceRayKHR { 1 } else { 2 }).constant_bits().unwrap_or(0);
    require!(
        !RayFlags(flags as u32).has(flag) || cx.has(needed),
        RAY_FLAG_CAPABILITY,
        inst,
        "{flag} needs the capability {needed}"
    );
    Ok(())
}
