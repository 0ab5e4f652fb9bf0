// A spring step whose result is captured by transform feedback.
// valid/captured-cloth.spv: glslang -V --target-env vulkan1.1 --target-env spirv1.1 | spirv-val --target-env vulkan1.1
#version 450
layout(location = 0) in vec4 position;
layout(location = 1) in vec3 velocity;
layout(location = 2) in ivec4 neighbours;
layout(binding = 0) uniform samplerBuffer positions;
layout(location = 0, xfb_buffer = 0, xfb_offset = 0, xfb_stride = 28) out vec4 newPosition;
layout(location = 1, xfb_buffer = 0, xfb_offset = 16) out vec3 newVelocity;
layout(constant_id = 0) const float STIFFNESS = 7.5;

void main() {
    vec3 force = vec3(0, -9.8, 0) * position.w - 2.0 * velocity;
    for (int i = 0; i < 4; ++i) {
        if (neighbours[i] < 0) continue;
        vec3 spring = texelFetch(positions, neighbours[i]).xyz - position.xyz;
        force += STIFFNESS * (length(spring) - 0.1) * normalize(spring);
    }
    newVelocity = velocity + force / position.w * 0.016;
    newPosition = vec4(position.xyz + newVelocity * 0.016, position.w);
}
