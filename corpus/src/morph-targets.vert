// Blends morph targets, for instances drawn indirectly.
// valid/morph-targets.spv: glslang -V --target-env vulkan1.0 | spirv-val --target-env vulkan1.0
// valid/morph-targets.debug.spv: glslang -V --target-env vulkan1.1 -g | spirv-val --target-env vulkan1.1
#version 460
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in mat3x4 model;
layout(location = 0) out Varyings { vec3 normal; flat int material; } varyings;
out gl_PerVertex { invariant vec4 gl_Position; float gl_PointSize; float gl_ClipDistance[1]; };
layout(binding = 0) uniform Camera { mat4 viewProjection; vec4 clipPlane; float weights[8]; int vertexCount; };
layout(binding = 1) uniform samplerBuffer deltas;

void main() {
    vec3 morphed = position;
    for (int i = 0; i < weights.length(); ++i)
        if (weights[i] != 0.0) morphed += weights[i] * texelFetch(deltas, i * vertexCount + gl_VertexIndex - gl_BaseVertex).xyz;
    vec4 world = vec4(vec4(morphed, 1) * model, 1);
    varyings.normal = normal * transpose(inverse(mat3(model)));
    varyings.material = gl_DrawID;
    gl_Position = viewProjection * world;
    gl_PointSize = 1.0;
    gl_ClipDistance[0] = dot(world, clipPlane);
}
