// A sprite shader whose root signature has every kind of parameter.
// valid/root-signature.dxil: dxc -T ps_6_0
// valid/root-signature.version-1.0.dxil: dxc -T ps_6_0 -force-rootsig-ver rootsig_1_0
// valid/root-signature.debug.dxil: dxc -T ps_6_6 -Zi -Qembed_debug
// disputed/root-signature.alone.dxil: dxc -T rootsig_1_1 -E LAYOUT
#define LAYOUT "RootFlags(ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT | DENY_HULL_SHADER_ROOT_ACCESS)," \
    "RootConstants(num32BitConstants = 4, b0), CBV(b1), SRV(t0, space = 1), UAV(u1)," \
    "DescriptorTable(SRV(t0, numDescriptors = 8), CBV(b2), visibility = SHADER_VISIBILITY_PIXEL)," \
    "DescriptorTable(Sampler(s1)), StaticSampler(s0, filter = FILTER_MIN_MAG_MIP_POINT, addressU = TEXTURE_ADDRESS_CLAMP)"
cbuffer Draw : register(b0) { uint page; uint palette; float2 scroll; };
cbuffer Fade : register(b1) { float4 fade; };
StructuredBuffer<float4> palettes : register(t0, space1);
RWByteAddressBuffer overdraw : register(u1);
Texture2D pages[8] : register(t0);
SamplerState nearest : register(s0);
SamplerState smooth : register(s1);

[RootSignature(LAYOUT)]
float4 main(float2 uv : TEXCOORD) : SV_Target {
    overdraw.InterlockedAdd(page * 4, 1);
    uint index = pages[page].Sample(nearest, uv + scroll).r * 255;
    float4 colour = palettes[palette * 256 + index];
    colour.a *= pages[page].Sample(smooth, uv).a;
    return lerp(colour, fade, fade.a);
}
