// Stores to one member and to one component, which must stay that narrow.
// valid/gep-byte-offset.spv: clang -cc1 -x hlsl -triple spirv1.6-unknown-vulkan1.3-compute -hlsl-entry main -include prelude.hlsli -O3 -emit-obj | spirv-val --target-env vulkan1.3
// valid/gep-byte-offset.dxil: dxc -T cs_6_0
struct Body { float4 position; float mass; uint flags; };
RWStructuredBuffer<Body> bodies : register(u0);

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    bodies[id.x].flags |= 1;
    bodies[id.x].position.y = bodies[id.x].mass * 2;
}
