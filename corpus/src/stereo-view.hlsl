// Draws both eyes in one pass.
// valid/stereo-view.dxil: dxc -T vs_6_1
// valid/stereo-view.validator-1.1.dxil: dxc -T vs_6_1 -validator-version 1.1
// valid/stereo-view.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T vs_6_1 | spirv-val --target-env vulkan1.1
struct Eye { float4x4 viewProjection; float4 tint; };
cbuffer Eyes : register(b0) { Eye eyes[2]; float4x4 model; };

float4 main(float3 position : POSITION, inout float4 colour : COLOR, uint view : SV_ViewID) : SV_Position {
    colour *= eyes[view].tint;
    return mul(eyes[view].viewProjection, mul(model, float4(position, 1)));
}
