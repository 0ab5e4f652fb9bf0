//! Small SPIR-V modules, and their translations.

use spvdx::{Shader, Target, TranslateError, TranslateOptions, Translation};

use crate::support::listing;

/// A shader of one function. `notes` holds its modes, names and decorations.
pub fn shader(stage: &str, head: &str, notes: &str, declarations: &str, code: &str) -> Vec<u8> {
    let variables = declarations.lines().filter(|line| line.contains("= OpVariable"));
    let variables = variables.filter_map(|line| line.split_whitespace().next()).collect::<Vec<_>>().join(" ");
    let model = if head.contains("OpMemoryModel") { "" } else { "OpMemoryModel Logical GLSL450" };
    let numbers: String = (0..10).map(|number| format!("%u{number} = OpConstant %uint {number}\n")).collect();
    let text = format!(
        r#"OpCapability Shader
        {head}
        {model}
        OpEntryPoint {stage} %main "main" {variables}
        {notes}
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %float4 = OpTypeVector %float 4
        {numbers}
        {declarations}
        %main = OpFunction %void None %fn
        %entry = OpLabel
        {code}
        OpReturn
        OpFunctionEnd"#
    );
    Shader::from_text(&text).and_then(|shader| shader.to_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// A compute shader with a buffer of words, whose first is at `%first`.
pub fn compute(head: &str, notes: &str, declarations: &str, code: &str) -> Vec<u8> {
    let size = if notes.contains("LocalSize") { "" } else { "OpExecutionMode %main LocalSize 1 1 1" };
    let notes = format!(
        "{size}\n{notes}
        OpDecorate %Words ArrayStride 4
        OpDecorate %Buffer Block
        OpMemberDecorate %Buffer 0 Offset 0
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0"
    );
    let declarations = format!(
        "%Words = OpTypeRuntimeArray %uint
        %Buffer = OpTypeStruct %Words
        %BufferPointer = OpTypePointer StorageBuffer %Buffer
        %Word = OpTypePointer StorageBuffer %uint
        %buffer = OpVariable %BufferPointer StorageBuffer
        {declarations}"
    );
    let (variables, code): (Vec<_>, Vec<_>) = code.lines().partition(|line| line.contains("= OpVariable"));
    let code = [variables, vec!["%first = OpAccessChain %Word %buffer %u0 %u0"], code].concat().join("\n");
    shader("GLCompute", head, &notes, &declarations, &code)
}

pub fn with_values(bytes: &[u8], target: Target, values: &[(u32, &str)]) -> Result<Translation, TranslateError> {
    let mut options = TranslateOptions::default();
    options.spec_constants = values.iter().map(|&(id, value)| (id, value.to_owned())).collect();
    spvdx::translate(bytes, target, &options)
}

#[track_caller]
pub fn translated(bytes: &[u8], target: Target) -> Translation {
    with_values(bytes, target, &[]).unwrap_or_else(|error| panic!("{error:?}"))
}

#[track_caller]
pub fn refusal(spirv: &[u8], target: Target) -> String {
    match with_values(spirv, target, &[]) {
        Err(TranslateError::Unsupported { feature, .. }) => feature,
        other => panic!("{:?}", other.map(|translation| translation.warnings)),
    }
}

pub fn text(translation: &Translation) -> String {
    listing(&translation.bytes)
}
