//! Qualcomm's conversions between cooperative matrices and arrays.

use CooperativeMatrixUse as Use;

use super::cooperative::{Trait, use_of};
use super::signature::*;
use super::types::*;
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// An array that stands for a row or column of a cooperative matrix must be just that long.
    ///
    /// The matrix has `Subgroup` scope. Each invocation holds its components, or the same bits packed into 32-bit
    /// unsigned integers. The K dimension of an A or B matrix is 256 bits of 8-bit integers or 16-bit or 32-bit floats;
    /// an accumulator has 32-bit integers or those floats. Casting such an array keeps its size, and slicing it its
    /// element type.
    COOPERATIVE_ARRAY = "cooperative-matrix-array" {
        section: "SPV_QCOM_cooperative_matrix_conversion",
        example: "
            OpCapability CooperativeMatrixConversionQCOM
            OpCapability VulkanMemoryModel
            OpExtension \"SPV_KHR_cooperative_matrix\"
            OpExtension \"SPV_QCOM_cooperative_matrix_conversion\"
            %four = OpTypeArray %uint %uint_4
            %eight = OpTypeArray %float %uint_8
            %cast = OpBitCastArrayQCOM %eight %null_four
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

const FACTOR_BITS: u64 = 256;

const WORDS: Want = want("an array of 32-bit integers or of 16-bit or 32-bit floats", |value| {
    value.ty().op() == op::TypeArray && is_component(value.ty().element(), 32)
});

#[rustfmt::skip]
pub static SIGNATURES: &[Signature] = &[
    signature(&COOPERATIVE_ARRAY, &[op::CompositeConstructCoopMatQCOM], COOPERATIVE_MATRIX, &[any(ARRAY)])
        .then(|it| check_slice(it, it.result, it.ty(0))),
    signature(&COOPERATIVE_ARRAY, &[op::CompositeExtractCoopMatQCOM], ARRAY, &[any(COOPERATIVE_MATRIX)])
        .then(|it| check_slice(it, it.ty(0), it.result)),
    signature(&COOPERATIVE_ARRAY, &[op::ExtractSubArrayQCOM], WORDS, &[any(ARRAY), any(INT32)]).then(check_sub_array),
    signature(&COOPERATIVE_ARRAY, &[op::BitCastArrayQCOM], WORDS, &[any(WORDS)]).then(check_cast),
];

fn is_component(ty: Type<'_>, integer_width: u32) -> bool {
    ty.is_int_of(integer_width) || is_ieee(ty, 16) || is_ieee(ty, 32)
}

fn bits(count: Option<u64>, element: Type<'_>) -> Option<u64> {
    count.map(|count| count.saturating_mul(element.width().into()))
}

fn check_slice<'m>(it: Operation<'_, 'm>, matrix: Type<'m>, array: Type<'m>) -> Check {
    let (component, element) = (matrix.scalar(), array.element());
    let refuse_unless =
        |holds, need: &str| it.require(holds, || format!("{} needs {} to {need}", it.op, it.name(matrix)));
    refuse_unless(may_equal(Trait::Scope.of(matrix), Some(Scope::Subgroup.0.into())), "have Subgroup scope")?;
    let (side, is_factor) = match use_of(matrix) {
        Some(Use::MatrixAKHR) => (Trait::Columns, true),
        Some(Use::MatrixBKHR) => (Trait::Rows, true),
        Some(Use::MatrixAccumulatorKHR) => (Trait::Columns, false),
        _ => return refuse_unless(false, "have a fixed use"),
    };
    let size = bits(side.of(matrix), component);
    refuse_unless(is_component(component, if is_factor { 8 } else { 32 }), "have a component type that suits its use")?;
    refuse_unless(!is_factor || may_equal(size, Some(FACTOR_BITS)), "have 256 bits in its K dimension")?;
    let is_packed = element.is_int_of(32) && element.is_unsigned();
    let size = if is_factor { Some(FACTOR_BITS) } else { size };
    it.require((is_packed || element == component) && may_equal(size, bits(array.count(), element)), || {
        format!("{} does not hold one invocation's part of {}", it.name(array), it.name(matrix))
    })
}

fn check_sub_array(it: Operation<'_, '_>) -> Check {
    let element = it.result.element();
    it.demand(it.ty(0).element() == element, 0, || format!("be made of {}", it.name(element)))
}

fn check_cast(it: Operation<'_, '_>) -> Check {
    let size = |array: Type| bits(array.count(), array.element());
    it.demand(may_equal(size(it.ty(0)), size(it.result)), 0, || format!("have as many bits as {}", it.name(it.result)))
}
