// The sky that probe rays see.
// valid/probes.rmiss.spv: glslang -V --target-env vulkan1.3 | spirv-val --target-env vulkan1.3
#version 460
#extension GL_EXT_ray_tracing : require
layout(binding = 5) uniform samplerCube sky;
layout(location = 0) rayPayloadInEXT vec4 lightAndDistance;

void main() { lightAndDistance = vec4(textureLod(sky, gl_WorldRayDirectionEXT, 3.0).rgb, gl_RayTmaxEXT); }
