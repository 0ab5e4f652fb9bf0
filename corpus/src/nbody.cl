// Gravity between all pairs, a tile at a time.
// valid/nbody.spv: clang -c --target=spirv64 -cl-std=CL1.2 -O2
// valid/nbody.unoptimised.spv: clang -c --target=spirv64 -cl-std=CL1.2 -O0
// valid/nbody.lines.spv: clang -c --target=spirv64 -cl-std=CL2.0 -O1 -g -fdebug-compilation-dir=.
// invalid/nbody.debug.spv: clang -c --target=spirv64 -cl-std=CL2.0 -O1 -g -fdebug-compilation-dir=. -mllvm --spv-emit-nonsemantic-debug-info -mllvm --spirv-ext=+SPV_KHR_non_semantic_info
kernel void accelerate(global const float4 *restrict bodies, global float4 *restrict velocities, local float4 *tile,
                       uint count, float seconds) {
    size_t lane = get_local_id(0), width = get_local_size(0);
    float4 self = bodies[get_global_id(0)];
    float3 pull = 0;
    for (size_t start = 0; start < count; start += width) {
        tile[lane] = bodies[start + lane];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (size_t i = 0; i < width; ++i) {
            float3 apart = tile[i].xyz - self.xyz;
            float inverse = native_rsqrt(dot(apart, apart) + 1e-4f);
            pull += apart * (tile[i].w * inverse * inverse * inverse);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    velocities[get_global_id(0)].xyz += pull * seconds;
}
