// A struct as a kernel's argument, for AMD's flavour of SPIR-V.
// valid/amdgcn-by-value.spv: clang -cc1 -triple spirv64-amd-amdhsa -finclude-default-header -fdeclare-opencl-builtins -emit-obj -cl-std=CL2.0 -O2
typedef struct { float coefficients[6]; int degree; } Polynomial;

kernel void evaluate(Polynomial polynomial, global float *values) {
    global float *own = values + __builtin_amdgcn_workitem_id_x();
    float sum = 0;
    for (int i = polynomial.degree; i >= 0; --i) sum = __builtin_fmaf(sum, *own, polynomial.coefficients[i]);
    *own = sum;
}
