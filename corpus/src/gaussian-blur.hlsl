// One direction of a separable blur, through a row in group memory.
// valid/gaussian-blur.dxil: dxc -T cs_6_0
// valid/gaussian-blur.debug.dxil: dxc -T cs_6_0 -Zi -Qembed_debug
// valid/gaussian-blur.validator-1.8.dxil: dxc -T cs_6_8 -validator-version 1.8
// valid/gaussian-blur.sm69.dxil: dxc -T cs_6_9
// valid/gaussian-blur.sm610.dxil: dxc -T cs_6_10
// valid/gaussian-blur.spv: dxc -spirv -fspv-target-env=vulkan1.0 -T cs_6_0 | spirv-val --target-env vulkan1.0
// valid/gaussian-blur.debug.spv: dxc -spirv -fspv-target-env=vulkan1.3 -T cs_6_0 -fspv-debug=vulkan | spirv-val --target-env vulkan1.3
static const int RADIUS = 4, WIDTH = 64;
static const float WEIGHTS[RADIUS + 1] = {0.2270, 0.1946, 0.1216, 0.0541, 0.0162};
Texture2D<float4> source : register(t0);
RWTexture2D<float4> target : register(u1);
cbuffer Size : register(b2) { int2 size; };
groupshared float4 row[WIDTH + 2 * RADIUS];

[numthreads(WIDTH, 1, 1)]
void main(uint2 at : SV_DispatchThreadID, uint lane : SV_GroupIndex) {
    for (int i = lane; i < WIDTH + 2 * RADIUS; i += WIDTH)
        row[i] = source[int2(clamp(int(at.x - lane) + i - RADIUS, 0, size.x - 1), at.y)];
    GroupMemoryBarrierWithGroupSync();
    float4 sum = 0;
    [loop] for (int tap = -RADIUS; tap <= RADIUS; ++tap)
        sum += row[lane + RADIUS + tap] * WEIGHTS[abs(tap)];
    if (all(int2(at) < size)) target[at] = sum;
}
