//! Every limit that spvdx itself sets on its input. Each is far above what a compiler emits.
//!
//! The limits that a specification sets belong to the validator's rules instead.

/// Bytes in one file. Places in the input are 32-bit offsets.
pub const FILE_BYTES: usize = 1 << 30;

/// How deeply a type may nest other types. Code that walks a type may recurse this far.
pub const TYPE_NESTING: usize = 1024;
