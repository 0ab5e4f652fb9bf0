//! What the parts of a container hold. Each structure keeps enough to be written back byte for byte.

mod program;

pub use program::{ProgramPart, ShaderVersion};

use crate::Malformed;

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// `DXIL`, `ILDB` and `STAT`.
    Program(ProgramPart),
    /// A part whose structure spvdx does not know.
    Bytes(Vec<u8>),
    /// A part that does not have the structure that its name promises.
    Damaged { bytes: Vec<u8>, error: Malformed },
}
