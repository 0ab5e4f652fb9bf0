//! Integer and mixed-precision dot products.

use Capability as C;

use super::signature::*;
use super::types::*;
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// The operands of an integer or mixed-precision dot product must match.
    ///
    /// Integer factors are two vectors of one length and width, no wider than the result, or two 32-bit integers with a
    /// Packed Vector Format. What the opcode calls unsigned has an unsigned type. An accumulator has the Result Type.
    DOT_PRODUCT_TYPE = "dot-product-type" {
        section: "SPIR-V 3.3.13; SPV_VALVE_mixed_float_dot_product",
        example: "
            OpCapability DotProduct
            OpCapability DotProductInputAll
            %dot = OpSDot %int %null_v2int %null_v3int
        ",
    }

    /// Both factors of a mixed-precision dot product have the length that the opcode names.
    ///
    /// `spirv-val` notices only when both are wrong.
    DOT_PRODUCT_LENGTH = "dot-product-length" {
        level: Strict,
        section: "SPV_VALVE_mixed_float_dot_product",
        example: "
            OpCapability DotProductFloat16AccFloat32VALVE
            OpExtension \"SPV_VALVE_mixed_float_dot_product\"
            %dot = OpFDot2MixAcc32VALVE %float %null_v2half %null_v3half %float_1
        ",
    }

    /// A dot product needs the capability for its kind of input.
    ///
    /// Packed integers need `DotProductInput4x8BitPacked`, vectors of four bytes `DotProductInput4x8Bit`, and any other
    /// integer vectors `DotProductInputAll`. Each mixed-precision form has a capability too.
    DOT_PRODUCT_CAPABILITY = "dot-product-capability" {
        section: "SPIR-V 3.2.30; SPV_VALVE_mixed_float_dot_product",
        example: "
            OpCapability DotProduct
            %dot = OpSDot %int %null_v2int %null_v2int
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

const SIGNED: Slot = any(want("an integer vector or a 32-bit integer", |value| is_factor(value.ty())));
const UNSIGNED: Slot = any(want("an unsigned integer vector or a 32-bit integer", |value| {
    is_factor(value.ty()) && (value.ty().is_int() || value.ty().component().is_unsigned())
}));
const FLOAT16: Want = want("a 16-bit float scalar", |value| value.ty().is_float_of(16));
const HALVES: Slot = any(want("a vector of 16-bit floats", |value| is_floats(value.ty(), 16)));
const BYTES: Slot = any(want("a vector of 8-bit floats", |value| is_floats(value.ty(), 8)));

#[rustfmt::skip]
pub static SIGNATURES: &[Signature] = &[
    signature(&DOT_PRODUCT_TYPE, &[op::SDot], INT, &[SIGNED, SIGNED]).then(check_integers),
    signature(&DOT_PRODUCT_TYPE, &[op::SUDot], INT, &[SIGNED, UNSIGNED]).then(check_integers),
    signature(&DOT_PRODUCT_TYPE, &[op::UDot], UINT, &[UNSIGNED, UNSIGNED]).then(check_integers),
    signature(&DOT_PRODUCT_TYPE, &[op::SDotAccSat], INT, &[SIGNED, SIGNED, AS_RESULT]).then(check_integers),
    signature(&DOT_PRODUCT_TYPE, &[op::SUDotAccSat], INT, &[SIGNED, UNSIGNED, AS_RESULT]).then(check_integers),
    signature(&DOT_PRODUCT_TYPE, &[op::UDotAccSat], UINT, &[UNSIGNED, UNSIGNED, AS_RESULT]).then(check_integers),
    signature(&DOT_PRODUCT_TYPE, &[op::FDot2MixAcc32VALVE], FLOAT32, &[HALVES, HALVES, AS_RESULT]).then(check_halves),
    signature(&DOT_PRODUCT_TYPE, &[op::FDot2MixAcc16VALVE], FLOAT16, &[HALVES, HALVES, AS_RESULT]).then(check_halves),
    signature(&DOT_PRODUCT_TYPE, &[op::FDot4MixAcc32VALVE], FLOAT32, &[BYTES, BYTES, AS_RESULT])
        .then(|it| check_lengths(it, 4)),
];

fn is_factor(ty: Type<'_>) -> bool {
    ty.is_int_of(32) || (ty.is_vector() && ty.component().is_int())
}

fn is_floats(ty: Type<'_>, width: u32) -> bool {
    ty.is_vector() && ty.component().is_float_of(width)
}

fn check_lengths(it: Operation<'_, '_>, count: u64) -> Check {
    let fits = [0, 1].map(|index| may_equal(it.ty(index).count(), Some(count)));
    let it = if fits.contains(&true) { it.under(&DOT_PRODUCT_LENGTH) } else { it };
    (0..2).try_for_each(|index| it.demand(fits[index], index, || format!("have {count} components")))
}

fn check_capability(it: Operation<'_, '_>, any_of: &[Capability]) -> Check {
    let (op, factor) = (it.op, it.ty(0));
    require!(
        it.cx.has_any(any_of),
        DOT_PRODUCT_CAPABILITY,
        it.inst,
        "{op} of {} needs the capability {}",
        it.name(factor),
        one_of(any_of)
    );
    Ok(())
}

fn check_integers(it: Operation<'_, '_>) -> Check {
    let (left, right) = (it.ty(0), it.ty(1));
    let is_alike = left.is_vector() == right.is_vector() && may_equal(left.count(), right.count());
    it.demand(is_alike, 1, || format!("have as many components as {}", it.name(left)))?;
    it.has_width_of(1, left)?;
    let width = if left.is_vector() { left.width() } else { 8 };
    it.require(it.result.width() >= width, || {
        format!("the result {} is narrower than the factors' {width}-bit components", it.name(it.result))
    })?;
    if left.is_vector() {
        let is_four_bytes = left.count() == Some(4) && width == 8;
        return check_capability(it, &[C::DotProductInput4x8Bit, C::DotProductInputAll][usize::from(!is_four_bytes)..]);
    }
    let format = if matches!(it.op, op::SDot | op::UDot | op::SUDot) { 2 } else { 3 };
    it.require(!it.words_from(format).is_empty(), || "scalar factors need a Packed Vector Format".to_owned())?;
    check_capability(it, &[C::DotProductInput4x8BitPacked])
}

fn check_halves(it: Operation<'_, '_>) -> Check {
    it.cx.check(check_lengths(it, 2));
    let half = it.ty(0).component();
    it.demand(it.ty(1).component() == half, 1, || format!("be made of {}", it.name(half)))?;
    let is_narrow = it.op == op::FDot2MixAcc16VALVE;
    if is_narrow {
        it.gives(half)?;
    }
    let needed = match half.encoding() {
        Some(_) => C::DotProductBFloat16AccVALVE,
        None if is_narrow => C::DotProductFloat16AccFloat16VALVE,
        None => C::DotProductFloat16AccFloat32VALVE,
    };
    check_capability(it, &[needed])
}
