// Every derivative, in a pixel shader and in a compute shader.
// valid/derivatives.dxil: dxc -T ps_6_0
// valid/derivatives.compute.dxil: dxc -T cs_6_6 -E compute
// valid/derivatives.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T ps_6_0 | spirv-val --target-env vulkan1.1
// valid/derivatives.compute.spv: dxc -spirv -fspv-target-env=vulkan1.3 -T cs_6_6 -E compute | spirv-val --target-env vulkan1.3
RWTexture2D<float4> field : register(u1);

float4 slopes(float2 at) {
    float2 grid = abs(frac(at) - 0.5) / fwidth(at);
    return float4(ddx(at.x) * ddy(at.y), ddx_coarse(at.y) + ddy_coarse(at.x), ddx_fine(grid.x) - ddy_fine(grid.y), min(grid.x, grid.y));
}

float4 main(float2 at : TEXCOORD) : SV_Target { return slopes(at); }

[numthreads(8, 8, 1)]
void compute(uint2 at : SV_DispatchThreadID) { field[at] = slopes(field[at].xy); }
