// `printf`, the one variadic function of a kernel.
// valid/variadics.spv: clang -c --target=spirv64 -cl-std=CL1.2 -O2
kernel void report_outliers(global const float2 *points, float limit) {
    uint i = get_global_id(0);
    if (length(points[i]) > limit) printf("point %u is at %f, %f\n", i, points[i].x, points[i].y);
}
