// A shadow ray from a fragment shader.
// valid/traced-shadows.spv: glslang -V --target-env vulkan1.2 | spirv-val --target-env vulkan1.2
#version 460
#extension GL_EXT_ray_query : require
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(push_constant) uniform Sun { vec3 toSun; };
layout(location = 0) in vec3 world;
layout(location = 0) out float light;

void main() {
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, gl_RayFlagsTerminateOnFirstHitEXT, 0xff, world, 0.01, toSun, 1000.0);
    light = 1.0;
    while (rayQueryProceedEXT(query)) {
        light *= 0.7;
        if (light < 0.1) rayQueryConfirmIntersectionEXT(query);
    }
    if (rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT) light = 0.0;
}
