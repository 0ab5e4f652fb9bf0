//! A folder of a hundred thousand files: what a second core gains, and whether memory grows with their size.

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{fs, io};

use anyhow::Result;

use super::measure::{Comparison, compare, peak_memory, process_time, spvdx};
use super::{Bench, large};

const FILES: usize = 100_000;
/// Fewer than the links that a file may have.
const FILES_IN_A_FOLDER: usize = 1000;

/// How a file is made from the first of its folder.
type Repeat = fn(&Path, &Path) -> io::Result<()>;

/// With a module of that many functions. Gives its size.
fn fill(root: &Path, functions: usize, repeat: Repeat) -> Result<usize> {
    let module = large::assemble(&large::text(functions))?;
    for folder in (0..FILES / FILES_IN_A_FOLDER).map(|number| root.join(number.to_string())) {
        let name = |number| folder.join(format!("{number}.spv"));
        fs::create_dir_all(&folder)?;
        fs::write(name(0), &module)?;
        (1..FILES_IN_A_FOLDER).try_for_each(|number| repeat(&name(0), &name(number)))?;
    }
    Ok(module.len())
}

fn validate(folder: &Path, jobs: &str) -> Result<Command> {
    let mut command = spvdx()?;
    command.args(["validate", "--jobs", jobs]).arg(folder);
    Ok(command)
}

/// The only job that is timed by the clock.
pub fn two_cores(bench: &Bench, scratch: &Path) -> Result<Comparison> {
    let (small, large) = (scratch.join("small"), scratch.join("large"));
    let describe = |folder, functions, repeat| -> Result<_> {
        let bytes = fill(folder, functions, repeat)?;
        Ok(format!("{bytes} bytes take {} MiB", peak_memory(&validate(folder, "2")?)? >> 10))
    };
    // Links save room, but two threads that open one file wait for each other. So the files that are timed are copies.
    let copies = describe(&small, 1, |first, other| fs::copy(first, other).map(drop))?;
    let links = describe(&large, 10, |first, other| fs::hard_link(first, other))?;
    let input = format!("{FILES} files; those of {copies}, those of {links}");
    let elapsed = |jobs| {
        let start = Instant::now();
        process_time(&mut validate(&small, jobs)?).map(|_| start.elapsed())
    };
    compare(input, bench.rounds, || elapsed("1"), || elapsed("2"))
}
