//! Functions of integers and their bits.

use std::ops::Add;

use spvdx_model::dxil::Opcode as D;
use spvdx_model::llvm::op;

use super::{Site, Val, join};

pub fn clamp<'c>(x: &[Val<'c>], [least, most]: [D; 2]) -> Val<'c> {
    x[0].dx(most, &[x[1]]).dx(least, &[x[2]])
}

pub fn of_three<'c>(x: &[Val<'c>], opcode: D) -> Val<'c> {
    clamp(x, [opcode; 2])
}

pub fn median<'c>(x: &[Val<'c>], [least, most]: [D; 2]) -> Val<'c> {
    clamp(&[x[2], x[0].dx(least, &[x[1]]), x[0].dx(most, &[x[1]])], [least, most])
}

pub fn sign(x: Val<'_>) -> Val<'_> {
    clamp(&[x, x.like(u64::MAX), x.like(1)], [D::IMin, D::IMax])
}

/// The remainder with the divisor's sign.
pub fn modulo<'c>(x: &[Val<'c>]) -> Val<'c> {
    // The result is undefined, and DXIL may not divide by a constant zero.
    if x[1].constant() == Some(0) {
        return x[1];
    }
    let remainder = x[0].binary(op::SRem, x[1]);
    (remainder.ne(0) & (remainder ^ x[1]).is_negative()).select(remainder + x[1], remainder)
}

/// `Countbits` or a `Firstbit…`, which give 32 bits.
pub fn measure(opcode: D, x: Val<'_>) -> Val<'_> {
    x.resize(x.bits().max(32), opcode == D::FirstbitSHi).dx(opcode, &[])
}

/// DXIL counts from the top.
pub fn highest(opcode: D, x: Val<'_>) -> Val<'_> {
    let from_top = measure(opcode, x);
    from_top.eq(u64::MAX).select(from_top, x.code.u32(x.bits().max(32) - 1) - from_top)
}

/// `Ubfe` and `Bfi` cannot take a whole word, nor other widths, so fields are shifts.
pub fn extract_field<'c>(x: &[Val<'c>], is_signed: bool) -> Val<'c> {
    let ([offset, count], width) = ([x[1], x[2]].map(|it| it.resize(x[0].bits(), false)), u64::from(x[0].bits()));
    let unused = count.like(width) - count;
    let at_top = x[0] << ((unused - offset) & (width - 1));
    count.ne(0).select(at_top.binary(if is_signed { op::AShr } else { op::LShr }, unused & (width - 1)), 0)
}

pub fn insert_field<'c>(x: &[Val<'c>]) -> Val<'c> {
    let ([offset, count], width) = ([x[2], x[3]].map(|it| it.resize(x[0].bits(), false)), u64::from(x[0].bits()));
    let ones = count.ne(0).select(count.like(u64::MAX) >> ((count.like(width) - count) & (width - 1)), 0);
    let offset = offset & (width - 1);
    (x[0] & !(ones << offset)) | ((x[1] & ones) << offset)
}

pub fn add_with_carry<'c>(x: &[Val<'c>]) -> [Val<'c>; 2] {
    let sum = x[0] + x[1];
    [sum, sum.lt(x[0]).resize(sum.bits(), false)]
}

pub fn subtract_with_borrow<'c>(x: &[Val<'c>]) -> [Val<'c>; 2] {
    [x[0] - x[1], x[0].lt(x[1]).resize(x[0].bits(), false)]
}

/// The low and the high half. It multiplies halves of words, so that it needs no 64-bit integers.
pub fn multiply_wide<'c>(x: &[Val<'c>], is_signed: bool) -> [Val<'c>; 2] {
    let half = u64::from(x[0].bits() / 2);
    let halves = |word: Val<'c>| [word & ((1 << half) - 1), word >> half];
    let ([a_low, a_high], [b_low, b_high]) = (halves(x[0]), halves(x[1]));
    let [middle, carried] = halves(a_high * b_low + ((a_low * b_low) >> half));
    let high = a_high * b_high + carried + ((a_low * b_high + middle) >> half);
    let excess = |a: Val<'c>, b| a.is_negative().select(b, 0);
    [x[0] * x[1], if is_signed { high - excess(x[0], x[1]) - excess(x[1], x[0]) } else { high }]
}

/// A byte or a half of a word.
pub fn field(word: Val<'_>, index: u32, bits: u32, is_signed: bool) -> Val<'_> {
    let at_top = word << u64::from(32 - (index + 1) * bits);
    at_top.binary(if is_signed { op::AShr } else { op::LShr }, u64::from(32 - bits))
}

/// `signs` say which of the vectors are signed. A third argument is an accumulator, to which it adds with saturation.
pub fn dot<'c>(site: &Site<'c>, signs: [bool; 2]) -> Val<'c> {
    let (code, bits) = (site.code, site.result_bits());
    let is_packed = site[0].len() == 1;
    let product = if is_packed && signs[0] == signs[1] && code.allows(D::Dot4AddI8Packed) {
        let opcode = if signs[0] { D::Dot4AddI8Packed } else { D::Dot4AddU8Packed };
        code.dx(opcode, &[code.u32(0), site[0][0], site[1][0]]).resize(bits, signs[0])
    } else {
        let [left, right] = [0, 1].map(|side| {
            let bytes = || (0..4).map(|index| field(site[side][0], index, 8, signs[side])).collect();
            let lanes: Vec<_> = if is_packed { bytes() } else { site[side].to_vec() };
            lanes.into_iter().map(move |lane| lane.resize(bits, signs[side]))
        });
        join(left.zip(right).map(|(left, right)| left * right), Add::add)
    };
    let Some(&so_far) = site[2].first() else { return product };
    let sum = so_far + product;
    if !signs[0] {
        return sum.lt(product).select(sum.like(u64::MAX), sum);
    }
    let least = 1_u64 << (bits - 1);
    let overflows = ((sum ^ so_far) & (sum ^ product)).is_negative();
    overflows.select(product.is_negative().select(sum.like(least), least - 1), sum)
}

/// As two words, or as one 64-bit number.
pub fn clock<'c>(site: &Site<'c>) -> Vec<Val<'c>> {
    let words @ [low, high] = site.code.dx_members(D::CycleCounterLegacy, &[]);
    if site.result_bits() == 64 { vec![low.resize(64, false) | (high.resize(64, false) << 32)] } else { words.into() }
}
