//! Shaders as current LLVM IR, and back.

use spvdx::{Shader, Target, TranslateError, TranslateOptions};

use crate::llvm::llvm_tool;
use crate::support::{assert_has, bytes_of, corpus_path, files_under, interface, listing};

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

/// The name and the bytes of each file of the corpus that is no kernel.
fn shaders() -> impl Iterator<Item = (String, Vec<u8>)> {
    let files = ["spv", "dxil"].into_iter().flat_map(|extension| files_under(&corpus_path("valid"), extension));
    let shaders = files.filter(|(_, bytes)| !interface(bytes).capabilities.iter().any(|name| name == "Kernel"));
    shaders.map(|(path, bytes)| (path.display().to_string(), bytes))
}

/// Whether it is one of the shaders of the corpus that use what Vulkan lacks.
fn has_no_spirv(path: &str) -> bool {
    let names = [
        "soft-shadows.dxil",
        "soft-shadows.validator-1.7.dxil",
        "texture-streaming.dxil",
        "work-graph.dxil",
        "work-graph.debug.dxil",
    ];
    names.iter().any(|name| path.ends_with(name))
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
            (Err(TranslateError::Unsupported { .. }), Err(TranslateError::Unsupported { .. }))
                if has_no_spirv(&name) => {}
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

fn spirv_text(ir: &str) -> String {
    listing(&translate(ir.as_bytes(), Target::Spirv).unwrap())
}

/// As `opt` leaves it, the offset may reach either array.
#[test]
fn an_offset_into_a_payload_reaches_each_member_that_it_may() {
    let text = library(
        "!spvdx.entry_points = !{}
        @payload = external addrspace(105338) global { [2 x float], i1, [3 x i32] }
        define void @f(i32 %i) {
        %place = getelementptr i32, ptr addrspace(105338) getelementptr (i8, ptr addrspace(105338) @payload, i32 8), i32 %i
        store i32 7, ptr addrspace(105338) %place
        ret void
        }",
    );
    let spirv = spirv_text(&text);
    assert_has(&spirv, &["%payload %uint_0 %", "%payload %uint_2 %"]);
    assert_eq!(spirv.matches("OpStore").count(), 2);
}

#[test]
fn wide_integers_are_expanded() {
    let text = library(
        "!spvdx.entry_points = !{}
        define i64 @f(i64 %a) {\n%b = zext i64 %a to i128\n%c = mul i128 %b, %b\n%d = lshr i128 %c, 64
        %e = trunc i128 %d to i64\nret i64 %e\n}",
    );
    assert_has(&spirv_text(&text), &["OpIMul %ulong"]);
}

#[test]
fn bfloats_are_computed_as_floats() {
    let text = library("define bfloat @f(bfloat %a) {\n%b = fadd bfloat %a, 1.0\nret bfloat %b\n}");
    assert_has(&spirv_text(&text), &["OpFAdd %float", "OpFConvert %bfloat16"]);
}

fn compute_shader(head: &str, declarations: &str, code: &str) -> Vec<u8> {
    let module = format!(
        "OpCapability Shader\n{head}
        %void = OpTypeVoid\n%function = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n%one = OpConstant %uint 1
        {declarations}
        %main = OpFunction %void None %function\n%start = OpLabel\n{code}\nOpReturn\nOpFunctionEnd"
    );
    Shader::from_text(&module).unwrap().to_bytes().unwrap()
}

const ENTRY: &str = "OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main \"main\" %shared\nOpExecutionMode %main LocalSize 1 1 1";

/// To LLVM, its type is as large as a pointer.
#[test]
fn a_float_of_eight_bits_is_a_byte_in_memory() {
    let module = compute_shader(
        &format!("OpCapability Float8EXT\nOpExtension \"SPV_EXT_float8\"\n{ENTRY}"),
        "%small = OpTypeFloat 8 Float8E4M3EXT\n%pair = OpTypeVector %small 2
        %pointer = OpTypePointer Workgroup %pair\n%shared = OpVariable %pointer Workgroup",
        "%value = OpLoad %pair %shared\nOpStore %shared %value",
    );
    let text = ir_for(22, &module);
    assert_has(&text, &["global [2 x i8]", "store <2 x i8>"]);
    assert_has(&spirv_text(&text), &["Float8E4M3EXT"]);
}

#[test]
fn what_is_valid_only_until_it_is_specialised_or_spelled_out_is_refused() {
    let refusal = |module: Vec<u8>, target| translate(&module, target).unwrap_err().to_string();
    let head = "OpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"
        OpExecutionModeId %main LocalSizeId %one %size %one";
    let empty = refusal(compute_shader(head, "%size = OpSpecConstant %uint 0", ""), Target::Spirv);
    assert_has(&empty, &["unsupported: specialisation constants at values that are not valid"]);
    let arrays: String = (0..200).map(|depth| format!("%a{} = OpTypeArray %a{depth} %one\n", depth + 1)).collect();
    let deep = format!(
        "%a0 = OpTypeFloat 32\n{arrays}%pointer = OpTypePointer Workgroup %a200\n%shared = OpVariable %pointer Workgroup"
    );
    let nested = refusal(compute_shader(ENTRY, &deep, "%value = OpLoad %a200 %shared"), Target::Llvm);
    assert_has(&nested, &["unsupported: the module nests too deeply"]);
}

#[test]
#[ignore = "needs LLVM"]
fn reference_opt_leaves_a_token_before_a_loop_that_does_not_use_it() {
    let module = compute_shader(
        ENTRY,
        "%bool = OpTypeBool\n%group = OpConstant %uint 2\n%order = OpConstant %uint 264
        %pointer = OpTypePointer Workgroup %uint\n%shared = OpVariable %pointer Workgroup",
        "OpBranch %loop\n%loop = OpLabel\n%old = OpAtomicIAdd %uint %shared %group %order %one
        %again = OpIEqual %bool %old %one\nOpLoopMerge %after %loop None\nOpBranchConditional %again %loop %after
        %after = OpLabel\nOpControlBarrier %group %group %order",
    );
    let optimised = llvm_tool(&["opt", "-O2"], ir_for(22, &module).as_bytes()).unwrap();
    translate(&optimised, Target::Spirv).unwrap();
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
    for (name, bytes) in shaders().filter(|(name, _)| !has_no_spirv(name)) {
        let direct = translate(&bytes, Target::Spirv).unwrap_or_else(|error| panic!("{name}: {error:?}"));
        let optimised = llvm_tool(&["opt", "-O2"], ir_for(22, &bytes).as_bytes()).unwrap();
        let through = translate(&optimised, Target::Spirv).unwrap_or_else(|error| panic!("{name}: {error:?}"));
        // A resource that turns out to be unused is left out.
        let [through, direct] = [through, direct].map(|spirv| outline(&spirv));
        let stays = |line: &&String| through.contains(line) || !line.starts_with("Some(");
        assert_eq!(through, direct.iter().filter(stays).cloned().collect::<Vec<_>>(), "{name}");
    }
}

#[test]
fn a_target_type_that_is_not_valid_is_refused() {
    let ir = translate(&bytes_of("valid/gaussian-blur.spv"), Target::Llvm).unwrap();
    let wrong = String::from_utf8(ir).unwrap().replace(", 0, 0, 2, ", ", 0, 0, 3, ");
    let outcome = translate(wrong.as_bytes(), Target::Spirv).map(drop);
    assert!(
        matches!(&outcome, Err(TranslateError::Unsupported { feature, .. }) if feature.contains("Sampled")),
        "{outcome:?}"
    );
}

#[test]
fn the_size_of_a_pointer_does_not_change_a_resource() {
    let ir = String::from_utf8(translate(&bytes_of("valid/gaussian-blur.spv"), Target::Llvm).unwrap()).unwrap();
    let interface = |pointers| {
        let spirv = translate(ir.replace("-p:64:64:64:32-", pointers).as_bytes(), Target::Spirv).unwrap();
        format!("{:?}", spvdx::Info::from_bytes(&spirv).unwrap().interface.resources)
    };
    assert!(ir.contains("-p:64:64:64:32-"));
    ["-p:28:64-", "-p:64:128-"].into_iter().for_each(|odd| assert_eq!(interface(odd), interface("-p:64:64-")));
}

#[test]
fn a_handle_has_the_type_of_its_record() {
    let ir = ir("tonemap.spv");
    let widen = |line: &str| match line.starts_with('!') {
        true => line.replace("Image\", float,", "Image\", double,") + "\n",
        false => format!("{line}\n"),
    };
    let error = translate(ir.lines().map(widen).collect::<String>().as_bytes(), Target::Dxil).unwrap_err();
    assert!(error.to_string().contains("another type than their record"), "{error}");
}

#[test]
#[ignore = "needs LLVM"]
fn reference_a_buffer_that_opt_finds_unused_leaves_its_text_whole() {
    let text = ir("pbr-forward.spv");
    let start = text.find("\ndefine ").map(|at| at + text[at..].find('{').unwrap()).unwrap();
    let end = start + text[start..].find("\n}").unwrap();
    let emptied = [&text[..=start], "\nret void", &text[end..]].concat();
    let optimised = llvm_tool(&["opt", "-O2", "-S"], emptied.as_bytes()).unwrap();
    translate(&optimised, Target::Spirv).unwrap();
}

#[test]
fn a_global_in_the_address_space_of_a_buffer_needs_a_record() {
    let ir = ir("tonemap.spv");
    let (before, after) = ir.split_once("  ret void").unwrap();
    for space in [11, 12, 13] {
        let edited = format!(
            "{before}%stray = load volatile i32, ptr addrspace({space}) @stray\nret void{after}
            @stray = external addrspace({space}) global {{ i32 }}"
        );
        let error = translate(edited.as_bytes(), Target::Spirv).unwrap_err();
        assert!(error.to_string().contains("resources without a record"), "{error}");
    }
}

#[test]
fn what_is_only_undefined_in_a_shader_is_no_poison_and_does_not_trap() {
    let through = |code: &str| {
        let source = format!(
            r#"@given = external addrspace(3) global i32
            define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {{
            %x = load i32, ptr addrspace(3) @given
            %masked = and i32 %x, 31
            %y = {code}
            store i32 %y, ptr addrspace(3) @given
            ret void
            }}"#
        );
        ir_for(22, source.as_bytes())
    };
    assert_has(&through("lshr i32 7, %x"), &["%y = freeze"]);
    assert_has(&through("udiv i32 7, %x"), &["icmp eq i32 %x, 0", "i32 1, i32 %x"]);
    assert_has(&through("srem i32 %x, -1"), &["select"]);
    for plain in ["shl i32 7, %masked", "ashr i32 %x, 3", "udiv i32 %x, -1", "sdiv i32 %x, 3"] {
        let text = through(plain);
        assert!(!text.contains("freeze") && !text.contains("select"), "{text}");
    }
}

#[test]
fn a_read_of_a_volatile_image_is_not_declared_as_only_a_read() {
    let is_only_a_read = |decoration: &str| {
        let head = format!(
            "OpCapability ImageBuffer\n{ENTRY}\nOpDecorate %shared DescriptorSet 0\nOpDecorate %shared Binding 0\n{decoration}"
        );
        let declarations = "%texel = OpTypeVector %uint 4\n%image = OpTypeImage %uint Buffer 0 0 0 2 R32ui
            %pointer = OpTypePointer UniformConstant %image\n%shared = OpVariable %pointer UniformConstant";
        let code = "%opened = OpLoad %image %shared\n%read = OpImageRead %texel %opened %one";
        ir_for(22, &compute_shader(&head, declarations, code)).contains("memory(read)")
    };
    assert!(is_only_a_read("") && !is_only_a_read("OpDecorate %shared Volatile"));
}

#[test]
fn a_decoration_that_does_not_suit_its_resource_is_refused() {
    let text = ir("parallax.spv").replace("!{i32 34, i32 0}", "!{i32 30, i32 0}");
    let outcome = translate(text.as_bytes(), Target::Spirv);
    assert!(
        matches!(&outcome, Err(TranslateError::Unsupported { feature, .. }) if feature.contains("Location")),
        "{outcome:?}"
    );
}

#[test]
fn a_call_that_breaks_a_rule_of_spirv_does_not_reach_dxil() {
    let inverse = |matrix: &str| {
        library(&format!(
            "declare {matrix} @__spirv_glsl_MatrixInverse({matrix})
            define float @f(float %x) {{
              %m = insertelement <3 x float> zeroinitializer, float %x, i32 0
              %a = insertvalue {matrix} zeroinitializer, <3 x float> %m, 0
              %b = call {matrix} @__spirv_glsl_MatrixInverse({matrix} %a)
              %c = extractvalue {matrix} %b, 0
              %d = extractelement <3 x float> %c, i32 0
              ret float %d
            }}"
        ))
    };
    let outcome = |matrix| translate(inverse(matrix).as_bytes(), Target::Dxil).map(drop).map_err(|it| it.to_string());
    assert_eq!(outcome("[3 x <3 x float>]"), Ok(()));
    assert_has(&outcome("[4 x <3 x float>]").unwrap_err(), &["spells out and that is not valid"]);
    assert_has(&outcome("[1073741824 x <3 x float>]").unwrap_err(), &["is no matrix"]);
}

#[test]
fn a_constant_offset_that_opt_has_made_a_value_reaches_dxil() {
    let declarations = "%Image = OpTypeImage %float 1D 0 0 0 1 Unknown
        %Pointer = OpTypePointer UniformConstant %Image
        %line = OpVariable %Pointer UniformConstant";
    let code = "%image = OpLoad %Image %line
        %texel = OpImageFetch %float4 %image %u0 ConstOffset %u7
        %red = OpCompositeExtract %float %texel 0
        %bits = OpBitcast %uint %red
        OpStore %first %bits";
    let notes = "OpDecorate %line DescriptorSet 0\nOpDecorate %line Binding 1";
    let spirv = super::fixtures::compute("OpCapability Sampled1D", notes, declarations, code);
    let ir = String::from_utf8(translate(&spirv, Target::Llvm).unwrap()).unwrap();
    let fetch = ir.lines().find(|line| line.contains("call ") && line.contains("ImageFetch")).unwrap();
    let computed = format!("%far = call i32 @llvm.abs.i32(i32 -7, i1 false)\n{}", fetch.replace("i32 7)", "i32 %far)"));
    let ir = ir.replace(fetch, &computed);
    assert_has(&translate(ir.as_bytes(), Target::Spirv).unwrap_err().to_string(), &["must be a constant"]);
    assert_has(&listing(&translate(ir.as_bytes(), Target::Dxil).unwrap()), &["@dx.op.textureLoad"]);
}
