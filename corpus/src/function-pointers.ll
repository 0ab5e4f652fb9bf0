; Passes an activation function by pointer, and calls it.
; invalid/function-pointers.llc.spv: llc -O0 -filetype=obj --spirv-ext=+SPV_INTEL_function_pointers
target triple = "spirv64-unknown-unknown"

define spir_func float @square(float %x) {
  %y = fmul float %x, %x
  ret float %y
}

define spir_func float @apply(ptr %function, float %x) {
  %y = call spir_func float %function(float %x)
  ret float %y
}

define spir_kernel void @activate(ptr addrspace(1) %value) {
  %x = load float, ptr addrspace(1) %value, align 4
  %y = call spir_func float @apply(ptr @square, float %x)
  store float %y, ptr addrspace(1) %value, align 4
  ret void
}
