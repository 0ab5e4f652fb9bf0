//! Commands on one generated module of ten megabytes.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::measure::{Comparison, compare, peak_memory, process_time, spvdx, tool};
use super::{Bench, large};

const FUNCTIONS: usize = 5200;

/// The binary's path, and its size for the table.
fn write_binary(scratch: &Path) -> Result<(PathBuf, String)> {
    let (path, bytes) = (scratch.join("large.spv"), large::assemble(&large::text(FUNCTIONS))?);
    std::fs::write(&path, &bytes)?;
    Ok((path, format!("{:.1} MB", bytes.len() as f64 / 1e6)))
}

fn ours(command: &str) -> Result<Command> {
    let mut program = spvdx()?;
    program.arg(command);
    Ok(program)
}

pub fn validate(bench: &Bench, scratch: &Path) -> Result<Comparison> {
    let (file, size) = write_binary(scratch)?;
    let (theirs, own) = (peak_memory(tool("spirv-val").arg(&file))?, peak_memory(ours("validate")?.arg(&file))?);
    let input = format!("{size}; its peak memory {} MiB, ours {} MiB", theirs >> 10, own >> 10);
    let time = |mut command: Command| process_time(command.arg(&file));
    compare(input, bench.rounds, || time(tool("spirv-val")), || time(ours("validate")?))
}

fn convert(bench: &Bench, input: String, [peer, command]: [&str; 2], file: &Path) -> Result<Comparison> {
    let time = |mut command: Command| process_time(command.arg(file).arg("-o").arg(file.with_extension("out")));
    compare(input, bench.rounds, || time(tool(peer)), || time(ours(command)?))
}

pub fn disassemble(bench: &Bench, scratch: &Path) -> Result<Comparison> {
    let (file, size) = write_binary(scratch)?;
    convert(bench, size, ["spirv-dis", "dis"], &file)
}

pub fn assemble(bench: &Bench, scratch: &Path) -> Result<Comparison> {
    let ((file, size), text) = (write_binary(scratch)?, scratch.join("large.spvasm"));
    process_time(tool("spirv-dis").arg(file).arg("-o").arg(&text))?;
    convert(bench, format!("the text of {size}"), ["spirv-as", "asm"], &text)
}
