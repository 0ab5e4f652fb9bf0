//! CPU time of processes and of calls, and its ratio between two contenders.

use std::ffi::OsStr;
use std::ops::RangeInclusive;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

pub struct Comparison {
    /// What was timed, such as "120 files".
    pub input: String,
    pub theirs: Duration,
    pub ours: Duration,
    /// The median of each round's ratio, which holds when the machine's speed drifts.
    pub ratio: f64,
}

pub fn compare(
    input: String,
    rounds: u16,
    mut theirs: impl FnMut() -> Result<Duration>,
    mut ours: impl FnMut() -> Result<Duration>,
) -> Result<Comparison> {
    let pairs: Vec<_> =
        (0..rounds).map(|_| Ok((theirs()?.as_secs_f64(), ours()?.as_secs_f64()))).collect::<Result<_>>()?;
    let median = |value: fn(&(f64, f64)) -> f64| {
        let mut values: Vec<_> = pairs.iter().map(value).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    let (theirs, ours) =
        (Duration::from_secs_f64(median(|pair| pair.0)), Duration::from_secs_f64(median(|pair| pair.1)));
    Ok(Comparison { input, theirs, ours, ratio: median(|pair| pair.0 / pair.1) })
}

pub fn require_release() -> Result<()> {
    ensure!(
        !cfg!(debug_assertions),
        "time a release build: cargo build --release --workspace, then target/release/xtask"
    );
    Ok(())
}

/// A program on PATH, with its output thrown away.
pub fn tool(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// The `spvdx` that the variable `SPVDX` names, or else the one that was built beside this program.
pub fn spvdx() -> Result<Command> {
    Ok(tool(std::env::var_os("SPVDX").unwrap_or(std::env::current_exe()?.with_file_name("spvdx").into())))
}

pub fn succeeds(command: &mut Command) -> Result<bool> {
    Ok(command.status().with_context(|| format!("cannot run {command:?}"))?.success())
}

/// The user and system time of a command that must succeed.
pub fn process_time(command: &mut Command) -> Result<Duration> {
    process_time_within(command, 0..=0)
}

/// The user and system time of a command that must end with one of these statuses.
pub fn process_time_within(command: &mut Command, statuses: RangeInclusive<i32>) -> Result<Duration> {
    let usage = command.spawn().with_context(|| format!("cannot run {command:?}"))?.wait4()?;
    ensure!(usage.status.code().is_some_and(|status| statuses.contains(&status)), "{command:?} failed");
    Ok(usage.rusage.utime + usage.rusage.stime)
}

/// The most KiB that a command had in memory. GNU `time` starts it, since a child's figure is at least its parent's.
pub fn peak_memory(command: &Command) -> Result<u64> {
    let mut timed = tool("time");
    timed.arg("--format=%M").arg(command.get_program()).args(command.get_args()).stderr(Stdio::piped());
    let report = timed.output().context("cannot run GNU time")?.stderr;
    String::from_utf8(report)?.trim().parse().with_context(|| format!("{command:?} failed"))
}

/// The CPU time of this thread in `work`.
pub fn call_time(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let start = cpu_time::ThreadTime::try_now()?;
    work()?;
    Ok(start.try_elapsed()?)
}
