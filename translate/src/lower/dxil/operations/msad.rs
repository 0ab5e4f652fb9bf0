//! Finds `Msad` again in the arithmetic that SPIR-V spells it with.
//!
//! That adds one term for each byte, the lowest first: `reference == 0 ? reference : abs(reference - source)`. A
//! constant reference has lost its tests, and the terms of its zeros.

use spvdx_model::Id;
use spvdx_model::dxil::Opcode;
use spvdx_model::llvm::{Value, at, int_predicate, op};
use spvdx_model::spirv::ext::Glsl;

use crate::Result;
use crate::hub::Operation;
use crate::lower::dxil::Lowering;

const BYTES: u32 = 4;

/// The reference or the source, as far as the terms have shown it.
#[derive(Clone, Copy, Default)]
struct Word<'h> {
    value: Option<Value<'h>>,
    /// The bytes of a constant one.
    constant: Option<u32>,
}

/// The word that a value is one byte of, and which.
fn as_byte(byte: Value<'_>) -> Option<(Value<'_>, u32)> {
    let masked = (byte.op() == op::And && byte.operand(1).int() == Some(0xFF)).then(|| byte.operand(0))?;
    Some(match masked.operand(1).int().filter(|_| masked.op() == op::LShr) {
        Some(shift @ (8 | 16 | 24)) => (masked.operand(0), shift as u32 / 8),
        _ => (masked, 0),
    })
}

impl<'h> Word<'h> {
    /// None unless `byte` can be this word's byte at `index`.
    fn with(self, byte: Value<'h>, index: u32) -> Option<Self> {
        if let Some(bits) = byte.int() {
            let constant = self.constant.unwrap_or(0) | u32::from(u8::try_from(bits).ok()?) << (8 * index);
            return self.value.is_none().then_some(Self { constant: Some(constant), ..self });
        }
        let (value, _) = as_byte(byte).filter(|found| found.1 == index && self.constant.is_none())?;
        self.value.is_none_or(|known| known.result() == value.result()).then_some(Self { value: Some(value), ..self })
    }
}

/// The bytes of the reference and of the source in a term.
fn as_term(term: Value<'_>) -> Option<[Value<'_>; 2]> {
    let distance = if term.op() == op::Select { term.operand(at::Select::if_false) } else { term };
    let difference = Some(Operation::argument(*distance, 0))
        .filter(|it| Operation::of(*distance) == Some(Operation::glsl(Glsl::SAbs)) && it.op() == op::Sub)?;
    let (reference, test) = (difference.operand(0), term.operand(0));
    let is_masked = match term.op() {
        op::Select => {
            (test.op(), test.word(at::ICmp::predicate)) == (op::ICmp, int_predicate::EQ)
                && [test.id(0), term.id(at::Select::if_true)] == [reference.result(); 2]
                && test.operand(1).is_zero()
        }
        _ => reference.int().is_some_and(|bits| bits != 0),
    };
    is_masked.then(|| [reference, difference.operand(1)])
}

/// The reference, the source, and what the terms are added to unless that is zero.
fn recognise(last: Value<'_>) -> Option<([Word<'_>; 2], Option<Value<'_>>)> {
    let (mut words, mut rest, mut next, mut count) = ([Word::default(); 2], Some(last), BYTES, 0);
    while let Some(sum) = rest {
        let (before, term) = if sum.op() == op::Add { (Some(sum.operand(0)), sum.operand(1)) } else { (None, sum) };
        let Some([reference, source]) = as_term(term) else { break };
        let Some((_, index)) = as_byte(reference).or(as_byte(source)).filter(|found| found.1 < next) else { break };
        let Some(known) = words[0].with(reference, index).zip(words[1].with(source, index)) else { break };
        (words, rest, next, count) = (known.into(), before, index, count + 1);
    }
    (count == BYTES || words[0].constant.is_some()).then_some((words, rest))
}

/// None if an addition does not end such a sum. Other shaders are left alone, since the operation needs a feature.
pub fn find<'h>(l: &mut Lowering<'h>, sum: Value<'h>) -> Result<Option<Id>> {
    let is_wanted = l.description.program_notes.has_msad && sum.ty().int_bits() == Some(32);
    let Some(([reference, source], start)) = is_wanted.then(|| recognise(sum)).flatten() else { return Ok(None) };
    let lower = |word: Word<'h>| match word.value {
        Some(value) => l.scalar(value),
        None => Ok(l.out.u32(word.constant.unwrap_or(0))),
    };
    let arguments = [reference, source, Word::default()].into_iter().map(lower).collect::<Result<Vec<_>>>()?;
    let distance = l.call_on(Opcode::Msad, &arguments)?;
    // The operation's own addition may saturate, and this one may have been the source's.
    let Some(start) = start else { return Ok(Some(distance)) };
    let start = l.scalar(start)?;
    Ok(Some(l.sum(start, distance)))
}
