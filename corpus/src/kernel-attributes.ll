; A kernel with a largest work-group size.
; valid/kernel-attributes.spv: llc -O0 -filetype=obj --spirv-ext=+SPV_INTEL_kernel_attributes
target triple = "spirv64-unknown-unknown"

define spir_kernel void @fill(ptr addrspace(1) %value) !max_work_group_size !0 {
  store i32 1, ptr addrspace(1) %value, align 4
  ret void
}

!0 = !{i32 64, i32 4, i32 1}
