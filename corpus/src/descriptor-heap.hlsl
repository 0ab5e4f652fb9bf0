// Takes every resource straight from the descriptor heaps.
// valid/descriptor-heap.dxil: dxc -T cs_6_6
// valid/descriptor-heap.validator-1.6.dxil: dxc -T cs_6_6 -validator-version 1.6
// valid/descriptor-heap.spv: dxc -spirv -fspv-target-env=vulkan1.3 -T cs_6_6 | spirv-val --target-env vulkan1.3
struct Indices { uint source; uint target; uint filter; float strength; };
ConstantBuffer<Indices> indices : register(b8);

[numthreads(8, 8, 1)]
void main(uint2 at : SV_DispatchThreadID) {
    Texture2D<float4> source = ResourceDescriptorHeap[indices.source];
    RWTexture2D<float4> target = ResourceDescriptorHeap[indices.target];
    SamplerState filter = SamplerDescriptorHeap[indices.filter];
    float2 size;
    target.GetDimensions(size.x, size.y);
    float2 uv = (at + 0.5) / size, shift = (uv - 0.5) * indices.strength;
    target[at] = float4(source.SampleLevel(filter, uv + shift, 0).r, source[at].g, source.SampleLevel(filter, uv - shift, 0).b, 1);
}
