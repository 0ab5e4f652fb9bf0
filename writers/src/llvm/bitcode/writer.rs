//! The state that all blocks share: the records so far, and the number of each id.

use rustc_hash::FxHashMap;
use spvdx_model::llvm::bitcode::codes::{block, symbols};
use spvdx_model::llvm::bitcode::{ALIGNMENT_BITS, Step, Stream};
use spvdx_model::llvm::{Tables, Value, Version, op};
use spvdx_model::{Id, IdMap, InstRef, Malformed, Module};

use super::abbreviations::id_width;
use super::order::Order;

/// The things that a file numbers apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Space {
    Type,
    Value,
    Block,
    Metadata,
    Kind,
    Group,
    AttributeList,
    Section,
    Collector,
    Comdat,
}

impl Space {
    fn description(self) -> &'static str {
        match self {
            Self::Type => "a type",
            Self::Value => "a value of its function or of the module",
            Self::Block => "a block of its function",
            Self::Metadata => "metadata that it can use",
            Self::Kind => "a metadata kind",
            Self::Group => "an attribute group",
            Self::AttributeList => "an attribute list",
            Self::Section => "a section",
            Self::Collector => "a garbage collector",
            Self::Comdat => "a comdat",
        }
    }
}

pub(super) struct Writer<'m> {
    pub module: &'m Module,
    pub order: &'m Order,
    pub version: Version,
    /// The table of the symbols' names.
    pub strings: Vec<u8>,
    /// The numbers of bundles' tags and of scopes.
    pub tags: FxHashMap<&'m [u8], u32>,
    pub scopes: FxHashMap<u32, u32>,
    /// The address space of an `alloca` that gives none.
    pub stack_space: u32,
    pub stream: Stream,
    /// The operands of the record being made.
    pub fields: Vec<u64>,
    numbers: IdMap<Option<(Space, u32)>>,
    /// The number of the value that the instruction being written would have.
    pub next_value: u32,
    /// What is being written, which an error is about.
    pub subject: InstRef<'m>,
    /// The first error. Writing goes on after it, so that no caller has to check.
    pub error: Option<Malformed>,
}

impl<'m> Writer<'m> {
    pub fn new(module: &'m Module, order: &'m Order) -> Self {
        let stream = Stream::with_room(module.len() + 64, module.pool().len() * 2);
        let (numbers, subject) = (module.id_map(), module.def(Id::NONE));
        Self {
            module,
            order,
            version: Version::of(module),
            strings: Vec::new(),
            tags: FxHashMap::default(),
            scopes: FxHashMap::default(),
            stack_space: 0,
            stream,
            fields: Vec::with_capacity(128),
            numbers,
            next_value: 0,
            subject,
            error: None,
        }
    }

    /// Notes that the subject cannot be written, with a phrase that follows its name.
    #[cold]
    pub fn fail(&mut self, problem: impl std::fmt::Display) {
        let subject = self.subject;
        self.error
            .get_or_insert_with(|| Malformed::new(subject.offset(), format!("this `{}` {problem}", subject.op())));
    }

    pub fn refuse(&mut self) {
        let version = self.version;
        self.fail(format_args!("cannot be written in {version} bitcode"));
    }

    #[inline]
    pub fn is_current(&self) -> bool {
        self.version.is_current()
    }

    /// Makes what `id` names the subject.
    pub fn visit(&mut self, id: Id) -> InstRef<'m> {
        self.subject = self.module.def(id);
        self.subject
    }

    pub fn enter(&mut self, block: u32) {
        self.stream.push(Step::Enter { block, width: id_width(block) });
    }

    pub fn leave(&mut self) {
        self.stream.push(Step::End);
    }

    /// Writes a block with a record or more for each item, unless there is none.
    pub fn block_of(&mut self, block: u32, items: &[Id], mut write: impl FnMut(&mut Self, InstRef<'m>)) {
        if !items.is_empty() {
            self.enter(block);
            for &id in items {
                let item = self.visit(id);
                write(self, item);
            }
            self.leave();
        }
    }

    /// Ends the record being made.
    pub fn record(&mut self, code: u32) {
        self.stream.push_record(Step::Record { code, abbreviation: None }, &self.fields);
        self.fields.clear();
    }

    /// Numbers `ids` from `first`, and returns the next number.
    pub fn assign(&mut self, space: Space, first: u32, ids: impl IntoIterator<Item = Id>) -> u32 {
        ids.into_iter().fold(first, |number, id| {
            *self.numbers.entry(id) = Some((space, number)).filter(|_| id.is_some());
            number + 1
        })
    }

    pub fn forget(&mut self, id: Id) {
        *self.numbers.entry(id) = None;
    }

    #[inline]
    pub fn number(&mut self, space: Space, id: Id) -> u32 {
        match *self.numbers.get(id) {
            Some((found, number)) if found == space => number,
            _ => self.unnumbered(space),
        }
    }

    #[cold]
    fn unnumbered(&mut self, space: Space) -> u32 {
        self.fail(format_args!("has an operand that is not {}", space.description()));
        0
    }

    pub fn push(&mut self, field: impl Into<u64>) {
        self.fields.push(field.into());
    }

    pub fn push_bytes(&mut self, bytes: &[u8]) {
        self.fields.extend(bytes.iter().map(|&byte| u64::from(byte)));
    }

    pub fn push_counted_bytes(&mut self, bytes: &[u8]) {
        self.push(bytes.len() as u64);
        self.push_bytes(bytes);
    }

    pub fn push_number(&mut self, space: Space, id: Id) {
        let number = self.number(space, id);
        self.push(number);
    }

    /// One more than the number, or 0 for none.
    pub fn push_optional(&mut self, space: Space, id: Id) {
        let number = if id.is_some() { self.number(space, id) + 1 } else { 0 };
        self.push(number);
    }

    pub fn push_type(&mut self, id: Id) {
        self.push_number(Space::Type, id);
    }

    /// The type of a value and then its number.
    pub fn push_typed(&mut self, value: InstRef<'_>) {
        self.push_type(value.type_id());
        self.push_number(Space::Value, value.result());
    }

    /// One more than the logarithm, or 0 for none.
    pub fn alignment(&mut self, bytes: u32) -> u32 {
        if bytes != 0 && !(bytes.is_power_of_two() && bytes.ilog2() <= ALIGNMENT_BITS) {
            self.fail(format_args!("has the alignment {bytes}, which bitcode cannot hold"));
        }
        bytes.checked_ilog2().map_or(0, |power| power + 1)
    }

    pub fn push_alignment(&mut self, bytes: u32) {
        let field = self.alignment(bytes);
        self.push(field);
    }

    /// The symbol table of those that have a name.
    pub fn names(&mut self, ids: impl Iterator<Item = Id>) {
        let tables = Tables::of(self.module);
        let mut named: Vec<Id> = ids.filter(|&id| !tables.name(id).is_empty()).collect();
        named.sort_by_key(|id| (self.order.names.get(id), tables.name(*id)));
        self.block_of(block::SYMBOLS, &named, |writer, inst| {
            let is_label = inst.op() == op::Label;
            writer.push_number(if is_label { Space::Block } else { Space::Value }, inst.result());
            writer.push_bytes(Value(inst).name());
            writer.record(if is_label { symbols::BLOCK } else { symbols::VALUE });
        });
    }
}
