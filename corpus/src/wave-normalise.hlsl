// Scales values by their wave's range.
// valid/wave-normalise.spv: clang -cc1 -x hlsl -triple spirv1.6-unknown-vulkan1.3-compute -hlsl-entry main -include prelude.hlsli -O3 -emit-obj | spirv-val --target-env vulkan1.3
// valid/wave-normalise.dxil: dxc -T cs_6_0
RWBuffer<float> values : register(u0);

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    float value = values[id.x], low = WaveActiveMin(value), high = WaveActiveMax(value);
    values[id.x] = WaveActiveAnyTrue(high > low) ? (value - low) / (high - low) : WaveActiveSum(value);
}
