//! The dominator tree of a graph, by Lengauer and Tarjan's algorithm: near-linear whatever the graph's shape.

use std::ops::Range;

use super::Graph;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: u32,
    /// The node's subtree takes the positions `first..first + size` in a preorder of the tree.
    first: u32,
    size: u32,
}

/// Answers dominance in constant time. For post-dominators, pass the reversed graph.
#[derive(Clone, Debug, Default)]
pub struct Dominators {
    nodes: Vec<Node>,
}

/// A node of the search tree, named by its preorder number, as are the nodes that its fields refer to.
#[derive(Clone, Copy)]
struct Visit {
    node: u32,
    parent: u32,
    semi: u32,
    ancestor: u32,
    best: u32,
    idom: u32,
    /// The nodes that this one semi-dominates form a list through `next_in_bucket`.
    bucket: u32,
    next_in_bucket: u32,
}

impl Dominators {
    /// `predecessors` is `successors.reversed()`.
    pub fn new(successors: &Graph, predecessors: &Graph, root: u32) -> Self {
        let visits = immediate_dominators(successors, predecessors, root);
        let mut nodes = vec![Node { parent: NONE, first: NONE, size: 0 }; successors.len()];
        // A dominator is visited before what it dominates, so one pass up gives sizes, and one down positions.
        for (number, visit) in visits.iter().enumerate().rev() {
            nodes[visit.node as usize].size += 1;
            if number > 0 {
                let parent = visits[visit.idom as usize].node;
                nodes[visit.node as usize].parent = parent;
                nodes[parent as usize].size += nodes[visit.node as usize].size;
            }
        }
        let mut next_free = vec![0; visits.len()];
        for (number, visit) in visits.iter().enumerate() {
            let node = &mut nodes[visit.node as usize];
            node.first = next_free[visit.idom as usize];
            next_free[visit.idom as usize] += node.size;
            next_free[number] = node.first + 1;
        }
        Self { nodes }
    }

    #[inline]
    pub fn is_reachable(&self, node: u32) -> bool {
        self.nodes[node as usize].size != 0
    }

    /// Whether every path from the root to `node` passes `dominator`. False if either is unreachable.
    #[inline]
    pub fn dominates(&self, dominator: u32, node: u32) -> bool {
        let (above, below) = (self.nodes[dominator as usize], self.nodes[node as usize]);
        below.size != 0 && below.first.wrapping_sub(above.first) < above.size
    }

    /// The positions of all that a node dominates, itself first, in a preorder of the tree. Empty if it is unreachable.
    pub fn subtree(&self, node: u32) -> Range<u32> {
        let Node { first, size, .. } = self.nodes[node as usize];
        first..first + size
    }

    /// The immediate dominator; none for the root and for unreachable nodes.
    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.nodes[node as usize].parent).filter(|&parent| parent != NONE)
    }
}

fn immediate_dominators(successors: &Graph, predecessors: &Graph, root: u32) -> Vec<Visit> {
    let (mut number_of, mut visits) = (vec![NONE; successors.len()], Vec::with_capacity(successors.len()));
    let enter = |node: u32, parent: u32| {
        let own = visits.len() as u32;
        number_of[node as usize] = own;
        let parent = number_of[parent as usize];
        visits.push(Visit {
            node,
            parent,
            semi: own,
            ancestor: NONE,
            best: own,
            idom: 0,
            bucket: NONE,
            next_in_bucket: NONE,
        });
    };
    successors.depth_first(root, &mut vec![false; successors.len()], enter, |_| {});

    let mut path = Vec::new();
    for own in (1..visits.len()).rev() {
        for &predecessor in predecessors.successors(visits[own].node) {
            if number_of[predecessor as usize] != NONE {
                let best = lowest_on_path(&mut visits, number_of[predecessor as usize], &mut path);
                visits[own].semi = visits[own].semi.min(visits[best as usize].semi);
            }
        }
        let Visit { semi, parent, .. } = visits[own];
        visits[own].next_in_bucket = std::mem::replace(&mut visits[semi as usize].bucket, own as u32);
        visits[own].ancestor = parent;
        let mut waiting = std::mem::replace(&mut visits[parent as usize].bucket, NONE);
        while waiting != NONE {
            let best = lowest_on_path(&mut visits, waiting, &mut path);
            let is_lower = visits[best as usize].semi < visits[waiting as usize].semi;
            visits[waiting as usize].idom = if is_lower { best } else { parent };
            waiting = visits[waiting as usize].next_in_bucket;
        }
    }
    for own in 1..visits.len() {
        if visits[own].idom != visits[own].semi {
            visits[own].idom = visits[visits[own].idom as usize].idom;
        }
    }
    visits
}

/// The node with the lowest semi-dominator on the linked path above `start`, which it shortens on the way.
fn lowest_on_path(visits: &mut [Visit], start: u32, path: &mut Vec<u32>) -> u32 {
    let mut at = start;
    while visits.get(visits[at as usize].ancestor as usize).is_some_and(|above| above.ancestor != NONE) {
        path.push(at);
        at = visits[at as usize].ancestor;
    }
    while let Some(below) = path.pop() {
        let above = visits[visits[below as usize].ancestor as usize];
        if visits[above.best as usize].semi < visits[visits[below as usize].best as usize].semi {
            visits[below as usize].best = above.best;
        }
        visits[below as usize].ancestor = above.ancestor;
    }
    visits[start as usize].best
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn reaches(graph: &Graph, from: u32, to: u32, avoiding: Option<u32>) -> bool {
        let mut seen: Vec<bool> = (0..graph.len() as u32).map(|node| Some(node) == avoiding).collect();
        let mut found = false;
        graph.depth_first(from, &mut seen, |node, _| found |= node == to, |_| {});
        found
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn dominance_and_cycles_match_their_definitions(edges in prop::collection::vec((0..10u32, 0..10u32), 0..24)) {
            let graph = Graph::build(10, |node, out| out.extend(edges.iter().filter(|e| e.0 == node).map(|e| e.1)));
            let (tree, cyclic) = (Dominators::new(&graph, &graph.reversed(), 0), graph.on_cycles());
            for a in 0..10 {
                prop_assert_eq!(cyclic[a as usize], graph.successors(a).iter().any(|&b| reaches(&graph, b, a, None)));
                for b in 0..10 {
                    let expected = reaches(&graph, 0, b, None) && !reaches(&graph, 0, b, Some(a));
                    prop_assert_eq!(tree.dominates(a, b), expected, "{} over {}", a, b);
                }
            }
        }
    }
}
