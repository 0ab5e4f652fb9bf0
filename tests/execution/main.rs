//! Translates the corpus's DXIL to SPIR-V, runs it, and compares the results with arithmetic on the host.

mod arithmetic;
mod assembly;
mod flow;
mod from_clang;
mod from_llvm;
mod from_spirv;
mod glsl;
mod memory;
mod pipeline;
mod program;
mod routes;
mod spelling;
mod stages;
mod textures;
mod to_dxil;
mod values;
mod vulkan;
mod waves;
