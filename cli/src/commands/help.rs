//! `completions` and `man`: the command's own definition in other programs' formats.

use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::{Args, CommandFactory};
use clap_complete::Shell;
use spvdx::TargetEnv;

use crate::failure::{Failure, Outcome, Status};
use crate::output;

#[derive(Args)]
pub struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

#[derive(Args)]
pub struct Man {
    /// The folder for spvdx.1 and a page for each command, such as ~/.local/share/man/man1
    folder: PathBuf,
}

fn definition() -> clap::Command {
    let mut command = crate::Command::command().disable_help_subcommand(true);
    command.build();
    command
}

/// The help sums them up, but a shell can offer each.
fn offer_environments(command: clap::Command) -> clap::Command {
    let names = || PossibleValuesParser::new(TargetEnv::all().iter().map(|env| env.name()));
    command.mut_args(|flag| if flag.get_id() == "target_env" { flag.value_parser(names()) } else { flag })
}

impl Completions {
    pub fn run(self) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut definition().mut_subcommands(offer_environments),
            "spvdx",
            &mut script,
        );
        output::write(Path::new("-"), &script).map(|()| Status::Success)
    }
}

impl Man {
    pub fn run(self) -> Outcome {
        std::fs::create_dir_all(&self.folder).map_err(|error| Failure::io(&self.folder, &error))?;
        let root = definition();
        for command in std::iter::once(&root).chain(root.get_subcommands()) {
            let (page, mut text) = (clap_mangen::Man::new(command.clone()), Vec::new());
            page.render(&mut text)?;
            output::write(&self.folder.join(page.get_filename()), &text)?;
        }
        Ok(Status::Success)
    }
}
