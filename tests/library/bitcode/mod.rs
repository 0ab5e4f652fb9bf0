//! LLVM bitcode: bytes to records to the model and back, and the rules of LLVM IR.

mod damage;
mod edits;
pub(crate) mod layouts;
mod rules;

use std::process::Command;

use spvdx_model::Module;
use spvdx_model::analysis::Functions;
use spvdx_model::dxil::PartName;
use spvdx_model::llvm::bitcode::{Step, codes};
use spvdx_model::llvm::{Shape, Version, op};
use spvdx_readers::dxil::read_container;
use spvdx_readers::llvm::bitcode::{read, read_module, read_stream};
use spvdx_readers::llvm::text::parse;
use spvdx_validate::{Findings, Options};
use spvdx_writers::llvm::bitcode::{to_bytes, to_stream, write_stream};
use spvdx_writers::llvm::text::Printer;

use crate::container::{container_of, for_each_container};
use crate::support::ensure;

/// A valid module with all that LLVM 3.7 has and shaders lack.
const EVERYTHING: &str = include_str!("everything.ll");

fn bitcode_of(name: &str) -> Vec<u8> {
    container_of(name).bitcode(PartName::DXIL).unwrap().0.to_vec()
}

pub(crate) fn everything() -> Vec<u8> {
    to_bytes(&parse(EVERYTHING).unwrap()).unwrap()
}

fn text(module: &Module) -> String {
    Printer::new(module, Default::default()).module().unwrap()
}

fn without_layout(mut module: Module) -> Module {
    module.llvm_mut().unwrap().encoding = None;
    module
}

/// The ids of the rules of LLVM IR that a module breaks.
fn broken_rules(module: &Module) -> Vec<&'static str> {
    let options = Options::default();
    let findings = Findings::new(&options);
    spvdx_validate::llvm::check_module(module, &Functions::new(module), &findings);
    findings.take().iter().map(|found| found.rule.id).collect()
}

fn for_each_bitcode(check: impl Fn(&[u8]) -> Result<(), String>) {
    for_each_container(|bytes| {
        let container = read_container(bytes).map_err(|error| error.to_string())?;
        let parts = [PartName::DXIL, PartName::ILDB, PartName::STAT].map(|name| container.bitcode(name));
        parts.into_iter().flatten().try_for_each(|(bitcode, _)| check(bitcode))
    });
}

/// Runs one of DXC's tools on a file, and gives whether it succeeded and all that it printed.
fn dxc_tool(command: &[&str], file: &[u8]) -> (bool, String) {
    let input = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&input, file).unwrap();
    let output = Command::new(command[0]).args(&command[1..]).arg(input.path()).output().expect("DXC is on PATH");
    (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

/// Text without its comments, some of which follow the order of use lists.
fn code(listing: &str) -> Vec<&str> {
    let lines = listing.lines().filter(|line| !line.starts_with(';')).filter_map(|line| line.split(" ; ").next());
    lines.map(str::trim_end).filter(|line| !line.is_empty()).collect()
}

#[test]
fn records_give_the_bytes_that_they_came_from() {
    for_each_bitcode(|bytes| {
        let (stream, length) = read_stream(bytes, 0).map_err(|error| error.to_string())?;
        ensure(write_stream(&stream).as_deref() == Ok(bytes) && length == bytes.len(), "the bytes differ")
    });
}

#[test]
fn a_module_gives_the_records_that_it_came_from() {
    for_each_bitcode(|bytes| {
        let original = read_stream(bytes, 0).unwrap().0;
        let written =
            read_module(&original).and_then(|module| to_stream(&module)).map_err(|error| error.to_string())?;
        let same_steps =
            written.entries.iter().map(|entry| entry.step).eq(original.entries.iter().map(|entry| entry.step));
        ensure(same_steps && written.operands == original.operands, "the records differ")
    });
}

#[test]
fn all_but_a_few_kinds_of_record_are_made_from_the_model() {
    use codes::{block, function, info};
    for_each_bitcode(|bytes| {
        let module = read(bytes, 0).unwrap();
        let encoding = module.llvm().unwrap().encoding.as_ref().unwrap();
        encoding.kept.iter().try_for_each(|kept| {
            let before = &encoding.steps[..=kept.step as usize];
            let entered = before
                .iter()
                .rev()
                .find_map(|step| if let Step::Enter { block, .. } = step { Some(*block) } else { None });
            let is_expected = match (entered, before[kept.step as usize]) {
                (Some(block::USE_LISTS), _) | (Some(block::INFO), Step::Record { code: info::SET_BLOCK, .. }) => true,
                // DXC sometimes writes `fast` without one of the flags that it implies.
                (_, Step::Record { code: function::BINARY, .. }) => {
                    encoding.kept_operands[kept.operands.range()][3..] == [0b11101]
                }
                // Distinct locations may be equal.
                (_, step) => matches!(step, Step::Record { code: function::LOCATION, .. }),
            };
            ensure(is_expected, format!("step {} is kept", kept.step))
        })
    });
}

#[test]
fn a_module_without_a_layout_comes_back_the_same() {
    for_each_bitcode(|bytes| {
        let module = without_layout(read(bytes, 0).unwrap());
        let again = to_bytes(&module).and_then(|bytes| read(&bytes, 0)).map_err(|error| error.to_string())?;
        ensure(text(&again) == text(&module), "the text differs")
    });
}

#[test]
fn every_opcode_comes_back() {
    let bytes = everything();
    let module = read(&bytes, 0).unwrap();
    assert_eq!(text(&module), text(&parse(EVERYTHING).unwrap()));
    assert_eq!(to_bytes(&module).unwrap(), bytes);
    assert_eq!(broken_rules(&module), [""; 0]);
    let tables = [codes::SETTINGS, codes::SIMPLE_TYPES, codes::CASTS, codes::INT_BINARY, codes::FLOAT_BINARY];
    let missing = tables
        .iter()
        .flat_map(|table| table.0)
        .map(|row| row.1)
        .chain(Shape::all(Version::DXIL).iter().map(|shape| shape.op))
        .filter(|&op| Version::DXIL.has(op) && module.insts().all(|inst| inst.op() != op));
    // Text has no dependent libraries, and names the label type only in passing.
    assert_eq!(missing.collect::<Vec<_>>(), [op::DependentLibrary, op::TypeLabel]);
}

#[test]
fn offsets_count_from_the_start_of_the_file() {
    let bytes = bitcode_of("valid/histogram.dxil");
    let (bare, embedded) = (read(&bytes, 0).unwrap(), read(&bytes, 1000).unwrap());
    assert!(bare.insts().zip(embedded.insts()).all(|(one, other)| one.offset() + 1000 == other.offset()));
    assert!(bare.insts().all(|inst| (1..bytes.len()).contains(&inst.offset())));
}

#[test]
#[ignore = "needs DXC"]
fn dxc_lists_a_module_without_a_layout_as_it_did_the_original() {
    for_each_bitcode(|bytes| {
        let written = to_bytes(&without_layout(read(bytes, 0).unwrap())).unwrap();
        let [original, (is_read, listing)] = [bytes, &written].map(|file| dxc_tool(&["dxc", "-dumpbin"], file));
        ensure(is_read && original.0 && code(&listing) == code(&original.1), "the listing differs")
    });
}

#[test]
#[ignore = "needs DXC"]
fn dxc_reads_every_opcode_as_we_do() {
    let (is_read, listing) = dxc_tool(&["dxc", "-dumpbin"], &everything());
    assert!(is_read, "{listing}");
    // DXC forgets garbage collectors.
    let ours = text(&read(&everything(), 0).unwrap()).replace(r#" gc "shadow-stack""#, "");
    code(&listing).iter().zip(code(&ours)).for_each(|(theirs, ours)| assert_eq!(*theirs, ours));
    assert_eq!(code(&listing).len(), code(&ours).len());
}
