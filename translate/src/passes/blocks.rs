//! Puts blocks in order, and removes those that are never reached or need not be separate.

use rustc_hash::FxHashMap;
use spvdx_model::analysis::{Functions, Graph};
use spvdx_model::llvm::{Value, at, op};
use spvdx_model::{Id, InstRef};

use super::body::{Body, incoming, reverse_post_order};
use super::holds::Holds;
use crate::Result;
use crate::hub::{Emitter, Hub};

/// Removes unreachable blocks, and puts each of the others after its dominators.
pub fn order_blocks(hub: Hub) -> Result<Hub> {
    arrange_all(hub, false)
}

/// As [`order_blocks`], but also folds branches on constants and joins a block to its only predecessor.
pub fn join_blocks(hub: Hub) -> Result<Hub> {
    arrange_all(hub, true)
}

fn arrange_all(hub: Hub, simplifies: bool) -> Result<Hub> {
    if hub.is_straight() || Body::all(&hub.module, &Functions::new(&hub.module)).all(is_arranged) {
        return Ok(hub);
    }
    hub.rewrite_bodies(|body, out| {
        arrange(body, out, simplifies);
        Ok(())
    })
}

/// Whether [`arrange`] would leave it as it is, as it does most optimised code.
fn is_arranged(body: Body<'_>) -> bool {
    if body.function.is_declaration() {
        return true;
    }
    let edges = body.cfg();
    let (entries, blocks) = (edges.reversed(), 0..edges.len() as u32);
    let stays = |block: u32| {
        let (terminator, count) = (body.terminator(block), entries.successors(block).len());
        let has_its_pairs = |phi| count > 1 && incoming(phi).count() == count;
        let is_branch_needed = match terminator.op() {
            op::Br => entries.successors(edges.successors(block)[0]).len() > 1,
            _ => only_target(terminator).is_none(),
        };
        is_branch_needed && body.code(block).take_while(|inst| inst.op() == op::Phi).all(has_its_pairs)
    };
    blocks.clone().all(stays)
        && reverse_post_order(&edges).into_iter().eq(blocks)
        && body.insts().all(|inst| !matches!(inst.op(), op::LoopToken | op::InLoop))
}

/// The label that a branch always goes to.
fn only_target(terminator: InstRef<'_>) -> Option<Id> {
    let constant = Value(terminator.arg(0)).int();
    match terminator.op() {
        op::Br => Some(terminator.id(at::Br::target)),
        op::CondBr => {
            let (if_true, if_false) = (terminator.id(at::CondBr::if_true), terminator.id(at::CondBr::if_false));
            constant.map(|bit| if bit != 0 { if_true } else { if_false }).or((if_true == if_false).then_some(if_true))
        }
        op::Switch if constant.is_some() || terminator.operand_count() == at::Switch::case => {
            let mut cases = (at::Switch::case..terminator.operand_count()).step_by(2);
            let taken = cases.find(|&case| Value(terminator.arg(case)).int() == constant);
            Some(terminator.id(taken.map_or(at::Switch::default, |case| case + 1)))
        }
        _ => None,
    }
}

fn arrange(body: Body<'_>, out: &mut Emitter, simplifies: bool) {
    let folded = |block| only_target(body.terminator(block)).filter(|_| simplifies);
    let all_edges = body.cfg();
    let edges = Graph::build(all_edges.len(), |block, list| match folded(block) {
        Some(label) => list.extend(body.block_of(label)),
        None => list.extend(all_edges.successors(block)),
    });
    let order = reverse_post_order(&edges);
    let (mut entries, mut edge_counts) = (vec![0u32; edges.len()], FxHashMap::<_, u32>::default());
    for &block in &order {
        for &next in edges.successors(block) {
            entries[next as usize] += 1;
            *edge_counts.entry((body.label(block).result(), next)).or_default() += 1;
        }
    }
    let holds = Holds::after_folding(body, out, &order, &edges);
    let mut is_joined = false;
    for &block in &order {
        if is_joined {
            out.replace(body.label(block).result(), out.block());
        } else {
            out.copy(body.label(block));
        }
        let mut code = body.code(block).filter(|inst| !matches!(inst.op(), op::LoopToken | op::InLoop)).peekable();
        while let Some(phi) = code.next_if(|inst| inst.op() == op::Phi) {
            emit_phi(out, phi, |label| edge_counts.get(&(label, block)).copied().unwrap_or(0));
        }
        holds.emit_token(out, block);
        code.for_each(|inst| out.copy(inst));
        // What follows the last block that is held in a loop must stay outside it.
        let is_held = holds.emit_hold(out, block);
        let target = folded(block);
        // A block's only successor, if nothing else leads there, is the next in the order.
        is_joined =
            !is_held && target.and_then(|label| body.block_of(label)).is_some_and(|next| entries[next as usize] == 1);
        match target {
            _ if is_joined => {}
            Some(label) => {
                out.stand_in_for(body.terminator(block));
                out.branch(label);
            }
            None => out.copy(body.terminator(block)),
        }
    }
}

/// Keeps a pair for each edge that is left.
fn emit_phi(out: &mut Emitter, phi: InstRef<'_>, edges_from: impl Fn(Id) -> u32) {
    let (mut kept, mut operands) = (FxHashMap::<Id, u32>::default(), Vec::new());
    for (value, label) in incoming(phi) {
        let count = kept.entry(label).or_default();
        if *count < edges_from(label) {
            *count += 1;
            operands.extend([value.0, label.0]);
        }
    }
    match operands[..] {
        [value, _] => out.replace(phi.result(), Id(value)),
        _ => out.copy_with(phi, &operands),
    }
}
