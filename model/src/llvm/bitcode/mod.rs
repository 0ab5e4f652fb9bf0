//! What the reader and the writer of bitcode share: the records, their numbers, and how a file laid them out.

pub mod codes;
mod encoding;
mod operands;
mod stream;

pub use encoding::{Encoding, Foreign, Kept, fingerprint};
pub use operands::*;
pub use stream::{Abbreviations, CHAR6, Entry, Piece, Span, Step, Stream};

/// The first bytes of bitcode.
pub const MAGIC: &[u8; 4] = b"BC\xC0\xDE";
/// The first bytes of the header that some platforms put around bitcode.
pub const WRAPPER_MAGIC: &[u8; 4] = b"\xDE\xC0\x17\x0B";
