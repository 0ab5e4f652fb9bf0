// A compressed-row matrix times a vector, in double precision.
// valid/sparse-matvec.spv: clang -c --target=spirv64 -cl-std=CL1.2 -O2
// valid/sparse-matvec.32-bit.spv: clang -c --target=spirv32 -cl-std=CL1.2 -O2
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void multiply(global const int *rowStarts, global const int *columns, global const double *values,
              global const double *x, global double *y, double alpha, int rows) {
    for (int row = get_global_id(0); row < rows; row += get_global_size(0)) {
        double sum = 0;
        for (int i = rowStarts[row]; i < rowStarts[row + 1]; ++i) sum = fma(values[i], x[columns[i]], sum);
        y[row] = alpha * sum;
    }
}
