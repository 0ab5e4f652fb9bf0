//! The SPIR-V validator: one pass that indexes and checks references, one walk by opcode, then whole-module checks.

mod bits;
mod contents;
mod context;
mod example;
mod expect;
mod index;
mod reach;
mod references;
mod topic;
mod use_kinds;

mod extended;
mod interface;
mod memory;
mod operations;
mod structure;

use spvdx_model::Module;

use crate::{Findings, Group};
use context::Context;
pub use example::complete as complete_example;
use index::Index;
use topic::{Topic, checks_for, whole_module_checks};

/// What every rule file uses.
mod prelude {
    pub use spvdx_model::spirv::*;
    pub use spvdx_model::{Id, Inst, InstRef, Op, Role};

    pub(super) use super::bits::may_repeat;
    pub(super) use super::contents::Holds;
    pub(super) use super::context::Context;
    pub(super) use super::expect::one_of;
    pub(super) use super::topic::{On, Topic};
    pub use crate::{Check, Finding, error, require};
}

/// Each area's page in the manual, and its topics.
static AREAS: &[(&str, &str, &[&Topic])] = &[
    ("spirv-references", "SPIR-V: encoding and ids", &[&references::TOPIC]),
    ("spirv-structure", "SPIR-V: module structure and control flow", structure::TOPICS),
    ("spirv-memory", "SPIR-V: types, constants and memory", memory::TOPICS),
    ("spirv-operations", "SPIR-V: operations", operations::TOPICS),
    ("spirv-extended", "SPIR-V: images and extensions", extended::TOPICS),
    ("spirv-ext-inst", "SPIR-V: extended instruction sets", extended::ext_inst::TOPICS),
    ("spirv-interface", "SPIR-V: interfaces, built-ins and layout", interface::TOPICS),
];

fn topics() -> impl Iterator<Item = &'static Topic> {
    AREAS.iter().flat_map(|area| area.2.iter().copied())
}

pub(crate) fn groups() -> impl Iterator<Item = Group> {
    AREAS.iter().map(|&(name, title, topics)| {
        let rules = topics.iter().flat_map(|topic| topic.rules).copied().collect();
        Group { name, title, rules, example: |rule| Some(example::complete(rule.example)) }
    })
}

/// Keeps its memory from one module to the next.
#[derive(Default)]
pub struct Validator {
    index: Index,
    kinds: Vec<use_kinds::Kinds>,
}

impl Validator {
    pub fn validate(&mut self, module: &Module, findings: &Findings<'_>) {
        if !references::check(module, &mut self.index, &mut self.kinds, findings) {
            return;
        }
        let cx = Context::new(module, &self.index, findings);
        if !cx.check(references::check_decoration_count(&cx)) {
            return;
        }
        structure::check_outline(&cx);
        if !cx.is_whole() {
            // Annotations come before their targets, and must not judge one whose type is broken.
            module.insts().for_each(|inst| _ = cx.visit(inst));
        }
        for inst in module.insts().filter(|&inst| cx.visit(inst)) {
            for check in checks_for(inst) {
                cx.check(check(&cx, inst));
            }
        }
        whole_module_checks().iter().for_each(|check| check(&cx));
        if findings.errors() == 0 && !cx.is_whole() {
            cx.check(references::check_nothing_is_skipped(&cx));
        }
    }
}
