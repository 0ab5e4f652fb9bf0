//! SPIR-V through several crates: text in both directions, edits, and `rspirv`.

mod decorations;
mod edits;
mod grammar;
mod modes;
mod numbers;
#[cfg(feature = "rspirv")]
mod rspirv;
mod text;

use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use spvdx_model::Module;
use spvdx_writers::spirv::text::Printer;
use spvdx_writers::style::TextOptions;

use crate::support::{corpus_path, files_under};

const FRIENDLY: TextOptions = TextOptions { raw_ids: false, color: false };
const RAW: TextOptions = TextOptions { raw_ids: true, color: false };

fn parse(text: &str) -> Module {
    spvdx_readers::spirv::text::parse(text).unwrap_or_else(|error| {
        panic!("{error}: {}", text[error.offset..].lines().next().unwrap_or_default());
    })
}

fn print(module: &Module, options: TextOptions) -> String {
    Printer::new(module, options).module().expect("a module with no malformed instruction")
}

fn bytes(module: &Module) -> Vec<u8> {
    spvdx_writers::spirv::to_bytes(module).unwrap()
}

/// Each instruction as a message shows it.
fn lines(module: &Module) -> Vec<String> {
    let printer = Printer::new(module, FRIENDLY);
    module.insts().map(|inst| printer.line(inst)).collect()
}

#[track_caller]
fn assert_survives_text(module: &Module) {
    let text = print(module, RAW);
    assert!(bytes(&parse(&text)) == bytes(module), "the words changed:\n{text}");
}

/// The valid SPIR-V binaries of the corpus.
fn corpus() -> Vec<(PathBuf, Vec<u8>)> {
    files_under(&corpus_path("valid"), "spv")
}

/// Runs one of SPIRV-Tools on standard input, and gives its standard output.
fn reference(command: &str, input: &[u8]) -> Vec<u8> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).unwrap();
    file.rewind().unwrap();
    let mut words = command.split(' ');
    let output = Command::new(words.next().unwrap()).args(words).arg("-").stdin(file).output().expect(command);
    assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// The words after the header, which `spirv-as` writes in its own way.
fn body(bytes: &[u8]) -> &[u8] {
    &bytes[spvdx_model::spirv::HEADER_WORDS * 4..]
}

/// Both assemblers read `text` as the same instructions.
#[track_caller]
fn assert_assembles_as_reference(text: &str) {
    let theirs = reference("spirv-as --preserve-numeric-ids -o -", text.as_bytes());
    let theirs = spvdx_readers::spirv::read(&theirs).unwrap();
    let ours = parse(text);
    for (our, their) in ours.insts().zip(theirs.insts()) {
        assert_eq!(format!("{our:?}"), format!("{their:?}"), "{}", text[our.offset()..].lines().next().unwrap());
    }
    assert_eq!(ours.len(), theirs.len());
}
