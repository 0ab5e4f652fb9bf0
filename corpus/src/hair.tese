// Evaluates the curves of hair.tesc.
// valid/hair.tese.spv: glslang -V --target-env vulkan1.0 | spirv-val --target-env vulkan1.0
#version 450
layout(isolines, equal_spacing) in;
layout(location = 0) in vec3 control[];
layout(location = 1) patch in float span;
layout(location = 0) out vec3 tangent;
layout(binding = 0) uniform Camera { mat4 viewProjection; };
const mat4 BEZIER = mat4(1, 0, 0, 0, -3, 3, 0, 0, 3, -6, 3, 0, -1, 3, -3, 1);

void main() {
    float t = gl_TessCoord.x, angle = radians(360.0 * gl_TessCoord.y);
    mat4x3 curve = mat4x3(control[0], control[1], control[2], control[3]) * BEZIER;
    tangent = curve * vec4(0, 1, 2 * t, 3 * t * t);
    precise vec3 at = curve * vec4(1, t, t * t, t * t * t) + vec3(cos(angle), 0, sin(angle)) * span * 0.05;
    gl_Position = viewProjection * vec4(at, 1);
}
