//! The error of every operation but validation, which reports instead.

use std::fmt;

use spvdx_model::{Malformed, printable};

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input cannot be decoded, or is not what the operation needs.
    Malformed,
    /// The input may well be valid, but has something that spvdx does not hold. The message names it.
    Unsupported,
}

/// Why an operation failed, and where in its input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Error {
    /// What kind of thing went wrong.
    pub kind: ErrorKind,
    /// What is wrong, without the place. It may quote the input: see [`printable`].
    pub message: String,
    /// Bytes from the start of the binary, or of the text as UTF-8.
    pub offset: usize,
    /// The line and the column, from 1, where the input is text.
    pub line_and_column: Option<(usize, usize)>,
    /// For a disassembly, the text of what comes before the error.
    pub partial_text: Option<String>,
}

impl Error {
    pub(crate) fn malformed(offset: usize, message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Malformed, message: message.into(), offset, line_and_column: None, partial_text: None }
    }

    /// Adds the line and column that the offset has in `text`.
    pub(crate) fn in_text(mut self, text: &str) -> Self {
        let before = &text[..text.floor_char_boundary(self.offset)];
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        self.line_and_column = Some((before.matches('\n').count() + 1, last_line.chars().count() + 1));
        self
    }
}

#[doc(hidden)]
impl From<Malformed> for Error {
    fn from(malformed: Malformed) -> Self {
        let kind =
            if malformed.unsupported_feature().is_some() { ErrorKind::Unsupported } else { ErrorKind::Malformed };
        Self { kind, ..Self::malformed(malformed.offset, malformed.message) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = printable(&self.message);
        match self.line_and_column {
            Some((line, column)) => write!(f, "line {line}, column {column}: {message}"),
            None => write!(f, "byte {}: {message}", self.offset),
        }
    }
}
