// -T ps_6_0 -Qstrip_reflect
cbuffer Frame : register(b0) { float4 tint; float gain; };

float4 main() : SV_Target { return tint * gain; }
