// Reads an array as vectors, and one vector type as another.
// valid/pointer-casts.spv: clang -c --target=spirv64 -cl-std=CL1.2 -O2
kernel void scramble(global uint *words, global float2 *results) {
    size_t i = get_global_id(0);
    uint4 block = ((global uint4 *)words)[i];
    ulong2 halves = rotate(as_ulong2(block), (ulong2)(13, 29));
    ((global ushort8 *)words)[i] = as_ushort8(halves).s76543210;
    results[i] = as_float2(halves.x ^ (ulong)words);
}
