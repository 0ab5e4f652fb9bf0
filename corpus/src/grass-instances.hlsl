// Instanced blades of grass that sway, clipped against water and culled by distance.
// valid/grass-instances.dxil: dxc -T vs_6_8
// valid/grass-instances.spv: dxc -spirv -fspv-target-env=vulkan1.2 -T vs_6_6 -DNO_BASE | spirv-val --target-env vulkan1.2
struct Blade { float3 root; float height; float2 facing; uint colour; float stiffness; };
StructuredBuffer<Blade> blades : register(t0);
Texture2D<float2> wind : register(t1);
SamplerState wrap : register(s2);
cbuffer Frame : register(b3) { row_major float4x4 viewProjection; float4 waterPlane; float3 eye; float time; };

struct Varyings {
    float4 position : SV_Position;
    nointerpolation float3 colour : COLOR;
    float aboveWater : SV_ClipDistance0;
    float inRange : SV_CullDistance0;
};

Varyings main(uint corner : SV_VertexID, uint instance : SV_InstanceID
#ifndef NO_BASE
    , uint base : SV_StartInstanceLocation
#endif
) {
#ifndef NO_BASE
    instance += base;
#endif
    Blade blade = blades[instance];
    float along = (corner / 2) / 3.0, side = corner & 1 ? 0.02 : -0.02;
    float2 bend = wind.SampleLevel(wrap, blade.root.xz * 0.05 + time * 0.1, 0) * along * along / blade.stiffness;
    float2 spread = blade.facing * side * (1 - along) + bend;
    float4 world = float4(blade.root + float3(spread.x, along * blade.height, spread.y), 1);
    Varyings result;
    result.position = mul(world, viewProjection);
    result.colour = ((blade.colour >> uint3(0, 8, 16)) & 255) / 255.0;
    result.aboveWater = dot(world, waterPlane);
    result.inRange = 80 - distance(eye, blade.root);
    return result;
}
