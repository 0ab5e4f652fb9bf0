; Every construct of LLVM 3.7 text, spelled and ordered as `dis` prints it.
; .bitcode
target datalayout = "e-p:32:32"
target triple = "dxil-ms-dx"

module asm "first line"
module asm "second \22line\22"

%0 = type { i8 }
%list = type { i32, %list* }
%"odd <name>" = type <{ i8, %hidden* }>
%hidden = type opaque
%empty = type {}

$shared = comdat largest
$own = comdat any

@0 = private unnamed_addr constant [4 x i8] c"a\0A\22\00", align 1
@numbered = internal global %0 { i8 -128 }
@chain = global %list { i32 1, %list* @chain }, section "data", comdat($shared), align 16
@packed = weak_odr hidden thread_local(localexec) global %"odd <name>" <{ i8 1, %hidden* null }>
@nothing = common global %empty zeroinitializer
@"\01?tile@@3PAMA" = external addrspace(3) externally_initialized global [2 x float]
@own = linkonce dllexport global <2 x i1> <i1 true, i1 false>, comdat
@floats = constant [6 x float] [float 1.500000e+00, float -0.000000e+00, float 0x3FB99999A0000000, float 0x7FF0000000000000, float 0x7FF4000000000000, float 0x36A0000000000000]
@doubles = constant <3 x double> <double 1.000000e-01, double 1.000000e+300, double 0x400921FB54442D18>
@others = constant { half, x86_fp80, fp128, i128, i64 } { half 0xH3C00, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000013FFF000000000000, i128 -18446744073709551617, i64 -9223372036854775808 }
@address = global i32 add nuw (i32 ptrtoint (i8* getelementptr inbounds ([4 x i8], [4 x i8]* @0, i32 0, i32 1) to i32), i32 4)
@target = global i8* blockaddress(@flow, %again)

@plain = alias %list* @chain
@cast = internal alias bitcast (%list* @chain to i16*)

define internal fastcc zeroext i8 @arithmetic(i32 signext %a, float, <2 x i32>* noalias nocapture dereferenceable(8) %p) unnamed_addr #0 section "code" align 8 {
  %2 = add nuw nsw i32 %a, 1
  %3 = lshr exact i32 %2, 2
  %4 = fmul fast float %0, 2.000000e+00
  %5 = fdiv nnan arcp float %4, undef
  %6 = fcmp fast ult float %5, 0.000000e+00
  %7 = select i1 %6, i32 %3, i32 -1
  %8 = load volatile <2 x i32>, <2 x i32>* %p, align 8, !second !2
  %9 = insertelement <2 x i32> %8, i32 %7, i32 0, !first !2, !second !3
  %10 = shufflevector <2 x i32> %9, <2 x i32> zeroinitializer, <3 x i32> <i32 0, i32 undef, i32 3>
  %11 = icmp sle <3 x i32> %10, <i32 1, i32 2, i32 3>
  %12 = extractelement <3 x i1> %11, i32 2
  %13 = insertvalue { i8, [2 x i1] } undef, i1 %12, 1, 0
  %14 = extractvalue { i8, [2 x i1] } %13, 1, 0, !first !2
  %15 = zext i1 %14 to i8
  ret i8 %15
}

define void @memory(i32* %p, ...) {
  %one = alloca %list, align 4
  %many = alloca inalloca i8, i64 3
  %next = getelementptr inbounds %list, %list* %one, i32 0, i32 1
  store %list* null, %list** %next
  store atomic volatile i32 1, i32* %p singlethread release, align 4
  %1 = load atomic i32, i32* %p acquire, align 4
  %2 = atomicrmw volatile umax i32* %p, i32 %1 monotonic
  %3 = cmpxchg weak i32* %p, i32 %1, i32 %2 acq_rel monotonic
  fence singlethread seq_cst
  %4 = va_arg i8* %many, i32
  tail call void (i32*, ...) @memory(i32* nonnull %p, i32 %4) #2
  call cc42 void bitcast (i32 (...)* @handler to void ()*)()
  call void asm sideeffect "nop", ""()
  call void @llvm.dbg.value(metadata i32 %4, i64 0, metadata !4, metadata !9), !dbg !10
  ret void, !dbg !11
}

define i32 @flow(i32 %x) gc "shadow-stack" personality i32 (...)* @handler {
entry:
  switch i32 %x, label %again [
    i32 0, label %0
    i32 -1, label %"a b"
  ]

again:
  %count = phi i32 [ 0, %entry ], [ %more, %again ], [ 1, %"a b" ]
  %more = add i32 %count, 1
  br i1 true, label %again, label %0

; <label>:0
  %1 = invoke i32 (...) @handler(i32 1)
          to label %done unwind label %pad

"a b":
  indirectbr i8* null, [label %again, label %done]

pad:
  %2 = landingpad { i8*, i32 }
          cleanup
          catch i8* null
          filter [0 x i8*] zeroinitializer
  resume { i8*, i32 } %2

done:
  unreachable
}

declare extern_weak i32 @handler(...)

declare void @llvm.dbg.value(metadata, i64, metadata, metadata) #1

attributes #0 = { noinline nounwind alignstack=4 "flag" "key"="value" }
attributes #1 = { nounwind readnone }
attributes #2 = { nounwind }

!llvm.module.flags = !{!0}
!odd\20name = !{!1}
!none = !{}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !{!1, null, !"\FF", %list* @chain}
!2 = !{}
!3 = !{float 1.000000e+00}
!4 = !DILocalVariable(tag: DW_TAG_arg_variable, name: "v", arg: 0, scope: !5, file: !6, line: 2, type: !7, flags: DIFlagPublic | DIFlagArtificial | 65536)
!5 = !DISubprogram(name: "memory", scope: null, file: !6, isLocal: false, isDefinition: true, virtuality: DW_VIRTUALITY_virtual, isOptimized: false, function: void (i32*, ...)* @memory)
!6 = !DIFile(filename: "C:\5Cshader.hlsl", directory: "")
!7 = !DIDerivedType(tag: DW_TAG_typedef, name: "word", baseType: !8)
!8 = !DIBasicType(name: "int", size: 32, align: 32, encoding: DW_ATE_signed)
!9 = !DIExpression(DW_OP_deref, DW_OP_bit_piece, 0, 32)
!10 = !DILocation(line: 3, column: 7, scope: !5, inlinedAt: !11)
!11 = !DILocation(line: 0, scope: !5)
