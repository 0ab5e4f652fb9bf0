// A single-pass scan with look-back, under the Vulkan memory model.
// valid/prefix-sum.spv: glslang -V --target-env vulkan1.2 | spirv-val --target-env vulkan1.2
// valid/prefix-sum.debug.spv: glslang -V --target-env vulkan1.3 -g | spirv-val --target-env vulkan1.3
#version 450
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 256) in;
layout(binding = 0) buffer Values { uint values[]; };
layout(binding = 1) devicecoherent buffer Tiles { uint ticket; uint totals[]; };
shared uint tile, before, partial[64];
const uint READY = 0x80000000u;

void main() {
    if (gl_LocalInvocationIndex == 0) tile = atomicAdd(ticket, 1);
    barrier();
    uint index = tile * 256 + gl_LocalInvocationIndex, sum = subgroupInclusiveAdd(values[index]);
    if (gl_SubgroupInvocationID == gl_SubgroupSize - 1) partial[gl_SubgroupID] = sum;
    barrier();
    for (uint i = 0; i < gl_SubgroupID; ++i) sum += partial[i];
    if (gl_LocalInvocationIndex == 255) {
        uint seen = READY;
        if (tile > 0) {
            do seen = atomicLoad(totals[tile - 1], gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire);
            while (seen < READY);
        }
        before = seen - READY;
        atomicStore(totals[tile], seen + sum, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
    }
    barrier();
    values[index] = before + sum;
}
