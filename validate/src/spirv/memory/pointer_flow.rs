//! Where each logical pointer may come from, found by pushing facts along the ways that pointers flow.

use rustc_hash::FxHashMap;

use super::chains::{Form, select};
use super::data_type;
use super::logical_pointers::logical_class;
use super::variable_pointers::{is_block_array, is_chosen_at_run_time};
use crate::spirv::prelude::*;

/// What is known of a pointer. Each field only ever goes from empty to filled, so the search ends.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Origin {
    pub is_variable: bool,
    /// The first two buffer or workgroup variables that it may point into.
    pub variables: [Option<Inst>; 2],
    /// An access chain on its way that goes into a matrix.
    pub matrix_chain: Option<Inst>,
    /// An array of blocks that it may point to as a whole.
    pub block_array: Option<Inst>,
}

impl Origin {
    fn joined(mut self, other: Self) -> Self {
        for variable in other.variables.into_iter().flatten() {
            if let Some(slot) = self.variables.iter_mut().find(|slot| slot.is_none_or(|held| held == variable)) {
                *slot = Some(variable);
            }
        }
        Self {
            is_variable: self.is_variable || other.is_variable,
            variables: self.variables,
            matrix_chain: self.matrix_chain.or(other.matrix_chain),
            block_array: self.block_array.or(other.block_array),
        }
    }

    /// What is left of these facts when they arrive at an instruction.
    fn arriving_at(self, inst: InstRef<'_>) -> Self {
        match inst.op() {
            // Holding a variable pointer does not make a variable one.
            op::Variable | op::UntypedVariableKHR => Self { is_variable: false, ..self },
            other if Form::of(other).is_some() => Self { block_array: None, ..self },
            op::Phi
            | op::Select
            | op::CopyObject
            | op::Load
            | op::Function
            | op::FunctionCall
            | op::FunctionParameter => self,
            _ => Self { is_variable: self.is_variable, ..Self::default() },
        }
    }
}

fn own_origin<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Origin {
    let (is_declaration, this) = (inst.role() == Role::Variable, Some(inst.handle()));
    let is_shared = matches!(logical_class(inst), Some(StorageClass::StorageBuffer | StorageClass::Workgroup));
    Origin {
        is_variable: is_chosen_at_run_time(inst.op()),
        variables: [this.filter(|_| is_declaration && is_shared), None],
        matrix_chain: this.filter(|_| enters_matrix(inst)),
        block_array: this.filter(|_| is_declaration && is_block_array(cx, data_type(inst))),
    }
}

fn enters_matrix(chain: InstRef<'_>) -> bool {
    let Some(form) = Form::of(chain.op()) else { return false };
    let mut indices = form.first_index()..chain.operand_count();
    std::iter::successors(Some(form.walked_type(chain)), |&ty| select(ty, chain.arg(indices.next()?)))
        .any(Type::is_matrix)
}

/// Pairs of a pointer and something that it flows to. A function stands for what it returns.
fn flows(cx: &Context<'_>) -> Vec<(Inst, Inst)> {
    let mut flows = Vec::new();
    // The variable that each pointer is a part of.
    let mut holders = FxHashMap::default();
    for used in cx.uses() {
        let (pointer, user) = (cx.module.inst(used.def), cx.module.inst(used.user));
        if logical_class(pointer).is_none() {
            continue;
        }
        let holder_of = |pointer: InstRef| holders.get(&pointer.handle()).copied().unwrap_or(pointer.handle());
        let target = match user.op() {
            op::Store if used.index == 1 => {
                Some(holder_of(user.arg(0))).filter(|&to| cx.module.inst(to).role() == Role::Variable)
            }
            op::ReturnValue => cx.functions.function_of(user).map(|function| function.insts.start),
            op::FunctionCall if used.index > 0 => {
                let callee = cx.functions.opened_by(user.arg(0));
                callee.and_then(|callee| callee.parameters(cx.module).nth(used.index as usize - 1)).map(InstRef::handle)
            }
            _ => logical_class(user).map(|_| used.user),
        };
        if user.op() == op::CopyObject || Form::of(user.op()).is_some() {
            holders.insert(used.user, holder_of(pointer));
        }
        flows.extend(target.map(|target| (used.def, target)));
    }
    flows.sort_unstable();
    flows
}

/// The origin of each instruction's result.
pub fn origins(cx: &Context<'_>) -> Vec<Origin> {
    let (flows, mut origins) = (flows(cx), vec![Origin::default(); cx.module.len()]);
    let mut pending = Vec::new();
    for inst in cx.module.insts().filter(|&inst| logical_class(inst).is_some()) {
        origins[inst.handle().index()] = own_origin(cx, inst);
        pending.push(inst.handle());
    }
    while let Some(from) = pending.pop() {
        let outgoing = flows[flows.partition_point(|flow| flow.0 < from)..].iter().take_while(|flow| flow.0 == from);
        for &(_, to) in outgoing {
            let joined = origins[to.index()].joined(origins[from.index()].arriving_at(cx.module.inst(to)));
            if std::mem::replace(&mut origins[to.index()], joined) != joined {
                pending.push(to);
            }
        }
    }
    origins
}
