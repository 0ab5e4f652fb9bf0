// Payload qualifiers and shader execution reordering.
// valid/reordered-rays.dxil: dxc -T lib_6_9
struct [raypayload] Reflection {
    float3 colour : write(closesthit, miss) : read(caller);
    float roughness : write(caller) : read(closesthit);
};
RaytracingAccelerationStructure scene : register(t0);
Texture2D<float4> origins : register(t1);
Texture2D<float4> directions : register(t2);
RWTexture2D<float3> reflections : register(u0);

[shader("raygeneration")]
void generate() {
    uint2 at = DispatchRaysIndex().xy;
    RayDesc ray = {origins[at].xyz, 0.01, directions[at].xyz, 500};
    Reflection reflection;
    reflection.roughness = directions[at].w;
    dx::HitObject hit = dx::HitObject::TraceRay(scene, RAY_FLAG_FORCE_OPAQUE, 1, 0, 1, 0, ray, reflection);
    dx::MaybeReorderThread(hit, hit.IsHit() ? hit.GetInstanceID() & 7 : 0, 3);
    reflection.roughness = directions[at].w;
    dx::HitObject::Invoke(hit, reflection);
    reflections[at] = reflection.colour;
}

[shader("closesthit")]
void shade(inout Reflection reflection, BuiltInTriangleIntersectionAttributes hit) {
    reflection.colour = float3(hit.barycentrics, 1) * exp(-RayTCurrent() * reflection.roughness);
}

[shader("miss")]
void sky(inout Reflection reflection) { reflection.colour = float3(0.5, 0.7, 1); }
