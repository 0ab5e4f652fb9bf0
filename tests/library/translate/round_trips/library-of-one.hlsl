// -T lib_6_3
RWBuffer<uint> results;

[shader("compute")] [numthreads(1, 1, 1)] void main() { results[0] = 1; }
