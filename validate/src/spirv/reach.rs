//! Which functions each entry point reaches, and which entry points reach each function.

use std::cell::OnceCell;
use std::slice;

use spvdx_model::analysis::{CallGraph, Function};

use super::prelude::*;

/// By indices into the module's functions and entry points.
#[derive(Default)]
pub struct Reach {
    call_graph: OnceCell<CallGraph>,
    functions: OnceCell<Vec<Vec<u32>>>,
    entry_points: OnceCell<Vec<Vec<u32>>>,
}

impl<'m> Context<'m> {
    pub fn call_graph(&self) -> &CallGraph {
        self.reach.call_graph.get_or_init(|| CallGraph::of_calls(self.calls(), self.functions))
    }

    fn root_of(&self, entry: &EntryPoint<'m>) -> Option<&'m Function> {
        self.functions.opened_by(self.def(entry.function))
    }

    fn reached_by(&self, entry: usize) -> &[u32] {
        if !self.has_op(op::FunctionCall) {
            return self.root_of(&self.entry_points[entry]).map_or(&[], |root| slice::from_ref(&root.index));
        }
        let roots = self.entry_points.iter().map(|entry| self.root_of(entry).map_or(u32::MAX, |root| root.index));
        &self.reach.functions.get_or_init(|| self.call_graph().reached_from(roots).collect())[entry]
    }

    fn reaching(&self, function: &Function) -> &[u32] {
        if let [only] = &self.entry_points[..]
            && self.root_of(only).is_some_and(|root| root.index == function.index)
        {
            return &[0];
        }
        let all = self.reach.entry_points.get_or_init(|| {
            let mut all = vec![Vec::new(); self.functions.all().len()];
            for entry in 0..self.entry_points.len() {
                self.reached_by(entry).iter().for_each(|&function| all[function as usize].push(entry as u32));
            }
            all
        });
        &all[function.index as usize]
    }

    /// The function of the entry point at `index` in [`Self::entry_points`], then all that it calls.
    pub fn functions_reached(&self, index: usize) -> impl Iterator<Item = &'m Function> + Clone {
        self.reached_by(index).iter().map(|&function| &self.functions.all()[function as usize])
    }

    /// The entry points from which the function that holds `inst` is reached.
    pub fn entry_points_reaching(&self, inst: impl Into<Inst>) -> impl Iterator<Item = &EntryPoint<'m>> + Clone {
        let entries = self.functions.function_of(inst).map_or(&[][..], |function| self.reaching(function));
        entries.iter().map(|&entry| &self.entry_points[entry as usize])
    }

    /// Runs `check` for each entry point that reaches `inst`. The first finding also points at its entry point.
    pub fn for_entry_points(&self, inst: InstRef<'m>, mut check: impl FnMut(&EntryPoint<'m>) -> Check) -> Check {
        self.entry_points_reaching(inst)
            .try_for_each(|entry| check(entry).map_err(|finding| reached_from(entry, finding)))
    }
}

#[cold]
fn reached_from(entry: &EntryPoint<'_>, finding: Finding) -> Finding {
    let name = entry.name();
    finding.related(
        entry.inst,
        format!("reached from the {} entry point \"{}\"", entry.model, spvdx_model::printable(&name)),
    )
}
