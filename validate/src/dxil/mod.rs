//! The DXIL validator: reads the metadata, indexes the module, runs each topic's checks, then checks the container.

/// Reports a finding unless the condition holds, goes on either way, and gives the condition.
///
/// `ensure!(cx, condition, RULE, place, "format", …)`, or with `RULE["Sm.Opcode"]` to cite one of several references.
macro_rules! ensure {
    ($cx:expr, $condition:expr, $rule:ident $([$reference:expr])?, $place:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            $cx.report($crate::error(&$rule, $place, format!($($message)+))$(.cite($reference))?);
        }
        holds
    }};
}

pub mod container;
pub(crate) mod example;

mod context;

mod code;
mod module;
mod resources;
mod signatures;
mod stages;

use spvdx_model::Module;
use spvdx_model::analysis::Functions;
use spvdx_model::diagnostic::Rule;
use spvdx_model::dxil::derive::Deriver;
use spvdx_model::dxil::{Container, Program};

use crate::{Findings, Group};
use context::Context;

/// What every rule file uses.
mod prelude {
    pub use spvdx_model::dxil::*;
    pub use spvdx_model::llvm::{Call, Symbol, Type, Value, op};
    pub use spvdx_model::{Id, Inst, printable};

    pub(super) use super::Topic;
    pub(super) use super::context::{Context, name};
    pub use crate::{Finding, error};
}

/// The rules and the check of one file.
struct Topic {
    rules: &'static [&'static Rule],
    /// Runs once for a module whose metadata can be read, whatever else is wrong with it.
    check: fn(&Context<'_>),
}

/// Each area's page in the manual, and its topics.
static AREAS: &[(&str, &str, &[&Topic])] = &[
    ("dxil-module", "DXIL: metadata and declarations", module::TOPICS),
    ("dxil-stages", "DXIL: entry points and stages", stages::TOPICS),
    ("dxil-signatures", "DXIL: signatures and semantics", signatures::TOPICS),
    ("dxil-resources", "DXIL: resources", resources::TOPICS),
    ("dxil-flow", "DXIL: control flow", code::FLOW_TOPICS),
    ("dxil-instructions", "DXIL: instructions", code::INSTRUCTION_TOPICS),
    ("dxil-operations", "DXIL: operations", code::OPERATION_TOPICS),
];

pub(crate) fn groups() -> impl Iterator<Item = Group> {
    let areas = AREAS
        .iter()
        .map(|&(name, title, topics)| (name, title, topics.iter().flat_map(|topic| topic.rules).copied().collect()));
    let all = areas.chain([("dxil-container", "DXIL: the container", container::rules())]);
    all.map(|(name, title, rules)| Group { name, title, rules, example: |rule| Some(example::complete(rule.example)) })
}

/// Checks a module, its container, or both. The parts are compared with the module only if that is valid.
pub fn validate(module: Option<&Module>, container: Option<&Container>, findings: &Findings<'_>) {
    let errors = findings.errors();
    let valid = module.and_then(|module| validate_module(module, findings)).filter(|_| findings.errors() == errors);
    if let Some(container) = container {
        let deriver = valid.as_ref().map(|Context { module, program, functions, requirements, .. }| Deriver {
            module,
            program,
            functions,
            requirements,
        });
        container::validate(container, deriver.as_ref(), findings);
    }
}

/// Gives what was learned of the module, unless its metadata cannot be read.
fn validate_module<'m>(module: &'m Module, findings: &'m Findings<'m>) -> Option<Context<'m>> {
    let (functions, program) = (Functions::new(module), Program::read(module));
    crate::llvm::check_module(module, &functions, findings);
    if !module::metadata::is_readable(&program, findings) {
        return None;
    }
    let cx = Context::new(module, functions, program, findings);
    for topic in AREAS.iter().flat_map(|area| area.2) {
        (topic.check)(&cx);
    }
    Some(cx)
}
