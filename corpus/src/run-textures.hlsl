// Typed buffers and textures of each shape.
// valid/run-textures.loads.dxil: dxc -T cs_6_0 -E loads
// valid/run-textures.samples.dxil: dxc -T cs_6_0 -E samples
// valid/run-textures.stores.dxil: dxc -T cs_6_0 -E stores
// valid/run-textures.implicit.dxil: dxc -T ps_6_0 -E implicit
#include "run.hlsli"

Texture2D<float4> plane : register(t2);
Texture2DArray<float4> layers : register(t3);
Texture3D<float4> volume : register(t4);
Texture1DArray<float4> strips : register(t5);
TextureCube<float4> cube : register(t6);
Texture2D<float> depths : register(t7);
Buffer<int2> pairs : register(t8);
SamplerState nearest : register(s9);
SamplerComparisonState less : register(s10);

TEST(loads) {
    int x = words.x & 1, y = words.x >> 1 & 1, z = words.x >> 2 & 1;
    putAll(plane.Load(int3(x, y, z))); putAll(plane.Load(int3(x, y + 1, 0), int2(2, -1)));
    putAll(layers.Load(int4(x, y, 2, z))); putAll(volume.Load(int4(x, y, z, 0))); putAll(strips.Load(int3(x, y, z)));
    putAll(pairs[words.x]);
    uint4 size;
    plane.GetDimensions(z, size.x, size.y, size.z); putAll(size.xyz);
    layers.GetDimensions(z, size.x, size.y, size.z, size.w); putAll(size);
    volume.GetDimensions(size.x, size.y, size.z); putAll(size.xyz);
    strips.GetDimensions(0, size.x, size.y, size.z); putAll(size.xyz);
    pairs.GetDimensions(size.x); put(size.x);
}

TEST(samples) {
    uint2 texel = uint2(words.x & 1, words.x >> 1 & 1);
    uint z = words.x >> 2 & 1;
    float2 centre = (texel + 0.5) / float2(8, 4), corner = (texel + 1.0) / float2(8, 4);
    putAll(plane.SampleLevel(nearest, centre, 0, int2(3, 1))); putAll(plane.SampleLevel(nearest, centre * 2, 1));
    putAll(plane.SampleGrad(nearest, centre * 2, float2(0.25, 0), float2(0, 0.5)));
    putAll(layers.SampleLevel(nearest, float3(centre, z + 1), 0)); putAll(volume.SampleLevel(nearest, float3(centre, z * 0.5 + 0.25), 0));
    putAll(cube.SampleLevel(nearest, float3(0, z ? -1 : 1, 0), 0));
    putAll(plane.GatherGreen(nearest, corner)); putAll(plane.GatherAlpha(nearest, corner, int2(2, 1)));
    putAll(plane.GatherRed(nearest, corner, int2(z, 0)));
    put(depths.SampleCmpLevelZero(less, centre, 0.1)); putAll(depths.GatherCmp(less, corner, 0.28));
}

RWTexture2DArray<float4> canvas : register(u2);
RWBuffer<int> counts : register(u3);

TEST(stores) {
    uint3 at = uint3(words.x & 3, words.x >> 2 & 3, words.x >> 4);
    canvas[at] = canvas[at].wzyx + 0.5;
    counts[words.x] = -counts[words.x];
    uint3 size;
    canvas.GetDimensions(size.x, size.y, size.z); putAll(size);
}

// A pixel spans two texels of level 0 each way.
float4 implicit(float4 position : SV_Position) : SV_Target {
    float2 at = position.xy * float2(0.25, 0.5);
    return float4(plane.Sample(nearest, at).x, plane.SampleBias(nearest, at + 0.01, -1).x,
                  plane.CalculateLevelOfDetailUnclamped(nearest, at * 4), plane.CalculateLevelOfDetail(nearest, at * 4));
}
