// A two-level sum that uses Shader Model 6.10's wave index and count.
// valid/wave-index.dxil: dxc -T cs_6_10
RWStructuredBuffer<float> values : register(u0);
groupshared float waveSums[64];

[numthreads(256, 1, 1)]
void main(uint index : SV_DispatchThreadID, uint lane : SV_GroupIndex) {
    waveSums[GetGroupWaveIndex()] = WaveActiveSum(values[index]);
    GroupMemoryBarrierWithGroupSync();
    if (lane != 0) return;
    float sum = 0;
    for (uint i = 0; i < GetGroupWaveCount(); ++i) sum += waveSums[i];
    values[index] = sum;
}
