//! The rules of LLVM IR itself, which every DXIL module must keep: what LLVM's bitcode reader and verifier check.

mod attributes;
mod calls;
mod context;
mod control_flow;
mod data_layout;
mod debug_info;
mod debug_locations;
mod encoding;
mod example;
mod intrinsics;
mod memory;
mod metadata;
mod operations;
mod references;
mod symbols;
mod types;

pub use encoding::check_encoding;
use spvdx_model::analysis::Functions;
use spvdx_model::llvm::{Value, op};
use spvdx_model::{InstRef, Module, Role};

use crate::{Check, Findings, Group};
use context::Context;

/// DXC reports whatever LLVM finds under this one rule.
const DXC_RULE: &str = "Bitcode.Valid";

/// Checks every rule, those of [`check_encoding`] among them.
pub fn check_module(module: &Module, functions: &Functions, findings: &Findings<'_>) {
    let context = Context::new(module, functions, findings);
    for inst in module.insts() {
        findings.check(references::check(&context, inst).and_then(|()| check_instruction(&context, inst)));
    }
    functions.all().iter().for_each(|function| control_flow::check_function(&context, function));
    symbols::check_comdats(&context);
    metadata::check_reachable(&context);
    check_encoding(module, findings);
}

#[inline]
fn check_instruction<'m>(context: &Context<'m>, inst: InstRef<'m>) -> Check {
    let value = Value(inst);
    match inst.role() {
        Role::Type => return types::check_type(inst),
        Role::Constant => return types::check_constant(context, value),
        Role::Variable | Role::Function => return symbols::check(context, inst),
        Role::Metadata => return metadata::check(context, inst),
        Role::Call => calls::check(context, inst)?,
        Role::Terminator if inst.op() == op::Invoke => calls::check(context, inst)?,
        Role::Terminator => control_flow::check_terminator(context, value)?,
        Role::Phi | Role::Other => operations::check(context, value)?,
        _ => return Ok(()),
    }
    metadata::check_attachments(value)
}

pub(crate) fn group() -> Group {
    let rules = [
        encoding::RULES,
        data_layout::RULES,
        references::RULES,
        types::RULES,
        symbols::RULES,
        attributes::RULES,
        control_flow::RULES,
        operations::RULES,
        memory::RULES,
        calls::RULES,
        intrinsics::RULES,
        metadata::RULES,
        debug_info::RULES,
        debug_locations::RULES,
    ];
    Group { name: "llvm", title: "LLVM IR", rules: rules.concat(), example: example::complete }
}
