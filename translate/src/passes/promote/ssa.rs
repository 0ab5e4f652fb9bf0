//! Replaces the variables that are only loaded and stored whole by values and phis. The blocks stay as they are.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::analysis::{ControlFlow, Dominators, Graph};
use spvdx_model::llvm::{Type, Value, at, op};
use spvdx_model::{Id, IdMap, InstRef, Module};

use super::debug::{Declarations, is_declaration};
use super::holds_as_it_is;
use crate::Result;
use crate::hub::{Emitter, Hub};
use crate::passes::body::{Body, plain_access};

pub fn promote_whole_variables(hub: Hub) -> Result<Hub> {
    if hub.module.insts().all(|inst| inst.op() != op::Alloca) {
        return Ok(hub);
    }
    let variables = whole_variables(&hub.module);
    if !hub.module.insts().any(|inst| *variables.get(inst.result())) {
        return Ok(hub);
    }
    hub.rewrite_bodies(|body, out| {
        if body.insts().any(|inst| *variables.get(inst.result())) {
            Renamer::new(body).run(&variables, out);
        } else {
            body.copy(out);
        }
        Ok(())
    })
}

fn whole_variables(module: &Module) -> IdMap<bool> {
    let is_single = |inst: &InstRef| inst.op() == op::Alloca && Value(inst.arg(at::Alloca::count)).int() == Some(1);
    let mut variables = module.id_map::<bool>();
    module.insts().filter(is_single).for_each(|inst| *variables.entry(inst.result()) = true);
    for inst in module.insts().filter(|inst| inst.role().is_executed() && inst.op() != op::DebugVariable) {
        inst.for_each_id(|index, id| {
            let moved = || Value(if inst.op() == op::Store { inst.arg(at::Store::value) } else { inst }).ty();
            let held = || Type(module.def(id).arg(at::Alloca::allocated_type));
            if *variables.get(id) && (plain_access(inst) != Some(index) || !holds_as_it_is(held(), moved())) {
                *variables.entry(id) = false;
            }
        });
    }
    variables
}

struct Phi {
    id: Id,
    variable: Id,
    operands: Vec<u32>,
}

/// What one variable's accesses come to.
#[derive(Default)]
struct Accesses {
    /// The last value stored in each block that stores one.
    stored: FxHashMap<u32, Id>,
    /// The loads that no store in their block precedes, with that block.
    exposed: Vec<(Id, u32)>,
}

/// Finds the nearest of some blocks that dominates a block, without a walk up the dominator tree.
struct NearestAbove {
    /// Each position in the tree's preorder at which the answer changes, with the answer from there on.
    changes: Vec<(u32, Option<u32>)>,
}

impl NearestAbove {
    fn new(dominators: &Dominators, blocks: impl Iterator<Item = u32>) -> Self {
        let reachable = blocks.filter(|&block| dominators.is_reachable(block));
        let by_position: BTreeMap<_, _> = reachable.map(|block| (dominators.subtree(block).start, block)).collect();
        let (mut changes, mut open) = (Vec::new(), Vec::new());
        for (start, block) in
            by_position.into_iter().map(|(start, block)| (start, Some(block))).chain([(u32::MAX, None)])
        {
            while let Some(closed) = open.pop_if(|outer| dominators.subtree(*outer).end <= start) {
                changes.push((dominators.subtree(closed).end, open.last().copied()));
            }
            changes.push((start, block));
            open.extend(block);
        }
        Self { changes }
    }

    fn find(&self, dominators: &Dominators, block: u32) -> Option<u32> {
        let position = dominators.subtree(block).start;
        self.changes[..self.changes.partition_point(|change| change.0 <= position)].last()?.1
    }
}

struct Renamer<'m> {
    body: Body<'m>,
    predecessors: Graph,
    dominators: Dominators,
    frontiers: Vec<Vec<u32>>,
    phis: Vec<Vec<Phi>>,
}

impl<'m> Renamer<'m> {
    fn new(body: Body<'m>) -> Self {
        let ControlFlow { predecessors, dominators, .. } = body.flow();
        let mut frontiers = vec![Vec::new(); predecessors.len()];
        for join in 0..predecessors.len() as u32 {
            for &from in predecessors.successors(join).iter().filter(|&&from| dominators.is_reachable(from)) {
                let mut at = Some(from);
                while let Some(block) =
                    at.filter(|&block| at != dominators.parent(join) && frontiers[block as usize].last() != Some(&join))
                {
                    frontiers[block as usize].push(join);
                    at = dominators.parent(block);
                }
            }
        }
        Self { body, phis: frontiers.iter().map(|_| Vec::new()).collect(), predecessors, dominators, frontiers }
    }

    fn run(mut self, variables: &IdMap<bool>, out: &mut Emitter) {
        let (body, blocks) = (self.body, 0..self.phis.len() as u32);
        let mut accesses = BTreeMap::<Id, Accesses>::new();
        for block in blocks.clone() {
            for inst in body.code(block).filter(|&inst| plain_access(inst).is_some() && *variables.get(inst.id(0))) {
                let own = accesses.entry(inst.id(0)).or_default();
                match own.stored.get(&block) {
                    _ if inst.op() == op::Store => drop(own.stored.insert(block, inst.id(at::Store::value))),
                    Some(&value) => out.replace(inst.result(), value),
                    None => own.exposed.push((inst.result(), block)),
                }
            }
        }
        accesses.iter().for_each(|(&variable, own)| self.resolve_loads(variable, own, out));

        let is_gone = |inst: &InstRef| {
            let has_pointer = matches!(inst.op(), op::Load | op::Store) || is_declaration(*inst);
            *variables.get(if has_pointer { inst.id(0) } else { inst.result() })
        };
        let declarations = Declarations::of(body, out, |&root| *variables.get(root));
        for block in blocks {
            out.copy(body.label(block));
            for phi in &self.phis[block as usize] {
                let variable = body.module.def(phi.variable);
                out.stand_in_for(variable);
                out.emit_as(phi.id, op::Phi, variable.id(at::Alloca::allocated_type), &phi.operands);
                out.tables().set_name(phi.id, Value(variable).name());
            }
            let mut code = body.code(block).chain([body.terminator(block)]).peekable();
            std::iter::from_fn(|| code.next_if(|inst| inst.op() == op::Phi)).for_each(|phi| out.copy(phi));
            self.phis[block as usize].iter().for_each(|phi| declarations.assign(out, phi.variable, phi.id));
            for inst in code {
                match inst.op() {
                    _ if !is_gone(&inst) => out.copy(inst),
                    op::Store => declarations.assign(out, inst.id(0), inst.id(at::Store::value)),
                    _ => {}
                }
            }
        }
    }

    /// The blocks where different stores meet.
    fn joins(&self, accesses: &Accesses) -> FxHashSet<u32> {
        let (mut joins, mut pending) = (FxHashSet::default(), accesses.stored.keys().copied().collect::<Vec<_>>());
        while let Some(block) = pending.pop() {
            pending.extend(self.frontiers[block as usize].iter().filter(|&&join| joins.insert(join)));
        }
        joins
    }

    /// Makes a phi only where a load, or another phi, asks for one.
    fn resolve_loads(&mut self, variable: Id, accesses: &Accesses, out: &mut Emitter) {
        if accesses.exposed.is_empty() {
            return;
        }
        let joins = self.joins(accesses);
        let undefined = out.undef(self.body.module.def(variable).id(at::Alloca::allocated_type));
        let nearest = NearestAbove::new(&self.dominators, joins.iter().chain(accesses.stored.keys()).copied());
        let (mut phis, mut unfilled) = (FxHashMap::<u32, Id>::default(), Vec::new());
        let mut value_at_start = |mut block: u32, out: &mut Emitter, unfilled: &mut Vec<(Id, u32)>| {
            if !joins.contains(&block) {
                let above = self.dominators.parent(block).and_then(|parent| nearest.find(&self.dominators, parent));
                let Some(above) = above else { return undefined };
                if let Some(&stored) = accesses.stored.get(&above) {
                    return stored;
                }
                block = above;
            }
            *phis.entry(block).or_insert_with(|| {
                let phi = out.reserve();
                unfilled.push((phi, block));
                phi
            })
        };
        for &(load, block) in &accesses.exposed {
            let value = value_at_start(block, out, &mut unfilled);
            out.replace(load, value);
        }
        while let Some((id, block)) = unfilled.pop() {
            let mut operands = Vec::new();
            for &from in self.predecessors.successors(block) {
                let value =
                    accesses.stored.get(&from).copied().unwrap_or_else(|| value_at_start(from, out, &mut unfilled));
                operands.extend([value.0, self.body.label(from).result().0]);
            }
            self.phis[block as usize].push(Phi { id, variable, operands });
        }
    }
}
