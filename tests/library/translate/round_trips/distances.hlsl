// -T vs_6_0
struct Vertex {
    float2 secondCull : SV_CullDistance1;
    float clip : SV_ClipDistance0;
    float4 at : SV_Position;
    float cull : SV_CullDistance0;
    float2 secondClip : SV_ClipDistance1;
};

Vertex main(float4 at : POSITION) {
    Vertex result = { at.xy, at.z, at, at.w, at.yz };
    return result;
}
