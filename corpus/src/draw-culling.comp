// Culls objects against a depth pyramid, and compacts the draws with ballots.
// valid/draw-culling.spv: glslang -V --target-env vulkan1.1 | spirv-val --target-env vulkan1.1
#version 450
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 64) in;
struct Draw { uint indexCount, instanceCount, firstIndex; int vertexOffset; uint firstInstance; };
struct Object { vec4 sphere; Draw levels[3]; };
layout(binding = 0) readonly buffer Objects { Object objects[]; };
layout(binding = 1) buffer Draws { uint count; Draw draws[]; };
layout(binding = 2) uniform sampler2D pyramid;
layout(binding = 3, row_major) uniform Camera { mat4 viewProjection; };

void main() {
    Object object = objects[gl_GlobalInvocationID.x];
    vec4 centre = viewProjection * vec4(object.sphere.xyz, 1);
    float size = object.sphere.w / centre.w, mip = min(log2(size * 1024.0), textureQueryLevels(pyramid) - 1);
    bool isVisible = centre.w > 0.0 && textureLod(pyramid, centre.xy / centre.w * 0.5 + 0.5, mip).r > centre.z / centre.w - size;
    if (!subgroupAny(isVisible)) return;
    uvec4 ballot = subgroupBallot(isVisible);
    uint base = 0;
    if (subgroupElect()) base = atomicAdd(count, subgroupBallotBitCount(ballot));
    base = subgroupBroadcastFirst(base);
    if (isVisible) draws[base + subgroupBallotExclusiveBitCount(ballot)] = object.levels[clamp(6 - int(mip), 0, 2)];
}
