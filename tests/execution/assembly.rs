//! Compute shaders written as SPIR-V's text. They have the buffers of `run.hlsli`.

use spvdx::Shader;

use crate::pipeline::{RESULTS, THREADS};
use crate::values::Value;

/// `code` has the thread's number in `%thread` and the first word of its case in `%x`, and defines `%r0`, `%r1`, … for
/// so many results.
pub fn assemble(head: &str, notes: &str, declarations: &str, code: &str, results: usize) -> Vec<u8> {
    let variables = declarations.lines().filter(|line| line.contains("= OpVariable"));
    let variables = variables.filter_map(|line| line.split_whitespace().next()).collect::<Vec<_>>().join(" ");
    let numbers: String = (0..=RESULTS).map(|number| format!("%u{number} = OpConstant %uint {number}\n")).collect();
    let put = |n| {
        format!(
            "%i{n} = OpIAdd %uint %first %u{n}\n%p{n} = OpAccessChain %Word %results %u0 %i{n}\nOpStore %p{n} %r{n}\n"
        )
    };
    let text = format!(
        r#"OpCapability Shader
        {head}
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %id %cases %results {variables}
        OpExecutionMode %main LocalSize {THREADS} 1 1
        {notes}
        OpDecorate %id BuiltIn LocalInvocationIndex
        OpDecorate %Words ArrayStride 4
        OpDecorate %Buffer Block
        OpMemberDecorate %Buffer 0 Offset 0
        OpDecorate %cases NonWritable
        OpDecorate %cases DescriptorSet 0
        OpDecorate %cases Binding 0
        OpDecorate %results DescriptorSet 0
        OpDecorate %results Binding 1
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        {numbers}
        %Words = OpTypeRuntimeArray %uint
        %Buffer = OpTypeStruct %Words
        %BufferPointer = OpTypePointer StorageBuffer %Buffer
        %Word = OpTypePointer StorageBuffer %uint
        %Input = OpTypePointer Input %uint
        %id = OpVariable %Input Input
        %cases = OpVariable %BufferPointer StorageBuffer
        %results = OpVariable %BufferPointer StorageBuffer
        {declarations}
        %main = OpFunction %void None %fn
        %entry = OpLabel
        %thread = OpLoad %uint %id
        %first = OpIMul %uint %thread %u{RESULTS}
        %case = OpIMul %uint %thread %u4
        %casePointer = OpAccessChain %Word %cases %u0 %case
        %x = OpLoad %uint %casePointer
        {code}
        {}
        OpReturn
        OpFunctionEnd"#,
        (0..results).map(put).collect::<String>()
    );
    Shader::from_text(&text).and_then(|it| it.to_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

pub fn words<const N: usize>(words: [u32; N]) -> Vec<Value> {
    words.map(Value::from).to_vec()
}
