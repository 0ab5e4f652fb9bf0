// A luminance histogram, with atomics in group and device memory.
// valid/histogram.dxil: dxc -T cs_6_0
// valid/histogram.spv: dxc -spirv -fspv-target-env=vulkan1.0 -T cs_6_0 | spirv-val --target-env vulkan1.0
Texture2D<float3> scene : register(t0);
RWBuffer<uint> bins : register(u1);
RWByteAddressBuffer extremes : register(u2);
groupshared uint localBins[256];

[numthreads(16, 16, 1)]
void main(uint2 at : SV_DispatchThreadID, uint lane : SV_GroupIndex) {
    localBins[lane] = 0;
    GroupMemoryBarrierWithGroupSync();
    float luminance = dot(scene[at], float3(0.2126, 0.7152, 0.0722));
    if (isfinite(luminance) && luminance > 0) {
        InterlockedAdd(localBins[uint(saturate(log2(luminance) / 20 + 0.5) * 255)], 1);
        extremes.InterlockedMin(0, asuint(luminance));
        extremes.InterlockedMax(4, asuint(luminance));
    }
    GroupMemoryBarrierWithGroupSync();
    if (localBins[lane] != 0) InterlockedAdd(bins[lane], localBins[lane]);
}
