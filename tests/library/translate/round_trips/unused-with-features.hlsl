// -T ps_6_0 -Od
cbuffer Tight : register(b0) { float steps[2]; float time; };
TextureCubeArray<float> skies : register(t1);
StructuredBuffer<double> exact : register(t2);
Buffer<float> tables[] : register(t4);
SamplerState smooth : register(s3);

// Without optimisation, DXC keeps the element that nothing reads.
float main(uint index : INDEX) : SV_Target {
    float values[2] = { 1, time + skies.SampleLevel(smooth, 0, 0) + (float)exact[0] + tables[0][0] };
    uint first = 0;
    switch (index) { case 1: first = 0; break; }
    return values[first];
}
