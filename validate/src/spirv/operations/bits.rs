//! Shifts, bitwise logic and bit fields.

use super::signature::*;
use super::types::*;
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// A bit instruction works on integers that match its result.
    ///
    /// Operands have the result's number of components and, but for a shift amount or the base of `OpBitCount`, its
    /// width. The base of a bit-field instruction has exactly the Result Type, and its offset and count are integer
    /// scalars.
    BIT_TYPE = "bit-type" {
        section: "SPIR-V 3.3.14",
        example: "%mask = OpBitwiseAnd %uint %uint_1 %ulong_1",
    }

    /// In Vulkan, bit-field instructions work on 32-bit integers.
    ///
    /// This covers inserting, extracting, reversing and counting bits. The `maintenance9` feature lifts it; say that
    /// you have that with `--allow-vulkan-32-bit-bitwise`.
    BIT_FIELD_WIDTH = "bit-field-width" {
        section: "Vulkan, Runtime SPIR-V Validation",
        references: ["VUID-RuntimeSpirv-None-10824"],
        example: "
            ; --target-env vulkan1.3
            %ones = OpBitCount %uint %ulong_1
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

const SAME_SIZE: Slot = (INTS, Tie::CountAndWidth);

#[rustfmt::skip]
pub static SIGNATURES: &[Signature] = &[
    signature(&BIT_TYPE, &[op::Not, op::BitwiseAnd, op::BitwiseOr, op::BitwiseXor], INTS, &[SAME_SIZE; 2]),
    signature(&BIT_TYPE, &[op::ShiftLeftLogical, op::ShiftRightLogical, op::ShiftRightArithmetic],
        INTS, &[SAME_SIZE, (INTS, Tie::Count)]),
    signature(&BIT_TYPE, &[op::BitFieldInsert], ANYTHING, &[any(INTS), AS_RESULT, any(INT), any(INT)]).then(check_base),
    signature(&BIT_TYPE, &[op::BitFieldSExtract, op::BitFieldUExtract, op::BitReverse],
        ANYTHING, &[any(INTS), any(INT), any(INT)]).then(check_base),
    signature(&BIT_TYPE, &[op::BitCount], INTS, &[(INTS, Tie::Count)]).then(check_base),
];

fn check_base(it: Operation<'_, '_>) -> Check {
    let base = it.ty(0);
    if it.cx.is_vulkan() && base.width() != 32 && !it.cx.options.allow_vulkan_32_bit_bitwise {
        let message = format!("in Vulkan {} needs a 32-bit base, not a {}", it.op, it.name(base));
        let help = "with the maintenance9 feature, pass --allow-vulkan-32-bit-bitwise";
        it.cx.report(error(&BIT_FIELD_WIDTH, it.inst, message).help(help));
    }
    if it.op == op::BitCount { Ok(()) } else { it.gives(base) }
}
