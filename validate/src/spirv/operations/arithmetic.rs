//! Arithmetic on scalars, vectors and matrices.

use super::signature::*;
use super::types::*;
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// An arithmetic instruction's operands must match its result.
    ///
    /// Floating-point and unsigned instructions take exactly their Result Type. The other integer instructions take any
    /// signedness, with the result's width and number of components. Nothing is converted or splatted implicitly. The
    /// instructions with a carry or a high half give a struct of two members of the operands' type.
    ARITHMETIC_TYPE = "arithmetic-type" {
        section: "SPIR-V 3.3.13",
        example: "%sum = OpFAdd %float %float_1 %uint_1",
    }

    /// The factors of a vector or matrix product must fit each other and the result.
    ///
    /// All have one floating-point component type. The left factor has as many columns as the right has rows, and the
    /// result has the left's rows and the right's columns. A matrix type lists its column type, then its number of
    /// columns.
    PRODUCT_TYPE = "product-type" {
        section: "SPIR-V 3.3.13",
        example: "%moved = OpMatrixTimesVector %v4float %null_mat3v4float %null_v4float",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

const FLOAT_VECTOR: Want = want("a float vector", |value| value.ty().is_vector() && value.ty().component().is_float());
const ANY_MATRIX: Want = want("a matrix", |value| value.ty().is_matrix() || value.ty().is_cooperative_matrix());
const FLOAT_FACTOR: Want = want("a float scalar or vector", |value| {
    element(value.ty()).is_float() && value.ty().op() != op::TypeCooperativeMatrixNV
});
const INT_FACTOR: Want = want("an integer scalar or vector", |value| {
    element(value.ty()).is_int() && value.ty().op() != op::TypeCooperativeMatrixNV
});
const INT_PAIR: Want =
    want("a struct of two members of one integer type", |value| pair_member(value.ty()).is_some_and(Type::is_int));
const UINT_PAIR: Want = want("a struct of two members of one unsigned type", |value| {
    pair_member(value.ty()).is_some_and(Type::is_unsigned)
});

#[rustfmt::skip]
pub static SIGNATURES: &[Signature] = &[
    signature(&ARITHMETIC_TYPE, &[op::FNegate, op::FAdd, op::FSub, op::FDiv, op::FmaKHR],
        FLOAT_ELEMENTS, &[(FLOAT_ELEMENTS, Tie::ResultOrShape); 3]),
    signature(&ARITHMETIC_TYPE, &[op::FMul], FLOAT_FACTOR, &[(FLOAT_FACTOR, Tie::ResultOrShape); 2])
        .then(check_cooperative_factors),
    signature(&ARITHMETIC_TYPE, &[op::FRem, op::FMod], FLOATS, &[AS_RESULT; 2]),
    signature(&ARITHMETIC_TYPE, &[op::SNegate, op::IAdd, op::ISub, op::SDiv],
        INT_ELEMENTS, &[(INT_ELEMENTS, Tie::ShapeAndWidth); 2]),
    signature(&ARITHMETIC_TYPE, &[op::IMul], INT_FACTOR, &[(INT_FACTOR, Tie::ShapeAndWidth); 2]),
    signature(&ARITHMETIC_TYPE, &[op::SRem, op::SMod], INTS, &[(INTS, Tie::CountAndWidth); 2]),
    signature(&ARITHMETIC_TYPE, &[op::UDiv], UINT_ELEMENTS, &[(UINT_ELEMENTS, Tie::ResultOrShape); 2]),
    signature(&ARITHMETIC_TYPE, &[op::UMod], UINTS, &[AS_RESULT; 2]),
    signature(&ARITHMETIC_TYPE, &[op::IAddCarry, op::ISubBorrow, op::UMulExtended], UINT_PAIR, &[])
        .then(check_extended),
    signature(&ARITHMETIC_TYPE, &[op::SMulExtended], INT_PAIR, &[]).then(check_extended),

    signature(&PRODUCT_TYPE, &[op::Dot], FLOAT, &[any(FLOAT_VECTOR); 2]).then(check_dot),
    signature(&PRODUCT_TYPE, &[op::VectorTimesScalar], FLOAT_VECTOR, &[AS_RESULT, (ANYTHING, Tie::ResultScalar)]),
    signature(&PRODUCT_TYPE, &[op::MatrixTimesScalar], ANY_MATRIX, &[AS_RESULT, (ANYTHING, Tie::ResultScalar)]),
    signature(&PRODUCT_TYPE, &[op::VectorTimesMatrix], FLOAT_VECTOR, &[any(VECTOR), any(MATRIX)]).then(check_product),
    signature(&PRODUCT_TYPE, &[op::MatrixTimesVector], FLOAT_VECTOR, &[any(MATRIX), any(VECTOR)]).then(check_product),
    signature(&PRODUCT_TYPE, &[op::MatrixTimesMatrix], MATRIX, &[any(MATRIX); 2]).then(check_product),
    signature(&PRODUCT_TYPE, &[op::OuterProduct], MATRIX, &[any(VECTOR); 2]).then(check_product),
];

/// The component type of a struct's two members, if they have one type.
fn pair_member(ty: Type<'_>) -> Option<Type<'_>> {
    (ty.members().len() == 2 && ty.part(0) == ty.part(1)).then(|| ty.part(0).component())
}

fn check_cooperative_factors(it: Operation<'_, '_>) -> Check {
    (0..2).filter(|_| it.result.is_cooperative_matrix()).try_for_each(|index| it.has_type(index, it.result))
}

fn check_extended(it: Operation<'_, '_>) -> Check {
    (0..2).try_for_each(|index| it.has_type(index, it.result.part(0)))
}

fn check_components(it: Operation<'_, '_>) -> Check {
    let scalar = it.result.scalar();
    (0..2).try_for_each(|index| {
        it.demand(it.ty(index).scalar() == scalar, index, || format!("be made of {}", it.name(scalar)))
    })
}

fn check_dot(it: Operation<'_, '_>) -> Check {
    check_components(it)?;
    it.has_count_of(1, it.ty(0))?;
    let is_allowed =
        it.result.encoding() != Some(FPEncoding::BFloat16KHR) || it.cx.has(Capability::BFloat16DotProductKHR);
    it.require(is_allowed, || "OpDot of bfloat16 needs the capability BFloat16DotProductKHR".to_owned())
}

/// Rows and columns. A vector is one column, or else one row.
fn extent(ty: Type<'_>, is_row: bool) -> (u64, u64) {
    let count = ty.count().unwrap_or(0);
    match ty.is_matrix() {
        true => (ty.element().count().unwrap_or(0), count),
        false if is_row => (1, count),
        false => (count, 1),
    }
}

fn check_product(it: Operation<'_, '_>) -> Check {
    check_components(it)?;
    let is_row = it.op == op::VectorTimesMatrix;
    let ((rows, inner), (depth, columns)) = (extent(it.ty(0), is_row), extent(it.ty(1), it.op == op::OuterProduct));
    let factors = || format!("{} ({rows}×{inner}) by {} ({depth}×{columns})", it.name(it.ty(0)), it.name(it.ty(1)));
    it.require(inner == depth, || format!("{} cannot multiply {}", it.op, factors()))?;
    it.require(extent(it.result, is_row) == (rows, columns), || {
        format!("multiplying {} gives {rows}×{columns} components, not a {}", factors(), it.name(it.result))
    })?;
    // A vector whose length is an id is another type than a column of as many components.
    let (vector, matrix) = match it.op {
        op::MatrixTimesVector => (it.result, it.ty(0)),
        op::OuterProduct => (it.ty(0), it.result),
        _ => return Ok(()),
    };
    it.require(vector == matrix.element(), || {
        format!("{} is not the type of a column of {}", it.name(vector), it.name(matrix))
    })
}
