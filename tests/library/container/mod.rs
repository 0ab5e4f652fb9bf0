//! The DXIL container: its layout, its parts, the parts that follow from a program, and its digest.
//!
//! `SPVDX_MORE_DXIL` may name a folder of further valid containers to run these tests on.

mod derived;
mod layout;
mod rules;

use std::path::PathBuf;

use spvdx_model::dxil::Container;
use spvdx_readers::dxil::read_container;

use crate::support::{bytes_of, corpus_path, ensure, files_under};

pub(crate) fn container_of(name: &str) -> Container {
    read_container(&bytes_of(name)).unwrap()
}

/// Runs a check on every valid container, and fails with all that it says.
pub(crate) fn for_each_container(check: impl Fn(&[u8]) -> Result<(), String>) {
    let folders = [corpus_path("valid")].into_iter().chain(std::env::var_os("SPVDX_MORE_DXIL").map(PathBuf::from));
    let files: Vec<_> = folders.flat_map(|folder| files_under(&folder, "dxil")).collect();
    let failures: Vec<_> =
        files.iter().filter_map(|(path, bytes)| Some(format!("{}: {}", path.display(), check(bytes).err()?))).collect();
    assert!(failures.is_empty(), "{}\n{} of {} fail", failures.join("\n"), failures.len(), files.len());
}

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}
