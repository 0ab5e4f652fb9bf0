//! The DXIL container and its parts.

mod container;
mod listing;
mod output;
mod parts;

pub use container::{container_bytes, signed_container_bytes};
pub use listing::{bitcode_heading, container_ending, container_heading};
pub use parts::part_bytes;
