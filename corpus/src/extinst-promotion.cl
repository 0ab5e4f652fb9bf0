// Vector built-ins with scalar arguments, and a function that only shares a built-in's name.
// valid/extinst-promotion.spv: clang -c --target=spirv64 -cl-std=CL1.2 -O2
__attribute__((overloadable, noinline)) int min(int a, int b, int c) { return a < b && a < c ? a : b < c ? b : c; }

kernel void grade(global float4 *colours, global int *levels, float ceiling, float amount) {
    size_t i = get_global_id(0);
    float4 limited = clamp(fmin(colours[i], ceiling), 0.0f, 1.0f);
    colours[i] = mix(limited, fmax(limited.wzyx, 0.25f), amount);
    levels[i] = min(levels[i], levels[i + 1], 255);
}
