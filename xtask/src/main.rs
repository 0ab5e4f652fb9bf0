//! Maintenance commands: `cargo xtask --help`.

mod bench;
mod c_header;
mod corpus;
mod docs;
mod generated;
mod plot;
mod spirv_tables;
mod tuned;

use std::path::{Path, PathBuf};

use clap::Parser;

#[derive(Parser)]
#[command(about = "Generates spvdx's tables, rule pages and corpus, and runs its benchmarks")]
enum Task {
    /// Times spvdx beside the reference tools on PATH, and prints a table
    Bench(bench::Bench),
    /// Prints what ten times the input costs, in each operation and format
    Scaling(bench::Scaling),
    /// Builds the fastest `spvdx`, which takes two builds and `llvm-profdata`, and prints its path
    Tuned,
    /// Generates the pages of docs/ that come from the code's tables
    Docs {
        /// Writes nothing, and fails if the committed pages are stale
        #[arg(long)]
        check: bool,
    },
    /// Generates the C API's header
    CHeader {
        /// Writes nothing, and fails if the committed header is stale
        #[arg(long)]
        check: bool,
    },
    /// Rebuilds the binaries and the manifest of `corpus/` with the compilers and reference tools on PATH
    Corpus,
    /// Generates the SPIR-V tables from Khronos' grammars and `xtask/grammar/vendor.json`
    SpirvTables {
        /// The folder with spirv.core.grammar.json and the extinst.*.grammar.json files
        grammars: PathBuf,
        /// Writes nothing, and fails if the committed tables are stale
        #[arg(long)]
        check: bool,
    },
}

fn project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(bench) => bench.run(),
        Task::Scaling(scaling) => scaling.run(),
        Task::Tuned => tuned::build(),
        Task::Docs { check } => generated::update(&docs::generate()?, check),
        Task::CHeader { check } => generated::update(&[c_header::generate()?], check),
        Task::Corpus => corpus::rebuild(),
        Task::SpirvTables { grammars, check } => generated::update(&spirv_tables::generate(&grammars)?, check),
    }
}
