// -T ps_6_6
float main(uint at : AT) : SV_Target {
    RWBuffer<unorm float> levels = ResourceDescriptorHeap[0];
    return levels[at];
}
