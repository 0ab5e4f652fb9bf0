// Rescales vertices that are packed as pairs of halves.
// valid/half-unpack.dxil: dxc -T cs_6_0
// valid/half-unpack.spv: dxc -spirv -fspv-target-env=vulkan1.0 -T cs_6_0 | spirv-val --target-env vulkan1.0
RWStructuredBuffer<uint2> packed : register(u0);
cbuffer Scale : register(b1) { float4 scale; };

[numthreads(64, 1, 1)]
void main(uint index : SV_DispatchThreadID) {
    uint2 words = packed[index];
    uint4 halves = f32tof16(float4(f16tof32(words), f16tof32(words >> 16)) * scale);
    packed[index] = halves.xy | halves.zw << 16;
}
