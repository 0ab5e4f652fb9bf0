//! The DXIL validator and the typed view of the metadata, on the corpus and on changes to it.

mod code;
mod damage;
mod dxc_rules;
mod features;
mod metadata;
mod program;

use spvdx::{Options, Report, Rule, Shader, Validator};
use spvdx_model::Module;
use spvdx_model::dxil::PartName;
use spvdx_readers::dxil::read_container;
use spvdx_readers::llvm::bitcode;

use crate::support::{assert_has, listing};

fn valid_bytes(name: &str) -> Vec<u8> {
    crate::support::bytes_of(&format!("valid/{name}.dxil"))
}

fn module_of(name: &str, part: PartName) -> Module {
    bitcode::read(read_container(&valid_bytes(name)).unwrap().bitcode(part).unwrap().0, 0).unwrap()
}

fn listing_of(name: &str) -> String {
    listing(&valid_bytes(name))
}

fn example_of(rule: &str) -> String {
    Rule::find(rule)[0].example().unwrap().text
}

/// The text with the first `old` replaced.
fn edited(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "{old} is not in\n{text}");
    text.replacen(old, new, 1)
}

fn validate(text: &str, options: Options) -> Report {
    let mut report = Validator::new(options).validate(&Shader::from_text(text).unwrap().to_bytes().unwrap());
    report.diagnostics.retain(|diagnostic| diagnostic.rule.id() != "container-digest");
    report
}

/// Each diagnostic as `rule: message`.
fn findings(text: &str) -> Vec<String> {
    validate(text, Options::default())
        .diagnostics
        .iter()
        .map(|it| format!("{}: {}", it.rule.id(), it.message))
        .collect()
}

#[test]
#[ignore = "needs DXC"]
fn dxc_stages_link_by_the_index_of_each_row_and_by_the_sizes_that_they_state() {
    let errors = |stages: [(&str, &str); 2]| {
        let files = stages.map(|(source, profile)| (profile, crate::support::compile_with_dxc(source, profile, &[])));
        let reports = Validator::new(Options::default()).validate_pipeline(&files);
        reports.into_iter().flat_map(|report| report.diagnostics).map(|found| found.message).collect::<String>()
    };
    let types = "struct E { float4 a, b; }; struct V { float4 at : SV_Position; E e[2] : T; };";
    let vertex = format!("{types} V main() {{ return (V)1; }}");
    let pixel = format!("{types} float4 main(V v) : SV_Target {{ return v.e[1].a; }}");
    assert_eq!(errors([(&vertex, "vs_6_0"), (&pixel, "ps_6_0")]), "");
    let first =
        "struct P { uint a; }; groupshared P p; [numthreads(1, 1, 1)] void main() { DispatchMesh(1, 1, 1, p); }";
    let mesh = r#"struct P { uint a[4]; }; struct V { float4 at : SV_Position; };
        [numthreads(1, 1, 1)] [outputtopology("line")] void main(in payload P p, out vertices V v[2], out indices uint2 i[1]) {
            SetMeshOutputCounts(2, 1); v[0].at = p.a[3]; i[0] = 0;
        }"#;
    assert_has(&errors([(first, "as_6_5"), (mesh, "ms_6_5")]), &["the payload's size is 16 here, but 4 in"]);
}
