//! Which functions call which.

use super::{Functions, Graph};
use crate::{InstRef, Module, Role};

/// Direct calls, between indices into [`Functions::all`].
#[derive(Clone, Debug, Default)]
pub struct CallGraph {
    /// One edge for each call.
    pub calls: Graph,
}

impl CallGraph {
    pub fn new(module: &Module, functions: &Functions) -> Self {
        Self::of_calls(module.insts().filter(|inst| inst.role() == Role::Call), functions)
    }

    /// For a caller that has found the calls already. They are in order.
    pub fn of_calls<'m>(calls: impl Iterator<Item = InstRef<'m>>, functions: &Functions) -> Self {
        let edge = |call: InstRef| Some((functions.function_of(call)?.index, functions.opened_by(call.arg(0))?.index));
        let mut edges = calls.filter_map(edge).peekable();
        let calls = Graph::build(functions.all().len(), |caller, callees| {
            callees.extend(std::iter::from_fn(|| edges.next_if(|edge| edge.0 == caller)).map(|edge| edge.1));
        });
        Self { calls }
    }

    /// For each root, itself and then every function that it reaches.
    pub fn reached_from(&self, roots: impl IntoIterator<Item = u32>) -> impl Iterator<Item = Vec<u32>> {
        let mut seen = vec![false; self.calls.len()];
        roots.into_iter().map(move |root| {
            let mut reached = Vec::new();
            self.calls.depth_first(root, &mut seen, |function, _| reached.push(function), |_| {});
            reached.iter().for_each(|&function| seen[function as usize] = false);
            reached
        })
    }
}
