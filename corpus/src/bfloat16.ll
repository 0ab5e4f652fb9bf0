; Arithmetic and an atomic on bfloat16, under extensions that Khronos' grammar lacks.
; disputed/bfloat16.spv: llc -O0 -filetype=obj --spirv-ext=+SPV_KHR_bfloat16,+SPV_INTEL_bfloat16_arithmetic,+SPV_INTEL_16bit_atomics,+SPV_EXT_shader_atomic_float_add
target triple = "spirv64-unknown-unknown"

define spir_kernel void @accumulate(ptr addrspace(1) %total, ptr addrspace(1) %gradient, bfloat %rate) {
  %value = load bfloat, ptr addrspace(1) %gradient, align 2
  %step = fmul bfloat %value, %rate
  %old = atomicrmw fadd ptr addrspace(1) %total, bfloat %step monotonic, align 2
  ret void
}
