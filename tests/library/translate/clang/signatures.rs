//! Inputs and outputs that `!dx.semantic.signatures` describes.

use spvdx::{Shader, Target};

use super::{BOTH, PIXEL, assert_has, assert_lacks, assert_refused, both};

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
