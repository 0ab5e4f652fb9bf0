// Sphere-traces a scene of distance functions: calls, out parameters and early returns.
// valid/raymarch.spv: glslang -V --target-env vulkan1.1 | spirv-val --target-env vulkan1.1
// valid/raymarch.optimised.spv: glslang -V --target-env vulkan1.3 -Os | spirv-val --target-env vulkan1.3
#version 450
layout(push_constant) uniform View { vec3 eye; float time; vec2 resolution; };
layout(location = 0) out vec4 colour;
layout(depth_greater) out float gl_FragDepth;
struct Hit { float distance; int material; };

Hit nearer(Hit a, Hit b) { return a.distance < b.distance ? a : b; }

Hit scene(vec3 at) {
    vec3 cell = at;
    cell.xz = mat2(cos(time), sin(time), -sin(time), cos(time)) * (mod(at.xz, 4.0) - 2.0);
    return nearer(Hit(length(max(abs(cell) - 0.5, 0.0)) - 0.1, 1), Hit(at.y + 1.0, 0));
}

bool march(vec3 from, vec3 along, out Hit hit) {
    float travelled = 0.02;
    for (int i = 0; i < 96 && travelled < 50.0; ++i) {
        hit = scene(from + along * travelled);
        travelled += hit.distance;
        if (hit.distance < 1e-3) {
            hit.distance = travelled;
            return true;
        }
    }
    return false;
}

void main() {
    vec3 along = normalize(vec3((2.0 * gl_FragCoord.xy - resolution) / resolution.y, 2));
    Hit hit, blocker;
    if (!march(eye, along, hit)) discard;
    const vec3 palette[2] = vec3[](vec3(0.3, 0.5, 0.2), vec3(0.8, 0.4, 0.1));
    colour = vec4(palette[hit.material] * (march(eye + along * hit.distance, vec3(0.6, 0.8, 0), blocker) ? 0.3 : 1.0), 1);
    gl_FragDepth = hit.distance / 50.0;
}
