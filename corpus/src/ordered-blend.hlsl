// Programmable blending through a rasteriser-ordered view, at sample rate.
// valid/ordered-blend.dxil: dxc -T ps_6_0
// valid/ordered-blend.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T ps_6_0 | spirv-val --target-env vulkan1.1
RasterizerOrderedTexture2D<float4> canvas : register(u1);

void main(float4 position : SV_Position, float4 paint : COLOR, uint sampleIndex : SV_SampleIndex) {
    uint2 at = uint2(position.xy) * 2 + uint2(sampleIndex & 1, sampleIndex >> 1);
    float4 under = canvas[at];
    float3 overlay = select(under.rgb < 0.5, 2 * under.rgb * paint.rgb, 1 - 2 * (1 - under.rgb) * (1 - paint.rgb));
    canvas[at] = float4(lerp(under.rgb, overlay, paint.a), max(under.a, paint.a));
}
