//! Which instructions may name a type, a function, a decoration group or something non-semantic.

use crate::spirv::prelude::*;

rules! {
    /// An operand must be a value, unless the instruction takes something else there.
    ///
    /// Types are operands only of other types, of annotations and debug information, and of a few instructions such as
    /// the untyped access chains. Labels, and other ids that have no type, are not values either.
    OPERAND_NOT_A_VALUE = "operand-not-a-value" {
        section: "SPIR-V 2.16.1",
        example: "%sum = OpIAdd %uint %uint %uint_1",
    }

    /// A function is named only to call, enqueue, describe or take the address of it.
    ///
    /// The result of `OpFunction` is not a value of its Result Type. `OpFunctionCall` gives that.
    FUNCTION_AS_VALUE = "function-as-value" {
        section: "SPIR-V 2.16.1",
        example: "
            %fn_uint = OpTypeFunction %uint
            %one = OpFunction %uint None %fn_uint
            %body = OpLabel
            OpReturnValue %uint_1
            OpFunctionEnd
            %sum = OpIAdd %uint %one %uint_1
        ",
    }

    /// Only non-semantic instructions may use the result of one.
    ///
    /// A consumer may drop every instruction of a `NonSemantic.` set, so nothing else can depend on them.
    NON_SEMANTIC_OPERAND = "non-semantic-operand" {
        section: "SPV_KHR_non_semantic_info",
        example: "
            %notes = OpExtInstImport \"NonSemantic.Notes\"
            %note = OpExtInst %void %notes 1
            %text = OpExtInst %uint %glsl UMin %note %uint_1
        ",
    }

    /// `OpExtInstWithForwardRefsKHR` is for non-semantic instructions that refer ahead.
    ///
    /// Use `OpExtInst` where every operand is already defined.
    FORWARD_REFS_UNNEEDED = "ext-inst-forward-refs" {
        section: "SPV_KHR_relaxed_extended_instruction",
        example: "
            OpExtension \"SPV_KHR_relaxed_extended_instruction\"
            %notes = OpExtInstImport \"NonSemantic.Notes\"
            %note = OpExtInstWithForwardRefsKHR %void %notes 1 %uint_1
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[(On::Ops(&[op::ExtInstWithForwardRefsKHR]), check_forward_refs)],
    whole_module: &[],
};

fn is_extended(inst: InstRef<'_>) -> bool {
    matches!(inst.op(), op::ExtInst | op::ExtInstWithForwardRefsKHR)
}

pub fn is_non_semantic_inst(inst: InstRef<'_>) -> bool {
    is_extended(inst) && is_non_semantic(inst.arg(0))
}

/// Whether the instruction only describes its operands, which may then be anything.
fn is_description(inst: InstRef<'_>) -> bool {
    let is_debug_info =
        || matches!(ExtSet::imported_by(inst.arg(0)), Some(ExtSet::OpenClDebugInfo | ExtSet::DebugInfo));
    match inst.role() {
        Role::Debug => true,
        Role::Annotation => inst.op() != op::DecorationGroup,
        _ => is_extended(inst) && (is_non_semantic(inst.arg(0)) || is_debug_info()),
    }
}

/// Whether the instruction computes something from a type operand.
fn takes_type(inst: InstRef<'_>) -> bool {
    matches!(
        if inst.op() == op::SpecConstantOp { Op(inst.word(0)) } else { inst.op() },
        op::Function
            | op::UntypedVariableKHR
            | op::UntypedAccessChainKHR
            | op::UntypedInBoundsAccessChainKHR
            | op::UntypedPtrAccessChainKHR
            | op::UntypedInBoundsPtrAccessChainKHR
            | op::UntypedArrayLengthKHR
            | op::UntypedImageTexelPointerEXT
            | op::BufferPointerEXT
            | op::CooperativeMatrixLengthKHR
            | op::CooperativeMatrixLengthNV
            | op::SizeOf
            | op::ConstantSizeOfEXT
            | op::AsmINTEL
            | op::AbortKHR
    )
}

/// Whether the instruction has, or is, an operand without a type: a label, a string, an import or an alias scope.
fn deals_in_typeless(inst: InstRef<'_>) -> bool {
    matches!(
        inst.op(),
        op::Branch
            | op::BranchConditional
            | op::Switch
            | op::SelectionMerge
            | op::LoopMerge
            | op::Phi
            | op::ExtInst
            | op::ExtInstWithForwardRefsKHR
            | op::ExtInstImport
            | op::AliasScopeDeclINTEL
            | op::AliasScopeListDeclINTEL
    ) || takes_type(inst)
        || is_description(inst)
}

fn takes_function(inst: InstRef<'_>) -> bool {
    matches!(
        inst.op(),
        op::FunctionCall
            | op::EntryPoint
            | op::ConditionalEntryPointINTEL
            | op::ExecutionMode
            | op::ExecutionModeId
            | op::ConstantFunctionPointerINTEL
            | op::EnqueueKernel
            | op::GetKernelLocalSizeForSubgroupCount
            | op::GetKernelMaxNumSubgroups
            | op::GetKernelNDrangeMaxSubGroupSize
            | op::GetKernelNDrangeSubGroupCount
            | op::GetKernelPreferredWorkGroupSizeMultiple
            | op::GetKernelWorkGroupSize
            | op::CooperativeMatrixLoadTensorNV
            | op::CooperativeMatrixPerElementOpEXT
            | op::CooperativeMatrixReduceEXT
    ) || (is_description(inst) && inst.op() != op::Source)
}

#[inline(never)]
pub fn check(cx: &Context<'_>) {
    for used in cx.rare_uses() {
        let (user, def) = (cx.module.inst(used.user), cx.module.inst(used.def));
        if cx.is_sound(user) && cx.is_sound(def) {
            cx.check(check_operand(cx, user, def).map_err(|finding| finding.related(def, "defined here").poisons()));
        }
    }
}

fn check_operand<'m>(cx: &Context<'m>, user: InstRef<'m>, def: InstRef<'m>) -> Check {
    let (rule, what) = match def.role() {
        Role::Function if !takes_function(user) => (&FUNCTION_AS_VALUE, "a function"),
        // What may be defined later is checked by its user's own rules.
        _ if def.handle() >= user.handle() => return Ok(()),
        Role::Type if user.role() == Role::Type || is_description(user) || takes_type(user) => return Ok(()),
        Role::Type if user.op() == op::TypeStructContinuedINTEL => return Ok(()),
        Role::Type => (&OPERAND_NOT_A_VALUE, "a type"),
        _ if def.type_id().is_none() && !deals_in_typeless(user) && !deals_in_typeless(def) => {
            (&OPERAND_NOT_A_VALUE, "not a value")
        }
        _ if is_non_semantic_inst(def) && !is_non_semantic_inst(user) => (&NON_SEMANTIC_OPERAND, "non-semantic"),
        _ => return Ok(()),
    };
    Err(error(rule, user, format!("{} cannot use {}, which is {what}", user.op(), cx.name(def))))
}

fn check_forward_refs<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    require!(
        is_non_semantic_inst(inst),
        FORWARD_REFS_UNNEEDED,
        inst,
        "only a non-semantic instruction may refer ahead, and {} is not a non-semantic set",
        cx.name(inst.id(0))
    );
    if inst.ids_from(2).any(|id| cx.def(id).handle() >= inst.handle()) {
        return Ok(());
    }
    Err(error(&FORWARD_REFS_UNNEEDED, inst, "no operand of this instruction is defined later").help("use OpExtInst"))
}
