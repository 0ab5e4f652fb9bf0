; One of each thing that LLVM 3.7 has, valid by its verifier.
target datalayout = "e-p:32:32"
target triple = "dxil-ms-dx"
module asm "nop"

%Node = type { i32, %Link*, [2 x %Node*] }
%Link = type <{ %Node, i8 }>
%Hidden = type opaque

$group = comdat largest

@shared = weak_odr hidden thread_local(initialexec) unnamed_addr global i32 -5, section "data", comdat($group), align 16
@imported = external dllimport global i32
@hidden = external addrspace(2) externally_initialized constant %Hidden
@list = internal global %Node { i32 1, %Link* null, [2 x %Node*] [%Node* @list, %Node* undef] }
@"odd name\FF" = private constant [3 x i8] c"ab\00"
@bytes = constant [3 x i8] c"\00\FF\00"
@numbers = constant { [2 x i16], <2 x float>, [2 x double], [2 x i64] } { [2 x i16] [i16 1, i16 -1], <2 x float> <float 1.0, float -0.0>, [2 x double] [double 0.5, double 0.0], [2 x i64] zeroinitializer }
@wide = constant { i128, i64, i1, half, x86_fp80, fp128, ppc_fp128 } { i128 -18446744073709551617, i64 -9223372036854775808, i1 true, half 0xH3C00, x86_fp80 0xK4000C000000000000001, fp128 0xL00000000000000014000000000000000, ppc_fp128 0xM40000000000000000000000000000000 }
@mmx = external global x86_mmx
@sum = constant i32 add nsw (i32 ptrtoint (i32* @shared to i32), i32 1)
@member = constant %Link** getelementptr inbounds (%Node, %Node* @list, i32 0, i32 1)
@choice = constant i32 select (i1 icmp ult (i32 ptrtoint (i32* @shared to i32), i32 9), i32 1, i32 2)
@lane = constant i32 extractelement (<2 x i32> <i32 1, i32 2>, i32 ptrtoint (i32* @shared to i32))
@lanes = constant <2 x i32> insertelement (<2 x i32> <i32 1, i32 2>, i32 3, i32 ptrtoint (i32* @shared to i32))
@target = constant i8* blockaddress(@flow, %done)
@llvm.used = appending global [1 x i8*] [i8* bitcast (i32* @shared to i8*)]
@other = internal alias i32* @shared

declare signext i8 @print(i8* nocapture dereferenceable(4), ...) #0
declare i32 @catch()
declare void @llvm.memset.p0i8.i64(i8* nocapture, i8, i64, i32, i1) nounwind
declare void @llvm.dbg.value(metadata, i64, metadata, metadata) nounwind readnone

define fastcc i32 @flow(i32 %limit) align 8 gc "shadow-stack" prefix i32 1 prologue i8 2 personality i32 ()* @catch !prof !3 {
entry:
  br label %loop
late:
  %twice = shl i32 %result, 1
  %more = icmp sgt i32 %twice, %limit
  br i1 %more, label %away, label %never
loop:
  %count = phi i32 [ %sum, %loop ], [ 0, %entry ]
  %sum = add nuw nsw i32 %count, 1, !first !0, !second !0
  switch i32 %sum, label %loop [ i32 3, label %done  i32 -7, label %done ]
done:
  %same = phi i32 [ 1, %loop ], [ 1, %loop ]
  %result = invoke i32 @catch() to label %fine unwind label %pad
fine:
  indirectbr i8* blockaddress(@flow, %late), [label %late]
pad:
  %thrown = landingpad { i8*, i32 } cleanup catch i32* @shared filter [1 x i32*] [i32* @imported]
  resume { i8*, i32 } %thrown
away:
  ret i32 %result
never:
  unreachable
}

define void @arithmetic(i32 %x, float %y, <2 x float> %v, i32* %p) noinline optnone {
  %1 = sub i32 %x, 1
  %2 = mul nsw i32 %x, 2
  %3 = udiv exact i32 %x, 3
  %4 = sdiv i32 %x, 4
  %5 = urem i32 %x, 5
  %6 = srem i32 %x, 6
  %7 = lshr exact i32 %x, 7
  %8 = ashr i32 %x, 8
  %9 = and i32 %x, 9
  %10 = or i32 %x, 10
  %11 = xor i32 %x, 11
  %12 = fadd fast float %y, 1.0
  %13 = fsub nnan nsz float %y, 2.0
  %14 = fmul <2 x float> %v, %v
  %15 = fdiv arcp float %y, 3.0, !fpmath !1
  %16 = frem ninf float %y, 0.0
  %17 = trunc i32 %x to i8
  %18 = zext i32 %x to i64
  %19 = sext i32 %x to i64
  %20 = fptoui float %y to i32
  %21 = fptosi float %y to i32
  %22 = uitofp i32 %x to float
  %23 = sitofp i32 %x to float
  %24 = fptrunc float %y to half
  %25 = fpext float %y to double
  %26 = ptrtoint i32* %p to i32
  %27 = inttoptr i32 %x to i8*
  %28 = bitcast <2 x float> %v to i64
  %29 = addrspacecast i32* %p to i32 addrspace(3)*
  %30 = fcmp fast olt <2 x float> %v, zeroinitializer
  %31 = select <2 x i1> %30, <2 x float> %v, <2 x float> undef
  %32 = extractelement <2 x float> %v, i32 %x
  %33 = insertelement <2 x float> %v, float %y, i64 1
  %34 = shufflevector <2 x float> %v, <2 x float> %v, <3 x i32> <i32 0, i32 undef, i32 3>
  %35 = insertvalue { i32, [2 x float] } undef, float %y, 1, 1
  %36 = extractvalue { i32, [2 x float] } %35, 1
  ret void
}

define i32 @memory(i32* %p, i8* %raw) {
  %local = alloca %Node, i32 2, align 8
  %field = getelementptr %Node, %Node* %local, i32 1, i32 2, i64 1
  %node = load volatile %Node*, %Node** %field, !nonnull !0
  %value = load atomic i32, i32* %p singlethread acquire, align 4, !range !2
  store i32 %value, i32* %p, align 4
  store atomic volatile i32 0, i32* %p seq_cst, align 4
  %old = atomicrmw volatile umax i32* %p, i32 %value monotonic
  %swapped = cmpxchg weak i32* %p, i32 %old, i32 1 seq_cst acquire
  fence singlethread acq_rel
  %next = va_arg i8* %raw, float
  %printed = tail call signext i8 (i8*, ...) @print(i8* nonnull %raw, float %next, i32 inreg 1) #0
  call void asm sideeffect inteldialect "nop", "r"(i32 1)
  call void @llvm.memset.p0i8.i64(i8* %raw, i8 0, i64 4, i32 4, i1 false), !dbg !30
  call void @llvm.dbg.value(metadata i32 %old, i64 0, metadata !24, metadata !25), !dbg !30
  %inlined = add i32 %old, 1, !dbg !31
  %again = musttail call i32 @memory(i32* %p, i8* %raw)
  ret i32 %again
}

attributes #0 = { nounwind alignstack=8 "flag" "key"="value" }

!llvm.module.flags = !{!4, !5, !6}
!llvm.dbg.cu = !{!10}
!others = !{!8, !26, !27, !28, !29}

!0 = !{}
!1 = !{float 2.500000e+00}
!2 = !{i32 0, i32 4, i32 8, i32 16}
!3 = !{!"function_entry_count", i64 7}
!4 = !{i32 2, !"Debug Info Version", i32 3}
!5 = !{i32 1, !"PIC Level", i32 2}
!6 = !{i32 3, !"needs", !7}
!7 = !{!"PIC Level", i32 2}
!8 = distinct !{!8, null, !"with a \00", i32* @shared}
!9 = !DIFile(filename: "a.hlsl", directory: "src")
!10 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !9, producer: "test", isOptimized: true, flags: "-O", runtimeVersion: 1, splitDebugFilename: "a.dwo", emissionKind: 1, enums: !{!12}, retainedTypes: !{!13}, subprograms: !{!20}, globals: !{!19}, imports: !{!18}, dwoId: 4000000000)
!11 = !DIBasicType(name: "int", size: 32, align: 16, encoding: DW_ATE_signed)
!12 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "E", elements: !{!DIEnumerator(name: "A", value: -3)})
!13 = !DICompositeType(tag: DW_TAG_structure_type, name: "Pair", scope: !17, file: !9, line: 2, size: 64, align: 32, offset: 8, flags: DIFlagFwdDecl, elements: !{!14}, templateParams: !{!15, !16}, identifier: "_Pair")
!14 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !13, file: !9, line: 3, baseType: !"_Pair", size: 32, align: 16, offset: 64, flags: DIFlagPublic, extraData: i32 1)
!15 = !DITemplateTypeParameter(name: "T", type: !11)
!16 = !DITemplateValueParameter(name: "N", type: !11, value: i32 4)
!17 = !DINamespace(name: "space", scope: null, file: !9, line: 1)
!18 = !DIImportedEntity(tag: DW_TAG_imported_module, name: "used", scope: !10, entity: !17, line: 4)
!19 = !DIGlobalVariable(name: "shared", linkageName: "_shared", scope: !10, file: !9, line: 5, type: !11, isLocal: false, isDefinition: true, variable: i32* @shared, declaration: !14)
!20 = !DISubprogram(name: "memory", linkageName: "_memory", scope: !9, file: !9, line: 6, type: !21, isLocal: false, isDefinition: true, scopeLine: 7, containingType: !13, virtuality: DW_VIRTUALITY_virtual, virtualIndex: 3, flags: DIFlagPrototyped, isOptimized: true, function: i32 (i32*, i8*)* @memory, variables: !{!24})
!21 = !DISubroutineType(types: !{null, !11})
!22 = distinct !DILexicalBlock(scope: !20, file: !9, line: 8, column: 2)
!23 = !DILexicalBlockFile(scope: !22, file: !9, discriminator: 1)
!24 = !DILocalVariable(tag: DW_TAG_arg_variable, name: "old", arg: 1, scope: !22, file: !9, line: 9, type: !11)
!25 = !DIExpression(DW_OP_bit_piece, 0, 16)
!26 = !DISubrange(count: -1, lowerBound: -2)
!27 = !DIObjCProperty(name: "property", file: !9, line: 10, setter: "access", getter: "access", attributes: 1, type: !11)
!28 = !DIModule(scope: null, name: "module", configMacros: "-DA", includePath: "include", isysroot: "root")
!29 = !GenericDINode(tag: DW_TAG_label, header: "header", operands: {!11, null})
!30 = !DILocation(line: 11, column: 3, scope: !23)
!31 = !DILocation(line: 20, scope: !33, inlinedAt: !32)
!32 = distinct !DILocation(line: 12, column: 4, scope: !20)
!33 = !DISubprogram(name: "inlined", scope: null, isLocal: true, isDefinition: true)
