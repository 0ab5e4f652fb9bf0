//! A bitstream as blocks, abbreviations and records, with no meaning given to them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::codes::{block, builtin, info};

/// The characters that take six bits, by their code.
pub const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// How an abbreviation spells one number of a record. The first is the record's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    /// It is this, and takes no bits.
    Literal(u64),
    Fixed(u8),
    /// Chunks of this width, whose top bit says that another follows.
    Variable(u8),
    Char6,
    /// All the remaining numbers, each spelled as the next piece says.
    Array,
    /// All the remaining numbers, as aligned bytes.
    Blob,
}

/// A range of operands, pieces or entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// What comes next in a stream, without a record's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Opens a block whose abbreviation ids are `width` bits wide.
    Enter {
        block: u32,
        width: u32,
    },
    End,
    /// Defines an abbreviation, as a span of [`Stream::pieces`].
    Define(Span),
    /// Without an abbreviation id, the writer takes the one that is shortest.
    Record {
        code: u32,
        abbreviation: Option<std::num::NonZeroU32>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub step: Step,
    /// A record's operands. In a stream that was read, also the entries inside a block.
    pub span: Span,
    /// Bytes from the start of the file.
    pub offset: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Stream {
    pub entries: Vec<Entry>,
    pub operands: Vec<u64>,
    pub pieces: Vec<Piece>,
}

impl Stream {
    /// An empty one, with room for the usual abbreviations too.
    pub fn with_room(entries: usize, operands: usize) -> Self {
        let pieces = Vec::with_capacity(128);
        Self { entries: Vec::with_capacity(entries), operands: Vec::with_capacity(operands), pieces }
    }

    /// Appends what is not a record.
    pub fn push(&mut self, step: Step) {
        self.entries.push(Entry { step, span: Span::default(), offset: 0 });
    }

    #[inline]
    pub fn push_record(&mut self, step: Step, operands: &[u64]) {
        let span = Span::new(self.operands.len(), self.operands.len() + operands.len());
        self.operands.extend_from_slice(operands);
        self.entries.push(Entry { step, span, offset: 0 });
    }

    pub fn define(&mut self, pieces: &[Piece]) {
        self.push(Step::Define(Span::new(self.pieces.len(), self.pieces.len() + pieces.len())));
        self.pieces.extend_from_slice(pieces);
    }

    /// The operands of a record.
    #[inline]
    pub fn operands(&self, record: &Entry) -> &[u64] {
        &self.operands[record.span.range()]
    }

    /// The entries directly inside the block that opens at `enter`, with their indices. For a stream that was read.
    #[inline]
    pub fn children(&self, enter: usize) -> impl Iterator<Item = (usize, &Entry)> + Clone {
        let Range { start: mut next, end } = self.entries[enter].span.range();
        std::iter::from_fn(move || {
            let (index, entry) = (next, self.entries[..end].get(next)?);
            next = if matches!(entry.step, Step::Enter { .. }) { entry.span.end as usize + 1 } else { index + 1 };
            Some((index, entry))
        })
    }
}

/// How many a block of DXC's has at most.
const USUAL_ABBREVIATIONS: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
struct Scope {
    block: u32,
    width: u32,
    /// Which list of `shared` the block starts with, and how long that was when it opened.
    shared: (usize, usize),
    /// Where its own abbreviations start.
    own: usize,
}

/// The abbreviations that are in force, for one who goes through a stream in order.
#[derive(Debug)]
pub struct Abbreviations {
    scope: Scope,
    outer: Vec<Scope>,
    own: Vec<Span>,
    /// What the block-info block gave to each kind of block. The first list is for those that got none.
    shared: Vec<Vec<Span>>,
    lists: FxHashMap<u64, usize>,
    /// The list that the block-info block is adding to.
    target: Option<usize>,
}

impl Default for Abbreviations {
    fn default() -> Self {
        let scope = Scope { block: u32::MAX, width: super::codes::width::TOP_LEVEL, ..Scope::default() };
        let (shared, own) = (vec![Vec::new()], Vec::with_capacity(USUAL_ABBREVIATIONS));
        Self { scope, outer: Vec::new(), own, shared, lists: FxHashMap::default(), target: None }
    }
}

impl Abbreviations {
    /// The width of an abbreviation id.
    #[inline]
    pub fn width(&self) -> u32 {
        self.scope.width
    }

    pub fn enter(&mut self, block: u32, width: u32) {
        let list = self.lists.get(&block.into()).copied().unwrap_or(0);
        self.outer.push(self.scope);
        self.scope = Scope { block, width, shared: (list, self.shared[list].len()), own: self.own.len() };
        self.target = None;
    }

    pub fn leave(&mut self) {
        self.own.truncate(self.scope.own);
        self.scope = self.outer.pop().unwrap_or(self.scope);
    }

    /// Returns false in a block-info block that has not yet said which block it describes.
    #[must_use]
    pub fn define(&mut self, pieces: Span) -> bool {
        match self.target {
            _ if self.scope.block != block::INFO => self.own.push(pieces),
            Some(list) => self.shared[list].push(pieces),
            None => return false,
        }
        true
    }

    /// Takes note of a record, which matters in the block-info block.
    #[inline]
    pub fn note_record(&mut self, code: u32, operands: &[u64]) {
        if self.scope.block == block::INFO && code == info::SET_BLOCK {
            self.target = operands.first().map(|&block| {
                *self.lists.entry(block).or_insert_with(|| {
                    self.shared.push(Vec::with_capacity(USUAL_ABBREVIATIONS));
                    self.shared.len() - 1
                })
            });
        }
    }

    /// In the order of their ids.
    #[inline]
    pub fn in_force(&self) -> impl Iterator<Item = Span> {
        let (list, shared) = self.scope.shared;
        self.shared[list][..shared].iter().chain(&self.own[self.scope.own..]).copied()
    }

    #[inline]
    pub fn get(&self, id: u32) -> Option<Span> {
        let (index, (list, shared)) = (id.checked_sub(builtin::FIRST_DEFINED)? as usize, self.scope.shared);
        match index.checked_sub(shared) {
            None => Some(self.shared[list][index]),
            Some(own) => self.own[self.scope.own..].get(own).copied(),
        }
    }
}
