//! `sign`, and the same under the name and arguments of DXC's `dxv`.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Args, CommandFactory, Parser};
use spvdx::{Format, Options, Shader, SignError, Validator};

use crate::diagnostics::write_report;
use crate::failure::{Failure, Outcome, Status, as_reference_tool};
use crate::{console, files, output};

#[derive(Args)]
pub struct Sign {
    /// A DXIL container
    file: PathBuf,
    /// Where to write the signed container; by default, over the file
    #[arg(short, long)]
    output: Option<PathBuf>,
}

impl Sign {
    pub fn run(self) -> Outcome {
        if self.output.is_none() && !output::can_be_replaced(&self.file) {
            return Err(Failure::usage(format!("{} cannot be signed in place; give -o", files::shown(&self.file))));
        }
        match spvdx::sign(&files::read(&self.file)?) {
            Ok(signed) => write(Some(self.output.as_ref().unwrap_or(&self.file)), &signed),
            Err(error) => refuse(&self.file, error),
        }
    }
}

fn write(output: Option<&Path>, signed: &[u8]) -> Outcome {
    output.map_or(Ok(()), |path| output::write(path, signed)).map(|()| Status::Success)
}

fn refuse(input: &Path, error: SignError) -> Outcome {
    let mut text = Vec::new();
    let outcome = refuse_to(&mut text, input, error);
    console::print_error(&text)?;
    outcome
}

pub fn refuse_to(out: &mut impl Write, input: &Path, error: SignError) -> Outcome {
    if let SignError::Invalid(report) = &error {
        write_report(out, input, report)?;
    }
    Err(Failure::input(input, &error))
}

/// Validates DXIL, and signs a container. The exit status is 0 if it is valid, and otherwise 1.
#[derive(Parser)]
#[command(name = "dxv (spvdx)", version, disable_help_flag = true)]
struct Dxv {
    /// A container, bitcode, or LLVM text
    file: Option<PathBuf>,
    /// Where to write the signed container
    #[arg(short, long = "o", value_name = "FILE")]
    output: Option<PathBuf>,
    /// Prints this help
    #[arg(short, long, short_alias = '?')]
    help: bool,
}

/// LLVM's tools take long options after one dash too.
fn with_two_dashes(argument: OsString) -> OsString {
    match argument.to_str() {
        Some(option @ ("-help" | "-version")) => format!("-{option}").into(),
        _ => argument,
    }
}

pub fn run_as_dxv() -> Outcome {
    let arguments = match Dxv::try_parse_from(std::env::args_os().map(with_two_dashes)) {
        Ok(arguments) => arguments,
        Err(error) => return as_reference_tool(&error),
    };
    let Some(file) = arguments.file.filter(|_| !arguments.help) else {
        return Ok(Dxv::command().print_help().map(|()| Status::Success)?);
    };
    let outcome = files::read(&file).and_then(|bytes| validate_as_dxv(&file, &bytes, arguments.output.as_deref()));
    Ok(outcome.unwrap_or_else(|failure| failure.report()).min(Status::Invalid))
}

fn validate_as_dxv(input: &Path, bytes: &[u8], output: Option<&Path>) -> Outcome {
    let assembled;
    let binary = if Format::sniff(bytes).is_some() {
        bytes
    } else {
        assembled = Shader::from_text(bytes).and_then(|it| it.to_bytes()).map_err(|it| Failure::input(input, &it))?;
        &assembled
    };
    match spvdx::sign(binary) {
        Ok(signed) if Format::sniff(bytes).is_some() => return write(output, &signed),
        Ok(_) => {}
        Err(SignError::BareBitcode) => match Validator::new(Options::default()).validate(binary) {
            report if report.valid => {}
            report => return refuse(input, SignError::Invalid(report)),
        },
        Err(error) => return refuse(input, error),
    }
    if output.is_some() {
        let text = format!("{} is valid, but it is no container, so nothing is written\n", files::shown(input));
        console::print_error(text.as_bytes())?;
    }
    Ok(Status::Success)
}
