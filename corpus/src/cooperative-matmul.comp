// A matrix product on cooperative matrices of halves.
// valid/cooperative-matmul.spv: glslang -V --target-env vulkan1.3 | spirv-val --target-env vulkan1.3
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Inputs { float16_t data[]; } inputs[2];
layout(binding = 1) buffer Output { float result[]; };
layout(push_constant) uniform Shape { uint size; };

void main() {
    uvec2 corner = gl_WorkGroupID.xy * 16;
    coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a;
    coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> b;
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> sum = coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(0.0);
    for (uint k = 0; k < size; k += 16) {
        coopMatLoad(a, inputs[0].data, corner.y * size + k, size, gl_CooperativeMatrixLayoutRowMajor);
        coopMatLoad(b, inputs[1].data, k * size + corner.x, size, gl_CooperativeMatrixLayoutRowMajor);
        sum = coopMatMulAdd(a, b, sum);
    }
    for (int i = 0; i < sum.length(); ++i) sum[i] = max(sum[i], 0.0);
    coopMatStore(sum, result, corner.y * size + corner.x, size, gl_CooperativeMatrixLayoutRowMajor);
}
