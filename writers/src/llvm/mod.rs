//! The LLVM dialect as text and as bitcode.

pub mod text;
//! LLVM modules.

pub mod bitcode;
