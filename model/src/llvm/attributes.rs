//! A view of the attributes of a function or a call.

use super::{Type, at, attribute, bytes_at, op, push_bytes, view, wide};
use crate::{Id, InstRef, Op};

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
    /// A kind and a type, as in `byval(%T)`.
    Typed(u32, Id),
    /// A kind, the bits in an integer, and for each range its start and its end, in as many words as a constant has.
    Ranges(u32, u32, &'a [u32]),
}

impl<'m> Attribute<'m> {
    /// Reads a member of an `AttributeGroup`.
    pub fn of(inst: InstRef<'m>) -> Self {
        let kind = inst.word(at::Attribute::kind);
        match inst.op() {
            op::StringAttribute => {
                let (key, next) = bytes_at(inst, at::StringAttribute::key);
                Self::Text(key, bytes_at(inst, next).0)
            }
            op::TypeAttribute => Self::Typed(kind, inst.id(at::TypeAttribute::r#type)),
            op::RangeAttribute => {
                Self::Ranges(kind, inst.word(at::RangeAttribute::bits), inst.operands_from(at::RangeAttribute::bounds))
            }
            _ => Self::Known(kind, inst.wide(at::Attribute::value)),
        }
    }

    /// One that takes no value, such as `attribute::CONVERGENT`.
    pub const fn plain(kind: u32) -> Self {
        Self::Known(kind, 0)
    }

    /// Its kind, unless it is text.
    pub fn kind(self) -> Option<u32> {
        match self {
            Self::Known(kind, _) | Self::Typed(kind, _) | Self::Ranges(kind, ..) => Some(kind),
            Self::Text(..) => None,
        }
    }

    /// The opcode and the operands that hold it.
    pub fn to_instruction(self) -> (Op, Vec<u32>) {
        match self {
            Self::Known(kind, value) => (op::Attribute, vec![kind, wide(value)[0], wide(value)[1]]),
            Self::Typed(kind, ty) => (op::TypeAttribute, vec![kind, ty.0]),
            Self::Ranges(kind, bits, bounds) => (op::RangeAttribute, [&[kind, bits], bounds].concat()),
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
            Self::Typed(kind, _) | Self::Ranges(kind, ..) => (None, u64::MAX, Some(kind as usize)),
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
        self.find(index, kind).is_some()
    }

    pub fn find(self, index: u32, kind: u32) -> Option<Attribute<'m>> {
        self.at(index).find(|attribute| attribute.kind() == Some(kind))
    }

    /// The number in an attribute such as `align 4`.
    pub fn number(self, index: u32, kind: u32) -> Option<u64> {
        if let Attribute::Known(_, value) = self.find(index, kind)? { Some(value) } else { None }
    }

    /// The type in an attribute such as `byval(%T)`.
    pub fn ty(self, index: u32, kind: u32) -> Option<Type<'m>> {
        if let Attribute::Typed(_, ty) = self.find(index, kind)? { Some(Type(self.module().def(ty))) } else { None }
    }

    /// The value of one of the function's own string attributes.
    pub fn text(self, key: &str) -> Option<&'m [u8]> {
        self.text_at(FUNCTION_INDEX, key)
    }

    pub fn text_at(self, index: u32, key: &str) -> Option<&'m [u8]> {
        self.at(index).find_map(|attribute| match attribute {
            Attribute::Text(found, value) if found == key.as_bytes() => Some(value),
            _ => None,
        })
    }
}
