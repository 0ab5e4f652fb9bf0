//! Random reducible programs, and their loops worked out the slow and obvious way.

use std::collections::BTreeSet;

use proptest::prelude::*;
use spvdx_model::Id;
use spvdx_model::llvm::{at, int_predicate, linkage, op};
use spvdx_model::spirv::{self, BuiltIn, ExecutionModel};

use crate::hub::{Emitter, EntryPoint, Hub, Scalar, StageVariable, space};

/// After this many blocks, a lane takes only first successors, which lead forward.
const FUEL: u32 = 40;

#[derive(Clone, Debug)]
pub struct Flow {
    pub successors: Vec<Vec<u32>>,
    /// Blocks, each with the header of a loop that it is held in.
    pub held: Vec<(u32, u32)>,
}

pub fn flows() -> impl Strategy<Value = Flow> {
    let block = (
        prop::collection::vec(0..5u32, 0..4),
        prop::option::weighted(0.4, 0..16u32),
        prop::option::weighted(0.3, 0..16u32),
    );
    prop::collection::vec(block, 2..14).prop_map(|blocks| {
        let last = blocks.len() as u32 - 1;
        let forward = |block: u32, steps: &[u32]| {
            let first = (block < last && (block < 3 || !steps.is_empty())).then_some(block + 1);
            first
                .into_iter()
                .chain(steps.iter().skip(1).map(|step| last.min(block + 1 + step)))
                .filter(|&next| next > block)
                .collect()
        };
        let mut flow = Flow {
            successors: (0..).zip(&blocks).map(|(block, plan)| forward(block, &plan.0)).collect(),
            held: Vec::new(),
        };
        // An edge to a dominator keeps the flow reducible.
        for (block, (_, back, held)) in (0..).zip(&blocks) {
            let dominators: Vec<_> = (1..=block).filter(|&header| flow.dominates(header, block)).collect();
            let pick = |choice: u32| dominators.get(choice as usize % dominators.len().max(1)).copied();
            if !flow.successors[block as usize].is_empty() {
                flow.successors[block as usize].extend(back.and_then(pick));
            }
            flow.held.extend(held.and_then(pick).map(|header| (block, header)));
        }
        flow
    })
}

impl Flow {
    /// The blocks that a walk from `start` reaches without entering `avoided`.
    fn reached(&self, start: u32, avoided: u32) -> BTreeSet<u32> {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(block) = pending.pop() {
            if block != avoided && seen.insert(block) {
                pending.extend(&self.successors[block as usize]);
            }
        }
        seen
    }

    fn dominates(&self, above: u32, block: u32) -> bool {
        self.reached(0, u32::MAX).contains(&block) && !self.reached(0, above).contains(&block)
    }

    /// For each block, the blocks of the loop that it heads.
    pub fn loops(&self) -> Vec<BTreeSet<u32>> {
        let blocks = 0..self.successors.len() as u32;
        let mut loops = vec![BTreeSet::new(); blocks.len()];
        for header in blocks.clone().rev() {
            let is_latch =
                |&block: &u32| self.successors[block as usize].contains(&header) && self.dominates(header, block);
            let mut ends: BTreeSet<_> = blocks.clone().filter(is_latch).collect();
            if ends.is_empty() {
                continue;
            }
            ends.extend(self.held.iter().filter(|held| held.1 == header).map(|held| held.0));
            let mut body = BTreeSet::from([header]);
            // A loop that has a block in this one lies wholly in it.
            while !ends.is_subset(&body) {
                body.extend(
                    blocks.clone().filter(|&block| {
                        self.dominates(header, block) && !self.reached(block, header).is_disjoint(&ends)
                    }),
                );
                ends.extend(loops.iter().filter(|inner: &&BTreeSet<u32>| !inner.is_disjoint(&body)).flatten());
            }
            loops[header as usize] = body;
        }
        loops
    }

    /// Each block mixes its number into a state, shows that to a wave operation, and branches on it.
    pub fn to_hub(&self, is_called: bool) -> Hub {
        let mut out = Emitter::default();
        let (void, int) = (out.simple_type(op::TypeVoid), out.int_type(32));
        let (signature, lane) = (out.function_type(void, &[], false), out.variable(b"lane", int, space::INPUT));
        let built_in = Some(BuiltIn::SubgroupLocalInvocationId);
        out.description
            .stage_variables
            .insert(lane, StageVariable { built_in, ..StageVariable::new(Scalar::Unsigned(32)) });
        let (mut main, _) = out.begin_function(b"body", signature, Id::NONE);
        self.emit_blocks(&mut out, lane);
        out.end_function();
        if is_called {
            let body = std::mem::replace(&mut main, out.begin_function(b"main", signature, Id::NONE).0);
            out.operands_mut(body)[at::Function::linkage] = linkage::INTERNAL;
            let entry = out.reserve();
            out.label(entry);
            out.call(body, &[]);
            out.ret(None);
            out.end_function();
        }
        out.description.entry_points.push(EntryPoint::new(main, "main".to_owned(), ExecutionModel::GLCompute));
        crate::passes::order_blocks(out.finish()).unwrap()
    }

    fn emit_blocks(&self, out: &mut Emitter, lane: Id) {
        let ids: Vec<_> = self.successors.iter().map(|_| (out.reserve(), out.reserve())).collect();
        let (int, zero, one) = (out.int_type(32), out.u32(0), out.u32(1));
        let (pair, mut variable) = (out.array_type(int, 2), Id::NONE);
        for (block, successors) in (0..).zip(&self.successors) {
            out.label(ids[block as usize].0);
            out.emit_as(ids[block as usize].1, op::LoopToken, Id::NONE, &[]);
            if block == 0 {
                variable = out.alloca(pair);
                let seed = out.load(int, lane);
                let start = out.compose(pair, &[seed, zero]);
                out.store(variable, start);
            }
            let steps_at = out.gep(pair, variable, &[zero, one]);
            let (state, steps) = (out.load(int, variable), out.load(int, steps_at));
            let state = out.binary_with(op::Mul, state, 0x9e37_79b1);
            let (state, steps) =
                (out.binary_with(op::Add, state, u64::from(block) + 1), out.binary_with(op::Add, steps, 1));
            out.store(variable, state);
            out.store(steps_at, steps);
            let tag = out.literal(block);
            out.native(spirv::op::GroupNonUniformIAdd, Id::NONE, &[tag, state]);

            let (fuel, high_bits) = (out.u32(FUEL), out.binary_with(op::LShr, state, 19));
            let (has_fuel, choice) =
                (out.compare(int_predicate::ULT, steps, fuel), out.binary_with(op::URem, high_bits, 5));
            let choice = out.select(has_fuel, choice, zero);
            let is_first = out.compare(int_predicate::ULE, choice, one);
            for (_, header) in self.held.iter().filter(|held| held.0 == block) {
                out.emit(op::InLoop, Id::NONE, &[ids[*header as usize].1.0]);
            }
            match successors.iter().map(|&next| ids[next as usize].0).collect::<Vec<_>>()[..] {
                [] => out.ret(None),
                [only] => out.branch(only),
                [first, second] => out.branch_if(is_first, first, second),
                [default, ref cases @ ..] => {
                    let cases: Vec<_> =
                        (1..).zip(cases).flat_map(|(value, label)| [out.u32(value).0, label.0]).collect();
                    out.emit(op::Switch, Id::NONE, &[&[choice.0, default.0], &cases[..]].concat());
                }
            }
        }
    }
}
