// A push-constant block, which is a constant buffer in DXIL, and a specialisation constant.
// valid/push-constants.dxil: dxc -T vs_6_0 -Wno-ignored-attributes
// valid/push-constants.spv: dxc -spirv -fspv-target-env=vulkan1.0 -T vs_6_0 | spirv-val --target-env vulkan1.0
struct Sprite { float2x2 rotation; float2 offset; float depth; uint flags; };
[[vk::push_constant]] ConstantBuffer<Sprite> sprite;
#ifdef __spirv__
[[vk::constant_id(3)]] const float zoom = 1.5;
#else
static const float zoom = 1.5;
#endif

float4 main(float2 corner : POSITION) : SV_Position {
    if (sprite.flags & 1) corner.x = -corner.x;
    return float4((mul(sprite.rotation, corner) + sprite.offset) * zoom, sprite.depth, 1);
}
