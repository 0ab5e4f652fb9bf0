//! SPIR-V, as a binary and as text.

mod binary;

pub use binary::{to_bytes, to_words};
