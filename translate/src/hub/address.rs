//! Takes a pointer apart into an object and a byte offset, however it was computed.

use spvdx_model::Id;
use spvdx_model::llvm::{Type, Value, at, op};

use super::{DataLayout, Emitter};

/// How many additions, multiplications and shifts of an index are looked through.
const ARITHMETIC_DEPTH: u32 = 6;

/// An integer value, read as signed, times a number of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    pub index: Id,
    pub stride: i64,
}

/// `root + constant + Σ index × stride`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// A global, an `alloca`, a `Resource`, or any other pointer that is not an offset from one.
    pub root: Id,
    pub constant: i64,
    /// In the order of the indices that they came from, outermost first.
    pub terms: Vec<Term>,
}

impl Address {
    /// Each index of a `getelementptr` that is not a constant gives one term.
    pub fn of(mut pointer: Value<'_>, layout: DataLayout) -> Self {
        let mut address = Self { root: Id::NONE, constant: 0, terms: Vec::new() };
        // The steps come innermost first, so the terms are gathered backwards.
        while pointer.op() == op::GetElementPtr {
            let later = address.terms.len();
            address.add_step(pointer, layout);
            address.terms[later..].reverse();
            pointer = pointer.operand(at::GetElementPtr::pointer);
        }
        address.terms.reverse();
        Self { root: pointer.result(), ..address }
    }

    /// The [`Self::root`] alone.
    pub fn root_of(mut pointer: Value<'_>) -> Id {
        while pointer.op() == op::GetElementPtr {
            pointer = pointer.operand(at::GetElementPtr::pointer);
        }
        pointer.result()
    }

    /// Of one `getelementptr`, which may be a constant, from its own pointer.
    pub fn of_step(step: Value<'_>, layout: DataLayout) -> Self {
        let mut address = Self { root: step.id(step.operation().1), constant: 0, terms: Vec::new() };
        address.add_step(step, layout);
        address
    }

    fn add_step(&mut self, step: Value<'_>, layout: DataLayout) {
        let first = step.operation().1;
        let mut ty = Type(step.arg(first + at::GetElementPtr::source_type));
        for (position, id) in step.ids_from(first + at::GetElementPtr::indices).enumerate() {
            let index = Value(step.module().def(id));
            let inner = if position == 0 { ty } else { ty.indexed_by(index).unwrap_or(ty) };
            if position > 0 && ty.is_struct() {
                let offset = layout.member_offsets(ty).get(index.int().unwrap_or(0) as usize).copied();
                self.constant = self.constant.wrapping_add(offset.unwrap_or(0) as i64);
            } else {
                self.add(index, layout.size(inner) as i64, 0);
            }
            ty = inner;
        }
    }

    /// The same address with constant factors and summands taken out of its indices, so that a byte offset such as
    /// `(i << 4) + 8` shows its stride. Only the sum is kept: a term alone may then lie outside its array.
    #[must_use]
    pub fn expanded(&self, module: &spvdx_model::Module) -> Self {
        let mut address = Self { root: self.root, constant: self.constant, terms: Vec::new() };
        self.terms.iter().for_each(|term| address.add(Value(module.def(term.index)), term.stride, ARITHMETIC_DEPTH));
        address
    }

    /// Emits its distance from its root, as an `i32`.
    pub fn offset(&self, out: &mut Emitter) -> Id {
        let (int, constant) = (out.int_type(32), out.u32(self.constant as u32));
        self.terms.iter().fold(constant, |sum, term| {
            let index = out.resize(term.index, int, true);
            let scaled = out.binary_with(op::Mul, index, term.stride as u64);
            out.binary(op::Add, sum, scaled)
        })
    }

    fn add(&mut self, index: Value<'_>, stride: i64, depth: u32) {
        if let Some(constant) = index.signed_int() {
            self.constant = self.constant.wrapping_add(constant.wrapping_mul(stride));
            return;
        }
        let (left, right) = (index.operand(0), index.operand(1));
        let is_sum = |bits: i64| bits >= 0 && known_zero_bits(left, depth) >= 64 - bits.leading_zeros();
        // Narrower arithmetic may wrap well within an object.
        let can_expand = depth > 0 && index.ty().int_bits() >= Some(32);
        match (index.op(), right.signed_int()) {
            (op::Add, _) if can_expand => [left, right].into_iter().for_each(|part| self.add(part, stride, depth - 1)),
            (op::Or, Some(bits)) if can_expand && is_sum(bits) => {
                [left, right].into_iter().for_each(|part| self.add(part, stride, depth - 1));
            }
            (op::Mul, Some(factor)) if can_expand => self.add(left, stride.wrapping_mul(factor), depth - 1),
            (op::Shl, Some(shift @ 0..32)) if can_expand => {
                self.add(left, stride.wrapping_shl(shift as u32), depth - 1)
            }
            _ if stride != 0 => self.terms.push(Term { index: index.result(), stride }),
            _ => {}
        }
    }
}

/// How many of an integer's lowest bits are certainly zero.
pub fn zero_bits(value: Value<'_>) -> u32 {
    known_zero_bits(value, ARITHMETIC_DEPTH)
}

fn known_zero_bits(value: Value<'_>, depth: u32) -> u32 {
    if let Some(bits) = value.int() {
        return bits.trailing_zeros();
    }
    let of = |index| known_zero_bits(value.operand(index), depth - 1);
    match value.op() {
        _ if depth == 0 => 0,
        op::Shl => of(0) + value.operand(1).int().map_or(0, |shift| shift.min(64) as u32),
        op::Mul => of(0) + of(1),
        op::Add | op::Or => of(0).min(of(1)),
        op::And => of(0).max(of(1)),
        _ => 0,
    }
}

/// The type that a `load`, a `store` or an atomic operation moves.
pub fn accessed_type(inst: Value<'_>) -> Type<'_> {
    if inst.op() == op::Load { inst.ty() } else { inst.operand(at::Store::value).ty() }
}
