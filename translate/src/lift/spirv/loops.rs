//! Finds the blocks that a loop construct holds though they cannot reach its back edge, where that shows: in what an
//! operation sees of other lanes, or in whether a descriptor's index is uniform.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::analysis::{Block, Function, Functions, Graph};
use spvdx_model::spirv::{Class, ExtSet, op, opcode_info};
use spvdx_model::{Id, InstRef, Module, Role};

use crate::hub::{Description, Emitter};

/// Blocks are named by their index.
#[derive(Default)]
pub(super) struct Loops {
    /// The headers of the loops that hold a block in that way, innermost first.
    held: FxHashMap<u32, Vec<u32>>,
    /// For each of those headers, its token, once the header is reached.
    tokens: FxHashMap<u32, Id>,
}

fn may_see_other_lanes(inst: InstRef<'_>) -> bool {
    let Some(info) = opcode_info(inst.op()) else { return false };
    match info.class {
        Class::NonUniform | Class::Group | Class::Derivative | Class::Barrier | Class::Function => true,
        Class::Image => info.name.contains("ImplicitLod") || inst.op() == op::ImageQueryLod,
        Class::Extension => ExtSet::imported_by(inst.arg(0)) == Some(ExtSet::AmdShaderBallot),
        _ => info.name.starts_with("OpCooperativeMatrix"),
    }
}

fn is_wave(inst: InstRef<'_>) -> bool {
    opcode_info(inst.op()).is_some_and(|info| matches!(info.class, Class::NonUniform | Class::Group))
}

/// What a module has that makes more blocks matter.
#[derive(Clone, Copy, Default)]
pub(super) struct Risks {
    /// A loop may pick the lanes that agree on a descriptor's index, use it as a uniform one, and break.
    may_pick_descriptors: bool,
    /// A call may end the invocation after a wave operation, so that once it is inlined it reaches no back edge.
    may_end_in_call: bool,
}

impl Risks {
    pub fn of(module: &Module, description: &Description) -> Self {
        let is_end = |inst: InstRef<'_>| {
            inst.role() == Role::Terminator
                && !(op::Branch..=op::Switch).contains(&inst.op())
                && !matches!(inst.op(), op::Return | op::ReturnValue)
        };
        let has_waves = module.insts().any(is_wave);
        Self {
            may_pick_descriptors: has_waves && description.resources.values().any(|resource| resource.is_array),
            may_end_in_call: has_waves && module.insts().any(is_end),
        }
    }
}

/// A header's merge block and continue target.
fn loop_merge(module: &Module, block: &Block) -> Option<[Id; 2]> {
    let mut last = module.range(block.insts.clone()).rev().skip(1).filter(|&inst| !super::debug::is_debug(inst));
    last.next().filter(|inst| inst.op() == op::LoopMerge).map(|merge| [merge.id(0), merge.id(1)])
}

impl Loops {
    pub fn find(module: &Module, functions: &Functions, function: &Function, successors: &Graph, risks: Risks) -> Self {
        let (blocks, mut loops) = (functions.blocks(function), Self::default());
        if blocks.iter().all(|block| loop_merge(module, block).is_none()) {
            return loops;
        }
        let constructs = Constructs::new(module, functions, function, successors);
        let (predecessors, mut natural) = (successors.reversed(), FxHashMap::default());
        let code = |block: u32| module.range(blocks[block as usize].insts.clone());
        let mut picking = FxHashSet::default();
        for &block in constructs.reached.iter().filter(|_| risks.may_pick_descriptors) {
            if code(block).any(|inst| is_wave(inst) || inst.op() == op::FunctionCall) {
                picking.extend(constructs.around(block).chain([block]));
            }
        }
        for &block in &constructs.reached {
            let mut around = constructs.around(block).peekable();
            let sees_lanes = around.peek().is_some() && code(block).any(may_see_other_lanes);
            let has_code = !picking.is_empty() && code(block).any(|inst| inst.role() == Role::Other);
            if !(sees_lanes || has_code) {
                continue;
            }
            let may_end = risks.may_end_in_call && code(block).any(|inst| inst.op() == op::FunctionCall);
            // What follows an inner loop is held too, so that DXIL needs no edge that skips a level.
            let mut follower = constructs.after_loops(block);
            for header in around.filter(|header| sees_lanes || picking.contains(header)) {
                let cycle = natural.entry(header).or_insert_with(|| constructs.natural_loop(header, &predecessors));
                if cycle.is_empty() {
                    continue;
                }
                if may_end || !cycle.contains(&block) {
                    loops.hold(block, header);
                }
                if !cycle.contains(&follower) {
                    loops.hold(follower, header);
                }
                follower = Some(constructs.after_loops(header)).filter(|&after| after != header).unwrap_or(follower);
            }
        }
        loops
    }

    fn hold(&mut self, block: u32, header: u32) {
        let headers = self.held.entry(block).or_default();
        if let Err(position) = headers.binary_search_by(|other| header.cmp(other)) {
            headers.insert(position, header);
        }
        self.tokens.insert(header, Id::NONE);
    }

    /// The id for the token of a header that needs one.
    pub fn token_of(&mut self, block: u32, out: &mut Emitter) -> Option<Id> {
        let token = self.tokens.get_mut(&block)?;
        *token = out.reserve();
        Some(*token)
    }

    /// The tokens of the loops that hold a block, outermost first.
    pub fn holding(&self, block: u32) -> impl Iterator<Item = Id> {
        self.held.get(&block).into_iter().flatten().rev().map(|header| self.tokens[header])
    }
}

/// The loop constructs of one function.
struct Constructs {
    /// The header of the innermost construct around each block, other than its own.
    outer: Vec<Option<u32>>,
    /// See [`Self::after_loops`].
    followers: FxHashMap<u32, u32>,
    is_reached: Vec<bool>,
    reached: Vec<u32>,
}

impl Constructs {
    fn new(module: &Module, functions: &Functions, function: &Function, successors: &Graph) -> Self {
        let blocks = functions.blocks(function);
        let (mut outer, mut is_placed, mut is_reached) =
            (vec![None; blocks.len()], vec![false; blocks.len()], vec![false; blocks.len()]);
        let (mut reached, mut next, mut merges) = (vec![0], 0, BTreeMap::new());
        (is_placed[0], is_reached[0]) = (true, true);
        while let Some(&block) = reached.get(next) {
            next += 1;
            let (around, merge) = (outer[block as usize], loop_merge(module, &blocks[block as usize]));
            let inside = if merge.is_some() { Some(block) } else { around };
            merges.extend(
                merge.and_then(|[merge, _]| Some((block, functions.block_index(function, module.def(merge))?))),
            );
            // A header comes before any branch to its merge block or its continue target.
            let named = merge.into_iter().flatten().zip([around, inside]);
            let named =
                named.filter_map(|(label, header)| Some((functions.block_index(function, module.def(label))?, header)));
            for (target, header) in named.chain(successors.successors(block).iter().map(|&target| (target, inside))) {
                if !std::mem::replace(&mut is_placed[target as usize], true) {
                    outer[target as usize] = header;
                }
            }
            let targets = successors.successors(block).iter();
            reached.extend(targets.filter(|&&target| !std::mem::replace(&mut is_reached[target as usize], true)));
        }
        let mut followers = FxHashMap::default();
        for (header, merge) in merges.into_iter().rev().filter(|&(_, merge)| is_reached[merge as usize]) {
            followers.insert(header, followers.get(&merge).copied().unwrap_or(merge));
        }
        Self { outer, followers, is_reached, reached }
    }

    /// For a header, the first block after its loop and any that follow at once, if that is reached. Otherwise the block.
    fn after_loops(&self, block: u32) -> u32 {
        self.followers.get(&block).copied().unwrap_or(block)
    }

    fn around(&self, block: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(self.outer[block as usize], |&header| self.outer[header as usize])
    }

    /// The blocks that reach a header's back edge without passing it. None, if nothing takes that edge.
    fn natural_loop(&self, header: u32, predecessors: &Graph) -> FxHashSet<u32> {
        let is_inside = |block: &u32| self.is_reached[*block as usize] && self.around(*block).any(|it| it == header);
        let mut pending: Vec<_> = predecessors.successors(header).iter().copied().filter(is_inside).collect();
        let mut cycle = FxHashSet::default();
        while let Some(block) = pending.pop() {
            if block != header && self.is_reached[block as usize] && cycle.insert(block) {
                pending.extend(predecessors.successors(block));
            }
        }
        cycle
    }
}
