//! SPIR-V, as a binary and as text.

mod binary;
pub mod text;

pub use binary::{byte_order, read, read_into};
