// Every reduction, on each type that has one, then the other wave and quad operations.
// valid/wave-reduce.dxil: dxc -T cs_6_2 -enable-16bit-types
// valid/wave-reduce.sm69.dxil: dxc -T cs_6_9 -enable-16bit-types
// valid/wave-reduce.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T cs_6_2 -enable-16bit-types | spirv-val --target-env vulkan1.1
RWByteAddressBuffer data : register(u0);

template <typename T> void reduce(inout uint at) {
    T value = data.Load<T>(at);
    data.Store<T>(at, WaveActiveSum(value) + WaveActiveProduct(value) + WaveActiveMin(value) * WaveActiveMax(value));
    at += 16;
}

[numthreads(32, 1, 1)]
void main(uint index : SV_DispatchThreadID) {
    uint at = index * 256;
    reduce<half>(at); reduce<float>(at); reduce<double>(at); reduce<float3>(at);
    reduce<int16_t>(at); reduce<uint16_t>(at); reduce<int>(at); reduce<uint2>(at);
    reduce<int64_t>(at); reduce<uint64_t>(at);
    uint bits = data.Load(at), next = (WaveGetLaneIndex() + 1) % WaveGetLaneCount();
    data.Store4(at, uint4(WaveActiveBitAnd(bits), WaveActiveBitOr(bits), WaveActiveBitXor(bits), WaveReadLaneAt(bits, next)));
    data.Store4(at + 16, WaveActiveBallot(bits > 7));
    data.Store4(at + 32, uint4(WaveActiveAllTrue(bits > 1), WaveActiveAnyTrue(bits > 2), WaveActiveAllEqual(bits), WavePrefixProduct(bits)));
    data.Store4(at + 48, uint4(QuadReadAcrossX(bits), QuadReadAcrossY(bits), QuadReadAcrossDiagonal(bits), QuadReadLaneAt(bits, 2)));
}
