//! Comparisons, Boolean logic and `OpSelect`.

use super::signature::*;
use super::types::*;
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// A comparison or a Boolean operation gives one Boolean for each component of its operands.
    ///
    /// Floats that are compared have one type, and integers one width. The logical instructions take their Result Type.
    /// `OpAny` and `OpAll` reduce a Boolean vector to a scalar.
    COMPARISON_TYPE = "comparison-type" {
        section: "SPIR-V 3.3.15",
        example: "%less = OpFOrdLessThan %bool %null_v2float %null_v2float",
    }

    /// `OpSelect` chooses between two objects of its Result Type, by a condition that fits that type.
    ///
    /// The condition has a Boolean for each component. From SPIR-V 1.4 on, one Boolean may choose a whole vector,
    /// matrix, array or struct. Under logical addressing pointers need variable pointers, and images and samplers need
    /// `BindlessTextureNV`.
    SELECT_TYPE = "select-type" {
        section: "SPIR-V 3.3.15",
        example: "%either = OpSelect %float %true %float_1 %uint_1",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

const BOOL_VECTOR: Want = want("a Boolean vector", |value| value.ty().is_vector() && value.ty().component().is_bool());

#[rustfmt::skip]
pub static SIGNATURES: &[Signature] = &[
    signature(&COMPARISON_TYPE, &[op::Any, op::All], BOOL, &[any(BOOL_VECTOR)]),
    signature(&COMPARISON_TYPE, &[op::LogicalNot, op::LogicalAnd, op::LogicalOr, op::LogicalEqual, op::LogicalNotEqual],
        BOOLS, &[AS_RESULT; 2]),
    signature(&COMPARISON_TYPE, FLOAT_TESTS, BOOLS, &[(FLOATS, Tie::Count), (ANYTHING, Tie::First)]),
    signature(&COMPARISON_TYPE, &[
        op::IEqual, op::INotEqual, op::SLessThan, op::SLessThanEqual, op::SGreaterThan, op::SGreaterThanEqual,
        op::ULessThan, op::ULessThanEqual, op::UGreaterThan, op::UGreaterThanEqual,
    ], BOOLS, &[(INTS, Tie::Count); 2]).then(|it| it.has_width_of(1, it.ty(0))),
    signature(&SELECT_TYPE, &[op::Select], ANYTHING, &[any(BOOLS), AS_RESULT, AS_RESULT]).then(check_select),
];

#[rustfmt::skip]
pub const FLOAT_TESTS: &[Op] = &[
    op::IsNan, op::IsInf, op::IsFinite, op::IsNormal, op::SignBitSet, op::Ordered, op::Unordered, op::LessOrGreater,
    op::FOrdEqual, op::FOrdNotEqual, op::FOrdLessThan, op::FOrdLessThanEqual, op::FOrdGreaterThan,
    op::FOrdGreaterThanEqual, op::FUnordEqual, op::FUnordNotEqual, op::FUnordLessThan, op::FUnordLessThanEqual,
    op::FUnordGreaterThan, op::FUnordGreaterThanEqual,
];

fn check_select(it: Operation<'_, '_>) -> Check {
    let (cx, ty) = (it.cx, it.result);
    let chooses_wholes = cx.version >= Version::V1_4;
    let (is_allowed, unless) = match ty.op() {
        _ if ty.is_scalar() || ty.is_vector() => (true, ""),
        _ if ty.is_pointer() => {
            (selects_pointers(cx), " without the capability VariablePointersStorageBuffer or VariablePointers")
        }
        op::TypeImage | op::TypeSampler | op::TypeSampledImage => {
            (cx.has(Capability::BindlessTextureNV), " without the capability BindlessTextureNV")
        }
        op::TypeArray | op::TypeMatrix | op::TypeStruct => (chooses_wholes, " before SPIR-V 1.4"),
        _ => (false, ""),
    };
    it.require(is_allowed, || format!("OpSelect cannot choose a {}{unless}", it.name(ty)))?;
    match ty.is_vector() {
        _ if chooses_wholes && it.ty(0).is_bool() => Ok(()),
        true => it.has_count_of(0, ty),
        false => it.demand(it.ty(0).count() == Some(1), 0, || "be one Boolean".to_owned()),
    }
}
