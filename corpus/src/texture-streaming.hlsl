// Records which mips are wanted, and falls back where a tile is not resident.
// valid/texture-streaming.dxil: dxc -T ps_6_5
Texture2D<float4> albedo : register(t0);
FeedbackTexture2D<SAMPLER_FEEDBACK_MIN_MIP> wanted : register(u1);
SamplerState trilinear : register(s0);

float4 main(float2 uv : TEXCOORD) : SV_Target {
    wanted.WriteSamplerFeedback(albedo, trilinear, uv);
    uint status;
    float4 colour = albedo.Sample(trilinear, uv, int2(0, 0), 0, status);
    [loop] for (float mip = 1; !CheckAccessFullyMapped(status) && mip < 12; ++mip)
        colour = albedo.SampleLevel(trilinear, uv, mip, int2(0, 0), status);
    return colour;
}
