//! The state that all blocks share: the module so far, and the file's numbers for what is in it.

use rustc_hash::FxHashMap;
use spvdx_model::llvm::bitcode::{Encoding, Foreign, Kept, Span, Step, Stream};
use spvdx_model::llvm::{Tables, Type, Version};
use spvdx_model::{Dialect, Id, Inst, Malformed, Module, Op};

use super::function::{Body, Prototype};
use super::record::{Read, Record};

/// Consecutive ids for things that the file numbers consecutively, so that a forward reference needs no patching.
#[derive(Clone, Copy, Default)]
pub(super) struct Run {
    pub first: u32,
    pub length: u32,
}

impl Run {
    #[inline]
    pub fn get(self, number: u64) -> Option<Id> {
        (number < self.length.into()).then(|| Id(self.first + number as u32))
    }

    /// The position of an id in the run.
    #[inline]
    pub fn position(self, id: Id) -> Option<usize> {
        id.0.checked_sub(self.first).filter(|&position| position < self.length).map(|position| position as usize)
    }
}

/// The numbers of values, or of metadata: the module's, then those of the function being read.
#[derive(Clone, Copy, Default)]
pub(super) struct Numbers {
    pub module: Run,
    pub local: Run,
}

impl Numbers {
    #[inline]
    pub fn get(self, number: u64) -> Option<Id> {
        self.module.get(number).or_else(|| self.local.get(number - u64::from(self.module.length)))
    }
}

/// Things that carry their own numbers, which the writer gives in order.
#[derive(Default)]
pub(super) struct Labelled(FxHashMap<u64, (Id, bool)>);

impl Labelled {
    /// Returns false if the number is taken. The writer's numbers count from `first`.
    pub fn insert(&mut self, record: &mut Record<'_>, number: u64, first: u64, id: Id) -> bool {
        let is_usual = number == first + self.0.len() as u64;
        record.unusual |= !is_usual;
        self.0.insert(number, (id, is_usual)).is_none()
    }

    pub fn get(&self, record: &mut Record<'_>, number: u64) -> Option<Id> {
        let found = self.0.get(&number);
        record.unusual |= !found.is_some_and(|found| found.1);
        found.map(|found| found.0)
    }
}

pub(super) struct Reader<'s> {
    pub stream: &'s Stream,
    pub module: Module,
    pub tables: Tables,
    pub encoding: Encoding,
    /// The operands of the instruction being read.
    pub words: Vec<u32>,
    pub text: Vec<u8>,

    pub type_ids: Run,
    /// For each type read so far, the first that is equal to it.
    pub types: Vec<Id>,
    /// Types by a hash of their contents.
    pub types_by_hash: FxHashMap<u64, Id>,
    /// The entry that says how many types there are.
    pub type_count_entry: Option<usize>,
    /// The types that instructions have and the file does not list.
    pub implied_types: Vec<Inst>,

    pub values: Numbers,
    /// The type of each value read so far.
    pub value_types: Vec<Id>,
    /// Values that were used before they were defined: the number, the type that the use gave it, and where.
    pub awaited: Vec<(u64, Id, u32)>,
    /// The type that the writer would last have announced for constants.
    pub announced_type: Id,
    /// Each `blockaddress`, which holds the number of its block until all functions are read.
    pub block_addresses: Vec<Inst>,

    pub metadata: Numbers,
    pub metadata_count: u32,
    pub kinds: Labelled,
    pub groups: Labelled,
    pub attribute_lists: Vec<Id>,
    pub sections: Vec<Id>,
    pub collectors: Vec<Id>,
    pub comdats: Vec<Id>,

    pub prototypes: Vec<Prototype>,
    pub labels: FxHashMap<Id, Run>,
    pub parameter_count: usize,
    pub body: Body,

    /// The table that holds the names of symbols, and how many bytes the names so far have.
    pub strings: Vec<u8>,
    pub name_bytes: usize,
    pub bundle_tags: Vec<Vec<u8>>,
    /// The model's number for each scope of the file.
    pub scopes: Vec<u32>,
    /// The address space of an `alloca` that gives none.
    pub stack_space: u32,
}

impl<'s> Reader<'s> {
    pub fn new(stream: &'s Stream) -> Self {
        let mut module = Module::new(Dialect::Llvm(Box::default()));
        module.reserve(stream.entries.len(), stream.operands.len());
        Self {
            stream,
            module,
            tables: Tables::default(),
            encoding: Encoding::default(),
            words: Vec::with_capacity(64),
            text: Vec::with_capacity(128),
            type_ids: Run::default(),
            types: Vec::new(),
            types_by_hash: FxHashMap::default(),
            type_count_entry: None,
            implied_types: Vec::new(),
            values: Numbers::default(),
            value_types: Vec::with_capacity(stream.entries.len()),
            awaited: Vec::new(),
            announced_type: Id::NONE,
            block_addresses: Vec::new(),
            metadata: Numbers::default(),
            metadata_count: 0,
            kinds: Labelled::default(),
            groups: Labelled::default(),
            attribute_lists: Vec::new(),
            sections: Vec::new(),
            collectors: Vec::new(),
            comdats: Vec::new(),
            prototypes: Vec::new(),
            labels: FxHashMap::default(),
            parameter_count: 0,
            body: Body::default(),
            strings: Vec::new(),
            name_bytes: 0,
            bundle_tags: Vec::new(),
            scopes: Vec::new(),
            stack_space: 0,
        }
    }

    #[cold]
    pub fn error_at(&self, entry: usize, message: impl Into<String>) -> Box<Malformed> {
        Box::new(Malformed::new(self.stream.entries[entry].offset as usize, message))
    }

    #[cold]
    pub fn unsupported_at(&self, entry: usize, feature: &str) -> Box<Malformed> {
        Box::new(Malformed::unsupported(self.stream.entries[entry].offset as usize, feature))
    }

    #[inline]
    pub fn ty(&self, id: Id) -> Type<'_> {
        Type(self.module.def(id))
    }

    #[inline]
    pub fn is_current(&self) -> bool {
        self.tables.version.is_current()
    }

    /// The version whose numbers are known. Those of current bitcode only ever grow.
    #[inline]
    pub fn known(&self) -> Version {
        if self.is_current() { Version::LATEST } else { Version::DXIL }
    }

    pub fn reserve_ids(&mut self, length: usize) -> Run {
        let first = self.module.bound();
        for _ in 0..length {
            self.module.fresh_id();
        }
        Run { first, length: length as u32 }
    }

    /// Adds an instruction whose operands are `words`.
    #[inline]
    pub fn define(&mut self, record: &Record<'_>, op: Op, type_id: Id, id: Id) -> Inst {
        self.module.push(op, type_id, id, &self.words, record.offset)
    }

    /// Adds something that is no value, with a new id.
    pub fn add(&mut self, record: &Record<'_>, op: Op) -> Id {
        let id = self.module.fresh_id();
        self.define(record, op, Id::NONE, id);
        id
    }

    /// How many records directly in a block have a code that `counts`.
    pub fn count_records(&self, block: usize, counts: impl Fn(u32) -> bool) -> usize {
        let children = self.stream.children(block);
        children.filter(|(_, entry)| matches!(entry.step, Step::Record { code, .. } if counts(code))).count()
    }

    /// Reads each record and each block in a block.
    #[inline]
    pub fn read_children(
        &mut self,
        block: usize,
        mut read_record: impl FnMut(&mut Self, &mut Record<'s>) -> Read<()>,
        mut read_block: impl FnMut(&mut Self, u32, usize) -> Read<()>,
    ) -> Read<()> {
        let stream = self.stream;
        for (index, entry) in stream.children(block) {
            match entry.step {
                Step::Record { code, .. } => {
                    let (rest, offset) = (stream.operands(entry), entry.offset);
                    let mut record = Record {
                        code,
                        rest,
                        index,
                        offset,
                        unusual: false,
                        replaces: 1,
                        is_current: self.is_current(),
                    };
                    self.words.clear();
                    read_record(self, &mut record)?;
                    if record.unusual || record.has_more() {
                        self.keep(index, record.replaces);
                    }
                }
                Step::Enter { block, .. } => read_block(self, block, index)?,
                Step::End | Step::Define(_) => {}
            }
        }
        Ok(())
    }

    /// Reads a block that should have no blocks in it.
    #[inline]
    pub fn read_records(
        &mut self,
        block: usize,
        read_record: impl FnMut(&mut Self, &mut Record<'s>) -> Read<()>,
    ) -> Read<()> {
        self.read_children(block, read_record, |reader, _, inner| {
            reader.keep_foreign_block(inner);
            Ok(())
        })
    }

    pub fn keep(&mut self, entry: usize, replaces: u8) {
        if self.is_current() {
            return;
        }
        let (operands, pool) = (self.stream.operands(&self.stream.entries[entry]), &mut self.encoding.kept_operands);
        let span = Span::new(pool.len(), pool.len() + operands.len());
        pool.extend_from_slice(operands);
        self.encoding.kept.push(Kept { step: entry as u32, replaces, operands: span });
    }

    /// Keeps every record of a block that has been read, when so many were kept before it.
    pub fn keep_all(&mut self, block: usize, kept_before: usize) {
        let known: FxHashMap<_, _> = self.encoding.kept.drain(kept_before..).map(|it| (it.step, it.replaces)).collect();
        for index in self.stream.entries[block].span.range() {
            if matches!(self.stream.entries[index].step, Step::Record { .. }) {
                self.keep(index, known.get(&(index as u32)).copied().unwrap_or(1));
            }
        }
    }

    /// Keeps a block whose records the model does not hold.
    pub fn keep_block(&mut self, block: usize) -> Read<()> {
        self.read_records(block, |_, record| {
            record.ignore();
            Ok(())
        })
    }

    pub fn keep_foreign_block(&mut self, enter: usize) {
        let entry = self.stream.entries[enter];
        if let Step::Enter { block, .. } = entry.step {
            self.encoding.foreign.push((entry.offset as usize, Foreign::Block(block)));
        }
        for index in entry.span.range() {
            if matches!(self.stream.entries[index].step, Step::Record { .. }) {
                self.keep(index, 0);
            }
        }
    }

    pub fn keep_foreign_record(&mut self, block: u32, record: &mut Record<'_>) {
        record.ignore();
        self.encoding.foreign.push((record.offset as usize, Foreign::Record { block, code: record.code }));
    }

    /// Numbers the next value, and returns its id.
    #[inline]
    pub fn next_value(&mut self, type_id: Id) -> Id {
        self.value_types.push(type_id);
        self.values.get(self.value_types.len() as u64 - 1).unwrap_or_default()
    }

    /// The value with that number, defined yet or not. If the record gives it a type, it must have that one.
    #[inline]
    pub fn value(&mut self, record: &Record<'_>, number: u64, stated: Id) -> Read<Id> {
        let id = self.values.get(number).ok_or_else(|| record.error(undefined_value(number)))?;
        match self.value_types.get(number as usize) {
            Some(&actual) if stated.is_some() && stated != actual => {
                return Err(record.error(self.wrong_type(stated, actual)));
            }
            Some(_) => {}
            None => self.awaited.push((number, stated, record.offset)),
        }
        Ok(id)
    }

    /// Takes a type and the number of a value that has it.
    pub fn typed_value(&mut self, record: &mut Record<'_>) -> Read<(Id, Id)> {
        let type_id = self.take_type(record)?;
        let number = record.next()?;
        Ok((self.value(record, number, type_id)?, type_id))
    }

    /// Checks the values that were used early, now that all are defined.
    pub fn settle_awaited(&mut self) -> Read<()> {
        for &(number, stated, offset) in &self.awaited {
            let message = match self.value_types.get(number as usize) {
                None => undefined_value(number),
                Some(&actual) if stated.is_some() && stated != actual => self.wrong_type(stated, actual),
                Some(_) => continue,
            };
            return Err(Box::new(Malformed::new(offset as usize, message)));
        }
        self.awaited.clear();
        Ok(())
    }

    #[cold]
    fn wrong_type(&self, stated: Id, actual: Id) -> String {
        format!("a value of type {} is used as one of type {}", self.ty(actual), self.ty(stated))
    }

    /// Fails if the instructions with those ids nest in a cycle or deeper than `limit`. Those that are `opaque` count
    /// as having nothing in them.
    pub fn limit_nesting(&self, ids: Run, limit: usize, what: &str, opaque: Op) -> Read<()> {
        let mut nesting = Nesting { module: &self.module, ids, opaque, heights: vec![0; ids.length as usize] };
        for id in (ids.first..ids.first + ids.length).map(Id) {
            if nesting.height(id, limit).is_none() {
                let message = format!("{what} contains itself, or nests others more than {limit} deep");
                return Err(Box::new(Malformed::new(self.module.def(id).offset(), message)));
            }
        }
        Ok(())
    }
}

#[cold]
fn undefined_value(number: u64) -> String {
    format!("value number {number} is used and never defined")
}

struct Nesting<'m> {
    module: &'m Module,
    ids: Run,
    opaque: Op,
    /// 0 until it is known.
    heights: Vec<usize>,
}

impl Nesting<'_> {
    /// The height of what `id` names, if that is at most `room`.
    fn height(&mut self, id: Id, room: usize) -> Option<usize> {
        let Some(position) = self.ids.position(id) else { return Some(0) };
        if self.heights[position] == 0 {
            let (inst, inner_room, mut tallest) = (self.module.def(id), room.checked_sub(1)?, Some(0));
            if inst.op() != self.opaque {
                inst.for_each_id(|_, inner| {
                    tallest = tallest.and_then(|tallest| Some(self.height(inner, inner_room)?.max(tallest)));
                });
            }
            self.heights[position] = tallest? + 1;
        }
        Some(self.heights[position]).filter(|&height| height <= room)
    }
}
