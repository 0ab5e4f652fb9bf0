// Picks a shadow cascade and filters it.
// valid/shadow-cascades.dxil: dxc -T ps_6_0
// valid/shadow-cascades.validator-1.5.dxil: dxc -T ps_6_5 -validator-version 1.5
// valid/shadow-cascades.spv: dxc -spirv -fspv-target-env=vulkan1.0 -T ps_6_0 | spirv-val --target-env vulkan1.0
cbuffer Cascades : register(b0) { float4x4 toShadow[4]; float4 farPlanes; float bias; };
Texture2DArray<float> shadowMap : register(t1);
SamplerComparisonState lessEqual : register(s2);

float main(float4 position : SV_Position, float3 world : POSITION) : SV_Target {
    uint cascade = dot(uint4(position.w > farPlanes), 1u);
    if (cascade > 3) return 1;
    float4 shadow = mul(toShadow[cascade], float4(world, 1));
    float3 at = float3(shadow.xy / shadow.w, cascade);
    float depth = shadow.z / shadow.w - bias;
    [branch] if (cascade >= 2) return dot(shadowMap.GatherCmp(lessEqual, at, depth), 0.25);
    float lit = 0;
    [unroll] for (int y = -1; y <= 1; ++y)
        [unroll] for (int x = -1; x <= 1; ++x)
            lit += shadowMap.SampleCmpLevelZero(lessEqual, at, depth, int2(x, y));
    return lit / 9;
}
