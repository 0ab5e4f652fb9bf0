//! `FPFastMathDefault`, and the older ways of saying the same that it replaces.

use rustc_hash::FxHashSet;

use super::modes::mode_of;
use super::sound_entry_points;
use crate::spirv::prelude::*;

rules! {
    /// `FPFastMathDefault` takes a floating-point scalar type and a constant mask of fast-math flags.
    ///
    /// The mask is a 32-bit integer that cannot be specialised. It spells out its flags instead of using `Fast`, and
    /// has `AllowTransform` only together with `AllowContract` and `AllowReassoc`.
    FAST_MATH_DEFAULT_OPERANDS = "fast-math-default-operands" {
        section: "SPV_KHR_float_controls2",
        example: "
            OpCapability FloatControls2
            OpExtension \"SPV_KHR_float_controls2\"
            OpExecutionModeId %main FPFastMathDefault %uint %uint_0
        ",
    }

    /// An entry point with `FPFastMathDefault` does not use what that mode replaces.
    ///
    /// Those are the modes `ContractionOff` and `SignedZeroInfNanPreserve`, the `NoContraction` decoration and the
    /// `Fast` flag of `FPFastMathMode`. Say the same with the single flags.
    FAST_MATH_DEFAULT_CONFLICT = "fast-math-default-conflict" {
        section: "SPV_KHR_float_controls2",
        example: "
            OpCapability FloatControls2
            OpExtension \"SPV_KHR_float_controls2\"
            OpExecutionModeId %main FPFastMathDefault %float %uint_0
            OpDecorate %sum NoContraction
            %sum = OpFAdd %float %float_1 %float_2
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[(On::Ops(&[op::ExecutionModeId]), check_operands)],
    whole_module: &[check_conflicts],
};

/// The bits above `AllowTransform`.
const RESERVED_FLAGS: u32 = !(FPFastMathMode::AllowTransform.0 * 2 - 1);

fn check_operands<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    if mode_of(inst) != ExecutionMode::FPFastMathDefault {
        return Ok(());
    }
    let (ty, mask) = (Type(inst.arg(2)), inst.arg(3));
    require!(
        ty.is_float(),
        FAST_MATH_DEFAULT_OPERANDS,
        inst,
        "the Target Type must be a float scalar type, not {}",
        cx.name(ty)
    );
    let Some(flags) = mask.constant_bits().filter(|_| mask.ty().is_int_of(32)).map(|bits| FPFastMathMode(bits as u32))
    else {
        let message = format!("the flags must be a 32-bit integer OpConstant, and {} is not", cx.name(mask));
        return Err(error(&FAST_MATH_DEFAULT_OPERANDS, inst, message));
    };
    let reserved = flags.0 & RESERVED_FLAGS;
    require!(reserved == 0, FAST_MATH_DEFAULT_OPERANDS, inst, "the bits {reserved:#x} are no fast-math flags");
    require!(
        !flags.has(FPFastMathMode::Fast),
        FAST_MATH_DEFAULT_OPERANDS,
        inst,
        "the default flags cannot include Fast"
    );
    require!(
        !flags.has(FPFastMathMode::AllowTransform)
            || (flags.has(FPFastMathMode::AllowContract) && flags.has(FPFastMathMode::AllowReassoc)),
        FAST_MATH_DEFAULT_OPERANDS,
        inst,
        "AllowTransform needs both AllowContract and AllowReassoc"
    );
    Ok(())
}

fn check_conflicts(cx: &Context<'_>) {
    let mut has_default = false;
    for entry in sound_entry_points(cx) {
        let Some(default) = entry.mode(ExecutionMode::FPFastMathDefault) else { continue };
        has_default = true;
        for older in [ExecutionMode::ContractionOff, ExecutionMode::SignedZeroInfNanPreserve] {
            if let Some(inst) = entry.mode(older) {
                let message = format!("{older} cannot go with FPFastMathDefault");
                cx.check_once(Err(error(&FAST_MATH_DEFAULT_CONFLICT, inst, message).related(default, "the default")));
            }
        }
    }
    if !has_default {
        return;
    }
    let mut seen = FxHashSet::default();
    for decorated in cx.decorations.all().filter(|decorated| decorated.applier.op() == op::Decorate) {
        match decorated.kind {
            Decoration::NoContraction => cx.check(check_reach(cx, decorated, "NoContraction", &mut seen)),
            Decoration::FPFastMathMode if FPFastMathMode(decorated.value()).has(FPFastMathMode::Fast) => {
                cx.check(check_reach(cx, decorated, "the Fast flag", &mut seen))
            }
            _ => continue,
        };
    }
}

/// Follows a decorated constant to the functions that use it.
fn check_reach<'m>(cx: &Context<'m>, decorated: Decorated<'m>, what: &str, seen: &mut FxHashSet<Inst>) -> Check {
    let mut pending = vec![cx.def(decorated.target).handle()];
    while let Some(inst) = pending.pop() {
        if !seen.insert(inst) {
            continue;
        }
        if cx.functions.function_of(inst).is_none() {
            pending.extend(cx.uses_of(inst).map(|used| used.user));
        }
        cx.for_entry_points(cx.module.inst(inst), |entry| {
            let Some(default) = entry.mode(ExecutionMode::FPFastMathDefault) else { return Ok(()) };
            let message =
                format!("{} cannot have {what} in an entry point with FPFastMathDefault", cx.name(decorated.target));
            Err(error(&FAST_MATH_DEFAULT_CONFLICT, decorated.inst, message).related(default, "the default"))
        })?;
    }
    Ok(())
}
