//! Which functions call which.

use super::{Functions, Graph};
use crate::{Module, Role};

/// Direct calls, between indices into [`Functions::all`].
#[derive(Clone, Debug, Default)]
pub struct CallGraph {
    /// One edge for each call.
    pub calls: Graph,
}

impl CallGraph {
    pub fn new(module: &Module, functions: &Functions) -> Self {
        let calls = Graph::build(functions.all().len(), |caller, callees| {
            let body = module.range(functions.all()[caller as usize].insts.clone());
            let called =
                body.filter(|inst| inst.role() == Role::Call).filter_map(|call| functions.opened_by(call.arg(0)));
            callees.extend(called.map(|callee| callee.index));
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
