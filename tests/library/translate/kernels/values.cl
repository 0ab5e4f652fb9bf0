// Kernels whose results are compared between the host's compiler and a trip through SPIR-V.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define APART __attribute__((noinline))
// Each work-item has eight words of input, and eight of output.
#define KERNEL(name, ...) kernel void name(global const uint *input, global uint *output) { \
    size_t item = get_global_id(0) + 8 * get_global_id(1); \
    global const uint *u = input + 8 * item; \
    global const int *s = (global const int *)u; \
    global uint *o = output + 8 * item; \
    float x = s[0] / 65536 / 256.0f, y = s[1] / 65536 / 1024.0f; \
    float4 v = (float4)(x, y, x - y, 0.5f); \
    __VA_ARGS__ }
#define PUT(at, value) o[at] = as_uint(value)
#define PUT4(at, value) *(global uint4 *)(o + at) = as_uint4(value)
#define PUT_LONG(at, value) *(global ulong *)(o + at) = as_ulong(value)

#ifdef __SPIRV__
// LLVM 22's back end gives `OpAny` and `OpAll` integers, and mistakes the sign of what these convert.
#define convert_int4(v) __builtin_convertvector(v, int4)
#define convert_char_sat(a) clamp((long)(a), -128L, 127L)
#define convert_uchar_sat(a) clamp((long)(a), 0L, 255L)
#define any(v) (__builtin_reduce_or(v) < 0)
#define all(v) (__builtin_reduce_and(v) < 0)
#endif

#ifndef WIDE
KERNEL(work_items,
    o[0] = get_local_id(0); o[1] = get_group_id(0); o[2] = get_group_id(1); o[3] = get_global_size(0);
    o[4] = get_local_size(0); o[5] = get_num_groups(1); o[6] = get_work_dim(); o[7] = get_global_size(u[0] % 3);)
KERNEL(signed_division, int d = s[1] / 65536 | 1; o[0] = s[0] / d; o[1] = s[0] % d; o[2] = s[2] >> 7; o[3] = s[3] % 8;)
KERNEL(unsigned_division, uint d = u[1] >> 16 | 1; o[0] = u[0] / d; o[1] = u[0] % d; o[2] = u[2] >> u[3]; o[3] = u[2] << u[3];)
KERNEL(narrow_integers,
    char a = u[0]; uchar b = u[1]; short c = u[2]; ushort d = u[3];
    o[0] = a * b; o[1] = (char)(c + d); o[2] = a < b; o[3] = (ushort)(c >> 3); ((global char *)o)[17] = a / 3;)
KERNEL(long_integers,
    long a = (long)s[0] * s[1]; ulong b = (ulong)u[2] << 29 | u[3];
    PUT_LONG(0, a / (s[4] | 1)); PUT_LONG(2, b % 1000003); PUT_LONG(4, a >> (u[5] & 63)); o[6] = a < (long)b;)
KERNEL(float_arithmetic, PUT(0, x + y); PUT(1, x * y - 3); PUT(2, x / (y + 100)); PUT(3, -x); PUT(4, fmod(x, y + 0.3f));)
KERNEL(doubles, double a = s[0] / 3.0; PUT_LONG(0, a * y); PUT_LONG(2, sqrt(fabs(a))); PUT(4, (float)a); o[5] = (int)a;)
KERNEL(unordered,
    float n = u[2] & 4 ? NAN : y;
    o[0] = x < n; o[1] = !(x >= n); o[2] = x != n; o[3] = n == n; o[4] = isnan(n); o[5] = isunordered(x, n);
    o[6] = isnotequal(x, n); o[7] = signbit(x);)
KERNEL(vector_relations,
    float4 w = (float4)(NAN, INFINITY, y, x); PUT4(0, isless(v, w) + 2 * isnan(w) + 4 * isinf(w));
    o[4] = any(isless(v, w)); o[5] = all(signbit(v.xyzx)); o[6] = any(*(global const int4 *)s);)
KERNEL(mathematics, PUT(0, sin(x)); PUT(1, exp(y)); PUT(2, pow(fabs(x), 1.5f)); PUT(3, fma(x, y, 0.1f)); PUT(4, floor(y));
    PUT(5, copysign(x, y)); PUT(6, ldexp(x, s[2] % 9)); PUT(7, fmax(x, y));)
KERNEL(results_by_pointer, int power; float cosine; PUT(0, frexp(x, &power)); o[1] = power; PUT(2, sincos(y, &cosine)); PUT(3, cosine);)
KERNEL(scalars_for_vectors, PUT4(0, mix(fmin(v, y), clamp(v, -1.0f, 2.0f), 0.25f) + step(x, v)); PUT4(4, min(*(global const int4 *)s, 7));)
KERNEL(geometry, PUT(0, dot(v, v.wzyx)); PUT(1, length(v)); PUT4(4, (float4)(cross(v.xyz, v.wxy), 1));)
KERNEL(signed_built_ins,
    o[0] = abs(s[0]); o[1] = abs_diff(s[0], s[1]); o[2] = hadd(s[0], s[1]); o[3] = mul_hi(s[0], s[1]);
    o[4] = add_sat(s[0], s[1]); o[5] = clamp(s[0], -1000000000, 5); o[6] = max((char)s[0], (char)s[1]);
    o[7] = upsample((short)s[0], (ushort)s[1]);)
KERNEL(unsigned_built_ins,
    o[0] = min(u[0], u[1]); o[1] = abs_diff(u[0], u[1]); o[2] = hadd(u[0], u[1]); o[3] = mul_hi(u[0], u[1]);
    o[4] = sub_sat(u[0], u[1]); o[5] = clamp(u[0], 5u, 3000000000u); o[6] = max((uchar)u[0], (uchar)u[1]);
    o[7] = add_sat((ushort)u[0], (ushort)u[1]);)
KERNEL(bits, o[0] = clz(u[0] >> item); o[1] = ctz(u[0] << item); o[2] = popcount(u[1]); o[3] = rotate(u[2], u[3]);
    o[4] = bitselect(u[0], u[1], u[2]); o[5] = clz((uchar)u[0]); o[6] = popcount((ushort)u[1]);)
KERNEL(rounding, o[0] = convert_int_rte(x); o[1] = convert_int_rtp(x); o[2] = convert_int_rtn(x); o[3] = (int)x;
    PUT(4, convert_float_rtz(s[2])); PUT(5, (float)u[2]); PUT_LONG(6, convert_ulong(s[3]));)
KERNEL(saturation, int a = s[0] >> 22;
    o[0] = convert_uchar_sat(a); o[1] = convert_uchar_sat((uint)a); o[2] = convert_char_sat(a);
    o[3] = convert_char_sat((uint)a); o[4] = convert_uchar_sat_rte(x * 3);)
KERNEL(vector_conversions, PUT4(0, convert_float4(as_uchar4(u[0])) + convert_float4(*(global const int4 *)s)); PUT4(4, convert_int4(as_char4(u[1])));)
KERNEL(swizzles, uint8 a = *(global const uint8 *)u; a.s36 = a.s10 + 1; a.hi += a.odd; a[u[0] & 7] = a[u[1] & 7]; *(global uint8 *)o = a;)
KERNEL(shuffles, uint4 a = *(global const uint4 *)u, m = *(global const uint4 *)(u + 4);
    PUT4(0, shuffle2(a.lo, a.hi + 1, m)); PUT4(4, select(a, (uint4)(shuffle(a, m.zw), 7, 9), as_int4(m)));)
KERNEL(long_vectors, uchar16 a = as_uchar16(*(global const uint4 *)u); PUT4(0, a * a.sfedcba9876543210 + (a >> 3)); PUT4(4, a > (uchar16)99);)
KERNEL(packed_triples, vstore3(vload3(1, u) + vload3(0, u).zxy, 1, o);)
KERNEL(halves, vstore_half(x, 1, (global half *)o); vstore_half_rtz(y + 100.3f, 2, (global half *)o); PUT(2, vload_half(1, (global half *)o));)
KERNEL(loops,
    for (uint i = 0; i < 8; i++) { uint n = u[i] % 1000 + 1, steps = 0;
        while (n != 1) { if (++steps > 90) break; if (n & 1) { n = 3 * n + 1; continue; } n /= 2; }
        o[i] = steps; })
KERNEL(switches,
    for (int i = 0; i < 8; i++) switch (u[i] >> 29) { case 0: o[i] = 11; case 1: o[i] += u[0]; break; case 2: case 5: o[i] = i; break;
        case 7: return; default: o[i] = ~u[i]; })
KERNEL(jumps, uint n = u[0] & 15, sum = 0; if (u[1] & 8) goto inside; while (n--) { sum += 3; inside: sum *= 5; } o[0] = sum;)
KERNEL(private_arrays, int a[8];
    for (int i = 0; i < 8; i++) { int j = i; for (; j > 0 && a[j - 1] > s[i]; j--) a[j] = a[j - 1]; a[j] = s[i]; }
    for (int i = 0; i < 8; i++) o[i] = a[i];)

constant ushort PRIMES[2][4] = {{2, 3, 5, 7}, {11, 13, 17, 19}};
KERNEL(constant_tables, for (int i = 0; i < 8; i++) o[i] = PRIMES[u[i] >> 31][u[i] >> 8 & 3];)

typedef struct { char tag; long amount; short parts[3]; float3 place; } Record;
typedef struct __attribute__((packed)) { char tag; uint value; short last; } Packed;
APART Record scaled(Record record, int factor) { record.amount *= factor; record.parts[factor & 1] += record.tag; return record; }
KERNEL(structs_by_value, Record a; a.tag = u[0]; a.amount = s[1]; a.parts[0] = a.parts[1] = a.parts[2] = u[2]; a.place = v.xyz;
    Record b = scaled(a, s[3] >> 20); PUT_LONG(0, b.amount); o[2] = b.parts[0] - b.parts[1]; PUT(3, b.place.y); o[4] = a.amount; o[5] = sizeof b;)
KERNEL(packed_structs, global const Packed *p = (global const Packed *)u; o[0] = p[1].value; o[1] = p[u[0] >> 30].last; ((global Packed *)o)[2] = p[3];)

APART void swap(uint *a, uint *b) { uint old = *a; *a = *b; *b = old + 1; }
KERNEL(generic_pointers, uint own = u[0]; o[0] = u[1]; swap(&own, o); swap(o + 1, o + 2); o[3] = own;)
KERNEL(pointer_arithmetic, global const uint *end = u + (u[0] >> 29), *p = u; uint sum = 0;
    while (p < end) sum += *p++;
    o[0] = sum; o[1] = p - input; o[2] = *(global const uchar *)((ulong)u + 5); o[3] = *(u[1] & 2 ? u + 3 : input);)

KERNEL(local_memory, local uint shared[4]; size_t own = get_local_id(0);
    shared[own] = u[0]; barrier(CLK_LOCAL_MEM_FENCE); o[0] = shared[3 - own] - shared[(own + 1) % 4]; barrier(CLK_LOCAL_MEM_FENCE);)
KERNEL(work_group_scans,
    o[0] = work_group_reduce_add(u[0]); o[1] = work_group_reduce_min(s[0]); o[2] = work_group_reduce_min(u[0]);
    o[3] = work_group_scan_inclusive_max(s[1]); o[4] = work_group_scan_inclusive_max(u[1]);
    o[5] = work_group_scan_exclusive_add(u[2]); PUT_LONG(6, work_group_reduce_min((long)s[3] * 77));)
KERNEL(work_group_votes, o[0] = !work_group_all(s[0] > -1500000000); o[1] = !work_group_any(s[0] > 1500000000); o[2] = work_group_broadcast(u[1], 2);)
KERNEL(old_atomics, global int *all = (global int *)output;
    atomic_add(output, u[0]); atomic_min(all + 1, s[0]); atomic_max(output + 2, u[0]); atomic_xor(output + 3, u[1]); atomic_inc(all + 4);
    if (item) { o[0] = u[2] >> 31; o[1] = atomic_cmpxchg(o, 1u, 9u); o[2] = atomic_xchg(o + 3, u[3]); atomic_sub(o + 3, 5u); })
KERNEL(new_atomics, global atomic_uint *own = (global atomic_uint *)o; uint expected = u[0] >> 31;
    atomic_store_explicit(own, 1u, memory_order_release, memory_scope_device);
    o[1] = atomic_compare_exchange_strong_explicit(own, &expected, u[1], memory_order_seq_cst, memory_order_seq_cst, memory_scope_device);
    o[2] = expected; o[3] = atomic_fetch_sub_explicit(own, 3u, memory_order_acq_rel, memory_scope_work_group);
    o[4] = atomic_load_explicit(own, memory_order_acquire, memory_scope_device);)
#else
// For each width, so that limbs are full, partly used and missing.
#define WIDE_KERNELS(bits) \
    typedef _BitInt(bits) S##bits; \
    typedef unsigned _BitInt(bits) U##bits; \
    APART U##bits wide##bits(global const uint *u) { U##bits a = 0; for (int i = 0; i < 8; i++) a = a << 31 ^ u[i]; return a; } \
    APART void put##bits(global uint *o, U##bits a) { for (int i = 0; a; i++, a >>= 32) o[i % 2] = o[i % 2] * 31 + (uint)a; } \
    KERNEL(sums##bits, U##bits a = wide##bits(u), b = wide##bits(u + 3); \
        put##bits(o, a + b); put##bits(o + 2, a - b); put##bits(o + 4, a * b); put##bits(o + 6, (S##bits)s[0] ^ ~a & b);) \
    KERNEL(quotients##bits, U##bits a = wide##bits(u), b = wide##bits(u + 3); S##bits c = (S##bits)b >> u[0] % bits | 1; \
        put##bits(o, a / (b >> u[0] % bits | 1)); put##bits(o + 2, a % (b | 1)); \
        put##bits(o + 4, (S##bits)a / c); put##bits(o + 6, (S##bits)a % c);) \
    KERNEL(shifts##bits, U##bits a = wide##bits(u), b = u[1] & 4 ? a ^ u[2] : wide##bits(u + 3); \
        put##bits(o, a << u[0] % bits); put##bits(o + 2, a >> u[1] % bits); put##bits(o + 4, (S##bits)a >> u[2] % bits); \
        o[6] = (a < b) + 2 * ((S##bits)a <= (S##bits)b) + 4 * (a == b);) \
    KERNEL(floats##bits, S##bits a = (S##bits)wide##bits(u) >> u[0] % bits; \
        PUT(0, (float)a); PUT(1, (float)(U##bits)a); PUT_LONG(2, (double)a); \
        put##bits(o + 4, (S##bits)ldexp(x, (int)(u[2] % 64))); put##bits(o + 6, (U##bits)(u[3] * (double)u[4] / (u[5] >> item | 1)));)
WIDE_KERNELS(128) WIDE_KERNELS(96) WIDE_KERNELS(77)
KERNEL(counts, U128 a = (U128)u[0] << u[1] % 128 | (U128)u[2] << u[3] % 128;
    o[0] = __builtin_clzg(a, 128); o[1] = __builtin_ctzg(a, 128); o[2] = __builtin_popcountg(a);)
KERNEL(reversals, o[0] = __builtin_bitreverse8(u[0]); o[1] = __builtin_bitreverse16(u[1]); o[2] = __builtin_bitreverse32(u[2]);
    PUT_LONG(4, __builtin_bitreverse64((ulong)u[3] << 32 | u[4]));)
#endif
