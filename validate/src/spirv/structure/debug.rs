//! The core debug instructions, and the words of literal numbers.

use super::annotations::check_member;
use crate::spirv::prelude::*;

rules! {
    /// A debug instruction must refer to the right thing.
    ///
    /// The file of an `OpLine` is an `OpString`, and an `OpSourceContinued` directly follows the source that it
    /// continues.
    DEBUG_REFERENCE = "debug-reference" {
        section: "SPIR-V 3.3.2",
        example: "OpLine %uint_1 10 0",
    }

    /// The unused high bits of a literal number are zero, or copies of the sign.
    ///
    /// A literal narrower than its words is sign-extended if its type is a signed integer, and padded with zeros
    /// otherwise. So -1 as a signed 16-bit integer is 0xFFFFFFFF, and 65535 as an unsigned one is 0x0000FFFF.
    LITERAL_HIGH_BITS = "literal-high-bits" {
        section: "SPIR-V 2.2.1",
        example: "%minus_one = OpConstant %short !65535",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::MemberName]), |cx, inst| check_member(cx, inst, 0)),
        (On::Ops(&[op::Line]), check_line),
        (On::Ops(&[op::SourceContinued]), check_continuation),
        (On::Ops(&[op::Constant, op::SpecConstant, op::Switch]), check_literals),
    ],
    whole_module: &[],
};

fn check_line<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let file = inst.arg(0);
    require!(
        file.op() == op::String,
        DEBUG_REFERENCE,
        inst,
        "the file {} is an {}, not an OpString",
        cx.name(file),
        file.op()
    );
    Ok(())
}

fn check_continuation<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let before = cx.module.inst(Inst(inst.handle().0.wrapping_sub(1)));
    require!(
        matches!(before.op(), op::Source | op::SourceContinued),
        DEBUG_REFERENCE,
        inst,
        "OpSourceContinued must follow OpSource or another OpSourceContinued"
    );
    Ok(())
}

fn check_literals<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let ty = Type(literal_type(inst));
    let unused = ty.width().wrapping_neg() % 32;
    if unused == 0 {
        return Ok(());
    }
    let (first, words) = (if inst.op() == op::Switch { 2 } else { 0 }, ty.width().div_ceil(32) as usize);
    for &word in inst.operands_from(first + words - 1).iter().step_by(words + 1) {
        let expected =
            if ty.is_signed() { ((word << unused) as i32 >> unused) as u32 } else { word << unused >> unused };
        require!(
            word == expected,
            LITERAL_HIGH_BITS,
            inst,
            "in a literal of type {}, the word {word:#010x} must be {expected:#010x}",
            cx.name(ty)
        );
    }
    Ok(())
}
