// Types and operations that each need a capability of their own.
// valid/capabilities.spv: clang -c --target=spirv64 -cl-std=CL2.0 -O2
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
__attribute__((noinline)) double first_of(const double *anywhere) { return *anywhere; }

kernel void checksum(global const char16 *bytes, global const half *scale, global const double *offset, volatile global long *total) {
    short16 wide = convert_short16(bytes[get_global_id(0)]);
    short8 folded = wide.lo + wide.hi;
    int sum = sub_group_reduce_add(folded.s0 ^ folded.s7);
    atom_add(total, (long)(sum * *scale + first_of(offset)));
}
