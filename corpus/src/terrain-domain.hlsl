// Displaces the quads of terrain-hull.hlsl.
// valid/terrain-domain.dxil: dxc -T ds_6_0
// valid/terrain-domain.spv: dxc -spirv -fspv-target-env=vulkan1.0 -T ds_6_0 | spirv-val --target-env vulkan1.0
cbuffer View : register(b0) { float4x4 viewProjection; float heightScale; };
Texture2D<float> heights : register(t1);
SamplerState bilinear : register(s2);
struct Control { float3 position : POSITION; float2 uv : TEXCOORD; };
struct Patch { float edges[4] : SV_TessFactor; float inside[2] : SV_InsideTessFactor; float3 centre : CENTRE; };

template <typename T> T blend(T a, T b, T c, T d, float2 at) { return lerp(lerp(a, b, at.x), lerp(d, c, at.x), at.y); }

[domain("quad")]
float4 main(Patch patch, float2 at : SV_DomainLocation, const OutputPatch<Control, 4> c, out float2 uv : TEXCOORD) : SV_Position {
    uv = blend(c[0].uv, c[1].uv, c[2].uv, c[3].uv, at);
    float3 world = blend(c[0].position, c[1].position, c[2].position, c[3].position, at);
    world.y = patch.centre.y + heights.SampleLevel(bilinear, uv, 5 - log2(patch.inside[0])) * heightScale;
    return mul(viewProjection, float4(world, 1));
}
