//! The summary of the interface, within a format and across the two.

use spvdx::diff::{Area, Diff, Options, compare};

use super::{areas, assemble, diff_after, diff_of};
use crate::support::bytes_of;

const SHADER: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 8 8 1
OpName %lights "lights"
OpMemberName %block 0 "count"
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %lights DescriptorSet 0
OpDecorate %lights Binding 3
%void = OpTypeVoid
%fn = OpTypeFunction %void
%uint = OpTypeInt 32 0
%block = OpTypeStruct %uint
%pointer = OpTypePointer Uniform %block
%lights = OpVariable %pointer Uniform
%main = OpFunction %void None %fn
%entry = OpLabel
OpReturn
OpFunctionEnd"#;

fn summary(diff: &Diff) -> Vec<(&str, bool)> {
    diff.interface.iter().map(|change| (change.subject.as_str(), change.breaking)).collect()
}

#[test]
fn what_would_break_the_application_is_marked() {
    for (edit, expected) in [
        (("Binding 3", "Binding 4"), ("resource lights, binding", true)),
        (("Offset 0", "Offset 16"), ("resource lights, member count, offset", true)),
        (("8 8 1", "16 8 1"), ("entry point main, workgroup size", true)),
        (("\"main\"", "\"start\""), ("entry point start, name", true)),
        (("OpMemoryModel", "OpCapability Int64\nOpMemoryModel"), ("capability Int64", true)),
        (("OpCapability Shader", ""), ("capability Shader", false)),
        (("\"lights\"", "\"lamps\""), ("resource lamps, name", false)),
    ] {
        let diff = diff_after(SHADER, &[edit]);
        assert_eq!((summary(&diff), diff.changes.len()), (vec![expected], 1));
    }
}

#[test]
fn one_source_has_one_interface_in_both_formats() {
    for name in ["billboards", "cube-faces", "fullscreen", "histogram", "parallax", "particle-update", "path-tracer"] {
        let [dxil, spirv] = ["dxil", "spv"].map(|ending| bytes_of(&format!("valid/{name}.{ending}")));
        assert_eq!((diff_of(&dxil, &spirv).changes, diff_of(&spirv, &dxil).changes), (vec![], vec![]), "{name}");
    }
}

#[test]
fn another_layout_in_the_other_format_is_a_change() {
    let diff = diff_of(&bytes_of("valid/cbuffer-layout.dxil"), &bytes_of("valid/cbuffer-layout.spv"));
    assert!(summary(&diff).contains(&("resource Water, member basis, offset", true)));
    assert_eq!(diff.changes.len(), diff.interface.len());
}

#[test]
fn what_the_interface_is_made_of_is_in_its_area() {
    let sized = SHADER
        .replace("OpDecorate %block Block", "OpDecorate %block Block\nOpDecorate %size BuiltIn WorkgroupSize")
        .replace("%block = ", "%uint3 = OpTypeVector %uint 3\n%side = OpConstant %uint 4\n%block = ")
        .replace("%pointer = ", "%size = OpConstantComposite %uint3 %side %side %side\n%pointer = ");
    for edit in [
        ("%uint 4", "%uint 5"),
        ("OpTypeInt 32 0", "OpTypeInt 32 1"),
        ("OpDecorate %block Block", "OpDecorate %block Block\nOpMemberDecorate %block 0 NonWritable"),
    ] {
        assert_eq!(areas(&diff_after(&sized, &[edit])), [Area::Interface], "{edit:?}");
    }
}

#[test]
fn a_constant_of_both_the_code_and_the_interface_shows_in_either() {
    let shared = SHADER
        .replace(
            "%block = OpTypeStruct %uint",
            "%n = OpConstant %uint 7\n%list = OpTypeArray %uint %n\n%block = OpTypeStruct %list",
        )
        .replace("OpReturn", "%square = OpIMul %uint %n %n\nOpReturn");
    let [old, new] = [&shared, &shared.replace("%uint 7", "%uint 9")].map(|text| assemble(text));
    for area in [Area::Interface, Area::Declaration] {
        let mut options = Options::default();
        options.ignore.push(area);
        assert!(!compare(&old, &new, &options).unwrap().is_empty(), "{area:?}");
    }
}

#[test]
fn stripping_a_program_breaks_nothing() {
    for name in ["hash-table", "skinned-mesh", "cbuffer-layout"] {
        let whole = bytes_of(&format!("valid/{name}.dxil"));
        let stripped = spvdx::strip(&whole).unwrap().bytes;
        for diff in [diff_of(&whole, &stripped), diff_of(&stripped, &whole)] {
            assert!(diff.interface.iter().all(|change| !change.breaking), "{name}: {:?}", summary(&diff));
        }
    }
}

#[test]
fn the_stride_of_an_outer_array_counts() {
    let nested = SHADER.replace("OpDecorate %block Block", "OpDecorate %block Block\nOpDecorate %outer ArrayStride 16").replace(
        "%block = OpTypeStruct %uint",
        "%two = OpConstant %uint 2\n%inner = OpTypeArray %uint %two\n%outer = OpTypeArray %inner %two\n%block = OpTypeStruct %outer",
    );
    let diff = diff_after(&nested, &[("ArrayStride 16", "ArrayStride 32")]);
    assert_eq!(summary(&diff), [("resource lights, member count, outer array strides", true)]);
}
