// Moves particles from a consume buffer to an append buffer.
// valid/particle-update.dxil: dxc -T cs_6_0
// valid/particle-update.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T cs_6_0 -fvk-use-dx-layout | spirv-val --target-env vulkan1.1 --scalar-block-layout
struct Particle { float4 position; float3 velocity; float life; };
ConsumeStructuredBuffer<Particle> current : register(u0);
AppendStructuredBuffer<Particle> next : register(u2);
Texture3D<float> distanceField : register(t4);
SamplerState trilinear : register(s5);
cbuffer Step : register(b6) { float3 gravity; float seconds; uint count; };

float field(float3 at) { return distanceField.SampleLevel(trilinear, at, 0); }

[numthreads(64, 1, 1)]
void main(uint index : SV_DispatchThreadID) {
    if (index >= count) return;
    Particle particle = current.Consume();
    particle.velocity = mad(gravity, seconds, particle.velocity);
    precise float3 at = particle.position.xyz + particle.velocity * seconds;
    if (field(at) < particle.position.w) {
        const float2 e = float2(0.01, 0);
        float3 normal = normalize(float3(field(at + e.xyy), field(at + e.yxy), field(at + e.yyx)) - field(at));
        particle.velocity = reflect(particle.velocity, normal) * 0.6;
    } else {
        particle.position.xyz = at;
    }
    if ((particle.life -= seconds) > 0) next.Append(particle);
}
