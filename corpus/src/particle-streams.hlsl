// Splits particles between two output streams.
// valid/particle-streams.dxil: dxc -T gs_6_0
struct Living { float3 position : POSITION; float3 velocity : VELOCITY; float age : AGE; };
struct Spark { float4 position : SPARK; };
cbuffer Step : register(b0) { float3 gravity; float seconds; };

[maxvertexcount(2)]
void main(point Living particles[1], inout PointStream<Living> living, inout PointStream<Spark> sparks) {
    Living particle = particles[0];
    particle.velocity += gravity * seconds;
    particle.position += particle.velocity * seconds;
    particle.age += seconds;
    if (particle.position.y < 0) {
        Spark spark = {float4(particle.position, length(particle.velocity))};
        sparks.Append(spark);
    } else if (particle.age < 5) {
        living.Append(particle);
    }
}
