//! Whole commands, each on one thread, over the files that the reference tool accepts.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use super::Bench;
use super::measure::{Comparison, call_time, compare, process_time, spvdx, succeeds, tool};

/// Wide enough for what compilers emit for Vulkan.
const VULKAN: [&str; 3] = ["--target-env", "vulkan1.3", "--scalar-block-layout"];

fn spirv_val() -> Command {
    let mut command = tool("spirv-val");
    command.args(VULKAN);
    command
}

/// Copies the files that `judge` accepts into `scratch`.
fn accepted(files: Vec<PathBuf>, judge: fn() -> Command, scratch: &Path) -> Result<Vec<PathBuf>> {
    let mut copies = Vec::new();
    for file in files {
        if succeeds(judge().arg(&file))? {
            let copy = scratch.join(copies.len().to_string()).with_extension(file.extension().unwrap_or_default());
            fs::copy(file, &copy)?;
            copies.push(copy);
        }
    }
    Ok(copies)
}

fn counted(files: &[PathBuf]) -> String {
    format!("{} files", files.len())
}

fn one_process_each(files: &[PathBuf], command: impl Fn() -> Result<Command>) -> Result<Duration> {
    files.iter().map(|file| process_time(command()?.arg(file))).sum()
}

fn validate() -> Result<Command> {
    let mut command = spvdx()?;
    command.args(["validate", "--jobs", "1"]).args(VULKAN);
    Ok(command)
}

pub fn validate_spirv(bench: &Bench, scratch: &Path) -> Result<Comparison> {
    let files = accepted(bench.files("spv")?, spirv_val, scratch)?;
    compare(
        counted(&files),
        bench.rounds,
        || process_time(spirv_val().arg(scratch)),
        || process_time(validate()?.arg(scratch)),
    )
}

/// The least that any validator could take.
pub fn floor(bench: &Bench, scratch: &Path) -> Result<Comparison> {
    let files = accepted(bench.files("spv")?, spirv_val, scratch)?;
    let read_all = || fs::read_dir(scratch)?.try_for_each(|entry| Ok(fs::read(entry?.path()).map(drop)?));
    compare(counted(&files), bench.rounds, || process_time(spirv_val().arg(scratch)), || call_time(read_all))
}

/// `dxv` takes one file at a time, so a folder costs it a process for each.
pub fn validate_dxil_folder(bench: &Bench, scratch: &Path) -> Result<Comparison> {
    let files = accepted(bench.sample(bench.files("dxil")?), || tool("dxv"), scratch)?;
    let theirs = || one_process_each(&files, || Ok(tool("dxv")));
    compare(counted(&files), bench.rounds, theirs, || process_time(validate()?.arg(scratch)))
}

pub fn validate_dxil_files(bench: &Bench, scratch: &Path) -> Result<Comparison> {
    let files = accepted(bench.sample(bench.files("dxil")?), || tool("dxv"), scratch)?;
    let theirs = || one_process_each(&files, || Ok(tool("dxv")));
    compare(counted(&files), bench.rounds, theirs, || one_process_each(&files, validate))
}
