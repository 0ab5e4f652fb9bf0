; An intrinsic with no SPIR-V instruction becomes an imported function.
; valid/unknown-intrinsics.spv: llc -O0 -filetype=obj --spv-allow-unknown-intrinsics=llvm.vendor
target triple = "spirv64-unknown-unknown"

declare i64 @llvm.vendor.read.clock(i32)

define spir_kernel void @stamp(ptr addrspace(1) %time) {
  %now = call i64 @llvm.vendor.read.clock(i32 0)
  store i64 %now, ptr addrspace(1) %time, align 8
  ret void
}
