// Draws edges from barycentrics, and shows the shading rate.
// valid/wireframe.dxil: dxc -T ps_6_4
// valid/wireframe.spv: dxc -spirv -fspv-target-env=vulkan1.2 -T ps_6_4 | spirv-val --target-env vulkan1.2
float4 main(float3 weights : SV_Barycentrics, nointerpolation float3 colour : COLOR, uint rate : SV_ShadingRate) : SV_Target {
    float3 blended = GetAttributeAtVertex(colour, 0) * weights.x + GetAttributeAtVertex(colour, 1) * weights.y
                   + GetAttributeAtVertex(colour, 2) * weights.z;
    float3 edges = smoothstep(0, fwidth(weights) * 1.5, weights);
    return float4(blended * min(edges.x, min(edges.y, edges.z)), 1.0 / (1 + countbits(rate)));
}
