//! The fastest build of the command: optimised with a profile of its work on `corpus/`, and linked statically.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::project_root;

/// A process starts sooner if it loads no shared library, and if the code that runs lies apart from the rest.
const ON_LINUX: [&str; 4] = [
    "-Ctarget-feature=+crt-static",
    "-Crelocation-model=static",
    "-Cllvm-args=-split-machine-functions",
    "-Clink-arg=-Wl,-z,keep-text-section-prefix",
];

pub fn build() -> Result<()> {
    let merge = || Command::new("llvm-profdata");
    output_of(merge().arg("--version")).context("it needs the LLVM that `rustc -vV` names on PATH")?;
    let (folder, scratch) = (project_root().join("target/tuned"), tempfile::tempdir()?);
    let (counts, profile) = (scratch.path().join("counts"), scratch.path().join("spvdx.profdata"));
    train(&compile(&folder, &format!("-Cprofile-generate={}", counts.display()))?, scratch.path())?;
    output_of(merge().args(["merge", "-o"]).args([&profile, &counts]))?;
    let program = compile(&folder, &format!("-Cprofile-use={}", profile.display()))?;
    let kept = folder.join(program.file_name().unwrap_or_default());
    std::fs::copy(&program, &kept)?;
    println!("{}", kept.display());
    Ok(())
}

fn output_of(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}

fn compile(folder: &Path, profile_flag: &str) -> Result<PathBuf> {
    // With a target named, the flags do not reach the build scripts and the macros.
    let host = output_of(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let flags = [&[profile_flag][..], if cfg!(target_os = "linux") { &ON_LINUX[..] } else { &[] }].concat();
    output_of(
        Command::new(env!("CARGO"))
            .current_dir(project_root())
            .args(["build", "--release", "--locked", "--package", "spvdx-cli", "--target", host.trim(), "--target-dir"])
            .arg(folder)
            .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")),
    )?;
    Ok(folder.join(host.trim()).join("release/spvdx").with_extension(std::env::consts::EXE_EXTENSION))
}

/// Some files are refused or differ, so the statuses say nothing.
fn train(program: &Path, scratch: &Path) -> Result<()> {
    /// Validation takes so little time that it would count as seldom run.
    const VALIDATIONS: usize = 10;
    let run = |input: &dyn AsRef<OsStr>, arguments: &str| {
        let mut command = Command::new(program);
        command.current_dir(scratch).args(arguments.split(' ')).arg(input).output().map(drop)
    };
    let corpus = project_root().join("corpus/valid");
    for _ in 0..VALIDATIONS {
        run(&corpus, "validate --jobs 1 --target-env vulkan1.3")?;
    }
    for file in std::fs::read_dir(&corpus)? {
        let file = file?.path();
        for arguments in ["info", "dis -o text", "translate --to dxil -o out", "translate --to llvm -o out.ll"] {
            run(&file, arguments)?;
        }
        run(&"text", "asm -o again")?;
        run(&"out.ll", "translate --to spirv -o out")?;
        run(&file, "translate --to spirv -o out")?;
        run(&file, "diff out")?;
    }
    Ok(())
}
