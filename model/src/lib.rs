//! The module that both shader formats are read into, its instruction tables, and the analyses over it.
//!
//! This crate is internal to [`spvdx`](https://docs.rs/spvdx), and changes without notice.

pub mod analysis;
pub mod diagnostic;
pub mod dxil;
pub mod interface;
pub mod limits;
pub mod llvm;
pub mod spirv;
pub mod strip;

mod editor;
mod error;
mod id_map;
mod inst_ref;
mod inst_set;
mod module;
mod numbers;
mod op;
mod sieve;
mod strings;

pub use editor::Editor;
pub use error::Malformed;
pub use id_map::IdMap;
pub use inst_ref::InstRef;
pub use inst_set::InstSet;
pub use module::{Dialect, Id, Inst, Module};
pub use numbers::{from_hexadecimal, round_up, sign_extend, to_hexadecimal};
pub use op::{Op, Role};
pub use sieve::Sieve;
pub use strings::{pack_string, printable, string_bytes, unpack_string};
