//! Which instructions influence which: through operands, through variables, and by deciding whether they run.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::BitOr;

use crate::analysis::{Dominators, Function, Functions, Graph};
use crate::llvm::{Value, at, op};
use crate::{InstRef, Module, Role};

/// Each instruction has three nodes: its value, the memory that it points to, and, for a label, a stretch of
/// the post-dominator tree. A label's value stands for whether its block runs.
const NODES_PER_INST: u32 = 3;

fn value(inst: InstRef<'_>) -> u32 {
    inst.handle().0 * NODES_PER_INST
}

fn memory(inst: InstRef<'_>) -> u32 {
    value(inst) + 1
}

fn stretch(label: InstRef<'_>) -> u32 {
    value(label) + 2
}

/// Spreads what the seeds hold to all that they influence, and returns what each instruction then has.
pub(super) fn spread<T>(
    module: &Module,
    functions: &Functions,
    seeds: &[(InstRef<'_>, T)],
) -> impl Fn(InstRef<'_>) -> T + use<T>
where
    T: Copy + Default + PartialEq + BitOr<Output = T>,
{
    let graph = Edges::graph(module, functions);
    // Few nodes are ever reached, so each has an index into `sets`, where the first is empty.
    let (mut slots, mut sets) = (vec![0; graph.len()], Vec::with_capacity(2 * seeds.len()));
    sets.push(T::default());
    // Taking the earliest node first visits code without loops once.
    let (mut pending, mut is_pending) = (BinaryHeap::new(), vec![false; graph.len()]);
    for &(inst, seed) in seeds {
        slots[value(inst) as usize] = sets.len();
        sets.push(seed);
        pending.push(Reverse(value(inst)));
    }
    while let Some(Reverse(node)) = pending.pop() {
        is_pending[node as usize] = false;
        let set = sets[slots[node as usize]];
        for &next in graph.successors(node) {
            let slot = &mut slots[next as usize];
            if *slot == 0 {
                *slot = sets.len();
                sets.push(T::default());
            }
            let joined = sets[*slot] | set;
            let has_grown = std::mem::replace(&mut sets[*slot], joined) != joined;
            if has_grown && !std::mem::replace(&mut is_pending[next as usize], true) {
                pending.push(Reverse(next));
            }
        }
    }
    move |inst| sets[slots[value(inst) as usize]]
}

struct Edges<'m> {
    module: &'m Module,
    functions: &'m Functions,
    list: Vec<(u32, u32)>,
}

impl<'m> Edges<'m> {
    fn graph(module: &'m Module, functions: &'m Functions) -> Graph {
        let mut edges = Self { module, functions, list: Vec::with_capacity(module.len()) };
        let holds_data = |inst: &InstRef<'_>| !matches!(inst.role(), Role::Type | Role::Metadata | Role::Annotation);
        module.insts().filter(holds_data).for_each(|inst| edges.data(Value(inst)));
        functions.all().iter().filter(|function| !function.is_declaration()).for_each(|it| edges.control(it));
        Graph::from_edges(module.len() * NODES_PER_INST as usize, edges.list.iter().copied())
    }

    fn add(
        &mut self,
        from: fn(InstRef<'_>) -> u32,
        source: InstRef<'_>,
        to: fn(InstRef<'_>) -> u32,
        user: InstRef<'_>,
    ) {
        if source.exists() && user.exists() {
            self.list.push((from(source), to(user)));
        }
    }

    /// `copy` is made from `original`. If both are pointers, they may point into one variable.
    fn copy(&mut self, original: Value<'_>, copy: Value<'_>) {
        self.add(value, original.0, value, copy.0);
        let is_place = !matches!(original.op(), op::Undef | op::ConstantNull | op::Function);
        if is_place && original.ty().is_pointer() && copy.ty().is_pointer() {
            self.add(memory, original.0, memory, copy.0);
            self.add(memory, copy.0, memory, original.0);
        }
    }

    fn data(&mut self, inst: Value<'m>) {
        inst.for_each_id(|_, id| {
            let operand = self.module.def(id);
            if matches!(operand.op(), op::ConstantInt | op::ConstantFloat | op::Undef) {
                // Nothing influences it.
            } else if operand.type_id().is_some() {
                self.copy(Value(operand), inst);
            } else if inst.op() == op::Phi {
                self.add(value, operand, value, inst.0);
            }
        });
        if matches!(inst.op(), op::Load | op::AtomicRmw | op::CmpXchg) {
            self.add(memory, inst.arg(at::Load::pointer), value, inst.0);
        }
        if matches!(inst.op(), op::Store | op::AtomicRmw | op::CmpXchg) {
            self.add(value, inst.0, memory, inst.arg(at::Store::pointer));
        }
        let Some(block) = self.functions.block_of(inst).filter(|_| inst.role() != Role::Label) else { return };
        let label = self.module.def(block.label);
        self.add(value, label, value, inst.0);
        if inst.op() == op::Ret && inst.operand_count() != 0 {
            // A call has its callee among its operands, and so takes the result from there.
            self.add(value, inst.0, value, self.module.def(self.functions.all()[block.function as usize].id));
        }
        if let Some(call) = inst.as_call()
            && let Some(callee) = self.functions.opened_by(call.callee().0)
            && let Some(entry) = self.functions.blocks(callee).first()
        {
            self.add(value, label, value, self.module.def(entry.label));
            for (argument, parameter) in call.arguments().zip(callee.parameters(self.module)) {
                self.copy(argument, Value(parameter));
            }
        }
    }

    /// A branch decides whether the blocks run that post-dominate one of its targets but not the branch itself.
    fn control(&mut self, function: &Function) {
        let (module, blocks) = (self.module, self.functions.blocks(function));
        let label = |block: u32| module.def(blocks[block as usize].label);
        if blocks.len() == 1 {
            return;
        }
        let cfg = self.functions.cfg(module, function);
        let tree = PostDominatorTree::new(&cfg);
        for block in 0..cfg.len() as u32 {
            self.add(value, label(0), value, label(block));
            let PathNode { parent, jump, depth } = tree.nodes[block as usize];
            self.add(stretch, label(block), value, label(block));
            if jump != parent {
                self.add(stretch, label(block), stretch, label(parent));
                self.add(stretch, label(block), stretch, label(tree.nodes[parent as usize].jump));
            }
            for &target in cfg.successors(block) {
                let (branch, mut next) = (blocks[block as usize].last(module), target);
                while tree.nodes[next as usize].depth >= depth {
                    let node = tree.nodes[next as usize];
                    let takes_stretch = tree.nodes[node.jump as usize].depth + 1 >= depth;
                    self.add(value, branch, if takes_stretch { stretch } else { value }, label(next));
                    next = if takes_stretch { node.jump } else { node.parent };
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
struct PathNode {
    parent: u32,
    /// An ancestor, chosen so that any path up the tree is a logarithmic number of jumps and steps.
    /// The node's stretch is the path from it up to that ancestor, without the ancestor.
    jump: u32,
    depth: u32,
}

/// Its root, the last node, stands for leaving the function.
struct PostDominatorTree {
    nodes: Vec<PathNode>,
}

impl PostDominatorTree {
    fn new(cfg: &Graph) -> Self {
        let exit = cfg.len() as u32;
        let forward = Graph::build(cfg.len() + 1, |block, targets| match block {
            _ if block == exit => {}
            _ if cfg.successors(block).is_empty() => targets.push(exit),
            _ => targets.extend(cfg.successors(block)),
        });
        let backward = forward.reversed();
        let dominators = Dominators::new(&backward, &forward, exit);
        // A block that never reaches the exit hangs from the root.
        let mut nodes = vec![PathNode { parent: exit, jump: exit, depth: 1 }; forward.len()];
        nodes[exit as usize].depth = 0;
        for block in backward.post_order(exit).into_iter().rev() {
            let Some(parent) = dominators.parent(block) else { continue };
            let above = nodes[parent as usize];
            let far = nodes[above.jump as usize];
            let is_even = above.depth - far.depth == far.depth - nodes[far.jump as usize].depth;
            let jump = if is_even { far.jump } else { parent };
            nodes[block as usize] = PathNode { parent, jump, depth: above.depth + 1 };
        }
        Self { nodes }
    }
}
