; One of everything that LLVM 17 can read, or that can be respelled for it.
source_filename = "everything.cl"
target datalayout = "e-p:64:64-p3:32:32-i64:64-v96:128-n8:16:32:64-P4-A5-G1"

%Pair = type { i32, <2 x half> }
%Hidden = type opaque
%0 = type <{ i8, %Pair }>

$shared = comdat nodeduplicate

@table = dso_local local_unnamed_addr addrspace(1) constant [2 x %Pair] [%Pair { i32 -1, <2 x half> <half 0xH3C00, half 0xH4000> }, %Pair poison], section "data", align 16, !dbg !10, !dbg !12, !note !40 #3
@shared = weak_odr hidden addrspace(3) global <4 x float> splat (float 1.500000e+00), no_sanitize_address, comdat
@second = internal unnamed_addr addrspace(1) global ptr addrspace(1) getelementptr inbounds nuw (i8, ptr addrspace(1) @table, i64 8)
@0 = private addrspace(1) externally_initialized global %0 undef
@brain = addrspace(1) global { bfloat, i128, [3 x i8] } { bfloat 0xR3F80, i128 -170141183460469231731687303715884105727, [3 x i8] c"a\22\00" }
@sum = addrspace(1) global i64 add (i64 ptrtoint (ptr addrspace(1) @table to i64), i64 1)
@outside = external thread_local(localexec) addrspace(1) global %Hidden
@image = external addrspace(1) global target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0)
@other = dso_local alias [2 x %Pair], ptr addrspace(1) @table

declare !note !40 spir_func noundef range(i32 -4, 9) i32 @attributes(ptr byval(%Pair) align 4 captures(none), ptr addrspace(1) noalias writable dereferenceable(8) initializes((0, 4), (8, 12)) captures(address_is_null, ret: address, provenance), float nofpclass(nan pinf), i128 range(i128 -1, 18446744073709551617)) addrspace(4) #1
declare void @result(ptr dead_on_unwind sret(%0), ptr byref(i64)) addrspace(4) memory(read, argmem: readwrite, errnomem: write) uwtable(sync)
declare noalias ptr @allocate(i64, i64 allocalign) addrspace(4) allockind("alloc,zeroed,aligned") allocsize(0) alignstack(16) vscale_range(1,4) uwtable
declare spir_func float @wave(float, ...) addrspace(4) #2
declare token @llvm.experimental.convergence.entry() addrspace(4)
declare token @llvm.experimental.convergence.loop() addrspace(4)
declare void @llvm.assume(i1) addrspace(4)

define spir_kernel void @main(ptr addrspace(1) noundef %out, i32 %count, <2 x float> %0) local_unnamed_addr addrspace(4) #0 !dbg !20 !kernel_arg_addr_space !41 !kernel_arg_type !42 !reqd_work_group_size !43 {
entry:
  %all = call addrspace(4) token @llvm.experimental.convergence.entry()
  %slot = alloca float, align 4, addrspace(5), !DIAssignID !30
    #dbg_assign(i1 poison, !22, !DIExpression(), !30, ptr addrspace(5) %slot, !DIExpression(), !25)
  %private = alloca %Pair, i32 %count, align 8
    #dbg_declare(ptr %private, !23, !DIExpression(DW_OP_LLVM_fragment, 0, 32), !25)
    #dbg_value(i32 %count, !21, !DIExpression(), !25)
  br label %loop, !dbg !25

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = phi nnan nsz float [ 1.000000e+00, %entry ], [ %y, %loop ]
    #dbg_label(!24, !26)
    #dbg_value(!DIArgList(i32 %i, i32 %next, i8 3), !21, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_LLVM_arg, 2, DW_OP_LLVM_convert, 32, DW_ATE_signed, DW_OP_mul, DW_OP_stack_value), !26)
  %each = call addrspace(4) token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %all) ]
    #dbg_value(float %y, !22, !DIExpression(), !26)
  %y = notail call fast spir_func addrspace(4) float (float, ...) @wave(float %x, i32 signext %i) [ "convergencectrl"(token %each) ], !dbg !26, !fpmath !44
  %next = add nuw nsw i32 %i, 1, !dbg !26
  %more = icmp samesign ult i32 %next, %count, !dbg !27
  br i1 %more, label %loop, label %1, !llvm.loop !31

1:
  call addrspace(4) void @llvm.assume(i1 true) [ "align"(ptr addrspace(1) %out, i64 4), "nonnull"(ptr addrspace(1) %out) ]
  %2 = fneg reassoc contract afn arcp ninf <2 x float> %0
  %3 = shufflevector <2 x float> %2, <2 x float> poison, <3 x i32> <i32 1, i32 poison, i32 0>
  %4 = freeze <3 x float> %3
  %5 = fptrunc nnan float %y to half
  %6 = select nsz i1 %more, half %5, half 0xH0000
  %7 = or disjoint i32 %i, 64
  %8 = zext nneg i32 %7 to i64
  %9 = trunc nuw nsw i64 %8 to i16
  %10 = uitofp nneg i16 %9 to bfloat
  %11 = lshr exact i32 %7, 1
  %12 = getelementptr nusw nuw %Pair, ptr addrspace(1) %out, <2 x i64> <i64 1, i64 2>, i32 1
  %13 = load atomic volatile float, ptr addrspace(1) %out syncscope("agent") acquire, align 4
  store atomic i32 %11, ptr addrspace(1) %out syncscope("workgroup") release, align 8
  %14 = atomicrmw fmax ptr addrspace(1) %out, float %13 syncscope("singlethread") monotonic, align 4
  %15 = atomicrmw volatile uinc_wrap ptr addrspace(1) %out, i32 7 seq_cst, align 16
  %16 = cmpxchg weak ptr addrspace(1) %out, ptr null, ptr %private syncscope("device") monotonic acquire, align 8
  %17 = load <2 x i8>, ptr addrspace(1) %out, align 2, !range !45
  fence syncscope("wavefront") acq_rel
  call void asm sideeffect "nop", "r"(i32 %i)
  switch i16 %9, label %"the end" [
    i16 -1, label %"the end"
  ]

"the end":
  ret void
}

attributes #0 = { convergent mustprogress norecurse nounwind memory(argmem: readwrite) "uniform-work-group-size"="true" }
attributes #1 = { nocallback nocreateundeforpoison nofree nosync willreturn memory(argmem: write) }
attributes #2 = { convergent }
attributes #3 = { "section-hint" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!46, !47}
!llvm.ident = !{!48}

!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, producer: "a compiler", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, enums: !{!4}, globals: !{!10, !12}, imports: !{!15}, macros: !{!16}, splitDebugInlining: false, nameTableKind: None, sysroot: "/")
!1 = !DIFile(filename: "everything.cl", directory: "src", checksumkind: CSK_MD5, checksum: "000102030405060708090a0b0c0d0e0f", source: "kernel")
!2 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed, flags: DIFlagLittleEndian)
!3 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !2, size: 64, dwarfAddressSpace: 0)
!4 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "Mode", file: !1, line: 1, baseType: !2, size: 32, flags: DIFlagEnumClass, elements: !{!DIEnumerator(name: "low", value: -5), !DIEnumerator(name: "high", value: 18446744073709551615, isUnsigned: true)})
!5 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Pair", scope: !14, file: !1, line: 2, size: 64, flags: DIFlagPublic | DIFlagTypePassByValue | DIFlagMultipleInheritance, elements: !{!6}, templateParams: !{!7, !8}, identifier: "_Pair")
!6 = !DIDerivedType(tag: DW_TAG_member, name: "first", scope: !5, file: !1, line: 3, baseType: !2, size: 3, offset: 5, flags: DIFlagBitField, extraData: i64 0)
!7 = !DITemplateTypeParameter(name: "T", type: !2, defaulted: true)
!8 = !DITemplateValueParameter(name: "N", type: !2, value: i32 2)
!9 = !DICompositeType(tag: DW_TAG_array_type, baseType: !5, size: 128, elements: !{!DISubrange(count: 2, lowerBound: 0), !DIGenericSubrange(count: 1, lowerBound: 0, stride: 4)}, rank: 2)
!10 = !DIGlobalVariableExpression(var: !11, expr: !DIExpression())
!11 = distinct !DIGlobalVariable(name: "table", scope: !14, file: !1, line: 5, type: !9, isLocal: false, isDefinition: true, align: 128)
!12 = !DIGlobalVariableExpression(var: !13, expr: !DIExpression(DW_OP_plus_uconst, 8))
!13 = distinct !DIGlobalVariable(name: "tail", scope: !DICommonBlock(scope: !20, declaration: null, name: "block"), file: !1, line: 6, type: !DIStringType(name: "text", size: 24), isLocal: true, isDefinition: true)
!14 = !DINamespace(name: "inner", scope: !DIModule(scope: null, name: "Module", includePath: "inc"), exportSymbols: true)
!15 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !0, entity: !14, file: !1, line: 7)
!16 = !DIMacroFile(file: !1, nodes: !{!DIMacro(type: DW_MACINFO_define, line: 1, name: "ONE", value: "1")})
!20 = distinct !DISubprogram(name: "main", scope: !1, file: !1, line: 9, type: !DISubroutineType(cc: DW_CC_LLVM_DeviceKernel, types: !{null, !3, !2}), scopeLine: 10, thisAdjustment: -8, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !{!21, !24}, keyInstructions: true)
!21 = !DILocalVariable(name: "count", arg: 2, scope: !20, file: !1, line: 9, type: !2)
!22 = !DILocalVariable(name: "y", scope: !28, file: !1, line: 11, type: !2, align: 32)
!23 = !DILocalVariable(name: "pair", scope: !20, file: !1, line: 12, type: !5)
!24 = !DILabel(scope: !20, name: "again", file: !1, line: 13, column: 1, isArtificial: true)
!25 = !DILocation(line: 10, scope: !20)
!26 = !DILocation(line: 14, column: 3, scope: !DILexicalBlockFile(scope: !28, file: !1, discriminator: 2))
!27 = !DILocation(line: 15, column: 4, scope: !28, inlinedAt: !29, isImplicitCode: true, atomGroup: 1, atomRank: 2)
!28 = distinct !DILexicalBlock(scope: !20, file: !1, line: 11, column: 2)
!29 = distinct !DILocation(line: 16, scope: !20)
!30 = distinct !DIAssignID()
!31 = distinct !{!31, !26, !{!"llvm.loop.mustprogress"}}
!40 = !{!"note", ptr addrspace(1) @sum, null}
!41 = !{i32 1, i32 0, i32 0}
!42 = !{!"int*", !"int", !"float2"}
!43 = !{i32 8, i32 4, i32 1}
!44 = !{float 2.500000e+00}
!45 = !{i8 0, i8 4}
!46 = !{i32 2, !"Debug Info Version", i32 3}
!47 = !{i32 7, !"Dwarf Version", i32 5}
!48 = !{!"a compiler"}
