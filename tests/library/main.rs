//! Tests that need several crates. One binary, since each costs a link.

mod bitcode;
mod container;
mod corpus;
mod damage;
mod diff;
mod dxil;
mod llvm;
mod spirv;
mod support;
mod translate;
