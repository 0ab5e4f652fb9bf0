//! SPIR-V, as a binary and as text.

mod binary;
pub mod text;

pub use binary::{to_bytes, to_words};
