//! That each operand is the kind of thing that its place calls for.

use spvdx_model::llvm::{Field, Kind, Value, at, for_each_operand, op};
use spvdx_model::{InstRef, Role};

use super::DXC_RULE;
use super::context::Context;
use crate::{Check, error};

rules! {
    /// Each operand must be of the kind that its instruction takes there.
    ///
    /// A type stands where a type is wanted, a block of the same function where a block is, and so on. Globals and
    /// constants are made of constants only, and a function uses no parameter or result of another. The address of an
    /// intrinsic or of inline assembly is only ever called.
    OPERAND_KIND = "llvm-operand-kind" {
        section: "LLVM Language Reference, Well-Formedness",
        references: [DXC_RULE],
        example: "
            declare void @llvm.trap()
            %address = ptrtoint void ()* @llvm.trap to i32
        ",
    }
}

#[inline]
pub(super) fn check(context: &Context<'_>, inst: InstRef<'_>) -> Check {
    let mut problem = None;
    for_each_operand(inst, |index, field| {
        if field.kind.is_id() && problem.is_none() {
            problem = expectation(context, inst, index, field).map(|expected| (field.name, expected));
        }
    });
    let Some((name, expected)) = problem else { return Ok(()) };
    Err(error(&OPERAND_KIND, inst, format!("in this `{}`, `{name}` must be {expected}", inst.op())))
}

/// What the operand should be, if it is not.
#[inline]
fn expectation(context: &Context<'_>, inst: InstRef<'_>, index: usize, field: &Field) -> Option<&'static str> {
    let operand = inst.arg(index);
    let (is_right, expected) = match field.kind {
        Kind::Value => return value_expectation(context, inst, index, Value(operand)),
        Kind::Type if context.is_current && inst.op() == op::TypePointer => (inst.id(index).is_none(), "absent"),
        Kind::Type => (operand.role() == Role::Type, "a type"),
        Kind::Block if inst.op() == op::BlockAddress => {
            let function = context.functions.opened_by(inst.arg(at::BlockAddress::function));
            let block = function.and_then(|function| context.functions.block_index(function, operand));
            (block.is_some_and(|block| block > 0), "a block of the function other than its first")
        }
        Kind::Block => {
            (operand.op() == op::Label && is_in_same_function(context, inst, operand), "a block of the function")
        }
        _ if inst.id(index).is_none() => return None,
        Kind::Node | Kind::Bound => (operand.role() == Role::Metadata, "metadata"),
        Kind::Text => (operand.op() == op::MetadataString, "a string"),
        _ => (matches!(operand.role(), Role::Annotation | Role::Setting), "declared"),
    };
    (!is_right).then_some(expected)
}

#[inline]
fn value_expectation(
    context: &Context<'_>,
    inst: InstRef<'_>,
    index: usize,
    operand: Value<'_>,
) -> Option<&'static str> {
    let is_call = matches!(inst.op(), op::Call | op::Invoke);
    let is_callee = is_call && index == at::Call::callee;
    match operand.role() {
        Role::Constant => {
            (operand.op() == op::InlineAsm && !is_callee).then_some("a value, which inline assembly is not")
        }
        Role::Function if !is_callee && inst.role() != Role::Metadata && operand.name().starts_with(b"llvm.") => {
            Some("something other than the address of an intrinsic")
        }
        Role::Function | Role::Variable => None,
        _ if matches!(inst.role(), Role::Variable | Role::Function) && inst.id(index).is_none() => None,
        _ if matches!(inst.role(), Role::Constant | Role::Variable | Role::Function) => Some("a constant"),
        Role::Metadata | Role::Label if is_call && !is_callee => None,
        Role::Metadata if inst.op() == op::OperandBundle => None,
        _ if Value(inst).is_debug_record() && (operand.role() == Role::Metadata || inst.id(index).is_none()) => None,
        _ if operand.type_id().is_none() => Some("a value"),
        _ => (!is_in_same_function(context, inst, operand.0)).then_some("a value of the same function"),
    }
}

#[inline]
fn is_in_same_function(context: &Context<'_>, one: InstRef<'_>, other: InstRef<'_>) -> bool {
    let function = context.functions.function_of(one);
    function.is_some_and(|function| function.insts.contains(&other.handle()))
}
