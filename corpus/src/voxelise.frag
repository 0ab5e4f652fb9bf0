// Writes fragments to a volume, with image atomics and an interlock.
// valid/voxelise.spv: glslang -V --target-env vulkan1.1 --target-env spirv1.2 | spirv-val --target-env vulkan1.1
#version 450
#extension GL_ARB_fragment_shader_interlock : require
layout(pixel_interlock_ordered, early_fragment_tests) in;
layout(binding = 0, r32ui) uniform coherent volatile uimage3D occupancy;
layout(binding = 1, rgba16f) uniform coherent image3D radiance;
layout(location = 0) in vec3 cell;
layout(location = 1) in vec3 light;

void main() {
    ivec3 at = ivec3(cell * imageSize(radiance));
    uint earlier = imageAtomicAdd(occupancy, at, 1u);
    beginInvocationInterlockARB();
    imageStore(radiance, at, mix(imageLoad(radiance, at), vec4(light, 1), 1.0 / (earlier + 1)));
    endInvocationInterlockARB();
}
