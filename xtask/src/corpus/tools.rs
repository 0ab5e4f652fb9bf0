//! Runs the compilers and the reference validators, which it finds on `PATH`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use tempfile::TempDir;

#[derive(Serialize)]
pub struct Compiled {
    source: String,
    compiler: String,
    version: String,
    flags: Vec<String>,
}

#[derive(Serialize)]
pub struct Verdict {
    tool: &'static str,
    version: String,
    flags: Vec<String>,
    pub valid: bool,
    vuid: Option<String>,
}

pub struct Tools {
    /// Holds a copy of the sources, so that compilers see bare file names and can record no path.
    scratch: TempDir,
    versions: HashMap<String, String>,
}

impl Tools {
    pub fn new(sources: PathBuf) -> Result<Self> {
        let scratch = TempDir::new()?;
        for path in super::files_in(&sources)? {
            fs::copy(&path, scratch.path().join(super::name_of(&path)))?;
        }
        Ok(Self { scratch, versions: HashMap::new() })
    }

    /// Whether the tool succeeded, and all that it printed.
    fn run(&self, tool: &str, arguments: &[&str]) -> Result<(bool, String)> {
        let output = Command::new(tool).args(arguments).current_dir(&self.scratch).output();
        let output = output.with_context(|| format!("cannot run {tool}: is it on PATH?"))?;
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        ensure!(output.status.code().is_some(), "{tool} crashed: {printed}");
        Ok((output.status.success(), printed))
    }

    fn version(&mut self, tool: &str) -> Result<String> {
        if !self.versions.contains_key(tool) {
            let (_, printed) = self.run(tool, &["--version"])?;
            let line = printed.lines().find(|line| line.contains(|c: char| c.is_ascii_digit()));
            self.versions.insert(tool.to_owned(), line.unwrap_or_default().trim().to_owned());
        }
        Ok(self.versions[tool].clone())
    }

    pub fn compile(&mut self, source: &str, command: &[&str], output: &str) -> Result<(Compiled, PathBuf)> {
        let (&compiler, flags) = command.split_first().context("the line names no compiler")?;
        let files = [source, if compiler == "dxc" { "-Fo" } else { "-o" }, output];
        let (succeeded, printed) = self.run(compiler, &[flags, &files].concat())?;
        ensure!(succeeded, "{compiler} failed: {printed}");
        let path = self.scratch.path().join(output);
        let (bytes, scratch_name) = (fs::read(&path)?, super::name_of(self.scratch.path()));
        let holds_path = bytes.windows(scratch_name.len()).any(|window| window == scratch_name.as_bytes());
        ensure!(!holds_path, "{compiler} recorded its working directory");
        let (source, version) = (format!("src/{source}"), self.version(compiler)?);
        Ok((Compiled { source, compiler: compiler.to_owned(), version, flags: owned(flags) }, path))
    }

    pub fn assemble(&self, text: &Path, version: &str) -> Result<PathBuf> {
        let (environment, output) = (format!("spv{version}"), "assembled.spv");
        let arguments = ["--preserve-numeric-ids", "--target-env", &environment, &text.to_string_lossy(), "-o", output];
        let (succeeded, printed) = self.run("spirv-as", &arguments)?;
        ensure!(succeeded, "spirv-as failed: {printed}");
        Ok(self.scratch.path().join(output))
    }

    /// The verdict, and the tool's message.
    pub fn validate(&mut self, file: &Path, flags: &[&str]) -> Result<(Verdict, String)> {
        let is_spirv = file.extension().is_some_and(|suffix| suffix == "spv");
        // `dxv` prints no version, and is built with `dxc`.
        let (tool, version) =
            if is_spirv { ("spirv-val", self.version("spirv-val")?) } else { ("dxv", self.version("dxc")?) };
        let (valid, printed) = self.run(tool, &[flags, &[&file.to_string_lossy()]].concat())?;
        let vuid = printed.split(['[', ']']).find(|part| part.starts_with("VUID-")).map(str::to_owned);
        Ok((Verdict { tool, version, flags: owned(flags), valid, vuid }, printed))
    }
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}
