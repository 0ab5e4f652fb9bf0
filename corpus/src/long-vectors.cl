// The rows of an 8 by 8 transform, on vectors of 8 and 16.
// valid/long-vectors.kernel.spv: clang -c --target=spirv64 -cl-std=CL1.2 -O2
kernel void transform(global float16 *rows, constant float8 *basis) {
    float16 pair = rows[get_global_id(0)];
    float8 sums = pair.even + pair.odd, differences = pair.even - pair.odd;
    rows[get_global_id(0)] = fma((float16)(sums, differences), (float16)(basis[0], basis[1]), pair.sfedcba9876543210);
}
