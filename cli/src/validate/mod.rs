//! `validate`: finds the files, validates them in parallel, and reports in path order.

pub mod flags;
mod json;
mod sarif;
mod text;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{CommandFactory, FromArgMatches, Parser, ValueEnum};
use spvdx::{Format, Report, Validator};

use crate::failure::{Failure, Outcome, Status, as_reference_tool};
use crate::files::{self, Found, Input};
use crate::folders::files_under;
use crate::{console, parallel};

/// Small files are read several at a time and then validated, since a system call pushes the rules out of the cache.
const READ_AHEAD_FILES: usize = 64;
const READ_AHEAD_BYTES: usize = 1 << 16;

#[derive(Parser)]
#[command(version, args_override_self = true)]
pub struct Arguments {
    /// Files and folders; by default, standard input
    paths: Vec<PathBuf>,
    /// The form of the report
    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,
    /// How many files to validate at once; by default, one for each processor
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// In the text report, also lists the valid files
    #[arg(short, long, conflicts_with = "quiet")]
    verbose: bool,
    /// In the text report, shows only the invalid files, and no summary
    #[arg(short, long)]
    quiet: bool,
    /// The files are the stages of one pipeline: each input needs a matching output, and bindings must agree
    #[arg(long)]
    link: bool,
    #[command(flatten)]
    flags: flags::Flags,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum ReportFormat {
    #[default]
    Text,
    /// One line for each file
    Json,
    /// SARIF 2.1.0, for code scanning services
    Sarif,
}

/// One form of the report.
trait Reporter {
    fn file(&mut self, out: &mut Vec<u8>, path: &Path, report: &Report) -> io::Result<()>;

    /// A file or a folder that could not be read. The user has been told on standard error.
    fn unreadable(&mut self, _failure: &Failure) {}

    fn finish(&mut self, _out: &mut Vec<u8>) -> io::Result<()> {
        Ok(())
    }
}

/// As `spirv-val`: the same flags, errors on standard error, silence on success, and one status for any failure.
pub fn run_as_spirv_val() -> Outcome {
    let matches = match Arguments::command().name("spirv-val (spvdx)").try_get_matches() {
        Ok(matches) => matches,
        Err(error) => return as_reference_tool(&error),
    };
    let mut arguments = Arguments::from_arg_matches(&matches).map_err(Failure::usage)?;
    arguments.quiet = !arguments.verbose;
    let is_text = arguments.format == ReportFormat::Text;
    let outcome = if is_text { arguments.run_to(console::print_error) } else { arguments.run() };
    Ok(outcome.unwrap_or_else(|failure| failure.report()).min(Status::Invalid))
}

impl Arguments {
    pub fn run(self) -> Outcome {
        if self.format == ReportFormat::Text {
            self.run_to(console::print)
        } else {
            self.run_to(|text| io::stdout().write_all(text))
        }
    }

    fn run_to(self, print: fn(&[u8]) -> io::Result<()>) -> Outcome {
        let mut reporter: Box<dyn Reporter> = match self.format {
            ReportFormat::Text => Box::new(text::Text::new(self.verbose, self.quiet)),
            ReportFormat::Json => Box::new(json::Json),
            ReportFormat::Sarif => Box::new(sarif::Sarif::default()),
        };
        let roots = if self.paths.is_empty() { vec![PathBuf::from("-")] } else { self.paths };
        let mut status = Status::Success;
        // Or has had an error, so that it cannot be told.
        let mut has_shader = vec![false; roots.len()];
        let inputs = list_inputs(&roots, |root, failure| {
            has_shader[root] = true;
            reporter.unreadable(&failure);
            status = failure.report();
        })?;
        let options = self.flags.into_options();
        let mut printed = Vec::new();
        let mut emit = |batch: &[(Input, usize)], reports: Vec<Verdict>| {
            for ((input, root), report) in batch.iter().zip(reports) {
                let Some(report) = report.transpose() else { continue };
                has_shader[*root] = true;
                status = status.max(match report {
                    Ok(report) => {
                        reporter.file(&mut printed, &input.path, &report)?;
                        if report.valid { Status::Success } else { Status::Invalid }
                    }
                    Err(failure) => {
                        reporter.unreadable(&failure);
                        failure.report()
                    }
                });
            }
            Ok(print(&std::mem::take(&mut printed))?)
        };
        if self.link {
            emit(&inputs, validate_pipeline(Validator::new(options), &inputs))?;
        } else {
            let new_state = || (Validator::new(options.clone()), Vec::new());
            parallel::in_runs(&inputs, READ_AHEAD_FILES, self.jobs, new_state, validate, emit)?;
        }
        for (root, _) in roots.iter().zip(has_shader).filter(|(_, has_shader)| !has_shader) {
            let failure = Failure::usage(format!("{}: the folder has no SPIR-V or DXIL file", files::shown(root)));
            reporter.unreadable(&failure);
            status = status.max(failure.report());
        }
        reporter.finish(&mut printed)?;
        print(&printed)?;
        io::stdout().flush()?;
        Ok(status)
    }
}

/// The files in path order, each with the index of the argument that named it or its folder.
fn list_inputs(roots: &[PathBuf], mut on_failure: impl FnMut(usize, Failure)) -> Result<Vec<(Input, usize)>, Failure> {
    let mut inputs = Vec::new();
    for (index, root) in roots.iter().enumerate() {
        let found = files_under(root, |_, failure| on_failure(index, failure))?;
        inputs.extend(found.into_iter().map(|input| (input, index)));
    }
    inputs.sort_by(|a, b| a.0.path.as_os_str().cmp(b.0.path.as_os_str()));
    Ok(inputs)
}

/// None for a file that is passed over.
type Verdict = Result<Option<Report>, Failure>;

fn verdict(input: &Input, report: Report) -> Verdict {
    Ok(Some(report).filter(|report| input.must_be_shader || report.format.is_some_and(|format| format != Format::Llvm)))
}

fn validate((validator, bytes): &mut (Validator, Vec<u8>), inputs: &[(Input, usize)]) -> Vec<Verdict> {
    let (mut verdicts, mut waiting) = (Vec::with_capacity(inputs.len()), Vec::with_capacity(inputs.len()));
    for (input, _) in inputs {
        let start = bytes.len();
        waiting.push((input, input.append_to(bytes), start..bytes.len()));
        if bytes.len() >= READ_AHEAD_BYTES || verdicts.len() + waiting.len() == inputs.len() {
            verdicts.extend(waiting.drain(..).map(|(input, read, place)| match read? {
                Found::Shader => verdict(input, validator.validate(&bytes[place])),
                Found::PassedOver => Ok(None),
                Found::TooLarge(error) => Ok(Some(error.into())),
            }));
            bytes.clear();
        }
    }
    verdicts
}

/// If a stage cannot be read, the others are still judged, but each alone.
fn validate_pipeline(mut validator: Validator, inputs: &[(Input, usize)]) -> Vec<Verdict> {
    let stage = |(input, _): &(Input, usize)| {
        // What is passed over must not keep the stages from being linked.
        let bytes = input.read()?.filter(|bytes| input.must_be_shader || Format::of(bytes) != Some(Format::Llvm));
        Ok((files::shown(&input.path), bytes.unwrap_or_default()))
    };
    let stages: Vec<Result<_, Failure>> = inputs.iter().map(stage).collect();
    let reports: Vec<_> = match stages.iter().all(Result::is_ok) {
        true => {
            validator.validate_pipeline(&stages.into_iter().flatten().collect::<Vec<_>>()).into_iter().map(Ok).collect()
        }
        false => stages.into_iter().map(|stage| Ok(validator.validate(&stage?.1))).collect(),
    };
    inputs.iter().zip(reports).map(|((input, _), report): (_, Result<_, Failure>)| verdict(input, report?)).collect()
}
