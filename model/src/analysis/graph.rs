//! A directed graph over small integers, which the CFG, the call graph and their variants all use.

/// Room for most walks, so that their stack need not grow.
const USUAL_DEPTH: usize = 32;

/// Edges keep their order and their repeats.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// Node `n`'s targets are `targets[starts[n]..starts[n + 1]]`.
    starts: Vec<u32>,
    targets: Vec<u32>,
}

impl Graph {
    /// The graph in which `successors(n, list)` pushes the targets of node `n`.
    pub fn build(nodes: usize, mut successors: impl FnMut(u32, &mut Vec<u32>)) -> Self {
        let mut graph = Self { starts: Vec::with_capacity(nodes + 1), targets: Vec::with_capacity(nodes * 2) };
        graph.starts.push(0);
        for node in 0..nodes as u32 {
            successors(node, &mut graph.targets);
            graph.starts.push(graph.targets.len() as u32);
        }
        graph
    }

    pub fn len(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn successors(&self, node: u32) -> &[u32] {
        &self.targets[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }

    /// The graph of these pairs of a node and its target.
    #[inline]
    pub fn from_edges(nodes: usize, edges: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let (mut starts, mut total) = (vec![0; nodes + 2], 0);
        edges.clone().for_each(|(node, _)| starts[node as usize + 2] += 1);
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut targets = vec![0; total as usize];
        edges.for_each(|(node, target)| {
            let free = &mut starts[node as usize + 1];
            targets[*free as usize] = target;
            *free += 1;
        });
        starts.pop();
        Self { starts, targets }
    }

    /// The graph with every edge turned round: its successors are this one's predecessors, in order of node.
    pub fn reversed(&self) -> Self {
        let turned = |node| self.successors(node).iter().map(move |&target| (target, node));
        Self::from_edges(self.len(), (0..self.len() as u32).flat_map(turned))
    }

    /// Walks depth first from `root`, past the nodes that `seen` marks. Calls `enter(node, parent)` on the way down,
    /// with the root as its own parent, and `leave(node)` on the way up.
    pub fn depth_first(
        &self,
        root: u32,
        seen: &mut [bool],
        mut enter: impl FnMut(u32, u32),
        mut leave: impl FnMut(u32),
    ) {
        if seen.get_mut(root as usize).is_none_or(|seen| std::mem::replace(seen, true)) {
            return;
        }
        enter(root, root);
        let mut stack = Vec::with_capacity(self.len().min(USUAL_DEPTH));
        stack.push((root, self.successors(root).iter()));
        while let Some((node, rest)) = stack.last_mut() {
            let node = *node;
            match rest.find(|&&next| !seen[next as usize]) {
                Some(&next) => {
                    seen[next as usize] = true;
                    enter(next, node);
                    stack.push((next, self.successors(next).iter()));
                }
                None => {
                    leave(node);
                    stack.pop();
                }
            }
        }
    }

    /// The nodes that `root` reaches, each after its successors unless a cycle prevents that.
    pub fn post_order(&self, root: u32) -> Vec<u32> {
        let mut order = Vec::with_capacity(self.len());
        self.depth_first(root, &mut vec![false; self.len()], |_, _| {}, |node| order.push(node));
        order
    }

    /// For each node, whether it lies on a cycle.
    pub fn on_cycles(&self) -> Vec<bool> {
        let (mut seen, mut order) = (vec![false; self.len()], Vec::with_capacity(self.len()));
        for node in 0..self.len() as u32 {
            self.depth_first(node, &mut seen, |_, _| {}, |node| order.push(node));
        }
        // Kosaraju: in this order, each walk of the reversed graph covers one strongly connected component.
        let (reversed, mut cyclic) = (self.reversed(), vec![false; self.len()]);
        seen.fill(false);
        for &root in order.iter().rev() {
            let mark = |node: u32, parent: u32| {
                if node != parent || self.successors(node).contains(&node) {
                    cyclic[node as usize] = true;
                    cyclic[parent as usize] = true;
                }
            };
            reversed.depth_first(root, &mut seen, mark, |_| {});
        }
        cyclic
    }
}
