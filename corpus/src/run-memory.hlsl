// Layouts, atomics, counters and arrays of buffers.
// valid/run-memory.constants.dxil: dxc -T cs_6_2 -E constants -enable-16bit-types
// valid/run-memory.majors.dxil: dxc -T cs_6_0 -E majors
// valid/run-memory.raw.dxil: dxc -T cs_6_2 -E raw -enable-16bit-types
// valid/run-memory.raw.sm69.dxil: dxc -T cs_6_9 -E raw -enable-16bit-types
// valid/run-memory.atomics.dxil: dxc -T cs_6_6 -E atomics
// valid/run-memory.exchange.dxil: dxc -T cs_6_0 -E exchange
// valid/run-memory.flagged.dxil: dxc -T cs_6_0 -E flagged
// valid/run-memory.counters.dxil: dxc -T cs_6_0 -E counters
// valid/run-memory.locals.dxil: dxc -T cs_6_0 -E locals
// valid/run-memory.arrays.dxil: dxc -T cs_6_0 -E arrays
// valid/run-memory.arrays.sm66.dxil: dxc -T cs_6_6 -E arrays
#include "run.hlsli"

ByteAddressBuffer bytes : register(t2);

// The shift drops a flag in the top bit.
TEST(flagged) { put(bytes.Load(words.x << 2)); }

#ifdef __HLSL_ENABLE_16_BIT
struct Pair { uint2 first; uint second; };
cbuffer Packed : register(b2) {
    uint scalars[3];
    uint afterArray;
    float3x3 square;
    float afterMatrix;
    Pair pairs[2];
    uint afterStructs;
    row_major float2x3 rows;
    uint4 vectors[3];
    uint16_t3 shorts;
    uint64_t longs;
    double2 doubles;
    bool flag;
};

TEST(constants) {
    uint three = words.x % 3, two = words.x & 1;
    put(scalars[three]); put(afterArray); putAll(square[three]); put(square._m12); put(afterMatrix);
    putAll(pairs[two].first); put(pairs[two].second); put(afterStructs);
    putAll(rows[two]); putAll(vectors[three]); put(vectors[three][words.x & 3]);
    putAll(uint3(shorts)); put(longs); put(doubles.y); put(flag);
}

struct Mixed { uint16_t tag; uint3 triple; uint16_t2 pair; uint64_t wide; };
RWByteAddressBuffer written : register(u3);
StructuredBuffer<uint3> triples : register(t4);
RWStructuredBuffer<Mixed> mixed : register(u5);

TEST(raw) {
    uint at = words.x * 4;
    putAll(bytes.Load2(at)); putAll(bytes.Load3(at + 4)); putAll(bytes.Load4(at + 8));
    putAll(uint3(bytes.Load<uint16_t3>(words.x * 2))); putAll(bytes.Load<uint64_t2>(at * 2));
    putAll(triples[words.x]);
    uint size, count, stride;
    bytes.GetDimensions(size); put(size);
    triples.GetDimensions(count, stride); put(count); put(stride);
    // Neighbouring threads write the halves of one word.
    written.Store<uint16_t>(words.x * 2, uint16_t(words.x + 100));
    written.Store3(68 + words.x * 12, words.x + uint3(1, 2, 3));
    written.Store<uint64_t>(456 + words.x * 8, uint64_t(words.x) << 32 | 9);
    Mixed old = mixed[words.x];
    put(uint(old.tag)); putAll(old.triple); putAll(uint2(old.pair)); put(old.wide);
    mixed[words.x].triple.y = 1;
    mixed[words.x].pair.y = 2;
}
#endif

struct Shapes { row_major float2x3 byRows; column_major float2x3 byColumns; };
ConstantBuffer<Shapes> uniformShapes : register(b2);
RWStructuredBuffer<Shapes> shapes : register(u3);

void putProducts(Shapes both, float3 v) {
    putAll(mul(both.byRows, v)); putAll(mul(both.byColumns, v)); putAll(mul(v.xy, both.byRows)); putAll(mul(v.xy, both.byColumns));
}

TEST(majors) {
    Shapes own = shapes[thread], swapped = {own.byColumns, own.byRows};
    putProducts(uniformShapes, float3(words.x, 2, -3));
    putProducts(own, float3(words.x, 2, -3));
    shapes[thread] = swapped;
}

RWStructuredBuffer<uint> cells : register(u2);
RWByteAddressBuffer totals : register(u3);
RWBuffer<int> texels : register(u4);
RWTexture2D<uint> image : register(u5);
groupshared uint sharedCells[32];
groupshared int lowest;

TEST(exchange) {
    cells[thread] = 3 * words.x;
    DeviceMemoryBarrierWithGroupSync();
    put(cells[31 - thread]);
}

#if __SHADER_TARGET_MINOR >= 6
RWStructuredBuffer<uint64_t> longCells : register(u6);

TEST(atomics) {
    uint old;
    int signedOld;
    sharedCells[thread] = thread;
    lowest = 0;
    GroupMemoryBarrierWithGroupSync();
    InterlockedCompareExchange(cells[thread], words.x, words.y, old); put(old);
    InterlockedCompareExchange(sharedCells[thread], words.x, words.y, old); put(old);
    InterlockedCompareExchange(texels[thread], asint(words.x), asint(words.y), signedOld); put(signedOld);
    InterlockedCompareExchange(image[uint2(thread & 7, thread >> 3)], words.x, words.y, old); put(old);
    InterlockedExchange(sharedCells[thread], 1, old); put(old);
    totals.InterlockedAdd(0, words.z); totals.InterlockedAnd(4, words.z | 0xF0); totals.InterlockedOr(8, words.z & 0xF0F);
    totals.InterlockedXor(12, words.z); totals.InterlockedMin(16, words.z); totals.InterlockedMax(20, words.z);
    totals.InterlockedMin(24, asint(words.z)); totals.InterlockedMax(28, asint(words.z));
    InterlockedAdd(longCells[0], uint64_t(words.z));
    InterlockedMin(lowest, asint(words.z));
    GroupMemoryBarrierWithGroupSync();
    put(lowest);
}
#endif

RWStructuredBuffer<uint> rising : register(u2);
ConsumeStructuredBuffer<uint> consumed : register(u3);
AppendStructuredBuffer<uint> appended : register(u4);

TEST(counters) {
    uint index = rising.IncrementCounter();
    rising[index] = index;
    appended.Append(consumed.Consume());
    put(words.x);
}

struct Tile { float2 corner; uint marks[3]; };
groupshared Tile tiles[32];
groupshared double precisely[32];
static const uint table[2][3] = {{2, 3, 5}, {7, 11, 13}};
static uint tally[4] = {1, 2, 3, 4};

TEST(locals) {
    uint n = words.x, grid[3][4];
    bool flags[5];
    for (uint i = 0; i < 12; i++) grid[i / 4][i % 4] = i * n;
    for (uint j = 0; j < 5; j++) flags[j] = n >> j & 1;
    grid[n % 3][n & 3] = 99;
    tally[n & 3] += table[n & 1][n % 3];
    put(grid[1][n & 3]); put(flags[n % 5]); put(tally[n / 4 & 3]);
    Tile tile = {float2(n, 0.5), n + 1, n + 2, n + 3};
    tiles[n] = tile;
    precisely[n] = n + 0.25;
    GroupMemoryBarrierWithGroupSync();
    putAll(tiles[31 - n].corner); put(tiles[31 - n].marks[n % 3]); put(precisely[n ^ 9]);
    uint a = 1, b = 2;
    [loop] for (uint k = 0; k < n; k++) { uint kept = a; a = b; b = kept; }
    put(a); put(b);
}

struct Single { uint value; };
StructuredBuffer<uint> sources[4] : register(t3);
ConstantBuffer<Single> singles[2] : register(b8);
Texture2D<float> pictures[] : register(t2, space1);
SamplerState filters[2] : register(s1, space1);
RWBuffer<uint> sinks[2][2] : register(u10);

TEST(arrays) {
    uint n = words.x;
    put(sources[NonUniformResourceIndex(n & 3)][1]); put(sources[2][0]); put(singles[NonUniformResourceIndex(n & 1)].value);
    put(pictures[NonUniformResourceIndex(n % 3)].SampleLevel(filters[NonUniformResourceIndex(n & 1)], float2(0.375, 0.5), 0));
    sinks[NonUniformResourceIndex(n >> 1 & 1)][NonUniformResourceIndex(n & 1)][n >> 2] = n;
}
