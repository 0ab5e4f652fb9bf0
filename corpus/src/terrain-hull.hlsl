// Tessellates quads by their distance from the eye.
// valid/terrain-hull.dxil: dxc -T hs_6_0
// valid/terrain-hull.debug.dxil: dxc -T hs_6_6 -Zi -Qembed_debug
// valid/terrain-hull.spv: dxc -spirv -fspv-target-env=vulkan1.0 -T hs_6_0 | spirv-val --target-env vulkan1.0
cbuffer View : register(b0) { float3 eye; float detail; };
struct Control { float3 position : POSITION; float2 uv : TEXCOORD; };
struct Patch { float edges[4] : SV_TessFactor; float inside[2] : SV_InsideTessFactor; float3 centre : CENTRE; };

Patch factors(InputPatch<Control, 4> corners) {
    Patch patch;
    patch.centre = 0;
    [unroll] for (int i = 0; i < 4; ++i) {
        float3 middle = (corners[i].position + corners[(i + 1) % 4].position) / 2;
        patch.edges[i] = clamp(detail / distance(eye, middle), 1, 32);
        patch.centre += middle / 4;
    }
    patch.inside[0] = max(patch.edges[1], patch.edges[3]);
    patch.inside[1] = max(patch.edges[0], patch.edges[2]);
    return patch;
}

[domain("quad")] [partitioning("fractional_even")] [outputtopology("triangle_cw")]
[outputcontrolpoints(4)] [patchconstantfunc("factors")] [maxtessfactor(32)]
Control main(InputPatch<Control, 4> corners, uint index : SV_OutputControlPointID) {
    return corners[index];
}
