//! Blocks, terminators, phis, and the dominance of definitions.

use rustc_hash::FxHashSet;
use spvdx_model::analysis::{Block, ControlFlow, Dominators, Function, Graph};
use spvdx_model::llvm::{Symbol, Value, at, op};
use spvdx_model::{InstRef, Role};

use super::context::Context;
use super::{DXC_RULE, convergence};
use crate::{Check, error, require};

rules! {
    /// Each block must end in a terminator, and none may branch to the first.
    ///
    /// A function's first block runs once, on entry. For a loop at the very start, put an empty block before it.
    BLOCK = "llvm-block" {
        section: "LLVM Language Reference, Functions",
        references: [DXC_RULE],
        example: "
            entry:
            br i1 true, label %entry, label %done
            done:
        ",
    }

    /// A terminator must have operands of the right types.
    ///
    /// `ret` gives what its function returns, `br` tests an `i1`, and the cases of a `switch` are different integer
    /// constants of its selector's type.
    TERMINATOR = "llvm-terminator" {
        section: "LLVM Language Reference, Terminator Instructions",
        references: [DXC_RULE],
        example: "
            ret i32 0
            unreached:
        ",
    }

    /// Phis must come first in their block, and have one value for each edge into it.
    ///
    /// A block that reaches this one by several edges, as a `switch` can, is listed once for each, with the same value.
    PHI = "llvm-phi" {
        section: "LLVM Language Reference, phi",
        references: [DXC_RULE],
        example: "
            entry:
            br i1 true, label %then, label %join
            then:
            br label %join
            join:
            %chosen = phi i32 [ 1, %then ]
        ",
    }

    /// A value must be defined on every path to each of its uses.
    ///
    /// For a phi, the use is at the end of the block that the value comes from. A value that only some paths compute
    /// needs a phi where they join. Blocks that nothing reaches are not checked.
    DOMINANCE = "llvm-dominance" {
        section: "LLVM Language Reference, Well-Formedness",
        references: [DXC_RULE],
        example: "
            %early = add i32 %late, 1
            %late = add i32 1, 1
        ",
    }

    /// An `invoke` must unwind to a landing pad, and nothing else may lead to one.
    ///
    /// The `landingpad` is the first instruction of its block after the phis, it has a clause or is a cleanup, and
    /// its function has a personality.
    LANDING_PAD = "llvm-landing-pad" {
        section: "LLVM Language Reference, landingpad",
        references: [DXC_RULE],
        example: "
            br label %pad
            pad:
            %thrown = landingpad i32 cleanup
        ",
    }
}

pub(super) fn check_terminator(context: &Context<'_>, terminator: Value<'_>) -> Check {
    let (inst, first) = (terminator.0, terminator.operand(0).ty());
    match inst.op() {
        op::Ret => {
            let function = context.functions.function_of(inst).map(|function| Symbol(context.module.def(function.id)));
            let Some(expected) = function.and_then(|function| function.value_type().return_type()) else {
                return Ok(());
            };
            let is_right = first == expected || first.is_void() && expected.is_void();
            require!(is_right, TERMINATOR, inst, "this returns {first} from a function that returns {expected}");
        }
        op::CondBr => {
            require!(
                first.int_bits() == Some(1),
                TERMINATOR,
                inst,
                "the condition of a `br` is {first}, and must be i1"
            );
        }
        op::IndirectBr => {
            require!(first.is_pointer(), TERMINATOR, inst, "the address of an `indirectbr` is {first}, not a pointer");
        }
        op::Switch => {
            require!(first.is_int(), TERMINATOR, inst, "the selector of a `switch` is {first}, not an integer");
            let mut seen = FxHashSet::default();
            for case in (at::Switch::case..inst.operand_count()).step_by(2).map(|index| terminator.operand(index)) {
                let is_right = case.op() == op::ConstantInt && case.ty() == first;
                require!(is_right, TERMINATOR, inst, "each case of this `switch` must be a constant {first}");
                let number = case.signed_int().unwrap_or(0);
                require!(seen.insert(case.0.operands()), TERMINATOR, inst, "this `switch` has two cases for {number}");
            }
        }
        _ => {}
    }
    Ok(())
}

pub(super) struct Flow<'m> {
    pub context: &'m Context<'m>,
    pub function: &'m Function,
    pub blocks: &'m [Block],
    pub predecessors: Graph,
    pub dominators: Dominators,
}

pub(super) fn check_function<'m>(context: &'m Context<'m>, function: &'m Function) {
    let (module, blocks) = (context.module, context.functions.blocks(function));
    let unended = blocks.iter().map(|block| block.last(module)).filter(|last| last.role() != Role::Terminator);
    let reports =
        unended.map(|last| context.findings.report(error(&BLOCK, last, "the block ends here without a terminator")));
    // Without its terminators a function has no known control flow.
    if reports.count() > 0 || blocks.is_empty() {
        return;
    }
    let ControlFlow { successors, predecessors, dominators } = context.functions.control_flow(module, function);
    for &block in predecessors.successors(0) {
        context.findings.report(error(
            &BLOCK,
            blocks[block as usize].last(module),
            "this branches to the function's first block",
        ));
    }
    let flow = Flow { context, function, blocks, predecessors, dominators };
    blocks.iter().for_each(|block| flow.check_block(block));
    if context.is_current {
        convergence::check(&flow, &successors);
    }
}

impl<'m> Flow<'m> {
    fn check_block(&self, block: &Block) {
        let mut is_at_start = true;
        for inst in self.context.module.range(block.insts.clone()).skip(1) {
            self.context.findings.check(match inst.op() {
                op::Phi => self.check_phi(block, inst, is_at_start),
                op::LandingPad => self.check_landing_pad(block, inst, is_at_start),
                op::Invoke => self.check_unwinding(inst).and_then(|()| self.check_uses(block, inst)),
                _ if Value(inst).is_debug_record() => Ok(()),
                _ => self.check_uses(block, inst),
            });
            is_at_start &= inst.op() == op::Phi;
        }
    }

    fn block_index(&self, label: InstRef<'_>) -> Option<u32> {
        self.context.functions.block_index(self.function, label)
    }

    #[inline]
    fn check_uses(&self, block: &Block, user: InstRef<'m>) -> Check {
        let mut undefined = None;
        user.for_each_id(|index, _| {
            let value = user.arg(index);
            let is_earlier_in_block = (block.insts.start..user.handle()).contains(&value.handle());
            if !is_earlier_in_block && !self.is_defined_before(value, block.index) {
                undefined.get_or_insert(value);
            }
        });
        undefined.map_or(Ok(()), |value| Err(undominated(user, value)))
    }

    /// Whether a value is there whenever control enters a block. True for whatever is no instruction of the function.
    #[inline]
    fn is_defined_before(&self, value: InstRef<'_>, block: u32) -> bool {
        let Some(home) = self.context.functions.block_of(value) else { return true };
        if home.function != self.function.index || value.type_id().is_none() || !self.dominators.is_reachable(block) {
            return true;
        }
        // The result of an `invoke` exists only on the edge by which it returns.
        if let Some(normal) =
            (value.op() == op::Invoke).then(|| self.block_index(value.arg(at::Invoke::normal))).flatten()
        {
            return self.dominators.dominates(normal, block) && self.dominators.parent(normal) == Some(home.index);
        }
        home.index != block && self.dominators.dominates(home.index, block)
    }

    fn check_phi(&self, block: &Block, phi: InstRef<'m>, is_at_start: bool) -> Check {
        require!(is_at_start, PHI, phi, "a phi must come before every other kind of instruction in its block");
        let edges = self.predecessors.successors(block.index);
        let pairs = (0..phi.operand_count()).step_by(2);
        let mut entries: Vec<_> =
            pairs.filter_map(|index| Some((self.block_index(phi.arg(index + 1))?, phi.arg(index)))).collect();
        let (given, wanted) = (entries.len(), edges.len());
        require!(given == wanted, PHI, phi, "this phi has {given} values, and {wanted} edges lead to its block");
        require!(given > 0 || self.context.is_current, PHI, phi, "a block that nothing leads to cannot have a phi");
        entries.sort_by_key(|entry| entry.0);
        if let Some((entry, &edge)) = entries.iter().zip(edges).find(|(entry, edge)| entry.0 != **edge) {
            let (source, role) =
                if entry.0 < edge { (entry.0, "it has a value too many for") } else { (edge, "it lacks a value for") };
            let finding = error(&PHI, phi, "the blocks of this phi are not those that lead to it");
            return Err(finding
                .related(self.context.module.def(self.blocks[source as usize].label), format!("{role} this block")));
        }
        let agree = entries.windows(2).all(|pair| pair[0].0 != pair[1].0 || is_same_value(pair[0].1, pair[1].1));
        require!(agree, PHI, phi, "this phi has two different values for one block");
        let is_there = |&(source, value): &(u32, InstRef<'_>)| {
            self.blocks[source as usize].insts.contains(&value.handle()) || self.is_defined_before(value, source)
        };
        entries.iter().find(|entry| !is_there(entry)).map_or(Ok(()), |entry| Err(undominated(phi, entry.1)))
    }

    fn check_unwinding(&self, invoke: InstRef<'_>) -> Check {
        let Some(pad) = self.block_index(invoke.arg(at::Invoke::unwind)) else { return Ok(()) };
        let first = self
            .context
            .module
            .range(self.blocks[pad as usize].insts.clone())
            .skip(1)
            .find(|inst| inst.op() != op::Phi);
        let is_pad = first.is_some_and(|first| first.op() == op::LandingPad);
        require!(is_pad, LANDING_PAD, invoke, "this unwinds to a block that does not start with a `landingpad`");
        Ok(())
    }

    fn check_landing_pad(&self, block: &Block, pad: InstRef<'_>, is_at_start: bool) -> Check {
        let module = self.context.module;
        require!(is_at_start, LANDING_PAD, pad, "only phis can come before a `landingpad`");
        let mut sources =
            self.predecessors.successors(block.index).iter().map(|&source| self.blocks[source as usize].last(module));
        let only_unwinds = sources.all(|last| last.op() == op::Invoke && last.id(at::Invoke::normal) != block.label);
        require!(
            only_unwinds,
            LANDING_PAD,
            pad,
            "something other than an unwinding `invoke` leads to this landing pad"
        );
        let has_personality = module.def(self.function.id).id(at::Function::personality).is_some();
        require!(has_personality, LANDING_PAD, pad, "a function with a landing pad needs a personality");
        let has_purpose = pad.word(at::LandingPad::cleanup) != 0 || pad.operand_count() > at::LandingPad::clause;
        require!(has_purpose, LANDING_PAD, pad, "a `landingpad` must be a cleanup or have a clause");
        for index in (at::LandingPad::is_filter..pad.operand_count()).step_by(2) {
            let clause = Value(pad.arg(index + 1));
            let is_right = if pad.word(index) == 0 { clause.ty().is_pointer() } else { clause.ty().is_array() };
            require!(
                is_right && clause.is_constant(),
                LANDING_PAD,
                pad,
                "`catch` takes a constant pointer, and `filter` a constant array"
            );
        }
        Ok(())
    }
}

/// Equal constants may have different ids.
fn is_same_value(one: InstRef<'_>, other: InstRef<'_>) -> bool {
    one == other || one.role() == Role::Constant && (one.op(), one.operands()) == (other.op(), other.operands())
}

#[cold]
fn undominated(user: InstRef<'_>, value: InstRef<'_>) -> crate::Finding {
    if user == value {
        return error(&DOMINANCE, user, "only a phi can use its own result");
    }
    error(&DOMINANCE, user, "this uses a value that is not defined on every path to here")
        .related(value, "it is defined here")
}
