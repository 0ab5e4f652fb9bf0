; A 128-bit linear congruential generator.
; valid/int128.spv: llc -O0 -filetype=obj --spirv-ext=+SPV_ALTERA_arbitrary_precision_integers
target triple = "spirv64-unknown-unknown"

define spir_kernel void @advance(ptr addrspace(1) %state, ptr addrspace(1) %random) {
  %old = load i128, ptr addrspace(1) %state, align 16
  %scaled = mul i128 %old, 6364136223846793005
  %new = add i128 %scaled, 1442695040888963407
  store i128 %new, ptr addrspace(1) %state, align 16
  %high = lshr i128 %new, 64
  %bits = trunc i128 %high to i64
  store i64 %bits, ptr addrspace(1) %random, align 8
  ret void
}
