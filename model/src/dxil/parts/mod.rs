//! What the parts of a container hold. Each structure keeps enough to be written back byte for byte.

mod identity;
mod pipeline_state;
mod program;
mod record;
mod root_signature;
mod runtime_data;
mod runtime_tables;
mod signature;

pub use identity::*;
pub use pipeline_state::*;
pub use program::*;
pub use record::{Field, Record, Records, string_at, with_offsets};
pub use root_signature::*;
pub use runtime_data::*;
pub use runtime_tables::*;
pub use signature::*;

use crate::Malformed;

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// `DXIL`, `ILDB` and `STAT`.
    Program(ProgramPart),
    /// `SFI0`: a bit for each optional feature that the device must have.
    Features(u64),
    /// `ISG1`, `OSG1` and `PSG1`.
    Signature(SignaturePart),
    PipelineState(PipelineState),
    RuntimeData(RuntimeData),
    RootSignature(RootSignature),
    Hash(ShaderHash),
    DebugName(DebugName),
    CompilerVersion(CompilerVersion),
    /// A part whose structure spvdx does not know.
    Bytes(Vec<u8>),
    /// A part that does not have the structure that its name promises.
    Damaged {
        bytes: Vec<u8>,
        error: Malformed,
    },
}
