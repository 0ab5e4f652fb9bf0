//! Bytes that know their place in the file, so that a parser's failure becomes an error with an offset.

use nom::Parser;
use nom::number::complete::le_u32;
use spvdx_model::Malformed;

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
}
