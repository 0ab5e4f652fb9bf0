// -T ps_6_6 -Qkeep_reflect_in_dxil
cbuffer Frame : register(b0) { float4 tint; float gain; };

float4 main() : SV_Target { return tint; }
