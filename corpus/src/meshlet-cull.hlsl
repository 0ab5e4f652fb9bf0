// Drops meshlets that face away or lie outside the frustum.
// valid/meshlet-cull.dxil: dxc -T as_6_5
// valid/meshlet-cull.spv: dxc -spirv -fspv-target-env=vulkan1.3 -T as_6_5 -fspv-extension=SPV_EXT_mesh_shader | spirv-val --target-env vulkan1.3
struct Bounds { float4 sphere; float4 cone; };
struct Payload { uint meshlets[32]; };
StructuredBuffer<Bounds> bounds : register(t0);
cbuffer View : register(b1) { float4 planes[6]; float3 eye; uint meshletCount; };
groupshared Payload payload;

bool isVisible(Bounds meshlet) {
    for (int i = 0; i < 6; ++i)
        if (dot(planes[i], float4(meshlet.sphere.xyz, 1)) < -meshlet.sphere.w) return false;
    return dot(normalize(meshlet.sphere.xyz - eye), meshlet.cone.xyz) < meshlet.cone.w;
}

[numthreads(32, 1, 1)]
void main(uint index : SV_DispatchThreadID) {
    bool keep = index < meshletCount && isVisible(bounds[index]);
    if (keep) payload.meshlets[WavePrefixCountBits(keep)] = index;
    DispatchMesh(WaveActiveCountBits(keep), 1, 1, payload);
}
