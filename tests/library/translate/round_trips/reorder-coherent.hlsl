// -T lib_6_9
reordercoherent RWBuffer<float> results : register(u0);

[shader("raygeneration")] void main() { results[0] = 1; }
