// Emits the meshlets that meshlet-cull.hlsl kept.
// valid/meshlet-draw.dxil: dxc -T ms_6_5
// valid/meshlet-draw.debug.dxil: dxc -T ms_6_8 -Zi -Qembed_debug
// valid/meshlet-draw.spv: dxc -spirv -fspv-target-env=vulkan1.3 -T ms_6_5 -fspv-extension=SPV_EXT_mesh_shader | spirv-val --target-env vulkan1.3
struct Meshlet { uint firstVertex; uint vertexCount; uint firstTriangle; uint triangleCount; };
struct Payload { uint meshlets[32]; };
struct Vertex { float4 position : SV_Position; float3 world : POSITION; };
struct Primitive { uint meshlet : MESHLET; bool isCulled : SV_CullPrimitive; };
StructuredBuffer<Meshlet> meshlets : register(t0);
ByteAddressBuffer positions : register(t1);
Buffer<uint> packedTriangles : register(t2);
cbuffer View : register(b3) { float4x4 viewProjection; };

[outputtopology("triangle")] [numthreads(128, 1, 1)]
void main(uint lane : SV_GroupIndex, uint group : SV_GroupID, in payload Payload kept,
          out vertices Vertex points[64], out indices uint3 triangles[126], out primitives Primitive extras[126]) {
    Meshlet meshlet = meshlets[kept.meshlets[group]];
    SetMeshOutputCounts(meshlet.vertexCount, meshlet.triangleCount);
    if (lane < meshlet.vertexCount) {
        float3 world = asfloat(positions.Load3((meshlet.firstVertex + lane) * 12));
        points[lane].position = mul(viewProjection, float4(world, 1));
        points[lane].world = world;
    }
    if (lane < meshlet.triangleCount) {
        uint3 corners = (packedTriangles[meshlet.firstTriangle + lane] >> uint3(0, 10, 20)) & 1023;
        triangles[lane] = corners;
        extras[lane].meshlet = kept.meshlets[group];
        extras[lane].isCulled = any(corners == corners.yzx);
    }
}
