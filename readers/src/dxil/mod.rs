//! The DXIL container and its parts.

mod container;
mod input;
mod program;

pub use container::{is_container, read_container, read_part};
