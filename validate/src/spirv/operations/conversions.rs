//! Conversions between numbers, and bit casts.

use super::cooperative::{check_converted_shape, check_same_shape};
use super::float_encodings::is_microscaling;
use super::signature::*;
use super::types::*;
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// A numeric conversion keeps the number of components, and converts what its opcode says.
    ///
    /// `OpUConvert`, `OpSConvert` and `OpFConvert` must change the width or the encoding. To change only the
    /// signedness, use `OpBitcast`.
    CONVERSION_TYPE = "conversion-type" {
        section: "SPIR-V 3.3.11",
        example: "%same = OpUConvert %uint %int_1",
    }

    /// `OpBitcast` keeps the total number of bits.
    ///
    /// It casts between scalars and vectors of numbers, between pointers, and between a pointer and an integer. From
    /// SPIR-V 1.5 on, or with `SPV_KHR_physical_storage_buffer`, that integer may be a vector of 32-bit parts.
    BITCAST_TYPE = "bitcast-type" {
        section: "SPIR-V 3.3.11",
        example: "%bits = OpBitcast %v2uint %float_1",
    }

    /// `OpBitcastExtractEXT` takes a narrower number out of each component of its base.
    ///
    /// The offset is an integer scalar. In Vulkan the base is of integers, and the result of 4-bit or 6-bit floats.
    BITCAST_EXTRACT_TYPE = "bitcast-extract-type" {
        section: "SPV_EXT_ocp_microscaling_types; Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-Result-12468", "VUID-StandaloneSpirv-Base-12469"],
        example: "
            OpCapability BitcastExtractEXT
            OpExtension \"SPV_EXT_ocp_microscaling_types\"
            %part = OpBitcastExtractEXT %float %uint_1 %uint_0
        ",
    }

    /// In Vulkan, a microscaling float is only converted to an ordinary float.
    ///
    /// Nothing converts to one, and there is no conversion between one and an integer.
    MICROSCALING_CONVERSION = "microscaling-conversion" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: [
            "VUID-StandaloneSpirv-OpConvertFToU-12465",
            "VUID-StandaloneSpirv-OpFConvert-12466",
        ],
        example: "
            ; --target-env vulkan1.3
            OpCapability Float4EXT
            OpExtension \"SPV_EXT_ocp_microscaling_types\"
            %tiny = OpTypeFloat 4 Float4E2M1EXT
            %small = OpFConvert %tiny %float_1
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

const FLOATS32: Want = want("a 32-bit float scalar or vector", |value| value.ty().component().is_float_of(32));
const BITS: Want = want("a pointer, or a scalar or vector of numbers", |value| {
    value.ty().is_pointer() || element(value.ty()).is_number()
});
const ACCELERATION_STRUCTURE: Want =
    want("an acceleration structure", |value| value.ty().op() == op::TypeAccelerationStructureKHR);

#[rustfmt::skip]
pub static SIGNATURES: &[Signature] = &[
    signature(&CONVERSION_TYPE, &[op::ConvertFToU], UINT_ELEMENTS, &[any(FLOAT_ELEMENTS)]).then(check_conversion),
    signature(&CONVERSION_TYPE, &[op::ConvertFToS], INT_ELEMENTS, &[any(FLOAT_ELEMENTS)]).then(check_conversion),
    signature(&CONVERSION_TYPE, &[op::ConvertSToF, op::ConvertUToF], FLOAT_ELEMENTS, &[any(INT_ELEMENTS)])
        .then(check_conversion),
    signature(&CONVERSION_TYPE, &[op::UConvert], UINT_ELEMENTS, &[any(INT_ELEMENTS)]).then(check_conversion),
    signature(&CONVERSION_TYPE, &[op::SConvert], INT_ELEMENTS, &[any(INT_ELEMENTS)]).then(check_conversion),
    signature(&CONVERSION_TYPE, &[op::FConvert], FLOAT_ELEMENTS, &[any(FLOAT_ELEMENTS)]).then(check_conversion),
    signature(&CONVERSION_TYPE, &[op::SatConvertSToU, op::SatConvertUToS], INTS, &[(INTS, Tie::Count)]),
    signature(&CONVERSION_TYPE, &[op::QuantizeToF16], FLOATS32, &[AS_RESULT]),
    signature(&CONVERSION_TYPE, &[op::ConvertUToAccelerationStructureKHR], ACCELERATION_STRUCTURE, &[any(HANDLE)]),
    signature(&BITCAST_TYPE, &[op::Bitcast], BITS, &[any(BITS)]).then(check_bitcast),
    signature(&BITCAST_EXTRACT_TYPE, &[op::BitcastExtractEXT], ANYTHING, &[]).then(check_bitcast_extract),
];

fn check_conversion(it: Operation<'_, '_>) -> Check {
    check_converted_shape(it)?;
    let (from, to) = (element(it.ty(0)), element(it.result));
    let changes = match it.op {
        op::UConvert | op::SConvert => from.width() != to.width(),
        _ => from != to,
    };
    it.require(changes, || format!("{} must change the width, but both types have {} bits", it.op, to.width()))?;
    if !it.cx.is_vulkan() {
        return Ok(());
    }
    let (is_refused, vuid) = match it.op {
        op::FConvert => (is_microscaling(to), 12466),
        _ => (is_microscaling(to) || is_microscaling(from), 12465),
    };
    require!(
        !is_refused,
        MICROSCALING_CONVERSION[vuid],
        it.inst,
        "Vulkan cannot convert {} to {}",
        it.name(from),
        it.name(to)
    );
    Ok(())
}

fn check_bitcast(it: Operation<'_, '_>) -> Check {
    let (from, to) = (it.ty(0), it.result);
    let is_either = |test: fn(Type) -> bool| test(from) || test(to);
    if is_either(|ty| ty.is_cooperative_matrix())
        || (is_either(|ty| ty.op() == op::TypeVectorIdEXT) && !it.cx.has(Capability::LongVectorEXT))
    {
        check_same_shape(it, 0)?;
    }
    if is_either(|ty| ty.is_pointer()) {
        return super::pointer_casts::check_bitcast(it);
    }
    let bits = |ty: Type| u64::from(ty.width()).saturating_mul(ty.count().unwrap_or(0));
    it.require(bits(from) == bits(to), || {
        format!(
            "OpBitcast cannot turn the {} bits of {} into the {} of {}",
            bits(from),
            it.name(from),
            bits(to),
            it.name(to)
        )
    })
}

fn check_bitcast_extract(it: Operation<'_, '_>) -> Check {
    const SUB_BYTE_FLOATS: Want =
        want("4-bit or 6-bit floats", |value| is_microscaling(value.ty().component()) && value.ty().width() < 8);
    let (result, base) = if it.cx.is_vulkan() { (SUB_BYTE_FLOATS, INTS) } else { (NUMBERS, NUMBERS) };
    it.cx.expect(it.rule, it.inst).result(result).map_err(|finding| finding.vuid(12468))?;
    it.operand(0, base).map_err(|finding| finding.vuid(12469))?;
    it.has_count_of(0, it.result)?;
    it.demand(it.ty(0).width() > it.result.width(), 0, || format!("be wider than {}", it.name(it.result)))?;
    it.operand(1, INT)
}
