// -T ps_6_0
struct Inner { float2 scale; };
struct Outer { float4 tint; Inner inner; };
ConstantBuffer<Outer> held : register(b0);
cbuffer Frame : register(b1) {
    float late : packoffset(c2.x);
    float4 unread : packoffset(c1);
    float4 early : packoffset(c0);
};
struct Result { float2 scale; };
RWStructuredBuffer<Result> results : register(u2);

float4 main() : SV_Target {
    results[0].scale = held.inner.scale;
    return early * late;
}
