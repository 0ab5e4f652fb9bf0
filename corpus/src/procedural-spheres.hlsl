// Intersection and callable shaders, with the subobjects of their pipeline.
// valid/procedural-spheres.dxil: dxc -T lib_6_5
// valid/procedural-spheres.spv: dxc -spirv -fspv-target-env=vulkan1.1spirv1.4 -T lib_6_5 -DNO_SUBOBJECTS | spirv-val --target-env vulkan1.1spv1.4
struct SphereHit { float3 normal; };
struct Colour { float3 value; };
struct Pattern { float3 at; float3 colour; };
StructuredBuffer<float4> spheres : register(t0);

#ifndef NO_SUBOBJECTS
GlobalRootSignature globals = {"SRV(t0)"};
LocalRootSignature locals = {"RootConstants(num32BitConstants = 1, b1)"};
ProceduralPrimitiveHitGroup sphereGroup = {"", "shade", "intersect"};
SubobjectToExportsAssociation sphereLocals = {"locals", "sphereGroup"};
RaytracingShaderConfig sizes = {12, 12};
RaytracingPipelineConfig1 pipeline = {2, RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES};
StateObjectConfig options = {STATE_OBJECT_FLAGS_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITONS};
#endif

[shader("intersection")]
void intersect() {
    float4 sphere = spheres[PrimitiveIndex()];
    float3 from = ObjectRayOrigin() - sphere.xyz, along = ObjectRayDirection();
    float b = dot(from, along), discriminant = b * b - dot(from, from) + sphere.w * sphere.w;
    if (discriminant < 0) return;
    for (float side = -1; side <= 1; side += 2) {
        float t = -b + side * sqrt(discriminant);
        SphereHit hit = {(from + along * t) / sphere.w};
        if (t >= RayTMin() && ReportHit(t, side > 0, hit)) break;
    }
}

[shader("closesthit")]
void shade(inout Colour colour, SphereHit hit) {
    Pattern pattern = {hit.normal * 4, 0.0.xxx};
    CallShader(GeometryIndex(), pattern);
    colour.value = pattern.colour * saturate(hit.normal.y);
}

[shader("callable")]
void checker(inout Pattern pattern) {
    int3 cell = floor(pattern.at);
    pattern.colour = (cell.x ^ cell.y ^ cell.z) & 1 ? 0.9 : 0.1;
}
