//! The DXIL container: its layout, its parts, the parts that follow from a program, and its digest.
//!
//! `SPVDX_MORE_DXIL` may name a folder of further valid containers to run these tests on.

mod derived;
mod layout;
mod rules;

use std::path::{Path, PathBuf};

use spvdx_model::dxil::Container;
use spvdx_readers::dxil::read_container;

fn corpus(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(name)
}

pub(crate) fn bytes_of(name: &str) -> Vec<u8> {
    std::fs::read(corpus(name)).unwrap()
}

pub(crate) fn container_of(name: &str) -> Container {
    read_container(&bytes_of(name)).unwrap()
}

/// Runs a check on every valid container, and fails with all that it says.
pub(crate) fn for_each_container(check: impl Fn(&[u8]) -> Result<(), String>) {
    let folders = [corpus("valid")].into_iter().chain(std::env::var_os("SPVDX_MORE_DXIL").map(PathBuf::from));
    let paths = folders.flat_map(walkdir::WalkDir::new).map(|entry| entry.unwrap().into_path());
    let paths: Vec<_> = paths.filter(|path| path.extension().is_some_and(|ending| ending == "dxil")).collect();
    let failures: Vec<_> = paths
        .iter()
        .filter_map(|path| Some(format!("{}: {}", path.display(), check(&std::fs::read(path).unwrap()).err()?)))
        .collect();
    assert!(!paths.is_empty());
    assert!(failures.is_empty(), "{}\n{} of {} fail", failures.join("\n"), failures.len(), paths.len());
}

pub(crate) fn ensure(holds: bool, problem: impl ToString) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.to_string()) }
}

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}
