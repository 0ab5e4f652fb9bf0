//! Finds an instruction by its opcode, type and operands, without a copy of them as the key.

use std::hash::Hasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxHasher;

use crate::{Id, Inst, InstRef, Module, Op};

/// Room for the first few, which is where a table would otherwise grow most often.
const LEAST_CAPACITY: usize = 28;

/// Instructions of one module that all differ. They must not move while it is in use.
#[derive(Default)]
pub struct InstSet(HashTable<Inst>);

impl InstSet {
    pub fn with_capacity(insts: usize) -> Self {
        Self(HashTable::with_capacity(insts))
    }

    /// Takes time in proportion to what it holds, not to what it once held.
    pub fn clear(&mut self) {
        if self.0.capacity() > 4 * self.0.len().max(LEAST_CAPACITY) {
            self.0 = HashTable::new();
        }
        self.0.clear();
    }

    /// Adds an instruction, unless it has an equal one.
    pub fn insert(&mut self, inst: InstRef<'_>) {
        self.entry(inst.module(), inst.op(), inst.type_id(), inst.operands()).or_insert(inst.handle());
    }

    /// The result of the equal instruction. If there is none, the caller adds it to the module next.
    #[inline]
    pub fn find_or_expect(&mut self, module: &Module, op: Op, type_id: Id, operands: &[u32]) -> Option<Id> {
        let next = Inst(module.len() as u32);
        let found = *self.entry(module, op, type_id, operands).or_insert(next).get();
        (found != next).then(|| module.inst(found).result())
    }

    #[inline]
    fn entry(&mut self, module: &Module, op: Op, type_id: Id, operands: &[u32]) -> Entry<'_, Inst> {
        let hash_again = |&inst: &Inst| {
            let inst = module.inst(inst);
            hash(inst.op(), inst.type_id(), inst.operands())
        };
        if self.0.capacity() == 0 {
            self.0.reserve(LEAST_CAPACITY, hash_again);
        }
        self.0.entry(
            hash(op, type_id, operands),
            |&inst| module.inst(inst).is_made_of(op, type_id, operands),
            hash_again,
        )
    }
}

#[inline]
fn hash(op: Op, type_id: Id, operands: &[u32]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write_u64(u64::from(op.0) << 32 | u64::from(type_id.0));
    operands.iter().for_each(|&word| hasher.write_u32(word));
    hasher.finish()
}
