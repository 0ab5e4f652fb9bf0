//! Writes generated files, or checks that the committed ones are current.

use std::fs;

use anyhow::{Context, Result, ensure};

/// A path relative to the project's root, and what it should hold.
pub type Generated = (String, String);

pub fn update(files: &[Generated], check_only: bool) -> Result<()> {
    for (name, text) in files {
        let path = crate::project_root().join(name);
        if fs::read_to_string(&path).is_ok_and(|present| present == *text) {
            continue;
        }
        ensure!(!check_only, "{name} is stale: run this command without --check");
        fs::create_dir_all(path.parent().context("a generated file needs a folder")?)?;
        fs::write(&path, text).with_context(|| format!("cannot write {name}"))?;
    }
    Ok(())
}
