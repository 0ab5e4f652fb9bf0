//! Keeps a block in its loop when its branch is folded to the way out, so that wave operations see the same lanes.

use rustc_hash::FxHashMap;
use spvdx_model::analysis::Graph;
use spvdx_model::llvm::op;
use spvdx_model::{Id, InstRef};

use super::Loops;
use super::body::Body;
use super::structurize::sees_other_lanes;
use crate::hub::{Emitter, Marks};

#[derive(Default)]
pub(super) struct Holds {
    /// The tokens that are still to be emitted, by header.
    new_tokens: FxHashMap<u32, Id>,
    /// For each block, the tokens of the loops that it would drop out of, innermost first.
    held: FxHashMap<u32, Vec<Id>>,
}

impl Holds {
    /// `blocks` and `edges` are what is left after folding, and `is_header` says whether a header still is one.
    pub fn new(
        body: Body<'_>,
        out: &mut Emitter,
        blocks: &[u32],
        edges: &Graph,
        is_header: impl Fn(u32) -> bool,
    ) -> Self {
        let only_target = |&block: &u32| match *edges.successors(block) {
            [target] if body.terminator(block).op() != op::Br => Some((block, target)),
            _ => None,
        };
        let (mut folded, mut holds) = (blocks.iter().filter_map(only_target).peekable(), Self::default());
        let is_convergent = |inst: InstRef<'_>| inst.op() == op::Call || sees_other_lanes(inst);
        if folded.peek().is_none() || out.description.is_kernel || !body.insts().any(is_convergent) {
            return holds;
        }
        // Irreducible flow has no iterations to keep apart.
        let Ok(loops) = Loops::new(body, true) else { return holds };
        for (block, target) in folded {
            let left = loops.loops_around(block).take_while(|&header| !loops.is_in_loop(target, header));
            for header in left.filter(|&header| header != block && is_header(header)) {
                let own = body.code(header).find(|inst| inst.op() == op::LoopToken).map(InstRef::result);
                let token = own.unwrap_or_else(|| *holds.new_tokens.entry(header).or_insert_with(|| out.reserve()));
                if !body.code(block).any(|inst| inst.op() == op::InLoop && inst.id(0) == token) {
                    holds.held.entry(block).or_default().push(token);
                }
            }
        }
        holds
    }

    /// To be called after a block's phis.
    pub fn emit_token(&self, out: &mut Emitter, block: u32) {
        if let Some(&token) = self.new_tokens.get(&block) {
            out.marks = Marks::NONE;
            out.emit_as(token, op::LoopToken, Id::NONE, &[]);
        }
    }

    /// To be called before a block's terminator. Says whether the block is held.
    pub fn emit_holds(&self, out: &mut Emitter, block: u32) -> bool {
        let Some(tokens) = self.held.get(&block) else { return false };
        out.marks = Marks::NONE;
        tokens.iter().rev().for_each(|token| _ = out.emit(op::InLoop, Id::NONE, &[token.0]));
        true
    }
}
