// Stores a vector whose alpha is undefined. The compiler's own validation is off.
// invalid/uninitialised-output.dxil: dxc -T cs_6_0 -Vd
RWStructuredBuffer<float4> colours : register(u0);

[numthreads(8, 1, 1)]
void main(uint index : SV_DispatchThreadID) {
    float4 colour;
    colour.rgb = index / 8.0;
    colours[index] = colour;
}
