//! Collects the sections of `RDAT`. Equal strings, arrays and bytes are stored once, at the place of the first.

use rustc_hash::FxHashMap;

use crate::dxil::parts::{RUNTIME_TABLES, RuntimeData, Section, SectionContent, SectionKind};

/// Runs of items, with the place of each.
#[derive(Default)]
struct Pool<T> {
    items: Vec<T>,
    places: FxHashMap<Vec<T>, u32>,
}

impl<T: Copy + Eq + std::hash::Hash> Pool<T> {
    fn add(&mut self, run: Vec<T>) -> u32 {
        *self.places.entry(run).or_insert_with_key(|run| {
            self.items.extend(run);
            (self.items.len() - run.len()) as u32
        })
    }
}

#[derive(Default)]
struct Table {
    stride: usize,
    words: Pool<u32>,
}

#[derive(Default)]
pub(super) struct RuntimeBuilder {
    strings: Pool<u8>,
    arrays: Pool<u32>,
    bytes: Pool<u8>,
    tables: FxHashMap<SectionKind, Table>,
}

impl RuntimeBuilder {
    pub fn new() -> Self {
        let mut builder = Self::default();
        builder.string("");
        builder
    }

    pub fn string(&mut self, text: impl AsRef<[u8]>) -> u32 {
        self.strings.add([text.as_ref(), &[0]].concat())
    }

    pub fn array(&mut self, items: &[u32]) -> u32 {
        self.arrays.add([&[items.len() as u32], items].concat())
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> u32 {
        self.bytes.add(bytes.to_vec())
    }

    /// Adds a record with these first fields, unless the table has it, and gives its index.
    pub fn record(&mut self, kind: SectionKind, values: &[u32]) -> u32 {
        self.stored_record(kind, kind.schema().map_or_else(|| values.to_vec(), |schema| schema.record(values)))
    }

    /// Adds a record of an older version, given its words.
    pub fn stored_record(&mut self, kind: SectionKind, words: Vec<u32>) -> u32 {
        let table = self.tables.entry(kind).or_default();
        table.stride = words.len();
        table.words.add(words) / table.stride as u32
    }

    pub fn finish(mut self) -> RuntimeData {
        let padded = |kind, mut bytes: Vec<u8>| {
            bytes.resize(bytes.len().next_multiple_of(4), 0);
            Section { kind, content: SectionContent::Bytes(bytes) }
        };
        let tables = RUNTIME_TABLES.iter().filter_map(|schema| {
            let Table { stride, words } = self.tables.remove(&schema.kind)?;
            Some(Section { kind: schema.kind, content: SectionContent::Table { stride, words: words.items } })
        });
        let (first, rest): (Vec<_>, Vec<_>) =
            tables.partition(|table| matches!(table.kind, SectionKind::RESOURCES | SectionKind::FUNCTIONS));
        let pools = [
            Section { kind: SectionKind::INDICES, content: SectionContent::Indices(self.arrays.items) },
            padded(SectionKind::BYTES, self.bytes.items),
        ];
        let sections =
            [padded(SectionKind::STRINGS, self.strings.items)].into_iter().chain(first).chain(pools).chain(rest);
        RuntimeData {
            version: RuntimeData::VERSION,
            sections: sections.filter(|section| section.bytes() != 0).collect(),
        }
    }
}
