//! Entry points that share a function with many execution modes.

use super::*;

/// The rules that are broken by entry points of these models, given `extra` among forty other modes.
fn broken_rules(models: &[&str], extra: &str) -> Vec<&'static str> {
    let entry = |(at, model)| format!("OpEntryPoint {model} %main \"e{at}\"\n");
    let entries: String = models.iter().enumerate().map(entry).collect();
    let others = |mode| (1..=20).map(|width| format!("OpExecutionMode %main {mode} {width}\n")).collect::<String>();
    let extra: String = extra.split_terminator(", ").map(|mode| format!("OpExecutionMode %main {mode}\n")).collect();
    let text = format!(
        "OpCapability Shader\nOpCapability DenormPreserve\nOpCapability RoundingModeRTE
        OpMemoryModel Logical GLSL450\n{entries}{}{extra}{}
        %void = OpTypeVoid\n%type = OpTypeFunction %void
        %main = OpFunction %void None %type\n%start = OpLabel\nOpReturn\nOpFunctionEnd",
        others("RoundingModeRTE"),
        others("DenormPreserve"),
    );
    let report = spvdx::Validator::new(Default::default()).validate(&bytes(&parse(&text)));
    report.diagnostics.iter().map(|diagnostic| diagnostic.rule.id()).collect()
}

#[test]
fn a_mode_is_found_among_many() {
    const TWO: &[&str] = &["Fragment", "Fragment"];
    assert_eq!(broken_rules(TWO, "OriginUpperLeft"), [""; 0]);
    assert_eq!(broken_rules(TWO, ""), ["mode-missing", "mode-missing"]);
    assert_eq!(broken_rules(TWO, "DepthLess, OriginUpperLeft, DepthGreater"), ["mode-conflict"]);
    assert_eq!(broken_rules(&["Fragment", "Vertex", "Vertex"], "OriginUpperLeft"), ["mode-stage"]);
    assert_eq!(broken_rules(&["GLCompute", "GLCompute"], "LocalSize 0 1 1"), ["workgroup-size-zero"]);
}
