//! A module to diagnostics.
//!
//! This crate is internal to [`spvdx`](https://docs.rs/spvdx), and changes without notice.

#[macro_use]
mod registry;

pub mod common;
pub mod dxil;
pub mod llvm;
pub mod spirv;

mod finding;
mod options;
mod target_env;

pub use finding::{Check, Finding, Findings, error, out_of_line};
pub use options::{DescriptorLayout, Options, SpirvLimits};
pub use registry::{Example, Group, groups, rules};
pub use target_env::{Api, TargetEnv};
