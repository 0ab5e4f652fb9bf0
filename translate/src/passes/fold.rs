//! Replaces an instruction whose value is known by that value. Floating-point arithmetic is left to the driver.

use spvdx_model::llvm::{Class, Value, at, int_predicate, op};
use spvdx_model::{Id, InstRef, Op};

use super::body::incoming;
use crate::Result;
use crate::hub::{Emitter, Hub, Step};

/// How far back a chain of insertions is searched.
const CHAIN: usize = 64;
/// No conversion of an integer up to this has to round.
const EXACT_IN_ANY_FLOAT: u64 = 256;

pub fn fold(hub: Hub) -> Result<Hub> {
    debug_assert!(is_first_fold_foreseen(hub.clone()), "`may_be_known` lacks a case of `known_value`");
    hub.map_if(may_be_known, |out, inst| Ok(known_value(out, inst).map_or(Step::Keep, Step::Replace)))
}

fn is_first_fold_foreseen(hub: Hub) -> bool {
    let mut first = None;
    let outcome = hub.map(|out, inst| {
        first = first.or_else(|| known_value(out, inst).map(|_| may_be_known(inst)));
        Ok(Step::Keep)
    });
    outcome.is_err() || first != Some(false)
}

/// False only if [`known_value`] gives nothing while no operand has been replaced.
fn may_be_known(inst: InstRef<'_>) -> bool {
    let (first, second) = (|| Value(inst.arg(0)), || Value(inst.arg(1)));
    let is_built = |whole: Value<'_>| whole.is_constant() || matches!(whole.op(), op::InsertElement | op::InsertValue);
    match inst.op() {
        op::Phi => {
            let mut values = incoming(inst).map(|(value, _)| value).filter(|&value| value != inst.result());
            values.next().is_some_and(|only| values.all(|value| value == only))
        }
        op::Select => first().is_constant() || inst.id(at::Select::if_true) == inst.id(at::Select::if_false),
        op::ExtractElement | op::ExtractValue => is_built(first()),
        op::InsertElement => {
            second().op() == op::ExtractElement && first().op() != op::Undef || Value(inst).ty().lanes() == Some(1)
        }
        op::SIToFP | op::UIToFP => first().is_constant(),
        op::ICmp => first().is_constant() && second().is_constant(),
        op::Trunc | op::ZExt | op::SExt | op::BitCast => first().is_constant() || first().op() == op::BitCast,
        other if Class::of(other) == Class::IntBinary => {
            let is_neutral = |value: Value<'_>| matches!(value.signed_int(), Some(-1..=1));
            is_neutral(first()) || is_neutral(second()) || first().is_constant() && second().is_constant()
        }
        _ => false,
    }
}

fn known_value(out: &mut Emitter, inst: InstRef<'_>) -> Option<Id> {
    let (first, second) = (out.resolve(inst.id(0)), inst.id(1));
    match inst.op() {
        op::Phi => {
            let mut values =
                incoming(inst).map(|(value, _)| out.resolve(value)).filter(|&value| value != inst.result());
            values.next().filter(|&only| values.all(|value| value == only))
        }
        op::Select => {
            match (out.value(first).splat_int(), out.resolve(second), out.resolve(inst.id(at::Select::if_false))) {
                (Some(bit), if_true, if_false) => Some(if bit != 0 { if_true } else { if_false }),
                (None, if_true, if_false) => (if_true == if_false).then_some(if_true),
            }
        }
        op::ExtractElement => part(out, first, out.value(second).int()?),
        op::ExtractValue => inst
            .operands_from(at::ExtractValue::indices)
            .iter()
            .try_fold(first, |whole, &index| part(out, whole, index.into())),
        op::InsertElement => rebuilt_vector(out, inst),
        op::ICmp => {
            comparison(out, inst.word(at::ICmp::predicate), first, second).map(|holds| out.int(1, holds.into()))
        }
        op::SIToFP | op::UIToFP => {
            let (unsigned, signed) = narrow(out.value(first))?;
            let number = if inst.op() == op::SIToFP { signed } else { unsigned.try_into().ok()? };
            (number.unsigned_abs() <= EXACT_IN_ANY_FLOAT).then(|| out.float(inst.type_id(), number as f64))
        }
        op::BitCast if out.value(first).op() == op::BitCast => {
            Some(out.value(first).id(at::BitCast::value)).filter(|&source| out.type_of(source) == inst.type_id())
        }
        op::Trunc | op::ZExt | op::SExt | op::BitCast => {
            let value = out.value(first);
            let bits = if value.op() == op::ConstantFloat { value.wide(0) } else { narrow(value)?.0 };
            let bits = if inst.op() == op::SExt { narrow(value)?.1 as u64 } else { bits };
            let fits = value.ty().bits() <= Some(64) && Value(inst).ty().bits().is_some_and(|width| width <= 64);
            fits.then(|| out.number(inst.type_id(), bits))
        }
        other if Class::of(other) == Class::IntBinary => arithmetic(out, other, first, out.resolve(second)),
        _ => None,
    }
}

/// An integer constant of up to 64 bits, read as unsigned and as signed.
pub fn narrow(value: Value<'_>) -> Option<(u64, i64)> {
    value.int().zip(value.signed_int()).filter(|_| value.ty().int_bits() <= Some(64))
}

/// The result of comparing two integers, if both are constants.
pub fn comparison(out: &Emitter, predicate: u32, left: Id, right: Id) -> Option<bool> {
    compare(predicate, narrow(out.value(left))?, narrow(out.value(right))?)
}

pub fn compare(predicate: u32, (a, signed_a): (u64, i64), (b, signed_b): (u64, i64)) -> Option<bool> {
    Some(match predicate {
        int_predicate::EQ => a == b,
        int_predicate::NE => a != b,
        int_predicate::UGT => a > b,
        int_predicate::UGE => a >= b,
        int_predicate::ULT => a < b,
        int_predicate::ULE => a <= b,
        int_predicate::SGT => signed_a > signed_b,
        int_predicate::SGE => signed_a >= signed_b,
        int_predicate::SLT => signed_a < signed_b,
        int_predicate::SLE => signed_a <= signed_b,
        _ => return None,
    })
}

/// The result of an integer operation, if it is a constant or one of the operands.
pub fn arithmetic(out: &mut Emitter, op: Op, left: Id, right: Id) -> Option<Id> {
    let (type_id, width) = (out.type_of(left), u64::from(out.type_view(left).int_bits()?));
    let ((a, signed_a), (b, signed_b)) = match (op, narrow(out.value(left)), narrow(out.value(right))) {
        (_, Some(a), Some(b)) => (a, b),
        (op::Add | op::Sub | op::Or | op::Xor | op::Shl | op::LShr | op::AShr, _, Some((0, _)))
        | (op::Mul | op::UDiv, _, Some((1, _)))
        | (op::And, _, Some((_, -1))) => return Some(left),
        (op::Add | op::Or | op::Xor, Some((0, _)), _) | (op::Mul, Some((1, _)), _) | (op::And, Some((_, -1)), _) => {
            return Some(right);
        }
        _ => return None,
    };
    let bits = match op {
        op::Add => a.wrapping_add(b),
        op::Sub => a.wrapping_sub(b),
        op::Mul => a.wrapping_mul(b),
        op::UDiv => a.checked_div(b)?,
        op::URem => a.checked_rem(b)?,
        op::SDiv => signed_a.checked_div(signed_b)? as u64,
        op::SRem => signed_a.checked_rem(signed_b)? as u64,
        op::Shl if b < width => a << b,
        op::LShr if b < width => a >> b,
        op::AShr if b < width => (signed_a >> b) as u64,
        op::And => a & b,
        op::Or => a | b,
        op::Xor => a ^ b,
        _ => return None,
    };
    Some(out.number(type_id, bits))
}

/// A component, element or member, where the whole is a constant or was built from its parts.
pub fn part(out: &mut Emitter, mut whole: Id, index: u64) -> Option<Id> {
    let ty = out.type_view(whole);
    let part_type = ty.member(index).filter(|_| Some(index) < ty.length())?.result();
    for _ in 0..CHAIN {
        let value = out.value(whole);
        let (position, is_whole_part) = match value.op() {
            op::Undef => return Some(out.undef(part_type)),
            op::ConstantNull => return Some(out.zero(part_type)),
            op::ConstantAggregate => return Some(value.id(index as usize)),
            op::ConstantData => return value.element_bits(index as usize).map(|bits| out.number(part_type, bits)),
            op::InsertElement => (out.value(value.id(at::InsertElement::index)).int()?, true),
            op::InsertValue => {
                (value.word(at::InsertValue::indices).into(), value.operand_count() == at::InsertValue::indices + 1)
            }
            _ => return None,
        };
        if position == index {
            return is_whole_part.then(|| out.resolve(value.id(at::InsertValue::element)));
        }
        whole = value.id(at::InsertValue::aggregate);
    }
    None
}

/// The vector that a chain of insertions puts together again, each lane in its own place.
fn rebuilt_vector(out: &Emitter, last: InstRef<'_>) -> Option<Id> {
    let (mut link, mut source) = (out.value(last.result()), None);
    for lane in (0..link.ty().lanes()?).rev() {
        let element = out.value(link.id(at::InsertElement::element));
        let is_lane = |index| out.value(index).int() == Some(lane);
        let is_in_place = link.op() == op::InsertElement
            && element.op() == op::ExtractElement
            && is_lane(link.id(at::InsertElement::index))
            && is_lane(element.id(at::ExtractElement::index));
        let from = is_in_place.then(|| out.resolve(element.id(at::ExtractElement::vector)))?;
        if *source.get_or_insert(from) != from {
            return None;
        }
        link = out.value(link.id(at::InsertElement::vector));
    }
    source.filter(|&source| out.type_of(source) == last.type_id())
}
