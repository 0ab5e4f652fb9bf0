//! Ray queries, hit objects and the reordering of threads.

use spvdx_model::dxil::Type as Slot;

use super::Site;
use super::handles::describe;
use crate::dxil::prelude::*;

rules! {
    /// A ray query's flags are constants, and it forces two-state micromaps only if it allows micromaps.
    ///
    /// In HLSL the flags are the template arguments of `RayQuery`. `RAY_FLAG_FORCE_OMM_2_STATE` in the first needs
    /// `RAYQUERY_FLAG_ALLOW_OPACITY_MICROMAPS` in the second.
    RAY_QUERY_FLAGS = "dxil-ray-query-flags" {
        section: "DXIL, Validation Rules",
        references: [
            "Decl.AllocateRayQueryFlagsAreConst", "Decl.AllocateRayQuery2FlagsAreConst",
            "Decl.AllowOpacityMicromapsExpectedGivenForceOMM2State",
        ],
        example: "
            ; profile: cs_6_9
            ; flags: 33554432
            %flags = add i32 0, 1
            %first = call i32 @dx.op.allocateRayQuery(i32 178, i32 %flags)
            %second = call i32 @dx.op.allocateRayQuery2(i32 258, i32 0, i32 %flags)
            %third = call i32 @dx.op.allocateRayQuery2(i32 258, i32 1024, i32 0)
        ",
    }

    /// `HitObject_TraceRay` is given an acceleration structure.
    ///
    /// In HLSL that is a `RaytracingAccelerationStructure`.
    HIT_OBJECT_SCENE = "dxil-hit-object-scene" {
        section: "DXIL, Validation Rules",
        references: ["Instr.ResourceKindForTraceRay"],
        example: "
            ; profile: lib_6_9
            %Payload = type { float }
            %payload = alloca %Payload
            %hit = call %dx.types.HitObject @dx.op.hitObject_TraceRay.Payload(i32 262, %dx.types.Handle undef, i32 0, i32 255, i32 0, i32 0, i32 0, float 0.0, float 0.0, float 0.0, float 0.0, float 0.0, float 0.0, float 1.0, float 9.0, %Payload* %payload)
        ",
    }

    /// A hit object is defined where it is used, and so is the hint for reordering by it.
    ///
    /// `HitObject_MakeNop` makes an empty one. The hint may be `undef` only if none of its bits count.
    HIT_OBJECT_UNDEFINED = "dxil-hit-object-undefined" {
        section: "DXIL, Validation Rules",
        references: ["Instr.UndefHitObject", "Instr.MayReorderThreadUndefCoherenceHintParam"],
        example: "
            ; profile: lib_6_9
            call void @dx.op.maybeReorderThread(i32 268, %dx.types.HitObject undef, i32 undef, i32 1)
        ",
    }
}

pub fn check(site: &Site<'_, '_>) {
    let (opcode, parameters) = (site.opcode, site.operation.parameters);
    if parameters.first().is_some_and(|first| first.type_ == Slot::HitObject) && opcode != Opcode::HitObject_Attributes
    {
        demand!(site, site.is_given(1), HIT_OBJECT_UNDEFINED["Instr.UndefHitObject"], "{opcode} needs a hit object");
    }
    match opcode {
        Opcode::AllocateRayQuery => {
            let (is_constant, reference) = (site.argument(1).is_constant(), "Decl.AllocateRayQueryFlagsAreConst");
            demand!(site, is_constant, RAY_QUERY_FLAGS[reference], "the flags of a ray query must be a constant");
        }
        Opcode::AllocateRayQuery2 => check_query_flags(site),
        Opcode::MaybeReorderThread => {
            let needs_hint = site.argument(3).int().is_some_and(|bits| bits != 0);
            demand!(
                site,
                site.is_given(3) && (site.is_given(2) || !needs_hint),
                HIT_OBJECT_UNDEFINED["Instr.MayReorderThreadUndefCoherenceHintParam"],
                "the hint, or its count of bits, is undefined"
            );
        }
        Opcode::HitObject_TraceRay => {
            let scene = site.cx.handle_properties(site.argument(1));
            let is_scene = scene.kind() == ResourceKind::RTAccelerationStructure;
            demand!(site, is_scene, HIT_OBJECT_SCENE, "a ray needs an acceleration structure, not {}", describe(scene));
            site.check_defined(2..=parameters.len());
        }
        Opcode::HitObject_MakeMiss => site.check_defined([1, 2]),
        Opcode::HitObject_Invoke | Opcode::HitObject_SetShaderTableIndex => site.check_defined([2]),
        Opcode::HitObject_LoadLocalRootTableConstant => {
            site.check_defined([2]);
            site.check_multiple(2, size_of::<u32>() as u64);
        }
        Opcode::HitObject_FromRayQuery
        | Opcode::HitObject_FromRayQueryWithAttrs
        | Opcode::RayQuery_CandidateClusterID
        | Opcode::RayQuery_CommittedClusterID
        | Opcode::RayQuery_CandidateTriangleObjectPosition
        | Opcode::RayQuery_CommittedTriangleObjectPosition => site.check_defined(1..=parameters.len()),
        Opcode::HitObject_ObjectRayOrigin
        | Opcode::HitObject_ObjectRayDirection
        | Opcode::HitObject_WorldRayOrigin
        | Opcode::HitObject_WorldRayDirection => check_component(site, &[3]),
        Opcode::HitObject_ObjectToWorld3x4 | Opcode::HitObject_WorldToObject3x4 => check_component(site, &[3, 4]),
        _ => {}
    }
}

/// The arguments after the hit object pick one number from a vector or a matrix of that shape.
fn check_component(site: &Site<'_, '_>, shape: &[u32]) {
    for (index, &length) in (2..).zip(shape) {
        site.constant(index);
        site.check_range(index, 0..length);
    }
}

fn check_query_flags(site: &Site<'_, '_>) {
    let (Some(ray), Some(query)) = (site.argument(1).int(), site.argument(2).int()) else {
        let message = "both flags of a ray query must be constants".into();
        return site.fail(&RAY_QUERY_FLAGS, Some("Decl.AllocateRayQuery2FlagsAreConst"), message);
    };
    demand!(
        site,
        !RayFlags(ray as u32).has(RayFlags::ForceOmm2State)
            || RayQueryFlags(query as u32).has(RayQueryFlags::AllowOpacityMicromaps),
        RAY_QUERY_FLAGS["Decl.AllowOpacityMicromapsExpectedGivenForceOMM2State"],
        "the ray flag ForceOmm2State needs the query flag AllowOpacityMicromaps"
    );
}
