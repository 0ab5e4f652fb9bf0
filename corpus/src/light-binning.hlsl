// Makes a divergent index uniform, with a wave operation before a break.
// valid/light-binning.dxil: dxc -T cs_6_5
// valid/light-binning.spv: dxc -spirv -fspv-target-env=vulkan1.3 -T cs_6_5 -fspv-enable-maximal-reconvergence | spirv-val --target-env vulkan1.3
StructuredBuffer<uint> cells : register(t0);
RWStructuredBuffer<uint> counts : register(u1);
RWStructuredBuffer<uint2> places : register(u2);

[numthreads(64, 1, 1)]
void main(uint index : SV_DispatchThreadID) {
    uint cell = cells[index], place;
    for (;;) {
        if (WaveReadLaneFirst(cell) == cell) {
            uint base = 0, total = WaveActiveCountBits(true);
            if (WaveIsFirstLane()) InterlockedAdd(counts[cell], total, base);
            place = WaveReadLaneFirst(base) + WavePrefixSum(1u);
            break;
        }
    }
    uint4 peers = WaveMatch(cell);
    places[index] = uint2(place, countbits(peers.x) + countbits(peers.y));
}
