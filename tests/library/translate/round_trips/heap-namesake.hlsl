// -T ps_6_5
Texture2D<float> ResourceDescriptorHeap[] : register(t0);

float main(uint at : AT) : SV_Target { return ResourceDescriptorHeap[at][uint2(0, 0)]; }
