//! DXIL to SPIR-V, for what the validator accepts and DXC does not emit.

use spvdx::{Shader, Target, TranslateError, TranslateOptions, Translation};

use crate::support::{bytes_of, listing};

/// Translates a file of the corpus after `edit` has changed the first line that holds `marker`.
fn translate_edited(name: &str, marker: &str, edit: impl Fn(&str) -> String) -> Result<Translation, TranslateError> {
    let text = listing(&bytes_of(name));
    let line = text.lines().find(|line| !line.starts_with(';') && line.contains(marker)).unwrap();
    let dxil = Shader::from_text(text.replace(line, &edit(line))).unwrap().to_bytes().unwrap();
    spvdx::translate(&dxil, Target::Spirv, &TranslateOptions::default())
}

#[track_caller]
fn assert_is_refused(outcome: Result<Translation, TranslateError>, name: &str) {
    assert!(
        matches!(&outcome, Err(TranslateError::Unsupported { feature, .. }) if feature.contains(name)),
        "{outcome:?}"
    );
}

#[test]
fn a_mesh_shader_warns_that_its_pixel_shader_must_follow_it() {
    let spirv = spvdx::translate(&bytes_of("valid/meshlet-draw.dxil"), Target::Spirv, &TranslateOptions::default());
    assert!(spirv.unwrap().warnings.iter().any(|it| it.contains("--mesh-shader")));
}

#[test]
fn mesh_counts_above_the_declared_ones_are_refused() {
    let edit = |_: &str| "call void @dx.op.setMeshOutputCounts(i32 168, i32 1000, i32 1)".to_owned();
    let outcome = translate_edited("valid/meshlet-draw.dxil", "call void @dx.op.setMeshOutputCounts", edit);
    assert_is_refused(outcome, "what the target does not allow");
}

#[test]
fn an_element_without_columns_is_refused() {
    let edit = |line: &str| line.replace("i32 1, i8 4,", "i32 1, i8 0,");
    assert_is_refused(translate_edited("valid/link.extra.dxil", "!\"TEXCOORD\"", edit), "empty signature elements");
}

#[test]
fn a_resource_of_a_kind_that_its_operation_does_not_take_is_refused() {
    for (name, record, from, to) in [
        ("path-tracer", "!\"scene\"", 16, 2),
        ("path-tracer", "!\"scene\"", 16, 11),
        ("reordered-rays", "!\"origins\"", 2, 5),
        ("reordered-rays", "!\"origins\"", 2, 4),
        ("grass-instances", "<float, 2> >\"* undef", 2, 10),
    ] {
        let edit = |line: &str| line.replace(&format!("i32 {from}, i32 0, !"), &format!("i32 {to}, i32 0, !"));
        assert_is_refused(translate_edited(&format!("valid/{name}.dxil"), record, edit), "resource of another kind");
    }
}

#[test]
fn an_element_of_four_doubles_is_refused() {
    let widen = |line: &str| line.replace("i8 9,", "i8 10,");
    assert_is_refused(translate_edited("valid/link.vertex.dxil", "!\"POSITION\", i8 9,", widen), "64-bit signature");
}
