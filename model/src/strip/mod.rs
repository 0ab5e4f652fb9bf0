//! Removes debug information and reflection from modules.

pub mod spirv;
