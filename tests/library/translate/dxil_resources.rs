//! SPIR-V to DXIL: bindings, buffers, shader models and refusals.

use spvdx::interface::{Interface, Resource};
use spvdx::{Binding, Descriptor, RegisterClass, Shader, Target, TranslateError, TranslateOptions, Translation};

use super::fixtures;
use crate::support::listing;

/// A compute shader that stores `%value`, a `uint`, to `%out` at set 0, binding 9.
fn shader(capabilities: &str, notes: &str, declarations: &str, code: &str) -> Vec<u8> {
    let addressing = if capabilities.contains("PhysicalStorage") { "PhysicalStorageBuffer64" } else { "Logical" };
    let notes = format!(
        r#"OpExecutionMode %main LocalSize 1 1 1
        OpName %out "out"
        {notes}
        OpDecorate %Out Block
        OpMemberDecorate %Out 0 Offset 0
        OpDecorate %out DescriptorSet 0
        OpDecorate %out Binding 9"#
    );
    let declarations = format!(
        "%float2 = OpTypeVector %float 2
        %f0 = OpConstant %float 0
        %uv = OpConstantNull %float2
        %Out = OpTypeStruct %uint
        %OutPointer = OpTypePointer StorageBuffer %Out
        %WordPointer = OpTypePointer StorageBuffer %uint
        %out = OpVariable %OutPointer StorageBuffer
        {declarations}"
    );
    let code = format!("{code}\n%place = OpAccessChain %WordPointer %out %u0\nOpStore %place %value");
    let head = format!("{capabilities}\nOpMemoryModel {addressing} GLSL450");
    fixtures::shader("GLCompute", &head, &notes, &declarations, &code)
}

fn bound(name: &str, set: u32, binding: u32) -> String {
    format!("OpDecorate %{name} DescriptorSet {set}\nOpDecorate %{name} Binding {binding}\n")
}

#[track_caller]
fn translate(spirv: &[u8], adjust: impl FnOnce(&mut TranslateOptions)) -> Translation {
    try_translate(spirv, adjust).unwrap_or_else(|error| panic!("{error:?}"))
}

fn try_translate(spirv: &[u8], adjust: impl FnOnce(&mut TranslateOptions)) -> Result<Translation, TranslateError> {
    let mut options = TranslateOptions::default();
    adjust(&mut options);
    spvdx::translate(spirv, Target::Dxil, &options)
}

#[track_caller]
fn refusal(spirv: &[u8], adjust: impl FnOnce(&mut TranslateOptions)) -> String {
    match try_translate(spirv, adjust) {
        Err(TranslateError::Unsupported { feature, .. }) => feature,
        other => panic!("{other:?}"),
    }
}

fn interface(translation: &Translation) -> Interface {
    Shader::from_bytes(&translation.bytes).unwrap().interface().unwrap()
}

fn resource(translation: &Translation, name: &str) -> Resource {
    interface(translation).resources.into_iter().find(|resource| resource.name == name).expect(name)
}

fn text(translation: &Translation) -> String {
    listing(&translation.bytes)
}

/// As `--bind` takes them, sorted.
fn bindings(translation: &Translation) -> Vec<String> {
    let flag = |it: &Binding| {
        let counter = if it.counter { " counter" } else { "" };
        format!("{}={}:{}{counter}", it.register, it.descriptor.set, it.descriptor.binding)
    };
    let mut flags: Vec<_> = translation.bindings.iter().map(flag).collect();
    flags.sort();
    flags
}

const TEXTURE: &str = "%Image = OpTypeImage %float 2D 0 0 0 1 Unknown
    %Combined = OpTypeSampledImage %Image
    %CombinedPointer = OpTypePointer UniformConstant %Combined
    %one = OpVariable %CombinedPointer UniformConstant";
const SAMPLE: &str = "%texture = OpLoad %Combined %one
    %texel = OpImageSampleExplicitLod %float4 %texture %uv Lod %f0
    %red = OpCompositeExtract %float %texel 0";

fn sampling(set: u32, binding: u32) -> Vec<u8> {
    shader("", &bound("one", set, binding), TEXTURE, &format!("{SAMPLE}\n%value = OpBitcast %uint %red"))
}

#[test]
fn a_plain_shader_is_signed_and_gets_no_extra_resource() {
    let output = translate(&shader("", "", "", "%value = OpIAdd %uint %u1 %u4"), |_| {});
    assert_eq!(bindings(&output), ["u9:0=0:9"]);
    assert_eq!((interface(&output).shader_model.as_deref(), interface(&output).resources.len()), (Some("cs_6_0"), 1));
    assert_eq!(spvdx::sign(&output.bytes).unwrap(), output.bytes);
}

#[test]
fn a_combined_image_sampler_is_two_registers() {
    assert_eq!(bindings(&translate(&sampling(2, 5), |_| {})), ["s5:2=2:5", "t5:2=2:5", "u9:0=0:9"]);
}

#[test]
fn shifts_and_given_bindings_are_read_backwards() {
    let output = translate(&sampling(0, 105), |options| {
        options.shifts = vec![(RegisterClass::ReadOnly, 100)];
        options.bindings = vec![Binding::new("s3:7".parse().unwrap(), Descriptor { set: 0, binding: 105 }, false)];
    });
    assert_eq!(bindings(&output), ["s3:7=0:105", "t5:0=0:105", "u9:0=0:9"]);
    let error = try_translate(&sampling(0, 5), |options| options.shifts = vec![(RegisterClass::ReadOnly, 100)]);
    assert!(matches!(error, Err(TranslateError::Usage(message)) if message.contains("below their shift of 100")));
}

#[test]
fn an_array_that_would_cover_its_neighbour_moves() {
    let declarations = format!(
        "{TEXTURE}
        %Array = OpTypeArray %Combined %u4
        %ArrayPointer = OpTypePointer UniformConstant %Array
        %many = OpVariable %ArrayPointer UniformConstant"
    );
    let code = format!(
        "{SAMPLE}
        %index = OpConvertFToU %uint %red
        %element = OpAccessChain %CombinedPointer %many %index
        %chosen = OpLoad %Combined %element
        %image = OpImage %Image %chosen
        %value = OpImageQueryLevels %uint %image"
    );
    let with_neighbour = |binding| {
        let notes = bound("many", 1, 2) + &bound("one", 1, binding);
        translate(&shader("OpCapability ImageQuery", &notes, &declarations, &code), |_| {})
    };
    let (apart, covered) = (with_neighbour(6), with_neighbour(5));
    assert_eq!(bindings(&apart), ["s6:1=1:6", "t2:1=1:2", "t6:1=1:6", "u9:0=0:9"]);
    assert_eq!(bindings(&covered), ["s5:1=1:5", "t0:20002=1:2", "t5:1=1:5", "u9:0=0:9"]);
    assert_eq!((apart.warnings.len(), covered.warnings.len()), (0, 1));
}

#[test]
fn a_sampler_that_also_compares_is_two() {
    let code = format!(
        "{SAMPLE}\n%lit = OpImageSampleDrefExplicitLod %float %texture %uv %red Lod %f0\n%value = OpBitcast %uint %lit"
    );
    let output = translate(&shader("", &bound("one", 0, 1), TEXTURE, &code), |_| {});
    assert_eq!(bindings(&output), ["s0:10001=0:1", "s1:0=0:1", "t1:0=0:1", "u9:0=0:9"]);
    assert!(text(&output).contains("SampleCmpLevelZero"));
    let spirv = shader("", &bound("one", 0, 1), TEXTURE, &code);
    assert_eq!(translate(&spirv, |options| options.bindings = output.bindings.clone()).bytes, output.bytes);
}

#[test]
fn push_constants_are_a_constant_buffer_with_their_offsets() {
    let notes = r#"OpName %push "push"
        OpMemberName %Push 0 "tint"
        OpMemberName %Push 1 "count"
        OpDecorate %Push Block
        OpMemberDecorate %Push 0 Offset 16
        OpMemberDecorate %Push 1 Offset 36"#;
    let declarations = "%Push = OpTypeStruct %float4 %uint
        %PushPointer = OpTypePointer PushConstant %Push
        %CountPointer = OpTypePointer PushConstant %uint
        %push = OpVariable %PushPointer PushConstant";
    let spirv =
        shader("", notes, declarations, "%count = OpAccessChain %CountPointer %push %u1\n%value = OpLoad %uint %count");
    let output = translate(&spirv, |_| {});
    assert_eq!(bindings(&output), ["b0:1000=4294967295:0", "u9:0=0:9"]);
    let members: Vec<_> =
        resource(&output, "push").members.into_iter().map(|it| (it.name, it.type_name, it.offset)).collect();
    assert_eq!(members, [("tint".into(), "float4".into(), Some(16)), ("count".into(), "uint".into(), Some(36))]);
    let moved = Binding::new("b7:0".parse().unwrap(), Descriptor { set: u32::MAX, binding: 0 }, false);
    assert_eq!(resource(&translate(&spirv, |options| options.bindings = vec![moved]), "push").binding, Some(7));
}

#[test]
fn a_counter_that_only_steps_one_way_belongs_to_its_buffer() {
    let notes = format!(
        r#"OpName %list "list"
        {}{}OpDecorateId %list CounterBuffer %counter
        OpDecorate %List Block
        OpMemberDecorate %List 0 Offset 0
        OpDecorate %Items ArrayStride 4"#,
        bound("list", 0, 1),
        bound("counter", 0, 2)
    );
    let declarations = "%Items = OpTypeRuntimeArray %uint
        %List = OpTypeStruct %Items
        %ListPointer = OpTypePointer StorageBuffer %List
        %counter = OpVariable %OutPointer StorageBuffer
        %list = OpVariable %ListPointer StorageBuffer";
    let adding = |amount, more: &str| {
        let code = format!(
            "%count = OpAccessChain %WordPointer %counter %u0
            %value = OpAtomicIAdd %uint %count %u1 %u0 {amount}
            %item = OpAccessChain %WordPointer %list %u0 %value
            OpStore %item %u4"
        );
        translate(&shader("", &format!("{notes}\n{more}"), declarations, &code), |_| {})
    };
    let (one, four, coherent) = (adding("%u1", ""), adding("%u4", ""), adding("%u1", "OpDecorate %list Coherent"));
    assert_eq!(bindings(&one), ["u1:0=0:1", "u1:0=0:2 counter", "u9:0=0:9"]);
    assert_eq!(bindings(&four), ["u1:0=0:1", "u2:0=0:2", "u9:0=0:9"]);
    assert_eq!([&one, &four].map(|output| resource(output, "list").has_counter), [true, false]);
    assert_eq!(bindings(&coherent), bindings(&four));
    let is_told = |output: &Translation| output.warnings.iter().any(|it| it.contains("a buffer of its own"));
    assert_eq!([&one, &four, &coherent].map(is_told), [false, true, true]);
}

#[test]
fn a_later_entry_takes_a_register_and_a_default_gives_way() {
    let spirv = shader("", "", "", "%value = OpCopyObject %uint %u1");
    let placed = |entries: &[(&str, u32)]| {
        let entry = |&(register, binding): &(&str, u32)| {
            Binding::new(register.parse().unwrap(), Descriptor { set: 0, binding }, false)
        };
        bindings(&translate(&spirv, |options| options.bindings = entries.iter().map(entry).collect()))
    };
    assert_eq!(placed(&[("u2:0", 1), ("u2:0", 9)]), ["u2:0=0:9"]);
    assert_eq!(placed(&[("u2:0", 9), ("u2:0", 1)]), ["u9:0=0:9"]);
    assert_eq!(placed(&[("u9:0", 1)]), ["u0:10009=0:9"]);
}

#[test]
fn the_shader_model_is_the_lowest_that_serves_within_the_limit() {
    let code =
        "%narrow = OpConvertUToF %half %u4\n%twice = OpFAdd %half %narrow %narrow\n%value = OpConvertFToU %uint %twice";
    let spirv = shader("OpCapability Float16", "", "%half = OpTypeFloat 16", code);
    let model = |output: Translation| interface(&output).shader_model.unwrap();
    assert_eq!(model(translate(&spirv, |options| options.max_shader_model = Some((6, 5)))), "cs_6_2");
    let newer = translate(&spirv, |options| options.shader_model = Some((6, 6)));
    assert!(text(&newer).contains("CreateHandleFromBinding"));
    assert_eq!(model(newer), "cs_6_6");
    let feature = refusal(&spirv, |options| options.max_shader_model = Some((6, 1)));
    assert_eq!(feature, "Shader Model 6.2: a 16-bit type needs it, and the limit is 6.1");
    assert!(matches!(
        try_translate(&spirv, |options| options.shader_model = Some((5, 1))),
        Err(TranslateError::Usage(_))
    ));
}

#[test]
fn precise_arithmetic_is_not_fast() {
    let code = "%from = OpAccessChain %WordPointer %out %u0
        %word = OpLoad %uint %from
        %x = OpBitcast %float %word
        %square = OpFMul %float %x %x
        %sum = OpFAdd %float %square %x
        %value = OpBitcast %uint %sum";
    let text = text(&translate(&shader("", "OpDecorate %square NoContraction", "", code), |_| {}));
    assert!(text.contains("fmul float") && text.contains("fadd fast float"), "{text}");
}

#[test]
fn a_specialisation_constant_is_its_default_or_what_is_given() {
    let spirv = shader("", "OpDecorate %value SpecId 3", "%value = OpSpecConstant %uint 1234", "");
    assert!(text(&translate(&spirv, |_| {})).contains("i32 1234"));
    assert!(text(&translate(&spirv, |options| options.spec_constants = vec![(3, "4321".into())])).contains("i32 4321"));
}

#[test]
fn what_direct3d_lacks_is_refused_by_name() {
    let address = shader(
        "OpCapability Int64\nOpCapability PhysicalStorageBufferAddresses",
        "",
        "%ulong = OpTypeInt 64 0\n%number = OpConstant %ulong 64\n%Far = OpTypePointer PhysicalStorageBuffer %uint",
        "%far = OpConvertUToPtr %Far %number\n%value = OpLoad %uint %far Aligned 4",
    );
    let large = shader(
        "",
        "",
        "%many = OpConstant %uint 8193
        %Words = OpTypeArray %uint %many
        %Shared = OpTypePointer Workgroup %Words
        %SharedWord = OpTypePointer Workgroup %uint
        %shared = OpVariable %Shared Workgroup",
        "%word = OpAccessChain %SharedWord %shared %u1\n%value = OpLoad %uint %word",
    );
    for (spirv, name) in [(address, "buffer device addresses"), (large, "large workgroup memory")] {
        assert_eq!(refusal(&spirv, |_| {}).split(':').next(), Some(name));
    }
}

#[test]
fn atomics_that_release_and_acquire_have_fences() {
    let declarations = "%release = OpConstant %uint 68
        %acquire = OpConstant %uint 258
        %SharedPointer = OpTypePointer Workgroup %uint
        %shared = OpVariable %SharedPointer Workgroup";
    let code = "%flag = OpAccessChain %WordPointer %out %u0
        OpAtomicStore %flag %u1 %release %u1
        %relaxed = OpAtomicIAdd %uint %flag %u1 %u0 %u4
        %value = OpAtomicLoad %uint %shared %u2 %acquire";
    let dxil = translate(&shader("", "", declarations, code), |_| {});
    let text = listing(&dxil.bytes);
    let steps = ["barrier(i32 80, i32 10)", "barrier(i32 80, i32 12)", "atomicBinOp.i32(i32 78", "atomicrmw or"];
    let order: Vec<_> = text.lines().filter_map(|line| steps.iter().position(|step| line.contains(step))).collect();
    assert_eq!(order, [0, 2, 2, 3, 1]);
}

#[test]
fn aliased_resources_stay_so_in_both_directions() {
    let promises = |dxil: &[u8]| {
        let flags = Shader::from_bytes(dxil).unwrap().interface().unwrap().capabilities;
        flags.iter().any(|flag| flag.contains("alias"))
    };
    let to_dxil = |spirv: &[u8]| translate(spirv, |it| it.shader_model = Some((6, 7))).bytes;
    for (notes, is_aliased) in [("", false), ("OpDecorate %out Aliased", true)] {
        let dxil = to_dxil(&shader("", notes, "", "%value = OpCopyObject %uint %u1"));
        let spirv = spvdx::translate(&dxil, Target::Spirv, &TranslateOptions::default()).unwrap().bytes;
        assert_eq!(listing(&spirv).contains(" Aliased"), is_aliased);
        assert_eq!([promises(&dxil), promises(&to_dxil(&spirv))], [!is_aliased; 2]);
    }
}

#[test]
fn a_table_of_halves_is_indexed_at_run_time() {
    let declarations = "%half = OpTypeFloat 16
        %h1 = OpConstant %half 1
        %h2 = OpConstant %half 2
        %Table = OpTypeArray %half %u4
        %values = OpConstantComposite %Table %h1 %h2 %h2 %h1
        %TablePointer = OpTypePointer Private %Table
        %HalfPointer = OpTypePointer Private %half
        %table = OpVariable %TablePointer Private %values";
    let code = "%source = OpAccessChain %WordPointer %out %u0
        %index = OpLoad %uint %source
        %chosen = OpAccessChain %HalfPointer %table %index
        %number = OpLoad %half %chosen
        %value = OpConvertFToU %uint %number";
    let dxil = translate(&shader("OpCapability Float16", "", declarations, code), |_| {});
    let text = listing(&dxil.bytes);
    assert!(text.contains("[half 0xH3C00, half 0xH4000, half 0xH4000, half 0xH3C00]"), "{text}");
}

#[test]
fn a_non_uniform_choice_of_two_descriptors_is_a_non_uniform_index() {
    let capabilities = "OpCapability VariablePointersStorageBuffer\nOpCapability ShaderNonUniform";
    let declarations = "%Several = OpTypeArray %Out %u4
        %SeveralPointer = OpTypePointer StorageBuffer %Several
        %several = OpVariable %SeveralPointer StorageBuffer";
    let code = "%word = OpAccessChain %WordPointer %out %u0
        %key = OpLoad %uint %word
        %is_first = OpIEqual %bool %key %u0
        %first = OpAccessChain %WordPointer %several %u0 %u0
        %second = OpAccessChain %WordPointer %several %u1 %u0
        %chosen = OpSelect %WordPointer %is_first %first %second
        %value = OpLoad %uint %chosen";
    let notes = bound("several", 0, 0) + "OpDecorate %chosen NonUniform";
    let listing = text(&translate(&shader(capabilities, &notes, declarations, code), |_| {}));
    assert_eq!(super::dxil_lanes::non_uniform_handles(&listing), 1);
}

#[test]
fn a_library_has_a_name_of_its_own_for_each_resource() {
    let declarations = "%Image = OpTypeImage %float 2D 0 0 0 1 Unknown\n%Both = OpTypeSampledImage %Image
        %Handle = OpTypePointer UniformConstant %Both\n%albedo = OpVariable %Handle UniformConstant";
    let code = "%both = OpLoad %Both %albedo\n%texel = OpImageSampleExplicitLod %float4 %both %uv Lod %f0
        %red = OpCompositeExtract %float %texel 0\n%value = OpBitcast %uint %red";
    for (name, expected) in
        [("albedo", ["albedo", "albedo_s1_space0", "out"]), ("", ["_s1_space0", "_t1_space0", "out"])]
    {
        let notes = format!("OpName %albedo \"{name}\"\n{}", bound("albedo", 0, 1));
        let text = listing(&shader("", &notes, declarations, code));
        let entry = text.lines().find(|line| line.contains("OpEntryPoint")).unwrap();
        let twice = text.replace(entry, &format!("{entry}\n{}", entry.replace("\"main\"", "\"other\"")));
        let dxil = translate(&Shader::from_text(twice).unwrap().to_bytes().unwrap(), |_| {}).bytes;
        let resources = Shader::from_bytes(&dxil).unwrap().interface().unwrap().resources;
        let mut names: Vec<_> = resources.into_iter().map(|it| it.name).collect();
        names.sort();
        assert_eq!(names, expected);
        let text = listing(&dxil);
        assert!(expected.iter().all(|name| text.contains(&format!("@{name} = "))), "{text}");
    }
}

#[test]
fn each_constant_buffer_of_an_array_holds_one_struct() {
    let declarations = "%Block = OpTypeStruct %uint %uint\n%Blocks = OpTypeArray %Block %u4
        %Pointer = OpTypePointer Uniform %Blocks\n%Word = OpTypePointer Uniform %uint\n%blocks = OpVariable %Pointer Uniform";
    let notes = format!(
        "OpName %blocks \"blocks\"\nOpDecorate %Block Block\nOpMemberDecorate %Block 0 Offset 0
        OpMemberDecorate %Block 1 Offset 4\n{}",
        bound("blocks", 0, 1)
    );
    let code = "%word = OpAccessChain %Word %blocks %u1 %u1\n%value = OpLoad %uint %word";
    let dxil = translate(&shader("", &notes, declarations, code), |_| {}).bytes;
    let text = listing(&dxil);
    assert!(text.contains("%blocks = type { %struct.blocks }"), "{text}");
}
