//! Writes outputs so that a failure leaves no half-written file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::failure::Failure;
use crate::files::is_standard_stream;

/// A process that is killed while it writes leaves a file whose name starts so.
pub const TEMPORARY_PREFIX: &str = ".spvdx";

pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    if is_standard_stream(path) {
        let mut stdout = io::stdout().lock();
        return Ok(stdout.write_all(bytes).and_then(|()| stdout.flush())?);
    }
    write_file(path, bytes).map_err(|error| Failure::io(path, &error))
}

/// That may be an ordinary file, which must not be replaced under the shell that opened it.
fn names_open_file(path: &Path) -> bool {
    path.parent().is_some_and(|it| it == Path::new("/dev/fd") || it.starts_with("/proc") && it.ends_with("fd"))
}

/// Whether to write to it is not to add to what was read from it. What does not exist is left for the read to report.
pub fn can_be_replaced(path: &Path) -> bool {
    let is_stream = |found: fs::Metadata| !(found.is_file() || found.is_dir()) || names_open_file(path);
    is_standard_stream(path)
        || fs::metadata(path).ok().is_none_or(|found| {
            !is_stream(found)
                && fs::read_link(path).ok().is_none_or(|to| can_be_replaced(&path.with_file_name("").join(to)))
        })
}

fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let present = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        found => Some(found?),
    };
    if present.as_ref().is_some_and(|it| !it.is_file() || names_open_file(path)) {
        return File::options().append(true).open(path)?.write_all(bytes);
    }
    match fs::read_link(path) {
        Ok(target) => write_file(&path.with_file_name("").join(target), bytes),
        Err(_) => replace(path, bytes, present.map(|it| it.permissions())),
    }
}

fn replace(path: &Path, bytes: &[u8], permissions: Option<fs::Permissions>) -> io::Result<()> {
    if permissions.is_some() {
        // A rename asks only for the folder's permission.
        File::options().write(true).open(path)?;
    }
    // Made as an ordinary file, so that it gets the user's usual permissions instead of a temporary file's.
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut temporary =
        tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, |name| File::create_new(name))?;
    temporary.as_file_mut().write_all(bytes)?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    temporary.persist(path).map(drop).map_err(|failure| failure.error)
}
