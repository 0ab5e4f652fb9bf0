// A reduction for AMD's flavour of SPIR-V, with its own built-ins.
// valid/amdgcn.spv: clang -cc1 -triple spirv64-amd-amdhsa -finclude-default-header -fdeclare-opencl-builtins -emit-obj -cl-std=CL2.0 -O2
kernel void sum_rows(global const float *values, global float *sums, uint width) {
    local float partial[256];
    uint lane = __builtin_amdgcn_workitem_id_x(), row = __builtin_amdgcn_workgroup_id_x();
    float sum = 0;
    for (uint i = lane; i < width; i += 256) sum += values[row * width + i];
    partial[lane] = sum;
    for (uint gap = 128; gap > 0; gap /= 2) {
        __builtin_amdgcn_s_barrier();
        if (lane < gap) partial[lane] += partial[lane + gap];
    }
    if (lane == 0) sums[row] = partial[0];
}
