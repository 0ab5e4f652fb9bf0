//! Finds the files in folders. A few links can give a folder billions of paths, so each is followed only so often.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use spvdx::PATHS_TO_A_LINK;
use walkdir::{DirEntry, WalkDir};

use crate::failure::Failure;
use crate::files::{Input, is_folder, real_place, shown};
use crate::output::TEMPORARY_PREFIX;

/// In a folder, a file with one of these endings must be a shader.
const SHADER_ENDINGS: [&str; 3] = ["spv", "dxil", "cso"];

/// The path itself, or every file under it if it is a folder. What cannot be listed goes to `on_failure`.
///
/// A link to a folder is followed once, since another path to the link leads to the same files.
pub fn files_under(root: &Path, on_failure: impl FnMut(&Path, Failure)) -> Result<Vec<Input>, Failure> {
    walk(root, on_failure, |_, paths| Ok(paths == 1))
}

/// As [`files_under`], with every path to each file, for a command whose result would be wrong without one.
pub fn paths_under(root: &Path, on_failure: impl FnMut(&Path, Failure)) -> Result<Vec<Input>, Failure> {
    walk(root, on_failure, |link, paths| match paths {
        ..=PATHS_TO_A_LINK => Ok(true),
        _ => Err(Failure::usage(format!(
            "{}: links give more than {PATHS_TO_A_LINK} paths to {}",
            shown(root),
            shown(link)
        ))),
    })
}

fn has_shader_ending(path: &Path) -> bool {
    path.extension().is_some_and(|ending| SHADER_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// The path of what may be a folder. Files are sorted once, at the end.
fn way_down(entry: &DirEntry) -> Option<&Path> {
    (!entry.file_type().is_file()).then(|| entry.path())
}

/// Where the link itself lies, by whichever path it was reached.
fn place_of_link(link: &Path) -> PathBuf {
    real_place(&link.with_file_name("")).join(link.file_name().unwrap_or_default())
}

fn is_half_written(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes()) && entry.path().extension().is_none()
}

/// `follows` gets each link to a folder, and how many paths have led to it so far.
fn walk(
    root: &Path,
    mut on_failure: impl FnMut(&Path, Failure),
    follows: impl Fn(&Path, usize) -> Result<bool, Failure>,
) -> Result<Vec<Input>, Failure> {
    if !is_folder(root) {
        return Ok(vec![Input { path: root.to_owned(), must_be_shader: true }]);
    }
    let (mut inputs, mut paths_to) = (Vec::new(), HashMap::<PathBuf, usize>::new());
    // In order, so that the first path to a link is the same on every file system.
    let mut entries = WalkDir::new(root).follow_links(true).sort_by(|a, b| way_down(a).cmp(&way_down(b))).into_iter();
    while let Some(entry) = entries.next() {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                let must_be_shader = has_shader_ending(entry.path());
                if must_be_shader || !is_half_written(&entry) {
                    inputs.push(Input { must_be_shader, path: entry.into_path() });
                }
            }
            Ok(entry) if entry.file_type().is_dir() && entry.path_is_symlink() && entry.depth() > 0 => {
                let link = place_of_link(entry.path());
                let paths = *paths_to.entry(link.clone()).and_modify(|paths| *paths += 1).or_insert(1);
                if !follows(&link, paths)? {
                    entries.skip_current_dir();
                }
            }
            // To open a pipe could wait for ever.
            Ok(entry) if !entry.file_type().is_dir() && has_shader_ending(entry.path()) => {
                on_failure(entry.path(), Failure::io(entry.path(), &io::Error::other("it is not an ordinary file")));
            }
            Ok(_) => {}
            Err(error) => {
                let path = error.path().unwrap_or(root).to_owned();
                let cause = error
                    .into_io_error()
                    .unwrap_or_else(|| io::Error::other("the link leads back to a folder above it"));
                // A dangling link is no shader, unless its name says so.
                if cause.kind() != io::ErrorKind::NotFound || has_shader_ending(&path) {
                    on_failure(&path, Failure::io(&path, &cause));
                }
            }
        }
    }
    inputs.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    Ok(inputs)
}
