//! What the rules know of a module.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use spvdx_model::analysis::{CallGraph, Function, Functions, Graph};
use spvdx_model::llvm::{Kind, for_each_operand};
use spvdx_model::{Module, Role};

use super::prelude::*;
use super::resources::handles;
use crate::Findings;

pub struct Context<'m> {
    pub module: &'m Module,
    pub program: Program,
    pub functions: Functions,
    pub calls: CallGraph,
    pub requirements: Requirements,
    pub sizes: Sizes<'m>,
    /// Every call of a `dx.op.*` function with a constant opcode, known or not, in order.
    pub operations: Vec<(Opcode, Call<'m>)>,
    /// Whether each struct type that has been checked may be in memory.
    pub checked_types: TypeMemo<bool>,
    /// From each instruction to those that have it as a value operand.
    users: OnceCell<Graph>,
    handles: FxHashMap<Id, ResourceProperties>,
    findings: &'m Findings<'m>,
}

impl<'m> std::ops::Deref for Context<'m> {
    type Target = Findings<'m>;

    fn deref(&self) -> &Self::Target {
        self.findings
    }
}

impl<'m> Context<'m> {
    /// Also reports the handles that stand for no resource.
    pub fn new(module: &'m Module, functions: Functions, program: Program, findings: &'m Findings<'m>) -> Self {
        let calls = CallGraph::new(module, &functions);
        let mut cx = Self {
            module,
            requirements: Requirements::new(module, &program, &functions, &calls),
            program,
            functions,
            calls,
            sizes: Sizes::new(module),
            operations: module.insts().filter_map(|inst| Opcode::of_value(Value(inst))).collect(),
            checked_types: TypeMemo::default(),
            users: OnceCell::new(),
            handles: FxHashMap::default(),
            findings,
        };
        cx.handles = handles::resolve(&cx);
        cx
    }

    pub fn shader_model_at_least(&self, minor: u32) -> bool {
        self.program.shader_model.at_least(6, minor)
    }

    /// The entry points that have a function. Of two for one function, the last counts.
    pub fn entry_points(&self) -> impl Iterator<Item = &EntryPoint> {
        let all = self.program.entry_points.iter().enumerate();
        let counts = |(index, entry): &(usize, &EntryPoint)| self.program.entry_index(entry.function) == Some(*index);
        all.filter(counts).map(|(_, entry)| entry).filter(|entry| entry.function.is_some())
    }

    pub fn function(&self, id: Id) -> Option<&Function> {
        self.functions.opened_by(self.module.def(id))
    }

    pub fn symbol(&self, id: Id) -> Symbol<'m> {
        Symbol(self.module.def(id))
    }

    /// Those of [`Self::operations`] that are in a function.
    pub fn operations_in(&self, function: &Function) -> &[(Opcode, Call<'m>)] {
        let before = |end: Inst| self.operations.partition_point(|(_, call)| call.handle() < end);
        &self.operations[before(function.insts.start)..before(function.insts.end)]
    }

    /// The instructions, constants and globals that use a value, in order, once for each use. Metadata is no user.
    pub fn users(
        &self,
        value: impl Into<Inst>,
    ) -> impl DoubleEndedIterator<Item = Value<'m>> + ExactSizeIterator + Clone {
        let (users, value) = (self.users.get_or_init(|| find_users(self.module)), value.into());
        let users = if value.index() < users.len() { users.successors(value.0) } else { &[] };
        users.iter().map(|&user| Value(self.module.inst(Inst(user))))
    }

    /// The resource of a handle that was made or annotated correctly; for any other value, the class `Invalid`.
    pub fn handle_properties(&self, handle: Value<'_>) -> ResourceProperties {
        self.handles.get(&handle.result()).copied().unwrap_or_default()
    }
}

fn find_users(module: &Module) -> Graph {
    let operands = Graph::build(module.len(), |user, operands| {
        let inst = module.inst(Inst(user));
        if !matches!(inst.role(), Role::Metadata | Role::Type | Role::Annotation) {
            for_each_operand(inst, |index, field| {
                if field.kind == Kind::Value && inst.arg(index).exists() {
                    operands.push(inst.arg(index).handle().0);
                }
            });
        }
    });
    operands.reversed()
}

/// A global or a function, for a message.
pub fn name(symbol: Symbol<'_>) -> String {
    /// Tells LLVM to leave a name as it is.
    const UNMANGLED: char = '\u{1}';
    match symbol.name() {
        [] => "an unnamed symbol".into(),
        _ => format!("@{}", printable(symbol.value().name_text().trim_start_matches(UNMANGLED))),
    }
}
