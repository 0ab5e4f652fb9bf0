//! The DXIL container and its parts.

mod container;
mod output;

pub use container::{container_bytes, part_bytes, signed_container_bytes};
