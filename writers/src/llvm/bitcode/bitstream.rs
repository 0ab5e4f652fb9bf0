//! Blocks and records to bytes.

use std::io;

use bitstream_io::{BitWrite, BitWriter, LittleEndian};
use spvdx_model::Malformed;
use spvdx_model::llvm::bitcode::codes::{builtin, piece, width};
use spvdx_model::llvm::bitcode::{Abbreviations, CHAR6, Entry, MAGIC, Piece, Step, Stream};

/// Encodes a stream as bare bitcode.
pub fn write_stream(stream: &Stream) -> Result<Vec<u8>, Malformed> {
    let bits = BitWriter::endian(MAGIC.to_vec(), LittleEndian);
    let mut encoder = Encoder { stream, bits, abbreviations: Abbreviations::default(), open: Vec::new() };
    for entry in &stream.entries {
        encoder.entry(entry).map_err(|error| Malformed::new(entry.offset as usize, error.to_string()))?;
    }
    Ok(encoder.bits.into_writer())
}

struct Encoder<'s> {
    stream: &'s Stream,
    bits: BitWriter<Vec<u8>, LittleEndian>,
    abbreviations: Abbreviations,
    /// The byte at which the contents of each open block start, just after its length.
    open: Vec<usize>,
}

impl<'s> Encoder<'s> {
    fn entry(&mut self, entry: &Entry) -> io::Result<()> {
        match entry.step {
            Step::Enter { block, width } => {
                self.id(builtin::ENTER)?;
                self.variable(width::BLOCK_ID, block.into())?;
                self.variable(width::ID_WIDTH, width.into())?;
                let start = self.align()?.len() + size_of::<u32>();
                self.align()?.resize(start, 0);
                self.open.push(start);
                self.abbreviations.enter(block, width);
            }
            Step::End => {
                self.id(builtin::END)?;
                let start = self.open.pop().ok_or_else(|| io::Error::other("a block ends that never began"))?;
                let bytes = self.align()?;
                let words = u32::try_from((bytes.len() - start) / 4).map_err(io::Error::other)?;
                bytes[start - size_of::<u32>()..start].copy_from_slice(&words.to_le_bytes());
                self.abbreviations.leave();
            }
            Step::Define(pieces) => {
                self.id(builtin::DEFINE)?;
                self.variable(width::PIECE_COUNT, pieces.range().len() as u64)?;
                self.stream.pieces[pieces.range()].iter().try_for_each(|&piece| self.piece(piece))?;
                if !self.abbreviations.define(pieces) {
                    return Err(io::Error::other("a shared abbreviation is for no block"));
                }
            }
            Step::Record { code, abbreviation } => {
                let operands = self.stream.operands(entry);
                let id = abbreviation.map_or_else(|| self.shortest(code, operands), u32::from);
                self.record(id, code, operands)?;
                self.abbreviations.note_record(code, operands);
            }
        }
        Ok(())
    }

    fn id(&mut self, id: u32) -> io::Result<()> {
        self.bits.write_var(self.abbreviations.width(), id)
    }

    fn variable(&mut self, width: u32, mut number: u64) -> io::Result<()> {
        let more = 1 << (width - 1);
        while number >= more {
            self.bits.write_var(width, number & (more - 1) | more)?;
            number >>= width - 1;
        }
        self.bits.write_var(width, number)
    }

    /// Pads to a multiple of 32 bits, and returns the bytes so far.
    fn align(&mut self) -> io::Result<&mut Vec<u8>> {
        let bytes = self.bits.aligned_writer()?;
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        Ok(bytes)
    }

    fn piece(&mut self, piece: Piece) -> io::Result<()> {
        self.bits.write_bit(matches!(piece, Piece::Literal(_)))?;
        let (kind, bits) = match piece {
            Piece::Literal(number) => return self.variable(width::LITERAL, number),
            Piece::Fixed(bits) => (piece::FIXED, Some(bits)),
            Piece::Variable(bits) => (piece::VARIABLE, Some(bits)),
            Piece::Array => (piece::ARRAY, None),
            Piece::Char6 => (piece::CHAR6, None),
            Piece::Blob => (piece::BLOB, None),
        };
        self.bits.write_var(width::PIECE_KIND, kind)?;
        bits.map_or(Ok(()), |bits| self.variable(width::PIECE_WIDTH, bits.into()))
    }

    /// The abbreviation that spells the record in the fewest bits.
    fn shortest(&self, code: u32, operands: &[u64]) -> u32 {
        let ids = (builtin::UNABBREVIATED..).map_while(|id| Some((id, self.pieces(id)?)));
        let lengths = ids.filter_map(|(id, pieces)| Some((length(pieces, code, operands)?, id)));
        lengths.min().map_or(builtin::UNABBREVIATED, |(_, id)| id)
    }

    fn pieces(&self, id: u32) -> Option<&'s [Piece]> {
        const OPERAND: Piece = Piece::Variable(width::OPERAND as u8);
        if id == builtin::UNABBREVIATED {
            return Some(&[OPERAND, Piece::Array, OPERAND]);
        }
        self.abbreviations.get(id).map(|span| &self.stream.pieces[span.range()])
    }

    fn record(&mut self, id: u32, code: u32, operands: &[u64]) -> io::Result<()> {
        let pieces = self.pieces(id).filter(|pieces| length(pieces, code, operands).is_some());
        let pieces = pieces.ok_or_else(|| io::Error::other("a record does not fit its abbreviation"))?;
        let (scalars, element) = split(pieces);
        self.id(id)?;
        let mut numbers = [code.into()].into_iter().chain(operands.iter().copied());
        scalars.iter().zip(&mut numbers).try_for_each(|(&piece, number)| self.scalar(piece, number))?;
        let Some(element) = element else { return Ok(()) };
        self.variable(width::OPERAND, (operands.len() + 1 - scalars.len()) as u64)?;
        if element == Piece::Blob {
            self.align()?.extend(numbers.map(|byte| byte as u8));
            return self.align().map(drop);
        }
        numbers.try_for_each(|number| self.scalar(element, number))
    }

    fn scalar(&mut self, piece: Piece, number: u64) -> io::Result<()> {
        match piece {
            Piece::Fixed(bits @ 1..) => self.bits.write_var(bits.into(), number),
            Piece::Variable(bits @ 1..) => self.variable(bits.into(), number),
            Piece::Char6 => self.bits.write_var(width::CHAR6, char6(number).unwrap_or_default()),
            _ => Ok(()),
        }
    }
}

fn char6(number: u64) -> Option<u32> {
    CHAR6.iter().position(|&letter| u64::from(letter) == number).map(|code| code as u32)
}

/// The pieces that spell one number each, and the one that spells all the rest.
fn split(pieces: &[Piece]) -> (&[Piece], Option<Piece>) {
    match pieces {
        [scalars @ .., Piece::Array, element] | [scalars @ .., element @ Piece::Blob] => (scalars, Some(*element)),
        scalars => (scalars, None),
    }
}

/// About how many bits a record takes with that abbreviation, if it fits.
fn length(pieces: &[Piece], code: u32, operands: &[u64]) -> Option<u64> {
    let (scalars, element) = split(pieces);
    let mut numbers = [code.into()].into_iter().chain(operands.iter().copied());
    let head: Option<u64> = scalars.iter().map(|&piece| scalar_length(piece, numbers.next()?)).sum();
    let head = head? + element.map_or(0, |_| width::OPERAND.into());
    numbers.try_fold(head, |total, number| Some(total + scalar_length(element?, number)?))
}

fn scalar_length(piece: Piece, number: u64) -> Option<u64> {
    let significant = u64::from(u64::BITS - number.leading_zeros());
    match piece {
        Piece::Literal(literal) => (literal == number).then_some(0),
        Piece::Variable(bits @ 2..) => Some(significant.max(1).div_ceil(u64::from(bits) - 1) * u64::from(bits)),
        Piece::Fixed(bits) | Piece::Variable(bits @ 0) => Some(bits.into()).filter(|&bits| significant <= bits),
        Piece::Char6 => char6(number).map(|_| width::CHAR6.into()),
        Piece::Blob => (significant <= 8).then_some(8),
        Piece::Array | Piece::Variable(1) => None,
    }
}
