// Multi-channel distance-field glyphs, with dual-source blending.
// valid/distance-field-text.spv: glslang -V --target-env vulkan1.0 | spirv-val --target-env vulkan1.0
#version 450
layout(binding = 0) uniform sampler2DArray atlas;
layout(location = 0) in vec3 uv;
layout(location = 1, component = 0) flat in vec3 ink;
layout(location = 1, component = 3) flat in float weight;
layout(location = 0, index = 0) out vec4 colour;
layout(location = 0, index = 1) out vec4 coverage;

float median(vec3 v) { return max(min(v.r, v.g), min(max(v.r, v.g), v.b)); }

void main() {
    vec3 third = vec3(dFdx(uv.xy) / 3.0, 0);
    vec3 distances = vec3(median(texture(atlas, uv - third).rgb), median(texture(atlas, uv).rgb), median(texture(atlas, uv + third).rgb));
    coverage = vec4(clamp((distances - weight) / fwidth(distances.g) + 0.5, 0.0, 1.0), 1);
    if (all(equal(coverage.rgb, vec3(0)))) discard;
    colour = vec4(ink, 1);
}
