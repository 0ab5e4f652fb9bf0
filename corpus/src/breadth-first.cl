// One level of a graph search, with C11 atomics.
// valid/breadth-first.spv: clang -c --target=spirv64 -cl-std=CL2.0 -O2
typedef struct { uint first, count; } Edges;

kernel void expand(global const Edges *edges, global const uint *targets, global atomic_int *levels,
                   global const uint *frontier, global uint *next, global atomic_uint *nextCount, int level) {
    Edges own = edges[frontier[get_global_id(0)]];
    for (uint i = own.first; i < own.first + own.count; ++i) {
        uint target = targets[i];
        if (atomic_load_explicit(&levels[target], memory_order_relaxed, memory_scope_device) >= 0) continue;
        if (atomic_exchange_explicit(&levels[target], level, memory_order_relaxed, memory_scope_device) < 0)
            next[atomic_fetch_add(nextCount, 1u)] = target;
    }
}
