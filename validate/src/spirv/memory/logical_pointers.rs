//! Which instructions may make and take a pointer under logical addressing.

use super::{allows_variable_pointers, is_strictly_logical, variable_pointer_help, variable_pointers};
use crate::spirv::prelude::*;
use crate::spirv::use_kinds::takes_any_pointer;

rules! {
    /// Under logical addressing, only some instructions can give a pointer.
    ///
    /// A pointer comes from a variable, a parameter, an access chain or a copy, so that the compiler always knows what
    /// it points into. With a variable pointers capability, `OpSelect`, `OpPhi`, `OpLoad`, `OpPtrAccessChain`,
    /// `OpConstantNull` and functions can give `StorageBuffer` or `Workgroup` pointers too. There are no casts.
    LOGICAL_POINTER_RESULT = "logical-pointer-result" {
        section: "SPIR-V 2.16.1",
        example: "%none = OpConstantNull %_ptr_Private_uint",
    }

    /// Under logical addressing, only some instructions can take a pointer.
    ///
    /// They are those that access memory, index it or pass it to a function. A pointer cannot be put in a composite or
    /// converted; only a variable pointer can be selected, compared or returned.
    LOGICAL_POINTER_OPERAND = "logical-pointer-operand" {
        section: "SPIR-V 2.16.1",
        example: "
            %holder = OpTypeStruct %_ptr_Private_uint
            %cell = OpVariable %_ptr_Private_uint Private
            %held = OpCompositeConstruct %holder %cell
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[check_module] };

#[derive(Clone, Copy, PartialEq, Eq)]
enum Allowed {
    Always,
    ForVariablePointers,
    Never,
}

#[inline]
fn as_result(op: Op) -> Allowed {
    match op {
        op::Variable
        | op::UntypedVariableKHR
        | op::FunctionParameter
        | op::CopyObject
        | op::AccessChain
        | op::InBoundsAccessChain
        | op::UntypedAccessChainKHR
        | op::UntypedInBoundsAccessChainKHR
        | op::RawAccessChainNV
        | op::ImageTexelPointer
        | op::UntypedImageTexelPointerEXT
        | op::BufferPointerEXT
        | op::AllocateNodePayloadsAMDX
        | op::ConstantFunctionPointerINTEL
        | op::Undef => Allowed::Always,
        op::Select
        | op::Phi
        | op::Load
        | op::ConstantNull
        | op::Function
        | op::FunctionCall
        | op::PtrAccessChain
        | op::UntypedPtrAccessChainKHR => Allowed::ForVariablePointers,
        _ => Allowed::Never,
    }
}

#[rustfmt::skip]
const POINTER_USERS: &[Op] = &[
    op::CopyObject, op::CopyMemory, op::CopyMemorySized, op::ArrayLength, op::UntypedArrayLengthKHR,
    op::InBoundsAccessChain, op::UntypedAccessChainKHR, op::UntypedInBoundsAccessChainKHR, op::RawAccessChainNV,
    op::ImageTexelPointer, op::UntypedImageTexelPointerEXT, op::BufferPointerEXT,
    op::DecorateId, op::DecorateString, op::GroupDecorate, op::GraphEntryPointARM,
    op::TraceRayKHR, op::TraceMotionNV, op::TraceRayMotionNV, op::ExecuteCallableKHR, op::EmitMeshTasksEXT,
    op::EnqueueNodePayloadsAMDX, op::NodePayloadArrayLengthAMDX, op::IsNodePayloadValidAMDX,
    op::FinishWritingNodePayloadAMDX,
];

/// The starts of the names of whole families that take pointers.
const POINTER_FAMILIES: &[&str] = &[
    "OpAtomic",
    "OpRayQuery",
    "OpHitObject",
    "OpReorderThread",
    "OpCooperativeMatrixLoad",
    "OpCooperativeMatrixStore",
    "OpCooperativeVector",
    "OpPredicated",
];

#[inline]
fn as_operand(op: Op) -> Allowed {
    let is_in_family = |name: &str| POINTER_FAMILIES.iter().any(|start| name.starts_with(start));
    match op {
        _ if takes_any_pointer(op) => Allowed::Always,
        op::Select
        | op::Phi
        | op::ReturnValue
        | op::Variable
        | op::PtrAccessChain
        | op::UntypedPtrAccessChainKHR
        | op::PtrEqual
        | op::PtrNotEqual
        | op::PtrDiff => Allowed::ForVariablePointers,
        _ if POINTER_USERS.contains(&op) || op.name().is_some_and(is_in_family) => Allowed::Always,
        _ => Allowed::Never,
    }
}

/// The class of a value that is a pointer, but not a buffer address.
#[inline]
pub fn logical_class(value: InstRef<'_>) -> Option<StorageClass> {
    value.ty().storage_class().filter(|&class| class != StorageClass::PhysicalStorageBuffer)
}

/// Checks where the pointer that an access goes through comes from. `--relax-logical-pointer` does not lift this.
#[inline]
pub fn check_origin<'m>(cx: &Context<'m>, inst: InstRef<'m>, index: usize) -> Check {
    let pointer = inst.arg(index);
    let allowed = as_result(pointer.op());
    let is_memory = !matches!(pointer.op(), op::Undef | op::Function | op::ConstantFunctionPointerINTEL);
    if (allowed == Allowed::Always && is_memory) || cx.addressing != Some(AddressingModel::Logical) {
        return Ok(());
    }
    let is_variable = allowed == Allowed::ForVariablePointers && cx.has(Capability::VariablePointersStorageBuffer);
    // Otherwise the pointer's own instruction gets the report.
    let is_reported_there = is_strictly_logical(cx) && logical_class(pointer).is_some();
    if is_memory && (is_variable || is_reported_there) {
        return Ok(());
    }
    let message = format!("{} cannot go through a pointer from {} under logical addressing", inst.op(), pointer.op());
    Err(error(&LOGICAL_POINTER_RESULT, inst, message).related(pointer, "the pointer"))
}

/// A finding unless `inst` may give or take a pointer to `class`.
#[inline]
fn judge(cx: &Context<'_>, inst: InstRef<'_>, class: StorageClass, allowed: Allowed, is_result: bool) -> Check {
    if allowed == Allowed::Always || (allowed == Allowed::ForVariablePointers && allows_variable_pointers(cx, class)) {
        return Ok(());
    }
    Err(refusal(inst, class, allowed, is_result))
}

#[cold]
fn refusal(inst: InstRef<'_>, class: StorageClass, allowed: Allowed, is_result: bool) -> Finding {
    let (rule, verb) = if is_result { (&LOGICAL_POINTER_RESULT, "give") } else { (&LOGICAL_POINTER_OPERAND, "take") };
    let finding =
        error(rule, inst, format!("{} cannot {verb} a pointer to {class} under logical addressing", inst.op()));
    if allowed == Allowed::Never { finding } else { finding.help(variable_pointer_help(class)) }
}

fn check_result(cx: &Context<'_>, inst: InstRef<'_>) -> Check {
    logical_class(inst).map_or(Ok(()), |class| judge(cx, inst, class, as_result(inst.op()), true))
}

fn check_module(cx: &Context<'_>) {
    if !is_strictly_logical(cx) {
        return;
    }
    let (mut has_variable_pointers, mut is_clean) = (false, true);
    for inst in cx.pointers() {
        let Some(class) = logical_class(inst) else { continue };
        has_variable_pointers |= variable_pointers::is_chosen_at_run_time(inst.op());
        is_clean &= cx.is_sound(inst) && cx.check(judge(cx, inst, class, as_result(inst.op()), true));
    }
    // Each user is judged by its first pointer.
    let mut judged = Inst::NONE;
    for used in cx.rare_uses() {
        let (user, def) = (cx.module.inst(used.user), cx.module.inst(used.def));
        if def.type_id().is_none() || takes_any_pointer(user.op()) || used.user == judged {
            continue;
        }
        let Some(class) = logical_class(def) else { continue };
        judged = used.user;
        if let Err(finding) = judge(cx, user, class, as_operand(user.op()), false)
            && cx.is_sound(user)
            && check_result(cx, user).is_ok()
        {
            cx.report(finding);
        }
    }
    if has_variable_pointers && is_clean {
        variable_pointers::check(cx);
    }
}
