//! Small, valid inputs that stand for far more than they hold, and inputs that only a lenient rule lets through.

use spvdx::{Shader, Target, TranslateError, TranslateOptions, Validator};

fn repeated(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

fn compute(notes: &str, declarations: &str, code: &str) -> Vec<u8> {
    let text = format!(
        r#"; Version: 1.3
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        {notes}
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        {declarations}
        %main = OpFunction %void None %fn
        %entry = OpLabel
        {code}
        OpReturn
        OpFunctionEnd"#
    );
    Shader::from_text(&text).unwrap().to_bytes().unwrap()
}

#[track_caller]
fn assert_refused(input: &[u8], target: Target, words: &str) {
    match spvdx::translate(input, target, &TranslateOptions::default()) {
        Err(error @ (TranslateError::Unsupported { .. } | TranslateError::Malformed(_))) => {
            assert!(error.to_string().contains(words), "{error}");
        }
        other => panic!("{:?}", other.map(drop)),
    }
}

#[test]
fn a_struct_that_doubles_sixty_times_is_refused() {
    let types = repeated(60, |level| format!("%s{} = type {{%s{level}, %s{level}}}\n", level + 1));
    let ir = format!(
        "%s0 = type {{i32}}\n{types}define spir_kernel void @copy(ptr addrspace(1) %p) {{
            %all = load %s60, ptr addrspace(1) %p
            store %s60 %all, ptr addrspace(1) %p
            ret void
        }}"
    );
    [Target::Llvm, Target::Spirv].into_iter().for_each(|target| assert_refused(ir.as_bytes(), target, "huge types"));
}

#[test]
fn splats_have_a_limit_together() {
    let ir = repeated(1200, |at| format!("@g{at} = global <4096 x ptr> splat (ptr @g0)\n"));
    assert_refused(ir.as_bytes(), Target::Llvm, "splats");
}

#[test]
fn a_store_to_a_uniform_variable_without_a_block_is_refused_for_vulkan() {
    let declarations = "%data = OpTypeStruct %uint
        %pointer = OpTypePointer Uniform %data
        %value = OpConstantNull %data
        %buffer = OpVariable %pointer Uniform";
    let notes = "OpDecorate %buffer DescriptorSet 0\nOpDecorate %buffer Binding 0\nOpMemberDecorate %data 0 Offset 0";
    assert_refused(&compute(notes, declarations, "OpStore %buffer %value"), Target::Spirv, "target environment");
}

#[test]
fn a_diagnostic_holds_little_of_a_long_name_or_line() {
    let long = "x".repeat(50_000);
    let notes = format!("%file = OpString \"{long}\"\nOpSource GLSL 450 %file \"{long}\"\nOpName %main \"{long}\"");
    let module = compute(&notes, "", "OpLine %file 1 1\n%sum = OpFAdd %uint %zero %zero");
    let report = Validator::new(Default::default()).validate(&module);
    let location = &report.diagnostics[0].location;
    let source = location.source.as_ref().unwrap();
    for text in [location.function.as_ref().unwrap(), &source.file, source.text.as_ref().unwrap()] {
        assert!(text.starts_with("xxx") && text.len() < 2000);
    }
}

#[test]
fn constants_that_share_their_parts_are_written_once() {
    let level = |at: usize| {
        format!("%t{0} = OpTypeArray %t{at} %two\n%c{0} = OpConstantComposite %t{0} %c{at} %c{at}\n", at + 1)
    };
    let declarations = format!(
        "%two = OpConstant %uint 2\n%t0 = OpTypeArray %uint %two\n%c0 = OpConstantComposite %t0 %two %zero\n{}
        %pointer = OpTypePointer Private %t40\n%kept = OpVariable %pointer Private",
        repeated(40, level)
    );
    let input = compute("", &declarations, "OpStore %kept %c40");
    let output = spvdx::translate(&input, Target::Spirv, &TranslateOptions::default()).unwrap();
    assert!(output.bytes.len() < 2 * input.len());
}

#[test]
fn output_beyond_a_limit_of_spirv_is_refused() {
    let kernel = |parameters: usize, cases: usize| {
        let (parameters, cases) =
            (repeated(parameters, |_| ", i32".into()), repeated(cases, |at| format!("i32 {at}, label %hit\n")));
        format!(
            "define spir_kernel void @k(ptr addrspace(1) %p, i32 %i{parameters}) {{
                switch i32 %i, label %end [{cases}]
            hit:
                store i32 1, ptr addrspace(1) %p
                br label %end
            end:
                ret void
            }}"
        )
    };
    for (ir, words) in [
        (kernel(256, 1), "limit of 255"),
        (kernel(0, 16_384), "limit of 16383"),
        (kernel(0, 33_000), "huge instructions"),
    ] {
        assert_refused(ir.as_bytes(), Target::Spirv, words);
    }
}

#[test]
fn names_count_toward_the_size_of_an_interface() {
    let input = |name_bytes: usize| {
        let notes = "OpDecorate %block Block\nOpMemberDecorate %block 0 Offset 0\n";
        let name = format!("OpMemberName %block 0 \"{}\"\n", "n".repeat(name_bytes));
        let variables = repeated(400, |at| format!("%b{at} = OpVariable %pointer Uniform\n"));
        compute(
            &(name + notes),
            &format!("%block = OpTypeStruct %uint\n%pointer = OpTypePointer Uniform %block\n{variables}"),
            "",
        )
    };
    let reflects = |name_bytes| Shader::from_bytes(&input(name_bytes)).unwrap().interface().is_ok();
    assert!(reflects(1000) && !reflects(200_000));
}

#[test]
fn an_integer_that_is_wider_than_any_of_llvm_is_refused() {
    let kernel = r#"OpCapability Addresses
        OpCapability Kernel
        OpCapability Linkage
        OpCapability ArbitraryPrecisionIntegersALTERA
        OpExtension "SPV_ALTERA_arbitrary_precision_integers"
        OpMemoryModel Physical64 OpenCL
        OpDecorate %f LinkageAttributes "f" Export
        %void = OpTypeVoid
        %wide = OpTypeInt 100663360 0
        %fn = OpTypeFunction %void %wide
        %f = OpFunction %void None %fn
        %x = OpFunctionParameter %wide
        %entry = OpLabel
        OpReturn
        OpFunctionEnd"#;
    assert_refused(&Shader::from_text(kernel).unwrap().to_bytes().unwrap(), Target::Llvm, "100663360 bits");
}

#[test]
fn a_variable_of_any_width_is_passed_to_a_linked_function_or_refused() {
    for bits in 1..=64 {
        let ir = format!(
            "declare void @g(ptr)\ndefine void @f() {{ %a = alloca i{bits}\n call void @g(ptr %a)\n ret void }}"
        );
        match bits {
            9..16 => assert_refused(ir.as_bytes(), Target::Dxil, "odd widths"),
            _ => _ = spvdx::translate(ir.as_bytes(), Target::Dxil, &TranslateOptions::default()).unwrap(),
        }
    }
}

#[test]
fn an_exponent_with_other_lanes_than_its_base_is_refused() {
    for (name, base, exponent) in
        [("powi", "<2 x float>", "<1 x i32>"), ("ldexp", "float", "<2 x i32>"), ("ldexp", "<3 x float>", "<2 x i64>")]
    {
        let ir = format!(
            "define {base} @f(ptr %p, {base} %x, {exponent} %n) {{ %y = call {base} @llvm.{name}({base} %x, {exponent} %n)\n ret {base} %y }}"
        );
        assert_refused(ir.as_bytes(), Target::Spirv, name);
    }
}

#[test]
fn a_group_with_more_threads_than_a_number_holds_is_refused() {
    let notes = "OpExecutionMode %main LocalSize 16777217 16777217 16777217\nOpDecorate %waves BuiltIn NumSubgroups";
    let declarations = "%input = OpTypePointer Input %uint
        %waves = OpVariable %input Input
        %shared = OpTypePointer Workgroup %uint
        %kept = OpVariable %shared Workgroup";
    let code = "%count = OpLoad %uint %waves\nOpStore %kept %count";
    let spirv = super::fixtures::shader("GLCompute", "OpCapability GroupNonUniform", notes, declarations, code);
    assert_refused(&spirv, Target::Dxil, "threads in a group");
}

#[test]
fn a_vector_of_a_billion_lanes() {
    let declarations = "%long = OpTypeVector %uint 1000000000
        %Pointer = OpTypePointer Private %long
        %held = OpVariable %Pointer Private";
    let code = "%x = OpLoad %long %held\n%sum = OpIAdd %long %x %x\nOpStore %held %sum";
    let head = "OpCapability LongVectorEXT\nOpExtension \"SPV_EXT_long_vector\"";
    assert_refused(&super::fixtures::compute(head, "", declarations, code), Target::Spirv, "limits");

    let ir = "target triple = \"spirv64-unknown-unknown\"
        define spir_kernel void @k(ptr addrspace(1) %p) {
          %x = load <1000000000 x i8>, ptr addrspace(1) %p
          %sum = add <1000000000 x i8> %x, %x
          store <1000000000 x i8> %sum, ptr addrspace(1) %p
          ret void
        }";
    assert_refused(ir.as_bytes(), Target::Spirv, "<1000000000 x i8>");
}
