//! Which globals and functions each function refers to, and the groupshared memory that this comes to.

use super::Deriver;
use crate::analysis::Graph;
use crate::dxil::{AddressSpace, Sizes};
use crate::llvm::{Symbol, op};
use crate::{Inst, InstRef, Role};

/// The size of the groupshared globals among these.
pub(super) fn group_shared_bytes<'m>(sizes: &Sizes<'_>, symbols: impl Iterator<Item = Symbol<'m>>) -> u32 {
    let globals = symbols.filter(|symbol| symbol.op() == op::Global);
    let shared = globals.filter(|global| AddressSpace(global.address_space()) == AddressSpace::GroupShared);
    shared.fold(0, |sum, global| sum.wrapping_add(sizes.size(global.value_type()) as u32))
}

impl Deriver<'_> {
    /// For each function, in order, the instructions that define the pointers that it names: directly, or inside
    /// constants and initialisers. They are globals, functions and `undef`.
    pub(super) fn references(&self) -> Graph {
        let mut last_user = vec![u32::MAX; self.module.len()];
        let mut pending: Vec<InstRef<'_>> = Vec::new();
        Graph::build(self.functions.all().len(), |function, found| {
            let start = found.len();
            let body = self.module.range(self.functions.all()[function as usize].insts.clone());
            pending
                .extend(body.filter(|inst| inst.role() != Role::Constant && self.functions.block_of(*inst).is_some()));
            while let Some(user) = pending.pop() {
                user.for_each_id(|_, id| {
                    let used = self.module.def(id);
                    let is_named = matches!(used.op(), op::Global | op::Function | op::Undef);
                    let has_parts =
                        matches!(used.op(), op::Global | op::Alias | op::ConstantAggregate | op::ConstantExpr);
                    if (is_named || has_parts)
                        && std::mem::replace(&mut last_user[used.handle().index()], function) != function
                    {
                        found.extend(is_named.then_some(used.handle().0));
                        pending.extend(has_parts.then_some(used));
                    }
                });
            }
            found[start..].sort_unstable();
        })
    }

    /// The groupshared memory of a function and of all that it calls.
    pub(super) fn reached_group_shared_bytes(&self, references: &Graph, sizes: &Sizes<'_>, function: u32) -> u32 {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending = vec![function];
        while let Some(user) = pending.pop() {
            let fresh = references.successors(user).iter().map(|&inst| Inst(inst)).filter(|&inst| seen.insert(inst));
            pending
                .extend(fresh.filter_map(|inst| self.functions.opened_by(self.module.inst(inst))).map(|it| it.index));
        }
        group_shared_bytes(sizes, seen.into_iter().map(|inst| Symbol(self.module.inst(inst))))
    }
}
