//! What is found in the bodies of functions: one walk over the instructions, then the checks of each function's flow.

mod flow;
mod instructions;
mod mesh;
mod operations;
mod records;

use std::cell::OnceCell;

use spvdx_model::analysis::{Dominators, Function, Graph};
use spvdx_model::diagnostic::Rule;

use super::prelude::*;

pub(super) use instructions::TOPICS as INSTRUCTION_TOPICS;
pub(super) use operations::TOPICS as OPERATION_TOPICS;

pub(super) static FLOW_TOPICS: &[&Topic] =
    &[&Topic { rules: flow::RULES, check }, &walked(mesh::RULES), &walked(records::RULES)];

/// The topic of a file whose checks the walk calls.
const fn walked(rules: &'static [&'static Rule]) -> Topic {
    Topic { rules, check: |_| {} }
}

/// A function with a body.
struct Body<'c, 'm> {
    cx: &'c Context<'m>,
    function: &'c Function,
    entry: Option<&'c EntryPoint>,
    /// `Library` for a function of a library that any stage may call.
    stage: ShaderKind,
    cfg: OnceCell<Graph>,
    dominators: OnceCell<Dominators>,
}

impl<'c, 'm> Body<'c, 'm> {
    fn new(cx: &'c Context<'m>, function: &'c Function) -> Self {
        let entry = cx.program.entry_point(function.id);
        let stage = match entry {
            Some(entry) if cx.program.is_library() => entry.kind,
            None if cx.program.is_patch_function(function.id) => ShaderKind::Hull,
            _ => cx.program.kind,
        };
        Self { cx, function, entry, stage, cfg: OnceCell::new(), dominators: OnceCell::new() }
    }

    fn cfg(&self) -> &Graph {
        self.cfg.get_or_init(|| self.cx.functions.cfg(self.cx.module, self.function))
    }

    fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(self.cfg(), &self.cfg().reversed(), 0))
    }

    fn block_of(&self, call: Call<'_>) -> u32 {
        self.cx.functions.block_of(call).map_or(0, |block| block.index)
    }

    fn terminator(&self, block: u32) -> Inst {
        self.cx.functions.blocks(self.function)[block as usize].last(self.cx.module).handle()
    }

    /// The stage as the subject of a sentence.
    fn describe_stage(&self) -> String {
        match self.stage {
            ShaderKind::Library => "a library function".into(),
            stage => format!("the {} stage", stage.describe()),
        }
    }
}

fn check(cx: &Context<'_>) {
    let reached = flow::reached_from_entry(cx);
    flow::check_recursion(cx, &reached);
    let (mut instructions, operations) = (instructions::State::default(), operations::State::new(reached));
    for function in cx.functions.all().iter().filter(|function| !function.is_declaration()) {
        let (body, mut mesh_calls) = (Body::new(cx, function), mesh::Calls::default());
        for block in cx.functions.blocks(function) {
            for inst in cx.module.range(block.insts.clone()).skip(1).map(Value) {
                instructions::check(cx, &mut instructions, inst);
                if inst.op() == op::Call
                    && let Some(opcode) = operations::check(&body, &operations, Call(inst.0))
                {
                    mesh_calls.note(cx, opcode, Call(inst.0));
                }
            }
        }
        flow::check_loops(&body);
        mesh::check(&body, &mesh_calls);
        records::check(&body);
    }
}
