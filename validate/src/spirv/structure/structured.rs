//! Structured control flow, which shaders must have.
//!
//! The rules speak of the structural graph, in which a header also has edges to its merge block and continue target.

use spvdx_model::analysis::{Dominators, Graph};

use super::cases;
use super::constructs::{Construct, Form, Nest};
use super::flow::Body;
use crate::spirv::prelude::*;

rules! {
    /// Every cycle is a loop with one back edge.
    ///
    /// A branch back to an earlier point goes to a block with an `OpLoopMerge`, and exactly one block branches back to
    /// each such header. Route all `continue`s through the continue target. A loop that never repeats still needs that
    /// edge, from a block that nothing reaches.
    LOOP_BACK_EDGE = "loop-back-edge" {
        section: "SPIR-V 2.11.2",
        example: "
            OpBranch %loop
            %loop = OpLabel
            OpBranch %loop
        ",
    }

    /// A header dominates its merge block and its continue target, and the latter dominates the back edge.
    ///
    /// If it does not, some branch gets into the construct or to its end from outside, or the merge instruction names
    /// the wrong block.
    CONSTRUCT_DOMINANCE = "construct-dominance" {
        section: "SPIR-V 2.11.2",
        example: "
            OpSelectionMerge %end None
            OpBranchConditional %true %inner %join
            %inner = OpLabel
            OpSelectionMerge %join None
            OpBranchConditional %false %then %join
            %then = OpLabel
            OpBranch %join
            %join = OpLabel
            OpBranch %end
            %end = OpLabel
        ",
    }

    /// A loop's back edge does not come from behind its merge block.
    ///
    /// `spirv-val` lets that pass where the loop is its own continue target and the function never ends. The rest of
    /// such a function's structure is not checked.
    LOOP_BACK_EDGE_LATE = "loop-back-edge-late" {
        level: Strict,
        section: "SPIR-V 2.11.2",
        example: "
            OpBranch %loop
            %loop = OpLabel
            OpLoopMerge %merge %loop None
            OpBranch %merge
            %merge = OpLabel
            OpBranch %loop
        ",
    }

    /// Where control flow splits, a merge instruction says where it joins again.
    ///
    /// Every `OpSwitch` follows an `OpSelectionMerge`. So does an `OpBranchConditional`, unless one of its targets is a
    /// `break`, a `continue` or another way out of the construct that it is in.
    SELECTION_UNSTRUCTURED = "selection-unstructured" {
        section: "SPIR-V 2.11.2",
        example: "
            OpBranchConditional %true %then %else
            %then = OpLabel
            OpReturn
            %else = OpLabel
        ",
    }

    /// A construct is left only by a structured exit.
    ///
    /// That is a branch to its own merge block, to the merge block or continue target of the innermost loop, or to the
    /// merge block of the innermost switch inside that loop. To leave several loops, set a flag and break from each. A
    /// continue construct is left only from its back-edge block: nothing else in it breaks, returns or ends the
    /// invocation.
    CONSTRUCT_EXIT = "construct-exit" {
        section: "SPIR-V 2.11.3",
        example: "
            OpSelectionMerge %end None
            OpBranchConditional %true %inner %end
            %inner = OpLabel
            OpSelectionMerge %join None
            OpBranchConditional %false %then %join
            %then = OpLabel
            OpBranch %end
            %join = OpLabel
            OpBranch %end
            %end = OpLabel
        ",
    }

    /// A construct is entered only through its header.
    ///
    /// Likewise, only the blocks of a loop may branch to its continue target.
    CONSTRUCT_ENTRY = "construct-entry" {
        section: "SPIR-V 2.11.3",
        example: "
            OpSelectionMerge %merge None
            OpBranchConditional %true %then %merge
            %then = OpLabel
            OpReturn
            %merge = OpLabel
            OpBranch %then
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

/// Each step takes for granted what the steps before it have checked.
pub fn check(body: &Body<'_, '_>) {
    let cx = body.cx;
    let graph = Graph::build(body.blocks.len(), |block, targets| {
        let marks = body.marks(block);
        targets.extend(marks.merge.into_iter().chain(marks.continue_target));
        targets.extend_from_slice(body.flow.successors.successors(block));
    });
    let reversed = graph.reversed();
    let (order, finish_times) = search(&graph, &reversed);
    let tree = Dominators::new(&graph, &reversed, 0);
    let mut latches = vec![None; body.blocks.len()];
    let is_nested =
        all_pass(body, body.indices(), |block| find_back_edges(body, block, &finish_times, &tree, &mut latches))
            && all_pass(body, body.indices(), |block| check_header(body, block, &tree, &latches));
    if !is_nested {
        return;
    }
    let nest = Nest::new(body, tree, order, latches);
    let mut is_declared = vec![false; body.blocks.len()];
    let blocks = nest.order.iter().copied();
    if all_pass(body, blocks.clone(), |block| check_split(body, block, &mut is_declared))
        && all_pass(body, blocks, |block| check_edges(&nest, block))
    {
        cases::check(cx, &nest);
    }
}

fn all_pass(body: &Body<'_, '_>, blocks: impl Iterator<Item = u32>, mut check: impl FnMut(u32) -> Check) -> bool {
    blocks.filter(|&block| !body.cx.check(check(block))).count() == 0
}

/// Gives the reachable blocks in reverse post-order, and for every block its place in the post-order.
fn search(graph: &Graph, reversed: &Graph) -> (Vec<u32>, Vec<u32>) {
    let (mut seen, mut finished) = (vec![false; graph.len()], Vec::with_capacity(graph.len()));
    graph.depth_first(0, &mut seen, |_, _| {}, |block| finished.push(block));
    let reachable = finished.len();
    let blocks = 0..graph.len() as u32;
    for root in blocks.clone().filter(|&block| reversed.successors(block).is_empty()).chain(blocks) {
        graph.depth_first(root, &mut seen, |_, _| {}, |block| finished.push(block));
    }
    let mut times = vec![0; graph.len()];
    finished.iter().zip(0..).for_each(|(&block, time)| times[block as usize] = time);
    finished.truncate(reachable);
    finished.reverse();
    (finished, times)
}

fn find_back_edges(
    body: &Body<'_, '_>,
    block: u32,
    times: &[u32],
    tree: &Dominators,
    latches: &mut [Option<u32>],
) -> Check {
    let targets = body.flow.successors.successors(block).iter();
    for &header in targets.filter(|&&target| times[target as usize] >= times[block as usize]) {
        let refuse = |fault: &str| {
            error(
                &LOOP_BACK_EDGE,
                body.terminator(block),
                format!("this branches back to {}, {fault}", body.name(header)),
            )
        };
        if body.marks(header).continue_target.is_none() {
            return Err(refuse("which has no OpLoopMerge").related(body.label(header), "the cycle starts here"));
        }
        let other =
            latches[header as usize].replace(block).filter(|&other| other != block && tree.is_reachable(header));
        if let Some(other) = other {
            return Err(refuse("which has a back edge already").related(body.terminator(other), "the other is here"));
        }
    }
    Ok(())
}

fn check_header(body: &Body<'_, '_>, header: u32, tree: &Dominators, latches: &[Option<u32>]) -> Check {
    let marks = body.marks(header);
    let Some(merge) = marks.merge else { return Ok(()) };
    let inst = body.merge_inst(header);
    let undominated = |above: u32, role: &str, below: u32| {
        let message = format!("{} does not dominate the {role} {}", body.name(above), body.name(below));
        Err(error(&CONSTRUCT_DOMINANCE, inst, message).related(body.label(below), "which can be reached without it"))
    };
    if tree.is_reachable(header) && tree.parent(merge) != Some(header) {
        return undominated(header, "merge block", merge);
    }
    let Some(target) = marks.continue_target.filter(|&target| tree.is_reachable(target)) else { return Ok(()) };
    if !tree.dominates(header, target) {
        return undominated(header, "continue target", target);
    }
    let Some(latch) = latches[header as usize] else {
        return Err(error(
            &LOOP_BACK_EDGE,
            inst,
            format!("nothing branches back to the loop header {}", body.name(header)),
        ));
    };
    let is_endless = || {
        let ends =
            |block| body.flow.successors.successors(block).is_empty() && body.flow.dominators.is_reachable(block);
        !body.indices().any(ends)
    };
    require!(
        !(target == header && tree.dominates(merge, latch) && is_endless()),
        LOOP_BACK_EDGE_LATE,
        inst,
        "the back edge comes from {}, which is past the loop's end",
        body.name(latch)
    );
    require!(
        target != header || latch == header,
        CONSTRUCT_DOMINANCE,
        inst,
        "a loop that is its own continue target is one block, but the back edge comes from {}",
        body.name(latch)
    );
    if tree.dominates(target, latch) { Ok(()) } else { undominated(target, "back-edge block", latch) }
}

/// `is_declared` marks the blocks that an earlier merge instruction or split has named.
fn check_split(body: &Body<'_, '_>, block: u32, is_declared: &mut [bool]) -> Check {
    let (marks, terminator) = (body.marks(block), body.terminator(block));
    let mut declare = |target: u32| !std::mem::replace(&mut is_declared[target as usize], true);
    marks.merge.into_iter().chain(marks.continue_target).for_each(|target| _ = declare(target));
    if terminator.op() == op::Branch {
        return Ok(());
    }
    let new_targets = body.flow.successors.successors(block).iter().filter(|&&target| declare(target)).count();
    let is_selection = marks.merge.is_some() && marks.continue_target.is_none();
    if is_selection || (terminator.op() != op::Switch && new_targets < 2) {
        return Ok(());
    }
    let help = match marks.continue_target {
        Some(_) => "a loop header cannot also start a selection: move the branch to a block of its own",
        None => "put an OpSelectionMerge before it",
    };
    let message = format!("this {} splits control flow without saying where it joins", terminator.op());
    Err(error(&SELECTION_UNSTRUCTURED, terminator, message).help(help))
}

fn check_edges(nest: &Nest<'_, '_, '_>, block: u32) -> Check {
    let (body, inner) = (nest.body, nest.innermost(block));
    let targets = body.flow.successors.successors(block);
    if let Some(header) = inner.and_then(|construct| construct.continuing) {
        let breaks = body.marks(header).merge.is_some_and(|merge| targets.contains(&merge));
        if (targets.is_empty() || breaks) && nest.latches[header as usize] != Some(block) {
            let message = format!("only its back-edge block may leave the continue construct of {}", body.name(header));
            return Err(error(&CONSTRUCT_EXIT, body.terminator(block), message)
                .related(body.merge_inst(header), "the loop is here"));
        }
    }
    for &target in targets {
        inner.map_or(Ok(()), |construct| check_exit(nest, construct, block, target))?;
        check_entry(nest, block, target)?;
    }
    Ok(())
}

fn check_exit(nest: &Nest<'_, '_, '_>, construct: Construct, block: u32, target: u32) -> Check {
    let body = nest.body;
    let is_structured = target == construct.merge
        || construct.break_target == Some(target)
        || construct.nearest_loop.is_some_and(|header| match construct.form {
            Form::Continue => target == header,
            _ => [body.marks(header).merge, body.marks(header).continue_target].contains(&Some(target)),
        });
    if is_structured || nest.contains(construct, target) {
        return Ok(());
    }
    let message =
        format!("the branch to {} is not a structured exit from {}", body.name(target), nest.describe(construct));
    Err(error(&CONSTRUCT_EXIT, body.terminator(block), message)
        .related(body.merge_inst(construct.header), format!("which ends at {}", body.name(construct.merge))))
}

fn check_entry(nest: &Nest<'_, '_, '_>, block: u32, target: u32) -> Check {
    let body = nest.body;
    let is_back_edge = nest.latches[target as usize] == Some(block);
    let continued = nest.tree.parent(target).filter(|&header| body.marks(header).continue_target == Some(target));
    let construct = match continued {
        Some(header) if !is_back_edge => nest.innermost(header),
        _ => nest.around(target),
    };
    let Some(construct) = construct.filter(|&construct| !nest.contains(construct, block)) else { return Ok(()) };
    let message = format!("this branches to {} from outside {}", body.name(target), nest.describe(construct));
    Err(error(&CONSTRUCT_ENTRY, body.terminator(block), message)
        .related(body.label(nest.entry(construct)), "the only way in is here"))
}
