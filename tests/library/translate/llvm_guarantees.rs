//! What a shader relies on, and LLVM IR or `opt` would not keep by itself.

use spvdx::{Shader, Target, TranslateOptions};

use super::fixtures::shader;
use crate::llvm::llvm_tool;
use crate::support::{bytes_of, listing};

fn translated(bytes: &[u8], target: Target) -> Vec<u8> {
    spvdx::translate(bytes, target, &TranslateOptions::default()).unwrap().bytes
}

fn spirv_text(ir: &[u8]) -> String {
    listing(&translated(ir, Target::Spirv))
}

fn optimised(ir: &[u8]) -> Vec<u8> {
    llvm_tool(&["opt", "-O2", "-S"], ir).unwrap()
}

/// A compute shader as IR. It has the lane's index in `%lane`, and four buffers of a word, of which `%word` is the first.
fn ir_of(notes: &str, code: &str) -> Vec<u8> {
    let notes = format!(
        "OpExecutionMode %main LocalSize 8 1 1
        OpDecorate %index BuiltIn LocalInvocationIndex
        OpDecorate %buffers DescriptorSet 0
        OpDecorate %buffers Binding 0
        OpDecorate %Block Block
        OpMemberDecorate %Block 0 Offset 0
        {notes}"
    );
    let declarations = "%true = OpConstantTrue %bool
        %false = OpConstantFalse %bool
        %Block = OpTypeStruct %uint
        %Blocks = OpTypeArray %Block %u4
        %Pointer = OpTypePointer StorageBuffer %Blocks
        %Word = OpTypePointer StorageBuffer %uint
        %Input = OpTypePointer Input %uint
        %buffers = OpVariable %Pointer StorageBuffer
        %index = OpVariable %Input Input";
    let code = format!("%lane = OpLoad %uint %index\n%word = OpAccessChain %Word %buffers %u0 %u0\n{code}");
    translated(&shader("GLCompute", "OpCapability GroupNonUniformBallot", &notes, declarations, &code), Target::Llvm)
}

/// Whether an instruction comes before the block in which the only loop merges.
fn is_in_loop(text: &str, opcode: &str) -> bool {
    let merge = text.split("OpLoopMerge ").nth(1).unwrap().split(' ').next().unwrap();
    text.rfind(opcode).unwrap() < text.find(&format!("{merge} = OpLabel")).unwrap()
}

#[test]
fn an_index_that_is_uniform_only_before_a_break_is_used_there() {
    let waterfall = ir_of(
        "",
        "OpBranch %loop\n %loop = OpLabel\n %first = OpGroupNonUniformBroadcastFirst %uint %u3 %lane
        %mine = OpIEqual %bool %first %lane\n OpLoopMerge %after %next None\n OpBranchConditional %mine %use %next
        %use = OpLabel\n %chosen = OpAccessChain %Word %buffers %first %u0\n OpStore %chosen %lane\n OpBranch %after
        %next = OpLabel\n OpBranch %loop\n %after = OpLabel",
    );
    let text = spirv_text(&waterfall);
    assert!(is_in_loop(&text, "OpStore") && !text.contains("NonUniformIndexing"), "{text}");
}

#[test]
#[ignore = "needs LLVM"]
fn reference_an_access_that_opt_moves_after_its_loop_is_non_uniform() {
    let last = ir_of(
        "",
        "OpBranch %loop\n %loop = OpLabel\n %i = OpPhi %uint %u0 %entry %more %loop
        %chosen = OpAccessChain %Word %buffers %i %u0\n %seen = OpLoad %uint %chosen\n %more = OpIAdd %uint %i %u1
        %done = OpUGreaterThanEqual %bool %i %lane\n OpLoopMerge %after %loop None\n OpBranchConditional %done %after %loop
        %after = OpLabel\n OpStore %word %seen",
    );
    assert_eq!(
        [last.clone(), optimised(&last)].map(|ir| spirv_text(&ir).contains("NonUniformIndexing")),
        [false, true]
    );
}

#[test]
#[ignore = "needs LLVM"]
fn reference_a_lock_is_released_in_the_loop_that_takes_it() {
    let lock = ir_of(
        "",
        "OpBranch %loop\n %loop = OpLabel\n OpLoopMerge %after %next None\n OpBranch %try
        %try = OpLabel\n %old = OpAtomicOr %uint %word %u1 %u0 %u1\n %won = OpIEqual %bool %old %u0
        OpSelectionMerge %joined None\n OpBranchConditional %won %inside %joined
        %inside = OpLabel\n %held = OpAtomicAnd %uint %word %u1 %u0 %u4\n OpBranch %joined
        %joined = OpLabel\n %done = OpPhi %bool %true %inside %false %try\n OpBranch %next
        %next = OpLabel\n OpBranchConditional %done %after %loop\n %after = OpLabel",
    );
    let text = spirv_text(&optimised(&lock));
    assert!(is_in_loop(&text, "OpAtomicAnd"), "{text}");
}

#[test]
fn a_lock_is_seen_where_only_an_earlier_phi_looks_at_it() {
    let lock = ir_of(
        "",
        "OpBranch %start\n %start = OpLabel\n OpBranch %loop\n %loop = OpLabel\n %seen = OpPhi %uint %u1 %start %old %next
        %won = OpIEqual %bool %seen %u0\n OpLoopMerge %after %next None\n OpBranchConditional %won %after %next
        %next = OpLabel\n %old = OpAtomicOr %uint %word %u1 %u0 %u1\n OpBranch %loop\n %after = OpLabel",
    );
    assert!(String::from_utf8(lock).unwrap().contains("llvm.sideeffect"));
}

#[test]
fn relaxed_precision_holds_only_while_the_code_is_as_it_was_written() {
    let ir = ir_of(
        "OpDecorate %low RelaxedPrecision",
        "%low = OpIMul %uint %lane %u3\n %high = OpIMul %uint %lane %u3\n OpStore %word %low\n OpStore %word %high",
    );
    let ir = String::from_utf8(ir).unwrap();
    let bitcode = Shader::from_text(&ir).unwrap().to_bytes().unwrap();
    let changed = ir.replace("ret void", "%other = add i32 1, 2\n ret void");
    let is_relaxed = |ir: &[u8]| spirv_text(ir).contains("RelaxedPrecision");
    assert_eq!([ir.as_bytes(), &bitcode, changed.as_bytes()].map(is_relaxed), [true, true, false]);
}

#[test]
fn precise_dxil_keeps_its_special_numbers() {
    let ir = translated(&bytes_of("valid/run-arithmetic.unfused.dxil"), Target::Llvm);
    assert!(spirv_text(&ir).contains("SignedZeroInfNanPreserve 32"));
}

/// As `opt` leaves a texture that is read under a branch and after it.
#[test]
fn a_choice_between_sampled_images_or_their_images_is_one_between_their_parts() {
    let (image, both) =
        ("target(\"spirv.Image\", float, 1, 0, 0, 0, 1, 0)", "target(\"spirv.SampledImage\", float, 1, 0, 0, 0, 1, 0)");
    let (sampler, bind) = ("target(\"spirv.Sampler\")", "@llvm.spv.resource.handlefrombinding");
    let made = |name: &str, binding: u32| {
        format!(
            "%{name}.texture = call {image} {bind}(i32 0, i32 {binding}, i32 1, i32 0, ptr @r{binding})
            %{name}.sampler = call {sampler} {bind}(i32 0, i32 2, i32 1, i32 0, ptr @r2)
            %{name}.both = call {both} @__spirv_SampledImage({image} %{name}.texture, {sampler} %{name}.sampler)
            %{name}.image = call {image} @__spirv_Image({both} %{name}.both)"
        )
    };
    let resources = [(0, image), (1, image), (2, sampler)].map(|(binding, ty)| {
        let place = format!("!spirv.Decorations !{{!{{i32 34, i32 0}}, !{{i32 33, i32 {binding}}}}}");
        format!("@r{binding} = private constant [1 x i8] zeroinitializer, {place}, !spvdx.resource !{{{ty} poison}}\n")
    });
    let (resources, stage) =
        (resources.concat(), "!spirv.Decorations !{!{i32 30, i32 0}}, !spvdx.stage_variable !{!\"f32\"}");
    for (second, reads) in [(0, 1), (1, 2)] {
        let ir = format!(
            r#"target triple = "spirv1.6-unknown-vulkan1.3-pixel"
            @in = external addrspace(7) constant float, {stage}
            @out = external addrspace(8) global <4 x float>, {stage}
            {resources}
            !spvdx.entry_points = !{{!0}}
            !0 = !{{ptr @main, !"main", i32 4, !{{ptr addrspace(7) @in, ptr addrspace(8) @out}}}}
            !spirv.ExecutionMode = !{{!1}}
            !1 = !{{ptr @main, i32 7}}
            declare {both} @__spirv_SampledImage({image}, {sampler})
            declare {image} @__spirv_Image({both})
            declare <4 x float> @__spirv_ImageSampleExplicitLod({both}, <2 x float>, i32, float)
            declare <4 x float> @__spirv_ImageFetch({image}, <2 x i32>)
            define void @main() "hlsl.shader"="pixel" {{
            entry:
              %x = load float, ptr addrspace(7) @in
              %goes = fcmp ogt float %x, 0.5
              {}
              br i1 %goes, label %then, label %after
            then:
              {}
              br label %after
            after:
              %both = phi {both} [%a.both, %entry], [%b.both, %then]
              %image = phi {image} [%a.image, %entry], [%b.image, %then]
              %sampled = call <4 x float> @__spirv_ImageSampleExplicitLod({both} %both, <2 x float> zeroinitializer, i32 2, float 0.0)
              %fetched = call <4 x float> @__spirv_ImageFetch({image} %image, <2 x i32> zeroinitializer)
              %sum = fadd <4 x float> %sampled, %fetched
              store <4 x float> %sum, ptr addrspace(8) @out
              ret void
            }}"#,
            made("a", 0),
            made("b", second)
        );
        let [spirv, dxil] = [Target::Spirv, Target::Dxil].map(|target| listing(&translated(ir.as_bytes(), target)));
        assert_eq!(
            ["OpImageSampleExplicitLod", "OpImageFetch"].map(|it| spirv.matches(it).count()),
            [reads; 2],
            "{spirv}"
        );
        assert_eq!(["; SampleLevel(", "; TextureLoad("].map(|it| dxil.matches(it).count()), [reads; 2], "{dxil}");
    }
}

#[test]
fn a_shader_s_loop_is_not_to_be_vectorised() {
    let code = "OpBranch %header\n %header = OpLabel\n %x = OpLoad %uint %word\n %goes = OpULessThan %bool %x %lane
        OpLoopMerge %after %header None\n OpBranchConditional %goes %header %after\n %after = OpLabel";
    let ir = String::from_utf8(ir_of("", code)).unwrap();
    assert!(ir.contains("!llvm.loop") && ir.contains("!{!\"llvm.loop.vectorize.width\", i32 1}"), "{ir}");
}
