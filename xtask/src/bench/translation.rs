//! Each direction of translation beside its peer, with one process for each file that both translate.
//!
//! Ours also validates its input and its output. `peers` runs dxil-spirv and spirv-to-dxil behind spvdx's arguments.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::Bench;
use super::measure::{Comparison, compare, process_time, spvdx, succeeds, tool};

/// Runs with the input and `-o OUTPUT` added.
type Translator<'a> = &'a dyn Fn() -> Result<Command>;

fn with(mut command: Command, arguments: &[&str]) -> Command {
    command.args(arguments);
    command
}

fn beside(bench: &Bench, scratch: &Path, files: Vec<PathBuf>, peer: Translator, target: &str) -> Result<Comparison> {
    let ours: Translator = &|| Ok(with(spvdx()?, &["translate", "--to", target]));
    let output = scratch.join("out");
    let translating = |translator: Translator, file: &Path| -> Result<Command> {
        let mut command = translator()?;
        command.arg(file).arg("-o").arg(&output);
        Ok(command)
    };
    let size = |translator, file: &Path| -> Result<_> {
        Ok(if succeeds(&mut translating(translator, file)?)? { Some(output.metadata()?.len()) } else { None })
    };
    let (mut translated, mut their_bytes, mut our_bytes) = (Vec::new(), 0, 0);
    for file in bench.sample(files) {
        if let (Some(theirs), Some(ours)) = (size(peer, &file)?, size(ours, &file)?) {
            (their_bytes, our_bytes) = (their_bytes + theirs, our_bytes + ours);
            translated.push(file);
        }
    }
    ensure!(!translated.is_empty(), "there is no file that both translate");
    let all = |translator| -> Result<Duration> {
        translated.iter().map(|file| process_time(&mut translating(translator, file)?)).sum()
    };
    let input =
        format!("{} files; its output {} KiB, ours {} KiB", translated.len(), their_bytes >> 10, our_bytes >> 10);
    compare(input, bench.rounds, || all(peer), || all(ours))
}

fn peers(target: &str) -> impl Fn() -> Result<Command> {
    move || Ok(with(tool("peers"), &["--to", target, "translate"]))
}

pub fn dxil_to_spirv(bench: &Bench, scratch: &Path) -> Result<Comparison> {
    beside(bench, scratch, bench.files("dxil")?, &peers("spirv"), "spirv")
}

pub fn spirv_to_dxil(bench: &Bench, scratch: &Path) -> Result<Comparison> {
    beside(bench, scratch, bench.files("spv")?, &peers("dxil"), "dxil")
}

pub fn kernels_to_llvm(bench: &Bench, scratch: &Path) -> Result<Comparison> {
    beside(bench, scratch, bench.files("spv")?, &|| Ok(with(tool("llvm-spirv-19"), &["-r"])), "llvm-bitcode")
}

/// `llc` gets no optimisation to do, since clang has done it.
pub fn llvm_to_spirv(bench: &Bench, scratch: &Path) -> Result<Comparison> {
    beside(bench, scratch, bench.files("ll")?, &|| Ok(with(tool("llc"), &["-O0", "-filetype=obj"])), "spirv")
}
