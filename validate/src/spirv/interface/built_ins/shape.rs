//! The types that built-ins have.

use std::fmt;

use spvdx_model::spirv::{Type, op};

/// Numbers have 32 bits, and integers either signedness, unless the name says otherwise.
#[derive(Clone, Copy)]
pub enum Shape {
    Anything,
    Bool,
    AnyInt,
    Int,
    Float,
    Ints(u64),
    Uints(u64),
    Floats(u64),
    /// Four columns of three floats.
    Transform,
    /// Of any fixed length, or of this one.
    Array(&'static Shape, Option<u64>),
}

impl Shape {
    pub fn matches(self, ty: Type<'_>) -> bool {
        let is_vector_of =
            |component: Self, count| ty.is_vector() && ty.count() == Some(count) && component.matches(ty.element());
        match self {
            Self::Anything => true,
            Self::Bool => ty.is_bool(),
            Self::AnyInt => ty.is_int(),
            Self::Int => ty.is_int_of(32),
            Self::Float => ty.is_float_of(32),
            Self::Ints(count) => is_vector_of(Self::Int, count),
            Self::Uints(count) => is_vector_of(Self::Int, count) && ty.element().is_unsigned(),
            Self::Floats(count) => is_vector_of(Self::Float, count),
            Self::Transform => ty.is_matrix() && ty.count() == Some(4) && Self::Floats(3).matches(ty.element()),
            Self::Array(element, length) => {
                ty.op() == op::TypeArray && element.matches(ty.element()) && (length.is_none() || ty.count() == length)
            }
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Anything => f.write_str("a value"),
            Self::Bool => f.write_str("a Boolean"),
            Self::AnyInt => f.write_str("an integer"),
            Self::Int => f.write_str("a 32-bit integer"),
            Self::Float => f.write_str("a 32-bit float"),
            Self::Ints(count) => write!(f, "a vector of {count} 32-bit integers"),
            Self::Uints(count) => write!(f, "a vector of {count} unsigned 32-bit integers"),
            Self::Floats(count) => write!(f, "a vector of {count} 32-bit floats"),
            Self::Transform => f.write_str("a matrix with 4 columns of 3 32-bit floats"),
            Self::Array(element, None) => write!(f, "an array with {element} as its element"),
            Self::Array(element, Some(length)) => write!(f, "an array of {length} with {element} as its element"),
        }
    }
}
