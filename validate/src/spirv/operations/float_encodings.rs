//! The operations that work only on IEEE 754 floats.

use super::logical::FLOAT_TESTS;
use crate::spirv::prelude::*;

rules! {
    /// Most operations do not take bfloat16, 8-bit or microscaling floats.
    ///
    /// These types are for storage, conversion and matrix multiplication; convert to a 32-bit float to compute. For
    /// bfloat16, the capability `BFloat16ArithmeticINTEL` allows arithmetic and comparisons, `AtomicBFloat16AddINTEL`,
    /// `AtomicBFloat16MinMaxINTEL` and `AtomicBFloat16LoadStoreINTEL` allow scalar atomics, and `BFloat16DotProductKHR`
    /// allows `OpDot`.
    FLOAT_ENCODING = "float-encoding-unsupported" {
        section: "SPV_KHR_bfloat16; SPV_EXT_float8; SPV_INTEL_bfloat16_arithmetic; SPV_INTEL_16bit_atomics",
        example: "
            OpCapability BFloat16TypeKHR
            OpExtension \"SPV_KHR_bfloat16\"
            %brain = OpTypeFloat 16 BFloat16KHR
            %sum = OpFAdd %brain %null_brain %null_brain
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[check] };

#[rustfmt::skip]
const ARITHMETIC: &[Op] = &[
    op::FNegate, op::FAdd, op::FSub, op::FMul, op::FDiv, op::FRem, op::FMod, op::FmaKHR, op::VectorTimesScalar,
    op::MatrixTimesScalar, op::VectorTimesMatrix, op::MatrixTimesVector, op::MatrixTimesMatrix, op::OuterProduct,
];

#[rustfmt::skip]
const ACROSS_INVOCATIONS: &[Op] = &[
    op::GroupNonUniformBroadcast, op::GroupNonUniformBroadcastFirst, op::GroupNonUniformQuadBroadcast,
    op::GroupNonUniformQuadSwap, op::GroupNonUniformRotateKHR, op::GroupNonUniformShuffle,
    op::GroupNonUniformShuffleDown,
    op::GroupNonUniformShuffleUp, op::GroupNonUniformShuffleXor, op::GroupNonUniformFAdd, op::GroupNonUniformFMin,
    op::GroupNonUniformFMul,
];

/// Whether this is a scalar type of the Open Compute Project's microscaling formats.
pub fn is_microscaling(ty: Type<'_>) -> bool {
    ty.encoding().is_some_and(|encoding| {
        !matches!(encoding, FPEncoding::BFloat16KHR | FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT)
    })
}

fn check(cx: &Context<'_>) {
    if cx.contents().anywhere.any(Holds::BFLOAT16 | Holds::SMALL_FLOAT) {
        for inst in cx.module.insts().filter(|&inst| cx.is_sound(inst)) {
            cx.check(check_instruction(cx, inst));
        }
    }
}

fn check_instruction<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let result = inst.ty();
    let (ty, bfloat16_needs) = match inst.op() {
        op if ARITHMETIC.contains(&op) => (result, Some(Capability::BFloat16ArithmeticINTEL)),
        op if FLOAT_TESTS.contains(&op) => (inst.arg_ty(0), Some(Capability::BFloat16ArithmeticINTEL)),
        op if ACROSS_INVOCATIONS.contains(&op) || (op::DPdx..=op::FwidthCoarse).contains(&op) => (result, None),
        op::GroupNonUniformAllEqual => (inst.arg_ty(1), None),
        op::Dot if result.encoding() != Some(FPEncoding::BFloat16KHR) => (result, None),
        op::AtomicFAddEXT | op::AtomicFMinEXT | op::AtomicFMaxEXT | op::AtomicExchange if result.is_vector() => {
            (result, None)
        }
        op::AtomicFAddEXT => (result, Some(Capability::AtomicBFloat16AddINTEL)),
        op::AtomicFMinEXT | op::AtomicFMaxEXT => (result, Some(Capability::AtomicBFloat16MinMaxINTEL)),
        op::AtomicLoad | op::AtomicExchange => (result, Some(Capability::AtomicBFloat16LoadStoreINTEL)),
        op::AtomicStore if is_microscaling(inst.arg_ty(3)) => (inst.arg_ty(3), None),
        op::CooperativeMatrixMulAddNV => {
            let encoded = (0..3).map(|index| inst.arg_ty(index)).find(|ty| ty.scalar().encoding().is_some());
            (encoded.unwrap_or(result), None)
        }
        _ => return Ok(()),
    };
    let Some(encoding) = ty.scalar().encoding() else { return Ok(()) };
    let help = match bfloat16_needs.filter(|_| encoding == FPEncoding::BFloat16KHR) {
        Some(capability) if cx.has(capability) => return Ok(()),
        Some(capability) => format!("convert with OpFConvert first, or declare the capability {capability}"),
        None => "convert with OpFConvert first".to_owned(),
    };
    Err(error(&FLOAT_ENCODING, inst, format!("{} does not work on {encoding} floats", inst.op())).help(help))
}
