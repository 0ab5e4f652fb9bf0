//! What corresponds one to one between DXIL's stages and SPIR-V's. The lift and the lowering both read it.

use spvdx_model::Op;
use spvdx_model::dxil::{
    InputPrimitive, Opcode as D, SemanticKind, ShaderKind as Kind, SignatureElement, TessellatorDomain,
    TessellatorOutputPrimitive, TessellatorPartitioning,
};
use spvdx_model::spirv::{BuiltIn as B, ExecutionMode as Mode, ExecutionModel as Model, op};

pub const MODELS: [(Kind, Model); 14] = [
    (Kind::Pixel, Model::Fragment),
    (Kind::Vertex, Model::Vertex),
    (Kind::Geometry, Model::Geometry),
    (Kind::Hull, Model::TessellationControl),
    (Kind::Domain, Model::TessellationEvaluation),
    (Kind::Compute, Model::GLCompute),
    (Kind::RayGeneration, Model::RayGenerationKHR),
    (Kind::Intersection, Model::IntersectionKHR),
    (Kind::AnyHit, Model::AnyHitKHR),
    (Kind::ClosestHit, Model::ClosestHitKHR),
    (Kind::Miss, Model::MissKHR),
    (Kind::Callable, Model::CallableKHR),
    (Kind::Mesh, Model::MeshEXT),
    (Kind::Amplification, Model::TaskEXT),
];

pub const INPUT_PRIMITIVES: [(InputPrimitive, Mode); 5] = [
    (InputPrimitive::Point, Mode::InputPoints),
    (InputPrimitive::Line, Mode::InputLines),
    (InputPrimitive::Triangle, Mode::Triangles),
    (InputPrimitive::LineWithAdjacency, Mode::InputLinesAdjacency),
    (InputPrimitive::TriangleWithAdjacency, Mode::InputTrianglesAdjacency),
];

/// The tessellator clamps to this by itself.
pub const GREATEST_FACTOR: f32 = 64.0;

pub const DOMAINS: [(TessellatorDomain, Mode); 3] = [
    (TessellatorDomain::IsoLine, Mode::Isolines),
    (TessellatorDomain::Tri, Mode::Triangles),
    (TessellatorDomain::Quad, Mode::Quads),
];

/// The shader itself rounds its factors to a power of two.
pub const SPACINGS: [(TessellatorPartitioning, Mode); 4] = [
    (TessellatorPartitioning::Integer, Mode::SpacingEqual),
    (TessellatorPartitioning::Pow2, Mode::SpacingEqual),
    (TessellatorPartitioning::FractionalOdd, Mode::SpacingFractionalOdd),
    (TessellatorPartitioning::FractionalEven, Mode::SpacingFractionalEven),
];

pub const TESSELLATED: [(TessellatorOutputPrimitive, Mode); 3] = [
    (TessellatorOutputPrimitive::Point, Mode::PointMode),
    (TessellatorOutputPrimitive::TriangleCw, Mode::VertexOrderCw),
    (TessellatorOutputPrimitive::TriangleCcw, Mode::VertexOrderCcw),
];

pub fn kind_of(model: Model) -> Option<Kind> {
    MODELS.iter().find(|row| row.1 == model).map(|row| row.0)
}

/// The operations that read a built-in. Their arguments choose a component, or a row and a column.
pub static READ_BUILT_INS: &[(D, B)] = &[
    (D::SampleIndex, B::SampleId),
    (D::Coverage, B::SampleMask),
    (D::InnerCoverage, B::FullyCoveredEXT),
    (D::ThreadId, B::GlobalInvocationId),
    (D::GroupId, B::WorkgroupId),
    (D::ThreadIdInGroup, B::LocalInvocationId),
    (D::FlattenedThreadIdInGroup, B::LocalInvocationIndex),
    (D::GSInstanceID, B::InvocationId),
    (D::OutputControlPointID, B::InvocationId),
    (D::DomainLocation, B::TessCoord),
    (D::PrimitiveID, B::PrimitiveId),
    (D::PrimitiveIndex, B::PrimitiveId),
    (D::ViewID, B::ViewIndex),
    (D::StartVertexLocation, B::BaseVertex),
    (D::StartInstanceLocation, B::BaseInstance),
    (D::WaveGetLaneIndex, B::SubgroupLocalInvocationId),
    (D::WaveGetLaneCount, B::SubgroupSize),
    (D::GetGroupWaveIndex, B::SubgroupId),
    (D::GetGroupWaveCount, B::NumSubgroups),
    (D::InstanceID, B::InstanceCustomIndexKHR),
    (D::InstanceIndex, B::InstanceId),
    (D::GeometryIndex, B::RayGeometryIndexKHR),
    (D::HitKind, B::HitKindKHR),
    (D::RayFlags, B::IncomingRayFlagsKHR),
    (D::DispatchRaysIndex, B::LaunchIdKHR),
    (D::DispatchRaysDimensions, B::LaunchSizeKHR),
    (D::WorldRayOrigin, B::WorldRayOriginKHR),
    (D::WorldRayDirection, B::WorldRayDirectionKHR),
    (D::ObjectRayOrigin, B::ObjectRayOriginKHR),
    (D::ObjectRayDirection, B::ObjectRayDirectionKHR),
    (D::ObjectToWorld, B::ObjectToWorldKHR),
    (D::WorldToObject, B::WorldToObjectKHR),
    (D::RayTMin, B::RayTminKHR),
    (D::RayTCurrent, B::RayTmaxKHR),
    (D::ClusterID, B::ClusterIDNV),
];

/// The one flag of a ray query itself: it may meet opacity micromaps.
pub const ALLOW_MICROMAPS: u32 = 1;

/// What a ray query is asked: by one operation, or by one for the candidate and one for the committed hit.
pub static QUERY_QUESTIONS: &[(Op, D, Option<D>)] = &[
    (op::RayQueryProceedKHR, D::RayQuery_Proceed, None),
    (op::RayQueryTerminateKHR, D::RayQuery_Abort, None),
    (op::RayQueryConfirmIntersectionKHR, D::RayQuery_CommitNonOpaqueTriangleHit, None),
    (op::RayQueryGetRayFlagsKHR, D::RayQuery_RayFlags, None),
    (op::RayQueryGetWorldRayOriginKHR, D::RayQuery_WorldRayOrigin, None),
    (op::RayQueryGetWorldRayDirectionKHR, D::RayQuery_WorldRayDirection, None),
    (op::RayQueryGetRayTMinKHR, D::RayQuery_RayTMin, None),
    (op::RayQueryGetIntersectionTypeKHR, D::RayQuery_CandidateType, Some(D::RayQuery_CommittedStatus)),
    (op::RayQueryGetIntersectionTKHR, D::RayQuery_CandidateTriangleRayT, Some(D::RayQuery_CommittedRayT)),
    (
        op::RayQueryGetIntersectionObjectToWorldKHR,
        D::RayQuery_CandidateObjectToWorld3x4,
        Some(D::RayQuery_CommittedObjectToWorld3x4),
    ),
    (
        op::RayQueryGetIntersectionWorldToObjectKHR,
        D::RayQuery_CandidateWorldToObject3x4,
        Some(D::RayQuery_CommittedWorldToObject3x4),
    ),
    (
        op::RayQueryGetIntersectionFrontFaceKHR,
        D::RayQuery_CandidateTriangleFrontFace,
        Some(D::RayQuery_CommittedTriangleFrontFace),
    ),
    (
        op::RayQueryGetIntersectionBarycentricsKHR,
        D::RayQuery_CandidateTriangleBarycentrics,
        Some(D::RayQuery_CommittedTriangleBarycentrics),
    ),
    (
        op::RayQueryGetIntersectionInstanceIdKHR,
        D::RayQuery_CandidateInstanceIndex,
        Some(D::RayQuery_CommittedInstanceIndex),
    ),
    (
        op::RayQueryGetIntersectionInstanceCustomIndexKHR,
        D::RayQuery_CandidateInstanceID,
        Some(D::RayQuery_CommittedInstanceID),
    ),
    (
        op::RayQueryGetIntersectionGeometryIndexKHR,
        D::RayQuery_CandidateGeometryIndex,
        Some(D::RayQuery_CommittedGeometryIndex),
    ),
    (
        op::RayQueryGetIntersectionPrimitiveIndexKHR,
        D::RayQuery_CandidatePrimitiveIndex,
        Some(D::RayQuery_CommittedPrimitiveIndex),
    ),
    (
        op::RayQueryGetIntersectionObjectRayOriginKHR,
        D::RayQuery_CandidateObjectRayOrigin,
        Some(D::RayQuery_CommittedObjectRayOrigin),
    ),
    (
        op::RayQueryGetIntersectionObjectRayDirectionKHR,
        D::RayQuery_CandidateObjectRayDirection,
        Some(D::RayQuery_CommittedObjectRayDirection),
    ),
    (
        op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR,
        D::RayQuery_CandidateInstanceContributionToHitGroupIndex,
        Some(D::RayQuery_CommittedInstanceContributionToHitGroupIndex),
    ),
    (op::RayQueryGetIntersectionClusterIdNV, D::RayQuery_CandidateClusterID, Some(D::RayQuery_CommittedClusterID)),
    (
        op::RayQueryGetIntersectionTriangleVertexPositionsKHR,
        D::RayQuery_CandidateTriangleObjectPosition,
        Some(D::RayQuery_CommittedTriangleObjectPosition),
    ),
];

/// What a hit object is asked.
pub static HIT_QUESTIONS: &[(Op, D)] = &[
    (op::HitObjectIsMissEXT, D::HitObject_IsMiss),
    (op::HitObjectIsHitEXT, D::HitObject_IsHit),
    (op::HitObjectIsEmptyEXT, D::HitObject_IsNop),
    (op::HitObjectGetRayFlagsEXT, D::HitObject_RayFlags),
    (op::HitObjectGetRayTMinEXT, D::HitObject_RayTMin),
    (op::HitObjectGetRayTMaxEXT, D::HitObject_RayTCurrent),
    (op::HitObjectGetWorldRayOriginEXT, D::HitObject_WorldRayOrigin),
    (op::HitObjectGetWorldRayDirectionEXT, D::HitObject_WorldRayDirection),
    (op::HitObjectGetObjectRayOriginEXT, D::HitObject_ObjectRayOrigin),
    (op::HitObjectGetObjectRayDirectionEXT, D::HitObject_ObjectRayDirection),
    (op::HitObjectGetObjectToWorldEXT, D::HitObject_ObjectToWorld3x4),
    (op::HitObjectGetWorldToObjectEXT, D::HitObject_WorldToObject3x4),
    (op::HitObjectGetGeometryIndexEXT, D::HitObject_GeometryIndex),
    (op::HitObjectGetInstanceIdEXT, D::HitObject_InstanceIndex),
    (op::HitObjectGetInstanceCustomIndexEXT, D::HitObject_InstanceID),
    (op::HitObjectGetPrimitiveIndexEXT, D::HitObject_PrimitiveIndex),
    (op::HitObjectGetHitKindEXT, D::HitObject_HitKind),
    (op::HitObjectGetShaderBindingTableRecordIndexEXT, D::HitObject_ShaderTableIndex),
    (op::HitObjectGetIntersectionTriangleVertexPositionsEXT, D::HitObject_TriangleObjectPosition),
    (op::HitObjectGetClusterIdNV, D::HitObject_ClusterID),
];

/// Whether a pixel shader with these inputs runs for each sample.
pub fn is_per_sample(inputs: &[SignatureElement]) -> bool {
    inputs.iter().any(|input| input.kind == SemanticKind::SampleIndex || input.interpolation.is_sample())
}
