//! The intrinsics on integers, at any width.

use spvdx_model::llvm::{int_predicate as int, op};
use spvdx_model::spirv::ext::{Glsl, OpenCl};
use spvdx_model::{Id, Op, spirv};

use super::{are_alike, compare_with, in_opencl, math};
use crate::Result;
use crate::hub::Emitter;
use crate::lift::llvm::Lifter;
use crate::lift::llvm::calls::{Expander, Site};

/// Expands a call whose first `count` arguments must be integers of one type.
pub fn checked<'m>(l: &mut Lifter<'m>, site: &Site<'m>, count: usize, expand: Expander) -> Result<Id> {
    if are_alike(site, count, |ty| ty.is_int()) { expand(l, site) } else { Err(site.wrong()) }
}

fn width(out: &Emitter, value: Id) -> u32 {
    out.type_view(value).scalar().bits().unwrap_or(0)
}

/// Whether the extended instructions take integers of that width.
fn is_standard(bits: u32) -> bool {
    matches!(bits, 8 | 16 | 32 | 64)
}

fn is_signed(site: &Site<'_>) -> bool {
    site.name.starts_with('s')
}

fn is_negative(out: &mut Emitter, value: Id) -> Id {
    compare_with(out, int::SLT, value, 0)
}

fn negated(out: &mut Emitter, value: Id) -> Id {
    let zero = out.splat_bits(out.type_of(value), 0);
    out.binary(op::Sub, zero, value)
}

/// The greatest value of a type. The least is one more, once that has wrapped around.
pub fn greatest(out: &mut Emitter, ty: Id, is_signed: bool) -> Id {
    let bits = out.ty(ty).scalar().bits().unwrap_or(0);
    if bits <= u64::BITS {
        return out.splat_bits(ty, u64::MAX.checked_shr(u64::BITS - bits + u32::from(is_signed)).unwrap_or(0));
    }
    let one = out.splat_bits(ty, 1);
    let ones = negated(out, one);
    out.binary_with(op::LShr, ones, is_signed.into())
}

pub fn extreme<'m>(l: &mut Lifter<'m>, site: &Site<'m>) -> Result<Id> {
    Ok(pick(l, site.name, site[0], site[1]))
}

/// `smin`, `smax`, `umin` or `umax`.
pub fn pick(l: &mut Lifter<'_>, name: &str, left: Id, right: Id) -> Id {
    let (predicate, glsl, opencl) = match name {
        "smin" => (int::SLT, Glsl::SMin, OpenCl::s_min),
        "smax" => (int::SGT, Glsl::SMax, OpenCl::s_max),
        "umin" => (int::ULT, Glsl::UMin, OpenCl::u_min),
        _ => (int::UGT, Glsl::UMax, OpenCl::u_max),
    };
    if is_standard(width(&l.out, left)) {
        return math(l, glsl, opencl, &[left, right]);
    }
    let is_left = l.out.compare(predicate, left, right);
    l.out.select(is_left, left, right)
}

pub fn abs<'m>(l: &mut Lifter<'m>, site: &Site<'m>) -> Result<Id> {
    let is_native = is_standard(width(&l.out, site[0]));
    Ok(if is_native { math(l, Glsl::SAbs, OpenCl::s_abs, &[site[0]]) } else { magnitude(&mut l.out, site[0]) })
}

fn magnitude(out: &mut Emitter, value: Id) -> Id {
    let (is_below, opposite) = (is_negative(out, value), negated(out, value));
    out.select(is_below, opposite, value)
}

/// `ctpop`, `ctlz`, `cttz` and `bitreverse`, at the next width that the target has.
pub fn count<'m>(l: &mut Lifter<'m>, site: &Site<'m>) -> Result<Id> {
    let bits = width(&l.out, site[0]);
    if bits > spvdx_model::limits::LITERAL_BITS {
        return Err(l.unsupported(format!("wide integers: llvm.{} on {bits} bits", site.name)));
    }
    Ok(counted(l, site.name, site[0], site.call.argument(1).int() == Some(1)))
}

/// Of a value with more than 64 bits, from its lowest 64 and the rest.
fn counted_in_parts(l: &mut Lifter<'_>, name: &str, value: Id) -> Id {
    let (ty, high_bits) = (l.out.type_of(value), width(&l.out, value) - u64::BITS);
    let parts = [(0, u64::BITS), (u64::BITS, high_bits)].map(|(shift, bits)| {
        let (scalar, lowered) = (l.out.int_type(bits), l.out.binary_with(op::LShr, value, shift.into()));
        let part_type = l.out.shaped_like(ty, scalar);
        let part = l.out.resize(lowered, part_type, false);
        let count = counted(l, name, part, false);
        (part, l.out.resize(count, ty, false))
    });
    let ([(low, of_low), (high, of_high)], out) = (parts, &mut l.out);
    if name == "bitreverse" {
        let raised = out.binary_with(op::Shl, of_low, high_bits.into());
        return out.binary(op::Or, raised, of_high);
    }
    let sum = out.binary(op::Add, of_low, of_high);
    let (first, of_first) = match name {
        "ctlz" => (high, of_high),
        "cttz" => (low, of_low),
        _ => return sum,
    };
    let goes_on = compare_with(out, int::EQ, first, 0);
    out.select(goes_on, sum, of_first)
}

fn counted(l: &mut Lifter<'_>, name: &str, given: Id, zero_is_poison: bool) -> Id {
    let (own_type, bits) = (l.out.type_of(given), width(&l.out, given));
    if bits > u64::BITS {
        return counted_in_parts(l, name, given);
    }
    let wide_bits = if l.is_kernel() && is_standard(bits) { bits } else { bits.next_multiple_of(u32::BITS) };
    let (scalar, spare) = (l.out.int_type(wide_bits), u64::from(wide_bits - bits));
    let ty = l.out.shaped_like(own_type, scalar);
    let value = l.out.resize(given, ty, false);
    let result = match name {
        "ctpop" => l.out.native(spirv::op::BitCount, ty, &[value]),
        "ctlz" if l.is_kernel() => {
            let zeros = in_opencl(&mut l.out, OpenCl::clz, &[value]);
            l.out.binary_with(op::Sub, zeros, spare)
        }
        "ctlz" => {
            let (top, highest) = (l.out.splat_bits(ty, (bits - 1).into()), l.out.glsl(Glsl::FindUMsb, &[value]));
            l.out.binary(op::Sub, top, highest)
        }
        "cttz" => {
            let (lowest, all) = (math(l, Glsl::FindILsb, OpenCl::ctz, &[value]), l.out.splat_bits(ty, bits.into()));
            let is_moot = zero_is_poison || l.is_kernel() && spare == 0;
            if is_moot { lowest } else { pick(l, "umin", lowest, all) }
        }
        _ => {
            let reversed = l.out.native(spirv::op::BitReverse, ty, &[value]);
            l.out.binary_with(op::LShr, reversed, spare)
        }
    };
    l.out.resize(result, own_type, false)
}

pub fn swap_bytes<'m>(l: &mut Lifter<'m>, site: &Site<'m>) -> Result<Id> {
    let (out, mut swapped) = (&mut l.out, None);
    let bits = u64::from(width(out, site[0]));
    for from in (0..bits.min(spvdx_model::limits::LITERAL_BITS.into())).step_by(8) {
        let lowered = out.binary_with(op::LShr, site[0], from);
        let byte = out.binary_with(op::And, lowered, 0xff);
        let raised = out.binary_with(op::Shl, byte, bits.saturating_sub(from + 8));
        swapped = Some(swapped.map_or(raised, |others| out.binary(op::Or, others, raised)));
    }
    swapped.filter(|_| bits % 16 == 0 && bits <= spvdx_model::limits::LITERAL_BITS.into()).ok_or_else(|| site.wrong())
}

pub fn funnel_shift<'m>(l: &mut Lifter<'m>, site: &Site<'m>) -> Result<Id> {
    let (out, bits) = (&mut l.out, u64::from(site.call.argument(0).ty().scalar().bits().unwrap_or(0)));
    let (main, forth, other, back) =
        if site.name == "fshl" { (site[0], op::Shl, site[1], op::LShr) } else { (site[1], op::LShr, site[0], op::Shl) };
    let (kept, filled) = match site.call.argument(2).splat_int().filter(|_| bits <= 64).map(|count| count % bits) {
        Some(0) => return Ok(main),
        None if bits == 1 => return Ok(main),
        Some(count) => (out.binary_with(forth, main, count), out.binary_with(back, other, bits - count)),
        None => {
            let (count, top) = (out.binary_with(op::URem, site[2], bits), out.splat_bits(site.ty, bits - 1));
            // In two steps, since a shift by the whole width is undefined.
            let (rest, once) = (out.binary(op::Sub, top, count), out.binary_with(back, other, 1));
            (out.binary(forth, main, count), out.binary(back, once, rest))
        }
    };
    Ok(out.binary(op::Or, kept, filled))
}

/// -1, 0 or 1.
pub fn order<'m>(l: &mut Lifter<'m>, site: &Site<'m>) -> Result<Id> {
    let predicates = if is_signed(site) { [int::SGT, int::SLT] } else { [int::UGT, int::ULT] };
    let [above, below] = predicates.map(|predicate| {
        let holds = l.out.compare(predicate, site[0], site[1]);
        l.out.resize(holds, site.ty, false)
    });
    Ok(l.out.binary(op::Sub, above, below))
}

/// What an intrinsic such as `sadd.sat` computes with wrapping, and whether that has wrapped.
fn overflowing(out: &mut Emitter, site: &Site<'_>) -> (Id, Id) {
    const OPERATIONS: [(&str, Op); 3] = [("add", op::Add), ("sub", op::Sub), ("mul", op::Mul)];
    let operation = OPERATIONS.iter().find(|row| site.name[1..].starts_with(row.0)).map_or(op::Shl, |row| row.1);
    let (left, right) = (site[0], site[1]);
    let result = out.binary(operation, left, right);
    let has_wrapped = match (operation, is_signed(site)) {
        (op::Add, false) => out.compare(int::ULT, result, left),
        (op::Sub, false) => out.compare(int::ULT, left, right),
        (op::Add | op::Sub, true) => {
            let (fell, is_below) =
                (out.compare(int::SLT, result, left), if operation == op::Add { int::SLT } else { int::SGT });
            let should_fall = compare_with(out, is_below, right, 0);
            out.binary(op::Xor, fell, should_fall)
        }
        (op::Mul, false) => {
            let most = greatest(out, out.type_of(left), false);
            product_exceeds(out, left, right, most)
        }
        (op::Mul, true) => {
            let (signs, ty) = (out.binary(op::Xor, left, right), out.type_of(left));
            let (is_below, most) = (is_negative(out, signs), greatest(out, ty, true));
            let extra = out.resize(is_below, ty, false);
            let (limit, left, right) = (out.binary(op::Add, most, extra), magnitude(out, left), magnitude(out, right));
            product_exceeds(out, left, right, limit)
        }
        (_, is_signed) => {
            let back = out.binary(if is_signed { op::AShr } else { op::LShr }, result, right);
            out.compare(int::NE, back, left)
        }
    };
    (result, has_wrapped)
}

/// By a division, which needs no wider type.
fn product_exceeds(out: &mut Emitter, left: Id, right: Id, limit: Id) -> Id {
    let (has_factor, one) = (compare_with(out, int::NE, right, 0), out.splat_bits(out.type_of(left), 1));
    let divisor = out.select(has_factor, right, one);
    let most = out.binary(op::UDiv, limit, divisor);
    let exceeds = out.compare(int::UGT, left, most);
    out.binary(op::And, has_factor, exceeds)
}

pub fn with_overflow<'m>(l: &mut Lifter<'m>, site: &Site<'m>) -> Result<Id> {
    checked(l, site, 2, |l, site| {
        let (result, has_wrapped) = overflowing(&mut l.out, site);
        Ok(l.out.compose(site.ty, &[result, has_wrapped]))
    })
}

pub fn saturate<'m>(l: &mut Lifter<'m>, site: &Site<'m>) -> Result<Id> {
    let out = &mut l.out;
    let (result, has_wrapped) = overflowing(out, site);
    let most = greatest(out, site.ty, is_signed(site));
    let limit = match site.name {
        "usub.sat" => out.splat_bits(site.ty, 0),
        _ if is_signed(site) => {
            let is_below = is_negative(out, site[0]);
            let extra = out.resize(is_below, site.ty, false);
            out.binary(op::Add, most, extra)
        }
        _ => most,
    };
    Ok(out.select(has_wrapped, limit, result))
}
