// Alpha to coverage at sample positions, with demotion and non-uniform textures.
// valid/foliage.spv: glslang -V --target-env vulkan1.2 | spirv-val --target-env vulkan1.2
// valid/foliage.spirv-1.6.spv: glslang -V --target-env vulkan1.3 | spirv-val --target-env vulkan1.3
#version 460
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_demote_to_helper_invocation : require
layout(set = 1, binding = 0) uniform texture2D leaves[];
layout(binding = 0) uniform sampler trilinear;
layout(binding = 1) uniform sampler2DShadow shadowMap;
layout(location = 0) in vec2 uv;
layout(location = 1) centroid in vec4 shadow;
layout(location = 2) flat in uint species;
layout(location = 0) out vec4 colour;

void main() {
    int mask = 0;
    for (int i = 0; i < 4; ++i)
        if (texture(nonuniformEXT(sampler2D(leaves[species], trilinear)), interpolateAtSample(uv, i)).a > 0.5)
            mask = bitfieldInsert(mask, 1, i, 1);
    if (mask == 0) demote;
    gl_SampleMask[0] = mask & gl_SampleMaskIn[0];
    colour = texture(nonuniformEXT(sampler2D(leaves[species], trilinear)), uv) * mix(0.3, 1.0, textureProj(shadowMap, shadow));
}
