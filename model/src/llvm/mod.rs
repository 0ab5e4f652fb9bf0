//! The LLVM dialect, of which DXIL is the 3.7 subset.
//!
//! # Layout
//!
//! Everything is an instruction with a result id, as in SPIR-V. Operands are absolute ids, [`Id::NONE`] where one
//! is absent, and may point forward. [`op`] lists each opcode's operands, and [`at`] their positions:
//! `load.arg(at::Load::pointer)`.
//!
//! ```text
//! settings, attributes, types, globals and aliases, constants, metadata      in any order
//! Function, Parameter*, local constants and metadata, (Label, instructions)*, FunctionEnd      for each function
//! ```
//!
//! - A declaration has parameters and no label.
//! - Only a value has a type. A store, a call of a void function, a label and metadata have [`Id::NONE`].
//!   A global, an alias or a function has a pointer type.
//! - Equal types have one id. Equal constants and metadata may have several: each function has its own `i32 0`.
//! - A zero integer or float is a `ConstantInt` or a `ConstantFloat`, never a `ConstantNull`.
//! - An argument of type `metadata` is the id of the metadata itself.
//! - Names (of structs too), debug locations and metadata attachments are in [`Tables`], keyed by result id.
//! - An alignment is in bytes, or 0 for none. A 64-bit number is two words, low word first.
//!
//! [`Type`], [`Value`], [`Call`], [`Symbol`], [`Attributes`] and [`Metadata`] are views for reading, and a
//! [`Builder`] makes modules.
//!
//! [`Id::NONE`]: crate::Id::NONE

pub mod bitcode;
pub mod dwarf;

mod attributes;
mod builder;
mod enumerations;
mod layout;
mod metadata;
mod opcodes;
mod prune;
mod tables;
mod types;
mod values;

pub use attributes::{Attribute, Attributes, FUNCTION_INDEX, RETURN_INDEX};
pub use builder::{Builder, followed_by};
pub use enumerations::*;
pub use layout::{Class, Field, Kind, OpInfo, bytes_at, for_each_operand, info, push_bytes, wide};
pub(crate) use layout::{for_each_id, name, role};
pub use metadata::{FIXED_KINDS, Metadata, named_metadata};
pub use opcodes::{OPCODES, at, op};
pub use prune::prune;
pub use tables::{Attachment, DebugLocation, Tables};
pub use types::Type;
pub use values::{Call, Symbol, Value, data_layout, symbols, triple};

/// Declares a typed view of an instruction. Like the instruction's own accessors, a view's never fail.
macro_rules! view {
    ($(#[$documentation:meta])* $name:ident) => {
        $(#[$documentation])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name<'m>(pub $crate::InstRef<'m>);

        impl<'m> std::ops::Deref for $name<'m> {
            type Target = $crate::InstRef<'m>;

            #[inline]
            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl From<$name<'_>> for $crate::Inst {
            fn from(view: $name<'_>) -> Self {
                view.0.handle()
            }
        }

        impl From<$name<'_>> for $crate::diagnostic::Place {
            fn from(view: $name<'_>) -> Self {
                view.0.into()
            }
        }
    };
}
use view;
