// Arithmetic whose meaning differs between Direct3D and the nearest SPIR-V instruction.
// valid/run-arithmetic.nans.dxil: dxc -T cs_6_0 -E nans
// valid/run-arithmetic.rounding.dxil: dxc -T cs_6_0 -E rounding
// valid/run-arithmetic.remainders.dxil: dxc -T cs_6_0 -E remainders
// valid/run-arithmetic.shifts.dxil: dxc -T cs_6_0 -E shifts
// valid/run-arithmetic.bits.dxil: dxc -T cs_6_0 -E bits
// valid/run-arithmetic.halves.dxil: dxc -T cs_6_0 -E halves
// valid/run-arithmetic.minimum.dxil: dxc -T cs_6_0 -E minimum
// valid/run-arithmetic.unfused.dxil: dxc -T cs_6_0 -E unfused
// valid/run-arithmetic.functions.dxil: dxc -T cs_6_0 -E functions
// valid/run-arithmetic.functions.sm69.dxil: dxc -T cs_6_9 -E functions
// valid/run-arithmetic.wide.dxil: dxc -T cs_6_0 -E wide
// valid/run-arithmetic.narrow.dxil: dxc -T cs_6_6 -E narrow -enable-16bit-types
#include "run.hlsli"

TEST(nans) {
    float a = asfloat(words.x), b = asfloat(words.y);
    put(min(a, b)); put(max(a, b)); put(saturate(a));
    put(a != b); put(a == b); put(a < b); put(a >= b);
    put(isnan(a)); put(isinf(a)); put(isfinite(a));
}

TEST(rounding) {
    float a = asfloat(words.x);
    put(round(a)); put(floor(a)); put(ceil(a)); put(trunc(a)); put(frac(a));
    put(int(a)); put(uint(abs(a))); put(float(asint(words.x))); put(float(words.x));
}

TEST(remainders) {
    int a = words.x, b = words.y;
    put(a % b); put(a / b); put(words.x % words.y); put(words.x / words.y); put(a % 8); put(a % -3);
    put(int64_t(a) * 3 % b); put(float(a) % float(b));
}

TEST(shifts) {
    uint64_t value = uint64_t(words.x) << 32 | 5;
    put(words.x << words.y); put(words.x >> words.y); put(asint(words.x) >> words.y);
    put(value << words.y); put(value >> words.y); put(int64_t(value) >> words.y);
}

TEST(bits) {
    uint64_t both = uint64_t(words.y) << 32 | words.x;
    put(firstbithigh(words.x)); put(firstbithigh(asint(words.x))); put(firstbitlow(words.x));
    put(countbits(words.x)); put(reversebits(words.x));
    put(firstbithigh(both)); put(firstbithigh(int64_t(both))); put(firstbitlow(both));
    put(countbits(both)); put(reversebits(both));
    putAll(AddUint64(words.xy, words.yx));
    put(min(words.x, words.y)); put(max(words.x, words.y));
    put(min(asint(words.x), asint(words.y))); put(max(asint(words.x), asint(words.y)));
    put(mad(words.x, words.y, 7u));
    putAll(msad4(words.x, words.yx, uint4(1, 2, 3, 4)));
}

TEST(halves) {
    put(f32tof16(asfloat(words.x))); put(f16tof32(words.y));
}

#ifndef __HLSL_ENABLE_16_BIT
// Every value fits in 16 bits, so that the results are the same at any precision.
struct Minimum { min16float scale; min16int offset; min16uint mask; };
ConstantBuffer<Minimum> limits : register(b2);
RWStructuredBuffer<Minimum> records : register(u3);
static const min16int signedTable[4] = {-300, 2, -1, 7};
static const min16uint unsignedTable[4] = {40000, 2, 65535, 7};

TEST(minimum) {
    min16int small = min16int(asint(words.x));
    min16uint large = min16uint(words.y);
    min16float real = min16float(asint(words.x));
    put(int(small * min16int(-3) + min16int(-5))); put(int(small >> 1));
    put(small < min16int(-1)); put(small == min16int(-7)); put(int(max(small, min16int(-4)))); put(float(small));
    put(uint(large / min16uint(3))); put(uint(large >> 2)); put(large > min16uint(40000)); put(large == min16uint(50000));
    put(uint(min(large, min16uint(45000)))); put(uint(large | min16uint(0x8001))); put(float(large));
    put(uint(small < 0 ? large : min16uint(60000)));
    put(int(signedTable[words.y & 3])); put(uint(unsignedTable[words.y & 3]));
    put(float(real * min16float(0.5) + limits.scale)); put(int(limits.offset)); put(uint(limits.mask));
    Minimum record = {real, small, large};
    records[thread] = record;
}
#endif

TEST(unfused) {
    float3 v = asfloat(words.xyz);
    precise float byMad = mad(v.x, v.y, v.z);
    precise float byOperators = v.y * v.x - abs(v.z);
    precise float absorbed = (v.x + 16777216.0) - 16777216.0;
    put(byMad); put(byOperators); put(absorbed);
}

TEST(functions) {
    float4 v = asfloat(words);
    putAll(exp2(v.xy)); putAll(log2(v.xy)); putAll(exp(v.xy)); putAll(sqrt(v.xy)); putAll(rsqrt(v.xy));
    putAll(sin(v.xy)); putAll(cos(v.xy)); putAll(tan(v.xy)); putAll(asin(v.xy)); putAll(acos(v.xy)); putAll(atan(v.xy));
    putAll(sinh(v.xy)); putAll(cosh(v.xy)); putAll(tanh(v.xy));
    put(dot(v.xy, v.zw)); put(dot(v.xyz, v.yzw)); put(dot(v, v.wzyx)); putAll(mad(v.xy, v.zw, v.yx));
    put(any(v > 0.8)); put(all(v > 0.15));
}

TEST(wide) {
    int64_t a = int64_t(asint(words.x)) * 100003, b = asint(words.y);
    put(a * b); put(a / b); put(uint64_t(a) / uint64_t(b)); put(min(a, b)); put(max(uint64_t(a), uint64_t(b)));
    double x = double(a) + 0.25, y = asdouble(words.y, 0x40080000);
    put(x * y); put(fma(x, y, x)); put(abs(x)); put(max(x, y)); put(saturate(x)); put(float(x)); put(int64_t(x));
}

#ifdef __HLSL_ENABLE_16_BIT
TEST(narrow) {
    int16_t a = int16_t(words.x);
    uint16_t b = uint16_t(words.y);
    put(int(a / int16_t(-3))); put(uint(uint16_t(b + uint16_t(40000)))); put(int(a >> int16_t(3))); put(uint(b >> uint16_t(3)));
    put(uint(firstbithigh(b))); put(uint(firstbithigh(a))); put(uint(firstbitlow(b))); put(countbits(a)); put(uint(reversebits(b)));
    half2 small = half2(words.xy & 15) - half(4);
    put(uint(asuint16(small.x * small.y + half(0.5)))); put(dot2add(small, small.yx, 0.25));
    put(dot4add_i8packed(words.x, words.y, -9)); put(dot4add_u8packed(words.x, words.y, 9));
    putAll(unpack_s8s32(int8_t4_packed(words.x))); putAll(uint4(unpack_u8u16(uint8_t4_packed(words.x))));
    int4 spread = int4(asint(words.xy), a, b);
    put(uint(pack_u8(uint4(spread)))); put(uint(pack_clamp_s8(spread))); put(uint(pack_clamp_u8(spread)));
}
#endif
