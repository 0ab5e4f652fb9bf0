// Shades a probe's hit through a callable shader that its record names.
// valid/probes.rchit.spv: glslang -V --target-env vulkan1.2 | spirv-val --target-env vulkan1.2
#version 460
#extension GL_EXT_ray_tracing : require
struct Surface { vec3 at; vec3 light; };
layout(location = 0) rayPayloadInEXT vec4 lightAndDistance;
layout(location = 1) callableDataEXT Surface surface;
layout(shaderRecordEXT) buffer Record { vec3 corners[3]; uint material; };
hitAttributeEXT vec2 weights;

void main() {
    vec3 local = mat3(corners[0], corners[1], corners[2]) * vec3(1.0 - weights.x - weights.y, weights);
    surface.at = gl_ObjectToWorldEXT * vec4(local, 1);
    executeCallableEXT(material, 1);
    lightAndDistance = vec4(surface.light, gl_HitKindEXT == gl_HitKindBackFacingTriangleEXT ? -gl_HitTEXT : gl_HitTEXT);
}
