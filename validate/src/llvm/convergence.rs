//! Convergence tokens, which say which lanes run an operation together.

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::analysis::{Block, Graph};
use spvdx_model::llvm::{Bundle, Call, FUNCTION_INDEX, Symbol, Value, Version, attribute, op};
use spvdx_model::{Id, InstRef, limits};

use super::control_flow::Flow;
use crate::{Check, error, require};

rules! {
    /// Convergence tokens must be made and used in their places.
    ///
    /// `entry` starts the first block of a convergent function, `loop` starts a loop's header and takes a token from
    /// outside that loop, and nothing else in a loop uses a token from outside it. Using a token ends those made after
    /// it. If one convergent call in a function has a token, each must have one. LLVM 3.7 has no tokens.
    CONVERGENCE = "llvm-convergence" {
        section: "LLVM, Convergent Operation Semantics",
        references: [],
        example: "
            source_filename = \"example\"
            declare token @llvm.experimental.convergence.entry()
            %all = call token @llvm.experimental.convergence.entry()
        ",
    }
}

/// LLVM 22 lets any call have a token.
const LAST_TO_NEED_CONVERGENT: Version = Version(19);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Maker {
    Entry,
    Anchor,
    Loop,
}

fn maker(inst: InstRef<'_>) -> Option<Maker> {
    match Value(inst).as_call()?.callee_name().strip_prefix(b"llvm.experimental.convergence.")? {
        b"entry" => Some(Maker::Entry),
        b"anchor" => Some(Maker::Anchor),
        b"loop" => Some(Maker::Loop),
        _ => None,
    }
}

fn is_convergent(call: Call<'_>) -> bool {
    let mut lists = [call.attributes()].into_iter().chain(call.function().map(Symbol::attributes));
    lists.any(|list| list.has(FUNCTION_INDEX, attribute::CONVERGENT)) || maker(*call).is_some()
}

fn calls<'m>(flow: &Flow<'m>, block: &Block) -> impl Iterator<Item = Call<'m>> + use<'m> {
    flow.context.module.range(block.insts.clone()).filter_map(|inst| Value(inst).as_call())
}

pub(super) fn check(flow: &Flow<'_>, successors: &Graph) {
    let is_about_tokens = |inst: InstRef<'_>| match inst.op() {
        op::OperandBundle => Bundle(inst).tag() == Bundle::CONVERGENCE,
        _ => inst.type_def().op() == op::TypeToken && maker(inst).is_some(),
    };
    if !flow.context.module.range(flow.function.insts.clone()).any(is_about_tokens) {
        return;
    }
    let checked = flow.blocks.iter().try_for_each(|block| check_calls(flow, block));
    flow.context.findings.check(checked.and_then(|()| {
        let order = successors.post_order(0);
        check_loops(flow, &order)?;
        check_nesting(flow, &order)
    }));
}

fn check_calls(flow: &Flow<'_>, block: &Block) -> Check {
    let mut is_first = true;
    for call in calls(flow, block) {
        let (inst, maker_here, is_convergent) = (call.0, maker(*call), is_convergent(call));
        let bundle = call.bundles().find(|bundle| bundle.tag() == Bundle::CONVERGENCE);
        if let Some(bundle) = bundle {
            let is_token = bundle.inputs().len() == 1 && bundle.inputs().all(|token| maker(*token).is_some());
            require!(
                is_token,
                CONVERGENCE,
                inst,
                "a \"convergencectrl\" bundle holds one token of a convergence intrinsic"
            );
            // LLVM knows the attributes of an intrinsic whether or not they are declared.
            let may_be = is_convergent
                || Version::of(inst.module()) > LAST_TO_NEED_CONVERGENT
                || call.callee_name().starts_with(b"llvm.");
            require!(may_be, CONVERGENCE, inst, "only a convergent call can have a convergence token");
        }
        let needs_token = is_convergent && maker_here.is_none_or(|maker| maker == Maker::Loop);
        if bundle.is_none() && needs_token {
            // LLVM goes by its own table of intrinsics, which may differ from what is declared.
            let is_uncertain = maker_here.is_none() && call.callee_name().starts_with(b"llvm.");
            return Err(error(&CONVERGENCE, inst, "this convergent call needs a token, as its function uses them")
                .tolerated(is_uncertain));
        }
        require!(
            bundle.is_none() || !is_convergent || needs_token,
            CONVERGENCE,
            inst,
            "`entry` and `anchor` take no token"
        );
        let is_early = is_first || !matches!(maker_here, Some(Maker::Entry | Maker::Loop));
        require!(is_early, CONVERGENCE, inst, "`entry` and `loop` must be the first convergent call of their block");
        if maker_here == Some(Maker::Entry) {
            let function = Symbol(flow.context.module.def(flow.function.id));
            let is_right = block.index == 0 && function.attributes().has(FUNCTION_INDEX, attribute::CONVERGENT);
            require!(is_right, CONVERGENCE, inst, "`entry` must be in the first block of a convergent function");
        }
        is_first &= !is_convergent;
    }
    Ok(())
}

/// For each block the header of the innermost natural loop that holds it, and for each header that of the next.
fn loop_headers(flow: &Flow<'_>, post_order: &[u32]) -> [Vec<Option<u32>>; 2] {
    let (mut innermost, mut outer) = (vec![None; flow.blocks.len()], vec![None; flow.blocks.len()]);
    // The outermost header so far stands for all of its loop.
    let mut leader: Vec<u32> = (0..flow.blocks.len() as u32).collect();
    for &header in post_order {
        let inside = |block: u32| {
            let sources = flow.predecessors.successors(block).iter().copied();
            sources.filter(move |&source| {
                flow.dominators.is_reachable(source) && flow.dominators.dominates(header, source)
            })
        };
        let mut pending: Vec<u32> = inside(header).collect();
        while let Some(mut block) = pending.pop() {
            while leader[block as usize] != block {
                leader[block as usize] = leader[leader[block as usize] as usize];
                block = leader[block as usize];
            }
            innermost[header as usize] = Some(header);
            if block != header {
                *if innermost[block as usize].is_some() {
                    &mut outer[block as usize]
                } else {
                    &mut innermost[block as usize]
                } = Some(header);
                leader[block as usize] = header;
                pending.extend(inside(block));
            }
        }
    }
    [innermost, outer]
}

fn check_loops(flow: &Flow<'_>, post_order: &[u32]) -> Check {
    let ([innermost, outer], mut hearts) = (loop_headers(flow, post_order), FxHashSet::default());
    for &block in post_order {
        let Some(header) = innermost[block as usize] else { continue };
        for call in calls(flow, &flow.blocks[block as usize]) {
            let home = call.convergence_token().and_then(|token| flow.context.functions.block_of(*token));
            // The token dominates this block, so it is in the loop if the header dominates it.
            let holds_token = |header| {
                home.is_none_or(|home| {
                    home.function != flow.function.index || flow.dominators.dominates(header, home.index)
                })
            };
            if !holds_token(header) {
                let is_heart = maker(*call) == Some(Maker::Loop) && block == header && hearts.insert(header);
                require!(
                    is_heart,
                    CONVERGENCE,
                    call.0,
                    "in a loop, only the one `loop` in its header can use a token from outside"
                );
                let is_adjacent = outer[header as usize].is_none_or(holds_token);
                require!(
                    is_adjacent,
                    CONVERGENCE,
                    call.0,
                    "this `loop` takes a token from outside the loop around its own"
                );
            }
        }
    }
    Ok(())
}

/// The tokens that are live form a stack. Each is kept with the one below it and its height, so its top says all.
#[derive(Default)]
struct Stacks(FxHashMap<Id, (Id, usize)>);

impl Stacks {
    fn entry(&self, top: Id) -> (Id, usize) {
        self.0.get(&top).copied().unwrap_or_default()
    }

    fn common_part(&self, mut one: Id, mut other: Id) -> Id {
        while one != other {
            let taller = if self.entry(one).1 > self.entry(other).1 { &mut one } else { &mut other };
            *taller = self.entry(*taller).0;
        }
        one
    }
}

fn check_nesting(flow: &Flow<'_>, post_order: &[u32]) -> Check {
    let (mut stacks, mut at_end) = (Stacks::default(), vec![None; flow.blocks.len()]);
    for &block in post_order.iter().rev() {
        let incoming = flow.predecessors.successors(block).iter().filter_map(|&source| at_end[source as usize]);
        let mut top = incoming.reduce(|one, other| stacks.common_part(one, other)).unwrap_or(Id::NONE);
        for call in calls(flow, &flow.blocks[block as usize]) {
            if let Some(token) = call.convergence_token().map(|token| token.result()) {
                let is_live = stacks.0.contains_key(&token) && stacks.common_part(top, token) == token;
                require!(is_live, CONVERGENCE, call.0, "on some path to here, this token is not made or has ended");
                top = token;
            }
            if maker(*call).is_some() {
                let height = stacks.entry(top).1 + 1;
                require!(
                    height <= limits::CONVERGENCE_NESTING,
                    CONVERGENCE,
                    call.0,
                    "more than {} tokens are live here",
                    limits::CONVERGENCE_NESTING
                );
                stacks.0.insert(call.result(), (std::mem::replace(&mut top, call.result()), height));
            }
        }
        at_end[block as usize] = Some(top);
    }
    Ok(())
}
