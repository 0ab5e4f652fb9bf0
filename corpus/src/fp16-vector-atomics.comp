// Accumulates gradients with atomics on vectors of halves.
// valid/fp16-vector-atomics.spv: glslang -V --target-env vulkan1.3 | spirv-val --target-env vulkan1.3
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_NV_shader_atomic_fp16_vector : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Totals { f16vec4 sum; f16vec2 lowest; f16vec2 highest; };
layout(binding = 1) readonly buffer Gradients { f16vec4 gradients[]; };

void main() {
    f16vec4 gradient = gradients[gl_GlobalInvocationID.x];
    atomicAdd(sum, gradient);
    atomicMin(lowest, gradient.xy);
    atomicMax(highest, gradient.zw);
}
