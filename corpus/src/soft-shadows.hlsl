// Shader Model 6.7's texture operations: programmable offsets, a comparison at a level, and quad votes.
// valid/soft-shadows.dxil: dxc -T ps_6_7
// valid/soft-shadows.validator-1.7.dxil: dxc -T ps_6_7 -validator-version 1.7
Texture2D<float> shadowMap : register(t0);
Texture2D<uint> materialIds : register(t1);
SamplerComparisonState compare : register(s0);
SamplerState nearest : register(s1);
cbuffer Kernel : register(b0) { int2 offsets[12]; uint taps; float level; };

[WaveOpsIncludeHelperLanes]
float main(float3 shadow : SHADOW, float2 uv : TEXCOORD) : SV_Target {
    if (QuadAll(all(materialIds.GatherRaw(nearest, uv) == 0))) return 1;
    float lit = 0;
    for (uint i = 0; i < taps; ++i)
        lit += shadowMap.SampleCmpLevel(compare, shadow.xy, shadow.z, level, offsets[i]);
    return IsHelperLane() ? 0 : lit / taps;
}
