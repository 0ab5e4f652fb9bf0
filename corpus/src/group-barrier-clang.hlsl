// clang 22 gives this barrier memory semantics that Vulkan forbids.
// invalid/group-barrier-clang.spv: clang -cc1 -x hlsl -triple spirv1.6-unknown-vulkan1.3-compute -hlsl-entry main -include prelude.hlsli -O3 -emit-obj | spirv-val --target-env vulkan1.3
RWStructuredBuffer<uint> values : register(u0);

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    uint mirrored = values[id.x ^ 63];
    GroupMemoryBarrierWithGroupSync();
    values[id.x] = mirrored;
}
