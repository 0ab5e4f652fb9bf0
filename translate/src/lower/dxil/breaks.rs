//! Chooses the holds that need a branch on `dx.break.cond`: those that no other edge makes true.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use spvdx_model::analysis::ControlFlow;
use spvdx_model::llvm::{at, op};
use spvdx_model::{Id, InstRef};

use crate::Result;
use crate::passes::{Body, Loops};

/// Each such `InLoop`, with its loop's header. A branch out of an inner loop is the last resort: DXC emits none, and
/// some consumers go wrong on it.
pub fn needed_holds(body: Body<'_>) -> Result<Vec<(Id, u32)>> {
    let mut by_header = BTreeMap::<_, Vec<_>>::new();
    let place = |hold: InstRef<'_>| body.block_of(hold.id(at::InLoop::token)).zip(body.block_of(hold.result()));
    for hold in body.insts().filter(|inst| inst.op() == op::InLoop) {
        place(hold)
            .into_iter()
            .for_each(|(header, block)| by_header.entry(header).or_default().push((hold.result(), block)));
    }
    if by_header.is_empty() {
        return Ok(Vec::new());
    }
    let (loops, ControlFlow { predecessors, dominators, .. }) = (Loops::new(body, true)?, body.flow());
    let mut needed = Vec::new();
    for (header, holds) in by_header {
        let mut members = FxHashSet::from_iter([header]);
        let add = |members: &mut FxHashSet<u32>, mut pending: Vec<u32>| {
            while let Some(block) = pending.pop() {
                if members.insert(block) {
                    pending.extend(predecessors.successors(block));
                }
            }
        };
        let latches = predecessors.successors(header).iter().filter(|&&from| dominators.dominates(header, from));
        add(&mut members, latches.copied().collect());
        // An inner loop is in this one as a whole, once its header is.
        let inner_loop = |block| loops.loops_around(block).take_while(|&around| around != header).last();
        let (direct, nested): (Vec<_>, Vec<_>) =
            holds.into_iter().filter(|hold| !members.contains(&hold.1)).partition(|hold| inner_loop(hold.1).is_none());
        add(&mut members, direct.iter().map(|hold| hold.1).collect());
        needed.extend(direct.iter().map(|hold| (hold.0, header)));
        for (hold, block) in nested {
            if !members.contains(&inner_loop(block).unwrap_or(block)) {
                add(&mut members, vec![block]);
                needed.push((hold, header));
            }
        }
    }
    Ok(needed)
}
