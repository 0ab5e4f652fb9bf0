// A tiled matrix product whose tile size is a specialisation constant.
// valid/tiled-matmul.spv: glslang -V --target-env vulkan1.0 | spirv-val --target-env vulkan1.0
// valid/tiled-matmul.spirv-1.1.spv: glslang -V --target-env vulkan1.1 --target-env spirv1.1 | spirv-val --target-env vulkan1.1
// valid/tiled-matmul.spirv-1.2.spv: glslang -V --target-env vulkan1.1 --target-env spirv1.2 | spirv-val --target-env vulkan1.1
// valid/tiled-matmul.spirv-1.3.spv: glslang -V --target-env vulkan1.1 | spirv-val --target-env vulkan1.1
// valid/tiled-matmul.spirv-1.4.spv: glslang -V --target-env vulkan1.1 --target-env spirv1.4 | spirv-val --target-env vulkan1.1spv1.4
// valid/tiled-matmul.spirv-1.5.spv: glslang -V --target-env vulkan1.2 | spirv-val --target-env vulkan1.2
// valid/tiled-matmul.spirv-1.6.spv: glslang -V --target-env vulkan1.3 | spirv-val --target-env vulkan1.3
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(constant_id = 2) const uint TILE = 16;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly restrict buffer C { float c[]; };
layout(push_constant) uniform Shape { uint rows, columns, depth; };
shared float left[TILE][TILE + 1], right[TILE][TILE + 1];

void main() {
    uvec2 at = gl_GlobalInvocationID.xy, local = gl_LocalInvocationID.xy;
    float sum = 0.0;
    for (uint start = 0; start < depth; start += TILE) {
        left[local.y][local.x] = at.y < rows ? a[at.y * depth + start + local.x] : 0.0;
        right[local.y][local.x] = at.x < columns ? b[(start + local.y) * columns + at.x] : 0.0;
        barrier();
        [[unroll]] for (uint k = 0; k < TILE; ++k) sum = fma(left[local.y][k], right[k][local.x], sum);
        barrier();
    }
    if (at.y < rows && at.x < columns) c[at.y * columns + at.x] = sum;
}
