// Ambient occlusion by inline ray tracing.
// valid/ray-query-occlusion.dxil: dxc -T cs_6_5
// valid/ray-query-occlusion.spv: dxc -spirv -fspv-target-env=vulkan1.2 -T cs_6_5 | spirv-val --target-env vulkan1.2
RaytracingAccelerationStructure scene : register(t0);
Texture2D<float4> positions : register(t1);
StructuredBuffer<float> opacity : register(t2);
RWTexture2D<float> occlusion : register(u3);
cbuffer Rays : register(b4) { float4 directions[8]; float radius; };

[numthreads(8, 4, 1)]
void main(uint2 at : SV_DispatchThreadID) {
    float open = 0;
    for (uint i = 0; i < 8; ++i) {
        RayDesc ray = {positions[at].xyz, 0.01, directions[i].xyz, radius};
        RayQuery<RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH> query;
        query.TraceRayInline(scene, RAY_FLAG_NONE, 0xff, ray);
        while (query.Proceed()) {
            if (query.CandidateType() != CANDIDATE_NON_OPAQUE_TRIANGLE) continue;
            if (opacity[query.CandidateInstanceID()] > 0.5) query.CommitNonOpaqueTriangleHit();
        }
        open += query.CommittedStatus() == COMMITTED_NOTHING ? 1 : query.CommittedRayT() / radius;
    }
    occlusion[at] = open / 8;
}
