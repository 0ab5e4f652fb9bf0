//! Finds the loops, and under which block each block is placed.

use spvdx_model::analysis::{ControlFlow, Dominators, Graph};
use spvdx_model::llvm::{at, op};

use crate::passes::body::{Body, reverse_post_order};
use crate::{Failure, Result};

#[derive(Clone, Default)]
pub struct Node {
    /// The header of its innermost loop, which for a header is itself.
    pub header: Option<u32>,
    /// For a header, that of the loop around its own.
    outer: Option<u32>,
    /// Whether it goes right where its one predecessor branches to it.
    pub is_arm: bool,
    /// The blocks that it dominates and that follow its arms, in order.
    pub joins: Vec<u32>,
    /// For a header, the blocks that follow its loop, in order.
    pub exits: Vec<u32>,
    /// How many blocks it dominates.
    pub size: u32,
}

pub struct Tree {
    pub successors: Graph,
    pub nodes: Vec<Node>,
}

impl Tree {
    /// `is_convergent` says that it matters which lanes run a block together.
    pub fn new(body: Body<'_>, is_convergent: bool) -> Result<Self> {
        let ControlFlow { successors, predecessors, dominators } = body.flow();
        let order = reverse_post_order(&successors);
        let mut tree = Self { nodes: vec![Node::default(); successors.len()], successors };
        tree.check_reducible(body, &order, &dominators)?;
        tree.find_loops(body, &order, &predecessors, &dominators);
        for &block in order.iter().rev() {
            tree.nodes[block as usize].size += 1;
            dominators
                .parent(block)
                .into_iter()
                .for_each(|parent| tree.nodes[parent as usize].size += tree.nodes[block as usize].size);
        }
        for (block, parent) in order.iter().filter_map(|&block| Some((block, dominators.parent(block)?))) {
            let forward: Vec<_> =
                predecessors.successors(block).iter().filter(|&&from| !dominators.dominates(block, from)).collect();
            // Lanes that come to one case of a switch with different values need not run it together.
            let branch = body.terminator(parent);
            let is_default = branch.op() == op::Switch && branch.arg(at::Switch::default) == body.label(block);
            let is_shared_case = is_convergent && (is_default || forward.len() > 1);
            let is_arm = !is_shared_case && forward.iter().all(|&&from| from == parent);
            match tree.loops_around(parent).take_while(|&header| !tree.is_in_loop(block, header)).last() {
                Some(left) => tree.nodes[left as usize].exits.push(block),
                None if is_arm => tree.nodes[block as usize].is_arm = true,
                None => tree.nodes[parent as usize].joins.push(block),
            }
        }
        Ok(tree)
    }

    /// The headers of the loops that hold a block, innermost first.
    pub fn loops_around(&self, block: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(self.nodes[block as usize].header, |&header| self.nodes[header as usize].outer)
    }

    pub fn is_in_loop(&self, block: u32, header: u32) -> bool {
        self.loops_around(block).any(|around| around == header)
    }

    fn check_reducible(&self, body: Body<'_>, order: &[u32], dominators: &Dominators) -> Result {
        let mut is_passed = vec![false; self.nodes.len()];
        for &block in order {
            if self
                .successors
                .successors(block)
                .iter()
                .any(|&next| is_passed[next as usize] && !dominators.dominates(next, block))
            {
                return Err(Failure::unsupported(
                    body.terminator(block),
                    "irreducible control flow: a loop has two entries",
                ));
            }
            is_passed[block as usize] = true;
        }
        Ok(())
    }

    /// A loop is whatever reaches its back edges, or a block that is held in it, without passing its header.
    fn find_loops(&mut self, body: Body<'_>, order: &[u32], predecessors: &Graph, dominators: &Dominators) {
        let mut held = vec![Vec::new(); self.nodes.len()];
        for &block in order {
            let tokens = body.code(block).filter(|inst| inst.op() == op::InLoop).map(|inst| inst.id(at::InLoop::token));
            tokens.filter_map(|token| body.block_of(token)).for_each(|header| held[header as usize].push(block));
        }
        for &header in order.iter().rev() {
            let back_edges = predecessors.successors(header).iter().filter(|&&from| dominators.dominates(header, from));
            let mut pending: Vec<_> = back_edges.copied().collect();
            if pending.is_empty() {
                continue;
            }
            pending.append(&mut held[header as usize]);
            self.nodes[header as usize].header = Some(header);
            while let Some(block) = pending.pop() {
                let entry = match self.loops_around(block).last() {
                    Some(outermost) if outermost == header => continue,
                    Some(inner) => {
                        self.nodes[inner as usize].outer = Some(header);
                        inner
                    }
                    None => {
                        self.nodes[block as usize].header = Some(header);
                        block
                    }
                };
                pending.extend(predecessors.successors(entry).iter().filter(|&&from| dominators.is_reachable(from)));
            }
        }
    }
}
