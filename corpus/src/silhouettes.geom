// Finds silhouette edges from adjacency.
// valid/silhouettes.spv: glslang -V --target-env vulkan1.0 | spirv-val --target-env vulkan1.0
#version 450
layout(triangles_adjacency, invocations = 2) in;
layout(line_strip, max_vertices = 6) out;
layout(location = 0) out float depth;

bool facesEye(int a, int b, int c) {
    return determinant(mat3(gl_in[a].gl_Position.xyw, gl_in[b].gl_Position.xyw, gl_in[c].gl_Position.xyw)) > 0.0;
}

void emit(int corner) {
    gl_Position = gl_in[corner].gl_Position;
    gl_ViewportIndex = gl_InvocationID;
    depth = gl_Position.w;
    EmitVertex();
}

void main() {
    if (!facesEye(0, 2, 4)) return;
    for (int edge = 0; edge < 6; edge += 2) {
        if (facesEye(edge, edge + 1, (edge + 2) % 6)) continue;
        emit(edge);
        emit((edge + 2) % 6);
        EndPrimitive();
    }
}
