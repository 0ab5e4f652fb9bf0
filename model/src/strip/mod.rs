//! Removes debug information and reflection from modules.

pub mod llvm;
pub mod spirv;
