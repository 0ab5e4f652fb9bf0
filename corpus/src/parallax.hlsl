// Marches a height map, with explicit gradients inside the loop.
// valid/parallax.dxil: dxc -T ps_6_3
// valid/parallax.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T ps_6_0 | spirv-val --target-env vulkan1.1
Texture2D<float> heights : register(t0);
Texture2D colours : register(t1);
SamplerState anisotropic : register(s2);
cbuffer Material : register(b3) { float depthScale; int maxSteps; };

float4 main(centroid float2 uv : TEXCOORD, float3 view : VIEW, noperspective centroid float4 position : SV_Position,
            out float depth : SV_DepthGreaterEqual) : SV_Target {
    float2 dx = ddx(uv), dy = ddy(uv), stride = view.xy / view.z * depthScale / maxSteps;
    float level = 1;
    int steps = 0;
    do {
        if (heights.SampleGrad(anisotropic, uv, dx, dy) >= level) break;
        uv -= stride;
        level -= 1.0 / maxSteps;
    } while (++steps < maxSteps);
    if (any(uv != saturate(uv))) discard;
    depth = position.z + (1 - level) * 0.001;
    return colours.SampleBias(anisotropic, uv, heights.CalculateLevelOfDetail(anisotropic, uv) > 4 ? 1 : 0);
}
