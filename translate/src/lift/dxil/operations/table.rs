//! Every operation that does not map one to one.

use spvdx_model::Id;
use spvdx_model::dxil::{Opcode as D, Operation, ShaderKind, Stages};
use spvdx_model::spirv::op;

use super::How::{self, Expand, Refuse};
use super::{arithmetic, barriers, bits, buffers, hits, queries, rays, sampling, stage, textures, waves};
use crate::lift::dxil::handles;

/// The feature of an operation whose whole family has no counterpart.
pub(super) fn family(operation: &Operation) -> Option<&'static str> {
    match operation.name {
        _ if operation.is_feedback() => Some("sampler feedback"),
        _ if operation.stages == Stages::of(&[ShaderKind::Node]) => Some("work graphs"),
        name if name.starts_with("LinAlg") => Some("linear algebra"),
        _ => None,
    }
}

#[rustfmt::skip]
pub(super) static TABLE: &[(&[D], How)] = &[
    (&[D::Saturate], Expand("`NClamp`", arithmetic::saturate)),
    (&[D::IsFinite], Expand("neither `OpIsNan` nor `OpIsInf`", arithmetic::is_finite)),
    (&[D::IsNormal], Expand("a test of the exponent", arithmetic::is_normal)),
    (&[D::IMul, D::UMul], Expand("`OpSMulExtended` or `OpUMulExtended`", arithmetic::multiply_wide)),
    (&[D::UDiv], Expand("`OpUDiv` and `OpUMod`, or all ones for a zero divisor", arithmetic::divide)),
    (&[D::UAddc, D::USubb], Expand("a sum or difference, and a comparison", arithmetic::with_carry)),
    (&[D::FMad, D::IMad, D::UMad], Expand("a product and a sum", arithmetic::multiply_add)),
    (&[D::Fma], Expand("`Fma`", arithmetic::fused_multiply_add)),
    (&[D::Dot2, D::Dot3, D::Dot4], Expand("`OpDot`", arithmetic::dot)),
    (&[D::Dot2AddHalf], Expand("`OpDot` in 32 bits, and a sum", arithmetic::dot_add_half)),
    (&[D::Dot4AddI8Packed, D::Dot4AddU8Packed], Expand("`OpSDot` or `OpUDot`, and a sum", arithmetic::dot_add_packed)),
    (&[D::FDot, D::VectorReduceAnd, D::VectorReduceOr], Expand("an operation for each lane", arithmetic::reduce)),
    (&[D::LegacyF32ToF16], Expand("`PackHalf2x16`, corrected toward zero", arithmetic::to_half_bits)),
    (&[D::LegacyF16ToF32], Expand("`UnpackHalf2x16`", arithmetic::from_half_bits)),
    (&[D::LegacyDoubleToFloat, D::LegacyDoubleToSInt32, D::LegacyDoubleToUInt32],
        Expand("a conversion", arithmetic::from_double)),

    (&[D::Bfrev], Expand("`OpBitReverse`", bits::reverse)),
    (&[D::Countbits], Expand("`OpBitCount`", bits::count)),
    (&[D::FirstbitLo], Expand("`FindILsb`", bits::lowest)),
    (&[D::FirstbitHi, D::FirstbitSHi], Expand("`FindUMsb` or `FindSMsb`, counted from the top", bits::highest)),
    (&[D::Ibfe, D::Ubfe], Expand("`OpBitFieldSExtract` or `OpBitFieldUExtract`", bits::extract_field)),
    (&[D::Bfi], Expand("`OpBitFieldInsert`", bits::insert_field)),
    (&[D::Msad], Expand("arithmetic on each byte", bits::masked_differences)),
    (&[D::Pack4x8], Expand("`SClamp` and shifts", bits::pack)),
    (&[D::Unpack4x8], Expand("shifts", bits::unpack)),
    (&[D::MakeDouble], Expand("`OpBitcast`", bits::make_double)),
    (&[D::SplitDouble], Expand("`OpBitcast`", bits::split_double)),
    (&[D::BitcastI16toF16, D::BitcastF16toI16, D::BitcastI32toF32, D::BitcastF32toI32, D::BitcastI64toF64,
        D::BitcastF64toI64], Expand("`OpBitcast`", bits::reinterpret)),

    (&[D::CreateHandle, D::CreateHandleFromBinding], Expand("a descriptor", handles::from_register)),
    (&[D::CreateHandleForLib, D::AnnotateHandle], Expand("a descriptor", handles::same_index)),
    (&[D::CreateHandleFromHeap], Expand("an element of an unbounded array of descriptors", handles::same_index)),
    (&[D::CBufferLoad], Expand("`OpLoad`", buffers::load_constant)),
    (&[D::CBufferLoadLegacy], Expand("`OpLoad` of each component that is used", buffers::load_row)),
    (&[D::BufferLoad], Expand("`OpLoad`, `OpImageFetch` or `OpImageRead`", buffers::load)),
    (&[D::BufferStore], Expand("`OpStore` or `OpImageWrite`", buffers::store)),
    (&[D::RawBufferLoad, D::RawBufferVectorLoad], Expand("`OpLoad` of each component", buffers::load)),
    (&[D::RawBufferStore, D::RawBufferVectorStore], Expand("`OpStore` of each component", buffers::store)),
    (&[D::BufferUpdateCounter], Expand("`OpAtomicIAdd` on the counter's buffer", buffers::update_counter)),
    (&[D::AtomicBinOp], Expand("`OpAtomicIAdd` and the like", buffers::atomic)),
    (&[D::AtomicCompareExchange], Expand("`OpAtomicCompareExchange`", buffers::compare_exchange)),

    (&[D::TextureLoad], Expand("`OpImageFetch` or `OpImageRead`", textures::load)),
    (&[D::TextureStore, D::TextureStoreSample], Expand("`OpImageWrite`", textures::store)),
    (&[D::GetDimensions], Expand("`OpImageQuerySize` and the like, or `OpArrayLength`", textures::dimensions)),
    (&[D::CheckAccessFullyMapped], Expand("`OpImageSparseTexelsResident`", textures::is_resident)),
    (&[D::Texture2DMSGetSamplePosition], Expand("a table of the standard positions", textures::sample_position)),
    (&[D::Sample, D::SampleBias], Expand("`OpImageSampleImplicitLod`", sampling::sample)),
    (&[D::SampleLevel, D::SampleGrad], Expand("`OpImageSampleExplicitLod`", sampling::sample)),
    (&[D::SampleCmp, D::SampleCmpBias], Expand("`OpImageSampleDrefImplicitLod`", sampling::sample)),
    (&[D::SampleCmpLevelZero, D::SampleCmpLevel, D::SampleCmpGrad],
        Expand("`OpImageSampleDrefExplicitLod`", sampling::sample)),
    (&[D::TextureGather, D::TextureGatherRaw], Expand("`OpImageGather`", sampling::gather)),
    (&[D::TextureGatherCmp], Expand("`OpImageDrefGather`", sampling::gather)),
    (&[D::CalculateLOD], Expand("`OpImageQueryLod`", sampling::level_of_detail)),

    (&[D::LoadInput, D::LoadOutputControlPoint, D::LoadPatchConstant], Expand("`OpLoad`", stage::load)),
    (&[D::AttributeAtVertex], Expand("`OpLoad` of a `PerVertexKHR` input", stage::load)),
    (&[D::StoreOutput, D::StorePatchConstant, D::StoreVertexOutput, D::StorePrimitiveOutput],
        Expand("`OpStore`", stage::store)),
    (&[D::EvalSnapped, D::EvalSampleIndex, D::EvalCentroid],
        Expand("`InterpolateAtOffset`, `InterpolateAtSample` or `InterpolateAtCentroid`", stage::interpolate)),
    (&[D::Discard], Expand("`OpDemoteToHelperInvocation`", stage::discard)),
    (&[D::IsHelperLane], Expand("`OpIsHelperInvocationEXT`", stage::is_helper)),
    (&[D::EmitStream, D::CutStream, D::EmitThenCutStream],
        Expand("`OpEmitVertex` and `OpEndPrimitive`, or their forms for streams", stage::emit_or_cut)),
    (&[D::SetMeshOutputCounts], Expand("`OpSetMeshOutputsEXT`", stage::set_mesh_counts)),
    (&[D::EmitIndices], Expand("`OpStore` to the primitive's indices", stage::emit_indices)),
    (&[D::GetMeshPayload], Expand("a `TaskPayloadWorkgroupEXT` variable", stage::mesh_payload)),
    (&[D::DispatchMesh], Expand("`OpEmitMeshTasksEXT` when the shader ends", stage::dispatch_mesh)),
    (&[D::CycleCounterLegacy], Expand("`OpReadClockKHR`", stage::read_clock)),
    (&[D::ExperimentalNop], Expand("nothing", |_, _| Ok(Id::NONE))),
    (&[D::DebugBreak], Expand("`NonSemantic.DebugBreak`", stage::debug_break)),

    (&[D::Barrier], Expand("`OpControlBarrier` or `OpMemoryBarrier`", barriers::by_mode)),
    (&[D::BarrierByMemoryType, D::BarrierByMemoryHandle],
        Expand("`OpControlBarrier` or `OpMemoryBarrier`", barriers::by_memory)),

    (&[D::WaveIsFirstLane], Expand("`OpGroupNonUniformElect`", |l, s| waves::plain(l, s, op::GroupNonUniformElect))),
    (&[D::WaveAnyTrue], Expand("`OpGroupNonUniformAny`", |l, s| waves::plain(l, s, op::GroupNonUniformAny))),
    (&[D::WaveAllTrue], Expand("`OpGroupNonUniformAll`", |l, s| waves::plain(l, s, op::GroupNonUniformAll))),
    (&[D::WaveActiveAllEqual],
        Expand("`OpGroupNonUniformAllEqual`", |l, s| waves::plain(l, s, op::GroupNonUniformAllEqual))),
    (&[D::WaveReadLaneAt], Expand("`OpGroupNonUniformShuffle`", |l, s| waves::plain(l, s, op::GroupNonUniformShuffle))),
    (&[D::WaveReadLaneFirst],
        Expand("`OpGroupNonUniformBroadcastFirst`", |l, s| waves::plain(l, s, op::GroupNonUniformBroadcastFirst))),
    (&[D::QuadOp], Expand("`OpGroupNonUniformQuadSwap`", |l, s| waves::plain(l, s, op::GroupNonUniformQuadSwap))),
    (&[D::WaveActiveBallot], Expand("`OpGroupNonUniformBallot`", waves::ballot)),
    (&[D::WaveAllBitCount, D::WavePrefixBitCount, D::WaveMultiPrefixBitCount],
        Expand("`OpGroupNonUniformBallotBitCount`", waves::count_bits)),
    (&[D::WaveActiveOp, D::WavePrefixOp], Expand("`OpGroupNonUniformIAdd` and the like", waves::arithmetic)),
    (&[D::WaveActiveBit], Expand("`OpGroupNonUniformBitwiseAnd` and the like", waves::bitwise)),
    (&[D::WaveMatch], Expand("`OpGroupNonUniformPartitionEXT`", waves::partition)),
    (&[D::WaveMultiPrefixOp], Expand("a `PartitionedExclusiveScanEXT`", waves::partitioned_scan)),
    (&[D::QuadReadLaneAt], Expand("`OpGroupNonUniformQuadBroadcast`", waves::read_quad_lane)),
    (&[D::QuadVote], Expand("two `OpGroupNonUniformQuadSwap`", waves::quad_vote)),

    (&[D::TriangleObjectPosition], Expand("the built-in `HitTriangleVertexPositionsKHR`", rays::triangle)),
    (&[D::IgnoreHit], Expand("`OpIgnoreIntersectionKHR`", |l, _| rays::stop(l, op::IgnoreIntersectionKHR))),
    (&[D::AcceptHitAndEndSearch], Expand("`OpTerminateRayKHR`", |l, _| rays::stop(l, op::TerminateRayKHR))),
    (&[D::TraceRay], Expand("`OpTraceRayKHR`", rays::trace)),
    (&[D::ReportHit], Expand("`OpReportIntersectionKHR`", rays::report)),
    (&[D::CallShader], Expand("`OpExecuteCallableKHR`", rays::call)),

    (&[D::AllocateRayQuery, D::AllocateRayQuery2], Expand("an `OpTypeRayQueryKHR` variable", queries::allocate)),
    (&[D::RayQuery_TraceRayInline], Expand("`OpRayQueryInitializeKHR`", queries::start)),
    (&[D::RayQuery_CommitProceduralPrimitiveHit], Expand("`OpRayQueryGenerateIntersectionKHR`", queries::generate)),
    (&[D::RayQuery_CandidateProceduralPrimitiveNonOpaque],
        Expand("not `OpRayQueryGetIntersectionCandidateAABBOpaqueKHR`", queries::is_not_opaque)),

    (&[D::HitObject_TraceRay], Expand("`OpHitObjectTraceRayEXT`", hits::trace)),
    (&[D::HitObject_MakeMiss], Expand("`OpHitObjectRecordMissEXT`", hits::make_miss)),
    (&[D::HitObject_MakeNop], Expand("`OpHitObjectRecordEmptyEXT`", hits::make_empty)),
    (&[D::HitObject_Invoke], Expand("`OpHitObjectExecuteShaderEXT`", hits::invoke)),
    (&[D::HitObject_Attributes], Expand("`OpHitObjectGetAttributesEXT`", hits::attributes)),
    (&[D::HitObject_SetShaderTableIndex], Expand("`OpHitObjectSetShaderBindingTableRecordIndexEXT`", hits::set_index)),
    (&[D::MaybeReorderThread], Expand("`OpReorderThreadWithHitObjectEXT`", hits::reorder)),

    (&[D::TempRegLoad, D::TempRegStore, D::MinPrecXRegLoad, D::MinPrecXRegStore], Refuse("Shader Model 5 registers")),
    (&[D::RenderTargetGetSamplePosition, D::RenderTargetGetSampleCount], Refuse("render target samples")),
    (&[D::HitObject_FromRayQuery, D::HitObject_FromRayQueryWithAttrs], Refuse("hit object from a ray query")),
    (&[D::HitObject_LoadLocalRootTableConstant], Refuse("local root signature")),
    (&[D::IsDebuggingEnabled], Refuse("debugger state")),
];
