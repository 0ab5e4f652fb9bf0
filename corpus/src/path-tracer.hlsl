// A library with ray generation, closest-hit, any-hit and miss shaders.
// valid/path-tracer.dxil: dxc -T lib_6_3
// valid/path-tracer.validator-1.3.dxil: dxc -T lib_6_3 -validator-version 1.3
// valid/path-tracer.debug.dxil: dxc -T lib_6_5 -Zi -Qembed_debug
// valid/path-tracer.spv: dxc -spirv -fspv-target-env=vulkan1.2 -T lib_6_3 | spirv-val --target-env vulkan1.2
struct Path { float3 radiance; float3 throughput; float3 origin; float3 direction; uint seed; bool isDone; };
struct Face { float3 normal; float opacity; float3 albedo; float emission; };
RaytracingAccelerationStructure scene : register(t0);
StructuredBuffer<Face> faces : register(t1);
RWTexture2D<float4> image : register(u2);
cbuffer Camera : register(b3) { float4x4 toWorld; uint frame; uint bounces; };

float random(inout uint seed) {
    seed = seed * 1664525 + 1013904223;
    return asfloat(0x3f800000 | (seed >> 9)) - 1;
}

[shader("raygeneration")]
void generate() {
    uint2 at = DispatchRaysIndex().xy;
    float2 screen = (at + 0.5) / DispatchRaysDimensions().xy * 2 - 1;
    Path path = {0.0.xxx, 1.0.xxx, toWorld._14_24_34, normalize(mul(toWorld, float4(screen, 1, 0)).xyz), at.x * 7919 + at.y + frame, false};
    for (uint i = 0; i < bounces && !path.isDone; ++i) {
        RayDesc ray = {path.origin, 0.001, path.direction, 1e4};
        TraceRay(scene, RAY_FLAG_NONE, 0xff, 0, 1, 0, ray, path);
    }
    image[at] = lerp(image[at], float4(path.radiance, 1), 1.0 / (frame + 1));
}

[shader("closesthit")]
void scatter(inout Path path, BuiltInTriangleIntersectionAttributes hit) {
    Face face = faces[InstanceID() + PrimitiveIndex()];
    float3 normal = normalize(mul((float3x3)ObjectToWorld3x4(), face.normal));
    if (HitKind() == HIT_KIND_TRIANGLE_BACK_FACE) normal = -normal;
    path.radiance += path.throughput * face.albedo * face.emission;
    path.throughput *= face.albedo;
    path.origin = WorldRayOrigin() + WorldRayDirection() * RayTCurrent();
    path.direction = normalize(normal + float3(random(path.seed), random(path.seed), random(path.seed)) - 0.5);
}

[shader("anyhit")]
void cutOut(inout Path path, BuiltInTriangleIntersectionAttributes hit) {
    if (faces[InstanceID() + PrimitiveIndex()].opacity * hit.barycentrics.x < random(path.seed)) IgnoreHit();
    if (RayFlags() & RAY_FLAG_SKIP_CLOSEST_HIT_SHADER) AcceptHitAndEndSearch();
}

[shader("miss")]
void sky(inout Path path) {
    path.radiance += path.throughput * lerp(1, float3(0.4, 0.6, 1), saturate(WorldRayDirection().y));
    path.isDone = true;
}
