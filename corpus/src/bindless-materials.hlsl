// Indexes unbounded arrays with an index that differs between lanes.
// valid/bindless-materials.dxil: dxc -T ps_6_0
// valid/bindless-materials.sm66.dxil: dxc -T ps_6_6
// valid/bindless-materials.spv: dxc -spirv -fspv-target-env=vulkan1.2 -T ps_6_0 | spirv-val --target-env vulkan1.2
struct Material { float4 tint; uint albedo; uint emissive; uint filter; float glow; };
Texture2D textures[] : register(t0, space1);
SamplerState samplers[4] : register(s0, space2);
ByteAddressBuffer materials : register(t0);

float4 main(float2 uv : TEXCOORD, nointerpolation uint index : MATERIAL) : SV_Target {
    Material material = materials.Load<Material>(index * sizeof(Material));
    SamplerState filter = samplers[NonUniformResourceIndex(material.filter)];
    float4 colour = material.tint * textures[NonUniformResourceIndex(material.albedo)].Sample(filter, uv);
    if (material.emissive != ~0u)
        colour.rgb += material.glow * textures[NonUniformResourceIndex(material.emissive)].SampleLevel(filter, uv, 0).rgb;
    return colour;
}
