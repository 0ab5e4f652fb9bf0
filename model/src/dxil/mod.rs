//! DXIL: the container, its parts, the operations, and the meaning of the metadata.

pub mod parts;

mod container;
mod digest;

pub use container::{Container, Envelope, LooseLayout, Part, PartName};
pub use digest::{Digest, DigestState};

mod enums;
mod operations;

pub use enums::*;
pub use operations::*;
