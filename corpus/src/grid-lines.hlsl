// Anti-aliased grid lines.
// valid/grid-lines.spv: clang -cc1 -x hlsl -triple spirv1.6-unknown-vulkan1.3-pixel -hlsl-entry main -include prelude.hlsli -O3 -emit-obj | spirv-val --target-env vulkan1.3
// valid/grid-lines.dxil: dxc -T ps_6_0
float4 main(float4 position : SV_Position) : SV_Target {
    float2 cell = position.xy / 32;
    float2 edge = abs(frac(cell) - 0.5) / fwidth(cell);
    return saturate(min(edge.x, edge.y)).xxxx;
}
