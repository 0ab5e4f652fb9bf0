// Products, transposes and determinants of matrices in both orders and several shapes.
// valid/matrices.dxil: dxc -T cs_6_0
// valid/matrices.row-major.dxil: dxc -T cs_6_2 -Zpr
// valid/matrices.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T cs_6_0 | spirv-val --target-env vulkan1.1
struct Body { row_major float3x4 pose; column_major float3x3 inertia; float2x4 projection; };
RWStructuredBuffer<Body> bodies : register(u0);
cbuffer Parent : register(b1) { float4x4 parent; row_major int2x2 swaps; };

[numthreads(32, 1, 1)]
void main(uint index : SV_DispatchThreadID) {
    Body body = bodies[index];
    body.pose = mul(body.pose, parent);
    float3x3 rotation = (float3x3)body.pose;
    body.inertia = mul(mul(rotation, body.inertia), transpose(rotation)) / determinant(rotation);
    body.projection[index & 1][swaps._m01 & 3] += body.inertia._m11;
    bodies[index] = body;
}
