// Forward shading with a microfacet model, three kinds of light and an environment map.
// valid/pbr-forward.dxil: dxc -T ps_6_0
// valid/pbr-forward.unoptimised.dxil: dxc -T ps_6_0 -Od
// valid/pbr-forward.debug.dxil: dxc -T ps_6_5 -Zi -Od -Qembed_debug
// valid/pbr-forward.validator-1.4.dxil: dxc -T ps_6_4 -validator-version 1.4
// valid/pbr-forward.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T ps_6_0 | spirv-val --target-env vulkan1.1
// valid/pbr-forward.unoptimised.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T ps_6_0 -O0 | spirv-val --target-env vulkan1.1
// valid/pbr-forward.debug.spv: dxc -spirv -fspv-target-env=vulkan1.2 -T ps_6_0 -fspv-debug=vulkan-with-source | spirv-val --target-env vulkan1.2
static const float PI = 3.14159265;
enum LightKind { Sun, Point, Spot };
struct Light { float3 position; float range; float3 direction; float cone; float3 colour; uint kind; };
struct Surface { float3 albedo; float3 normal; float roughness; float metallic; };

cbuffer Scene : register(b0) { float3 eye; uint lightCount; Light lights[16]; };
Texture2D albedoMap : register(t1);
Texture2D<float3> normalMap : register(t2);
Texture2D<float2> materialMap : register(t3);
TextureCube<float3> environment : register(t4);
SamplerState linearWrap : register(s5);

float3 reflected(Surface surface, float3 toEye, float3 toLight) {
    float3 halfway = normalize(toEye + toLight);
    float facing = saturate(dot(surface.normal, toLight)), aligned = saturate(dot(surface.normal, halfway));
    float alpha2 = pow(surface.roughness, 4), spread = aligned * aligned * (alpha2 - 1) + 1;
    float3 base = lerp(0.04, surface.albedo, surface.metallic);
    float3 fresnel = base + (1 - base) * pow(1 - saturate(dot(halfway, toEye)), 5);
    return facing * (surface.albedo * (1 - surface.metallic) / PI + fresnel * alpha2 / (4 * PI * spread * spread));
}

float4 main(float3 world : POSITION, float3 normal : NORMAL, float4 tangent : TANGENT, float2 uv : TEXCOORD,
            bool isFront : SV_IsFrontFace) : SV_Target {
    float4 albedo = albedoMap.Sample(linearWrap, uv);
    clip(albedo.a - 0.5);
    float3x3 frame = float3x3(tangent.xyz, cross(normal, tangent.xyz) * tangent.w, isFront ? normal : -normal);
    Surface surface = {albedo.rgb, normalize(mul(normalMap.Sample(linearWrap, uv) * 2 - 1, frame)),
                       materialMap.Sample(linearWrap, uv)};
    float3 toEye = normalize(eye - world);
    float3 sum = environment.SampleLevel(linearWrap, reflect(-toEye, surface.normal), surface.roughness * 8) * 0.2;
    for (uint i = 0; i < lightCount; ++i) {
        Light light = lights[i];
        float3 toLight = light.position - world;
        float strength = 1;
        switch (light.kind) {
        case Sun:
            toLight = -light.direction;
            break;
        case Spot:
            strength = smoothstep(light.cone, 1, dot(normalize(-toLight), light.direction));
        case Point:
            strength *= saturate(1 - length(toLight) / light.range);
            break;
        }
        if (strength <= 0) continue;
        sum += reflected(surface, toEye, normalize(toLight)) * light.colour * strength;
    }
    return float4(sum, albedo.a);
}
