; Dynamic shared memory, which AMD's flavour of SPIR-V declares as an array of UINT32_MAX.
; valid/zero-length-arrays.spv: llc -O0 -filetype=obj
target triple = "spirv64-amd-amdhsa"

@scratch = external addrspace(3) global [0 x float], align 4

define spir_kernel void @stash(i64 %slot, float %value) addrspace(4) {
  %at = getelementptr [0 x float], ptr addrspace(3) @scratch, i64 0, i64 %slot
  store float %value, ptr addrspace(3) %at, align 4
  ret void
}
