//! SPIR-V, as a binary and as text.

mod binary;

pub use binary::{byte_order, read, read_into};
