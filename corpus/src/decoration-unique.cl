// Parameters that carry several attributes each.
// valid/decoration-unique.spv: clang -c --target=spirv64 -cl-std=CL2.0 -O2
__attribute__((noinline)) short weigh(global const short *restrict table, uchar index, char bias) { return table[index] + bias; }

kernel void look_up(global const short *restrict table, global const uchar *restrict indices, global short *restrict results) {
    results[get_global_id(0)] = weigh(table, indices[get_global_id(0)], indices[0]);
}
