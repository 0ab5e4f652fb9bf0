// The built-in functions that the kernels use, for the host. A function on integers has both signs, since SPIR-V
// forgets a sign that makes no difference.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define F __attribute__((overloadable))
#define GROUP 4
#define EACH(lanes) for (int i = 0; i < lanes; i++)

ulong host_item(void), host_exchange(ulong own, ulong other);
void host_barrier(void);
float sinf(float), cosf(float), expf(float), powf(float, float), fmodf(float, float), frexpf(float, int *);
float ldexpf(float, int), nextafterf(float, float);

F size_t get_global_id(uint d) { return d == 0 ? host_item() % 8 : d == 1 ? host_item() / 8 : 0; }
F size_t get_local_id(uint d) { return d == 0 ? host_item() % GROUP : 0; }
F size_t get_group_id(uint d) { return d == 0 ? host_item() % 8 / GROUP : get_global_id(d); }
F size_t get_global_size(uint d) { return d == 0 ? 8 : d == 1 ? 2 : 1; }
F size_t get_local_size(uint d) { return d == 0 ? GROUP : 1; }
F size_t get_num_groups(uint d) { return d < 2 ? 2 : 1; }
F uint get_work_dim(void) { return 2; }

F void barrier(cl_mem_fence_flags flags) { host_barrier(); }
F void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { host_barrier(); }

#define SCAN(name, T, start, step, count) F T name(T x) { \
    T all = start; \
    EACH(GROUP) { T other = (T)host_exchange(x, i); if (i < count) all = step; } \
    return all; }
#define GROUPS(T, least, most) \
    SCAN(work_group_reduce_add, T, 0, all + other, GROUP) \
    SCAN(work_group_reduce_min, T, most, other < all ? other : all, GROUP) \
    SCAN(work_group_scan_inclusive_max, T, least, other > all ? other : all, get_local_id(0) + 1) \
    SCAN(work_group_scan_exclusive_add, T, 0, all + other, get_local_id(0)) \
    F T work_group_broadcast(T x, size_t from) { return (T)host_exchange(x, from); }
GROUPS(int, INT_MIN, INT_MAX) GROUPS(uint, 0, UINT_MAX) GROUPS(long, LONG_MIN, LONG_MAX) GROUPS(ulong, 0, ULONG_MAX)
SCAN(work_group_all, int, 1, all && other, GROUP)
SCAN(work_group_any, int, 0, all || other, GROUP)

#define UPDATE(T, name, fetch, built_in) \
    F T name(volatile global T *p, T x) { return built_in(p, x, __ATOMIC_SEQ_CST); } \
    F T fetch(volatile atomic_##T *p, T x, memory_order o, memory_scope s) { \
        return built_in((volatile T *)p, x, __ATOMIC_SEQ_CST); }
#define ATOMICS(T) \
    UPDATE(T, atomic_add, atomic_fetch_add_explicit, __atomic_fetch_add) \
    UPDATE(T, atomic_sub, atomic_fetch_sub_explicit, __atomic_fetch_sub) \
    UPDATE(T, atomic_min, atomic_fetch_min_explicit, __atomic_fetch_min) \
    UPDATE(T, atomic_max, atomic_fetch_max_explicit, __atomic_fetch_max) \
    UPDATE(T, atomic_xor, atomic_fetch_xor_explicit, __atomic_fetch_xor) \
    UPDATE(T, atomic_xchg, atomic_exchange_explicit, __atomic_exchange_n) \
    F T atomic_inc(volatile global T *p) { return atomic_add(p, (T)1); } \
    F T atomic_cmpxchg(volatile global T *p, T expected, T x) { return __sync_val_compare_and_swap(p, expected, x); } \
    F T atomic_load_explicit(volatile atomic_##T *p, memory_order o, memory_scope s) { return *(volatile T *)p; } \
    F void atomic_store_explicit(volatile atomic_##T *p, T x, memory_order o, memory_scope s) { *(volatile T *)p = x; } \
    F bool atomic_compare_exchange_strong_explicit( \
        volatile atomic_##T *p, T *expected, T x, memory_order equal, memory_order unequal, memory_scope s) { \
        return __atomic_compare_exchange_n((volatile T *)p, expected, x, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); }
ATOMICS(int) ATOMICS(uint)

#define ORDERED(T) \
    F T min(T x, T y) { return y < x ? y : x; } \
    F T max(T x, T y) { return x < y ? y : x; } \
    F T clamp(T x, T low, T high) { return min(max(x, low), high); }
#define COUNTS(T, U) \
    F T clz(T x) { return x ? __builtin_clzg((U)x) : 8 * sizeof(T); } \
    F T ctz(T x) { return x ? __builtin_ctzg((U)x) : 8 * sizeof(T); } \
    F T popcount(T x) { return __builtin_popcountg((U)x); }
#define INTEGER(T, U, W) ORDERED(T) COUNTS(T, U) \
    F U abs(T x) { return x < 0 ? -(U)x : x; } \
    F U abs_diff(T x, T y) { return x < y ? (U)y - (U)x : (U)x - (U)y; } \
    F T hadd(T x, T y) { return ((W)x + y) >> 1; } \
    F T mul_hi(T x, T y) { return (W)x * y >> 8 * sizeof(T); } \
    F T add_sat(T x, T y) { return __builtin_elementwise_add_sat(x, y); } \
    F T sub_sat(T x, T y) { return __builtin_elementwise_sub_sat(x, y); } \
    F T rotate(T x, T n) { return (U)x << (n & 8 * sizeof(T) - 1) | (U)x >> (-n & 8 * sizeof(T) - 1); }
INTEGER(char, uchar, int) INTEGER(uchar, uchar, uint) INTEGER(short, ushort, int) INTEGER(ushort, ushort, uint)
INTEGER(int, uint, long) INTEGER(uint, uint, ulong) COUNTS(long, ulong)
ORDERED(long) ORDERED(ulong) ORDERED(int4) ORDERED(uint4) ORDERED(float) ORDERED(float4)
F ulong abs(long x) { return x < 0 ? -(ulong)x : x; }
F int upsample(short high, ushort low) { return (uint)high << 16 | low; }
F uint upsample(ushort high, ushort low) { return upsample((short)high, low); }
F int4 min(int4 x, int y) { return min(x, (int4)y); }
F float4 clamp(float4 x, float low, float high) { return clamp(x, (float4)low, (float4)high); }

#define REAL(T) \
    F T fabs(T x) { return __builtin_elementwise_abs(x); } \
    F T floor(T x) { return __builtin_elementwise_floor(x); } \
    F T sqrt(T x) { return __builtin_elementwise_sqrt(x); } \
    F T fmin(T x, T y) { return __builtin_elementwise_min(x, y); } \
    F T fmax(T x, T y) { return __builtin_elementwise_max(x, y); } \
    F T fma(T a, T b, T c) { return __builtin_elementwise_fma(a, b, c); } \
    F T copysign(T x, T y) { return __builtin_elementwise_copysign(x, y); } \
    F T mix(T x, T y, T a) { return x + (y - x) * a; } \
    F T step(T edge, T x) { return x < edge ? (T)0 : (T)1; }
REAL(float) REAL(float4) REAL(double)
F float4 fmin(float4 x, float y) { return fmin(x, (float4)y); }
F float4 mix(float4 x, float4 y, float a) { return mix(x, y, (float4)a); }
F float4 step(float edge, float4 x) { return step((float4)edge, x); }
F float sin(float x) { return sinf(x); }
F float exp(float x) { return expf(x); }
F float pow(float x, float y) { return powf(x, y); }
F float fmod(float x, float y) { return fmodf(x, y); }
F float ldexp(float x, int n) { return ldexpf(x, n); }
F float frexp(float x, int *n) { return frexpf(x, n); }
F float sincos(float x, float *cosine) { return *cosine = cosf(x), sinf(x); }
F float dot(float4 x, float4 y) { return x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w; }
F float length(float4 x) { return sqrt(dot(x, x)); }
F float3 cross(float3 x, float3 y) { return x.yzx * y.zxy - x.zxy * y.yzx; }

#define RELATIONS(T, I) \
    F I isnan(T x) { return x != x; } \
    F I isinf(T x) { return fabs(x) == INFINITY; } \
    F I signbit(T x) { return as_##I(x) < 0; } \
    F I isless(T x, T y) { return x < y; } \
    F I isnotequal(T x, T y) { return x != y; } \
    F I isunordered(T x, T y) { return x != x || y != y; }
RELATIONS(float, int) RELATIONS(float4, int4)
#define TOP_BITS(T) \
    F int any(T x) { return (x.x | x.y | x.z | x.w) < 0; } \
    F int all(T x) { return (x.x & x.y & x.z & x.w) < 0; }
TOP_BITS(char4) TOP_BITS(int4)

#define LANES(T) \
    F T##4 select(T##4 x, T##4 y, int4 c) { return c < 0 ? y : x; } \
    F T##4 select(T##4 x, T##4 y, uint4 c) { return select(x, y, as_int4(c)); } \
    F T bitselect(T x, T y, T c) { return x & ~c | y & c; } \
    F T##2 shuffle(T##4 x, uint2 m) { return (T##2)(x[m.x & 3], x[m.y & 3]); } \
    F T##4 shuffle2(T##2 x, T##2 y, uint4 m) { T##4 both = (T##4)(x, y); \
        return (T##4)(shuffle(both, m.lo), shuffle(both, m.hi)); } \
    F T##3 vload3(size_t at, const T *p) { return (T##3)(p[3 * at], p[3 * at + 1], p[3 * at + 2]); } \
    F void vstore3(T##3 x, size_t at, T *p) { EACH(3) p[3 * at + i] = x[i]; }
LANES(int) LANES(uint)
F float vload_half(size_t at, const half *p) { return p[at]; }
F void vstore_half(float x, size_t at, half *p) { p[at] = x; }
F void vstore_half_rtz(float x, size_t at, half *p) { p[at] = as_float(as_uint(x) & ~0x1FFF); }

F int convert_int_rte(float x) { return __builtin_rintf(x); }
F int convert_int_rtp(float x) { return __builtin_ceilf(x); }
F int convert_int_rtn(float x) { return __builtin_floorf(x); }
F uchar convert_uchar_sat_rte(float x) { return convert_int_rte(clamp(x, 0.0f, 255.0f)); }
F uchar convert_uchar_sat(int x) { return clamp(x, 0, 255); }
F uchar convert_uchar_sat(uint x) { return min(x, 255u); }
F char convert_char_sat(int x) { return clamp(x, -128, 127); }
F char convert_char_sat(uint x) { return min(x, 127u); }
F float convert_float_rtz(int x) { float y = x; return abs((long)y) > abs(x) ? nextafterf(y, 0) : y; }
F float4 convert_float4(int4 x) { return __builtin_convertvector(x, float4); }
F float4 convert_float4(uchar4 x) { return __builtin_convertvector(x, float4); }
F int4 convert_int4(char4 x) { return __builtin_convertvector(x, int4); }
F ulong convert_ulong(int x) { return x; }
#define REVERSE(T) F T bit_reverse(T x) { ulong r = 0; EACH(8 * sizeof x) r = r << 1 | x >> i & 1; return r; }
REVERSE(char) REVERSE(short) REVERSE(int) REVERSE(long)
