// A dense layer on packed bytes, with native 16-bit types.
// valid/quantised-layer.dxil: dxc -T cs_6_6 -enable-16bit-types
// valid/quantised-layer.spv: dxc -spirv -fspv-target-env=vulkan1.3 -T cs_6_6 -enable-16bit-types | spirv-val --target-env vulkan1.3
ByteAddressBuffer weights : register(t0);
StructuredBuffer<uint> activations : register(t1);
StructuredBuffer<half4> scales : register(t2);
RWStructuredBuffer<uint> outputs : register(u3);
cbuffer Layer : register(b4) { uint width; uint zeroPoints; };

[numthreads(64, 1, 1)]
void main(uint neuron : SV_DispatchThreadID) {
    int4 sums = 0;
    for (uint i = 0; i < width; ++i) {
        uint4 row = weights.Load4((neuron * width + i) * 16);
        [unroll] for (uint j = 0; j < 4; ++j) sums[j] = dot4add_i8packed(row[j], activations[i], sums[j]);
    }
    half4 scaled = max(half4(sums) * scales[neuron], 0.0h);
    outputs[neuron] = pack_clamp_s8(int16_t4(scaled) + unpack_s8s16(zeroPoints));
}
