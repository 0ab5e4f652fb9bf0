//! What a kernel's LLVM IR would compute or link differently if SPIR-V's instructions were only copied.

use spvdx::{Target, TranslateError, TranslateOptions};

use super::{Text, options};

/// The kernel `k`, whose parameter `%p` has the type `%parameter`. The declarations may end in other functions.
fn kernel(annotations: &str, declarations: &str, code: &str) -> Text {
    Text(format!(
        "; SPIR-V\n; Version: 1.3
        OpCapability Addresses\n OpCapability Kernel\n OpCapability Linkage\n OpCapability Int64\n OpCapability Int8
        OpCapability Groups\n OpCapability Vector16\n OpMemoryModel Physical64 OpenCL\n OpEntryPoint Kernel %k \"k\"
        {annotations}
        %void = OpTypeVoid\n %byte = OpTypeInt 8 0\n %int = OpTypeInt 32 0\n %long = OpTypeInt 64 0
        %one = OpConstant %int 1\n %two = OpConstant %int 2\n %local = OpTypePointer Workgroup %int
        {}
        %k = OpFunction %void None %type\n %p = OpFunctionParameter %parameter\n %entry = OpLabel
        {code}\n OpReturn\n OpFunctionEnd",
        declarations.replacen(";;", "\n%type = OpTypeFunction %void %parameter\n", 1)
    ))
}

fn amdgcn() -> TranslateOptions {
    options(|options| options.triple = Some("amdgcn-amd-amdhsa".to_owned()))
}

#[track_caller]
fn is_refused(source: &Text, name: &str) {
    let outcome = spvdx::translate(&source.bytes(), Target::Llvm, &TranslateOptions::default()).map(drop);
    assert!(
        matches!(&outcome, Err(TranslateError::Unsupported { feature, .. }) if feature.contains(name)),
        "{outcome:?}"
    );
}

#[test]
fn an_argument_by_value_keeps_its_padding_and_its_alignment() {
    let types = "%S = OpTypeStruct %byte %local %long\n %parameter = OpTypePointer Function %S ;;";
    let source = kernel("OpDecorate %p FuncParamAttr ByVal", types, "");
    source.lifted_with(&amdgcn()).has(&["align 8 byref(<{", "alloca <{…align 8", "call…@llvm.memcpy…i64 24"]);
}

#[test]
fn a_null_pointer_within_a_null_struct_is_that_of_amdgcn() {
    let types = "%pair = OpTypeArray %local %two\n %S = OpTypeStruct %int %pair
        %parameter = OpTypePointer CrossWorkgroup %S\n %null = OpConstantNull %S
        %g = OpVariable %parameter CrossWorkgroup %null ;;";
    let lifted = kernel("", types, "OpStore %p %null\n OpCopyMemory %p %g").lifted_with(&amdgcn());
    let null = "addrspacecast (ptr null to ptr addrspace(3))";
    lifted.has(&[&format!("global…{null}…{null}…align 8"), &format!("extractvalue…{null}")]);
}

#[test]
fn a_packed_struct_is_not_aligned() {
    let types = "%S = OpTypeStruct %int %long\n %parameter = OpTypePointer CrossWorkgroup %S ;;";
    kernel("OpDecorate %S CPacked", types, "%s = OpLoad %S %p Volatile").lifted().has(&["load…align 1"]);
}

#[test]
fn a_conversion_of_a_specialisation_constant_saturates_or_is_refused() {
    let source = |initialiser: &str| {
        let constants = format!(
            "%wide = OpSpecConstant %int 300\n %narrow = OpSpecConstantOp %byte UConvert %wide
            %parameter = OpTypePointer CrossWorkgroup %byte\n %g = OpVariable %parameter CrossWorkgroup {initialiser} ;;"
        );
        kernel("OpDecorate %narrow SaturatedConversion", &constants, "OpStore %g %narrow")
    };
    source("").lifted().has(&["convert_uchar_sat"]);
    is_refused(&source("%narrow"), "only a driver can compute");
}

#[test]
fn a_constant_in_a_group_size_is_fixed_in_the_code_too() {
    let source = kernel(
        "OpExecutionModeId %k LocalSizeId %size %one %one\n OpDecorate %size SpecId 3",
        "%size = OpSpecConstant %int 8\n %parameter = OpTypePointer CrossWorkgroup %int ;;",
        "OpStore %p %size",
    );
    source.lifted().has(&["store i32 8", "i32 8, i32 1, i32 1"]);
    let warnings = spvdx::translate(&source.bytes(), Target::Llvm, &TranslateOptions::default()).unwrap().warnings;
    assert!(warnings[0].contains("constant 3 is fixed"), "{warnings:?}");
}

#[test]
fn carries_and_wide_products_are_plain_arithmetic() {
    let code =
        ["IAddCarry", "ISubBorrow", "UMulExtended", "SMulExtended"].map(|it| format!("%{it} = Op{it} %S %x %two\n"));
    let types = "%S = OpTypeStruct %int %int\n %parameter = OpTypePointer CrossWorkgroup %int ;;";
    let lifted = kernel("OpName %x \"x\"", types, &format!("%x = OpLoad %int %p\n {}", code.concat())).lifted();
    let expected = ["add i32 %x, 2", "sub i32 %x, 2", "icmp ult i32 %x, 2", "mul_hijj(i32 %x", "mul_hiii(i32 %x"];
    lifted.has(&expected).lacks(&["__spirv"]);
}

#[test]
fn imports_of_one_name_are_one_symbol() {
    let source = |second: &str, arguments: &str, parameter: &str| {
        kernel(
            "OpDecorate %f LinkageAttributes \"far\" Import\n OpDecorate %g LinkageAttributes \"far\" Import",
            &format!(
                "%parameter = OpTypePointer CrossWorkgroup %int ;; %plain = OpTypeFunction %void
                %f = OpFunction %void None %plain\n OpFunctionEnd
                %g = OpFunction %void None {second}\n {parameter}\n OpFunctionEnd"
            ),
            &format!("%a = OpFunctionCall %void %f\n %b = OpFunctionCall %void %g {arguments}"),
        )
    };
    assert_eq!(source("%plain", "", "").lifted().lacks(&["@far.1"]).0.matches("call spir_func void @far()").count(), 2);
    is_refused(&source("%type", "%p", "%q = OpFunctionParameter %parameter"), "linked as far");
}

#[test]
fn an_overload_that_opencl_lacks_is_a_call_of_the_instruction() {
    let types = "%float = OpTypeFloat 32\n %parameter = OpTypeVector %float 8\n %small = OpConstant %byte 1 ;;";
    let code =
        "%a = OpDot %float %p %p\n %b = OpGroupIAdd %byte %two Reduce %small\n %c = OpGroupIAdd %int %two Reduce %one";
    kernel("", types, code).lifted().has(&["__spirv_Dot", "__spirv_GroupIAddiic", "work_group_reduce_addi"]);
}
