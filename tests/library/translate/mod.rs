//! Translations that need no driver.

mod clang;
mod debug;
mod dxil_edits;
mod dxil_guarantees;
mod dxil_hull;
mod dxil_interface;
mod dxil_lanes;
mod dxil_mesh;
mod dxil_resources;
mod dxil_stages;
mod dxil_structured;
mod fixtures;
mod from_dxc;
mod from_spirv;
mod kernels;
mod lenient_spirv;
mod llvm_guarantees;
mod llvm_shaders;
mod mutants;
mod oversized;
mod promises;
mod round_trips;
mod spirv_guarantees;
mod tables;
mod unusual_spirv;
