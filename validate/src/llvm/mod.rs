//! The rules of LLVM IR itself, which every DXIL module must keep: what LLVM's readers and its verifier check.
//!
//! They follow the module's version. Current LLVM drops debug information that is wrong, so there that is a warning.

mod attributes;
mod calls;
mod context;
mod control_flow;
mod convergence;
mod data_layout;
mod debug_fields;
mod debug_info;
mod debug_locations;
mod debug_symbols;
mod encoding;
mod example;
mod intrinsic_types;
mod intrinsics;
mod memory;
mod metadata;
mod operations;
mod references;
mod symbols;
mod types;

pub use encoding::check_encoding;
use spvdx_model::analysis::Functions;
use spvdx_model::diagnostic::Rule;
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
    if context.is_current {
        symbols::check_names(&context)
    } else {
        symbols::check_comdats(&context)
    }
    metadata::check_reachable(&context);
    check_encoding(module, findings);
}

/// Whether a rule is about debug information.
pub fn is_debug_rule(rule: &Rule) -> bool {
    rule.id.starts_with("llvm-debug-")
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
        Role::Other if inst.op() == op::OperandBundle => return calls::check_bundle(inst),
        Role::Phi | Role::Other => operations::check(context, value)?,
        _ => return Ok(()),
    }
    if context.is_current {
        operations::check_flags(value)?;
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
        convergence::RULES,
        intrinsics::RULES,
        metadata::RULES,
        debug_info::RULES,
        debug_locations::RULES,
    ];
    Group { name: "llvm", title: "LLVM IR", rules: rules.concat(), example: example::complete }
}
