// Adds each fragment to its pixel's linked list.
// valid/transparency-list.dxil: dxc -T ps_6_0
// valid/transparency-list.spv: dxc -spirv -fspv-target-env=vulkan1.1 -T ps_6_0 | spirv-val --target-env vulkan1.1
struct Fragment { uint colour; float depth; uint coverage; uint next; };
RWStructuredBuffer<Fragment> fragments : register(u1);
RWTexture2D<uint> heads : register(u3);

[earlydepthstencil]
void main(float4 position : SV_Position, float4 colour : COLOR, uint coverage : SV_Coverage) {
    uint capacity, stride;
    fragments.GetDimensions(capacity, stride);
    uint slot = fragments.IncrementCounter();
    if (slot >= capacity) return;
    uint4 bytes = uint4(saturate(colour) * 255) << uint4(0, 8, 16, 24);
    Fragment fragment = {bytes.r | bytes.g | bytes.b | bytes.a, position.z, coverage, 0};
    InterlockedExchange(heads[uint2(position.xy)], slot, fragment.next);
    fragments[slot] = fragment;
}
