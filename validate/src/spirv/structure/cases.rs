//! The cases of a structured switch.

use super::constructs::{Form, Nest};
use crate::spirv::prelude::*;

rules! {
    /// Each case of a switch is a region of its own, inside the switch.
    ///
    /// A target of `OpSwitch` is the merge block or a block that only the switch leads to; a case that just continues
    /// or breaks from a loop needs a block of its own. Cases share no blocks, except by falling through to another's
    /// start.
    SWITCH_CASE = "switch-case" {
        section: "SPIR-V 2.11.3",
        example: "
            OpSelectionMerge %merge None
            OpSwitch %uint_0 %merge 1 %one 2 %two
            %one = OpLabel
            OpBranch %shared
            %two = OpLabel
            OpBranch %shared
            %shared = OpLabel
            OpBranch %merge
            %merge = OpLabel
        ",
    }

    /// A case falls through only to the next one in the `OpSwitch`.
    ///
    /// It falls to at most one case, and at most one case falls to it. The default may stand between two cases in such
    /// a chain.
    SWITCH_FALL_THROUGH = "switch-fall-through" {
        section: "SPIR-V 2.11.3",
        example: "
            OpSelectionMerge %merge None
            OpSwitch %uint_0 %merge 1 %one 2 %two
            %two = OpLabel
            OpBranch %one
            %one = OpLabel
            OpBranch %merge
            %merge = OpLabel
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

#[derive(Clone, Copy, Default)]
struct Case {
    is_target: bool,
    /// Whether real branches lead here from the start of the innermost case.
    is_live: bool,
    falls_to: Option<u32>,
    fallen_from: Option<u32>,
}

pub fn check(cx: &Context<'_>, nest: &Nest<'_, '_, '_>) {
    let switches = nest.order.iter().copied().filter(|&block| nest.body.terminator(block).op() == op::Switch);
    if switches.clone().next().is_none() {
        return;
    }
    let mut cases = vec![Case::default(); nest.body.blocks.len()];
    let is_sound = cx.check(switches.clone().try_for_each(|header| mark_cases(nest, header, &mut cases)))
        && cx.check(nest.order.iter().try_for_each(|&block| find_fall_through(nest, block, &mut cases)));
    for header in switches.filter(|_| is_sound) {
        cx.check(check_order(nest, header, &cases));
    }
}

/// Outer switches come first, so that each block is visited once however deep it is.
fn mark_cases(nest: &Nest<'_, '_, '_>, header: u32, cases: &mut [Case]) -> Check {
    let (body, mut pending) = (nest.body, Vec::new());
    for &target in
        body.flow.successors.successors(header).iter().filter(|&&target| Some(target) != body.marks(header).merge)
    {
        if nest.tree.parent(target) != Some(header) {
            let message = format!("the case {} can be reached without passing the switch", body.name(target));
            return Err(error(&SWITCH_CASE, body.terminator(header), message)
                .help("give the case a block of its own that branches there"));
        }
        cases[target as usize].is_target = true;
        pending.push(target);
        while let Some(block) = pending.pop() {
            if nest.tree.dominates(target, block) && !std::mem::replace(&mut cases[block as usize].is_live, true) {
                pending.extend_from_slice(body.flow.successors.successors(block));
            }
        }
    }
    Ok(())
}

fn find_fall_through(nest: &Nest<'_, '_, '_>, block: u32, cases: &mut [Case]) -> Check {
    // An edge from deeper inside a case to another one has been refused as an exit from its construct.
    let switch = nest.innermost(block).filter(|inner| inner.form == Form::Switch && inner.header != block);
    let own = nest.case_of(block).filter(|&case| cases[case as usize].is_target && cases[block as usize].is_live);
    let (body, Some((switch, own))) = (nest.body, switch.zip(own)) else { return Ok(()) };
    for &target in body.flow.successors.successors(block) {
        if nest.tree.dominates(own, target) || !nest.contains(switch, target) {
            continue;
        }
        let refuse = |rule, fault: String| {
            let message = format!("the case {} branches to {}, {fault}", body.name(own), body.name(target));
            Err(error(rule, body.terminator(block), message)
                .related(body.terminator(switch.header), "the switch is here"))
        };
        if !cases[target as usize].is_target {
            return refuse(&SWITCH_CASE, "which it shares with another case".to_owned());
        }
        if let Some(other) = cases[own as usize].falls_to.replace(target).filter(|&other| other != target) {
            return refuse(&SWITCH_FALL_THROUGH, format!("but also falls through to {}", body.name(other)));
        }
        if let Some(other) = cases[target as usize].fallen_from.replace(own).filter(|&other| other != own) {
            return refuse(&SWITCH_FALL_THROUGH, format!("to which {} falls through too", body.name(other)));
        }
    }
    Ok(())
}

fn check_order(nest: &Nest<'_, '_, '_>, header: u32, cases: &[Case]) -> Check {
    let body = nest.body;
    let Some((&default, listed)) = body.flow.successors.successors(header).split_first() else { return Ok(()) };
    let default_is_listed = listed.contains(&default);
    for (at, &case) in listed.iter().enumerate() {
        let next = listed.get(at + 1).copied();
        let falls_to = match cases[case as usize].falls_to {
            Some(target) if target == default && !default_is_listed => cases[default as usize].falls_to,
            other => other,
        };
        if let Some(target) = falls_to.filter(|&target| next != Some(case) && next != Some(target)) {
            let message =
                format!("{} falls through to {}, which must come next in the list", body.name(case), body.name(target));
            return Err(error(&SWITCH_FALL_THROUGH, body.terminator(header), message));
        }
    }
    Ok(())
}
