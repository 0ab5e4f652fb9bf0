//! Reads, writes and validates the two GPU shader binary formats, SPIR-V and DXIL.
//!
//! ```
//! use spvdx::{Options, Shader, Validator};
//!
//! let text = "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpName %gone \"gone\"";
//! let binary = Shader::from_text(text)?.to_bytes()?;
//! let report = Validator::new(Options::default()).validate(&binary);
//! assert!(!report.valid);
//! assert!(report.diagnostics.iter().any(|diagnostic| diagnostic.rule.id() == "id-undefined"));
//! # Ok::<(), spvdx::Error>(())
//! ```
//!
//! The library uses no operating-system API: it takes and gives bytes.

#![warn(missing_docs)]

pub mod diff;

mod error;
mod example;
mod format;
mod info;
mod listing;
#[cfg(feature = "rspirv")]
mod rspirv;
mod rule;
mod shader;
mod sign;
mod strip;
mod text;
mod translate;
mod validate;

pub use error::{Error, ErrorKind};
pub use format::Format;
pub use info::{Info, PartInfo, interface};
pub use listing::ModulePart;
pub use rule::{Example, Rule};
pub use shader::{Shader, roundtrip};
pub use sign::{SignError, sign};
pub use spvdx_model::diagnostic::Severity;
pub use spvdx_model::dxil::DigestState;
pub use spvdx_model::limits::FILE_BYTES as MAX_FILE_BYTES;
pub use spvdx_model::printable;
#[cfg(feature = "rspirv")]
#[doc(inline)]
pub use spvdx_model::spirv::convertible as spirv;
pub use spvdx_translate::{
    Binding, BuiltInSpelling, Descriptor, Register, RegisterClass, SignaturePacking, Tessellation,
};
pub use spvdx_validate::{DescriptorLayout, Options, SpirvLimits, TargetEnv};
pub use strip::{Stripped, strip};
pub use text::{DisassemblyOptions, disassemble};
pub use translate::{Target, TranslateError, TranslateOptions, Translation, translate};
pub use validate::{Diagnostic, Line, Location, Related, Report, SourceLocation, Validator};
