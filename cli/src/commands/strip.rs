//! `strip`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;

use crate::failure::{Failure, Outcome, Status};
use crate::files;
use crate::validate::text::write_diagnostic;

#[derive(Args)]
pub struct Strip {
    /// A SPIR-V or DXIL binary
    file: PathBuf,
    /// Where to write the smaller binary
    #[arg(short, long)]
    output: PathBuf,
}

impl Strip {
    pub fn run(self) -> Outcome {
        let stripped = spvdx::strip(&files::read(&self.file)?).map_err(|error| Failure::input(&self.file, &error))?;
        files::write(&self.output, &stripped.bytes)?;
        if let Some(report) = stripped.unsigned_because {
            let mut stderr = anstream::stderr();
            report.diagnostics.iter().try_for_each(|it| write_diagnostic(&mut stderr, &self.output, it))?;
            writeln!(stderr, "warning: {} is not valid, so it was not signed", files::shown(&self.output))?;
        }
        Ok(Status::Success)
    }
}
