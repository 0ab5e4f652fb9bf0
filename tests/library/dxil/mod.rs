//! The DXIL validator and the typed view of the metadata, on the corpus and on changes to it.

mod code;
mod damage;
mod dxc_rules;
mod features;
mod program;

use spvdx::{Options, Report, Rule, Shader, Validator};
use spvdx_model::Module;
use spvdx_model::dxil::PartName;
use spvdx_readers::dxil::read_container;
use spvdx_readers::llvm::bitcode;

fn valid_bytes(name: &str) -> Vec<u8> {
    crate::support::bytes_of(&format!("valid/{name}.dxil"))
}

fn module_of(name: &str, part: PartName) -> Module {
    bitcode::read(read_container(&valid_bytes(name)).unwrap().bitcode(part).unwrap().0, 0).unwrap()
}

fn listing_of(name: &str) -> String {
    spvdx::disassemble(&valid_bytes(name), &Default::default()).unwrap()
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
