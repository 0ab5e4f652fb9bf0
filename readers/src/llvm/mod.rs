//! The LLVM dialect from text and from bitcode.

pub mod bitcode;
pub mod text;
