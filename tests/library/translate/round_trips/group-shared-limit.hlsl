// -T cs_6_10
groupshared uint tiles[10000];
RWBuffer<uint> results : register(u0);

[GroupSharedLimit(40000)] [numthreads(8, 1, 1)] void main(uint at : SV_GroupIndex) {
    tiles[at] = at;
    GroupMemoryBarrierWithGroupSync();
    results[at] = tiles[at ^ 1];
}
