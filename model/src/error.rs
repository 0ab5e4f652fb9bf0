//! The error of every reader and writer.

/// Input that cannot be decoded, or a module that cannot be encoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} (at byte {offset})")]
pub struct Malformed {
    /// Bytes from the start of the file, or of the text.
    pub offset: usize,
    pub message: String,
}

impl Malformed {
    #[cold]
    pub fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into() }
    }
}
