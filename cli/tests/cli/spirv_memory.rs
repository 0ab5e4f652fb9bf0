//! The SPIR-V memory rules whose answer depends on more than one instruction.

use crate::support::{Scratch, assemble};

/// The rules that a library module breaks, one for each diagnostic.
fn broken_rules(settings: &str, rest: &str) -> Vec<String> {
    let scratch = Scratch::new();
    let head = "OpCapability Shader\nOpCapability Linkage";
    scratch.write("module.spv", assemble(&format!("{head}\n{settings}\nOpMemoryModel Logical GLSL450\n{rest}")));
    let reports = scratch.run(&["validate", "--format=json", "module.spv"]).json_lines();
    let diagnostics = reports[0]["diagnostics"].as_array().unwrap();
    diagnostics.iter().map(|found| found["rule"].as_str().unwrap().to_owned()).collect()
}

/// Passes a pointer into `%a` and one into `second`, through a variable and a call, to an `OpSelect`.
fn choice_between_a_and(second: &str) -> String {
    format!(
        "OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        %void = OpTypeVoid
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %true = OpConstantTrue %bool
        %zero = OpConstant %uint 0
        %block = OpTypeStruct %uint
        %to_block = OpTypePointer StorageBuffer %block
        %to_uint = OpTypePointer StorageBuffer %uint
        %to_pointer = OpTypePointer Function %to_uint
        %a = OpVariable %to_block StorageBuffer
        %b = OpVariable %to_block StorageBuffer
        %takes_nothing = OpTypeFunction %void
        %takes_two = OpTypeFunction %void %to_uint %to_uint
        %choose = OpFunction %void None %takes_two
        %left = OpFunctionParameter %to_uint
        %right = OpFunctionParameter %to_uint
        %body = OpLabel
        %chosen = OpSelect %to_uint %true %left %right
        %again = OpSelect %to_uint %true %chosen %left
        OpReturn
        OpFunctionEnd
        %caller = OpFunction %void None %takes_nothing
        %start = OpLabel
        %holder = OpVariable %to_pointer Function
        %first = OpAccessChain %to_uint %a %zero
        %second = OpAccessChain %to_uint {second} %zero
        OpStore %holder %second
        %held = OpLoad %to_uint %holder
        %call = OpFunctionCall %void %choose %first %held
        OpReturn
        OpFunctionEnd"
    )
}

#[test]
fn variable_pointers_are_followed_through_variables_and_calls() {
    let one_buffer = "OpCapability VariablePointersStorageBuffer";
    assert_eq!(broken_rules(one_buffer, &choice_between_a_and("%a")), [""; 0]);
    assert_eq!(broken_rules(one_buffer, &choice_between_a_and("%b")), ["variable-pointer-sources"]);
    assert_eq!(broken_rules("OpCapability VariablePointers", &choice_between_a_and("%b")), [""; 0]);
}

#[test]
fn a_type_with_countless_paths_to_its_parts_is_judged() {
    const LEVELS: usize = 100;
    let levels: String = (0..LEVELS).map(|at| format!("%t{} = OpTypeStruct %t{at} %t{at}\n", at + 1)).collect();
    let null_of = |leaf| broken_rules("", &format!("%t0 = {leaf}\n{levels}%null = OpConstantNull %t{LEVELS}"));
    assert_eq!(null_of("OpTypeBool"), [""; 0]);
    assert_eq!(null_of("OpTypeSampler"), ["constant-null-type"]);
}

#[test]
fn a_broken_type_hides_only_what_uses_it() {
    let declarations = "%uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %empty = OpTypeArray %uint %zero
        %follows = OpConstantComposite %empty %zero
        %independent = OpConstantTrue %uint";
    assert_eq!(broken_rules("", declarations), ["array-length", "constant-type"]);
}
