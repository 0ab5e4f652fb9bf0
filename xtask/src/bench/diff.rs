//! The diff of a large generated module and an edited copy.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use super::measure::{Comparison, compare, process_time_within, spvdx, tool};
use super::{Bench, large};

const FUNCTIONS: usize = 1000;
/// `spirv-diff` takes minutes on more.
const FUNCTIONS_FOR_PEER: usize = 150;
/// Of so many multiplications, one is replaced and gets a new instruction before it, which shifts all later ids.
const EDIT_INTERVAL: usize = 100;
/// Both tools exit with 1 where there are differences.
const DIFFERENT: i32 = 1;

/// Writes the old and the new module, and counts the instructions of the old one.
fn write_pair(functions: usize, scratch: &Path) -> Result<([PathBuf; 2], usize)> {
    let (old, mut seen) = (large::text(functions), 0);
    let edit = |line: &str| {
        let is_product = line.contains("OpFMul");
        seen += usize::from(is_product);
        match is_product && seen % EDIT_INTERVAL == 0 {
            true => format!("%new{seen} = OpFNegate %float %k1\n{}\n", line.replace("OpFMul", "OpFAdd")),
            false => format!("{line}\n"),
        }
    };
    let new: String = old.lines().map(edit).collect();
    let paths = ["old", "new"].map(|side| scratch.join(format!("{side}-{functions}.spv")));
    std::fs::write(&paths[0], large::assemble(&old)?)?;
    std::fs::write(&paths[1], large::assemble(&new)?)?;
    Ok((paths, old.lines().count()))
}

fn time(command: &mut Command, pair: &[PathBuf; 2]) -> Result<Duration> {
    process_time_within(command.args(pair), 0..=DIFFERENT)
}

pub fn beside_spirv_diff(bench: &Bench, scratch: &Path) -> Result<Comparison> {
    let (pair, instructions) = write_pair(FUNCTIONS_FOR_PEER, scratch)?;
    let theirs = || time(&mut tool("spirv-diff"), &pair);
    compare(format!("{instructions} instructions"), bench.rounds, theirs, || time(spvdx()?.arg("diff"), &pair))
}

pub fn scaling(bench: &Bench, scratch: &Path) -> Result<Comparison> {
    let ((small, instructions), (large, _)) = (write_pair(FUNCTIONS, scratch)?, write_pair(10 * FUNCTIONS, scratch)?);
    let ours = |pair| time(spvdx()?.arg("diff"), pair);
    compare(format!("{instructions} instructions"), bench.rounds, || ours(&large), || ours(&small))
}
