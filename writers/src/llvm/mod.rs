//! The LLVM dialect as text and as bitcode.

pub mod bitcode;
pub mod text;
mod versions;

pub use versions::check_version;
