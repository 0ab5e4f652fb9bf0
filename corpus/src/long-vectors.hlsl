// A small network on vectors of 8 and 16 components.
// valid/long-vectors.dxil: dxc -T cs_6_9
ByteAddressBuffer weights : register(t0);
RWByteAddressBuffer features : register(u0);

[numthreads(32, 1, 1)]
void main(uint index : SV_DispatchThreadID) {
    vector<float, 16> input = features.Load<vector<float, 16> >(index * 64);
    vector<float, 8> hidden;
    for (uint i = 0; i < 8; ++i) hidden[i] = dot(weights.Load<vector<float, 16> >(i * 64), input);
    hidden = mad(tanh(hidden), weights.Load<vector<float, 8> >(512), max(hidden, 0));
    features.Store<vector<float, 8> >(index * 64, hidden);
}
