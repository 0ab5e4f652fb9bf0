//! `RDAT`: the reflection of a library, as tables whose records refer to shared strings, arrays and bytes.

use super::record::string_at;
use super::runtime_tables::{SectionKind, TableSchema};

/// A reference to nothing.
pub const NULL_REFERENCE: u32 = u32::MAX;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SectionContent {
    /// The strings, the raw bytes, or a section of an unknown kind.
    Bytes(Vec<u8>),
    /// Arrays, each a count and then its items.
    Indices(Vec<u32>),
    /// Records of `stride` words each, which is never 0. The kind's [`TableSchema`] names their fields.
    Table { stride: usize, words: Vec<u32> },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    pub kind: SectionKind,
    pub content: SectionContent,
}

impl Section {
    /// The kind and the size.
    pub const HEADER_BYTES: usize = 8;
    /// The count and the stride.
    pub const TABLE_HEADER_BYTES: usize = 8;

    /// The size of the content.
    pub fn bytes(&self) -> usize {
        match &self.content {
            SectionContent::Bytes(bytes) => bytes.len(),
            SectionContent::Indices(words) => 4 * words.len(),
            SectionContent::Table { words, .. } => Self::TABLE_HEADER_BYTES + 4 * words.len(),
        }
    }

    pub fn schema(&self) -> Option<&'static TableSchema> {
        self.kind.schema()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuntimeData {
    pub version: u32,
    pub sections: Vec<Section>,
}

/// The sections of a [`RuntimeData`] that records refer to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pools<'a> {
    strings: &'a [u8],
    indices: &'a [u32],
    bytes: &'a [u8],
}

impl RuntimeData {
    pub const VERSION: u32 = 0x10;

    /// Bytes from the start of the part to each section's header.
    pub fn section_offsets(&self) -> impl Iterator<Item = usize> {
        let first = 8 + 4 * self.sections.len();
        self.sections
            .iter()
            .scan(first, |next, section| Some(std::mem::replace(next, *next + Section::HEADER_BYTES + section.bytes())))
    }

    fn content(&self, kind: SectionKind) -> Option<&SectionContent> {
        self.sections.iter().find(|section| section.kind == kind).map(|section| &section.content)
    }

    /// The records of a table.
    pub fn records(&self, kind: SectionKind) -> impl Iterator<Item = &[u32]> {
        match self.content(kind) {
            Some(SectionContent::Table { stride, words }) => words.chunks_exact(*stride),
            _ => [].chunks_exact(1),
        }
    }

    pub fn pools(&self) -> Pools<'_> {
        let bytes = |kind| if let Some(SectionContent::Bytes(bytes)) = self.content(kind) { &bytes[..] } else { &[] };
        let indices = match self.content(SectionKind::INDICES) {
            Some(SectionContent::Indices(indices)) => &indices[..],
            _ => &[],
        };
        Pools { strings: bytes(SectionKind::STRINGS), indices, bytes: bytes(SectionKind::BYTES) }
    }
}

impl<'a> Pools<'a> {
    pub fn string(&self, offset: u32) -> Option<&'a [u8]> {
        string_at(self.strings, offset as usize)
    }

    /// At most `limit` bytes of a string, which need not end.
    pub fn string_start(&self, offset: u32, limit: usize) -> Option<&'a [u8]> {
        let rest = self.strings.get(offset as usize..)?;
        rest[..limit.min(rest.len())].split(|&byte| byte == 0).next()
    }

    /// A null reference is an empty array.
    pub fn array(&self, at: u32) -> Option<&'a [u32]> {
        if at == NULL_REFERENCE {
            return Some(&[]);
        }
        let (&count, items) = self.indices.get(at as usize..)?.split_first()?;
        items.get(..count as usize)
    }

    pub fn bytes(&self, offset: u32, size: u32) -> Option<&'a [u8]> {
        self.bytes.get(offset as usize..)?.get(..size as usize)
    }
}
