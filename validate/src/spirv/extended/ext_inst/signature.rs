//! A small language for the types that a mathematical instruction takes and gives.

use super::ExtInst;
use crate::spirv::prelude::*;

/// One type, the key, is free within its [`Want`]. The others are described by how they relate to it.
pub struct Signature {
    pub key: Slot,
    pub result: Want,
    /// The last repeats.
    pub operands: &'static [Want],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    Result,
    Operand(usize),
}

/// A signature whose key is the result.
pub const fn gives(result: Want, operands: &'static [Want]) -> Signature {
    Signature { key: Slot::Result, result, operands }
}

/// A signature whose key is the first operand.
pub const fn takes(operands: &'static [Want], result: Want) -> Signature {
    Signature { key: Slot::Operand(0), result, operands }
}

#[derive(Clone, Copy)]
pub enum Want {
    Anything,
    Void,
    /// The key.
    Same,
    /// The type of the operand before.
    Previous,
    /// The key's scalar type.
    Component,
    Numbers(Scalar, Width, Count),
    SquareMatrix,
    /// A struct of two members.
    Pair(&'static Want, &'static Want),
    /// To one of some storage classes, or to any if there are none. An untyped one does not do.
    Pointer(&'static [StorageClass], &'static Want),
    /// The same, but an untyped one does.
    AnyPointer(&'static [StorageClass], &'static Want),
    /// An 8-bit integer, or an array of them.
    Text,
    /// An integer as wide as an address.
    Size,
    /// No id, but the number of the key's components.
    Length,
}

#[derive(Clone, Copy)]
pub enum Scalar {
    Float,
    Int,
    Either,
    OfKey,
}

#[derive(Clone, Copy)]
pub enum Width {
    Any,
    Of(&'static [u32]),
    /// 32 bits, and with the extension also 16.
    WordOrHalfWith(Extension),
    OfKey,
    HalfOfKey,
}

#[derive(Clone, Copy)]
pub enum Count {
    Any,
    /// Where 1 is a scalar.
    Of(&'static [u64]),
    OfKey,
}

pub const SCALAR: Count = Count::Of(&[1]);
pub const WORD: Width = Width::Of(&[32]);

impl Signature {
    pub fn want(&self, slot: Slot) -> Want {
        match slot {
            Slot::Result => self.result,
            Slot::Operand(index) => {
                self.operands.get(index).or(self.operands.last()).copied().unwrap_or(Want::Anything)
            }
        }
    }
}

/// What a [`Want`] is relative to.
pub struct Frame<'a, 'm> {
    pub cx: &'a Context<'m>,
    pub key: Type<'m>,
    pub previous: Type<'m>,
}

impl<'m> ExtInst<'m> {
    pub(super) fn type_in(self, slot: Slot) -> Type<'m> {
        match slot {
            Slot::Result => self.inst.ty(),
            Slot::Operand(index) => self.arg(index).ty(),
        }
    }
}

impl<'m> Frame<'_, 'm> {
    fn address_width(&self) -> Option<u32> {
        match self.cx.addressing? {
            AddressingModel::Physical32 => Some(32),
            AddressingModel::Physical64 => Some(64),
            _ => None,
        }
    }

    pub fn accepts(&self, want: Want, ty: Type<'m>) -> bool {
        let points_into =
            |classes: &[_]| ty.storage_class().is_some_and(|class| classes.is_empty() || classes.contains(&class));
        match want {
            Want::Anything | Want::Length => true,
            Want::Void => ty.is_void(),
            Want::Same => ty == self.key,
            Want::Previous => ty == self.previous,
            Want::Component => ty == self.key.scalar(),
            Want::Numbers(scalar, width, count) => {
                self.has_scalar(scalar, ty) && self.has_width(width, ty) && self.has_count(count, ty)
            }
            Want::SquareMatrix => ty.is_matrix() && ty.count() == ty.element().count(),
            Want::Pair(first, second) => {
                ty.is_struct()
                    && ty.count() == Some(2)
                    && self.accepts(*first, ty.part(0))
                    && self.accepts(*second, ty.part(1))
            }
            Want::AnyPointer(classes, _) if ty.op() == op::TypeUntypedPointerKHR => points_into(classes),
            Want::Pointer(classes, data) | Want::AnyPointer(classes, data) => {
                points_into(classes) && self.accepts(*data, ty.pointee())
            }
            Want::Text => ty.is_int_of(8) || (ty.op() == op::TypeArray && ty.element().is_int_of(8)),
            Want::Size => self.address_width().is_some_and(|width| ty.is_int_of(width)),
        }
    }

    fn has_scalar(&self, scalar: Scalar, ty: Type<'m>) -> bool {
        match scalar {
            Scalar::Float => ty.component().is_float(),
            Scalar::Int => ty.component().is_int(),
            Scalar::Either => ty.component().is_number(),
            Scalar::OfKey => ty.component() == self.key.component(),
        }
    }

    fn has_width(&self, width: Width, ty: Type<'m>) -> bool {
        match width {
            Width::Any => true,
            Width::Of(widths) => widths.contains(&ty.width()),
            Width::WordOrHalfWith(extension) => {
                ty.width() == 32 || (ty.width() == 16 && self.cx.has_extension(extension))
            }
            Width::OfKey => ty.width() == self.key.width(),
            Width::HalfOfKey => ty.width() == self.key.width() / 2,
        }
    }

    fn has_count(&self, count: Count, ty: Type<'m>) -> bool {
        match count {
            Count::Any => true,
            Count::Of(&[1]) => !ty.is_vector(),
            Count::Of(counts) => counts.contains(&ty.count().unwrap_or(1)),
            Count::OfKey => ty.count() == self.key.count(),
        }
    }

    #[cold]
    pub fn describe(&self, want: Want) -> String {
        let named = |ty: Type| format!("a {}", self.cx.name(ty));
        match want {
            Want::Anything | Want::Length => "anything".to_owned(),
            Want::Void => "void".to_owned(),
            Want::Same => named(self.key),
            Want::Previous => named(self.previous),
            Want::Component => named(self.key.scalar()),
            Want::Numbers(scalar, width, count) => self.describe_numbers(scalar, width, count),
            Want::SquareMatrix => "a square matrix".to_owned(),
            Want::Pair(first, second) => {
                format!("a struct of {} and {}", self.describe(*first), self.describe(*second))
            }
            Want::Pointer([], data) => format!("a pointer to {}", self.describe(*data)),
            Want::Pointer(classes, data) | Want::AnyPointer(classes, data) => {
                format!("a pointer into {} memory to {}", one_of(classes), self.describe(*data))
            }
            Want::Text => "8-bit integers".to_owned(),
            Want::Size => match self.address_width() {
                Some(width) => format!("a size_t, which here is a {width}-bit integer"),
                None => "a size_t, which needs Physical32 or Physical64 addressing".to_owned(),
            },
        }
    }

    fn describe_numbers(&self, scalar: Scalar, width: Width, count: Count) -> String {
        let scalar = match scalar {
            Scalar::Float => "float".to_owned(),
            Scalar::Int => "integer".to_owned(),
            Scalar::Either => "integer or float".to_owned(),
            Scalar::OfKey => self.cx.name(self.key.component()),
        };
        let width = match width {
            Width::Any => String::new(),
            Width::Of(widths) => format!("{}-bit ", one_of(widths)),
            Width::WordOrHalfWith(extension) if self.cx.has_extension(extension) => "16 or 32-bit ".to_owned(),
            Width::WordOrHalfWith(_) => "32-bit ".to_owned(),
            Width::OfKey => format!("{}-bit ", self.key.width()),
            Width::HalfOfKey => format!("{}-bit ", self.key.width() / 2),
        };
        let of_key = [self.key.count().unwrap_or(0)];
        let shape = match count {
            Count::Any => return format!("a scalar or vector of {width}{scalar}"),
            Count::Of(counts) => counts,
            Count::OfKey => &of_key,
        };
        match shape {
            [1] => format!("a scalar {width}{scalar}"),
            [1, counts @ ..] => format!("a scalar {width}{scalar} or a vector of {}", one_of(counts)),
            counts => format!("a vector of {} {width}{scalar} components", one_of(counts)),
        }
    }
}
