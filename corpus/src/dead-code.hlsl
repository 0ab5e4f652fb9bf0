// A function, a resource and a branch that nothing uses.
// invalid/dead-code.clang.spv: clang -cc1 -x hlsl -triple spirv1.6-unknown-vulkan1.3-compute -hlsl-entry main -include prelude.hlsli -O3 -emit-obj | spirv-val --target-env vulkan1.3
// valid/dead-code.dxil: dxc -T cs_6_0
// valid/dead-code.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T cs_6_0 | spirv-val --target-env vulkan1.1
RWStructuredBuffer<uint> counters : register(u0);
RWStructuredBuffer<float4> unusedColours : register(u1);
static const bool IS_TRACING = false;

float4 unusedTint(uint index) { return unusedColours[index] * 0.5; }

[numthreads(32, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    if (IS_TRACING) unusedColours[id.x] = unusedTint(id.x);
    counters[id.x] = counters[id.x] * 3 + 1;
}
