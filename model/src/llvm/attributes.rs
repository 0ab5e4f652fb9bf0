//! A view of the attributes of a function or a call.

use super::{at, attribute, bytes_at, op, push_bytes, view, wide};
use crate::{InstRef, Op};

/// The index of the function's own attributes. Parameters count from 1.
pub const FUNCTION_INDEX: u32 = u32::MAX;
/// The index of the result's attributes.
pub const RETURN_INDEX: u32 = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Attribute<'a> {
    /// One of [`attribute`](super::attribute), with its value or 0.
    Known(u32, u64),
    /// A key and a value, which may be empty.
    Text(&'a [u8], &'a [u8]),
}

impl<'m> Attribute<'m> {
    /// Reads an `Attribute` or a `StringAttribute`.
    pub fn of(inst: InstRef<'m>) -> Self {
        if inst.op() == op::StringAttribute {
            let (key, next) = bytes_at(inst, at::StringAttribute::key);
            return Self::Text(key, bytes_at(inst, next).0);
        }
        Self::Known(inst.word(at::Attribute::kind), inst.wide(at::Attribute::value))
    }

    /// The opcode and the operands that hold it.
    pub fn to_instruction(self) -> (Op, Vec<u32>) {
        match self {
            Self::Known(kind, value) => (op::Attribute, vec![kind, wide(value)[0], wide(value)[1]]),
            Self::Text(key, value) => {
                let mut operands = Vec::new();
                push_bytes(key, &mut operands);
                push_bytes(value, &mut operands);
                (op::StringAttribute, operands)
            }
        }
    }

    /// Puts attributes in LLVM's order: those without a value, those with a number, then text.
    pub fn sort(attributes: &mut [Self]) {
        attributes.sort_by_key(|attribute| match *attribute {
            Self::Known(kind, value) => (None, value, attribute::ALL.iter().position(|row| row.0 == kind)),
            Self::Text(key, value) => (Some((key, value)), 0, None),
        });
    }

    /// The attributes of an `AttributeGroup`.
    pub fn in_group(group: InstRef<'m>) -> impl Iterator<Item = Self> + Clone + use<'m> {
        group.ids_from(at::AttributeGroup::attributes).map(move |id| Self::of(group.module().def(id)))
    }
}

view! {
    /// An `AttributeList`. One that does not exist is empty.
    Attributes
}

impl<'m> Attributes<'m> {
    /// Each `AttributeGroup` with its index.
    pub fn groups(self) -> impl Iterator<Item = (u32, InstRef<'m>)> + Clone + use<'m> {
        let groups = self.0.ids_from(0).map(move |id| self.module().def(id));
        groups.map(|group| (group.word(at::AttributeGroup::index), group))
    }

    /// The attributes at [`FUNCTION_INDEX`], at [`RETURN_INDEX`], or of a parameter.
    pub fn at(self, index: u32) -> impl Iterator<Item = Attribute<'m>> + Clone + use<'m> {
        self.groups().filter(move |group| group.0 == index).flat_map(|group| Attribute::in_group(group.1))
    }

    pub fn has(self, index: u32, kind: u32) -> bool {
        self.at(index).any(|attribute| matches!(attribute, Attribute::Known(found, _) if found == kind))
    }

    /// The value of one of the function's own string attributes.
    pub fn text(self, key: &str) -> Option<&'m [u8]> {
        self.at(FUNCTION_INDEX).find_map(|attribute| match attribute {
            Attribute::Text(found, value) if found == key.as_bytes() => Some(value),
            _ => None,
        })
    }
}
