// For shaders that the execution tests run: each thread takes a case, and puts its results one after the other.
StructuredBuffer<uint4> cases : register(t0);
RWStructuredBuffer<uint> results : register(u1);
static uint cursor;

uint4 begin(uint thread) { cursor = thread * 128; return cases[thread]; }

void put(uint value) { results[cursor++] = value; }
void put(int value) { put(asuint(value)); }
void put(bool value) { put(value ? 1u : 0u); }
void put(float value) { put(asuint(value)); }
void put(uint64_t value) { put(uint(value)); put(uint(value >> 32)); }
void put(int64_t value) { put(uint64_t(value)); }
void put(double value) { uint low, high; asuint(value, low, high); put(low); put(high); }
template <typename T, int N> void putAll(vector<T, N> values) { [unroll] for (int i = 0; i < N; i++) put(values[i]); }

#define TEST(name) \
    void name##Case(uint4 words, uint thread); \
    [numthreads(32, 1, 1)] void name(uint thread : SV_DispatchThreadID) { name##Case(begin(thread), thread); } \
    void name##Case(uint4 words, uint thread)
