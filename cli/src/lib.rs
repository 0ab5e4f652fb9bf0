//! The `spvdx` command: arguments, files, threads and report formats over the library.
//!
//! This crate is internal, and changes without notice. It is a library so that the C API can take the command's flags.

pub mod in_memory;

mod commands;
mod console;
mod diagnostics;
mod diff;
mod failure;
mod files;
mod folders;
mod output;
mod parallel;
mod progress;
mod translate;
mod validate;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use commands::{explain, help, sign, strip, text};
use failure::{Outcome, Status};

const EXAMPLES_AND_STATUSES: &str = "\
Examples:
  spvdx validate build/shaders --target-env vulkan1.3
  spvdx translate blur.dxil --to spirv -o blur.spv
  spvdx diff old/blur.spv new/blur.spv

Exit status:
  0  Valid, no differences, or done
  1  Invalid or malformed input; for diff, differences
  2  Wrong usage, an I/O error, or a folder with no shader in it
  3  Valid input that cannot be translated
  4  A bug in spvdx: a translation did not validate

NO_COLOR and CLICOLOR_FORCE turn colours off and on.";

/// Reads, validates, compares and translates SPIR-V, DXIL and LLVM IR
///
/// A file's format comes from its content; `-` is standard input or output.
#[derive(Parser)]
#[command(name = "spvdx", version, propagate_version = true, max_term_width = 100, defer = true)]
#[command(after_long_help = EXAMPLES_AND_STATUSES)]
enum Command {
    /// Validates files, and folders recursively
    Validate(Box<validate::Arguments>),
    /// Prints a binary as text
    Dis(text::Dis),
    /// Assembles text into a binary
    Asm(text::Asm),
    /// Shows what a binary needs and offers: entry points, signatures, resources, parts
    Info(commands::info::Info),
    /// Decodes a binary and encodes it again, to show that nothing is lost
    Roundtrip(text::Roundtrip),
    /// Translates a file or a folder between SPIR-V, DXIL and LLVM IR
    Translate(Box<translate::Arguments>),
    /// Shows what changed between two files, or two folders
    Diff(diff::Arguments),
    /// Validates a DXIL container and writes its digest
    Sign(sign::Sign),
    /// Removes debug information and reflection; a valid container is signed again
    Strip(strip::Strip),
    /// Explains a rule, or lists them all
    Explain(explain::Explain),
    /// Prints the script that completes commands and flags in a shell
    Completions(help::Completions),
    /// Writes the man pages
    Man(help::Man),
}

fn run() -> Outcome {
    let called_as = std::env::args_os().next().unwrap_or_default();
    match Path::new(&called_as).file_stem().and_then(|name| name.to_str()) {
        Some("spirv-val") => return validate::run_as_spirv_val(),
        Some("dxv") => return sign::run_as_dxv(),
        _ => {}
    }
    let command = match Command::try_parse() {
        Ok(command) => command,
        // Help and the version are output like any other, and fail if they cannot be written.
        Err(text) if !text.use_stderr() => return Ok(text.print().map(|()| Status::Success)?),
        Err(error) => error.exit(),
    };
    match command {
        Command::Validate(arguments) => arguments.run(),
        Command::Dis(arguments) => arguments.run(),
        Command::Asm(arguments) => arguments.run(),
        Command::Info(arguments) => arguments.run(),
        Command::Roundtrip(arguments) => arguments.run(),
        Command::Translate(arguments) => arguments.run(),
        Command::Diff(arguments) => arguments.run(),
        Command::Sign(arguments) => arguments.run(),
        Command::Strip(arguments) => arguments.run(),
        Command::Explain(arguments) => arguments.run(),
        Command::Completions(arguments) => arguments.run(),
        Command::Man(arguments) => arguments.run(),
    }
}

pub fn main() -> ExitCode {
    ExitCode::from(run().unwrap_or_else(|failure| failure.report()) as u8)
}
