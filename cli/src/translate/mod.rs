//! `translate`: a file, or a folder in parallel.

pub mod bindings;
pub mod flags;

use std::collections::HashMap;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use spvdx::{Report, Target, TranslateError, TranslateOptions, Translation, printable};

use crate::failure::{ERROR_STYLE, Failure, Outcome, Status};
use crate::files::{self, Input, shown};
use crate::parallel;
use crate::validate::text::{WARNING, counted, write_diagnostic, write_location};

#[derive(Args)]
pub struct Arguments {
    /// A SPIR-V or DXIL binary, LLVM IR, or a folder of them
    file: PathBuf,
    /// The format to write
    #[arg(long, value_enum)]
    to: To,
    /// Where to write the translation; for a folder, a folder
    #[arg(short, long)]
    output: PathBuf,
    /// How many files to translate at once; by default, one for each processor
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Writes the output even if it fails validation, for a bug report. The exit status is still 4
    #[arg(long)]
    keep_invalid: bool,
    /// Writes the mapping that was used, as JSON
    #[arg(long, value_name = "FILE", help_heading = "Bindings")]
    bindings_out: Option<PathBuf>,
    #[command(flatten)]
    flags: flags::Flags,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum To {
    Spirv,
    Dxil,
    /// LLVM IR as text, or as bitcode if the output's name ends in .bc
    Llvm,
    LlvmBitcode,
}

impl To {
    pub fn target_and_ending(self) -> (Target, &'static str) {
        match self {
            Self::Spirv => (Target::Spirv, "spv"),
            Self::Dxil => (Target::Dxil, "dxil"),
            Self::Llvm => (Target::Llvm, "ll"),
            Self::LlvmBitcode => (Target::LlvmBitcode, "bc"),
        }
    }
}

/// What translating one file needs.
struct Job {
    target: Target,
    options: TranslateOptions,
    keep_invalid: bool,
    bindings_out: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let names_bitcode = self.output.extension().is_some_and(|ending| ending == "bc");
        let (target, ending) = match self.to {
            To::Llvm if names_bitcode => To::LlvmBitcode,
            to => to,
        }
        .target_and_ending();
        let options = self.flags.into_options()?;
        let job = Job { target, options, keep_invalid: self.keep_invalid, bindings_out: self.bindings_out };
        if self.file.is_dir() {
            return job.translate_folder(&self.file, &self.output, ending, self.jobs);
        }
        let mut messages = Vec::new();
        let status = job.translate(&self.file, &files::read(&self.file)?, &self.output, &mut messages);
        anstream::stderr().write_all(&messages)?;
        status
    }
}

impl Job {
    fn translate(&self, path: &Path, bytes: &[u8], output: &Path, messages: &mut Vec<u8>) -> Outcome {
        match spvdx::translate(bytes, self.target, &self.options) {
            Ok(Translation { bytes, bindings, warnings, .. }) => {
                write_warnings(messages, path, &warnings)?;
                files::write(output, &bytes)?;
                self.bindings_out.iter().try_for_each(|path| bindings::write(path, &bindings))?;
                Ok(Status::Success)
            }
            Err(error) => {
                if let (true, TranslateError::Internal { output: Some(invalid), .. }) = (self.keep_invalid, &error) {
                    files::write(output, &invalid.1)?;
                }
                Ok(write_error(messages, path, output, &error)?)
            }
        }
    }

    fn translate_folder(&self, root: &Path, output: &Path, ending: &str, jobs: Option<NonZeroUsize>) -> Outcome {
        if self.bindings_out.is_some() || files::is_standard_stream(output) {
            return Err(Failure::usage("a folder needs a folder as its output, and cannot have --bindings-out"));
        }
        let mut status = Status::Success;
        let inputs = files::inputs_under(root, |failure| status = failure.report());
        let files = plan(inputs, root, output, ending, |failure| status = failure.report())?;
        let work = |(): &mut (), (path, destination): &(PathBuf, PathBuf)| {
            let (mut messages, folder) = (Vec::new(), destination.parent().unwrap_or(output));
            let made = std::fs::create_dir_all(folder).map_err(|error| Failure::io(folder, &error));
            let outcome = made.and_then(|()| self.translate(path, &files::read(path)?, destination, &mut messages));
            (outcome, messages)
        };
        let mut translated = 0;
        parallel::in_order(
            &files,
            jobs,
            || (),
            work,
            |_, results| {
                for (outcome, messages) in results {
                    anstream::stderr().write_all(&messages)?;
                    let own = outcome.unwrap_or_else(|failure| failure.report());
                    (translated, status) = (translated + usize::from(own == Status::Success), status.max(own));
                }
                Ok(())
            },
        )?;
        writeln!(anstream::stdout(), "translated {translated} of {}", counted(files.len(), "file"))?;
        Ok(status)
    }
}

/// Each shader in a folder, with where its translation goes. No translation may replace another, or an input.
fn plan(
    inputs: Vec<Input>,
    root: &Path,
    output: &Path,
    ending: &str,
    mut on_failure: impl FnMut(Failure),
) -> Result<Vec<(PathBuf, PathBuf)>, Failure> {
    let is_in_place = std::fs::canonicalize(root).ok() == std::fs::canonicalize(output).ok();
    let (mut files, mut sources) = (Vec::new(), HashMap::new());
    for input in inputs {
        let is_ir = input.path.extension().is_some_and(|ending| ending == "ll");
        if !(is_ir || input.must_be_shader || input.read(&mut Vec::new()).map_err(&mut on_failure).unwrap_or(false)) {
            continue;
        }
        let relative = input.path.strip_prefix(root).unwrap_or(&input.path);
        let destination = output.join(relative).with_extension(ending);
        if is_in_place && relative.with_extension(ending) == relative {
            continue;
        }
        if let Some(other) = sources.insert(destination.clone(), input.path.clone()) {
            let (first, second) = (shown(&other), shown(&input.path));
            return Err(Failure::usage(format!("{first} and {second} would both become {}", shown(&destination))));
        }
        files.push((input.path, destination));
    }
    if files.is_empty() {
        return Err(Failure::usage(format!("{}: the folder has no shader to translate", shown(root))));
    }
    Ok(files)
}

pub fn write_warnings(out: &mut Vec<u8>, path: &Path, warnings: &[String]) -> io::Result<()> {
    let mut warnings = warnings.iter().map(|warning| printable(warning));
    warnings.try_for_each(|warning| writeln!(out, "{WARNING}warning{WARNING:#}: {}: {warning}", shown(path)))
}

pub fn write_error(out: &mut Vec<u8>, path: &Path, output: &Path, error: &TranslateError) -> io::Result<Status> {
    let write_report = |out: &mut Vec<u8>, path, report: &Report| {
        report.diagnostics.iter().try_for_each(|diagnostic| write_diagnostic(out, path, diagnostic))
    };
    let status = match error {
        TranslateError::Invalid(report) => write_report(out, path, report).map(|()| Status::Invalid)?,
        TranslateError::Internal { output: invalid, .. } => {
            invalid.iter().try_for_each(|invalid| write_report(out, output, &invalid.0)).map(|()| Status::Bug)?
        }
        TranslateError::Unsupported { .. } => Status::Unsupported,
        TranslateError::Usage(_) => Status::Trouble,
        _ => Status::Invalid,
    };
    writeln!(out, "{ERROR_STYLE}error{ERROR_STYLE:#}: {}: {}", shown(path), printable(&error.to_string()))?;
    if let TranslateError::Unsupported { location, .. } = error {
        write_location(out, path, location)?;
    }
    Ok(status)
}
