// System values and user semantics on parameters and struct members, in mixed letter case.
// valid/semantics.vertex.dxil: dxc -T vs_6_0 -E vertex
// valid/semantics.pixel.dxil: dxc -T ps_6_0 -E pixel
// valid/semantics.compute.dxil: dxc -T cs_6_0 -E compute
// valid/semantics.vertex.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T vs_6_0 -E vertex | spirv-val --target-env vulkan1.1
// valid/semantics.pixel.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T ps_6_0 -E pixel | spirv-val --target-env vulkan1.1
// valid/semantics.compute.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T cs_6_0 -E compute | spirv-val --target-env vulkan1.1
struct Surface { float3 normal : Normal; float2 uv[2] : TEXCOORD3; };
struct Varyings { float4 position : sv_position; Surface surface; nointerpolation uint object : OBJECT; };
struct Targets { float4 albedo : SV_TARGET0; float2 normal : SV_Target1; uint object : SV_Target3; };
RWStructuredBuffer<uint4> threads : register(u0);

Varyings vertex(float3 position : POSITION, Surface surface, uint instance : SV_InstanceID) {
    Varyings result = {float4(position, 1), surface, instance};
    return result;
}

Targets pixel(Varyings varyings) {
    Targets targets = {float4(varyings.surface.uv[0], varyings.surface.uv[1]) / varyings.position.w,
                       varyings.surface.normal.xy, varyings.object};
    return targets;
}

[numthreads(4, 2, 2)]
void compute(uint3 global : SV_DispatchThreadID, uint3 local : SV_GroupThreadID, uint3 group : SV_GroupID, uint flat : SV_GroupIndex) {
    threads[group.x * 16 + flat] = uint4(global + local, group.z);
}
