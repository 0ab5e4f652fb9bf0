// Resolves colour by luminance weight, and keeps the nearest depth and its stencil.
// valid/msaa-resolve.dxil: dxc -T ps_6_0
// valid/msaa-resolve.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T ps_6_0 | spirv-val --target-env vulkan1.1
Texture2DMS<float4> colours : register(t0);
Texture2DMS<float> depths : register(t1);
Texture2DMS<uint2> stencils : register(t2);
struct Resolved { float4 colour : SV_Target; float depth : SV_Depth; uint stencil : SV_StencilRef; };

Resolved main(float4 position : SV_Position) {
    uint width, height, samples;
    colours.GetDimensions(width, height, samples);
    int2 at = min(int2(position.xy), int2(width, height) - 1);
    Resolved result = {0.0.xxxx, 1, 0};
    float total = 0;
    for (uint i = 0; i < samples; ++i) {
        float4 colour = colours.Load(at, i);
        float weight = rcp(1 + dot(colour.rgb, float3(0.3, 0.6, 0.1))), depth = depths.Load(at, i);
        result.colour += colour * weight;
        total += weight;
        if (depth < result.depth) {
            result.depth = depth;
            result.stencil = stencils.Load(at, i).y;
        }
    }
    result.colour /= total;
    return result;
}
