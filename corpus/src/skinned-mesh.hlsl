// Linear-blend skinning with four bones for each vertex.
// valid/skinned-mesh.dxil: dxc -T vs_6_0
// valid/skinned-mesh.validator-1.0.dxil: dxc -T vs_6_0 -validator-version 1.0
// valid/skinned-mesh.debug.dxil: dxc -T vs_6_2 -Zi -Qembed_debug
// valid/skinned-mesh.spv: dxc -spirv -fspv-target-env=vulkan1.0 -T vs_6_0 | spirv-val --target-env vulkan1.0
// valid/skinned-mesh.debug.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T vs_6_0 -Zi | spirv-val --target-env vulkan1.1
cbuffer Camera : register(b0) {
    float4x4 viewProjection;
    float3 eye;
    float time;
};
StructuredBuffer<float3x4> bones : register(t1);

struct Vertex {
    float3 position : POSITION;
    float3 normal : NORMAL;
    float2 uv : TEXCOORD0;
    uint4 joints : BLENDINDICES;
    float4 weights : BLENDWEIGHT;
};
struct Varyings {
    float4 position : SV_Position;
    float3 normal : NORMAL;
    float3 toEye : TEXCOORD1;
    float2 uv : TEXCOORD0;
};

Varyings main(Vertex vertex) {
    float3x4 skin = 0;
    [unroll] for (int i = 0; i < 4; ++i)
        skin += bones[vertex.joints[i]] * vertex.weights[i];
    float3 world = mul(skin, float4(vertex.position, 1));
    Varyings result;
    result.position = mul(viewProjection, float4(world, 1));
    result.normal = normalize(mul((float3x3)skin, vertex.normal));
    result.toEye = eye - world;
    result.uv = vertex.uv;
    return result;
}
