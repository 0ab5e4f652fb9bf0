// -T cs_6_6
RWStructuredBuffer<uint> pair[2] : register(u0);

[numthreads(1, 1, 1)]
void main() {
    AppendStructuredBuffer<uint> done = ResourceDescriptorHeap[1];
    ConsumeStructuredBuffer<uint> waiting = ResourceDescriptorHeap[2];
    AppendStructuredBuffer<float3> points = ResourceDescriptorHeap[3];
    Texture2D<float3> image = ResourceDescriptorHeap[4];
    done.Append(waiting.Consume());
    points.Append(image.Load(0));
    pair[0][pair[0].IncrementCounter()] = pair[1].DecrementCounter();
}
