// Chooses how many strands a guide curve becomes.
// valid/hair.tesc.spv: glslang -V --target-env vulkan1.0 | spirv-val --target-env vulkan1.0
#version 450
layout(vertices = 4) out;
layout(location = 0) in vec3 guide[];
layout(location = 0) out vec3 control[];
layout(location = 1) patch out float span;
layout(push_constant) uniform Detail { vec3 eye; float density; };

void main() {
    control[gl_InvocationID] = guide[gl_InvocationID];
    barrier();
    if (gl_InvocationID == 0) {
        span = distance(control[0], control[3]);
        gl_TessLevelOuter[0] = clamp(density / distance(eye, control[0]), 1.0, 64.0);
        gl_TessLevelOuter[1] = ceil(span * 16.0);
    }
}
