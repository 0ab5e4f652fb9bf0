//! Decorations that arrive by another instruction than `OpDecorate`, with the verdicts of `spirv-val`.

use super::*;

const BUFFER: &str = "%S = OpTypeStruct %float\n %pointer = OpTypePointer StorageBuffer %S
    %v = OpVariable %pointer StorageBuffer";
const BLOCK: &str = "OpDecorate %S Block\n OpMemberDecorate %S 0 Offset 0\n OpDecorate %v DescriptorSet 0";

/// A vertex shader whose interface is `%v`.
fn module(capabilities: &str, notes: &str, declarations: &str) -> Vec<u8> {
    bytes(&parse(&format!(
        "; SPIR-V\n; Version: 1.4\n OpCapability Shader\n {capabilities}\n OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %main \"main\" %v\n {notes}
        %void = OpTypeVoid\n %type = OpTypeFunction %void\n %float = OpTypeFloat 32\n {declarations}
        %main = OpFunction %void None %type\n %start = OpLabel\n OpReturn\n OpFunctionEnd"
    )))
}

/// Each is a module, and the rule that makes it invalid in `vulkan1.1spv1.4`, if one does.
fn cases() -> Vec<(Vec<u8>, Option<&'static str>)> {
    let group = |decoration| format!("OpDecorate %g {decoration}\n %g = OpDecorationGroup");
    let buffer = |notes: &str| module("", &format!("{BLOCK}\n {notes}"), BUFFER);
    let outputs =
        "%S = OpTypeStruct %float %float\n %pointer = OpTypePointer Output %S\n %v = OpVariable %pointer Output";
    let bound = format!("{BLOCK}\n OpDecorate %v Binding 0");
    vec![
        (buffer(&format!("{}\n OpGroupDecorate %g %v", group("Binding 0"))), None),
        (buffer("%g = OpDecorationGroup\n OpGroupDecorate %g %v\n OpDecorate %g Binding 0"), Some("binding-missing")),
        (buffer("OpDecorateString %v Binding 0"), Some("binding-missing")),
        (
            buffer(&format!("OpDecorate %v Binding 0\n {}\n OpGroupMemberDecorate %g %S 0", group("NoSignedWrap"))),
            Some("decoration-unsuited"),
        ),
        (
            module(
                "",
                &format!("OpDecorate %S Block\n {}\n OpGroupMemberDecorate %g %S 0 %S 1", group("Location 0")),
                outputs,
            ),
            Some("location-overlap"),
        ),
        (module("OpCapability DenormPreserve", &bound, BUFFER), None),
        (module("OpCapability Linkage", &bound, BUFFER), None),
    ]
}

#[test]
fn each_has_its_verdict() {
    let mut options = spvdx::Options::default();
    options.env = "vulkan1.1spv1.4".parse().unwrap();
    for (index, (module, rule)) in cases().into_iter().enumerate() {
        let report = spvdx::Validator::new(options.clone()).validate(&module);
        let error = report.diagnostics.iter().find(|it| it.severity == spvdx::Severity::Error);
        assert_eq!(error.map(|it| it.rule.id()), rule, "case {index}");
    }
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn reference_spirv_val_agrees() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (index, (module, rule)) in cases().into_iter().enumerate() {
        std::fs::write(&file, module).unwrap();
        let verdict = Command::new("spirv-val").args(["--target-env", "vulkan1.1spv1.4"]).arg(file.path()).output();
        assert_eq!(verdict.unwrap().status.success(), rule.is_none(), "case {index}");
    }
}
