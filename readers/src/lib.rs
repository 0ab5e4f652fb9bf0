//! Bytes and text to the model.
//!
//! This crate is internal to [`spvdx`](https://docs.rs/spvdx), and changes without notice.

pub mod dxil;
pub mod llvm;
pub mod spirv;
