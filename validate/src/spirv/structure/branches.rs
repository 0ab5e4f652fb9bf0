//! The operands of branches, merge instructions and phis, as far as each can be judged alone.

use rustc_hash::FxHashMap;

use crate::spirv::operations::types::selects_pointers;
use crate::spirv::prelude::*;

rules! {
    /// A conditional branch tests a Boolean, and a switch an integer.
    ///
    /// Both are scalars. A conditional branch has a weight for each of its targets or for neither.
    BRANCH_OPERAND = "branch-operand" {
        section: "SPIR-V 3.3.17",
        example: "
            OpSelectionMerge %merge None
            OpBranchConditional %uint_1 %then %merge
            %then = OpLabel
            OpBranch %merge
            %merge = OpLabel
        ",
    }

    /// The two targets of a conditional branch must differ.
    ///
    /// This holds from SPIR-V 1.6 on, and in any version under the execution mode `MaximallyReconvergesKHR`. Use
    /// `OpBranch` instead.
    BRANCH_SAME_TARGETS = "branch-same-targets" {
        section: "SPIR-V 3.3.17; SPV_KHR_maximal_reconvergence",
        example: "
            OpBranchConditional %true %next %next
            %next = OpLabel
        ",
    }

    /// The cases of a switch must have different values.
    ///
    /// Otherwise it is not defined which block runs, and neither LLVM IR nor DXIL can hold the switch.
    SWITCH_CASE_REPEATED = "switch-case-repeated" {
        level: Strict,
        section: "SPIR-V 3.3.17",
        example: "
            OpSelectionMerge %merge None
            OpSwitch %uint_1 %merge 7 %case 7 %merge
            %case = OpLabel
            OpBranch %merge
            %merge = OpLabel
        ",
    }

    /// A loop's controls must not contradict each other.
    ///
    /// `DontUnroll` excludes `Unroll`, `PeelCount` and `PartialCount`, and an `IterationMultiple` is not zero.
    LOOP_CONTROL = "loop-control" {
        section: "SPIR-V 3.2.22",
        example: "
            OpBranch %loop
            %loop = OpLabel
            OpLoopMerge %done %loop Unroll|DontUnroll
            OpBranchConditional %true %loop %done
            %done = OpLabel
        ",
    }

    /// A phi's values all have its type, which must be one that control flow can choose.
    ///
    /// That excludes void and sampled images, and in a shader images and samplers. Under logical addressing a pointer
    /// needs the capability `VariablePointersStorageBuffer` or `VariablePointers`.
    PHI_TYPE = "phi-type" {
        section: "SPIR-V 2.16.1, 3.3.17",
        example: "
            OpBranch %next
            %next = OpLabel
            %value = OpPhi %float %uint_1 %entry
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::BranchConditional]), check_condition),
        (On::Ops(&[op::BranchConditional]), check_targets_differ),
        (On::Ops(&[op::Switch]), check_selector),
        (On::Ops(&[op::Switch]), check_cases_differ),
        (On::Ops(&[op::LoopMerge]), check_loop_control),
        (On::Ops(&[op::Phi]), check_phi),
    ],
    whole_module: &[],
};

fn check_tested<'m>(cx: &Context<'m>, inst: InstRef<'m>, is_right: bool, wanted: &str) -> Check {
    let value = inst.arg(0);
    require!(
        is_right,
        BRANCH_OPERAND,
        inst,
        "{} tests {wanted}, but {} has type {}",
        inst.op(),
        cx.name(value),
        cx.name(value.ty())
    );
    Ok(())
}

fn check_condition<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let weights = inst.operands_from(3).len();
    require!(matches!(weights, 0 | 2), BRANCH_OPERAND, inst, "a conditional branch has 0 or 2 weights, not {weights}");
    check_tested(cx, inst, inst.arg_ty(0).is_bool(), "a Boolean scalar")
}

fn check_selector<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    check_tested(cx, inst, inst.arg_ty(0).is_int(), "an integer scalar")
}

fn check_cases_differ<'m>(_: &Context<'m>, inst: InstRef<'m>) -> Check {
    let words = inst.arg_ty(0).width().div_ceil(u32::BITS) as usize;
    let values = inst.operands_from(2).chunks_exact(words + 1).map(|case| &case[..words]);
    if !may_repeat(values.clone()) {
        return Ok(());
    }
    let mut first_cases = FxHashMap::default();
    for (case, value) in values.enumerate() {
        let first = *first_cases.entry(value).or_insert(case);
        require!(first == case, SWITCH_CASE_REPEATED, inst, "cases {} and {} have the same value", first + 1, case + 1);
    }
    Ok(())
}

fn check_targets_differ<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    if inst.id(1) != inst.id(2) {
        return Ok(());
    }
    let refuse = |when: &str| {
        let message = format!("both targets are {}, which is not allowed {when}", cx.name(inst.id(1)));
        Err(error(&BRANCH_SAME_TARGETS, inst, message).help("use OpBranch"))
    };
    if cx.version >= Version::V1_6 {
        return refuse("from SPIR-V 1.6 on");
    }
    cx.for_entry_points(inst, |entry| match entry.has_mode(ExecutionMode::MaximallyReconvergesKHR) {
        true => refuse("under maximal reconvergence"),
        false => Ok(()),
    })
}

fn check_loop_control<'m>(_: &Context<'m>, inst: InstRef<'m>) -> Check {
    use LoopControl as Control;
    let control = Control(inst.word(2));
    let unrolling = Control(control.0 & (Control::Unroll.0 | Control::PeelCount.0 | Control::PartialCount.0));
    require!(
        !control.has(Control::DontUnroll) || unrolling.0 == 0,
        LOOP_CONTROL,
        inst,
        "DontUnroll contradicts {unrolling}"
    );
    let earlier_parameters =
        control.0 & (Control::DependencyLength.0 | Control::MinIterations.0 | Control::MaxIterations.0);
    let multiple = inst.word(3 + earlier_parameters.count_ones() as usize);
    require!(
        !control.has(Control::IterationMultiple) || multiple != 0,
        LOOP_CONTROL,
        inst,
        "IterationMultiple must not be 0"
    );
    Ok(())
}

fn check_phi<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let ty = inst.ty();
    let has_handles = || cx.options.before_hlsl_legalization || cx.has(Capability::BindlessTextureNV);
    let is_allowed = match ty.op() {
        op::TypeVoid => false,
        op::TypeSampledImage => has_handles(),
        op::TypeImage | op::TypeSampler => has_handles() || !cx.has(Capability::Shader),
        _ => true,
    };
    require!(is_allowed, PHI_TYPE, inst, "a phi cannot have the {} {}", ty.op(), cx.name(ty));
    require!(
        !ty.is_pointer() || selects_pointers(cx),
        PHI_TYPE,
        inst,
        "under logical addressing a phi of pointers needs VariablePointersStorageBuffer or VariablePointers"
    );
    let Some(value) = inst.ids_from(0).step_by(2).map(|id| cx.def(id)).find(|value| value.type_id() != ty.id()) else {
        return Ok(());
    };
    let message = format!("the phi has type {}, but {} has type {}", cx.name(ty), cx.name(value), cx.name(value.ty()));
    Err(error(&PHI_TYPE, inst, message).related(value, "defined here"))
}
