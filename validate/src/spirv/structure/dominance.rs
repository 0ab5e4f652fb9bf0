//! Definitions dominate their uses.

use spvdx_model::analysis::{Dominators, Function};

use crate::spirv::prelude::*;

rules! {
    /// A value's definition must dominate its uses.
    ///
    /// Every path from the function's start to a use passes the definition; for a phi, every path to the end of the
    /// value's parent block. Where paths join, pass the value on through an `OpPhi`. Uses in unreachable blocks are
    /// exempt.
    ID_DOMINANCE = "id-dominance" {
        section: "SPIR-V 2.16.1",
        example: "
            OpSelectionMerge %merge None
            OpBranchConditional %true %then %merge
            %then = OpLabel
            %sum = OpIAdd %uint %uint_1 %uint_1
            OpBranch %merge
            %merge = OpLabel
            %twice = OpIAdd %uint %sum %sum
        ",
    }

    /// What a function defines is used only in that function.
    ///
    /// This covers its parameters, its variables and the results of its instructions. Pass the value as an argument.
    ID_OUTSIDE_FUNCTION = "id-outside-function" {
        section: "SPIR-V 2.16.1",
        example: "
            %other = OpFunction %void None %fn_void
            %body = OpLabel
            %sum = OpIAdd %uint %uint_1 %uint_1
            OpReturn
            OpFunctionEnd
            %twice = OpIAdd %uint %sum %sum
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

/// Checks the uses in one function. Without `dominators`, only the first block is known to be reachable.
pub fn check(cx: &Context<'_>, function: &Function, dominators: Option<&Dominators>) {
    if dominators.is_none() && cx.functions.all().len() == 1 {
        return;
    }
    let first_local = cx.functions.all()[0].insts.start;
    let blocks = cx.functions.blocks(function);
    let entry_end = blocks.first().map_or(function.insts.start, |entry| entry.insts.end);
    let mut reported = None;
    for used in cx.far_uses_in(function) {
        // What is global, or earlier in the entry block, is plainly right.
        let is_doubtful = || used.def >= used.user.min(entry_end) || used.def < function.insts.start || used.is_in_phi;
        if used.def > first_local && is_doubtful() && reported != Some((used.user, used.def)) {
            let (user, place) = (cx.module.inst(used.user), cx.functions.block_of(used.user).map(|block| block.index));
            if !cx.check(check_use(cx, function, dominators, user, used.index as usize, place)) {
                reported = Some((used.user, used.def));
            }
        }
    }
}

#[inline(never)]
fn check_use<'m>(
    cx: &Context<'m>,
    function: &Function,
    dominators: Option<&Dominators>,
    user: InstRef<'m>,
    index: usize,
    mut place: Option<u32>,
) -> Check {
    let def = user.arg(index);
    let Some(owner) = cx.functions.function_of(def).filter(|_| def.op() != op::Function) else { return Ok(()) };
    let is_reachable = |block: &u32| dominators.map_or(*block == 0, |tree| tree.is_reachable(*block));
    // Parameters and labels belong to the whole function.
    let home = cx.functions.block_of(def).filter(|_| def.op() != op::Label);
    place = place.filter(is_reachable);
    if user.op() == op::Phi && place.is_some() {
        place = cx.functions.block_index(function, user.arg(index + 1)).filter(is_reachable);
    }
    let finding = match (home, place, dominators) {
        (Some(_), None, _) => return Ok(()),
        _ if owner.index != function.index => {
            // A branch, a merge or a phi that names another function's block has its own error.
            let names_blocks = matches!(user.role(), Role::Terminator | Role::Phi)
                || matches!(user.op(), op::SelectionMerge | op::LoopMerge);
            if def.op() == op::Label && names_blocks {
                return Ok(());
            }
            let (name, owner, function) = (cx.name(def), cx.name(owner.id), cx.name(function.id));
            error(&ID_OUTSIDE_FUNCTION, user, format!("{name} belongs to {owner}, but is used in {function}"))
        }
        (Some(home), Some(place), Some(tree)) if !tree.dominates(home.index, place) => {
            let (name, block) = (cx.name(def), cx.name(cx.functions.blocks(function)[place as usize].label));
            error(&ID_DOMINANCE, user, format!("{name} is not defined on every path to {block}"))
        }
        _ => return Ok(()),
    };
    if cx.is_sound(user) && cx.is_sound(def) { Err(finding.related(def, "defined here")) } else { Ok(()) }
}
