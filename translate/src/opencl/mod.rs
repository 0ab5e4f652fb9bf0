//! OpenCL C's built-in functions: how their names are mangled, and what each is in SPIR-V.

mod demangle;
mod mangle;

pub use demangle::{demangle, plain_name};
pub use mangle::{Parameter, Qualifiers, mangle};
