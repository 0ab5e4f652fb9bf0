//! Which stages may use each storage class.

use ExecutionModel as M;
use spvdx_model::analysis::Function;

use crate::spirv::prelude::*;

rules! {
    /// A storage class is only for the stages that have that memory.
    ///
    /// Payloads, hit attributes and shader records belong to particular ray tracing stages, and the task payload to
    /// task and mesh shaders. In Vulkan, `Workgroup` is for stages with a workgroup, `Output` for the graphics
    /// stages, and `TileImageEXT` for fragment shaders.
    STORAGE_CLASS_STAGE = "storage-class-stage" {
        section: "SPIR-V 3.2.7; Vulkan, Standalone SPIR-V Validation",
        references: [
            "VUID-StandaloneSpirv-None-04644",
            "VUID-StandaloneSpirv-None-04645",
            "VUID-StandaloneSpirv-RayPayloadKHR-04698",
            "VUID-StandaloneSpirv-IncomingRayPayloadKHR-04699",
            "VUID-StandaloneSpirv-HitAttributeKHR-04701",
            "VUID-StandaloneSpirv-CallableDataKHR-04704",
            "VUID-StandaloneSpirv-IncomingCallableDataKHR-04705",
            "VUID-StandaloneSpirv-ShaderRecordBufferKHR-07119",
            "VUID-StandaloneSpirv-None-08720",
        ],
        example: "
            ; --target-env vulkan1.3
            ; stage: Vertex
            %shared = OpVariable %_ptr_Workgroup_uint Workgroup
            OpStore %shared %uint_1
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[check_module] };

/// The stages that may use a class, and the VUID that says so, if it is limited.
#[rustfmt::skip]
fn stages(cx: &Context<'_>, class: StorageClass) -> Option<(&'static [M], u32)> {
    const TRACING: &[M] = &[M::RayGenerationKHR, M::ClosestHitKHR, M::MissKHR];
    const CALLING: &[M] = &[M::RayGenerationKHR, M::ClosestHitKHR, M::MissKHR, M::CallableKHR];
    const RAYS: &[M] =
        &[M::RayGenerationKHR, M::IntersectionKHR, M::AnyHitKHR, M::ClosestHitKHR, M::MissKHR, M::CallableKHR];
    const GRAPHICS: &[M] = &[
        M::Vertex, M::TessellationControl, M::TessellationEvaluation, M::Geometry, M::Fragment,
        M::TaskEXT, M::MeshEXT, M::TaskNV, M::MeshNV,
    ];
    Some(match class {
        StorageClass::RayPayloadKHR => (TRACING, 4698),
        StorageClass::IncomingRayPayloadKHR => (&[M::AnyHitKHR, M::ClosestHitKHR, M::MissKHR], 4699),
        StorageClass::HitAttributeKHR => (&[M::IntersectionKHR, M::AnyHitKHR, M::ClosestHitKHR], 4701),
        StorageClass::CallableDataKHR => (CALLING, 4704),
        StorageClass::IncomingCallableDataKHR => (&[M::CallableKHR], 4705),
        StorageClass::ShaderRecordBufferKHR => (RAYS, 7119),
        StorageClass::HitObjectAttributeNV | StorageClass::HitObjectAttributeEXT => (TRACING, 0),
        StorageClass::TaskPayloadWorkgroupEXT => (&[M::TaskEXT, M::MeshEXT], 0),
        _ if !cx.is_vulkan() => return None,
        StorageClass::Output => (GRAPHICS, 4644),
        StorageClass::Workgroup => (&[M::GLCompute, M::TaskEXT, M::MeshEXT, M::TaskNV, M::MeshNV], 4645),
        StorageClass::TileImageEXT => (&[M::Fragment], 8720),
        _ => return None,
    })
}

fn check_module(cx: &Context<'_>) {
    let suits_only_entry = |models: &[M]| matches!(&cx.entry_points[..], [only] if models.contains(&only.model));
    let is_in_doubt = |class: &StorageClass| stages(cx, *class).is_some_and(|(models, _)| !suits_only_entry(models));
    let mut limited: Vec<_> = cx.types().filter_map(Type::storage_class).filter(is_in_doubt).collect();
    if limited.is_empty() {
        return;
    }
    limited.sort_unstable();
    limited.dedup();
    for class in limited {
        let Some((models, vuid)) = stages(cx, class) else { continue };
        let is_outside = |entry: &EntryPoint| !models.contains(&entry.model);
        if !cx.entry_points.iter().any(is_outside) {
            continue;
        }
        for function in
            cx.functions.all().iter().filter(|function| cx.entry_points_reaching(function.insts.start).any(is_outside))
        {
            if let Some(user) = first_user(cx, function, class) {
                let outcome = cx.expect(&STORAGE_CLASS_STAGE, user).stage(format_args!("{class} memory"), models);
                cx.check(outcome.map_err(|finding| finding.vuid(vuid)));
            }
        }
    }
}

/// The first instruction that names a variable in the class, or gives a pointer to it.
fn first_user<'m>(cx: &Context<'m>, function: &Function, class: StorageClass) -> Option<InstRef<'m>> {
    let has_class = |value: InstRef| value.ty().op() == op::TypePointer && value.ty().storage_class() == Some(class);
    let is_variable = |def: InstRef| def.op() == op::Variable && has_class(def);
    let naming =
        cx.far_uses_in(function).iter().find(|used| is_variable(cx.module.inst(used.def))).map(|used| used.user);
    let giving = cx.module.range(function.insts.clone()).find(|&inst| has_class(inst)).map(InstRef::handle);
    naming.into_iter().chain(giving).min().filter(|&user| cx.is_sound(user)).map(|user| cx.module.inst(user))
}
