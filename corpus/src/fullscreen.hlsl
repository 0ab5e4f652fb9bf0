// One triangle that covers the screen, with no vertex buffer.
// valid/fullscreen.dxil: dxc -T vs_6_0
// valid/fullscreen.stripped.dxil: dxc -T vs_6_0 -Qstrip_reflect
// valid/fullscreen.spv: dxc -spirv -fspv-target-env=vulkan1.0 -T vs_6_0 -fvk-invert-y | spirv-val --target-env vulkan1.0
void main(uint id : SV_VertexID, out float4 position : SV_Position, out float2 uv : TEXCOORD) {
    uv = float2((id << 1) & 2, id & 2);
    position = float4(uv * float2(2, -2) + float2(-1, 1), 0, 1);
}
