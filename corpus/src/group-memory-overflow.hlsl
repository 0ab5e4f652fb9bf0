// Needs 64 KB of group memory. The compiler's own validation is off.
// invalid/group-memory-overflow.dxil: dxc -T cs_6_0 -Vd
RWStructuredBuffer<float4> cells : register(u0);
groupshared float4 tile[64][64];

[numthreads(32, 32, 1)]
void main(uint2 at : SV_GroupThreadID, uint flat : SV_GroupIndex) {
    tile[at.y * 2][at.x * 2] = cells[flat];
    GroupMemoryBarrierWithGroupSync();
    cells[flat] = tile[at.x * 2][at.y * 2];
}
