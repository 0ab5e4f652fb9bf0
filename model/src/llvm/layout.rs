//! What the opcode table says of an instruction's operands, and the walks that it drives.

use super::{OPCODES, op};
use crate::{Id, InstRef, Op, Role};

/// What an operand holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The id of a type.
    Type,
    /// The id of a value, or of metadata where that is an argument.
    Value,
    /// The id of a label.
    Block,
    /// The id of any metadata.
    Node,
    /// The id of a variable, of an expression or of a `MetadataValue`, whose integer text shows bare.
    Bound,
    /// The id of a `MetadataString`, which text shows in place.
    Text,
    /// The id of an attribute, a group or list of them, a comdat, a section or a collector.
    Item,
    Word,
    Bool,
    /// Bits of [`flag`](super::flag).
    Flags,
    /// An [`Op`]. The operands after it are that opcode's.
    Opcode,
    DwarfTag,
    DwarfEncoding,
    DwarfLanguage,
    DwarfVirtuality,
    DebugFlags,
    SubprogramFlags,
    DwarfConvention,
    ChecksumKind,
    EmissionKind,
    NameTableKind,
    MacroKind,
    /// One more than a number, or 0 for none.
    Optional,
    /// An unsigned number in two words.
    Wide,
    /// A signed number in two words.
    Signed,
    /// A signed number in two words that bitcode holds as it is. As a length, -1 means that it is unknown.
    Count,
    /// A length, then that many bytes: see [`bytes_at`].
    Bytes,
}

impl Kind {
    #[inline]
    pub const fn is_id(self) -> bool {
        matches!(self, Self::Type | Self::Value | Self::Block | Self::Node | Self::Bound | Self::Text | Self::Item)
    }

    /// How many words it takes; for `Bytes`, at least.
    #[inline]
    pub const fn words(self) -> usize {
        if matches!(self, Self::Wide | Self::Signed | Self::Count) { 2 } else { 1 }
    }
}

/// A named operand.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// For a debug-info node, the name in text.
    pub name: &'static str,
    pub kind: Kind,
}

/// Families of opcodes that are read, written and checked alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    IntBinary,
    FloatBinary,
    Cast,
    /// A specialised metadata node. Its first operand is `distinct`.
    DebugNode,
    Other,
}

/// A row of the opcode table.
#[derive(Debug)]
pub struct OpInfo {
    pub op: Op,
    /// The keyword in text, where there is one.
    pub name: &'static str,
    pub role: Role,
    pub class: Class,
    /// The operands that it always has.
    pub fields: &'static [Field],
    /// The group of operands that follows any number of times.
    pub repeated: &'static [Field],
    pub(super) id_words: Option<IdWords>,
}

/// Which of an opcode's words are ids, where that does not depend on the words themselves.
#[derive(Clone, Copy, Debug)]
pub(super) struct IdWords {
    /// A bit for each word of the fields.
    among_fields: u32,
    /// The word from which all are ids, or more than any instruction has.
    rest: u32,
}

impl IdWords {
    pub(super) const fn of(fields: &[Field], fixed: usize) -> Option<Self> {
        let (mut among_fields, mut word, mut ordinal) = (0, 0, 0);
        let repeats_ids = fixed < fields.len() && fields[fixed].kind.is_id();
        while ordinal < fields.len() {
            let kind = fields[ordinal].kind;
            if matches!(kind, Kind::Bytes | Kind::Opcode) || word >= u32::BITS {
                return None;
            }
            if ordinal < fixed {
                among_fields |= (kind.is_id() as u32) << word;
                word += kind.words() as u32;
            } else if kind.is_id() != repeats_ids {
                return None;
            }
            ordinal += 1;
        }
        Some(Self { among_fields, rest: if repeats_ids { word } else { u32::MAX } })
    }
}

/// The word at which the field with that ordinal starts.
pub(super) const fn position(fields: &[Field], ordinal: usize) -> usize {
    match ordinal {
        0 => 0,
        _ => position(fields, ordinal - 1) + fields[ordinal - 1].kind.words(),
    }
}

/// A field's name without the `r#` that a Rust keyword needs, or the `_` that ends the later of two with one name.
pub(super) const fn plain(name: &str) -> &str {
    match name.as_bytes() {
        [b'r', b'#', ..] => name.split_at(2).1,
        [.., b'_'] => name.split_at(name.len() - 1).0,
        _ => name,
    }
}

#[inline]
pub fn info(op: Op) -> Option<&'static OpInfo> {
    OPCODES.get(op.0.wrapping_sub(Op::FIRST_LLVM) as usize)
}

impl Class {
    #[inline]
    pub fn of(op: Op) -> Self {
        info(op).map_or(Self::Other, |info| info.class)
    }
}

#[inline]
pub(crate) fn role(op: Op) -> Role {
    info(op).map_or(Role::Other, |info| info.role)
}

pub(crate) fn name(op: Op) -> Option<&'static str> {
    info(op).map(|info| info.name)
}

/// An instruction's operands, with each id that is not none as `change` gives it.
pub fn try_map_ids<'m, E>(
    inst: InstRef<'m>,
    mut change: impl FnMut(Kind, InstRef<'m>) -> Result<Id, E>,
) -> Result<Vec<u32>, E> {
    let (mut operands, mut outcome) = (inst.operands().to_vec(), Ok(()));
    for_each_operand(inst, |index, field| {
        if field.kind.is_id() && inst.id(index).is_some() && outcome.is_ok() {
            outcome = change(field.kind, inst.arg(index)).map(|id| operands[index] = id.0);
        }
    });
    outcome.map(|()| operands)
}

/// Visits each operand that is present, with the word at which it starts.
#[inline]
pub fn for_each_operand(inst: InstRef<'_>, mut visit: impl FnMut(usize, &'static Field)) {
    let (mut layout, mut index) = (info(inst.op()), 0);
    if inst.op() == op::ConstantExpr && inst.operand_count() > 0 {
        layout.inspect(|layout| visit(0, &layout.fields[0]));
        (layout, index) = (info(Op(inst.word(0))), 1);
    }
    let Some(layout) = layout else { return };
    let mut fields = layout.fields;
    loop {
        for field in fields {
            if index >= inst.operand_count() {
                return;
            }
            visit(index, field);
            index += field.kind.words();
            if field.kind == Kind::Bytes {
                index += inst.word(index - 1).div_ceil(4) as usize;
            }
        }
        fields = layout.repeated;
        if fields.is_empty() {
            return;
        }
    }
}

/// Absent operands are not visited.
#[inline]
pub(crate) fn for_each_id(inst: InstRef<'_>, mut visit: impl FnMut(usize, Id)) {
    let Some(IdWords { mut among_fields, rest }) = info(inst.op()).and_then(|info| info.id_words) else {
        return for_each_irregular_id(inst, &mut visit);
    };
    let (words, mut rest) = (inst.operands(), rest as usize);
    loop {
        let index = if among_fields == 0 { rest } else { among_fields.trailing_zeros() as usize };
        let Some(&word) = words.get(index) else { return };
        rest += usize::from(among_fields == 0);
        among_fields &= among_fields.wrapping_sub(1);
        if word != 0 {
            visit(index, Id(word));
        }
    }
}

fn for_each_irregular_id(inst: InstRef<'_>, visit: &mut dyn FnMut(usize, Id)) {
    for_each_operand(inst, |index, field| {
        if field.kind.is_id() && inst.id(index).is_some() {
            visit(index, inst.id(index));
        }
    });
}

/// Appends a [`Kind::Bytes`] operand. Unlike SPIR-V's strings, it may hold zeros.
pub fn push_bytes(bytes: &[u8], words: &mut Vec<u32>) {
    words.reserve(bytes.len() / 4 + 4);
    words.push(bytes.len() as u32);
    let start = words.len();
    words.resize(start + bytes.len().div_ceil(4), 0);
    bytemuck::cast_slice_mut(&mut words[start..])[..bytes.len()].copy_from_slice(bytes);
}

/// The [`Kind::Bytes`] operand that starts at `index`, and the index of the operand after it.
#[inline]
pub fn bytes_at(inst: InstRef<'_>, index: usize) -> (&[u8], usize) {
    let all: &[u8] = bytemuck::cast_slice(inst.operands_from(index + 1));
    let bytes = all.get(..inst.word(index) as usize).unwrap_or(all);
    (bytes, index + 1 + bytes.len().div_ceil(4))
}

/// The two words of a 64-bit operand.
#[inline]
pub const fn wide(number: u64) -> [u32; 2] {
    [number as u32, (number >> 32) as u32]
}
