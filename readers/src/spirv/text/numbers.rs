//! Reads literal numbers. Where a float has more digits than its type, the result is the one `spirv-as` gives.

use spvdx_model::limits;
use spvdx_model::spirv::{FloatFormat, NumberType};

/// Far beyond every format's range, and far from overflowing.
const EXPONENT_LIMIT: i64 = 1 << 40;

fn split_sign(text: &str) -> (bool, &str) {
    match text.strip_prefix('-') {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

fn strip_hex_prefix(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))
}

/// As in C, a leading `0` is for octal.
fn split_radix(text: &str) -> (u32, &str) {
    strip_hex_prefix(text).map_or((if text.starts_with('0') { 8 } else { 10 }, text), |digits| (16, digits))
}

#[inline]
pub fn parse_word(text: &str) -> Option<u32> {
    let (radix, digits) = split_radix(text.strip_prefix('+').unwrap_or(text));
    u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

/// Appends the words of a number, if `text` is one and fits the type.
pub fn parse_number(text: &str, ty: NumberType, words: &mut Vec<u32>) -> Option<()> {
    let bits = match ty {
        NumberType::Integer { width, is_signed } => return parse_integer(text, width, is_signed, words),
        NumberType::Float(format) => parse_float(text, format)?,
        NumberType::PowerOfTwo => {
            let bits = parse_float(text, FloatFormat::DOUBLE)?;
            let exponent = (bits >> FloatFormat::DOUBLE.fraction_bits) as i64 - FloatFormat::DOUBLE.bias();
            u8::try_from(exponent + NumberType::POWER_OF_TWO_BIAS).ok()?.into()
        }
        NumberType::SixtyFourths => {
            let count = f64::from_bits(parse_float(text, FloatFormat::DOUBLE)?) * 64.0;
            (-128.0..=127.0).contains(&count).then_some(count as i8 as u8)?.into()
        }
    };
    words.push(bits as u32);
    words.extend((ty.width() > 32).then_some((bits >> 32) as u32));
    Some(())
}

/// What an error says was expected.
pub fn describe(ty: NumberType) -> String {
    match ty {
        NumberType::Integer { width, .. } if width > limits::LITERAL_BITS => {
            format!("the words of a {width}-bit integer, each as `!number`")
        }
        NumberType::Integer { width, is_signed: true } => format!("a signed integer that fits {width} bits"),
        NumberType::Integer { width, is_signed: false } => format!("an unsigned integer that fits {width} bits"),
        _ => format!("a number in the range of this {}-bit floating-point type", ty.width()),
    }
}

fn parse_integer(text: &str, width: u32, is_signed: bool, words: &mut Vec<u32>) -> Option<()> {
    let (is_negative, magnitude) = split_sign(text);
    let (radix, digits) = split_radix(magnitude);
    if digits.is_empty() || width > limits::LITERAL_BITS || (is_negative && !is_signed) {
        return None;
    }
    let start = words.len();
    words.resize(start + width.div_ceil(32) as usize, 0);
    let number = &mut words[start..];
    for digit in digits.chars() {
        if multiply_add(number, radix, digit.to_digit(radix)?) != 0 {
            return None;
        }
    }
    let spare = width.next_multiple_of(32) - width;
    if number.last()?.leading_zeros() < spare {
        return None;
    }
    let is_negative = is_negative && number.iter().any(|&word| word != 0);
    if is_negative {
        number.iter_mut().for_each(|word| *word = !*word);
        multiply_add(number, 1, 1);
    }
    if is_signed {
        let top = number.last_mut()?;
        let extended = (*top as i32) << spare >> spare;
        *top = extended as u32;
        // Hexadecimal digits give the bits, the sign bit among them.
        let gives_bits = radix == 16 && !is_negative;
        return (gives_bits || (extended < 0) == is_negative).then_some(());
    }
    Some(())
}

/// Returns what is carried out of the highest word.
fn multiply_add(number: &mut [u32], factor: u32, addend: u32) -> u32 {
    number.iter_mut().fold(addend, |carry, word| {
        let wide = u64::from(*word) * u64::from(factor) + u64::from(carry);
        *word = wide as u32;
        (wide >> 32) as u32
    })
}

fn parse_float(text: &str, format: FloatFormat) -> Option<u64> {
    let (is_negative, magnitude) = split_sign(text);
    let bits = match strip_hex_prefix(magnitude) {
        Some(digits) => {
            let infinity = ((1 << format.exponent_bits) - 1) << format.fraction_bits;
            pack(format, parse_hexadecimal(digits)?).unwrap_or(infinity)
        }
        None if !magnitude.starts_with(|c: char| c.is_ascii_digit() || c == '.') => return None,
        None if format == FloatFormat::DOUBLE => magnitude.parse().ok().filter(|x: &f64| x.is_finite())?.to_bits(),
        None => {
            let single = magnitude.parse::<f32>().ok()?.to_bits();
            pack(format, FloatFormat::SINGLE.unpack(single.into())).filter(|&bits| bits <= format.largest)?
        }
    };
    Some(if is_negative { bits | format.sign_bit() } else { bits })
}

/// A significand and the power of two that scales it.
fn parse_hexadecimal(text: &str) -> Option<(u64, i64)> {
    let (digits, power) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let (is_negative, power) = split_sign(power);
    let add_digit = |sum: i64, digit: char| Some((sum * 10 + i64::from(digit.to_digit(10)?)).min(EXPONENT_LIMIT));
    let power = power.chars().try_fold(0, add_digit).filter(|_| !power.is_empty())?;
    let mut exponent = if is_negative { -power } else { power } - 4 * fraction.len() as i64;
    let mut significand = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        match significand.checked_mul(16) {
            Some(shifted) => significand = shifted | digit,
            None => exponent += 4,
        }
    }
    Some((significand, exponent))
}

/// Rounds toward zero. The highest exponent counts as any other, which is how infinity and NaN are written.
fn pack(format: FloatFormat, (significand, exponent): (u64, i64)) -> Option<u64> {
    let Some(top) = significand.checked_ilog2() else { return Some(0) };
    let biased = exponent + i64::from(top) + format.bias();
    if biased >= 1 << format.exponent_bits {
        return None;
    }
    let aligned = significand << significand.leading_zeros() >> (u64::BITS - 1 - format.fraction_bits);
    Some(match biased {
        // The leading one adds the last unit of the exponent.
        1.. => ((biased as u64 - 1) << format.fraction_bits) + aligned,
        _ => aligned >> (1 - biased).min(63),
    })
}
