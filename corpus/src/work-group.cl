// Every work-group function, on each scalar type that it takes.
// valid/work-group.spv: clang -c --target=spirv64 -cl-std=CL2.0 -O2
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define STATISTICS(T) \
    kernel void statistics_##T(global T *values) { \
        global T *own = values + get_global_id(0) * 4; \
        T value = *own; \
        own[0] = work_group_reduce_add(value) + work_group_reduce_min(value) + work_group_reduce_max(value); \
        own[1] = work_group_scan_inclusive_add(value) + work_group_scan_inclusive_min(value) + work_group_scan_inclusive_max(value); \
        own[2] = work_group_scan_exclusive_add(value) + work_group_scan_exclusive_min(value) + work_group_scan_exclusive_max(value); \
        own[3] = work_group_broadcast(value, 1) + work_group_broadcast(value, 1, 2) + work_group_broadcast(value, 1, 2, 3); \
    }
STATISTICS(int) STATISTICS(uint) STATISTICS(long) STATISTICS(ulong) STATISTICS(half) STATISTICS(float) STATISTICS(double)

kernel void vote(global int *flags) {
    int flag = flags[get_global_id(0)];
    flags[get_global_id(0)] = work_group_all(flag) + work_group_any(flag);
}
