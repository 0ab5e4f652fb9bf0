//! `strip`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;

use crate::diagnostics::write_report;
use crate::failure::{Failure, Outcome, Status};
use crate::{console, files, output};

#[derive(Args)]
pub struct Strip {
    /// A SPIR-V or DXIL binary, or LLVM IR
    file: PathBuf,
    /// Where to write the smaller binary
    #[arg(short, long)]
    output: PathBuf,
}

impl Strip {
    pub fn run(self) -> Outcome {
        let stripped = spvdx::strip(&files::read(&self.file)?).map_err(|error| Failure::input(&self.file, &error))?;
        output::write(&self.output, &stripped.bytes)?;
        if let Some(report) = stripped.unsigned_because {
            let mut text = Vec::new();
            write_report(&mut text, &self.output, &report)?;
            writeln!(text, "warning: {} is not valid, so it was not signed", files::shown(&self.output))?;
            console::print_error(&text)?;
        }
        Ok(Status::Success)
    }
}
