//! Generates a valid compute shader of any size, from functions with arithmetic, a selection, a loop and a call.

use std::fmt::Write;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use anyhow::Result;

pub const HEAD: &str = "OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main \"main\" %buffer
OpExecutionMode %main LocalSize 64 1 1
OpDecorate %floats ArrayStride 4
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%floats = OpTypeRuntimeArray %float
%block = OpTypeStruct %floats
%block_pointer = OpTypePointer StorageBuffer %block
%float_pointer = OpTypePointer StorageBuffer %float
%buffer = OpVariable %block_pointer StorageBuffer
%entry_type = OpTypeFunction %void
%function_type = OpTypeFunction %float %float
";
/// A function. `$` stands for its number, and each `@` for a run of arithmetic from one value to another.
const FUNCTION: &str = "%f$ = OpFunction %float None %function_type
%x$ = OpFunctionParameter %float
%entry$ = OpLabel
@ x a
%less$ = OpFOrdLessThan %bool %a$ %x$
OpSelectionMerge %join$ None
OpBranchConditional %less$ %then$ %join$
%then$ = OpLabel
@ a b
OpBranch %join$
%join$ = OpLabel
%c$ = OpPhi %float %a$ %entry$ %b$ %then$
OpBranch %loop$
%loop$ = OpLabel
%i$ = OpPhi %uint %u0 %join$ %next$ %body$
%sum$ = OpPhi %float %c$ %join$ %total$ %body$
%more$ = OpULessThan %bool %i$ %u8
OpLoopMerge %exit$ %body$ None
OpBranchConditional %more$ %body$ %exit$
%body$ = OpLabel
%place$ = OpAccessChain %float_pointer %buffer %u0 %i$
%item$ = OpLoad %float %place$
@ item d
%total$ = OpFAdd %float %sum$ %d$
OpStore %place$ %total$
%next$ = OpIAdd %uint %i$ %u1
OpBranch %loop$
%exit$ = OpLabel
OpReturnValue %sum$
OpFunctionEnd";
const OPERATIONS: [&str; 4] = ["OpFAdd", "OpFSub", "OpFMul", "OpFDiv"];
const CONSTANTS: usize = 64;
const RUN_LENGTH: usize = 24;

/// The text of a module with so many functions of about a hundred instructions, and no debug names.
pub fn text(functions: usize) -> String {
    let mut out = HEAD.to_owned();
    for value in 0..CONSTANTS {
        let _ = writeln!(out, "%u{value} = OpConstant %uint {value}\n%k{value} = OpConstant %float {value}.5");
    }
    for function in 0..functions {
        for line in FUNCTION.lines() {
            match line.strip_prefix("@ ").and_then(|names| names.split_once(' ')) {
                Some((from, to)) => arithmetic(&format!("%{from}{function}"), &format!("%{to}{function}"), &mut out),
                None => _ = writeln!(out, "{}", line.replace('$', &function.to_string())),
            }
        }
    }
    out.push_str("%main = OpFunction %void None %entry_type\n%start = OpLabel\n%r0 = OpCopyObject %float %k1\n");
    for function in 0..functions {
        let _ = writeln!(out, "%r{} = OpFunctionCall %float %f{function} %r{function}", function + 1);
    }
    out + "OpReturn\nOpFunctionEnd\n"
}

fn arithmetic(from: &str, to: &str, out: &mut String) {
    let mut last = from.to_owned();
    for step in 1..=RUN_LENGTH {
        let pick =
            |count: usize| BuildHasherDefault::<DefaultHasher>::new().hash_one((to, step, count)) as usize % count;
        let operand = if pick(2) == 0 { from.to_owned() } else { format!("%k{}", pick(CONSTANTS)) };
        let result = if step == RUN_LENGTH { to.to_owned() } else { format!("{to}_{step}") };
        let _ = writeln!(out, "{result} = {} %float {last} {operand}", OPERATIONS[pick(OPERATIONS.len())]);
        last = result;
    }
}

pub fn assemble(text: &str) -> Result<Vec<u8>> {
    Ok(spvdx::Shader::from_text(text)?.to_bytes()?)
}

#[test]
fn the_module_is_valid() {
    let report = spvdx::Validator::new(Default::default()).validate(&assemble(&text(3)).unwrap());
    assert!(report.valid, "{:?}", report.diagnostics);
}
