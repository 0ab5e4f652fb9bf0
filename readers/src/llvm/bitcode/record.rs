//! Takes the operands of one record in order.

use spvdx_model::Malformed;
use spvdx_model::llvm::bitcode::{ALIGNMENT_BITS, CURRENT_ALIGNMENT_BITS};

pub(super) type Read<T> = Result<T, Box<Malformed>>;

const TOO_FEW: &str = "a record has too few operands";

pub(super) struct Record<'s> {
    pub code: u32,
    /// The operands that are not yet taken.
    pub rest: &'s [u64],
    /// The index of its entry.
    pub index: usize,
    pub offset: u32,
    /// Whether the writer would spell the same meaning another way, so that the record must be kept.
    pub unusual: bool,
    /// How many records the writer would give in its place.
    pub replaces: u8,
    /// Whether it is of a version after LLVM 3.7.
    pub is_current: bool,
}

impl<'s> Record<'s> {
    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Box<Malformed> {
        Box::new(Malformed::new(self.offset as usize, message))
    }

    #[cold]
    pub fn unsupported(&self, feature: impl std::fmt::Display) -> Box<Malformed> {
        Box::new(Malformed::unsupported(self.offset as usize, feature))
    }

    /// Marks it as saying nothing that the model holds.
    pub fn ignore(&mut self) {
        (self.unusual, self.replaces) = (true, 0);
    }

    #[inline]
    pub fn has_more(&self) -> bool {
        !self.rest.is_empty()
    }

    #[inline]
    pub fn next(&mut self) -> Read<u64> {
        self.rest.split_off_first().copied().ok_or_else(|| self.error(TOO_FEW))
    }

    pub fn require(&self, operands: usize) -> Read<()> {
        if self.rest.len() < operands { Err(self.error(TOO_FEW)) } else { Ok(()) }
    }

    /// An operand that older writers leave out, or 0.
    pub fn optional(&mut self) -> u64 {
        self.rest.split_off_first().copied().unwrap_or(0)
    }

    pub fn take_rest(&mut self) -> &'s [u64] {
        std::mem::take(&mut self.rest)
    }

    /// The low 32 bits of an operand, which is all that LLVM looks at.
    #[inline]
    pub fn narrow(&mut self, operand: u64) -> u32 {
        self.unusual |= operand > u32::MAX.into();
        operand as u32
    }

    #[inline]
    pub fn word(&mut self) -> Read<u32> {
        self.next().map(|operand| self.narrow(operand))
    }

    #[inline]
    pub fn truth(&mut self, operand: u64) -> bool {
        self.unusual |= operand > 1;
        operand != 0
    }

    #[inline]
    pub fn bool(&mut self) -> Read<bool> {
        self.next().map(|operand| self.truth(operand))
    }

    /// `bits` if the operand is true.
    #[inline]
    pub fn flag(&mut self, bits: u32) -> Read<u32> {
        self.bool().map(|is_set| if is_set { bits } else { 0 })
    }

    /// An enumerant, or what LLVM takes an unknown one for.
    pub fn known_or(&mut self, operand: u64, name: fn(u32) -> Option<&'static str>, fallback: u32) -> u32 {
        let value = u32::try_from(operand).ok().filter(|&value| name(value).is_some());
        self.unusual |= value.is_none();
        value.unwrap_or(fallback)
    }

    /// In bytes, from one more than its logarithm.
    #[inline]
    pub fn alignment_from(&self, operand: u64) -> Read<u32> {
        let most = if self.is_current { CURRENT_ALIGNMENT_BITS } else { ALIGNMENT_BITS };
        if operand > u64::from(most) + 1 {
            return Err(self.error(format!("an alignment is more than 2 to the power of {most}")));
        }
        Ok(1 << (operand as u32).min(ALIGNMENT_BITS + 1) >> 1)
    }

    #[inline]
    pub fn alignment(&mut self) -> Read<u32> {
        self.next().and_then(|operand| self.alignment_from(operand))
    }

    /// Takes `length` operands as bytes, into `text`.
    #[inline]
    pub fn bytes<'t>(&mut self, length: usize, text: &'t mut Vec<u8>) -> Read<&'t [u8]> {
        let operands = self.rest.split_off(..length).ok_or_else(|| self.error("a string runs past its record"))?;
        self.unusual |= operands.iter().fold(0, |all, operand| all | operand) > u8::MAX.into();
        text.clear();
        text.extend(operands.iter().map(|&operand| operand as u8));
        Ok(text)
    }

    #[inline]
    pub fn rest_as_bytes<'t>(&mut self, text: &'t mut Vec<u8>) -> Read<&'t [u8]> {
        self.bytes(self.rest.len(), text)
    }

    /// Bytes that follow their length.
    pub fn counted_bytes<'t>(&mut self, text: &'t mut Vec<u8>) -> Read<&'t [u8]> {
        let length = self.word()?;
        self.bytes(length as usize, text)
    }

    /// Bytes up to a zero.
    pub fn terminated_bytes<'t>(&mut self, text: &'t mut Vec<u8>) -> Read<&'t [u8]> {
        let bytes = self.bytes(self.rest.iter().take_while(|&&operand| operand != 0).count(), text)?;
        self.next().map(|_| bytes)
    }
}
