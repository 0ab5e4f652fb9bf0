// Permutations with more and fewer components out than in.
// valid/shuffle.spv: clang -c --target=spirv64 -cl-std=CL1.2 -O2
kernel void permute(global float4 *colours, global const uint8 *masks, global float8 *wide, global uchar16 *bytes, global uchar2 *pairs) {
    size_t i = get_global_id(0);
    wide[i] = shuffle(colours[i], masks[i]);
    colours[i] = shuffle2(wide[i], wide[i + 1], ((global const uint4 *)masks)[i]);
    pairs[i] = shuffle(bytes[i], pairs[i]);
}
