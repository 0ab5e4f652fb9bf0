// Dynamic and constant indices into arrays of arrays, which LLVM turns into offsets from an element.
// valid/gep-first-index.spv: clang -cc1 -x hlsl -triple spirv1.6-unknown-vulkan1.3-compute -hlsl-entry main -include prelude.hlsli -O3 -emit-obj | spirv-val --target-env vulkan1.3
// valid/gep-first-index.dxil: dxc -T cs_6_0
RWStructuredBuffer<float> samples : register(u0);
static float window[4][4];

[numthreads(1, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    window[id.x & 3][id.y & 3] = samples[id.x];
    samples[id.x] = window[id.y & 3][1] + window[2][id.z & 3];
}
