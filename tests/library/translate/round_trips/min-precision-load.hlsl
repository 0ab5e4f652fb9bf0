// -T ps_6_0
cbuffer Frame : register(b0) { min16float gain; min16uint2 size; min16int bias; };

float4 main() : SV_Target { return float4(gain, size, 1); }
