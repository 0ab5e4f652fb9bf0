//! Convergence tokens: a call with a loop's token, in a block outside the natural loop, holds that block in the loop.

use rustc_hash::FxHashMap;
use spvdx_model::Id;
use spvdx_model::llvm::{Call, op};

use super::Lifter;
use crate::Result;
use crate::passes::{Body, Loops};

/// The token of a loop.
#[derive(Clone, Copy)]
struct Heart {
    /// The hub's `LoopToken`.
    token: Id,
    header: u32,
    /// The input's token that it comes from.
    outer: Id,
}

#[derive(Default)]
pub struct Tokens {
    /// The natural loops of the open function, if it has tokens.
    loops: Option<Loops>,
    /// Whether any function may not return, so that a call of it, once inlined, reaches no back edge.
    has_dead_ends: Option<bool>,
    /// By the input's token.
    hearts: FxHashMap<Id, Heart>,
    /// The index of the input's block that is being lifted.
    pub block: u32,
    /// The `LoopToken` of each loop that the open block is held in, innermost first.
    held: Vec<Id>,
}

impl Lifter<'_> {
    pub(super) fn find_loops(&mut self, body: Body<'_>) -> Result {
        let has_tokens =
            !self.is_kernel() && body.blocks().len() > 1 && body.insts().any(|it| it.op() == op::OperandBundle);
        if has_tokens {
            self.tokens.has_dead_ends.get_or_insert_with(|| self.module.insts().any(|it| it.op() == op::Unreachable));
        }
        self.tokens.loops = has_tokens.then(|| Loops::new(body, true)).transpose()?;
        Ok(())
    }

    /// A token that is made outside a loop's header means what the one that it comes from means.
    pub(super) fn loop_token(&mut self, call: Call<'_>) {
        let (outer, header) = (call.convergence_token().map_or(Id::NONE, |token| token.result()), self.tokens.block);
        let is_header = self.tokens.loops.as_ref().is_some_and(|it| it.loops_around(header).next() == Some(header));
        let heart = match is_header {
            true => Some(Heart { token: self.out.emit(op::LoopToken, Id::NONE, &[]), header, outer }),
            false => self.tokens.hearts.get(&outer).copied(),
        };
        self.tokens.hearts.extend(heart.map(|heart| (call.result(), heart)));
    }

    /// To be called before a call is lifted. If it is outside a loop that the calls before it are held in, it starts
    /// a new block.
    pub(super) fn follow_token(&mut self, call: Call<'_>) {
        let Tokens { loops: Some(loops), hearts, block, has_dead_ends, .. } = &self.tokens else { return };
        let Some(token) = call.convergence_token() else { return };
        let chain = std::iter::successors(hearts.get(&token.result()), |heart| hearts.get(&heart.outer));
        let may_end = *has_dead_ends == Some(true) && call.function().is_some_and(|callee| !callee.is_declaration());
        let left = chain.take(hearts.len()).filter(|heart| may_end || !loops.is_in_loop(*block, heart.header));
        let held: Vec<_> = left.map(|heart| heart.token).collect();
        if self.tokens.held.iter().any(|token| !held.contains(token)) {
            self.leave_block();
            let rest = self.out.reserve();
            self.out.branch(rest);
            self.out.label(rest);
        }
        self.tokens.held = held;
    }

    /// To be called just before a terminator is emitted.
    pub(super) fn leave_block(&mut self) {
        while let Some(token) = self.tokens.held.pop() {
            self.out.emit(op::InLoop, Id::NONE, &[token.0]);
        }
    }
}
