//! Shaders as current LLVM IR, and back.

use spvdx::interface::Interface;
use spvdx::{Shader, Target, TranslateError, TranslateOptions};

use crate::llvm::llvm_tool;
use crate::support::{bytes_of, corpus_path, files_under};

fn options_for(version: u32) -> TranslateOptions {
    let mut options = TranslateOptions::default();
    options.llvm_version = Some(version);
    options
}

fn translate(bytes: &[u8], target: Target) -> Result<Vec<u8>, TranslateError> {
    spvdx::translate(bytes, target, &TranslateOptions::default()).map(|translation| translation.bytes)
}

fn ir_for(version: u32, bytes: &[u8]) -> String {
    String::from_utf8(spvdx::translate(bytes, Target::Llvm, &options_for(version)).unwrap().bytes).unwrap()
}

fn ir(name: &str) -> String {
    ir_for(22, &bytes_of(&format!("valid/{name}")))
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part} in\n{text}"));
}

fn interface(bytes: &[u8]) -> Interface {
    Shader::from_bytes(bytes).unwrap().interface().unwrap()
}

/// The name and the bytes of each file of the corpus that is no kernel.
fn shaders() -> impl Iterator<Item = (String, Vec<u8>)> {
    let files = ["spv", "dxil"].into_iter().flat_map(|extension| files_under(&corpus_path("valid"), extension));
    let shaders = files.filter(|(_, bytes)| !interface(bytes).capabilities.iter().any(|name| name == "Kernel"));
    shaders.map(|(path, bytes)| (path.display().to_string(), bytes))
}

/// What a pipeline sees of SPIR-V: its stages, their inputs and outputs, and its descriptors.
fn outline(spirv: &[u8]) -> Vec<String> {
    let (interface, mut lines) = (interface(spirv), Vec::new());
    for entry in &interface.entry_points {
        lines.push(format!("{} {:?} {:?}", entry.name, entry.stage, entry.workgroup_size));
        for element in entry.inputs.iter().chain(&entry.outputs).filter(|element| element.location.is_some()) {
            let place = (element.location, element.component, element.index);
            lines.push(format!(
                "{} {place:?} {} {:?} {:?}",
                entry.name, element.type_name, element.qualifiers, element.semantic
            ));
        }
    }
    lines.extend(
        interface.resources.iter().map(|it| format!("{:?} {:?} {:?} {}", it.set, it.binding, it.kind, it.name)),
    );
    lines.extend(interface.exports);
    lines.sort();
    lines.dedup();
    lines
}

#[test]
fn the_corpus_keeps_its_interface_through_llvm_ir() {
    for (name, bytes) in shaders() {
        let ir = translate(&bytes, Target::Llvm).unwrap_or_else(|error| panic!("{name}: {error:?}"));
        match (translate(&bytes, Target::Spirv), translate(&ir, Target::Spirv)) {
            (Ok(direct), Ok(through)) => assert_eq!(outline(&through), outline(&direct), "{name}"),
            (Err(TranslateError::Unsupported { .. }), Err(TranslateError::Unsupported { .. })) => {}
            (direct, through) => panic!("{name}: {:?} directly, but {:?}", direct.err(), through.err()),
        }
    }
}

#[test]
fn group_barrier_and_wave_reduce_are_intrinsics() {
    assert_has(
        &ir("group-barrier.dxil"),
        &["@llvm.spv.group.memory.barrier.with.group.sync()", "__spirv_MemoryBarrier"],
    );
    let text = ir("wave-reduce.spv");
    assert_has(&text, &["@llvm.spv.wave.reduce.sum.", "[ \"convergencectrl\"(token", "@llvm.spv.thread.id.i32(i32 0)"]);
    assert_has(&text, &["\"hlsl.shader\"=\"compute\"", "spirv1.6-unknown-vulkan1.3-compute", "!spirv.ExecutionMode"]);
}

#[test]
fn resources_are_handles_of_target_types() {
    let types = ["target(\"spirv.Image\", float, 1,", "target(\"spirv.Sampler\")", "target(\"spirv.VulkanBuffer\""];
    assert_has(&ir("pbr-forward.spv"), &types);
    assert_has(
        &ir("bindless-materials.spv"),
        &["@llvm.spv.resource.nonuniformindex", "@llvm.spv.resource.handlefrombinding."],
    );
}

#[test]
fn an_older_llvm_gets_no_intrinsic_whose_signature_may_differ() {
    let bytes = bytes_of("valid/wave-reduce.spv");
    let text = ir_for(19, &bytes);
    assert!(!text.contains("@llvm.spv."), "{text}");
    let back = translate(text.as_bytes(), Target::Spirv).unwrap();
    assert_eq!(outline(&back), outline(&translate(&bytes, Target::Spirv).unwrap()));
    assert!(matches!(spvdx::translate(&bytes, Target::Llvm, &options_for(16)), Err(TranslateError::Usage(_))));
}

#[test]
fn dxil_without_a_counterpart_keeps_its_calls_and_goes_no_further() {
    let kept = spvdx::translate(&bytes_of("valid/texture-streaming.dxil"), Target::Llvm, &options_for(22)).unwrap();
    assert!(kept.warnings[0].contains("sampler feedback"), "{:?}", kept.warnings);
    assert_has(
        str::from_utf8(&kept.bytes).unwrap(),
        &["@dx.op.writeSamplerFeedback", "!dx.entryPoints", "type { ptr }"],
    );
    let refusal = translate(&kept.bytes, Target::Spirv).unwrap_err().to_string();
    assert!(refusal.starts_with("unsupported: DXIL operations in current LLVM IR"), "{refusal}");
}

fn library(code: &str) -> String {
    format!("target triple = \"spirv1.6-unknown-vulkan1.3-library\"\n{code}")
}

#[test]
fn unknown_intrinsics_are_refused_or_imported() {
    let text =
        library("declare i32 @llvm.odd.one(i32)\ndefine i32 @f() {\n%a = call i32 @llvm.odd.one(i32 1)\nret i32 %a\n}");
    let with_prefix = |prefix: &str| {
        let mut options = TranslateOptions::default();
        options.unknown_intrinsics = vec![prefix.to_owned()];
        spvdx::translate(text.as_bytes(), Target::Spirv, &options)
    };
    assert_eq!(with_prefix("llvm.even").unwrap_err().to_string(), "unsupported: unknown intrinsic: llvm.odd.one");
    for prefix in ["", "llvm.odd"] {
        let bytes = with_prefix(prefix).unwrap().bytes;
        assert!(bytes.windows(13).any(|window| window == b"llvm.odd.one\0"));
    }
}

#[test]
fn a_choice_between_address_spaces_gets_its_casts_back() {
    let text = library(
        "!spvdx.entry_points = !{}
        @own = internal addrspace(10) global i32 1
        define i32 @f(i1 %which) {
        start:
        %local = alloca i32
        store i32 2, ptr %local
        br i1 %which, label %join, label %other
        other:
        br label %join
        join:
        %place = phi ptr [%local, %start], [addrspacecast (ptr addrspace(10) @own to ptr), %other]
        %value = load i32, ptr %place
        ret i32 %value
        }",
    );
    assert_has(&ir_for(22, text.as_bytes()), &["addrspacecast ptr addrspace(10) @own to ptr", "%place = phi ptr"]);
}

#[test]
fn wrong_calls_and_records_are_errors() {
    let cases = [
        ("declare void @__spirv_ControlBarrier(i32)", "call void @__spirv_ControlBarrier(i32 2)", "does not take"),
        ("declare void @__spirv_Return()", "call void @__spirv_Return()", "cannot be called"),
        ("declare void @__spirv_Label()", "call void @__spirv_Label()", "cannot be called"),
        ("!spvdx.entry_points = !{!0}\n!0 = !{i32 1}", "", "!spvdx.entry_points is malformed"),
        ("@r = constant i8 0, !spvdx.resource !0\n!0 = !{i32 0}", "", "!spvdx.resource is malformed"),
    ];
    for (outside, code, message) in cases {
        let text = library(&format!("{outside}\ndefine void @f() {{\n{code}\nret void\n}}"));
        let error = translate(text.as_bytes(), Target::Spirv).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

/// LLVM aligns a vector by its size alone, and packs booleans into bits.
#[test]
fn what_llvm_would_lay_out_otherwise_gets_padding() {
    let module = "OpCapability Shader
        OpCapability Float64
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" %shared
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %function = OpTypeFunction %void
        %float = OpTypeFloat 32
        %double = OpTypeFloat 64
        %bool = OpTypeBool
        %doubles = OpTypeVector %double 2
        %bools = OpTypeVector %bool 2
        %mixed = OpTypeStruct %float %doubles %bools
        %pointer = OpTypePointer Workgroup %mixed
        %shared = OpVariable %pointer Workgroup
        %main = OpFunction %void None %function
        %start = OpLabel
        %value = OpLoad %mixed %shared
        OpStore %shared %value
        OpReturn
        OpFunctionEnd";
    let text = ir_for(22, &Shader::from_text(module).unwrap().to_bytes().unwrap());
    assert_has(&text, &["<{ float, [1 x i32], <2 x double>, [2 x i1] }>", "i32 28"]);
    translate(text.as_bytes(), Target::Spirv).unwrap();
}

#[test]
#[ignore = "needs LLVM"]
fn reference_llvm_19_and_22_verify_the_corpus() {
    for (name, bytes) in shaders() {
        for (tool, version) in [("opt-19", 19), ("opt", 22)] {
            let verdict = llvm_tool(&[tool, "-passes=verify", "-disable-output"], ir_for(version, &bytes).as_bytes());
            verdict.unwrap_or_else(|complaint| panic!("{name}, {tool}: {complaint}"));
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn reference_the_corpus_keeps_its_signatures_through_opt() {
    for (name, bytes) in shaders() {
        let Ok(direct) = translate(&bytes, Target::Spirv) else { continue };
        let optimised = llvm_tool(&["opt", "-O2"], ir_for(22, &bytes).as_bytes()).unwrap();
        let through = translate(&optimised, Target::Spirv).unwrap_or_else(|error| panic!("{name}: {error:?}"));
        // A resource that turns out to be unused is left out.
        let [through, direct] = [through, direct].map(|spirv| outline(&spirv));
        let stays = |line: &&String| through.contains(line) || !line.starts_with("Some(");
        assert_eq!(through, direct.iter().filter(stays).cloned().collect::<Vec<_>>(), "{name}");
    }
}
