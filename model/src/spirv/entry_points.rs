//! Entry points, with the execution modes of their functions.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{ExecutionMode, ExecutionModel, op};
use crate::{Id, InstRef, Role};

#[derive(Clone, Debug)]
pub struct EntryPoint<'m> {
    /// The `OpEntryPoint` or `OpConditionalEntryPointINTEL`.
    pub inst: InstRef<'m>,
    pub model: ExecutionModel,
    pub function: Id,
    /// The `OpExecutionMode` and `OpExecutionModeId` instructions for the function. Parameters start at operand 2.
    /// The entry points of one function share them.
    pub modes: Rc<[InstRef<'m>]>,
    name_index: usize,
}

impl<'m> EntryPoint<'m> {
    /// The entry points among a module's instructions, in order.
    pub fn collect(insts: impl Iterator<Item = InstRef<'m>>) -> Vec<Self> {
        let (mut entries, mut modes) = (Vec::new(), Vec::new());
        for inst in insts.filter(|inst| inst.role() == Role::Setting) {
            match inst.op() {
                op::ExecutionMode | op::ExecutionModeId => modes.push(inst),
                op::EntryPoint | op::ConditionalEntryPointINTEL => {
                    let first = usize::from(inst.op() != op::EntryPoint);
                    let (model, function) = (ExecutionModel(inst.word(first)), inst.id(first + 1));
                    entries.push(Self { inst, model, function, modes: Rc::default(), name_index: first + 2 });
                }
                _ => {}
            }
        }
        modes.sort_by_key(|mode| mode.id(0));
        let groups = modes.chunk_by(|a, b| a.id(0) == b.id(0));
        let by_function: FxHashMap<Id, Rc<[_]>> = groups.map(|own| (own[0].id(0), own.into())).collect();
        for entry in &mut entries {
            entry.modes = by_function.get(&entry.function).cloned().unwrap_or_default();
        }
        entries
    }

    pub fn name(&self) -> String {
        self.inst.string(self.name_index)
    }

    /// The variables that it lists.
    pub fn interface(&self) -> impl ExactSizeIterator<Item = Id> + Clone + use<'m> {
        self.inst.ids_from(self.inst.after_string(self.name_index))
    }

    pub fn mode(&self, mode: ExecutionMode) -> Option<InstRef<'m>> {
        self.modes.iter().copied().find(|inst| inst.word(1) == mode.0)
    }

    pub fn has_mode(&self, mode: ExecutionMode) -> bool {
        self.mode(mode).is_some()
    }
}
