//! The commands on current LLVM IR.

use serde_json::json;

use crate::support::{Scratch, corpus_path};

const KERNEL: &str = r#"source_filename = "scale.cl"
target triple = "spirv64-unknown-unknown"

define spir_kernel void @scale(ptr addrspace(1) %data, i32 %factor) !dbg !2 !kernel_arg_addr_space !5 !kernel_arg_type !6 !reqd_work_group_size !7 {
entry:
    #dbg_value(i32 %factor, !4, !DIExpression(), !3)
  br label %loop

loop:
  %old = load volatile i32, ptr addrspace(1) %data, align 4, !dbg !3
  %new = mul i32 %old, %factor
  store i32 %new, ptr addrspace(1) %data, align 4
  %more = icmp ult i32 %new, 100
  br i1 %more, label %loop, label %done, !llvm.loop !8

done:
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!{i32 2, !"Debug Info Version", i32 3}}
!llvm.ident = !{!{!"a compiler"}}
!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "scale.cl", directory: "")
!2 = distinct !DISubprogram(name: "scale", file: !1, line: 1, unit: !0, spFlags: DISPFlagDefinition)
!3 = !DILocation(line: 2, column: 5, scope: !2)
!4 = !DILocalVariable(name: "factor", arg: 2, scope: !2)
!5 = !{i32 1, i32 0}
!6 = !{!"uint*", !"uint"}
!7 = !{i32 64, i32 1, i32 1}
!8 = distinct !{!8, !3, !{!"llvm.loop.unroll.disable"}}
"#;

/// With the kernel as `k.ll` and `k.bc`, and an edit of it as `edit.ll`.
fn with_edit(old: &str, new: &str) -> Scratch {
    let scratch = Scratch::new();
    assert!(KERNEL.contains(old));
    scratch.write("k.ll", KERNEL);
    scratch.write("edit.ll", KERNEL.replace(old, new));
    assert_eq!(scratch.run(&["asm", "k.ll", "-o", "k.bc"]).status, 0);
    scratch
}

#[test]
fn validate_names_the_line_of_text() {
    let scratch = with_edit("mul i32 %old", "mul i32 %new");
    assert!(scratch.run(&["validate", "k.ll", "k.bc"]).stdout.contains("2 valid (2 LLVM IR)"));
    assert!(scratch.run(&["validate", "--link", "k.ll", "k.bc"]).stdout.contains("unsupported: linking LLVM IR"));
    let run = scratch.run(&["validate", "edit.ll"]);
    assert!(run.status == 1 && run.stdout.contains("edit.ll, line 11, in scale"), "{}", run.stdout);
    let report = &scratch.run(&["validate", "edit.ll", "--format=json"]).json_lines()[0];
    let location = &report["diagnostics"][0]["location"];
    assert_eq!((&report["format"], &location["line"]), (&json!("llvm"), &json!(11)));
    assert_eq!(location["instruction"], "%new = mul i32 %new, %factor");
}

#[test]
fn wrong_debug_information_is_an_error_only_when_strict() {
    let scratch = with_edit(", unit: !0", "");
    let (lenient, strict) = (scratch.run(&["validate", "edit.ll"]), scratch.run(&["validate", "edit.ll", "--strict"]));
    assert_eq!((lenient.status, strict.status), (0, 1));
    assert!(lenient.stdout.contains("warning[llvm-debug-node]"));
}

#[test]
fn translate_names_the_line_of_what_it_cannot_take() {
    let translate = |scratch: Scratch| scratch.run(&["translate", "edit.ll", "--to", "spirv", "-o", "out.spv"]);
    let run = translate(with_edit("load volatile i32", "load <vscale x 1 x i32>"));
    assert!(run.status == 3 && run.stderr.contains("unsupported: `vscale`"), "{}", run.stderr);
    assert!(run.stderr.contains("edit.ll, line 10") && run.stderr.contains("> %old = load <vscale"), "{}", run.stderr);
    let run = translate(with_edit("mul i32 %old", "mul i32 %new"));
    assert!(run.status == 1 && run.stderr.contains("edit.ll, line 11"), "{}", run.stderr);
    let run = translate(with_edit("mul i32 %old", "mul i32 %gone"));
    assert!(run.status == 1 && run.stderr.contains("line 11, column 18"), "{}", run.stderr);
}

#[test]
fn info_shows_kernels_and_shaders() {
    let scratch = with_edit(
        "spir_kernel void @scale(ptr addrspace(1) %data, i32 %factor)",
        r#"void @main(ptr addrspace(1) %data, i32 %factor) "hlsl.shader"="mesh" "hlsl.numthreads"="8,2,1""#,
    );
    let info = |file| {
        serde_json::from_str::<serde_json::Value>(&scratch.run(&["info", file, "--format=json"]).stdout).unwrap()
    };
    let (kernel, shader) = (info("k.bc"), &info("edit.ll")["entry_points"][0]);
    let facts = ["format", "version", "triple", "producer"].map(|key| kernel[key].as_str().unwrap());
    assert_eq!(facts, ["llvm", "22", "spirv64-unknown-unknown", "a compiler"]);
    let arguments = json!([{"name": "data", "type": "global uint*"}, {"name": "factor", "type": "uint"}]);
    assert_eq!(kernel["entry_points"][0]["arguments"], arguments);
    assert_eq!(kernel["entry_points"][0]["workgroup_size"], json!([64, 1, 1]));
    assert_eq!((&shader["stage"], &shader["workgroup_size"]), (&json!("mesh"), &json!([8, 2, 1])));
}

#[test]
fn strip_and_roundtrip_keep_the_form() {
    let scratch = with_edit("", "");
    assert_eq!(scratch.run(&["roundtrip", "k.ll", "-o", "-"]).stdout, scratch.run(&["dis", "k.bc"]).stdout);
    assert_eq!(scratch.run(&["strip", "k.bc", "-o", "small.bc"]).status, 0);
    let stripped = scratch.run(&["strip", "k.ll", "-o", "-"]).stdout;
    assert_eq!(scratch.run(&["dis", "small.bc"]).stdout, stripped);
    assert!(stripped.contains("llvm.loop.unroll.disable") && stripped.contains("kernel_arg_type"));
    assert!(!["dbg", "!DI", "Debug", "%old"].iter().any(|word| stripped.contains(word)), "{stripped}");
    assert_eq!(scratch.run(&["validate", "--strict", "small.bc"]).status, 0);
}

#[test]
fn diff_compares_text_with_bitcode() {
    let areas = |old, new| {
        let run = with_edit(old, new).run(&["diff", "k.bc", "edit.ll", "--format=json"]);
        let changes = run.json_lines()[0]["changes"].as_array().unwrap().clone();
        changes.iter().map(|change| change["area"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert!(areas("", "").is_empty());
    assert_eq!(areas("mul i32", "add i32"), ["code"]);
    assert_eq!(areas("#dbg_value(i32 %factor", "#dbg_value(i32 0"), ["debug"]);
    assert_eq!(areas("line: 1,", "line: 7,"), ["debug"]);
    let run = with_edit("", "").run(&["diff", "k.ll", &corpus_path("valid/histogram.spv")]);
    assert!(run.status == 2 && run.stderr.contains("comparing LLVM IR with another format"), "{}", run.stderr);
}
