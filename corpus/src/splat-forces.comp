// Floating-point atomics, with a debug message.
// valid/splat-forces.spv: glslang -V --target-env vulkan1.2 | spirv-val --target-env vulkan1.2
#version 460
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_debug_printf : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Points { vec4 points[]; };
layout(binding = 1) buffer Grid { float mass[64][64]; };

void main() {
    vec4 point = points[gl_GlobalInvocationID.x];
    if (any(isnan(point)) || isinf(point.w)) {
        debugPrintfEXT("point %u is \"%v4f\"\n", gl_GlobalInvocationID.x, point);
        return;
    }
    ivec2 cell = ivec2(floor(point.xy));
    mat2 shares = outerProduct(vec2(1.0 - fract(point.x), fract(point.x)), vec2(1.0 - fract(point.y), fract(point.y)));
    for (int i = 0; i < 4; ++i) atomicAdd(mass[(cell.y + i / 2) & 63][(cell.x + i % 2) & 63], shares[i / 2][i % 2] * point.w);
}
