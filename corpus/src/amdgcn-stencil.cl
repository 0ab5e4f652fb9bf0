// A heat step, for AMD's flavour of SPIR-V.
// valid/amdgcn-stencil.spv: clang -cc1 -triple spirv64-amd-amdhsa -finclude-default-header -fdeclare-opencl-builtins -emit-obj -cl-std=CL2.0 -O0
kernel void diffuse(global const double *now, global double *next, int width, double rate) {
    int x = __builtin_amdgcn_workitem_id_x() + 1, at = (__builtin_amdgcn_workgroup_id_x() + 1) * width + x;
    if (x < width - 1) next[at] = now[at] + rate * (now[at - 1] + now[at + 1] + now[at - width] + now[at + width] - 4 * now[at]);
}
