// Open addressing with 64-bit keys, and a visibility buffer by 64-bit maximum.
// valid/hash-table.dxil: dxc -T cs_6_6
// valid/hash-table.spv: dxc -spirv -fspv-target-env=vulkan1.2 -T cs_6_6 | spirv-val --target-env vulkan1.2
RWStructuredBuffer<uint64_t> slots : register(u0);
RWStructuredBuffer<uint64_t> nearest : register(u1);
StructuredBuffer<uint4> samples : register(t2);
cbuffer Table : register(b3) { uint mask; uint maxProbes; };

[numthreads(128, 1, 1)]
void main(uint index : SV_DispatchThreadID) {
    uint4 entry = samples[index];
    uint64_t key = (uint64_t(entry.x) << 32) | entry.y;
    uint slot = uint((key * 0x9e3779b97f4a7c15ull) >> 40);
    [allow_uav_condition] for (uint probe = 0; probe < maxProbes; ++probe, ++slot) {
        uint64_t found;
        InterlockedCompareExchange(slots[slot & mask], 0, key, found);
        if (found == 0 || found == key) {
            InterlockedMax(nearest[slot & mask], (uint64_t(entry.z) << 32) | entry.w);
            return;
        }
    }
}
