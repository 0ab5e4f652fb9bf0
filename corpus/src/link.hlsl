// A vertex shader, a pixel shader that fits it, and two that do not.
// valid/link.vertex.dxil: dxc -T vs_6_0 -E vertex
// valid/link.pixel.dxil: dxc -T ps_6_0 -E pixel
// valid/link.extra.dxil: dxc -T ps_6_0 -E extra
// valid/link.skipping.dxil: dxc -T ps_6_0 -E skipping

struct Varyings {
    float4 position : SV_Position;
    float4 uv : TEXCOORD0;
    float4 color : COLOR0;
};

Varyings vertex(float4 position : POSITION, float4 color : COLOR) {
    Varyings result = {position, position * 0.5 + 0.5, color};
    return result;
}

float4 pixel(Varyings varyings, bool isFront : SV_IsFrontFace) : SV_Target {
    return isFront ? varyings.color : varyings.uv;
}

float4 extra(Varyings varyings, float fog : FOG) : SV_Target {
    return varyings.color * fog;
}

float4 skipping(float4 position : SV_Position, float4 color : color0) : SV_Target {
    return color;
}
