//! The DXIL container and its parts.

mod container;
mod output;
mod parts;

pub use container::{container_bytes, signed_container_bytes};
pub use parts::part_bytes;
