//! DXIL to SPIR-V beside dxil-spirv, which `peers` on PATH runs behind spvdx's arguments.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use super::Bench;
use super::measure::{Comparison, compare, process_time, spvdx, succeeds, tool};

/// One process for each file that both translate. Ours also validates its input and its output.
pub fn to_spirv(bench: &Bench, scratch: &Path) -> Result<Comparison> {
    let output = scratch.join("out.spv");
    let translating = |mut command: Command, file: &Path| {
        command.arg("translate").arg(file).args(["--to", "spirv", "-o"]).arg(&output);
        command
    };
    let size = |command, file: &Path| -> Result<_> {
        Ok(if succeeds(&mut translating(command, file))? { Some(output.metadata()?.len()) } else { None })
    };
    let (mut files, mut their_bytes, mut our_bytes) = (Vec::new(), 0, 0);
    for file in bench.sample(bench.files("dxil")?) {
        if let (Some(theirs), Some(ours)) = (size(tool("peers"), &file)?, size(spvdx()?, &file)?) {
            (their_bytes, our_bytes) = (their_bytes + theirs, our_bytes + ours);
            files.push(file);
        }
    }
    let all = |program: fn() -> Result<Command>| -> Result<Duration> {
        files.iter().map(|file| process_time(&mut translating(program()?, file))).sum()
    };
    let input = format!("{} files; its output {} KiB, ours {} KiB", files.len(), their_bytes >> 10, our_bytes >> 10);
    compare(input, bench.rounds, || all(|| Ok(tool("peers"))), || all(spvdx))
}
