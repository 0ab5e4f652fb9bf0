//! SPIR-V to DXIL: what Vulkan promises beside the values of instructions, and Direct3D has to be asked for.

use spvdx::{Shader, Target, TranslateError, TranslateOptions};

use super::fixtures::shader;
use crate::support::listing;

#[derive(Clone, Copy, Default)]
struct Module<'a> {
    /// Capabilities and extensions.
    needs: &'a str,
    /// A pixel shader has no size.
    size: Option<&'a str>,
    /// Modes and decorations.
    notes: &'a str,
    declarations: &'a str,
    /// It may store a float to `%out`.
    code: &'a str,
}

impl Module<'_> {
    fn translate(self) -> Result<String, TranslateError> {
        let Self { needs, size, notes, declarations, code } = self;
        let (stage, mode) =
            size.map_or(("Fragment", "OriginUpperLeft".to_owned()), |it| ("GLCompute", format!("LocalSize {it}")));
        let model = if needs.contains("VulkanMemoryModel") { "Vulkan" } else { "GLSL450" };
        let notes = format!(
            "OpExecutionMode %main {mode}
            {notes}
            OpDecorate %Buffer Block
            OpMemberDecorate %Buffer 0 Offset 0
            OpMemberDecorate %Inner 0 Offset 0
            OpDecorate %buffer DescriptorSet 0
            OpDecorate %buffer Binding 9"
        );
        let declarations = format!(
            "%uint4 = OpTypeVector %uint 4
            %f0 = OpConstant %float 0
            %Inner = OpTypeStruct %float
            %Buffer = OpTypeStruct %Inner
            %BufferPointer = OpTypePointer StorageBuffer %Buffer
            %FloatPointer = OpTypePointer StorageBuffer %float
            %buffer = OpVariable %BufferPointer StorageBuffer
            {declarations}"
        );
        let code = format!("%out = OpAccessChain %FloatPointer %buffer %u0 %u0\n{code}");
        let spirv = shader(stage, &format!("{needs}\nOpMemoryModel Logical {model}"), &notes, &declarations, &code);
        let dxil = spvdx::translate(&spirv, Target::Dxil, &TranslateOptions::default())?;
        Ok(listing(&dxil.bytes))
    }

    #[track_caller]
    fn has(self, part: &str) -> bool {
        self.translate().unwrap().contains(part)
    }

    #[track_caller]
    fn assert_refused(self, reason: &str) {
        let outcome = self.translate();
        let is_named = matches!(&outcome, Err(TranslateError::Unsupported { feature, .. }) if feature.contains(reason));
        assert!(is_named, "{outcome:?}");
    }
}

const IMAGE_PLACE: &str = "OpDecorate %image DescriptorSet 0\nOpDecorate %image Binding 0";
/// The fields of a UAV's record from its kind on: coherence, a counter, and order.
const COHERENT: &str = "i1 true, i1 false, i1 false";

fn image(format: &str) -> String {
    format!(
        "%Image = OpTypeImage %uint Buffer 0 0 0 2 {format}
        %ImagePointer = OpTypePointer UniformConstant %Image
        %image = OpVariable %ImagePointer UniformConstant"
    )
}

fn read_texel(operands: &str) -> String {
    format!(
        "%opened = OpLoad %Image %image
        %texel = OpImageRead %uint4 %opened %u0 {operands}
        %red = OpCompositeExtract %uint %texel 0
        %bits = OpBitcast %float %red
        OpStore %out %bits"
    )
}

#[test]
fn a_critical_section_follows_the_flow_and_not_the_order_of_blocks() {
    let code = "OpBeginInvocationInterlockEXT
        OpBranch %header
        %header = OpLabel
        %seen = OpLoad %float %out
        %done = OpFOrdEqual %bool %seen %f0
        OpLoopMerge %after %body None
        OpBranchConditional %done %after %body
        %body = OpLabel
        %opened = OpLoad %Image %image
        OpImageWrite %opened %u0 %u1
        OpBranch %header
        %after = OpLabel
        OpEndInvocationInterlockEXT";
    let needs = "OpCapability ImageBuffer\nOpCapability FragmentShaderPixelInterlockEXT
        OpExtension \"SPV_EXT_fragment_shader_interlock\"";
    let notes = &format!("OpExecutionMode %main PixelInterlockOrderedEXT\n{IMAGE_PLACE}");
    let module = Module { needs, size: None, notes, declarations: &image("R32ui"), code };
    assert!(module.has("RasterizerOrderedBuffer"));
    let outside =
        code.replace("OpBeginInvocationInterlockEXT", "").replace("OpEnd", "OpBeginInvocationInterlockEXT\nOpEnd");
    assert!(!Module { code: &outside, ..module }.has("RasterizerOrdered"));
}

#[test]
fn an_access_may_give_the_sign_and_the_coherence_of_its_image() {
    let needs = "OpCapability ImageBuffer\nOpCapability VulkanMemoryModel";
    let module = Module { needs, size: Some("1 1 1"), notes: IMAGE_PLACE, ..Module::default() };
    let reads = |format, operands, part| {
        Module { declarations: &image(format), code: &read_texel(operands), ..module }.has(part)
    };
    assert!(reads("R32i", "SignExtend", "RWBuffer<int>") && !reads("R32ui", "", "RWBuffer<int>"));
    assert!(reads("R32ui", "VolatileTexel", COHERENT) && !reads("R32ui", "", COHERENT));
}

#[test]
fn a_coherent_member_at_any_depth_makes_its_buffer_coherent() {
    let module = Module { code: "OpStore %out %f0", ..Module::default() };
    assert!(Module { notes: "OpMemberDecorate %Inner 0 Coherent", ..module }.has(COHERENT) && !module.has(COHERENT));
}

#[test]
fn code_is_fast_only_where_the_default_mode_allows_all_that_means() {
    let code = "%seen = OpLoad %float %out
        %product = OpFMul %float %seen %seen
        %less = OpFUnordLessThan %bool %product %f0
        %chosen = OpSelect %float %less %seen %f0
        OpStore %out %chosen";
    let needs = "OpCapability FloatControls2\nOpExtension \"SPV_KHR_float_controls2\"";
    let notes = "OpExecutionModeId %main FPFastMathDefault %float %mode";
    for (mode, is_fast) in [(0, false), (0x3_0000, false), (0x3_000f, true)] {
        let declarations = &format!("%mode = OpConstant %uint {mode}");
        let module = Module { needs, size: None, notes, declarations, code };
        assert_eq!([module.has("fmul fast"), module.has("fcmp fast")], [is_fast; 2], "{mode:#x}");
    }
    let needs = &format!("OpCapability Float64\n{needs}");
    let (notes, declarations) = (
        "OpExecutionModeId %main FPFastMathDefault %double %mode",
        "%mode = OpConstant %uint 0x3000f\n%double = OpTypeFloat 64",
    );
    assert!(!Module { needs, size: None, notes, declarations, code }.has(" fast "));
}

#[test]
fn what_came_from_dxil_keeps_nan_in_its_comparisons_and_stays_fast_otherwise() {
    let code = "%seen = OpLoad %float %out
        %product = OpFMul %float %seen %seen
        %less = OpFOrdLessThan %bool %product %seen
        %chosen = OpSelect %float %less %seen %f0
        OpStore %out %chosen";
    let place = "OpDecorate %in Location 0\nOpDecorate %in Component 0\nOpDecorateString %in UserSemantic \"A0\"";
    let declarations = "%In = OpTypePointer Input %float\n%in = OpVariable %In Input";
    for (mode, is_fast) in [("", true), ("OpExecutionMode %main SignedZeroInfNanPreserve 32", false)] {
        let (needs, notes) = ("OpCapability SignedZeroInfNanPreserve", &format!("{mode}\n{place}"));
        let module = Module { needs, size: None, notes, declarations, code };
        assert_eq!([module.has("fmul fast"), module.has("fcmp fast")], [true, is_fast]);
    }
}

#[test]
fn a_bounded_depth_does_not_move_the_position() {
    let notes = "OpExecutionMode %main DepthReplacing\nOpExecutionMode %main DepthGreater
        OpDecorate %depth BuiltIn FragDepth\nOpDecorate %position BuiltIn FragCoord";
    let declarations = "%Depth = OpTypePointer Output %float\n%depth = OpVariable %Depth Output
        %Position = OpTypePointer Input %float4\n%position = OpVariable %Position Input";
    let module = Module { notes, declarations, code: "OpStore %depth %f0", ..Module::default() };
    assert!(module.has("SV_DepthGreaterEqual"));
    let code = "%at = OpLoad %float4 %position\n%x = OpCompositeExtract %float %at 0\nOpStore %depth %x";
    assert!(!Module { code, ..module }.has("SV_DepthGreaterEqual"));
}

#[test]
fn a_helper_of_a_shader_that_runs_for_each_sample_lacks_its_own_sample() {
    let notes = "OpDecorate %helper BuiltIn HelperInvocation\nOpDecorate %helper Volatile
        OpDecorate %tint Location 0\nOpDecorate %tint Sample";
    let declarations = "%Helper = OpTypePointer Input %bool\n%helper = OpVariable %Helper Input
        %Tint = OpTypePointer Input %float\n%tint = OpVariable %Tint Input";
    let code = "%is = OpLoad %bool %helper\n%given = OpLoad %float %tint
        %chosen = OpSelect %float %is %f0 %given\nOpStore %out %chosen";
    let module = Module { needs: "OpCapability SampleRateShading", size: None, notes, declarations, code };
    assert!(module.has("@dx.op.coverage") && module.has("@dx.op.sampleIndex"));
}

#[test]
fn a_helper_leaves_the_loop_of_a_float_atomic() {
    let needs = "OpCapability AtomicFloat32AddEXT\nOpExtension \"SPV_EXT_shader_atomic_float_add\"";
    let module = Module { needs, code: "%old = OpAtomicFAddEXT %float %out %u1 %u0 %f0", ..Module::default() };
    assert!(module.has("@dx.op.coverage") && !Module { size: Some("1 1 1"), ..module }.has("@dx.op.coverage"));
}

#[test]
fn the_two_coverages_are_refused_together() {
    let needs = "OpCapability FragmentFullyCoveredEXT\nOpExtension \"SPV_EXT_fragment_fully_covered\"";
    let notes = "OpDecorate %full BuiltIn FullyCoveredEXT\nOpDecorate %mask BuiltIn SampleMask\nOpDecorate %mask Flat";
    let declarations = "%Full = OpTypePointer Input %bool\n%full = OpVariable %Full Input
        %words = OpTypeArray %uint %u1\n%Mask = OpTypePointer Input %words\n%mask = OpVariable %Mask Input";
    let code = "%is = OpLoad %bool %full\n%all = OpLoad %words %mask\n%first = OpCompositeExtract %uint %all 0
        %bits = OpBitcast %float %first\n%chosen = OpSelect %float %is %f0 %bits\nOpStore %out %chosen";
    Module { needs, size: None, notes, declarations, code }.assert_refused("only one coverage");
}

#[test]
fn quads_keep_their_threads_or_are_refused() {
    let code = "%seen = OpLoad %float %out\n%slope = OpDPdy %float %seen\nOpStore %out %slope";
    let with_quads = |shape: &str, size, check: &dyn Fn(Module<'_>)| {
        let needs = &format!(
            "OpCapability ComputeDerivativeGroup{shape}KHR\nOpExtension \"SPV_KHR_compute_shader_derivatives\""
        );
        let notes = &format!("OpExecutionMode %main DerivativeGroup{shape}KHR");
        check(Module { needs, size: Some(size), notes, declarations: "", code });
    };
    with_quads("Linear", "2 3 2", &|module| assert!(module.has("!{i32 12, i32 1, i32 1}")));
    with_quads("Linear", "2 4 2", &|module| assert!(module.has("!{i32 2, i32 4, i32 2}")));
    with_quads("Quads", "4 2 128", &|module| module.assert_refused("square quads"));
}

#[test]
fn a_swap_within_square_quads_needs_the_shader_model_that_has_them() {
    let needs = "OpCapability GroupNonUniformQuad\nOpCapability ComputeDerivativeGroupQuadsKHR
        OpExtension \"SPV_KHR_compute_shader_derivatives\"";
    let code =
        "%seen = OpLoad %float %out\n%other = OpGroupNonUniformQuadSwap %float %wave %seen %u1\nOpStore %out %other";
    for (notes, minor) in [("", 0), ("OpExecutionMode %main DerivativeGroupQuadsKHR", 6)] {
        let module = Module { needs, size: Some("8 8 1"), notes, declarations: "%wave = OpConstant %uint 3", code };
        assert!(module.has(&format!("!\"cs\", i32 6, i32 {minor}")));
    }
}

#[test]
fn a_ray_query_may_meet_micromaps_where_the_module_says_so() {
    let declarations = "%Query = OpTypeRayQueryKHR\n%QueryPointer = OpTypePointer Private %Query
        %query = OpVariable %QueryPointer Private";
    let code = "%more = OpRayQueryProceedKHR %bool %query";
    let needs = |micromaps| format!("OpCapability RayQueryKHR\n{micromaps}\nOpExtension \"SPV_KHR_ray_query\"");
    let allows = |micromaps| {
        Module { needs: &needs(micromaps), declarations, code, ..Module::default() }.has("allocateRayQuery2")
    };
    assert!(allows("OpCapability RayTracingOpacityMicromapKHR\nOpExtension \"SPV_EXT_opacity_micromap\""));
    assert!(!allows(""));
}

#[test]
fn an_intersection_shader_needs_no_attributes() {
    let head = "OpCapability RayTracingKHR\nOpExtension \"SPV_KHR_ray_tracing\"";
    let code = "%is_taken = OpReportIntersectionKHR %bool %far %u0";
    let spirv = shader("IntersectionKHR", head, "", "%far = OpConstant %float 1", code);
    let dxil = spvdx::translate(&spirv, Target::Dxil, &TranslateOptions::default()).unwrap();
    assert!(listing(&dxil.bytes).contains("@dx.op.reportHit"));
}

#[test]
fn an_image_with_atomics_keeps_all_its_bits() {
    let notes = &format!("{IMAGE_PLACE}\nOpDecorate %image RelaxedPrecision");
    let declarations = &(image("R32ui") + "\n%Texel = OpTypePointer Image %uint");
    let module = Module { needs: "OpCapability ImageBuffer", size: None, notes, declarations, code: &read_texel("") };
    let code = "%texel = OpImageTexelPointer %Texel %image %u0 %u0\n%old = OpAtomicIAdd %uint %texel %u1 %u0 %u1";
    assert_eq!([module, Module { code, ..module }].map(|it| it.has("unsigned short")), [true, false]);
}

#[test]
fn a_volatile_read_follows_a_fence() {
    let shared = "%Shared = OpTypePointer Workgroup %float\n%shared = OpVariable %Shared Workgroup";
    for (place, mode) in [("%out", 2), ("%shared", 8)] {
        let is_fenced = |operands: &str| {
            let code = format!("%seen = OpLoad %float {place} {operands}\nOpStore %out %seen");
            let module = Module { size: Some("2 1 1"), declarations: shared, code: &code, ..Module::default() };
            module.has(&format!("@dx.op.barrier(i32 80, i32 {mode})"))
        };
        assert_eq!(["", "Volatile"].map(is_fenced), [false, true], "{place}");
    }
    let is_fenced = |operands| {
        let needs = "OpCapability ImageBuffer\nOpCapability VulkanMemoryModel";
        let (declarations, code) = (&image("R32ui"), &read_texel(operands));
        Module { needs, notes: IMAGE_PLACE, declarations, code, size: None }.has("@dx.op.barrier(i32 80, i32 2)")
    };
    assert_eq!(["", "VolatileTexel"].map(is_fenced), [false, true]);
}

#[test]
fn a_second_volatile_read_of_one_place_follows_a_second_fence() {
    let code = "%a = OpLoad %float %out Volatile\n%b = OpLoad %float %out Volatile
        %c = OpFSub %float %a %b\nOpStore %out %c";
    assert_eq!(
        Module { code, ..Module::default() }.translate().unwrap().matches("call void @dx.op.barrier").count(),
        2
    );
}

#[test]
fn operations_are_precise_where_nan_is_preserved() {
    let is_precise = |notes| {
        let needs = "OpCapability SignedZeroInfNanPreserve\n%glsl = OpExtInstImport \"GLSL.std.450\"";
        let code = "%x = OpLoad %float %out\n%y = OpExtInst %float %glsl Fma %x %f0 %x\nOpStore %out %y";
        let text = Module { needs, notes, code, ..Module::default() }.translate().unwrap();
        text.lines().find(|line| line.contains("call float @dx.op.tertiary")).unwrap().contains("!dx.precise")
    };
    assert_eq!(["", "OpExecutionMode %main SignedZeroInfNanPreserve 32"].map(is_precise), [false, true]);
}

#[test]
fn a_conversion_to_a_half_has_its_rounding_mode() {
    let translate = |mode: &str| {
        let notes = format!(
            "OpDecorate %narrow FPRoundingMode {mode}
            OpDecorate %Halves Block
            OpMemberDecorate %Halves 0 Offset 0
            OpDecorate %halves DescriptorSet 0
            OpDecorate %halves Binding 0"
        );
        let declarations = "%half = OpTypeFloat 16
            %Halves = OpTypeStruct %half
            %HalvesPointer = OpTypePointer StorageBuffer %Halves
            %Half = OpTypePointer StorageBuffer %half
            %halves = OpVariable %HalvesPointer StorageBuffer";
        let code = "%x = OpLoad %float %out
            %narrow = OpFConvert %half %x
            %place = OpAccessChain %Half %halves %u0
            OpStore %place %narrow";
        Module { needs: "OpCapability StorageBuffer16BitAccess", notes: &notes, declarations, code, size: None }
            .translate()
    };
    let [nearest, truncated] = ["RTE", "RTZ"].map(|mode| translate(mode).unwrap());
    assert!([&nearest, &truncated].iter().all(|it| it.contains("legacyF32ToF16") && !it.contains("fptrunc")));
    assert_eq!([nearest, truncated].map(|it| it.contains(" = select ")), [true, false]);
    assert!(translate("RTP").unwrap_err().to_string().contains("rounding"));
}

#[test]
fn a_division_that_is_guarded_against_a_constant_lane_is_valid() {
    let declarations = "%none = OpConstantNull %uint4";
    let code = "%seen = OpLoad %float %out\n%bits = OpBitcast %uint %seen\n%is = OpIEqual %bool %bits %u1
        OpBranch %start\n%start = OpLabel\nOpSelectionMerge %after None\nOpBranchConditional %is %then %after
        %then = OpLabel\n%changed = OpCompositeInsert %uint4 %bits %none 0\nOpBranch %after
        %after = OpLabel\n%either = OpPhi %uint4 %none %start %changed %then\n%y = OpCompositeExtract %uint %either 1
        %ratio = OpUDiv %uint %bits %y\n%back = OpBitcast %float %ratio\nOpStore %out %back";
    assert!(Module { declarations, code, ..Module::default() }.has("udiv"));
}

#[test]
fn an_atomic_store_of_a_half_is_refused() {
    let declarations = "%half = OpTypeFloat 16\n%h0 = OpConstant %half 0\n%Shared = OpTypePointer Workgroup %half
        %shared = OpVariable %Shared Workgroup";
    let (needs, code) = ("OpCapability Float16", "OpAtomicStore %shared %u1 %u0 %h0");
    Module { needs, size: Some("4 1 1"), notes: "", declarations, code }.assert_refused("atomics on this type");
}

#[test]
fn images_that_alias_say_so_without_any_other_flag() {
    let spirv = |notes: &str| {
        let notes = format!("{notes}\nOpDecorate %image DescriptorSet 0\nOpDecorate %image Binding 1");
        let notes = format!("OpExecutionMode %main LocalSize 1 1 1\n{notes}");
        let declarations = "%Image = OpTypeImage %uint Buffer 0 0 0 2 R32ui
            %Handle = OpTypePointer UniformConstant %Image\n%image = OpVariable %Handle UniformConstant";
        let code = "%loaded = OpLoad %Image %image\nOpImageWrite %loaded %u0 %u1";
        super::fixtures::shader("GLCompute", "OpCapability ImageBuffer", &notes, declarations, code)
    };
    let mut options = TranslateOptions::default();
    options.shader_model = Some((6, 7));
    for (notes, is_apart) in [("", true), ("OpDecorate %image Aliased", false)] {
        let dxil = spvdx::translate(&spirv(notes), Target::Dxil, &options).unwrap().bytes;
        let needs = Shader::from_bytes(&dxil).unwrap().interface().unwrap().capabilities;
        assert_eq!(format!("{needs:?}").contains("do not alias"), is_apart, "{needs:?}");
    }
}

#[test]
fn an_atomic_operation_past_the_end_of_workgroup_memory_is_left_out() {
    let declarations = "%Words = OpTypeArray %uint %u1\n%Shared = OpTypePointer Workgroup %Words
        %Word = OpTypePointer Workgroup %uint\n%words = OpVariable %Shared Workgroup";
    for (index, is_inside) in [("%u0", true), ("%u1", false)] {
        let code = &format!(
            "%at = OpIAdd %uint %u0 {index}\n%word = OpAccessChain %Word %words %at\n%old = OpAtomicIAdd %uint %word %u1 %u0 %u1"
        );
        let module = Module { size: Some("4 1 1"), declarations, code, ..Module::default() };
        assert_eq!(module.has("atomicrmw"), is_inside);
    }
}
