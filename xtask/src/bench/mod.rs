//! Times spvdx beside the tools that it replaces, on the same files in one run.

mod commands;
mod diff;
#[cfg(feature = "peers")]
mod in_process;
mod large;
mod many_files;
mod measure;
mod one_large;
mod reading;
mod scaling;
mod shapes;
mod translation;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use measure::Comparison;
pub use scaling::Scaling;

#[derive(Args)]
pub struct Bench {
    /// A folder of .spv, .dxil and .ll files
    folder: PathBuf,
    /// Runs only the jobs whose names contain this
    #[arg(long, default_value = "")]
    only: String,
    /// How often each job is timed, in turn with its peer. The median counts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// How many files a job takes where each needs its own process
    #[arg(long, default_value_t = 100)]
    sample: usize,
}

struct Job {
    name: &'static str,
    peer: &'static str,
    run: fn(&Bench, &Path) -> Result<Comparison>,
}

const JOBS: &[Job] = &[
    Job { name: "Translate DXIL to SPIR-V", peer: "dxil-spirv", run: translation::dxil_to_spirv },
    #[cfg(feature = "peers")]
    Job { name: "DXIL to SPIR-V as libraries", peer: "dxil-spirv", run: in_process::dxil_to_spirv },
    Job { name: "Translate SPIR-V to DXIL", peer: "spirv-to-dxil", run: translation::spirv_to_dxil },
    #[cfg(feature = "peers")]
    Job { name: "SPIR-V to DXIL as libraries", peer: "spirv-to-dxil", run: in_process::spirv_to_dxil },
    Job { name: "Translate kernels to LLVM bitcode", peer: "`llvm-spirv -r`", run: translation::kernels_to_llvm },
    Job { name: "Translate clang's IR to SPIR-V", peer: "`llc`", run: translation::llvm_to_spirv },
    Job { name: "Read SPIR-V into the model", peer: "`rspirv`'s loader", run: reading::spirv },
    Job { name: "Validate a folder of SPIR-V", peer: "`spirv-val`", run: commands::validate_spirv },
    Job { name: "Only read those SPIR-V files", peer: "`spirv-val`", run: commands::floor },
    Job { name: "Validate many files on two cores", peer: "spvdx on one", run: many_files::two_cores },
    Job { name: "Validate one large module", peer: "`spirv-val`", run: one_large::validate },
    Job { name: "Disassemble one large module", peer: "`spirv-dis`", run: one_large::disassemble },
    Job { name: "Assemble one large module", peer: "`spirv-as`", run: one_large::assemble },
    Job { name: "Validate a folder of DXIL", peer: "`dxv`", run: commands::validate_dxil_folder },
    Job { name: "Validate DXIL, a process a file", peer: "`dxv`", run: commands::validate_dxil_files },
    Job { name: "Diff two large SPIR-V modules", peer: "`spirv-diff`", run: diff::beside_spirv_diff },
    Job { name: "Diff scaling", peer: "spvdx on ten times as many", run: diff::scaling },
];

impl Bench {
    pub fn run(&self) -> Result<()> {
        measure::require_release()?;
        println!("| Job | Input | Beside | Its time | spvdx | Ratio |\n|---|---|---|---|---|---|");
        for job in JOBS.iter().filter(|job| job.name.to_lowercase().contains(&self.only.to_lowercase())) {
            let Comparison { input, theirs, ours, ratio } = (job.run)(self, tempfile::tempdir()?.path())?;
            println!("| {} | {input} | {} | {theirs:.1?} | {ours:.1?} | {ratio:.1}× |", job.name, job.peer);
        }
        Ok(())
    }

    /// The files with that ending, in order of path.
    fn files(&self, ending: &str) -> Result<Vec<PathBuf>> {
        let entries: Vec<_> =
            walkdir::WalkDir::new(&self.folder).sort_by_file_name().into_iter().collect::<Result<_, _>>()?;
        let paths = entries.into_iter().map(walkdir::DirEntry::into_path);
        let files: Vec<_> = paths.filter(|path| path.extension().is_some_and(|own| own == ending)).collect();
        ensure!(!files.is_empty(), "{} has no .{ending} file", self.folder.display());
        Ok(files)
    }

    /// At most `--sample` files, spread over the list.
    fn sample(&self, files: Vec<PathBuf>) -> Vec<PathBuf> {
        let step = files.len().div_ceil(self.sample.max(1)).max(1);
        files.into_iter().step_by(step).collect()
    }
}
