; Fast-math flags on single operations.
; valid/float-controls2.spv: llc -O0 -filetype=obj --spirv-ext=+SPV_KHR_float_controls2
target triple = "spirv64-unknown-unknown"

define spir_kernel void @blend(ptr addrspace(1) %value, float %gain) {
  %x = load float, ptr addrspace(1) %value, align 4
  %scaled = fmul nnan ninf contract float %x, %gain
  %sum = fadd reassoc contract nsz float %scaled, %x
  %ratio = fdiv arcp float %sum, %gain
  %exact = fadd float %ratio, 0.0
  store float %exact, ptr addrspace(1) %value, align 4
  ret void
}
