// -T lib_6_7
RWByteAddressBuffer results : register(u0);

[shader("compute")] [RootSignature("UAV(u0)")] [numthreads(1, 1, 1)] void main() { results.Store(0, 1); }
