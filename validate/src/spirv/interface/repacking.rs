//! The ray-tracing instructions that regroup invocations, which `MaximallyReconvergesKHR` excludes.

use crate::spirv::prelude::*;

rules! {
    /// An entry point with `MaximallyReconvergesKHR` uses no instruction that repacks invocations.
    ///
    /// Tracing a ray, calling a shader, reporting an intersection and reordering threads may move an invocation to
    /// another subgroup, so the promise about which invocations run together cannot be kept.
    RECONVERGENCE_REPACK = "reconvergence-repack" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-MaximallyReconvergesKHR-09565"],
        example: "
            ; stage: IntersectionKHR
            OpExtension \"SPV_KHR_maximal_reconvergence\"
            OpExecutionMode %main MaximallyReconvergesKHR
            %accepted = OpReportIntersectionKHR %bool %float_1 %uint_0
        ",
    }
}

const REPACKING: &[Op] = &[
    op::TraceRayKHR,
    op::TraceRayMotionNV,
    op::ExecuteCallableKHR,
    op::ReportIntersectionKHR,
    op::ReorderThreadWithHintNV,
    op::ReorderThreadWithHitObjectNV,
    op::ReorderThreadWithHintEXT,
    op::ReorderThreadWithHitObjectEXT,
    op::HitObjectTraceRayEXT,
    op::HitObjectTraceRayMotionEXT,
    op::HitObjectReorderExecuteShaderEXT,
    op::HitObjectTraceReorderExecuteEXT,
    op::HitObjectTraceMotionReorderExecuteEXT,
];

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[(On::Ops(REPACKING), check)], whole_module: &[] };

fn check<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    cx.for_entry_points(inst, |entry| {
        let Some(mode) = entry.mode(ExecutionMode::MaximallyReconvergesKHR) else { return Ok(()) };
        let message = format!("{} repacks invocations, which MaximallyReconvergesKHR excludes", inst.op());
        Err(error(&RECONVERGENCE_REPACK, inst, message).related(mode, "the mode"))
    })
}
