//! Bytes to blocks and records.

use std::num::NonZeroU32;

use spvdx_model::llvm::bitcode::codes::{block, builtin, piece, width};
use spvdx_model::llvm::bitcode::{Abbreviations, CHAR6, Entry, MAGIC, Piece, Span, Step, Stream};
use spvdx_model::{Malformed, limits};

use super::cursor::Cursor;

const WIDEST_CHUNK: u64 = 32;

/// Decodes the blocks of bare bitcode through its module, or through its strings if it names its producer, and
/// says how many bytes they take.
pub fn read_stream(bytes: &[u8], base_offset: usize) -> Result<(Stream, usize), Malformed> {
    if !bytes.starts_with(MAGIC) {
        return Err(Malformed::new(base_offset, "this is not LLVM bitcode, which starts with the bytes 42 43 c0 de"));
    }
    if let Some(second) = module_offsets(bytes).nth(1) {
        return Err(Malformed::unsupported(base_offset + second, "several modules in one file of bitcode"));
    }
    let mut decoder = Decoder {
        cursor: Cursor::new(bytes),
        // What DXC's output takes, so that the vectors seldom grow.
        stream: Stream::with_room(bytes.len() / 6, bytes.len() + bytes.len() / 8),
        abbreviations: Abbreviations::default(),
        open: Vec::new(),
        operand_limit: bytes.len().saturating_mul(limits::BITCODE_EXPANSION).min(u32::MAX as usize),
    };
    decoder.cursor.fixed(MAGIC.len() as u32 * 8);
    loop {
        let offset = base_offset + decoder.cursor.byte_position();
        match decoder.entry(offset as u32) {
            Ok(false) => {}
            Ok(true) => return Ok((decoder.stream, decoder.cursor.byte_position())),
            Err(_) if decoder.cursor.remaining().is_none() => {
                return Err(Malformed::new(base_offset + bytes.len(), CUT_SHORT));
            }
            Err(problem) => return Err(Malformed::new(offset.min(base_offset + bytes.len()), problem)),
        }
    }
}

/// Where the modules start in bitcode that names its producer, found by the lengths of the outermost blocks.
fn module_offsets(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let block_at = |offset: usize| {
        let mut cursor = Cursor::new(bytes.get(offset..)?);
        (cursor.fixed(width::TOP_LEVEL) as u32 == builtin::ENTER).then_some(())?;
        let (block, _) = (cursor.variable(width::BLOCK_ID), cursor.variable(width::ID_WIDTH));
        cursor.align();
        let length = usize::try_from(cursor.fixed(width::BLOCK_LENGTH) * 4).ok()?;
        cursor.remaining()?;
        Some((block, offset, (offset + cursor.byte_position()).checked_add(length)?))
    };
    let first = block_at(MAGIC.len()).filter(|first| first.0 == block::IDENTIFICATION.into());
    // Files that were joined keep their magic numbers.
    let next = move |&(.., end): &(u64, usize, usize)| {
        block_at(end + MAGIC.len() * usize::from(bytes.get(end..)?.starts_with(MAGIC)))
    };
    std::iter::successors(first, next).filter(|it| it.0 == block::MODULE.into()).map(|it| it.1)
}

const CUT_SHORT: &str = "the bitcode ends before its module does";

type Decoded<T> = Result<T, &'static str>;

struct Decoder<'a> {
    cursor: Cursor<'a>,
    stream: Stream,
    abbreviations: Abbreviations,
    /// The entry of each open block, and the byte at which it says it ends.
    open: Vec<(usize, u64)>,
    operand_limit: usize,
}

impl Decoder<'_> {
    /// Decodes one entry, and says whether it was the last.
    #[inline]
    fn entry(&mut self, offset: u32) -> Decoded<bool> {
        let mut is_last = false;
        let (step, span) = match self.cursor.fixed(self.abbreviations.width()) as u32 {
            builtin::ENTER => (self.enter()?, Span::default()),
            _ if self.open.is_empty() => return Err("expected a block of bitcode"),
            builtin::END => {
                is_last = self.end()?;
                (Step::End, Span::default())
            }
            builtin::DEFINE => (Step::Define(self.define()?), Span::default()),
            id => self.record(id)?,
        };
        self.cursor.remaining().ok_or(CUT_SHORT)?;
        if self.cursor.overflowed {
            return Err("a number in the bitcode has more than 64 bits");
        }
        self.stream.entries.push(Entry { step, span, offset });
        Ok(is_last)
    }

    fn enter(&mut self) -> Decoded<Step> {
        let block = u32::try_from(self.cursor.variable(width::BLOCK_ID)).or(Err("a block's id is too large"))?;
        let width @ 1..=WIDEST_CHUNK = self.cursor.variable(width::ID_WIDTH) else {
            return Err("a block's abbreviation ids must be 1 to 32 bits wide");
        };
        self.cursor.align();
        let words = self.cursor.fixed(width::BLOCK_LENGTH);
        self.open.push((self.stream.entries.len(), self.cursor.byte_position() as u64 + words * 4));
        self.abbreviations.enter(block, width as u32);
        Ok(Step::Enter { block, width: width as u32 })
    }

    fn end(&mut self) -> Decoded<bool> {
        let (enter, end) = self.open.pop().unwrap_or_default();
        self.cursor.align();
        if end != self.cursor.byte_position() as u64 {
            return Err("a block of bitcode does not end where its length says");
        }
        self.abbreviations.leave();
        self.stream.entries[enter].span = Span::new(enter + 1, self.stream.entries.len());
        let is = |entry: usize, wanted| matches!(self.stream.entries[entry].step, Step::Enter { block, .. } if block == wanted);
        Ok(self.open.is_empty() && is(enter, if is(0, block::IDENTIFICATION) { block::STRINGS } else { block::MODULE }))
    }

    /// A count of things that each take a bit or more.
    #[inline]
    fn length(&mut self, width: u32) -> Decoded<usize> {
        let length = self.cursor.variable(width);
        let fits = self.cursor.remaining().is_some_and(|bits| length <= bits);
        if fits { Ok(length as usize) } else { Err("a record is longer than the rest of the bitcode") }
    }

    fn define(&mut self) -> Decoded<Span> {
        let start = self.stream.pieces.len();
        for _ in 0..self.length(width::PIECE_COUNT)? {
            let piece = self.piece()?;
            self.stream.pieces.push(piece);
        }
        let scalars = match &self.stream.pieces[start..] {
            [scalars @ .., Piece::Array, Piece::Fixed(1..) | Piece::Variable(1..) | Piece::Char6] => scalars,
            [scalars @ .., Piece::Blob] | scalars => scalars,
        };
        if scalars.is_empty() || scalars.iter().any(|piece| matches!(piece, Piece::Array | Piece::Blob)) {
            return Err("an abbreviation must start with a code, and can have an array or a blob only at its end");
        }
        let span = Span::new(start, self.stream.pieces.len());
        self.abbreviations.define(span).then_some(span).ok_or("a shared abbreviation is for no block")
    }

    fn piece(&mut self) -> Decoded<Piece> {
        if self.cursor.fixed(1) == 1 {
            return Ok(Piece::Literal(self.cursor.variable(width::LITERAL)));
        }
        match self.cursor.fixed(width::PIECE_KIND) {
            piece::ARRAY => Ok(Piece::Array),
            piece::CHAR6 => Ok(Piece::Char6),
            piece::BLOB => Ok(Piece::Blob),
            kind => match (kind, self.cursor.variable(width::PIECE_WIDTH)) {
                (piece::FIXED, width @ 0..=64) => Ok(Piece::Fixed(width as u8)),
                (piece::VARIABLE, width @ (0 | 2..=WIDEST_CHUNK)) => Ok(Piece::Variable(width as u8)),
                _ => Err("an abbreviation has a field of an unknown kind or an impossible width"),
            },
        }
    }

    #[inline]
    fn record(&mut self, id: u32) -> Decoded<(Step, Span)> {
        let start = self.stream.operands.len();
        let code = if id == builtin::UNABBREVIATED {
            let code = self.cursor.variable(width::OPERAND);
            let length = self.length(width::OPERAND)?;
            self.stream.operands.extend((0..length).map(|_| self.cursor.variable(width::OPERAND)));
            code
        } else {
            self.abbreviated(self.abbreviations.get(id).ok_or("a record uses an abbreviation that is not defined")?)?
        };
        if self.stream.operands.len() > self.operand_limit {
            return Err("the bitcode expands to too many operands for its size");
        }
        let code = u32::try_from(code).or(Err("a record's code is too large"))?;
        self.abbreviations.note_record(code, &self.stream.operands[start..]);
        Ok((Step::Record { code, abbreviation: NonZeroU32::new(id) }, Span::new(start, self.stream.operands.len())))
    }

    /// Appends the operands and returns the code.
    #[inline]
    fn abbreviated(&mut self, pieces: Span) -> Decoded<u64> {
        let code = scalar(&mut self.cursor, self.stream.pieces[pieces.start as usize]);
        for index in pieces.range().skip(1) {
            match self.stream.pieces[index] {
                Piece::Array => return self.array(self.stream.pieces[index + 1]).map(|()| code),
                Piece::Blob => {
                    let length = self.length(width::OPERAND)?;
                    self.cursor.align();
                    self.stream.operands.extend((0..length).map(|_| self.cursor.fixed(8)));
                    self.cursor.align();
                }
                piece => self.stream.operands.push(scalar(&mut self.cursor, piece)),
            }
        }
        Ok(code)
    }

    fn array(&mut self, element: Piece) -> Decoded<()> {
        let length = self.length(width::OPERAND)?;
        self.stream.operands.extend((0..length).map(|_| scalar(&mut self.cursor, element)));
        Ok(())
    }
}

#[inline(always)]
fn scalar(cursor: &mut Cursor<'_>, piece: Piece) -> u64 {
    match piece {
        Piece::Literal(number) => number,
        Piece::Fixed(width) => cursor.fixed(width.into()),
        Piece::Variable(width @ 1..) => cursor.variable(width.into()),
        Piece::Char6 => CHAR6[cursor.fixed(width::CHAR6) as usize].into(),
        Piece::Variable(0) | Piece::Array | Piece::Blob => 0,
    }
}
