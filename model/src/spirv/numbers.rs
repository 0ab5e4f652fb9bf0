//! The types that a literal number can have, and how the text format spells their values.

use std::fmt::{Display, LowerExp, Write};

use super::{FPEncoding, op};
use crate::InstRef;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberType {
    Integer {
        width: u32,
        is_signed: bool,
    },
    Float(FloatFormat),
    /// `Float8UnsignedE8M0EXT`: a biased power of two.
    PowerOfTwo,
    /// `MXInt8EXT`: a signed byte that counts sixty-fourths.
    SixtyFourths,
}

/// A sign, a biased exponent and a fraction, with subnormal numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatFormat {
    pub exponent_bits: u32,
    pub fraction_bits: u32,
    /// The encoding of the largest finite number. Those above it are infinity or NaN.
    pub largest: u64,
}

impl FloatFormat {
    pub const SINGLE: Self = Self::ieee(8, 23);
    pub const DOUBLE: Self = Self::ieee(11, 52);

    const fn ieee(exponent_bits: u32, fraction_bits: u32) -> Self {
        Self { exponent_bits, fraction_bits, largest: (((1 << exponent_bits) - 1) << fraction_bits) - 1 }
    }

    const fn without_infinity(exponent_bits: u32, fraction_bits: u32, nans: u64) -> Self {
        Self { exponent_bits, fraction_bits, largest: (1 << (exponent_bits + fraction_bits)) - 1 - nans }
    }

    pub const fn width(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }

    pub const fn bias(self) -> i64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    pub const fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    /// A magnitude as a significand and the power of two that scales it. Infinity and NaN read as the next power up.
    pub fn unpack(self, bits: u64) -> (u64, i64) {
        let unit = 1 << self.fraction_bits;
        let (biased, fraction) = ((bits & !self.sign_bit()) >> self.fraction_bits, bits & (unit - 1));
        let significand = if biased == 0 { fraction } else { unit | fraction };
        (significand, biased.max(1) as i64 - self.bias() - i64::from(self.fraction_bits))
    }

    fn spell(self, bits: u64, out: &mut String) {
        let magnitude = bits & !self.sign_bit();
        if magnitude != bits {
            out.push('-');
        }
        let (significand, exponent) = self.unpack(bits);
        let is_subnormal = magnitude != 0 && magnitude >> self.fraction_bits == 0;
        // Infinity and NaN, or finite numbers that `spirv-as` reads wrongly in decimal.
        let has_highest_exponent = magnitude >> self.fraction_bits == (1 << self.exponent_bits) - 1;
        // It also reads the subnormal numbers of the 4- and 6-bit formats wrongly in hexadecimal.
        if has_highest_exponent || (is_subnormal && self.width() >= 8) {
            spell_hexadecimal(significand, exponent, out);
        } else if self == Self::DOUBLE {
            spell_decimal(f64::from_bits(magnitude), out);
        } else {
            // Every narrower format's numbers are exact as `f32`, which is how assemblers read them.
            spell_decimal((significand as f64 * power_of_two(exponent)) as f32, out);
        }
    }
}

/// For the exponents of normal `f64` numbers.
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + FloatFormat::DOUBLE.bias()) as u64) << FloatFormat::DOUBLE.fraction_bits)
}

/// The shortest digits that read back as `value`.
fn spell_decimal<F: Copy + Display + LowerExp + Into<f64>>(value: F, out: &mut String) {
    let is_moderate = value.into() == 0.0 || (1e-5..1e16).contains(&value.into());
    let _ = if is_moderate { write!(out, "{value}") } else { write!(out, "{value:e}") };
}

fn spell_hexadecimal(significand: u64, exponent: i64, out: &mut String) {
    let top = significand.ilog2();
    let fraction = significand.checked_shl(u64::BITS - top).unwrap_or(0);
    out.push_str("0x1");
    if fraction != 0 {
        let digits = (u64::BITS - fraction.trailing_zeros()).div_ceil(4);
        let _ = write!(out, ".{:01$x}", fraction >> (u64::BITS - 4 * digits), digits as usize);
    }
    let _ = write!(out, "p{:+}", exponent + i64::from(top));
}

impl NumberType {
    pub const POWER_OF_TWO_BIAS: i64 = 127;

    /// What an `OpTypeInt` or `OpTypeFloat` declares, unless its width or encoding is unknown.
    pub fn declared_by(ty: InstRef<'_>) -> Option<Self> {
        let width = ty.word(0);
        if ty.op() != op::TypeFloat {
            return (ty.op() == op::TypeInt && width != 0).then(|| Self::Integer { width, is_signed: ty.word(1) != 0 });
        }
        Some(Self::Float(match (width, ty.get(1).map(FPEncoding)) {
            (16, None) => FloatFormat::ieee(5, 10),
            (32, None) => FloatFormat::SINGLE,
            (64, None) => FloatFormat::DOUBLE,
            (16, Some(FPEncoding::BFloat16KHR)) => FloatFormat::ieee(8, 7),
            (8, Some(FPEncoding::Float8E5M2EXT)) => FloatFormat::ieee(5, 2),
            (8, Some(FPEncoding::Float8E4M3EXT)) => FloatFormat::without_infinity(4, 3, 1),
            (6, Some(FPEncoding::Float6E2M3EXT)) => FloatFormat::without_infinity(2, 3, 0),
            (6, Some(FPEncoding::Float6E3M2EXT)) => FloatFormat::without_infinity(3, 2, 0),
            (4, Some(FPEncoding::Float4E2M1EXT)) => FloatFormat::without_infinity(2, 1, 0),
            (8, Some(FPEncoding::Float8UnsignedE8M0EXT)) => return Some(Self::PowerOfTwo),
            (8, Some(FPEncoding::MXInt8EXT)) => return Some(Self::SixtyFourths),
            _ => return None,
        }))
    }

    pub const fn width(self) -> u32 {
        match self {
            Self::Integer { width, .. } => width,
            Self::Float(format) => format.width(),
            Self::PowerOfTwo | Self::SixtyFourths => 8,
        }
    }

    /// Appends the literal that assembles to exactly `words`. There is none, and the result is false, for a number
    /// of over 64 bits or one with stray bits beyond its width.
    #[must_use]
    pub fn spell(self, words: &[u32], out: &mut String) -> bool {
        let (bits, signed_bits) = match (self.width(), words) {
            (1..=32, &[word]) => (u64::from(word), i64::from(word as i32)),
            (33..=64, &[low, high]) => {
                let bits = u64::from(high) << 32 | u64::from(low);
                (bits, bits as i64)
            }
            _ => return false,
        };
        let spare = u64::BITS - self.width();
        match self {
            Self::Integer { is_signed: true, .. } if signed_bits << spare >> spare != signed_bits => return false,
            Self::Integer { is_signed: true, .. } => out.push_str(itoa::Buffer::new().format(signed_bits)),
            _ if bits.leading_zeros() < spare => return false,
            Self::Integer { .. } => out.push_str(itoa::Buffer::new().format(bits)),
            Self::Float(format) => format.spell(bits, out),
            // These have no spelling that `spirv-as` reads: a NaN, and -2.
            Self::PowerOfTwo if bits == u64::from(u8::MAX) => return false,
            Self::SixtyFourths if bits as i8 == i8::MIN => return false,
            Self::PowerOfTwo => spell_hexadecimal(1, bits as i64 - Self::POWER_OF_TWO_BIAS, out),
            Self::SixtyFourths => _ = write!(out, "{}", f64::from(bits as i8) / 64.0),
        }
        true
    }
}
