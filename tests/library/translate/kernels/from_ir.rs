//! What LLVM IR can say and a kernel's SPIR-V cannot, or only in another way.

use super::{Text, options};

fn for_amdgcn(body: &str) -> Text {
    Text(format!("target triple = \"spirv64-amd-amdhsa\"\n{body}"))
}

#[test]
fn an_indirect_call_still_passes_its_argument_by_value() {
    let source = Text::module(
        "@table = addrspace(1) global [2 x ptr] [ptr @copies, ptr @plain]
        define void @copies(ptr byval([4 x i32]) %a) { store i32 1, ptr %a\n ret void }
        define void @plain(ptr %a) { ret void }",
    );
    source.lowered().lifted().has(&[
        "[ptr @copies.indirect, ptr @plain]",
        "define linkonce_odr…@copies.indirect(ptr %0)",
        "call…@copies(ptr byval([4 x i32]) %0)",
    ]);
}

#[test]
fn an_argument_by_value_keeps_its_size() {
    let source = Text::module("define spir_kernel void @k(ptr byval({ i64, i32, [0 x i32] }) %a) { ret void }");
    source.lowered().lifted().has(&["byval([2 x i64])"]);
    let source = for_amdgcn("define void @f(ptr byval({ ptr addrspace(3), i32 }) %a) addrspace(4) { ret void }");
    source.lowered().lifted().has(&["byval(<{ <{ ptr addrspace(3), [1 x i32] }>, i32, [1 x i32] }>)"]);
}

#[test]
fn what_the_host_sets_is_not_taken_for_its_initialiser() {
    let source = for_amdgcn("@table = addrspace(1) externally_initialized constant [4 x float] zeroinitializer");
    source.lowered().lacks(&["OpDecorate %table Constant"]).lifted().has(&["externally_initialized global"]);
}

#[test]
fn an_intrinsic_of_amdgcn_gets_its_flat_pointer() {
    let source = for_amdgcn(
        "define i1 @f(ptr addrspace(4) %p) addrspace(4) { %q = addrspacecast ptr addrspace(4) %p to ptr
          call addrspace(4) void asm sideeffect \"\", \"*m\"(ptr addrspace(4) elementtype(i32) %p)
          %a = call addrspace(4) i1 @llvm.amdgcn.is.shared(ptr %q)\n ret i1 %a }
        declare i1 @llvm.amdgcn.is.shared(ptr) addrspace(4)",
    );
    source.lowered().lifted().has(&["call i1 @llvm.amdgcn.is.shared(ptr %p)", "asm…(ptr elementtype(i8) %p)"]);
}

#[test]
fn what_would_outgrow_its_bytes_is_an_integer_in_memory() {
    let narrow = Text(
        "target datalayout = \"e-p3:32:32-p5:32:32-i64:64-A5\"\n target triple = \"amdgcn-amd-amdhsa\"
        define void @f(ptr addrspace(1) %to, ptr addrspace(3) %p) { store ptr addrspace(3) %p, ptr addrspace(1) %to
          ret void }"
            .to_owned(),
    );
    narrow.lowered().has(&["OpConvertPtrToU %uint %p"]);
    let packed = Text::module(
        "@bits = addrspace(1) global <4 x i1> <i1 true, i1 false, i1 true, i1 true>
        define <8 x i1> @f(ptr %p) { %a = load <8 x i1>, ptr %p\n ret <8 x i1> %a }",
    );
    packed.lowered().has(&["OpVariable…%uchar_13", "OpLoad %uchar %p"]);
}

#[test]
fn globals_of_the_default_and_the_generic_space_are_in_global_memory() {
    let globals = "@own = global [4 x i32] zeroinitializer\n @any = addrspace(4) global i32 5\n";
    let source = Text::module(&format!(
        "{globals} define void @f(i64 %i) {{ %p = getelementptr i32, ptr @own, i64 %i
          %a = load i32, ptr addrspace(4) @any\n store i32 %a, ptr %p\n ret void }}"
    ));
    source.lowered().has(&["%own = OpVariable…CrossWorkgroup", "%any = OpVariable…CrossWorkgroup", "PtrCastToGeneric"]);
    Text::module(&format!("{globals} define ptr @f() {{ ret ptr @own }}")).is_refused("whose address escapes");
}

#[test]
fn a_vector_of_pointers_is_an_array() {
    let source = Text::module(
        "define <2 x i64> @f(<2 x ptr> %a, <2 x ptr> %b) { %c = icmp ult <2 x ptr> %a, %b
          %d = select <2 x i1> %c, <2 x ptr> %a, <2 x ptr> %b\n %e = ptrtoint <2 x ptr> %d to <2 x i64>\n ret <2 x i64> %e }",
    );
    source.lowered().has(&["OpTypeArray %_ptr_Function_uchar %uint_2", "OpSelect %_ptr_Function_uchar"]);
}

#[test]
fn a_namesake_with_other_signs_is_an_ordinary_function() {
    let source = Text::module(
        "declare i32 @_Z3minij(i32, i32)\n declare i32 @_Z3max4SideS_(i32, i32)
        define i32 @f(i32 %a) { %b = call i32 @_Z3minij(i32 %a, i32 1)\n %c = call i32 @_Z3max4SideS_(i32 %a, i32 %b)
          ret i32 %c }",
    );
    source.lowered().has(&["\"_Z3minij\" Import", "\"_Z3max4SideS_\" Import"]).lacks(&["OpExtInst"]);
}

#[test]
fn rounding_modes_are_kept_or_refused() {
    let call = |call: &str| {
        Text::module(&format!("define float @f(double %d, float %x) {{ %a = call float @llvm.{call}\n ret float %a }}"))
    };
    let sum = |mode| {
        call(&format!(
            "experimental.constrained.fadd.f32(float %x, float %x, metadata !\"round.{mode}\", metadata !\"fpexcept.strict\")"
        ))
    };
    sum("dynamic").lowered().has(&["OpFAdd %float %x %x"]);
    sum("upward").is_refused("rounding modes");
    call("fptrunc.round.f32.f64(double %d, metadata !\"round.downward\")").lowered().has(&["FPRoundingMode RTN"]);
}

#[test]
fn the_intrinsics_for_work_items_are_built_ins() {
    let source = Text::module("define i64 @f() { %a = call i64 @llvm.spv.global.size.i64(i32 1)\n ret i64 %a }");
    source.lowered().lifted().has(&["@_Z15get_global_sizej(i32 1)"]);
}

#[test]
fn ir_without_a_triple_takes_the_given_one() {
    let source = Text("define spir_kernel void @k(ptr addrspace(1) %p) { ret void }".to_owned());
    let narrow = options(|options| options.triple = Some("spirv32-unknown-unknown".to_owned()));
    source.lowered_with(&narrow).has(&["Physical32"]);
}

#[test]
fn what_spirv_lacks_is_refused_by_name() {
    let cases = [
        ("module asm \"nop\"", "assembly outside functions"),
        ("@own = thread_local addrspace(1) global i32 0", "thread-local variables"),
        (
            "define void @f(ptr %p, <2 x bfloat> %a) { atomicrmw fadd ptr %p, <2 x bfloat> %a monotonic\n ret void }",
            "atomic",
        ),
        ("define spir_kernel void @k() !reqd_work_group_size !0 { ret void }\n !0 = !{i32 0}", "is empty"),
        (
            "define <2 x float> @f() { %a = call <2 x float> @llvm.spv.unpackhalf2x16.v2f32(i32 1)\n ret <2 x float> %a }",
            "shader operations in a kernel",
        ),
    ];
    cases.into_iter().for_each(|(body, name)| Text::module(body).is_refused(name));
}

#[test]
fn a_wide_exponent_saturates() {
    let source = Text::module(
        "define <2 x float> @f(<2 x float> %x, <2 x i64> %n) {
          %a = call <2 x float> @llvm.ldexp(<2 x float> %x, <2 x i64> %n)\n ret <2 x float> %a }",
    );
    source.lowered().has(&["OpSLessThan", "2147483648", "2147483647", "OpSelect", "ldexp %x"]);
    let ir = "define <2 x float> @f(<2 x float> %x) { %a = call <2 x float> @llvm.ldexp(<2 x float> %x, i33 1)\n ret <2 x float> %a }";
    let again = spvdx::translate(ir.as_bytes(), spvdx::Target::Llvm, &Default::default()).unwrap().bytes;
    assert!(String::from_utf8(again).unwrap().contains("<i32 2147483647, i32 2147483647>"));
    spvdx::translate(ir.replace("<2 x", "<1 x").as_bytes(), spvdx::Target::Llvm, &Default::default()).unwrap();
}

#[test]
fn a_volatile_access_to_an_odd_integer_stays_one_access() {
    let copy = |ty: &str| {
        Text::module(&format!(
            "define void @f(ptr %p, ptr %q) {{ %a = load volatile {ty}, ptr %p, align 2
              store volatile {ty} %a, ptr %q, align 2\n ret void }}"
        ))
    };
    for (ty, whole) in [("<2 x i1>", "i8"), ("i12", "i16"), ("i31", "i32"), ("i57", "i64")] {
        let lifted = copy(ty).lowered().lifted();
        assert_eq!(lifted.0.matches(" volatile ").count(), 2, "{ty}");
        lifted.has(&[&format!("load volatile {whole}, …align 2"), &format!("store volatile {whole} …align 2")]);
    }
    copy("i24").is_refused("odd widths in memory");
}

#[test]
fn an_abort_needs_only_its_message() {
    let source = Text::module(
        "define spir_kernel void @k(i32 %why) { call void @__spirv_AbortKHR(i32 %why)\n ret void }
        declare void @__spirv_AbortKHR(i32)",
    );
    source.lowered().has(&["OpAbortKHR %uint %why"]);
}

#[test]
fn an_instruction_with_other_arguments_is_refused_and_not_invalid() {
    let source = Text::module(
        "define spir_kernel void @k() { call void @__spirv_ControlBarrier(i32 2)\n ret void }
        declare void @__spirv_ControlBarrier(i32)",
    );
    source.is_refused("arguments that the instruction does not take: __spirv_ControlBarrier");
}

#[test]
fn a_local_variable_that_is_not_writable_gets_the_version_for_it() {
    let source = Text::module(
        "define i32 @f() { %p = alloca i32, !spirv.Decorations !0\n %a = load volatile i32, ptr %p\n ret i32 %a }
        !0 = !{!1}\n !1 = !{i32 24}",
    );
    source.lowered().has(&["Version: 1.4", "OpDecorate %p NonWritable"]);
}

#[test]
fn what_a_version_of_opencl_lacks_is_refused() {
    let kernel = Text::module(
        "define spir_func void @f(ptr addrspace(4) %p) {\n store i32 1, ptr addrspace(4) %p\n ret void\n}",
    );
    kernel.is_refused_with(&options(|it| it.env = "opencl1.2".parse().ok()), "GenericPointer");
}
