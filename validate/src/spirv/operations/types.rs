//! The classes of type that operations work on, and comparisons of two types.

use rustc_hash::FxHashSet;

use crate::spirv::expect::*;
use crate::spirv::prelude::*;

pub const BOOLS: Want = want("a Boolean scalar or vector", |value| value.ty().component().is_bool());
pub const INTS: Want = want("an integer scalar or vector", |value| value.ty().component().is_int());
pub const UINT: Want = want("an unsigned integer scalar", |value| value.ty().is_unsigned());
pub const UINTS: Want = want("an unsigned integer scalar or vector", |value| value.ty().component().is_unsigned());
pub const FLOAT: Want = want("a float scalar", |value| value.ty().is_float());
pub const FLOATS: Want = want("a float scalar or vector", |value| value.ty().component().is_float());
pub const SCALARS: Want = want("a scalar or vector of numbers or Booleans", |value| value.ty().component().is_scalar());
pub const VALUE: Want = want("a value of a type other than void", |value| !value.ty().is_void());
pub const VECTOR: Want = want("a vector", |value| value.ty().is_vector());
pub const MATRIX: Want = want("a matrix", |value| value.ty().is_matrix());
pub const ARRAY: Want = want("an array", |value| value.ty().op() == op::TypeArray);
pub const COOPERATIVE_MATRIX: Want =
    want("an OpTypeCooperativeMatrixKHR", |value| value.ty().op() == op::TypeCooperativeMatrixKHR);
pub const HANDLE: Want = want("a 64-bit unsigned integer, or a vector of two 32-bit ones", |value| {
    let ty = value.ty();
    ty.component().is_unsigned() && (ty.is_int_of(64) || is_int32_pair(ty))
});

// As above, where a cooperative matrix serves as well as a vector.
pub const INT_ELEMENTS: Want = want("an integer scalar or vector", |value| element(value.ty()).is_int());
pub const UINT_ELEMENTS: Want = want("an unsigned integer scalar or vector", |value| element(value.ty()).is_unsigned());
pub const FLOAT_ELEMENTS: Want = want("a float scalar or vector", |value| element(value.ty()).is_float());

/// The scalar in a vector or a cooperative matrix. Any other type is its own.
#[inline]
pub fn element(ty: Type<'_>) -> Type<'_> {
    if ty.is_vector() || ty.is_cooperative_matrix() { ty.part(0) } else { ty }
}

/// Whether this is a binary IEEE 754 float of the width.
pub fn is_ieee(ty: Type<'_>, width: u32) -> bool {
    ty.is_float_of(width) && ty.encoding().is_none()
}

/// Whether control flow may choose among pointers.
pub fn selects_pointers(cx: &Context<'_>) -> bool {
    cx.addressing != Some(AddressingModel::Logical) || cx.has(Capability::VariablePointersStorageBuffer)
}

/// Whether two types are the same but for the identity of their arrays and structs. `also` can refuse a pair of those.
pub fn match_logically<'m>(from: Type<'m>, to: Type<'m>, also: impl Fn(Type<'m>, Type<'m>) -> bool) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![(from, to)]);
    while let Some((from, to)) = pending.pop() {
        if from == to || !seen.insert((from.id(), to.id())) {
            continue;
        }
        let has_same_outline = match (from.op(), to.op()) {
            (op::TypeArray, op::TypeArray) => from.0.id(1) == to.0.id(1),
            (op::TypeStruct, op::TypeStruct) => from.count() == to.count(),
            _ => false,
        };
        if !has_same_outline || !also(from, to) {
            return false;
        }
        pending.extend(from.parts().zip(to.parts()));
    }
    true
}
