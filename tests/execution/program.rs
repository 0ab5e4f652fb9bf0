//! Compute shaders written as DXIL's text, for what HLSL cannot say. They have the buffers of `run.hlsli`.

use spvdx::{Shader, Target, TranslateOptions, Translation};

use crate::pipeline::{RESULTS, THREADS};

const RAW_BUFFERS: u64 = 1 << 4;
const WAVE_OPERATIONS: u64 = 1 << 19;

/// A program may declare only those that it uses.
const DECLARATIONS: [&str; 12] = [
    "@dx.break.cond = internal constant [1 x i32] zeroinitializer",
    "declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1) nounwind readonly",
    "declare i32 @dx.op.threadId.i32(i32, i32) nounwind readnone",
    "declare %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32, %dx.types.Handle, i32, i32) nounwind readonly",
    "declare void @dx.op.bufferStore.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i8) nounwind",
    "declare i32 @dx.op.waveReadLaneAt.i32(i32, i32, i32) nounwind",
    "declare i32 @dx.op.waveGetLaneIndex(i32) nounwind readonly",
    "declare i32 @dx.op.waveAllOp(i32, i1) nounwind",
    "declare %dx.types.twoi32 @dx.op.binaryWithTwoOuts.i32(i32, i32, i32) nounwind readnone",
    "declare %dx.types.i32c @dx.op.binaryWithCarryOrBorrow.i32(i32, i32, i32) nounwind readnone",
    "declare i32 @dx.op.tertiary.i32(i32, i32, i32, i32) nounwind readnone",
    "declare i32 @dx.op.quaternary.i32(i32, i32, i32, i32, i32) nounwind readnone",
];

/// Stores an `i32` that has a name as one of the thread's results.
pub fn put(index: usize, value: &str) -> String {
    format!(
        "%{value}.at = add i32 %first, {index}
        call void @dx.op.bufferStore.i32(i32 69, %dx.types.Handle %results, i32 %{value}.at, i32 0, i32 %{value}, \
            i32 undef, i32 undef, i32 undef, i8 1)\n"
    )
}

/// `code` goes on from the block `%entry`, with the first two words of the case in `%x` and `%y`.
#[track_caller]
pub fn translate(code: &str) -> Translation {
    let function = format!(
        "define void @main() {{
        entry:
        %results = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 1, i1 false)
        %cases = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 0, i32 0, i1 false)
        %thread = call i32 @dx.op.threadId.i32(i32 93, i32 0)
        %first = mul i32 %thread, {RESULTS}
        %case = call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %cases, i32 %thread, i32 0)
        %x = extractvalue %dx.types.ResRet.i32 %case, 0
        %y = extractvalue %dx.types.ResRet.i32 %case, 1
        {code}
        }}"
    );
    let is_used = |line: &&str| function.contains(line.split([' ', '(']).find(|word| word.starts_with('@')).unwrap());
    let declarations = DECLARATIONS.into_iter().filter(is_used).collect::<Vec<_>>().join("\n");
    let flags = RAW_BUFFERS | if code.contains("@dx.op.wave") { WAVE_OPERATIONS } else { 0 };
    let text = format!(
        r#"target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
        target triple = "dxil-ms-dx"
        %dx.types.Handle = type {{ i8* }}
        %dx.types.ResRet.i32 = type {{ i32, i32, i32, i32, i32 }}
        %dx.types.twoi32 = type {{ i32, i32 }}
        %dx.types.i32c = type {{ i32, i1 }}
        %Cases = type {{ <4 x i32> }}
        %Results = type {{ i32 }}
        {declarations}
        {function}
        !dx.version = !{{!0}}
        !dx.valver = !{{!0}}
        !dx.shaderModel = !{{!1}}
        !dx.resources = !{{!2}}
        !dx.entryPoints = !{{!9}}
        !0 = !{{i32 1, i32 0}}
        !1 = !{{!"cs", i32 6, i32 0}}
        !2 = !{{!3, !6, null, null}}
        !3 = !{{!4}}
        !4 = !{{i32 0, %Cases* undef, !"cases", i32 0, i32 0, i32 1, i32 12, i32 0, !5}}
        !5 = !{{i32 1, i32 16}}
        !6 = !{{!7}}
        !7 = !{{i32 0, %Results* undef, !"results", i32 0, i32 1, i32 1, i32 12, i1 false, i1 false, i1 false, !8}}
        !8 = !{{i32 1, i32 4}}
        !9 = !{{void ()* @main, !"main", null, !2, !10}}
        !10 = !{{i32 0, i64 {flags}, i32 4, !11}}
        !11 = !{{i32 {THREADS}, i32 1, i32 1}}"#
    );
    let dxil = Shader::from_text(&text).and_then(|shader| shader.to_bytes());
    let dxil = dxil.unwrap_or_else(|error| panic!("{error}\n{text}"));
    let translation = spvdx::translate(&dxil, Target::Spirv, &TranslateOptions::default());
    translation.unwrap_or_else(|error| panic!("{}\n{code}", crate::pipeline::explain(error)))
}
