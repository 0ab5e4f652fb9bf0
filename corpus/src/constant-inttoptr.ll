; A device register at a fixed address, in an initialiser.
; valid/constant-inttoptr.spv: llc -O0 -filetype=obj
target triple = "spirv64-unknown-unknown"

@doorbell = addrspace(1) global ptr addrspace(1) inttoptr (i64 65536 to ptr addrspace(1)), align 8

define spir_kernel void @ring(i32 %ticket) {
  %register = load ptr addrspace(1), ptr addrspace(1) @doorbell, align 8
  store volatile i32 %ticket, ptr addrspace(1) %register, align 4
  ret void
}
