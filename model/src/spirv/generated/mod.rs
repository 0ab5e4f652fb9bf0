//! The grammar's tables, and the short names that they are written in.
#![allow(non_upper_case_globals, non_camel_case_types, non_snake_case)]

#[rustfmt::skip]
mod enumerants;
#[rustfmt::skip]
mod ext_insts;
#[rustfmt::skip]
mod extensions;
#[rustfmt::skip]
mod opcodes;

pub use enumerants::*;
pub use ext_insts::*;
pub use extensions::*;
pub use opcodes::*;

use self::{Capability as C, EnumKind as E, Extension as X};
use super::Version;
use super::grammar::{Kind as K, *};
use crate::Op;

/// Declares the integer type of one operand kind. Unlike an `enum`, it can hold values newer than the tables.
macro_rules! enumeration {
    ($name:ident) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            pub const KIND: EnumKind = EnumKind::$name;

            /// For a mask, whether any bit of `other` is set.
            #[inline]
            pub const fn has(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&Self::KIND.spell(self.0))
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}
use enumeration;

type Names = &'static [&'static str];
type Operands = &'static [OperandSpec];

const ALWAYS: Needs = needs(&[], &[], Some(Version::V1_0), None);

const fn needs(
    capabilities: &'static [C],
    extensions: &'static [X],
    since: Option<Version>,
    until: Option<Version>,
) -> Needs {
    Needs { capabilities, extensions, since, until }
}

const fn one(kind: K, name: &'static str) -> OperandSpec {
    OperandSpec { kind, quantity: Quantity::One, name }
}

const fn optional(kind: K, name: &'static str) -> OperandSpec {
    OperandSpec { kind, quantity: Quantity::Optional, name }
}

const fn many(kind: K, name: &'static str) -> OperandSpec {
    OperandSpec { kind, quantity: Quantity::Many, name }
}

#[expect(clippy::too_many_arguments, reason = "one column of the table each")]
const fn opcode(
    number: u32,
    name: &'static str,
    aliases: Names,
    class: Class,
    has_type: bool,
    has_result: bool,
    operands: Operands,
    needs: Needs,
) -> OpcodeInfo {
    OpcodeInfo { op: Op(number), name, aliases, class, has_type, has_result, operands, needs }
}

const fn enumerant(
    value: u32,
    name: &'static str,
    aliases: Names,
    parameters: Operands,
    needs: Needs,
) -> EnumerantInfo {
    EnumerantInfo { value, name, aliases, parameters, needs }
}

const fn ext_inst(number: u32, name: &'static str, operands: Operands, needs: Needs) -> ExtInstInfo {
    ExtInstInfo { number, name, operands, needs }
}
