// Reads vertices through buffer addresses in scalar layout.
// valid/vertex-pulling.spv: glslang -V --target-env vulkan1.2 | spirv-val --target-env vulkan1.2 --scalar-block-layout
#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_multiview : require
struct Vertex { vec3 position; uint normal; vec2 uv; };
layout(buffer_reference, scalar, buffer_reference_align = 4) readonly buffer Vertices { Vertex at[]; };
layout(buffer_reference) buffer Transform;
layout(buffer_reference, std430) readonly buffer Transform { mat4 local; Transform parent; uint depth; };
layout(push_constant) uniform Draw { Vertices vertices; Transform transform; };
layout(binding = 0) uniform Views { mat4 views[2]; };
layout(location = 0) out vec3 normal;
layout(location = 1) out vec2 uv;

void main() {
    Vertex vertex = vertices.at[gl_VertexIndex];
    vec4 world = vec4(vertex.position, 1);
    for (Transform node = transform; ; node = node.parent) {
        world = node.local * world;
        if (node.depth == 0) break;
    }
    normal = unpackSnorm4x8(vertex.normal).xyz;
    uv = vertex.uv;
    gl_Position = views[gl_ViewIndex] * world;
}
