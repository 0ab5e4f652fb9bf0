//! The flat module: one arena of instructions, one pool of operands, one table from ids to instructions.

use std::fmt;
use std::ops::Range;

use crate::{IdMap, InstRef, Op, Role, llvm, spirv};

/// The name of a result. In SPIR-V it is the file's own number. It is stable across edits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub u32);

impl Id {
    /// No type, no result, or an absent optional operand.
    pub const NONE: Id = Id(0);

    #[inline]
    pub const fn is_some(self) -> bool {
        self.0 != 0
    }

    #[inline]
    pub const fn is_none(self) -> bool {
        self.0 == 0
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

/// An instruction's index in the arena. Outside an [`Editor`](crate::Editor), that is its position in the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Inst(pub u32);

impl Inst {
    /// The handle of no instruction.
    pub const NONE: Inst = Inst(u32::MAX);

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl Default for Inst {
    fn default() -> Self {
        Self::NONE
    }
}

/// Which opcode table a module uses, with what that format keeps outside its instructions.
#[derive(Clone, Debug)]
pub enum Dialect {
    Spirv(spirv::Header),
    Llvm(Box<llvm::Tables>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Record {
    /// Its own index. With that here, an [`InstRef`] is two pointers, and is passed in registers.
    pub handle: Inst,
    pub op: Op,
    /// That of `op`, which every walk asks for.
    pub role: Role,
    /// See [`InstRef::row`].
    pub row: u16,
    pub type_id: Id,
    pub result: Id,
    pub first_operand: u32,
    pub operand_count: u32,
    pub offset: u32,
}

impl Record {
    #[inline(always)]
    fn new(handle: Inst, op: Op, type_id: Id, result: Id, operands: Range<usize>, offset: u32) -> Self {
        let (first_operand, operand_count) = (operands.start as u32, (operands.end - operands.start) as u32);
        let (role, row) = op.role_and_row();
        Self { handle, op, role, row, type_id, result, first_operand, operand_count, offset }
    }
}

#[inline(always)]
fn define(definitions: &mut IdMap<Inst>, result: Id, inst: Inst) {
    if result.is_some() {
        let definition = definitions.entry(result);
        if *definition == Inst::NONE {
            *definition = inst;
        }
    }
}

/// What a missing instruction reads as: `OpNop`, with no type, result or operands.
static MISSING: Record = Record {
    handle: Inst::NONE,
    op: Op(0),
    role: Role::Other,
    row: 0,
    type_id: Id::NONE,
    result: Id::NONE,
    first_operand: 0,
    operand_count: 0,
    offset: 0,
};

/// A program in either dialect, valid or not.
///
/// Every look-up is total: an undefined id gives an instruction that does not [exist](InstRef::exists).
#[derive(Clone, Debug)]
pub struct Module {
    pub dialect: Dialect,
    /// Moved only by [`Self::retain`] and [`Self::replace_tail`], and changed only by [`Self::rewrite`], which keep handles and roles true.
    pub(crate) records: Vec<Record>,
    pub(crate) pool: Vec<u32>,
    pub(crate) definitions: IdMap<Inst>,
    bound: u32,
}

impl Module {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, records: Vec::new(), pool: Vec::new(), definitions: IdMap::with_dense_ids(1), bound: 1 }
    }

    /// Empties the module, keeping its memory, and fills the pool with `words` for [`Self::push_pooled`].
    pub fn reset(&mut self, dialect: Dialect, bound: u32, words: impl Iterator<Item = u32>) {
        self.dialect = dialect;
        self.bound = bound;
        self.records.clear();
        self.pool.clear();
        self.pool.extend(words);
        self.records.reserve(self.pool.len() / 4);
        // A declared bound may be four billion; the words that are really there cannot be.
        self.definitions.reset((bound as usize).min(self.pool.len() + 1024));
    }

    pub fn spirv(&self) -> Option<&spirv::Header> {
        if let Dialect::Spirv(header) = &self.dialect { Some(header) } else { None }
    }

    pub fn llvm(&self) -> Option<&llvm::Tables> {
        if let Dialect::Llvm(tables) = &self.dialect { Some(tables) } else { None }
    }

    pub fn llvm_mut(&mut self) -> Option<&mut llvm::Tables> {
        if let Dialect::Llvm(tables) = &mut self.dialect { Some(tables) } else { None }
    }

    /// One more than the highest id, as the module declares it.
    pub fn bound(&self) -> u32 {
        self.bound
    }

    /// An id that nothing in the module uses yet.
    #[inline]
    pub fn fresh_id(&mut self) -> Id {
        let id = Id(self.bound);
        self.bound = self.bound.saturating_add(1);
        self.definitions.grow_to(id);
        id
    }

    /// Makes room for that many more instructions and operand words.
    pub fn reserve(&mut self, insts: usize, words: usize) {
        self.records.reserve(insts);
        self.definitions.reserve(insts);
        self.pool.reserve(words);
    }

    /// A copy with room for that many more instructions.
    pub fn clone_with_room(&self, insts: usize) -> Self {
        let mut records = Vec::with_capacity(self.len() + insts);
        records.extend_from_slice(&self.records);
        let (dialect, pool, definitions) = (self.dialect.clone(), self.pool.clone(), self.definitions.clone());
        Self { dialect, records, pool, definitions, bound: self.bound }
    }

    /// An empty side table that suits this module's ids.
    pub fn id_map<T: Clone + Default>(&self) -> IdMap<T> {
        IdMap::with_dense_ids(self.definitions.dense_ids())
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// The operand pool.
    pub fn pool(&self) -> &[u32] {
        &self.pool
    }

    /// Appends an instruction that was found at byte `offset` of the input, or 0 if it is new.
    #[inline]
    pub fn push(&mut self, op: Op, type_id: Id, result: Id, operands: &[u32], offset: u32) -> Inst {
        let start = self.pool.len();
        self.pool.extend_from_slice(operands);
        self.push_pooled(op, type_id, result, start..self.pool.len(), offset)
    }

    /// Appends an instruction whose operands are in the pool already. Of two with one result, the first defines it.
    #[inline]
    pub fn push_pooled(&mut self, op: Op, type_id: Id, result: Id, operands: Range<usize>, offset: u32) -> Inst {
        let record = Record::new(Inst(self.records.len() as u32), op, type_id, result, operands, offset);
        self.records.push(record);
        define(&mut self.definitions, result, record.handle);
        record.handle
    }

    /// As [`Self::push_pooled`], for each instruction that `next` finds in the pool.
    #[inline]
    pub fn push_all_pooled(&mut self, mut next: impl FnMut(&[u32]) -> Option<(Op, Id, Id, Range<usize>, u32)>) {
        let (pool, mut records) = (&self.pool[..], std::mem::take(&mut self.records));
        while let Some((op, type_id, result, operands, offset)) = next(pool) {
            let handle = Inst(records.len() as u32);
            records.push(Record::new(handle, op, type_id, result, operands, offset));
            define(&mut self.definitions, result, handle);
        }
        self.records = records;
    }

    /// Appends a copy of an instruction, which shares its operands. The original still defines the result.
    #[inline]
    pub(crate) fn repeat(&mut self, inst: Inst) {
        self.records.push(Record { handle: Inst(self.records.len() as u32), ..self.records[inst.index()] });
    }

    /// Gives an instruction another opcode and other operands.
    pub(crate) fn rewrite(&mut self, inst: Inst, op: Op, operands: &[u32]) {
        let record = &mut self.records[inst.index()];
        (record.op, (record.role, record.row)) = (op, op.role_and_row());
        (record.first_operand, record.operand_count) = (self.pool.len() as u32, operands.len() as u32);
        self.pool.extend_from_slice(operands);
    }

    /// Removes the instructions for which `keep` does not hold. Ids stay, and handles move.
    pub fn retain(&mut self, mut keep: impl FnMut(InstRef<'_>) -> bool) {
        let is_kept: Vec<bool> = self.insts().map(&mut keep).collect();
        let Some(first) = is_kept.iter().position(|&is_kept| !is_kept) else { return };
        self.undefine_from(first);
        let mut length = first;
        for index in (first..self.records.len()).filter(|&index| is_kept[index]) {
            let record = Record { handle: Inst(length as u32), ..self.records[index] };
            self.records[length] = record;
            define(&mut self.definitions, record.result, record.handle);
            length += 1;
        }
        self.records.truncate(length);
    }

    /// Puts the instructions from `first` on before the others.
    pub fn move_to_front(&mut self, first: Inst) {
        self.replace_tail(0, [first.index()..self.len(), 0..first.index()].into_iter());
    }

    /// Keeps the first `kept` instructions, and puts these runs of the later ones after them.
    pub(crate) fn replace_tail(&mut self, kept: usize, runs: impl Iterator<Item = Range<usize>> + Clone) {
        self.undefine_from(kept);
        let moved: usize = runs.clone().map(|run| run.len()).sum();
        if moved == 0 {
            return self.records.truncate(kept);
        }
        let mut records = Vec::with_capacity(kept + moved);
        records.extend_from_slice(&self.records[..kept]);
        runs.for_each(|run| records.extend_from_slice(&self.records[run]));
        for (record, position) in records[kept..].iter_mut().zip(kept as u32..) {
            record.handle = Inst(position);
            define(&mut self.definitions, record.result, record.handle);
        }
        self.records = records;
    }

    /// Forgets what the records from a position on define.
    pub(crate) fn undefine_from(&mut self, position: usize) {
        for record in &self.records[position..] {
            let definition = self.definitions.entry(record.result);
            if *definition == record.handle {
                *definition = Inst::NONE;
            }
        }
    }

    /// The operands, to change in place. Use an [`Editor`](crate::Editor) to change their number.
    pub fn operands_mut(&mut self, inst: Inst) -> &mut [u32] {
        let record = self.records.get(inst.index()).unwrap_or(&MISSING);
        &mut self.pool[record.first_operand as usize..][..record.operand_count as usize]
    }

    /// Sets a type that a reader learns only after the instruction.
    pub fn set_type(&mut self, inst: Inst, type_id: Id) {
        self.records[inst.index()].type_id = type_id;
    }

    #[inline]
    pub fn inst(&self, inst: Inst) -> InstRef<'_> {
        InstRef::new(self, self.records.get(inst.index()).unwrap_or(&MISSING))
    }

    /// The instruction that does not [exist](InstRef::exists).
    #[inline]
    pub fn missing(&self) -> InstRef<'_> {
        InstRef::new(self, &MISSING)
    }

    /// The instruction that defines `id`.
    #[inline]
    pub fn def(&self, id: Id) -> InstRef<'_> {
        self.inst(self.definition(id))
    }

    /// The handle of [`Self::def`], without a look at the instruction.
    #[inline]
    pub fn definition(&self, id: Id) -> Inst {
        *self.definitions.get(id)
    }

    /// Every instruction, in order.
    #[inline]
    pub fn insts(&self) -> impl DoubleEndedIterator<Item = InstRef<'_>> + ExactSizeIterator + Clone {
        self.records.iter().map(move |record| InstRef::new(self, record))
    }

    /// The instructions from one position up to another.
    #[inline]
    pub fn range(
        &self,
        range: Range<Inst>,
    ) -> impl DoubleEndedIterator<Item = InstRef<'_>> + ExactSizeIterator + Clone {
        let records = self.records.get(range.start.index()..range.end.index()).unwrap_or_default();
        records.iter().map(move |record| InstRef::new(self, record))
    }
}
