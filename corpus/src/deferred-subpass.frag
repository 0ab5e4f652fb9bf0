// Lights a G-buffer that earlier subpasses wrote.
// valid/deferred-subpass.spv: glslang -V --target-env vulkan1.0 | spirv-val --target-env vulkan1.0
// valid/deferred-subpass.debug.spv: glslang -V --target-env vulkan1.2 -g | spirv-val --target-env vulkan1.2
#version 450
layout(input_attachment_index = 0, binding = 0) uniform subpassInput albedo;
layout(input_attachment_index = 1, binding = 1) uniform subpassInput normals;
layout(input_attachment_index = 2, binding = 2) uniform subpassInput depth;
layout(constant_id = 0) const int LIGHTS = 8;
layout(constant_id = 1) const bool HAS_FOG = true;
struct Light { vec4 sphere; vec3 colour; };
layout(binding = 3) uniform Scene { mat4 toWorld; Light lights[LIGHTS * 2]; };
layout(location = 0) in vec2 screen;
layout(location = 0) out vec4 colour;

vec3 decodeOctahedral(vec2 folded) {
    vec3 normal = vec3(folded, 1.0 - abs(folded.x) - abs(folded.y));
    if (normal.z < 0.0) normal.xy = (1.0 - abs(normal.yx)) * sign(normal.xy);
    return normalize(normal);
}

void main() {
    vec4 world = toWorld * vec4(screen, subpassLoad(depth).r, 1);
    vec3 normal = decodeOctahedral(subpassLoad(normals).xy), sum = vec3(0.02);
    for (int i = 0; i < LIGHTS * 2; ++i) {
        vec3 toLight = lights[i].sphere.xyz - world.xyz / world.w;
        sum += lights[i].colour * max(dot(normal, normalize(toLight)), 0.0) * lights[i].sphere.w / dot(toLight, toLight);
    }
    colour = vec4(sum, 1) * subpassLoad(albedo);
    if (HAS_FOG) colour = mix(vec4(0.6), colour, exp(-0.01 / world.w));
}
