//! A module without its id numbers: each instruction is a label, which stands for its opcode and literals, and edges.

mod hashes;
mod llvm;
mod order;
mod slot;
mod spirv;

use std::ops::{Index, Range};

use rustc_hash::FxHashMap;
use spvdx_model::{Id, Inst, InstRef, Module, Role};

use crate::Area;
pub use hashes::{Hashes, mix};
pub use slot::Slot;

/// A node's index. The module's instructions come first, in their order.
pub type NodeId = u32;

/// Gives equal word sequences equal numbers, and different ones different numbers.
#[derive(Default)]
pub struct Interner(FxHashMap<Box<[u32]>, u32>);

impl Interner {
    pub fn number(&mut self, words: &[u32]) -> u32 {
        if let Some(&number) = self.0.get(words) {
            return number;
        }
        let number = self.0.len() as u32;
        self.0.insert(words.into(), number);
        number
    }
}

/// How a node finds its partner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Outside functions, or the head of one. Its place does not matter.
    Global,
    /// In a function, where its place matters.
    Body,
    /// Says something about the node that its first edge leads to.
    Annotation,
    /// Spelled out in each user, as an LLVM constant is, and compared there.
    Inline,
    /// A copy of another node, or something that has no effect on the program.
    Dropped,
}

/// What a node stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Instruction,
    /// An id that is used and never defined.
    Undefined,
    /// The debug name of an LLVM value.
    Name,
    /// The `!dbg` of an LLVM instruction.
    Location,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub inst: Inst,
    pub origin: Origin,
    pub class: Class,
    pub role: Role,
    pub area: Area,
    /// Equal in two nodes, of either graph, exactly when all but their edges is equal.
    pub label: u32,
    /// For an annotation: equal in two that set the same property, to whatever value.
    pub topic: u32,
    pub name: Slot,
    /// The function that it is in.
    pub function: Slot,
    /// Its entry in [`Graph::unordered`].
    unordered: Slot,
}

/// The edges of a node whose order means nothing, counted from its first, and how many of them belong together.
type Unordered = (Range<usize>, usize);

pub struct Graph<'m> {
    pub module: &'m Module,
    pub nodes: Vec<Node>,
    edges: Vec<NodeId>,
    /// Where each node's edges start, and where the last one's end.
    edge_starts: Vec<u32>,
    unordered: Vec<Unordered>,
    /// The ids of the nodes that follow the instructions.
    undefined: Vec<Id>,
    /// The globals and the annotations, which many steps look for among far more instructions.
    outside: Vec<NodeId>,
    bodies: FxHashMap<NodeId, Vec<NodeId>>,
    /// The inline nodes, each after those that it holds.
    pub inline_order: Vec<NodeId>,
}

impl Index<NodeId> for Graph<'_> {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node as usize]
    }
}

impl<'m> Graph<'m> {
    pub fn new(module: &'m Module, labels: &mut Interner) -> Self {
        let (nodes, edges) = (Vec::with_capacity(module.len()), Vec::with_capacity(module.pool().len()));
        let mut edge_starts = Vec::with_capacity(module.len() + 1);
        edge_starts.push(0);
        let (unordered, undefined, outside, bodies, inline_order) = Default::default();
        let graph = Self { module, nodes, edges, edge_starts, unordered, undefined, outside, bodies, inline_order };
        let mut builder = Builder { graph, labels, words: Vec::new(), undefined: FxHashMap::default() };
        if module.spirv().is_some() {
            spirv::build(&mut builder)
        } else {
            llvm::build(&mut builder)
        }
        let mut graph = builder.graph;
        graph.outside =
            graph.ids().filter(|&node| matches!(graph[node].class, Class::Global | Class::Annotation)).collect();
        graph
    }

    /// The globals and the annotations, in order.
    pub fn outside(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        self.outside.iter().copied()
    }

    /// The id that a node defines, or stands in for.
    pub fn id(&self, node: NodeId) -> Id {
        match self[node].origin {
            Origin::Undefined => self.undefined[node as usize - self.module.len()],
            _ => self.inst(node).result(),
        }
    }

    pub fn ids(&self) -> Range<NodeId> {
        0..self.nodes.len() as u32
    }

    pub fn inst(&self, node: NodeId) -> InstRef<'m> {
        self.module.inst(self[node].inst)
    }

    pub fn edges(&self, node: NodeId) -> &[NodeId] {
        &self.edges[self.edge_starts[node as usize] as usize..self.edge_starts[node as usize + 1] as usize]
    }

    fn unordered(&self, node: NodeId) -> Unordered {
        self[node].unordered.get().map_or((0..0, 1), |entry| self.unordered[entry as usize].clone())
    }

    /// The edges whose position has a meaning.
    pub fn ordered_edges(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        let (edges, unordered) = (self.edges(node), self.unordered(node).0);
        edges[..unordered.start].iter().chain(&edges[unordered.end..]).copied()
    }

    /// The other edges, in groups such as a phi's value and block.
    #[inline]
    pub fn unordered_edges(&self, node: NodeId) -> impl Iterator<Item = &[NodeId]> {
        let (range, group) = self.unordered(node);
        self.edges(node)[range].chunks(group)
    }

    /// What follows a function's head, without debug instructions.
    pub fn body(&self, function: NodeId) -> &[NodeId] {
        self.bodies.get(&function).map_or(&[], Vec::as_slice)
    }

    /// A body in pieces: the parameters with the entry block, each other block, and the end.
    pub fn blocks(&self, function: NodeId) -> Vec<&[NodeId]> {
        let body = self.body(function);
        let entry = body.iter().copied().find(|&node| self[node].role == Role::Label);
        let starts_piece = |node| matches!(self[node].role, Role::Label | Role::FunctionEnd) && Some(node) != entry;
        body.chunk_by(|_, &next| !starts_piece(next)).collect()
    }

    pub fn has_code(&self, function: NodeId) -> bool {
        self.body(function).iter().any(|&node| self[node].role == Role::Label)
    }

    /// Visits each node that `roots` lead to and that is not yet `reached`.
    fn flood(&mut self, mut roots: Vec<NodeId>, reached: &mut [bool], mut visit: impl FnMut(&mut Node)) {
        while let Some(node) = roots.pop() {
            if !std::mem::replace(&mut reached[node as usize], true) {
                visit(&mut self.nodes[node as usize]);
                roots.extend(self.edges(node));
            }
        }
    }
}

/// Adds nodes one at a time: `begin`, then words and edges, then `finish`.
struct Builder<'m, 'l> {
    graph: Graph<'m>,
    labels: &'l mut Interner,
    words: Vec<u32>,
    undefined: FxHashMap<Id, NodeId>,
}

/// Where an instruction stands.
#[derive(Clone, Copy, Default)]
struct Place {
    function: Option<NodeId>,
    /// For a debug instruction in a function: the instruction that it precedes, and how many of its opcode lie between.
    before: Option<(NodeId, u32)>,
}

impl<'m> Builder<'m, '_> {
    fn places(&self, is_debug: impl Fn(InstRef<'_>) -> bool, is_placeless: impl Fn(Role) -> bool) -> Vec<Place> {
        let module = self.graph.module;
        let (mut places, mut open) = (Vec::with_capacity(module.len()), None);
        for inst in module.insts() {
            let role = inst.role();
            places
                .push(Place { function: open.filter(|_| role != Role::Function && !is_placeless(role)), before: None });
            match role {
                Role::Function => open = Some(inst.handle().0),
                Role::FunctionEnd => open = None,
                _ => {}
            }
        }
        let (mut next, mut between) = (None, FxHashMap::default());
        for (inst, place) in module.insts().zip(&mut places).rev().filter(|(_, place)| place.function.is_some()) {
            match next.filter(|_| is_debug(inst)) {
                Some(next) => {
                    let count = between.entry((next, inst.op())).or_insert(0);
                    place.before = Some((next, *count));
                    *count += 1;
                }
                None => next = Some(inst.handle().0),
            }
        }
        places
    }

    /// A node without words or edges.
    fn blank(&mut self, inst: Inst, origin: Origin, class: Class, area: Area) -> Node {
        self.words.clear();
        let [name, function, unordered] = [Slot::EMPTY; 3];
        Node { inst, origin, class, role: Role::Other, area, label: 0, topic: 0, name, function, unordered }
    }

    /// Starts an instruction's node with its opcode, its place and its type. Its operands are the last words.
    fn begin(&mut self, inst: InstRef<'_>, place: Place) -> Node {
        let (class, area) = match place {
            Place { before: Some(_), .. } => (Class::Annotation, Area::Debug),
            Place { function: Some(_), .. } => (Class::Body, Area::Code),
            _ => (Class::Global, Area::Declaration),
        };
        let mut node = self.blank(inst.handle(), Origin::Instruction, class, area);
        (node.role, node.function, node.topic) = (inst.role(), place.function.into(), inst.op().0);
        let is_redefinition = inst.result().is_some() && self.graph.module.def(inst.result()) != inst;
        let has = [inst.type_id().is_some(), inst.result().is_some(), is_redefinition];
        let shape = has.into_iter().fold(0, |bits, bit| bits << 1 | u32::from(bit));
        self.words.extend([inst.op().0, shape, place.before.map_or(0, |before| before.1), inst.operand_count() as u32]);
        self.words.extend(inst.operands());
        self.graph.edges.extend(place.before.map(|before| before.0));
        self.edge(inst.type_id());
        if is_redefinition {
            self.edge(inst.result());
        }
        node
    }

    /// Labels an instruction that has just been begun as another, without ids, that means the same.
    fn respell(&mut self, node: &mut Node, inst: InstRef<'_>, op: spvdx_model::Op, operands: &[u32]) {
        self.words.truncate(self.words.len() - inst.operand_count() - 1);
        (self.words[0], node.topic) = (op.0, op.0);
        self.words.push(operands.len() as u32);
        self.words.extend(operands);
    }

    /// Turns the operands that are ids into edges. Those from `unordered.0` on are a set of groups of `unordered.1`.
    fn id_operands(&mut self, node: &mut Node, inst: InstRef<'_>, unordered: Option<(usize, u32)>) {
        let (first_word, mut first_unordered) = (self.words.len() - inst.operand_count(), None);
        let first_edge = self.graph.edge_starts[self.graph.nodes.len()] as usize;
        let count = |builder: &Self| builder.graph.edges.len() - first_edge;
        inst.for_each_id(|index, id| {
            if unordered.is_some_and(|(start, _)| index >= start) {
                first_unordered.get_or_insert(count(self));
            }
            self.words[first_word + index] = id.is_some().into();
            self.edge(id);
        });
        if let Some((start, (_, group))) = first_unordered.zip(unordered) {
            let edges = start..count(self);
            node.unordered = Slot::of(self.graph.unordered.len() as u32);
            self.graph.unordered.push((edges, group as usize));
        }
    }

    fn edge(&mut self, id: Id) {
        let module = self.graph.module;
        let (definition, next) = (module.def(id), (module.len() + self.undefined.len()) as u32);
        if definition.exists() {
            self.graph.edges.push(definition.handle().0);
        } else if id.is_some() {
            self.graph.edges.push(*self.undefined.entry(id).or_insert(next));
        }
    }

    fn finish(&mut self, mut node: Node) {
        node.label = self.labels.number(&self.words);
        self.graph.edge_starts.push(self.graph.edges.len() as u32);
        if let (Class::Body, Some(function)) = (node.class, node.function.get()) {
            self.graph.bodies.entry(function).or_default().push(self.graph.nodes.len() as u32);
        }
        self.graph.nodes.push(node);
    }

    /// Adds the nodes that `edge` has promised, right after those of the instructions.
    fn add_undefined(&mut self) {
        let mut undefined: Vec<_> = self.undefined.iter().map(|(&id, &node)| (node, id)).collect();
        undefined.sort_unstable();
        for (_, id) in undefined {
            self.graph.undefined.push(id);
            let node = self.blank(Inst::NONE, Origin::Undefined, Class::Global, Area::Declaration);
            self.finish(node);
        }
    }
}
