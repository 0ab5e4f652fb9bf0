// -T ps_6_0 -Od
struct Item { float4 colour; uint4 flags; };
cbuffer Frame : register(b0) { float4x4 view; float time; };
Texture2D<float> depths : register(t1);
StructuredBuffer<Item> items : register(t2);
SamplerComparisonState shadows : register(s3);

// Without optimisation, DXC keeps the element that nothing reads.
float main(uint index : INDEX) : SV_Target {
    float values[2] = { 1, time + items[0].colour.x + depths.SampleCmpLevelZero(shadows, 0, 0) };
    uint first = 0;
    switch (index) { case 1: first = 0; break; }
    return values[first];
}
