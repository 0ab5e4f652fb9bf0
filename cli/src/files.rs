//! Names and reads inputs.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use spvdx::{Format, MAX_FILE_BYTES, printable};

use crate::failure::Failure;

/// Room for most shaders, so that one system call reads them.
const USUAL_BYTES: usize = 1 << 16;

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn is_folder(path: &Path) -> bool {
    !is_standard_stream(path) && path.is_dir()
}

/// A path that is safe to print.
pub fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}

/// A file to read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Input {
    pub path: PathBuf,
    /// Whether it is an error for it not to be a shader. If not, it was only found in a folder.
    pub must_be_shader: bool,
}

/// What a file turned out to be.
pub enum Found {
    /// Worth decoding.
    Shader,
    PassedOver,
    TooLarge(spvdx::Error),
}

impl Input {
    /// Text has no magic number, so in a folder only its name can make it worth reading.
    pub fn is_named_as_ir(&self) -> bool {
        self.path.extension().is_some_and(|ending| ending == "ll")
    }

    /// The content, unless the file is to be passed over.
    pub fn read(&self) -> Result<Option<Vec<u8>>, Failure> {
        let (whole, mut bytes) =
            (Self { must_be_shader: self.must_be_shader || self.is_named_as_ir(), ..self.clone() }, Vec::new());
        match whole.append_to(&mut bytes)? {
            Found::Shader => Ok(Some(bytes).filter(|bytes| self.must_be_shader || Format::of(bytes).is_some())),
            Found::PassedOver => Ok(None),
            Found::TooLarge(error) => Err(Failure::input(&self.path, &error)),
        }
    }

    /// Adds the content to `bytes`: all of a shader's, and the start of any other.
    pub fn append_to(&self, bytes: &mut Vec<u8>) -> Result<Found, Failure> {
        bytes.reserve(USUAL_BYTES);
        let read = if is_standard_stream(&self.path) {
            self.read_from(io::stdin().lock(), || Ok(0), bytes)
        } else {
            File::open(&self.path).and_then(|file| self.read_from(&file, || Ok(file.metadata()?.len()), bytes))
        };
        read.map_err(|error| Failure::io(&self.path, &error))
    }

    /// Asks for the `size` only of a file that is larger than usual.
    fn read_from(
        &self,
        mut source: impl Read,
        size: impl FnOnce() -> io::Result<u64>,
        bytes: &mut Vec<u8>,
    ) -> io::Result<Found> {
        let start = bytes.len();
        let is_whole = source.by_ref().take(USUAL_BYTES as u64).read_to_end(bytes)? < USUAL_BYTES;
        let is_shader = self.must_be_shader || Format::sniff(&bytes[start..]).is_some();
        if is_whole || !is_shader {
            return Ok(if is_shader { Found::Shader } else { Found::PassedOver });
        }
        if let Err(error) = spvdx::check_size(size()?.try_into().unwrap_or(usize::MAX)) {
            return Ok(Found::TooLarge(error));
        }
        // A pipe has no size. One byte past the limit is enough for the library to refuse it.
        source.take((MAX_FILE_BYTES + 1 - USUAL_BYTES) as u64).read_to_end(bytes).map(|_| Found::Shader)
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    Input { path: path.to_owned(), must_be_shader: true }.read().map(Option::unwrap_or_default)
}

/// What the path leads to through every link, once the folders on the way have been made.
pub fn real_place(path: &Path) -> PathBuf {
    let (parent, last) = match (fs::canonicalize(path), path.parent(), path.components().next_back()) {
        (Err(error), Some(parent), Some(last))
            if error.kind() == io::ErrorKind::NotFound && last != Component::CurDir =>
        {
            (real_place(&Path::new(".").join(parent)), last)
        }
        (found, ..) => return found.unwrap_or_else(|_| path.to_owned()),
    };
    let place = if last == Component::ParentDir { parent.with_file_name("") } else { parent.join(last) };
    fs::canonicalize(&place).or_else(|_| fs::read_link(&place).map(|to| parent.join(to))).unwrap_or(place)
}
