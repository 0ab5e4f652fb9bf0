//! `info`, against what the corpus's sources declare.

use serde_json::{Value, json};

use crate::support::{Scratch, assemble, corpus_path};

fn info(name: &str) -> Value {
    let run = Scratch::new().run(&["info", "--format=json", &corpus_path(name)]);
    serde_json::from_str(&run.stdout).expect(&run.stderr)
}

fn resource<'a>(info: &'a Value, name: &str) -> &'a Value {
    info["resources"].as_array().unwrap().iter().find(|resource| resource["name"] == name).expect(name)
}

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn each_format_has_its_own_offsets_for_the_same_members() {
    let (dxil, spirv) = (info("valid/cbuffer-layout.dxil"), info("valid/cbuffer-layout.spv"));
    let (direct3d, vulkan) = (&resource(&dxil, "Water")["members"], &resource(&spirv, "Water")["members"]);
    assert_eq!(column(direct3d, "offset"), json!([0, 36, 48, 92, 96, 128, 156]));
    assert_eq!(column(vulkan, "offset"), json!([0, 48, 64, 112, 128, 160, 192]));
    for key in ["name", "row_major", "array_stride", "matrix_stride"] {
        assert_eq!(column(direct3d, key), column(vulkan, key));
    }
    assert_eq!((&direct3d[5]["type"], &vulkan[5]["type"]), (&json!("float2x3"), &json!("float2x3")));
    assert_eq!(dxil["entry_points"][0]["workgroup_size"], json!([16, 1, 1]));
    assert_eq!(spirv["entry_points"][0]["workgroup_size"], json!([16, 1, 1]));
}

#[test]
fn a_structured_buffer_is_an_unbounded_array_in_both() {
    for file in [info("valid/bvh-walk.dxil"), info("valid/bvh-walk.spv")] {
        let array = &resource(&file, "nodes")["members"][0];
        assert_eq!((&array["type"], &array["array_stride"]), (&json!("struct[]"), &json!(32)));
        assert_eq!(column(&array["members"], "offset"), json!([0, 12, 16, 28]));
        assert_eq!(resource(&file, "nodes")["writable"], false);
        assert_eq!(resource(&file, "contacts")["writable"], true);
    }
}

#[test]
fn a_container_has_its_signatures_and_parts() {
    let hull = info("valid/curved-triangles.dxil");
    assert_eq!((&hull["shader_model"], &hull["digest"]), (&json!("hs_6_2"), &json!("signed")));
    let outputs = &hull["entry_points"][0]["outputs"];
    assert_eq!(column(outputs, "semantic"), json!(["POSITION", "NORMAL", "SV_TessFactor", "SV_InsideTessFactor"]));
    assert_eq!(outputs[2]["qualifiers"], json!(["per-patch"]));
    assert!(column(&hull["parts"], "name").as_array().unwrap().contains(&json!("PSG1")));
}

#[test]
fn amdgcn_is_named_with_its_kernels_arguments() {
    let kernel = info("valid/amdgcn.spv");
    assert_eq!(kernel["producer"], "LLVM, for amdgcn");
    assert_eq!(
        column(&kernel["entry_points"][0]["arguments"], "type"),
        json!(["global float*", "global float*", "uint"])
    );
}

#[test]
fn specialisation_constants_have_their_defaults() {
    let scratch = Scratch::new();
    let text =
        "OpName %bias \"bias\"\nOpDecorate %bias SpecId 7\n%int = OpTypeInt 32 1\n%bias = OpSpecConstant %int -3";
    scratch.write("in", assemble(text));
    assert!(scratch.run(&["info", "in"]).stdout.contains("7  int  bias  = -3"));
}

#[test]
fn types_that_double_at_each_level_meet_a_limit() {
    let levels: String = (1..60).map(|level| format!("%s{level} = OpTypeStruct %s{0} %s{0}\n", level - 1)).collect();
    let scratch = Scratch::new();
    scratch.write(
        "in",
        assemble(&format!("%s0 = OpTypeFloat 32\n{levels}%p = OpTypePointer Uniform %s59\n%v = OpVariable %p Uniform")),
    );
    let run = scratch.run(&["info", "in"]);
    assert!(run.status == 1 && run.stderr.contains("passes the limit"), "{}", run.stderr);
}

#[test]
fn entry_points_that_share_a_function_meet_a_limit() {
    let scratch = Scratch::new();
    let lines = ["OpEntryPoint GLCompute %f \"main\"\n", "OpExecutionMode %f LocalSize 1 1 1\n"];
    scratch.write("in", assemble(&lines.map(|line| line.repeat(1100)).concat()));
    let run = scratch.run(&["info", "in"]);
    assert!(run.status == 1 && run.stderr.contains("passes the limit"), "{}", run.stderr);
}
