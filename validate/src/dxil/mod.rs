//! DXIL.

pub mod container;
