// Exposure, a filmic curve and a colour look-up table, in minimum precision.
// valid/tonemap.dxil: dxc -T ps_6_0
// valid/tonemap.validator-1.2.dxil: dxc -T ps_6_2 -validator-version 1.2 -denorm ftz
// valid/tonemap.spv: dxc -spirv -fspv-target-env=vulkan1.0 -T ps_6_0 | spirv-val --target-env vulkan1.0
Texture2D<float3> scene : register(t0);
Texture3D<min16float3> grading : register(t1);
Buffer<float> exposure : register(t2);
SamplerState bilinear : register(s3);

min16float3 filmic(min16float3 x) { return saturate(x * (2.5 * x + 0.03) / (x * (2.4 * x + 0.6) + 0.14)); }

min16float4 main(float4 position : SV_Position) : SV_Target {
    min16float3 colour = filmic(min16float3(scene[uint2(position.xy)] * exp2(exposure[0])));
    colour = select(colour < 0.0031308, colour * 12.92, 1.055 * pow(colour, 1 / 2.4) - 0.055);
    return min16float4(grading.Sample(bilinear, colour * (31.0 / 32) + 0.5 / 32), 1);
}
