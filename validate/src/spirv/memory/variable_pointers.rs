//! What a logical pointer that is chosen at run time may point to.

use rustc_hash::FxHashSet;

use super::logical_pointers::logical_class;
use super::pointer_flow::{Origin, origins};
use crate::spirv::prelude::*;

rules! {
    /// A variable pointer must not point to a matrix, into one, or to an array of blocks.
    ///
    /// A matrix's layout is on the struct member that holds it, and the pointer's type does not carry that. Nor can
    /// `OpArrayLength` take a variable pointer, since the length comes from the descriptor.
    VARIABLE_POINTER_TARGET = "variable-pointer-target" {
        section: "SPIR-V 2.16.1",
        example: "
            OpCapability VariablePointers
            %matrix = OpVariable %_ptr_Workgroup_mat2v2float Workgroup
            %chosen = OpSelect %_ptr_Workgroup_mat2v2float %true %matrix %matrix
        ",
    }

    /// With only `VariablePointersStorageBuffer`, a pointer is chosen within one buffer.
    ///
    /// Choosing between variables needs the capability `VariablePointers`.
    VARIABLE_POINTER_SOURCES = "variable-pointer-sources" {
        section: "SPIR-V 2.16.1",
        example: "
            OpCapability VariablePointersStorageBuffer
            OpDecorate %block Block
            OpMemberDecorate %block 0 Offset 0
            %block = OpTypeStruct %uint
            %a = OpVariable %_ptr_StorageBuffer_block StorageBuffer
            %b = OpVariable %_ptr_StorageBuffer_block StorageBuffer
            %chosen = OpSelect %_ptr_StorageBuffer_block %true %a %b
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

/// Whether a pointer from this opcode is a variable pointer, whatever its operands.
#[inline]
pub fn is_chosen_at_run_time(op: Op) -> bool {
    matches!(
        op,
        op::Select
            | op::Phi
            | op::Load
            | op::FunctionCall
            | op::ConstantNull
            | op::PtrAccessChain
            | op::UntypedPtrAccessChainKHR
            | op::UntypedInBoundsPtrAccessChainKHR
    )
}

pub fn is_block_array(cx: &Context<'_>, ty: Type<'_>) -> bool {
    ty.is_array() && cx.is_block(ty.element())
}

pub fn check(cx: &Context<'_>) {
    let origins = origins(cx);
    // Pointers that have had a report, or come from one that has.
    let mut blamed = FxHashSet::default();
    for inst in cx.module.insts().filter(|&inst| cx.is_sound(inst) && inst.op() != op::Function) {
        let origin = origins[inst.handle().index()];
        let is_variable =
            |index| origins.get(inst.arg(index).handle().index()).is_some_and(|origin| origin.is_variable);
        let outcome = check_user(cx, inst, is_variable).and_then(|()| check_pointer(cx, inst, origin));
        if let Err(finding) = outcome {
            let mut follows = false;
            inst.for_each_id(|_, id| follows |= blamed.contains(&id));
            blamed.insert(inst.result());
            if !follows {
                cx.report(finding);
            }
        }
    }
}

fn check_user<'m>(cx: &Context<'m>, inst: InstRef<'m>, is_variable: impl Fn(usize) -> bool) -> Check {
    match inst.op() {
        op::ArrayLength | op::UntypedArrayLengthKHR => {
            let pointer = usize::from(inst.op() != op::ArrayLength);
            require!(
                !is_variable(pointer),
                VARIABLE_POINTER_TARGET,
                inst,
                "{} cannot take a variable pointer",
                inst.op()
            );
        }
        op::Load | op::Store if inst.arg_ty(0).op() == op::TypeUntypedPointerKHR && is_variable(0) => {
            let moved = if inst.op() == op::Load { inst.ty() } else { inst.arg_ty(1) };
            let has_matrix = cx.holds(moved, Holds::MATRIX);
            require!(!has_matrix, VARIABLE_POINTER_TARGET, inst, "a matrix cannot move through a variable pointer");
        }
        _ => {}
    }
    Ok(())
}

fn check_pointer<'m>(cx: &Context<'m>, inst: InstRef<'m>, origin: Origin) -> Check {
    if !origin.is_variable || logical_class(inst).is_none() {
        return Ok(());
    }
    if let ([Some(a), Some(b)], op::Select | op::Phi) = (origin.variables, inst.op())
        && !cx.has(Capability::VariablePointers)
    {
        let finding = error(&VARIABLE_POINTER_SOURCES, inst, format!("{} chooses between two variables", inst.op()));
        return Err(finding.related(a, "one").related(b, "the other").help("declare the capability VariablePointers"));
    }
    let forbidden =
        |what| error(&VARIABLE_POINTER_TARGET, inst, format!("the variable pointer {} points {what}", cx.name(inst)));
    let pointee = inst.ty().pointee();
    let is_untyped = !pointee.exists();
    if is_block_array(cx, pointee) || (is_untyped && origin.block_array.is_some()) {
        return Err(forbidden("to an array of blocks"));
    }
    if cx.holds(pointee, Holds::MATRIX) {
        return Err(forbidden("to a matrix, or to something that holds one"));
    }
    match origin.matrix_chain {
        Some(chain) if is_untyped || pointee.component().is_float() => {
            Err(forbidden("into a matrix").related(chain, "this chain enters the matrix"))
        }
        _ => Ok(()),
    }
}
