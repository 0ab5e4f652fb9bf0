//! Each format to the hub. The input has passed its validator.

pub mod dxil;
pub mod llvm;
pub mod spirv;

mod direct3d;
mod weights;
