//! `dis`, `asm` and `roundtrip`: the same shader in another form.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use spvdx::{DisassemblyOptions, ModulePart, Shader};

use crate::failure::{Failure, Outcome, Status};
use crate::{console, files, output};

#[derive(Args)]
pub struct Dis {
    /// A SPIR-V or DXIL binary, or LLVM IR
    file: PathBuf,
    /// Where to write the text
    #[arg(short, long, default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    flags: DisFlags,
}

#[derive(Args)]
pub struct DisFlags {
    /// Prints SPIR-V's ids as numbers instead of names
    #[arg(long)]
    raw_id: bool,
    /// Which module of a DXIL container to print [default: ILDB if there is one, else DXIL]
    #[arg(long, ignore_case = true)]
    part: Option<Part>,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "UPPER")]
enum Part {
    /// The program that runs
    Dxil,
    /// The program with its debug information
    Ildb,
    /// Its declarations and metadata, for reflection
    Stat,
}

#[derive(Args)]
pub struct Asm {
    /// The text of `spvdx dis`, `spirv-dis` or `dxc -dumpbin`, or LLVM IR
    file: PathBuf,
    /// Where to write the binary
    #[arg(short, long)]
    output: PathBuf,
}

#[derive(Args)]
pub struct Roundtrip {
    /// A SPIR-V or DXIL binary, or LLVM IR
    file: PathBuf,
    /// Where to write the copy
    #[arg(short, long)]
    output: PathBuf,
}

impl DisFlags {
    pub fn into_options(self) -> DisassemblyOptions {
        let mut options = DisassemblyOptions::default();
        options.raw_ids = self.raw_id;
        options.part = self.part.map(|part| match part {
            Part::Dxil => ModulePart::Dxil,
            Part::Ildb => ModulePart::Ildb,
            Part::Stat => ModulePart::Stat,
        });
        options
    }
}

impl Dis {
    pub fn run(self) -> Outcome {
        let to_stdout = files::is_standard_stream(&self.output);
        let mut options = self.flags.into_options();
        options.color = to_stdout && console::stdout_has_color();
        match spvdx::disassemble(&files::read(&self.file)?, &options) {
            Ok(text) => output::write(&self.output, text.as_bytes()).map(|()| Status::Success),
            Err(error) => {
                // Part of a listing is worth reading, but must not take the place of a whole file.
                if let Some(text) = error.partial_text.as_ref().filter(|_| to_stdout) {
                    output::write(&self.output, text.as_bytes())?;
                }
                Err(Failure::input(&self.file, &error))
            }
        }
    }
}

impl Asm {
    pub fn run(self) -> Outcome {
        convert(&self.file, &self.output, |text| Shader::from_text(text)?.to_bytes())
    }
}

impl Roundtrip {
    pub fn run(self) -> Outcome {
        convert(&self.file, &self.output, spvdx::roundtrip)
    }
}

/// Writes what `change` makes of a file.
fn convert(input: &Path, output: &Path, change: impl FnOnce(&[u8]) -> Result<Vec<u8>, spvdx::Error>) -> Outcome {
    let bytes = change(&files::read(input)?).map_err(|error| Failure::input(input, &error))?;
    output::write(output, &bytes).map(|()| Status::Success)
}
