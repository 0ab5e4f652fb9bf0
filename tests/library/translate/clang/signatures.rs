//! Inputs and outputs that `!dx.semantic.signatures` describes.

use spvdx::{Shader, Target};

use super::{BOTH, CLANG, PIXEL, assert_has, assert_lacks, assert_refused, both};

// Each is an element after its number: the name, the component type, the kind, the indices, the interpolation, the rows
// and columns, and the first row and column.
const POSITION: &str = r#"!"SV_Position", i32 9, i32 3, !{i32 0}, i32 4, i32 1, i8 4, i32 0, i8 0"#;
const POSITION_AT_SAMPLE: &str = r#"!"SV_Position", i32 9, i32 3, !{i32 0}, i32 7, i32 1, i8 4, i32 0, i8 0"#;
const SAMPLE_INDEX: &str = r#"!"SV_SampleIndex", i32 5, i32 12, !{i32 0}, i32 1, i32 1, i8 1, i32 -1, i8 -1"#;
const TINT: &str = r#"!"TINT", i32 9, i32 0, !{i32 3}, i32 2, i32 1, i8 2, i32 2, i8 1"#;
const TINT_AT_SAMPLE: &str = r#"!"TINT", i32 9, i32 0, !{i32 3}, i32 6, i32 1, i8 2, i32 2, i8 1"#;
const TARGET: &str = r#"!"SV_Target", i32 9, i32 16, !{i32 1}, i32 0, i32 1, i8 1, i32 1, i8 0"#;

/// `code` defines the float `%result`.
fn pixel_shader(inputs: &[&str], code: &str) -> String {
    let list = |elements: &[&str]| {
        let nodes = elements.iter().enumerate().map(|(id, it)| format!("!{{i32 {id}, {it}, i8 0, i8 0, i32 0}}"));
        nodes.collect::<Vec<_>>().join(", ")
    };
    format!(
        "target triple = \"dxil-pc-shadermodel6.0-pixel\"
        define void @main() {PIXEL} {{
        {code}
        call void @llvm.dx.store.output.f32(i32 0, i32 0, i8 0, float %result)
        ret void
        }}
        !dx.semantic.signatures = !{{!0}}
        !0 = !{{ptr @main, !{{{}}}, !{{{}}}}}",
        list(inputs),
        list(&[TARGET])
    )
}

fn load(element: u32, column: u32) -> String {
    format!("%result = call float @llvm.dx.load.input.f32(i32 {element}, i32 0, i8 {column}, i32 poison)")
}

#[test]
fn elements_keep_their_semantics_and_places() {
    let ir = pixel_shader(&[POSITION, TINT], &load(1, 1));
    assert_has(&both(&ir)[0], &["%TINT3 Location 2", "%TINT3 Component 1", "%SV_Target1 Location 1"]);
    let dxil = spvdx::translate(ir.as_bytes(), Target::Dxil, &Default::default()).unwrap();
    let entry = Shader::from_bytes(&dxil.bytes).unwrap().interface().unwrap().entry_points.remove(0);
    let elements = entry.inputs.iter().chain(&entry.outputs);
    let semantics: Vec<_> = elements.map(|it| (it.semantic.as_deref().unwrap(), it.semantic_index)).collect();
    assert_eq!(semantics, [("SV_Position", 0), ("TINT", 3), ("SV_Target", 1)]);
}

#[test]
fn the_position_is_at_the_centre_unless_it_is_declared_at_the_sample() {
    for (inputs, column, is_moved) in [
        ([POSITION, SAMPLE_INDEX], 0, true),
        ([POSITION, TINT_AT_SAMPLE], 1, true),
        ([POSITION, TINT_AT_SAMPLE], 2, false),
        ([POSITION_AT_SAMPLE, SAMPLE_INDEX], 0, false),
        ([POSITION, TINT], 0, false),
    ] {
        let [spirv, _] = both(&pixel_shader(&inputs, &load(0, column)));
        (if is_moved { assert_has } else { assert_lacks })(&spirv, &[" Floor ", "OpFAdd"]);
    }
}

#[test]
fn an_intrinsic_reads_the_element_of_its_system_value() {
    let code = "%index = call i32 @llvm.dx.sample.index()\n%result = uitofp i32 %index to float";
    for inputs in [&[POSITION, SAMPLE_INDEX][..], &[POSITION]] {
        let [spirv, dxil] = both(&pixel_shader(inputs, code));
        assert_eq!(spirv.matches("BuiltIn SampleId").count(), 1, "{spirv}");
        assert_has(&dxil, &["@dx.op.sampleIndex.i32(i32 90)"]);
    }
}

#[test]
fn an_access_outside_the_signature_names_its_line() {
    for (element, column) in [(2, 0), (1, 2)] {
        assert_refused(&pixel_shader(&[POSITION, TINT], &load(element, column)), BOTH, "no such element", "%result =");
    }
}

/// A shader for the SPIR-V triple. Each variable is its name, its type and its location.
fn with_variables(stage: &str, input: (&str, &str), outputs: &[(&str, u32)], flags: &str) -> String {
    let place = |location| format!("!spirv.Decorations !{{!{{i32 30, i32 {location}}}}}");
    let declared = outputs.iter().map(|(name, location)| {
        format!("@{name} = external hidden {flags} addrspace(8) global <4 x float>, {}\n", place(*location))
    });
    let stores = outputs.iter().map(|(name, _)| format!("store <4 x float> %last, ptr addrspace(8) @{name}\n"));
    format!(
        "target triple = \"spirv1.6-unknown-vulkan1.3-{stage}\"
        @IN0 = external hidden addrspace(7) constant {}, {}
        {}define void @main() \"hlsl.shader\"=\"{stage}\" {{
        %place = getelementptr i8, ptr addrspace(7) @IN0, i32 {}
        %last = load <4 x float>, ptr addrspace(7) %place
        {}ret void }}{CLANG}",
        input.0,
        place(0),
        String::from_iter(declared),
        input.1,
        String::from_iter(stores),
    )
}

#[test]
fn a_target_after_an_output_that_was_dropped_keeps_its_index() {
    let ir = |flags| with_variables("pixel", ("<4 x float>", "0"), &[("SV_Target0", 0), ("SV_Target3", 2)], flags);
    assert_has(&both(&ir("local_unnamed_addr"))[0], &["%SV_Target3 Location 3"]);
    assert_has(&both(&ir(""))[0], &["%SV_Target3 Location 2"]);
}

#[test]
fn a_matrix_input_has_a_location_for_each_column_or_is_refused() {
    let ir = |input| with_variables("vertex", input, &[("OUT0", 0)], "");
    assert_has(&both(&ir(("<16 x float>", "48")))[0], &["OpTypeArray %v4float %uint_4", "%IN0 %uint_3"]);
    assert_refused(&ir(("<9 x float>", "0")), BOTH, "matrices as inputs", "@IN0");
    assert_refused(&ir(("<2 x i1>", "0")), BOTH, "vectors of bool", "@IN0");
}

#[test]
fn a_vertex_shader_reads_a_position_as_any_other_attribute() {
    let ir = "target triple = \"dxil-pc-shadermodel6.0-vertex\"
        define void @main() \"hlsl.shader\"=\"vertex\" {
        %SV_Position0 = call <4 x float> @llvm.dx.load.input.v4f32(i32 4, i32 0, i32 0, i8 0, i32 poison)
        call void @llvm.dx.store.output.v4f32(i32 4, i32 0, i32 0, i8 0, i32 poison, <4 x float> %SV_Position0)
        ret void }";
    assert_has(&both(ir)[0], &["Location 0", "BuiltIn Position"]);
}
