//! The SPIR-V dialect: the header, the grammar's tables, and what an instruction's words mean.

#[cfg(feature = "spirv")]
pub mod convertible;
pub mod layout;

mod decorations;
mod entry_points;
mod generated;
mod generators;
mod grammar;
mod header;
mod names;
mod numbers;
mod operands;
mod plain;
mod shape;
mod types;

pub use decorations::{Decorated, Decorations, takes_string};
pub use entry_points::{EntryPoint, Modes};
pub use generated::*;
pub use generators::Generator;
pub use grammar::*;
pub use header::{ByteOrder, HEADER_WORDS, Header, MAGIC, Version};
pub use names::Names;
pub use numbers::{FloatFormat, NumberType};
pub use operands::{Fault, Operand, OperandError, decode, ext_inst_of, literal_type};
pub use plain::PlainOperands;
pub use shape::{Shape, opcode_info, shape};
pub use types::Type;
