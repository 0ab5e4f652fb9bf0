//! Functions of floating-point scalars. DXIL has few of them for doubles.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

use spvdx_model::dxil::Opcode as D;
use spvdx_model::llvm::op;

use super::Val;

/// The bits of a float's fraction, and the bias of its exponent, in the word that holds its sign.
fn format(bits: u32) -> (u64, u64) {
    match bits {
        16 => (10, 15),
        32 => (23, 127),
        _ => (20, 1023),
    }
}

/// The word that holds a float's sign and exponent.
fn top_word(x: Val<'_>) -> Val<'_> {
    if x.bits() == 64 { x.words()[1] } else { x.as_int() }
}

fn with_top_word<'c>(x: Val<'c>, word: Val<'c>) -> Val<'c> {
    if x.bits() == 64 { x.words()[0].dx(D::MakeDouble, &[word]) } else { word.as_float() }
}

fn sign_bit(word: Val<'_>) -> u64 {
    1 << (word.bits() - 1)
}

/// `magnitude` is not negative.
fn with_sign_of<'c>(magnitude: Val<'c>, x: Val<'c>) -> Val<'c> {
    let word = top_word(x);
    with_top_word(magnitude, top_word(magnitude) | (word & sign_bit(word)))
}

/// An operation of one argument, for doubles too where it can be exact or nearly so.
pub fn unary(opcode: D, x: Val<'_>) -> Val<'_> {
    // DXIL may not give these an infinite constant.
    let is_derivative = matches!(opcode, D::DerivCoarseX | D::DerivCoarseY | D::DerivFineX | D::DerivFineY);
    let needs_finite = is_derivative || matches!(opcode, D::Log | D::Asin | D::Acos);
    if let Some(infinite) = x.float().filter(|it| needs_finite && it.is_infinite()) {
        return x.like(if opcode == D::Log && infinite > 0.0 { infinite } else { f64::NAN });
    }
    // Before Shader Model 6.9 these take no half.
    if x.bits() == 16 && matches!(opcode, D::IsNaN | D::IsInf | D::IsFinite) {
        return x.resize(32, false).dx(opcode, &[]);
    }
    if x.bits() != 64 || !x.is_float() {
        return x.dx(opcode, &[]);
    }
    x.code.precisely(|| match opcode {
        D::FAbs => x.abs(),
        D::IsNaN => x.ne(x),
        D::IsInf => x.abs().eq(f64::INFINITY),
        D::IsFinite => x.abs().lt(f64::INFINITY),
        D::Round_ne => with_sign_of(nearest_whole(x.abs()), x),
        D::Round_z => with_sign_of(whole_below(x.abs()), x),
        D::Round_ni => floor(x),
        D::Round_pi => -floor(-x),
        D::Frc => x - floor(x),
        D::Sqrt => double_root(x),
        D::Rsqrt => x.like(1.0) / double_root(x),
        // Vulkan asks no more precision of a double than of a float.
        _ => x.resize(32, false).dx(opcode, &[]).resize(64, false),
    })
}

/// From 2^52 on every double is whole, so a sum with that rounds to even.
fn nearest_whole(magnitude: Val<'_>) -> Val<'_> {
    const WHOLE: f64 = (1_u64 << 52) as f64;
    magnitude.lt(WHOLE).select(magnitude + WHOLE - WHOLE, magnitude)
}

fn whole_below(magnitude: Val<'_>) -> Val<'_> {
    let nearest = nearest_whole(magnitude);
    nearest.gt(magnitude).select(nearest - 1.0, nearest)
}

fn floor(x: Val<'_>) -> Val<'_> {
    let nearest = unary(D::Round_ne, x);
    nearest.gt(x).select(nearest - 1.0, nearest)
}

/// The root of the significand as a float, improved twice by Heron's method, and half the exponent.
fn double_root(x: Val<'_>) -> Val<'_> {
    let [significand, exponent] = split_exponent(x);
    let scaled = (exponent & 1).eq(0).select(significand, significand * 2.0);
    let estimate = scaled.resize(32, false).dx(D::Sqrt, &[]).resize(64, false);
    let root = (0..2).fold(estimate, |root, _| (root + scaled / root) * 0.5);
    (x.eq(0.0) | x.eq(f64::INFINITY) | x.ne(x)).select(x, scale(&[root, exponent.binary(op::AShr, 1)]))
}

fn exponent_of(x: Val<'_>) -> Val<'_> {
    let (fraction, bias) = format(x.bits());
    ((top_word(x) >> fraction) & (2 * bias + 1)).resize(32, false)
}

/// A significand from 0.5 up to 1, and its 32-bit exponent.
pub fn split_exponent(x: Val<'_>) -> [Val<'_>; 2] {
    let (fraction, bias) = format(x.bits());
    let (mask, shift) = (2 * bias + 1, if x.bits() == 64 { 54 } else { fraction + 1 });
    let is_subnormal = exponent_of(x).eq(0);
    let normal = is_subnormal.select(x * (1_u64 << shift) as f64, x);
    let significand = with_top_word(normal, (top_word(normal) & !(mask << fraction)) | ((bias - 1) << fraction));
    let offset = is_subnormal.select(x.code.u32((bias - 1 + shift) as u32), bias - 1);
    let is_zero = x.eq(0.0);
    [is_zero.select(x, significand), is_zero.select(x.code.u32(0), exponent_of(normal) - offset)]
}

/// `x × 2^exponent`, in three steps, since one power of two cannot span the whole range. The largest step is the last,
/// so that a subnormal result is rounded once.
pub fn scale<'c>(arguments: &[Val<'c>]) -> Val<'c> {
    let (x, (fraction, bias)) = (arguments[0], format(arguments[0].bits()));
    let clamp = |n: Val<'c>| n.dx(D::IMax, &[n.like(1_u64.wrapping_sub(bias))]).dx(D::IMin, &[n.like(bias)]);
    let step = |x: Val<'c>, now: Val<'c>| {
        let word = ((now + bias) << fraction).resize(x.bits().min(32), false);
        let power = if x.bits() == 64 { word.like(0).dx(D::MakeDouble, &[word]) } else { word.as_float() };
        x * power
    };
    let mut exponent = arguments[1];
    if exponent.bits() > 32 {
        let [least, most] = [i32::MIN, i32::MAX].map(|bound| exponent.like(i64::from(bound) as u64));
        exponent = exponent.dx(D::IMax, &[least]).dx(D::IMin, &[most]);
    }
    let exponent = exponent.resize(32, true);
    let last = clamp(exponent);
    let middle = clamp(exponent - last);
    x.code.precisely(|| [clamp(exponent - last - middle), middle, last].into_iter().fold(x, step))
}

/// The fraction and the whole part.
pub fn split_whole(x: Val<'_>) -> [Val<'_>; 2] {
    let whole = unary(D::Round_z, x);
    [whole.eq(x).select(with_sign_of(x.like(0.0), x), x - whole), whole]
}

pub fn sqrt(x: Val<'_>) -> Val<'_> {
    unary(D::Sqrt, x)
}

pub fn exp(x: Val<'_>) -> Val<'_> {
    unary(D::Exp, x * LOG2_E)
}

pub fn log(x: Val<'_>) -> Val<'_> {
    unary(D::Log, x) * LN_2
}

pub fn power<'c>(x: &[Val<'c>]) -> Val<'c> {
    unary(D::Exp, unary(D::Log, x[0]) * x[1])
}

/// The logarithm is of a magnitude, where nothing cancels.
pub fn inverse_sinh(x: Val<'_>) -> Val<'_> {
    x.at_least(32, |x| {
        let magnitude = log(x.abs() + sqrt(x * x + 1.0));
        x.lt(0.0).select(-magnitude, magnitude)
    })
}

pub fn inverse_cosh(x: Val<'_>) -> Val<'_> {
    x.at_least(32, |x| log(x + sqrt(x * x - 1.0)))
}

pub fn inverse_tanh(x: Val<'_>) -> Val<'_> {
    log((x + 1.0) / (x.like(1.0) - x)) * 0.5
}

/// The sign of `y` picks the quadrant even where it is zero, or a subnormal number that is flushed.
pub fn angle<'c>(arguments: &[Val<'c>]) -> Val<'c> {
    let (y, x) = (arguments[0], arguments[1]);
    // Two infinities have no quotient, and lie on a diagonal.
    let ratio = y.eq(x).select(x.like(1.0), y.eq(-x).select(x.like(-1.0), y / x));
    let (near, is_below) = (unary(D::Atan, ratio), has_sign(y));
    let turn = |angle: f64| is_below.select(x.like(-angle), angle);
    (x.eq(0.0) & y.eq(y)).select(turn(FRAC_PI_2), x.lt(0.0).select(near + turn(PI), near))
}

pub fn sign(x: Val<'_>) -> Val<'_> {
    x.gt(0.0).select(x.like(1.0), x.lt(0.0).select(x.like(-1.0), 0.0))
}

pub fn clamp<'c>(x: &[Val<'c>]) -> Val<'c> {
    if [x[1].float(), x[2].float()] == [Some(0.0), Some(1.0)] {
        return x[0].dx(D::Saturate, &[]);
    }
    x[0].dx(D::FMax, &[x[1]]).dx(D::FMin, &[x[2]])
}

pub fn mix<'c>(x: &[Val<'c>]) -> Val<'c> {
    x[0] * (x[2].like(1.0) - x[2]) + x[1] * x[2]
}

pub fn step<'c>(x: &[Val<'c>]) -> Val<'c> {
    x[1].lt(x[0]).select(x[0].like(0.0), 1.0)
}

pub fn smooth_step<'c>(x: &[Val<'c>]) -> Val<'c> {
    let t = ((x[2] - x[0]) / (x[1] - x[0])).dx(D::Saturate, &[]);
    t * t * (t.like(3.0) - t * 2.0)
}

pub fn multiply_add<'c>(x: &[Val<'c>]) -> Val<'c> {
    x[0].dx(if x[0].bits() == 64 { D::Fma } else { D::FMad }, &x[1..])
}

/// `FMad` may round twice. In twice the width the product is exact, and a sum that is not gets an odd last bit, so
/// that narrowing it rounds as the exact sum would.
pub fn fused<'c>(x: &[Val<'c>]) -> Val<'c> {
    let bits = x[0].bits();
    if bits == 64 {
        return multiply_add(x);
    }
    x[0].code.precisely(|| {
        let [left, right, addend] = [x[0], x[1], x[2]].map(|it| it.resize(2 * bits, false));
        let product = left * right;
        let sum = product + addend;
        let kept = sum - product;
        let error = (product - (sum - kept)) + (addend - kept);
        let (is_inexact, low) = (error.abs().gt(0.0), if bits == 32 { sum.words()[0] } else { sum.as_int() });
        let is_too_large = (is_inexact & (has_sign(error) ^ has_sign(sum))).resize(32, false);
        let odd = (low - is_too_large) | is_inexact.resize(32, false);
        if bits == 16 {
            return to_half(odd.as_float(), true);
        }
        let borrow = low.lt(is_too_large).resize(32, false);
        odd.dx(D::MakeDouble, &[top_word(sum) - borrow]).resize(32, false)
    })
}

/// The remainder with the divisor's sign.
pub fn modulo<'c>(x: &[Val<'c>]) -> Val<'c> {
    x[0] - x[1] * unary(D::Round_ni, x[0] / x[1])
}

pub fn is_normal(x: Val<'_>) -> Val<'_> {
    (exponent_of(x) - 1).lt(2 * format(x.bits()).1)
}

pub fn has_sign(x: Val<'_>) -> Val<'_> {
    top_word(x).is_negative()
}

/// The nearest half's bits. `LegacyF32ToF16` rounds toward zero, so it gets a number that a half holds exactly.
fn half_bits(x: Val<'_>) -> Val<'_> {
    const DROPPED: u64 = 13;
    const INFINITY: u64 = 0x7C00;
    /// Its last place is that of a subnormal half.
    const SUBNORMAL_GRID: f64 = 0.5;
    let (magnitude, code) = (x.abs(), x.code);
    let bits = magnitude.as_int();
    let normal = ((bits + ((bits >> DROPPED) & 1) + ((1 << (DROPPED - 1)) - 1)) & (u64::MAX << DROPPED)).as_float();
    let subnormal = code.precisely(|| magnitude + SUBNORMAL_GRID - SUBNORMAL_GRID);
    let rounded = magnitude.lt(half::f16::MIN_POSITIVE.to_f64()).select(subnormal, x.ne(x).select(magnitude, normal));
    let finite = rounded.dx(D::LegacyF32ToF16, &[]);
    rounded.gt(half::f16::MAX.to_f64()).select(finite.like(INFINITY), finite) | ((x.as_int() >> 16) & 0x8000)
}

/// A float or a double as the nearest half, or else rounded toward zero.
pub fn to_half(x: Val<'_>, is_nearest: bool) -> Val<'_> {
    let single = if x.bits() == 64 { rounded_to_odd(x) } else { x };
    let bits = if is_nearest { half_bits(single) } else { single.dx(D::LegacyF32ToF16, &[]) };
    bits.resize(16, false).as_float()
}

/// A double as a float whose last bit is set if it is not exact, so that narrowing it further rounds only once.
fn rounded_to_odd(x: Val<'_>) -> Val<'_> {
    const DROPPED: u64 = (1 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS)) - 1;
    let [low, high] = x.words();
    let odd = ((low | ((low & DROPPED) + DROPPED)) & !DROPPED).dx(D::MakeDouble, &[high]);
    let overflows = odd.abs().gt(f64::from(f32::MAX)) & (exponent_of(x).lt(2 * format(64).1 + 1));
    (odd.resize(32, false).as_int() - overflows.resize(32, false)).as_float()
}

/// What would be a subnormal half becomes zero.
pub fn quantise(x: Val<'_>) -> Val<'_> {
    x.abs()
        .lt(half::f16::MIN_POSITIVE.to_f64())
        .select(with_sign_of(x.like(0.0), x), half_bits(x).dx(D::LegacyF16ToF32, &[]))
}

/// The sum of both absolute derivatives.
pub fn width(x: Val<'_>, [along_x, along_y]: [D; 2]) -> Val<'_> {
    unary(along_x, x).abs() + unary(along_y, x).abs()
}
