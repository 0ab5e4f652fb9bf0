//! Bytes that know their place in the file, so that a parser's failure becomes an error with an offset.

use nom::Parser;
use nom::bytes::complete::take;
use nom::number::complete::le_u32;
use spvdx_model::Malformed;
use spvdx_model::dxil::parts::{Field, Record, Records};

pub(super) type Result<T> = std::result::Result<T, Malformed>;

#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub bytes: &'a [u8],
    /// Bytes from the start of the file.
    pub offset: usize,
}

impl<'a> Input<'a> {
    pub fn error(self, message: impl Into<String>) -> Malformed {
        Malformed::new(self.offset, message)
    }

    /// Runs a parser that fails only for want of bytes, and moves past what it took.
    pub fn parse<T>(&mut self, what: &str, mut parser: impl Parser<&'a [u8], Output = T, Error = ()>) -> Result<T> {
        let Ok((rest, value)) = parser.parse(self.bytes) else {
            return Err(self.error(format!("{what} is cut short: only {} bytes are left", self.bytes.len())));
        };
        *self = Self { bytes: rest, offset: self.offset + self.bytes.len() - rest.len() };
        Ok(value)
    }

    pub fn word(&mut self, what: &str) -> Result<u32> {
        self.parse(what, le_u32)
    }

    /// Splits off the next `size` bytes.
    pub fn take(&mut self, what: &str, size: u64) -> Result<Self> {
        let Some((bytes, rest)) = usize::try_from(size).ok().and_then(|size| self.bytes.split_at_checked(size)) else {
            return Err(self.error(format!("{what} takes {size} bytes, but only {} are left", self.bytes.len())));
        };
        let taken = Self { bytes, offset: self.offset };
        *self = Self { bytes: rest, offset: self.offset + bytes.len() };
        Ok(taken)
    }

    /// The next `count` words.
    pub fn words(&mut self, what: &str, count: u64) -> Result<Vec<u32>> {
        let words = self.take(what, count.saturating_mul(4))?.bytes.as_chunks().0;
        Ok(words.iter().map(|&word| u32::from_le_bytes(word)).collect())
    }

    /// What lies `distance` bytes on, as the field at `field_offset` of the file says.
    pub fn follow(self, what: &str, distance: u32, field_offset: usize) -> Result<Self> {
        let Some(bytes) = self.bytes.get(distance as usize..) else {
            let message = format!("the offset of {what} is {distance}, past the end at {}", self.bytes.len());
            return Err(Malformed::new(field_offset, message));
        };
        Ok(Self { bytes, offset: self.offset + distance as usize })
    }

    /// Splits off a word that is a size, and that many bytes.
    pub fn sized(&mut self, what: &str) -> Result<Self> {
        let size = self.word(what)?;
        self.take(what, size.into())
    }

    /// The next record, of the version that takes `size` bytes.
    pub fn record<R: Record>(&mut self, what: &str, size: usize) -> Result<R> {
        Ok(decode(self.take(what, size as u64)?.bytes, R::fields_within(size)).0)
    }

    /// The next `count` records of `stride` bytes each.
    pub fn records<R: Record>(&mut self, what: &str, count: u32, stride: u32) -> Result<Records<R>> {
        if stride == 0 {
            return Err(self.error(format!("{what} has records of 0 bytes")));
        }
        let bytes = self.take(what, u64::from(count) * u64::from(stride))?.bytes;
        let fields = R::fields_within(stride as usize);
        let mut records = Records { stride: stride as usize, ..Records::default() };
        for row in bytes.chunks_exact(records.stride) {
            let (record, unknown) = decode(row, fields);
            records.rows.push(record);
            records.unknown.extend(unknown);
        }
        Ok(records)
    }

    /// Checks that nothing is left.
    pub fn finish(self) -> Result<()> {
        match self.bytes.len() {
            0 => Ok(()),
            left => Err(self.error(format!("{left} bytes follow the end of its content"))),
        }
    }
}

/// A record, and the bytes after its fields.
fn decode<'a, R: Record>(mut bytes: &'a [u8], fields: &[Field]) -> (R, &'a [u8]) {
    let record = R::from_values(fields.iter().map_while(|field| {
        let number;
        (bytes, number) = take::<_, _, ()>(field.bytes)(bytes).ok()?;
        Some(number.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte)))
    }));
    (record, bytes)
}
