// Sorts 512 keys and their values in group memory.
// valid/bitonic-sort.dxil: dxc -T cs_6_0
// valid/bitonic-sort.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T cs_6_0 | spirv-val --target-env vulkan1.1
struct Pair { float key; uint value; };
RWStructuredBuffer<Pair> pairs : register(u0);
groupshared Pair tile[512];

[numthreads(512, 1, 1)]
void main(uint index : SV_DispatchThreadID, uint lane : SV_GroupIndex) {
    tile[lane] = pairs[index];
    for (uint run = 2; run <= 512; run <<= 1) {
        for (uint gap = run >> 1; gap > 0; gap >>= 1) {
            GroupMemoryBarrierWithGroupSync();
            uint partner = lane ^ gap;
            if (partner < lane) continue;
            Pair low = tile[lane], high = tile[partner];
            if ((low.key > high.key) == ((lane & run) == 0)) {
                tile[lane] = high;
                tile[partner] = low;
            }
        }
    }
    GroupMemoryBarrierWithGroupSync();
    pairs[index] = tile[lane];
}
