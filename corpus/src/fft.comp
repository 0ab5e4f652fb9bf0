// The butterflies of a 16-point transform, by subgroup shuffles, in double precision.
// valid/fft.spv: glslang -V --target-env vulkan1.1 | spirv-val --target-env vulkan1.1
#version 450
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_clustered : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Signal { dvec2 samples[]; };

dvec2 rotate(dvec2 z, float angle) { return dmat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * z; }

void main() {
    uint lane = gl_SubgroupInvocationID & 15, base = gl_GlobalInvocationID.x & ~15u;
    dvec2 z = samples[base + (bitfieldReverse(lane) >> 28)];
    for (uint span = 1; span < 16; span *= 2) {
        bool isUpper = (lane & span) != 0;
        if (isUpper) z = rotate(z, -3.14159265 * float(lane & (span - 1)) / span);
        z = subgroupShuffleXor(z, span) + (isUpper ? -z : z);
    }
    samples[base + lane] = z * inversesqrt(subgroupClusteredAdd(dot(z, z), 16) + 1e-300lf);
}
