// -T lib_6_6 -Od
Buffer<float> idle : register(t0);
Buffer<float> used : register(t1);

// Without optimisation, DXC keeps the element that nothing reads.
export float first(uint index) {
    float values[2] = { used[0], idle[0] };
    uint chosen = 0;
    switch (index) { case 1: chosen = 0; break; }
    return values[chosen];
}
