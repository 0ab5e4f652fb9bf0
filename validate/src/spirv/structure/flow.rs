//! The control-flow graph of each function: its edges, the order of its blocks, and its phis' parents.

use spvdx_model::analysis::{Block, ControlFlow, Function};

use super::limits::check_limit;
use super::{dominance, structured};
use crate::spirv::prelude::*;

rules! {
    /// A branch or a merge instruction must name blocks of its own function.
    ///
    /// Each target is the result of an `OpLabel`. No branch may go to the function's first block: a loop needs a block
    /// before its header.
    BRANCH_TARGET = "branch-target" {
        section: "SPIR-V 2.16.1",
        example: "OpBranch %entry",
    }

    /// Each header has a merge block of its own.
    ///
    /// No two merge instructions name the same one. A loop's merge block is neither its header nor its continue target.
    /// Where two constructs end together, give the inner one an empty block that branches to the outer one's.
    MERGE_BLOCK_SHARED = "merge-block-shared" {
        section: "SPIR-V 2.11.2",
        example: "
            OpSelectionMerge %merge None
            OpBranchConditional %true %inner %merge
            %inner = OpLabel
            OpSelectionMerge %merge None
            OpBranchConditional %false %then %merge
            %then = OpLabel
            OpBranch %merge
            %merge = OpLabel
        ",
    }

    /// A block must come after the blocks that dominate it.
    ///
    /// Writing a function's blocks in reverse post-order always satisfies this.
    BLOCK_ORDER = "block-order" {
        section: "SPIR-V 2.16.1",
        example: "
            OpBranch %first
            %second = OpLabel
            OpReturn
            %first = OpLabel
            OpBranch %second
        ",
    }

    /// A phi has exactly one value for each block that branches to its own.
    ///
    /// Unreachable predecessors count too. A pass that adds or removes an edge has to update the phis at its end.
    PHI_PARENTS = "phi-parents" {
        section: "SPIR-V 3.3.17",
        example: "
            OpBranch %next
            %next = OpLabel
            %value = OpPhi %uint %uint_1 %next
        ",
    }

    /// Under maximal reconvergence, paths join only where a construct says so.
    ///
    /// A block with several predecessors must be a loop header, a merge block, a continue target or a switch's target.
    RECONVERGENCE_JOIN = "reconvergence-join" {
        section: "SPV_KHR_maximal_reconvergence",
        example: "
            OpExtension \"SPV_KHR_maximal_reconvergence\"
            OpExecutionMode %main MaximallyReconvergesKHR
            OpSelectionMerge %merge None
            OpBranchConditional %true %then %join
            %then = OpLabel
            OpBranch %join
            %join = OpLabel
            OpBranch %merge
            %merge = OpLabel
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[check] };

/// What a block's merge instruction and the others' say about it. Blocks are named by their index.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    pub merge: Option<u32>,
    /// Only a loop header has one.
    pub continue_target: Option<u32>,
    /// The header whose merge block this is.
    pub merges: Option<u32>,
    /// The first loop header whose continue target this is.
    pub continues: Option<u32>,
}

/// A function whose blocks all end properly and name only each other.
pub struct Body<'c, 'm> {
    pub cx: &'c Context<'m>,
    pub function: &'m Function,
    pub blocks: &'m [Block],
    pub marks: &'c [Marks],
    pub flow: &'c ControlFlow,
}

impl<'m> Body<'_, 'm> {
    pub fn indices(&self) -> std::ops::Range<u32> {
        0..self.blocks.len() as u32
    }

    pub fn marks(&self, block: u32) -> Marks {
        self.marks[block as usize]
    }

    pub fn label(&self, block: u32) -> Inst {
        self.blocks[block as usize].insts.start
    }

    pub fn terminator(&self, block: u32) -> InstRef<'m> {
        self.blocks[block as usize].last(self.cx.module)
    }

    /// A header's merge instruction.
    pub fn merge_inst(&self, block: u32) -> Inst {
        Inst(self.blocks[block as usize].insts.end.0 - 2)
    }

    pub fn name(&self, block: u32) -> String {
        self.cx.name(self.blocks[block as usize].label)
    }

    /// The blocks that branch to this one, each once.
    fn parents(&self, block: u32) -> impl Iterator<Item = u32> {
        self.flow.predecessors.successors(block).chunk_by(u32::eq).map(|run| run[0])
    }
}

fn check(cx: &Context<'_>) {
    let (mut marks, mut listed_by) = (Vec::new(), Vec::new());
    for function in cx.functions.all() {
        let blocks = cx.functions.blocks(function);
        let branches =
            |block: &Block| matches!(block.last(cx.module).op(), op::Branch | op::BranchConditional | op::Switch);
        let has_flow = blocks.len() > 1 || blocks.iter().any(branches);
        let is_sound = has_flow && is_intact(cx, function) && cx.check(mark_blocks(cx, function, &mut marks));
        // Most functions are one block, of which there is nothing more to ask.
        if !is_sound || blocks.len() < 2 {
            dominance::check(cx, function, None);
            continue;
        }
        let body = Body { cx, function, blocks, marks: &marks, flow: &cx.functions.control_flow(cx.module, function) };
        dominance::check(cx, function, Some(&body.flow.dominators));
        check_phis(&body, &mut listed_by);
        if cx.check(check_block_order(&body)) && cx.has(Capability::Shader) {
            cx.check(check_nesting(&body));
        }
        if cx.has(Capability::Shader) {
            structured::check(&body);
        }
        check_joins(&body);
    }
}

/// Whether the function's outline has had no error, so that its graph is the one that was meant.
fn is_intact(cx: &Context<'_>, function: &Function) -> bool {
    let shapes_graph = |inst: &InstRef| {
        matches!(inst.role(), Role::Label | Role::Terminator)
            || matches!(inst.op(), op::SelectionMerge | op::LoopMerge)
            || inst.op().name().is_none()
            || (cx.functions.block_of(*inst).is_none() && !matches!(inst.role(), Role::Function | Role::Parameter))
    };
    cx.functions.blocks(function).iter().all(|block| block.last(cx.module).role() == Role::Terminator)
        && (cx.is_whole() || cx.module.range(function.insts.clone()).filter(shapes_graph).all(|inst| cx.is_sound(inst)))
}

fn target<'m>(cx: &Context<'m>, function: &Function, inst: InstRef<'m>, index: usize) -> Check<u32> {
    let label = inst.arg(index);
    cx.functions.block_index(function, label).ok_or_else(|| {
        let found =
            if label.op() == op::Label { "in another function".to_owned() } else { format!("an {}", label.op()) };
        let message =
            format!("{} must name a block of {}, but {} is {found}", inst.op(), cx.name(function.id), cx.name(label));
        error(&BRANCH_TARGET, inst, message).related(label, "defined here")
    })
}

fn mark_blocks(cx: &Context<'_>, function: &Function, marks: &mut Vec<Marks>) -> Check {
    let blocks = cx.functions.blocks(function);
    marks.clear();
    marks.resize(blocks.len(), Marks::default());
    for block in blocks {
        let last = block.last(cx.module);
        let targets = match last.op() {
            op::Branch => (0..1).step_by(1),
            op::BranchConditional => (1..3).step_by(1),
            op::Switch => (1..last.operand_count()).step_by(last.arg_ty(0).width().div_ceil(32) as usize + 1),
            _ => continue,
        };
        for index in targets {
            let is_first = target(cx, function, last, index)? == 0;
            require!(
                !is_first,
                BRANCH_TARGET,
                last,
                "nothing may branch to the first block, {}",
                cx.name(last.id(index))
            );
        }
        let inst = cx.module.inst(Inst(last.handle().0 - 1));
        if matches!(inst.op(), op::SelectionMerge | op::LoopMerge) {
            mark_header(cx, function, block.index, inst, marks)?;
        }
    }
    Ok(())
}

fn mark_header<'m>(
    cx: &Context<'m>,
    function: &Function,
    header: u32,
    inst: InstRef<'m>,
    marks: &mut [Marks],
) -> Check {
    let merge = target(cx, function, inst, 0)?;
    marks[header as usize].merge = Some(merge);
    if let Some(other) = marks[merge as usize].merges.replace(header) {
        let other = &cx.functions.blocks(function)[other as usize];
        let message = format!("{} is already the merge block of {}", cx.name(inst.id(0)), cx.name(other.label));
        return Err(error(&MERGE_BLOCK_SHARED, inst, message).related(Inst(other.insts.end.0 - 2), "first named here"));
    }
    if inst.op() == op::LoopMerge {
        let continue_target = target(cx, function, inst, 1)?;
        require!(merge != header, MERGE_BLOCK_SHARED, inst, "a loop's header cannot be its merge block");
        require!(
            merge != continue_target,
            MERGE_BLOCK_SHARED,
            inst,
            "a loop's continue target cannot be its merge block"
        );
        marks[header as usize].continue_target = Some(continue_target);
        marks[continue_target as usize].continues.get_or_insert(header);
    }
    Ok(())
}

fn check_block_order(body: &Body<'_, '_>) -> Check {
    let early = |block| body.flow.dominators.parent(block).filter(|&above| above > block).map(|above| (block, above));
    let Some((block, above)) = body.indices().find_map(early) else { return Ok(()) };
    let message = format!("the block {} comes before {}, which dominates it", body.name(block), body.name(above));
    Err(error(&BLOCK_ORDER, body.label(block), message).related(body.label(above), "the dominator is here"))
}

fn check_nesting(body: &Body<'_, '_>) -> Check {
    let limit = body.cx.options.limits.control_flow_nesting_depth;
    if body.blocks.len() <= limit as usize {
        return Ok(());
    }
    let mut depths = vec![0; body.blocks.len()];
    for (block, above) in body.indices().filter_map(|block| Some((block, body.flow.dominators.parent(block)?))) {
        let depth = match body.marks(block) {
            Marks { continues: Some(header), .. } => depths[if header == block { above } else { header } as usize] + 1,
            Marks { merges: Some(header), .. } => depths[header as usize],
            _ => depths[above as usize] + usize::from(body.marks(above).merge.is_some()),
        };
        check_limit(body.label(block), depth, limit, "the depth of nested control flow", "control-flow-nesting-depth")?;
        depths[block as usize] = depth;
    }
    Ok(())
}

fn check_phis(body: &Body<'_, '_>, listed_by: &mut Vec<Inst>) {
    let cx = body.cx;
    listed_by.resize(listed_by.len().max(body.blocks.len()), Inst::NONE);
    for block in &body.blocks[1..] {
        let head = cx.module.range(block.insts.clone()).skip(1);
        let head = head.take_while(|inst| matches!(inst.op(), op::Phi | op::Line | op::NoLine | op::ExtInst));
        let mut parents = None;
        for phi in head.filter(|&inst| inst.op() == op::Phi && cx.is_sound(inst)) {
            let parents = *parents.get_or_insert_with(|| body.parents(block.index).count());
            cx.check(check_phi(body, block.index, parents, phi, listed_by));
        }
    }
}

/// `listed_by` holds, for each block, the latest phi that named it.
fn check_phi<'m>(body: &Body<'_, 'm>, block: u32, parents: usize, phi: InstRef<'m>, listed_by: &mut [Inst]) -> Check {
    let (cx, predecessors) = (body.cx, body.flow.predecessors.successors(block));
    for label in phi.ids_from(1).step_by(2) {
        let parent = cx.functions.block_index(body.function, cx.def(label));
        let Some(parent) = parent.filter(|parent| predecessors.binary_search(parent).is_ok()) else {
            let message = format!("{} is not a block that branches to {}", cx.name(label), body.name(block));
            return Err(error(&PHI_PARENTS, phi, message));
        };
        let is_repeat = std::mem::replace(&mut listed_by[parent as usize], phi.handle()) == phi.handle();
        require!(!is_repeat, PHI_PARENTS, phi, "the phi has two values for {}", cx.name(label));
    }
    if phi.operand_count() / 2 == parents {
        return Ok(());
    }
    let Some(missing) = body.parents(block).find(|&parent| listed_by[parent as usize] != phi.handle()) else {
        return Ok(());
    };
    Err(error(&PHI_PARENTS, phi, format!("the phi has no value for {}", body.name(missing)))
        .related(body.terminator(missing), "which branches to its block here"))
}

fn check_joins(body: &Body<'_, '_>) {
    let mut entries = body.cx.entry_points_reaching(body.function.insts.start);
    let Some(mode) = entries.find_map(|entry| entry.mode(ExecutionMode::MaximallyReconvergesKHR)) else { return };
    for block in body.indices().filter(|&block| body.parents(block).nth(1).is_some()) {
        let marks = body.marks(block);
        let is_case = || body.parents(block).any(|parent| body.terminator(parent).op() == op::Switch);
        if marks.continue_target.or(marks.merges).or(marks.continues).is_none() && !is_case() {
            let message = format!("paths join at {}, which no construct names", body.name(block));
            body.cx
                .report(error(&RECONVERGENCE_JOIN, body.label(block), message).related(mode, "this mode forbids that"));
        }
    }
}
