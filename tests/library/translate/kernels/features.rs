//! The rows of the table of features.

use spvdx::TranslateOptions;

use super::{Text, options};

fn without_extensions() -> TranslateOptions {
    options(|options| options.extensions = Some(Vec::new()))
}

#[test]
fn decoration_unique() {
    let source = Text::module(
        "define spir_kernel void @k(ptr addrspace(1) noalias readonly captures(none) align 8 %p, i8 signext %c) { ret void }",
    );
    let attributes =
        ["%p FuncParamAttr NoAlias", "%p FuncParamAttr NoCapture", "%p FuncParamAttr NoWrite", "%c FuncParamAttr Sext"];
    let ir = source.lowered().has(&attributes).has(&["%p Alignment 8"]).lifted();
    ir.has(&[
        "define…noalias…%p",
        "define…readonly…%p",
        "define…captures(none)…%p",
        "define…align 8…%p",
        "i8 signext %c",
    ]);
}

#[test]
fn capabilities() {
    let declared = |body: &str| {
        let Text(spirv) = Text::module(body).lowered();
        let settings = ["; Version: ", "OpCapability ", "OpExtension "];
        let words = spirv.lines().filter_map(|line| settings.iter().find_map(|it| line.trim().strip_prefix(it)));
        words.collect::<Vec<_>>().join(" ")
    };
    let storing = |ty: &str| {
        format!(
            "define spir_kernel void @k(ptr addrspace(1) %p, {ty} %x) {{ store {ty} %x, ptr addrspace(1) %p\n ret void }}"
        )
    };
    assert_eq!(declared(&storing("i32")), "1.0 Addresses Kernel");
    assert_eq!(declared(&storing("<8 x double>")), "1.0 Addresses Kernel Vector16 Float64");
    assert_eq!(declared(&storing("half")), "1.0 Addresses Kernel Float16");
    assert_eq!(
        declared("define i16 @f(i16 %x) { %y = add nsw i16 %x, 1\n ret i16 %y }"),
        "1.0 Addresses Linkage Kernel Int16"
    );
    let ballot = "declare <4 x i32> @_Z16sub_group_balloti(i32)
        define spir_kernel void @k(ptr addrspace(1) %p) { %b = call <4 x i32> @_Z16sub_group_balloti(i32 1)
        store <4 x i32> %b, ptr addrspace(1) %p\n ret void }";
    assert_eq!(declared(ballot), "1.3 Addresses Kernel GroupNonUniformBallot");
    Text::module(ballot).is_refused_with(&options(|it| it.env = "spv1.2".parse().ok()), "needs 1.3");
}

#[test]
fn work_group() {
    let ir = Text::of("valid/work-group.spv").lifted().has(&[
        "call spir_func i32 @_Z21work_group_reduce_mini(",
        "call spir_func i64 @_Z29work_group_scan_inclusive_maxm(",
        "call spir_func half @_Z29work_group_scan_exclusive_addDh(",
        "call spir_func double @_Z21work_group_reduce_maxd(",
        "call spir_func i32 @_Z20work_group_broadcastimmm(",
        "call spir_func i32 @_Z14work_group_alli(i32",
        "attributes…convergent",
    ]);
    ir.lowered().lacks(&["Import"]).has(&[
        "OpGroupSMin %uint %uint_2 Reduce",
        "OpGroupUMax %ulong %uint_2 InclusiveScan",
        "OpGroupFAdd %half %uint_2 ExclusiveScan",
        "OpGroupAny %bool %uint_2",
        "OpGroupBroadcast",
    ]);
}

#[test]
fn shuffle() {
    let source = Text::module(
        "declare <8 x float> @_Z7shuffleDv2_fDv8_j(<2 x float>, <8 x i32>)
        declare <2 x i8> @_Z8shuffle2Dv16_cS_Dv2_h(<16 x i8>, <16 x i8>, <2 x i8>)
        define <8 x float> @f(<2 x float> %x, <8 x i32> %m) {
          %y = call <8 x float> @_Z7shuffleDv2_fDv8_j(<2 x float> %x, <8 x i32> %m)\n ret <8 x float> %y }
        define <2 x i8> @g(<16 x i8> %x, <2 x i8> %m) {
          %y = call <2 x i8> @_Z8shuffle2Dv16_cS_Dv2_h(<16 x i8> %x, <16 x i8> %x, <2 x i8> %m)\n ret <2 x i8> %y }",
    );
    let spirv = source.lowered().has(&["OpExtInst %v8float…shuffle %x %m", "OpExtInst %v2uchar…shuffle2"]);
    spirv.lifted().has(&["call…@_Z7shuffleDv2_fDv8_j(", "call…@_Z8shuffle2Dv16_cS_Dv2_h("]);
}

#[test]
fn extinst_promotion() {
    let source = Text::module(
        "declare <4 x float> @_Z4fminDv4_ff(<4 x float>, float)
        declare i32 @_Z3miniii(i32, i32, i32)
        define i32 @_Z3maxii(i32 %a, i32 %b) { ret i32 %a }
        define <4 x float> @f(<4 x float> %x, float %y, i32 %n) {
          %least = call i32 @_Z3miniii(i32 %n, i32 %n, i32 %n)
          %most = call i32 @_Z3maxii(i32 %n, i32 %n)
          %z = call <4 x float> @_Z4fminDv4_ff(<4 x float> %x, float %y)\n ret <4 x float> %z }",
    );
    let spirv = source.lowered().has(&["OpCompositeConstruct %v4float %y %y %y %y", "OpExtInst %v4float…fmin"]);
    let spirv = spirv
        .has(&["OpFunctionCall %uint %_Z3miniii", "OpFunctionCall %uint %_Z3maxii"])
        .lacks(&["OpCompositeInsert", "s_m"]);
    spirv.lifted().has(&["call…@_Z4fminDv4_fS_("]);
}

#[test]
fn variadics() {
    let ir = Text::of("valid/variadics.spv").lifted().has(&["call spir_func i32 (ptr addrspace(2), ...) @printf("]);
    ir.lowered().has(&["OpExtInst %uint…printf"]);
    Text::module(
        "declare void @log(i32, ...)\n define void @f() { call void (i32, ...) @log(i32 1, i32 2)\n ret void }",
    )
    .is_refused("variadic functions");
}

#[test]
fn aggregates() {
    let source = Text::module(
        "define { i32, float } @f({ i32, float } %a, [2 x i64] %b, ptr addrspace(9) %g) {
          %c = call addrspace(9) { i32, float } %g([2 x i64] %b, { i32, float } %a)\n ret { i32, float } %c }",
    );
    let spirv =
        source.lowered().has(&["%a = OpFunctionParameter %_struct", "OpFunctionPointerCallINTEL %_struct…%b %a"]);
    spirv.lifted().has(&[
        "define…{ i32, float } @f({ i32, float } %a, [2 x i64] %b",
        "call…{ i32, float } %g([2 x i64] %b, { i32, float } %a)",
    ]);
    let ir = Text::of("valid/aggregates.spv").lifted().has(&["define…sret(%", "define…byval(%", "call…byval(%"]);
    ir.lowered().has(&["FuncParamAttr Sret", "FuncParamAttr ByVal"]);
}

#[test]
fn zero_length_arrays() {
    let ir = Text::of("valid/zero-length-arrays.spv").lifted().has(&["external addrspace(3) global [0 x float]"]);
    ir.lowered().has(&["OpTypeArray %float %uint_4294967295"]);
    Text::module("@tail = addrspace(1) global [0 x i32] zeroinitializer").is_refused("zero-length arrays");
    let source = Text::module(
        "@all = addrspace(1) global [4 x i32] zeroinitializer
        @third = addrspace(1) global ptr addrspace(1) getelementptr ([0 x i32], ptr addrspace(1) @all, i64 0, i64 2)
        define ptr @f(i64 %i) { %a = alloca [0 x i16]\n %p = getelementptr [0 x i16], ptr %a, i64 0, i64 %i\n ret ptr %p }",
    );
    source.lowered().has(&["OpSpecConstantOp…PtrAccessChain…%ulong_8", "OpIMul %ulong %i %ulong_2"]);
}

#[test]
fn int128() {
    let ir = Text::of("valid/int128.spv").lifted().has(&["mul i128…6364136223846793005"]);
    ir.lowered().has(&["OpTypeInt 128 0", "ArbitraryPrecisionIntegers"]);
    ir.lowered_with(&without_extensions())
        .has(&["OpLoad %v2ulong", "OpIMul %ulong"])
        .lacks(&["OpTypeInt 128", "OpExtension"]);
    let constant = Text::module("@big = addrspace(1) global i128 -18446744073709551616");
    constant.lowered().lifted().has(&["global i128 -18446744073709551616"]);
    constant.lowered_with(&without_extensions()).lifted().has(&["global <2 x i64> <i64 0, i64 -1>"]);
}

#[test]
fn function_pointers() {
    let ir = Text::of("valid/function-pointers.spv").lifted();
    let ir =
        ir.has(&["[2 x ptr addrspace(9)] [ptr addrspace(9) @", "define…addrspace(9)", "call…addrspace(9) float %"]);
    ir.lowered().has(&["OpConstantFunctionPointerINTEL %_ptr_CodeSectionINTEL", "OpFunctionPointerCallINTEL %float"]);
    ir.is_refused_with(&without_extensions(), "SPV_INTEL_function_pointers");
    Text::of("src/function-pointers.ll")
        .lowered()
        .has(&["OpFunctionPointerCallINTEL"])
        .lifted()
        .has(&["@apply(ptr @square"]);
}

#[test]
fn constant_inttoptr() {
    let ir = Text::of("valid/constant-inttoptr.spv").lifted().has(&["global ptr addrspace(1) inttoptr (i64 65536 to"]);
    ir.lowered().has(&["OpSpecConstantOp…ConvertUToPtr %ulong_65536", "OpStore…Volatile"]);
}

#[test]
fn unknown_intrinsics() {
    let source = Text::of("src/unknown-intrinsics.ll");
    let allowing = |prefix: &str| options(|options| options.unknown_intrinsics = vec![prefix.to_owned()]);
    source.is_refused("unknown intrinsic: llvm.vendor.read.clock");
    source.is_refused_with(&allowing("llvm.other"), "unknown intrinsic");
    let spirv =
        source.lowered_with(&allowing("llvm.vendor")).has(&["\"llvm.vendor.read.clock\" Import", "OpFunctionCall"]);
    spirv.lifted().has(&["call i64 @llvm.vendor.read.clock(i32 0)"]);
}

#[test]
fn fp16_vector_atomics() {
    let updates = ["fadd", "fsub", "fmin", "fmax"].map(|name| {
        format!("atomicrmw {name} ptr addrspace(1) %p, <2 x half> %x syncscope(\"workgroup\") acq_rel, align 4")
    });
    let source = Text::module(&format!(
        "define void @f(ptr addrspace(1) %p, <2 x half> %x) {{ {}\n ret void }}",
        updates.join("\n")
    ));
    let spirv = source.lowered().has(&[
        "SPV_NV_shader_atomic_fp16_vector",
        "OpAtomicFAddEXT %v2half",
        "OpFNegate",
        "OpAtomicFMinEXT",
    ]);
    spirv.lifted().has(&updates.each_ref().map(String::as_str));
}

#[test]
fn bfloat16() {
    let ir = Text::of("disputed/bfloat16.spv").lifted().has(&["fmul bfloat", "atomicrmw fadd…bfloat"]);
    ir.lowered()
        .has(&["OpTypeFloat 16 BFloat16KHR", "BFloat16ArithmeticINTEL", "AtomicBFloat16AddINTEL"])
        .lacks(&["Capability Float16"]);
    let source = Text::module(
        "declare bfloat @llvm.sqrt.bf16(bfloat)
        define i1 @f(bfloat %x) { %y = call bfloat @llvm.sqrt.bf16(bfloat %x)\n %z = fcmp olt bfloat %y, 1.5\n ret i1 %z }",
    );
    source
        .lowered()
        .has(&["OpExtInst…sqrt", "OpFOrdLessThan"])
        .lifted()
        .has(&["call…bfloat…sqrt", "fcmp olt bfloat…0xR3FC0"]);
}

#[test]
fn float_controls2() {
    let flags = ["fmul nnan ninf contract", "fadd reassoc nsz contract", "fdiv arcp float", "fadd float…0.0"];
    let spirv = Text::of("src/float-controls2.ll").lowered();
    Text::of("valid/float-controls2.spv").lifted().has(&[flags[0], "fadd fast"]).lowered().has(&["AllowTransform"]);
    spirv
        .has(&["SPV_KHR_float_controls2", "NotNaN|NotInf|AllowContract", "NSZ|AllowContract|AllowReassoc"])
        .lifted()
        .has(&flags);
    Text::of("src/float-controls2.ll")
        .lowered_with(&without_extensions())
        .has(&["NotNaN|NotInf"])
        .lacks(&["AllowContract"]);

    let source = Text::module(
        "@zeros = addrspace(1) global { i32, double } zeroinitializer
        define spir_kernel void @k(ptr addrspace(1) %p, float %x) { %y = fadd float %x, %x\n store float %y, ptr addrspace(1) %p\n ret void }
        !spirv.ExecutionMode = !{!0}\n !0 = !{ptr @k, i32 6028, float poison, i32 3}",
    );
    let spirv = source.lowered().has(&["OpExecutionModeId %k FPFastMathDefault %float %uint_3", "FPFastMathMode None"]);
    spirv.lifted().has(&["i32 6028, float poison, i32 3}", "fadd float"]);
}

#[test]
fn kernel_attributes() {
    let ir =
        Text::of("valid/kernel-attributes.spv").lifted().has(&["!max_work_group_size !", "!{i32 64, i32 4, i32 1}"]);
    ir.lowered().has(&["MaxWorkgroupSizeINTEL 64 4 1", "SPV_INTEL_kernel_attributes"]);
    let source = Text::module(
        "define spir_kernel void @k() !reqd_work_group_size !0 !vec_type_hint !1 { ret void }
        !0 = !{i32 8, i32 2}\n !1 = !{<4 x float> poison, i32 0}",
    );
    let spirv = source.lowered().has(&["LocalSize 8 2 1", "VecTypeHint 262149"]);
    spirv.lifted().has(&["!reqd_work_group_size", "!{i32 8, i32 2, i32 1}", "!{<4 x float> poison, i32 0}"]);
}

#[test]
fn amdgcn() {
    let ir = Text::of("valid/amdgcn-by-value.spv").lifted().has(&[
        "target triple = \"amdgcn-amd-amdhsa\"",
        "define amdgpu_kernel void @evaluate(ptr addrspace(4)…byref(%struct.Polynomial)",
        "alloca %struct.Polynomial…addrspace(5)",
        "call i32 @llvm.amdgcn.workitem.id.x()",
    ]);
    ir.lowered().has(&[
        "Generator…65535",
        "FuncParamAttr ByVal",
        "OpFunctionParameter %_ptr_UniformConstant_struct_Polynomial",
    ]);

    let source = Text(
        "target triple = \"spirv64-amd-amdhsa\"
        @llvm.embedded.module = private addrspace(1) constant [0 x i8] zeroinitializer
        define spir_func i1 @f(ptr addrspace(3) %p, float %x) addrspace(4) {
          %y = fadd reassoc float %x, %x\n %z = bitcast float %y to i32
          %old = atomicrmw add ptr addrspace(3) %p, i32 %z syncscope(\"device\") monotonic
          %is_null = icmp eq ptr addrspace(3) %p, null\n ret i1 %is_null }"
            .to_owned(),
    );
    let spirv = source.lowered().has(&["OpTypeArray %uchar %uint_1"]).lacks(&["SPV_KHR_float_controls2"]);
    spirv.lifted().has(&[
        "@llvm.embedded.module = …[0 x i8]",
        "atomicrmw add…syncscope(\"agent\")",
        "addrspacecast (ptr null to ptr addrspace(3))",
    ]);
}
