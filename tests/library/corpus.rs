//! Every file of the corpus comes back from the model and from text, and gets the reference tool's verdict.

use std::collections::BTreeSet;
use std::fs;

use serde::Deserialize;
use spvdx::{DisassemblyOptions, Format, Options, Report, Severity, Shader, Validator, disassemble};

use crate::support::{self, corpus_path};

#[derive(Deserialize)]
struct Entry {
    file: String,
    /// Absent for a text.
    source: Option<String>,
    reference: Verdict,
}

#[derive(Deserialize)]
struct Verdict {
    flags: Vec<String>,
    valid: bool,
    vuid: Option<String>,
}

fn manifest() -> Vec<Entry> {
    let text = fs::read_to_string(corpus_path("manifest.jsonl")).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// Checks the binary of each file under `folder`, and lists every failure.
fn check_each(folder: &str, check: impl Fn(&Entry, &[u8]) -> Outcome) {
    let run = |entry: &Entry| {
        let bytes = fs::read(corpus_path(&entry.file))?;
        check(entry, &if entry.source.is_some() { bytes } else { Shader::from_text(bytes)?.to_bytes()? })
    };
    let entries: Vec<_> = manifest().into_iter().filter(|entry| entry.file.starts_with(folder)).collect();
    let failures: Vec<_> =
        entries.iter().filter_map(|entry| run(entry).err().map(|error| format!("{}: {error}", entry.file))).collect();
    assert!(!entries.is_empty());
    assert!(failures.is_empty(), "{} of {} files fail:\n{}", failures.len(), entries.len(), failures.join("\n"));
}

fn ensure(holds: bool, otherwise: &str) -> Outcome {
    Ok(support::ensure(holds, otherwise)?)
}

fn options(flags: &[String]) -> Options {
    let (mut options, mut flags) = (Options::default(), flags.iter());
    while let Some(flag) = flags.next() {
        match flag.as_str() {
            "--target-env" => options.env = flags.next().unwrap().parse().unwrap(),
            "--scalar-block-layout" => options.scalar_block_layout = true,
            other => panic!("this test does not know {other} yet"),
        }
    }
    options
}

fn accepted(report: Report) -> Outcome {
    let first = report.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error);
    first.map_or(Ok(()), |error| Err(format!("{}: {}", error.rule.id(), error.message).into()))
}

#[test]
fn the_manifest_lists_every_file() {
    let listed: BTreeSet<_> = manifest().iter().map(|entry| corpus_path(&entry.file)).collect();
    let entries =
        ["valid", "invalid", "disputed"].into_iter().flat_map(|folder| corpus_path(folder).read_dir().unwrap());
    assert_eq!(entries.map(|entry| entry.unwrap().path()).collect::<BTreeSet<_>>(), listed);
    assert!(manifest().iter().filter_map(|entry| entry.source.as_ref()).all(|source| corpus_path(source).exists()));
}

#[test]
fn binaries_come_back_from_the_model() {
    check_each("", |_, bytes| ensure(spvdx::roundtrip(bytes)? == bytes, "the bytes differ"));
}

/// SPIR-V comes back byte for byte. DXIL's text leaves out the bitstream's encoding, so its program is compared.
#[test]
fn binaries_come_back_from_text() {
    let mut raw = DisassemblyOptions::default();
    raw.raw_ids = true;
    let program = |text: &str| {
        let lines = text.lines().filter_map(|line| line.split("; preds =").next());
        lines.filter(|line| !line.starts_with(';')).collect::<Vec<_>>().join("\n")
    };
    check_each("", |_, bytes| {
        let text = disassemble(bytes, &raw)?;
        let again = Shader::from_text(&text)?;
        if again.format() == Format::Dxil {
            return ensure(program(&disassemble(&again.to_bytes()?, &raw)?) == program(&text), "the program differs");
        }
        ensure(again.to_bytes()? == bytes, "the bytes differ")?;
        let renumbered = Shader::from_text(disassemble(bytes, &DisassemblyOptions::default())?)?.to_bytes()?;
        let verdict = |bytes| Validator::new(Options::default()).validate(bytes).valid;
        ensure(renumbered.len() == bytes.len() && verdict(&renumbered) == verdict(bytes), "friendly names change it")
    });
}

#[test]
fn valid_files_are_accepted_with_their_flags_and_with_none() {
    check_each("valid/", |entry, bytes| {
        accepted(Validator::new(Options::default()).validate(bytes))?;
        accepted(Validator::new(options(&entry.reference.flags)).validate(bytes))
    });
}

#[test]
fn disputed_files_are_accepted() {
    check_each("disputed/", |entry, bytes| accepted(Validator::new(options(&entry.reference.flags)).validate(bytes)));
}

#[test]
fn invalid_files_are_rejected_as_by_the_reference_tool() {
    check_each("invalid/", |Entry { reference, .. }, bytes| {
        let mut options = options(&reference.flags);
        if reference.valid {
            accepted(Validator::new(options.clone()).validate(bytes))?;
            options.strict = true;
        }
        let report = Validator::new(options).validate(bytes);
        ensure(!report.valid, "it is accepted")?;
        ensure(report.diagnostics.iter().all(|found| found.rule.id() != "file-malformed"), "it is not read")?;
        let is_cited = |vuid| report.diagnostics.iter().any(|diagnostic| diagnostic.reference == Some(vuid));
        ensure(reference.vuid.as_deref().is_none_or(is_cited), "its VUID is not cited")
    });
}
