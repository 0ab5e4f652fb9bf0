// All six barriers, in an entry point and in an exported function.
// valid/group-barrier.dxil: dxc -T cs_6_0
// valid/group-barrier.library.dxil: dxc -T lib_6_3
// valid/group-barrier.sm68.dxil: dxc -T cs_6_8
// valid/group-barrier.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T cs_6_0 | spirv-val --target-env vulkan1.1
globallycoherent RWStructuredBuffer<uint> totals : register(u0);
groupshared uint partial[64];

#ifndef __spirv__
export
#endif
void publish(uint lane, uint value) {
    partial[lane] = value;
    GroupMemoryBarrier();
    GroupMemoryBarrierWithGroupSync();
}

[shader("compute")] [numthreads(64, 1, 1)]
void main(uint lane : SV_GroupIndex, uint group : SV_GroupID) {
    publish(lane, totals[group * 64 + lane]);
    totals[group * 64 + lane] = partial[63 - lane];
    DeviceMemoryBarrier();
    DeviceMemoryBarrierWithGroupSync();
    partial[lane] += totals[group * 64 + (lane ^ 1)];
    AllMemoryBarrier();
    AllMemoryBarrierWithGroupSync();
    if (lane == 0) totals[group * 64] = partial[32];
}
