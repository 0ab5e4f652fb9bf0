// Expands points to camera-facing quads.
// valid/billboards.dxil: dxc -T gs_6_0
// valid/billboards.spv: dxc -spirv -fspv-target-env=vulkan1.0 -T gs_6_0 | spirv-val --target-env vulkan1.0
cbuffer Camera : register(b0) { float4x4 viewProjection; float3 right; float3 up; };
struct Particle { float3 centre : POSITION; float size : SIZE; float4 colour : COLOR; };
struct Corner { float4 position : SV_Position; float2 uv : TEXCOORD; float4 colour : COLOR; };

[maxvertexcount(4)]
void main(point Particle particles[1], inout TriangleStream<Corner> stream) {
    Particle particle = particles[0];
    if (particle.colour.a == 0) return;
    for (uint i = 0; i < 4; ++i) {
        float2 uv = float2(i & 1, i >> 1), offset = (uv - 0.5) * particle.size;
        Corner corner = {mul(viewProjection, float4(particle.centre + right * offset.x + up * offset.y, 1)), uv, particle.colour};
        stream.Append(corner);
    }
    stream.RestartStrip();
}
