// A hull shader whose patch function reads the output control points.
// valid/curved-triangles.dxil: dxc -T hs_6_2
// valid/curved-triangles.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T hs_6_0 | spirv-val --target-env vulkan1.1
struct Control { float3 position : POSITION; float3 normal : NORMAL; };
struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
cbuffer Shape : register(b0) { float inflation; float sharpness; };

Patch factors(const OutputPatch<Control, 3> corners, uint primitive : SV_PrimitiveID) {
    Patch patch;
    [unroll] for (uint i = 0; i < 3; ++i)
        patch.edges[i] = 1 + sharpness * acos(dot(corners[(i + 1) % 3].normal, corners[(i + 2) % 3].normal));
    patch.inside = (patch.edges[0] + patch.edges[1] + patch.edges[2]) / 3 + (primitive & 1);
    return patch;
}

[domain("tri")] [partitioning("integer")] [outputtopology("triangle_ccw")] [outputcontrolpoints(3)] [patchconstantfunc("factors")]
Control main(InputPatch<Control, 3> corners, uint index : SV_OutputControlPointID) {
    Control control = {corners[index].position, normalize(corners[index].normal)};
    control.position += control.normal * inflation;
    return control;
}
