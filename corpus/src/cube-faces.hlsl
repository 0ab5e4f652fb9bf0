// Sends each triangle to the six faces of a cube map.
// valid/cube-faces.dxil: dxc -T gs_6_0
// valid/cube-faces.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T gs_6_0 | spirv-val --target-env vulkan1.1
cbuffer Faces : register(b0) { float4x4 faces[6]; };
struct Corner { float4 position : SV_Position; uint layer : SV_RenderTargetArrayIndex; uint primitive : SV_PrimitiveID; };

[instance(6)] [maxvertexcount(3)]
void main(triangle float4 world[3] : POSITION, uint face : SV_GSInstanceID, uint primitive : SV_PrimitiveID,
          inout TriangleStream<Corner> stream) {
    float4 projected[3];
    bool isBehind = true;
    for (int i = 0; i < 3; ++i) {
        projected[i] = mul(faces[face], world[i]);
        isBehind = isBehind && projected[i].w < 0;
    }
    for (int j = 0; j < 3 && !isBehind; ++j) {
        Corner corner = {projected[j], face, primitive};
        stream.Append(corner);
    }
}
