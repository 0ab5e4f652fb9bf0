//! The LLVM dialect from text and from bitcode.

pub mod text;
//! LLVM modules.

pub mod bitcode;
