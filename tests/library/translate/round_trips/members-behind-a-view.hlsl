// -T ps_6_0
cbuffer Taps : register(b0) { float4 offsets[4]; float4 weights[4]; };

float4 main(uint tap : TAP) : SV_Target { return offsets[tap] * weights[tap]; }
