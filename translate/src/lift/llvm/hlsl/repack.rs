//! Moves each access to a structured buffer or to push constants from where clang counts it to where Direct3D has it.
//!
//! clang 22 gives a vector of three the size of four, and aligns no member of a struct. Its code is consistent with
//! that, so every byte that it counts is either one byte of the buffer, or padding that the buffer does not have.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spvdx_model::llvm::{Value, at, int_predicate, op};
use spvdx_model::{Id, InstRef, limits};

use super::accesses::moved;
use super::layouts::Part;
use crate::hub::{Address, Emitter, Hub, Step, Term};
use crate::{Failure, Result};

/// `elements` has, by global, the type that each such buffer is an array of.
pub fn repack(hub: Hub, elements: &FxHashMap<Id, Rc<Part>>) -> Result<Hub> {
    if elements.is_empty() {
        return Ok(hub);
    }
    hub.map(|out, inst| {
        if !matches!(inst.op(), op::Load | op::Store | op::AtomicRmw | op::CmpXchg) {
            return Ok(Step::Keep);
        }
        let address = Address::of(Value(inst).operand(0), out.description.data_layout);
        let root = Some(inst.module().def(address.root)).filter(|root| root.op() == op::Resource);
        let Some(element) = root.and_then(|root| elements.get(&root.id(at::Resource::variable))) else {
            return Ok(Step::Keep);
        };
        let stored = (inst.op() != op::Load).then(|| inst.id(at::Store::value));
        let ty = stored.map_or(inst.type_id(), |stored| out.type_of(stored));
        let result = Access { inst, address, element }.emit(out, ty, 0, stored)?;
        Ok(if inst.op() == op::Store { Step::Remove } else { Step::Replace(result) })
    })
}

struct Access<'a> {
    inst: InstRef<'a>,
    address: Address,
    element: &'a Part,
}

impl Access<'_> {
    /// Does it for the scalar or the vector that starts `skipped` bytes into it.
    fn emit(&self, out: &mut Emitter, ty: Id, skipped: u64, stored: Option<Id>) -> Result<Id> {
        let (view, size) = (out.ty(ty), self.element.size.max(1) as i64);
        let bytes = u64::from(view.scalar().bits().unwrap_or(0).div_ceil(8)) * view.lanes().unwrap_or(1);
        let counted = Address { constant: self.address.constant.wrapping_add(skipped as i64), ..self.address.clone() };
        if counted.terms.iter().any(|term| term.stride % size != 0) {
            let is_whole = self.is_atomic() || !view.is_vector() && bytes <= self.element.narrowest;
            return if is_whole {
                self.anywhere(out, ty, &counted, stored)
            } else {
                self.split(out, ty, skipped, stored)
            };
        }
        let scaled = |bytes: i64| bytes.div_euclid(size).wrapping_mul(self.element.packed as i64);
        match self.element.find(counted.constant.rem_euclid(size) as u64) {
            (_, run) if run < bytes => self.split(out, ty, skipped, stored),
            (None, _) if self.is_atomic() => Err(Failure::unsupported(self.inst, "atomic on padding")),
            (None, _) => Ok(out.zero(ty)),
            (Some(within), _) => {
                let terms = counted.terms.iter().map(|&term| Term { stride: scaled(term.stride), ..term }).collect();
                let constant = scaled(counted.constant).wrapping_add(within as i64);
                let pointer = moved(out, counted.root, &Address { root: counted.root, constant, terms });
                Ok(self.through(out, ty, pointer, stored))
            }
        }
    }

    fn is_atomic(&self) -> bool {
        matches!(self.inst.op(), op::AtomicRmw | op::CmpXchg)
    }

    /// The instruction again, with another pointer and another value.
    fn through(&self, out: &mut Emitter, ty: Id, pointer: Id, stored: Option<Id>) -> Id {
        let mut operands = self.inst.operands().to_vec();
        operands[at::Load::pointer] = pointer.0;
        // What clang knew of the alignment was about the bytes that it counts.
        let alignment = if stored.is_some() { at::Store::alignment } else { at::Load::alignment };
        if !self.is_atomic() {
            operands[alignment] = 1;
        }
        stored.into_iter().for_each(|stored| operands[at::Store::value] = stored.0);
        out.emit(self.inst.op(), if stored.is_some() { self.inst.type_id() } else { ty }, &operands)
    }

    /// A vector's lanes, or a scalar's halves, each by itself.
    fn split(&self, out: &mut Emitter, ty: Id, skipped: u64, stored: Option<Id>) -> Result<Id> {
        let bits = out.ty(ty).scalar().bits().filter(|bits| bits.is_power_of_two() && *bits >= 8 && !self.is_atomic());
        let bits =
            bits.ok_or_else(|| Failure::unsupported(self.inst, "accesses that do not follow a buffer's layout"))?;
        let parts = if out.ty(ty).is_vector() {
            ty
        } else {
            let half = out.int_type(bits / 2);
            out.vector_type(half, 2)
        };
        let (scalar, count) = (out.ty(parts).scalar(), out.ty(parts).lanes().unwrap_or(1) as u32);
        let (scalar, bytes) = (scalar.result(), u64::from(scalar.bits().unwrap_or(8) / 8));
        let stored = stored.map(|whole| out.cast(op::BitCast, whole, parts));
        let part = |index: u32| {
            let stored = stored.map(|whole| out.extract(whole, index));
            self.emit(out, scalar, skipped + u64::from(index) * bytes, stored)
        };
        let loaded = (0..count).map(part).collect::<Result<Vec<_>>>()?;
        if stored.is_some() {
            return Ok(Id::NONE);
        }
        let whole = out.compose(parts, &loaded);
        Ok(out.cast(op::BitCast, whole, ty))
    }

    /// Where an index may cross from one member to another, the shader works the place out.
    fn anywhere(&self, out: &mut Emitter, ty: Id, counted: &Address, stored: Option<Id>) -> Result<Id> {
        let (offset, budget) = (counted.offset(out), &mut { limits::SCALARS_IN_VALUE });
        let found = in_array(out, self.element, self.element.packed, offset, budget);
        let (offset, is_held) = found.ok_or_else(|| Failure::unsupported(self.inst, "huge types in a buffer"))?;
        if self.inst.op() == op::Store {
            let pointer = out.offset_by(counted.root, offset, 1);
            return Ok(out.when(is_held, |out| self.through(out, ty, pointer, stored)).0);
        }
        let start = out.u32(0);
        let offset = out.select(is_held, offset, start);
        let pointer = out.offset_by(counted.root, offset, 1);
        Ok(self.through(out, ty, pointer, stored))
    }
}

fn in_array(out: &mut Emitter, element: &Part, stride: u64, counted: Id, budget: &mut u64) -> Option<(Id, Id)> {
    let [index, rest] = [op::UDiv, op::URem].map(|op| out.binary_with(op, counted, element.size.max(1)));
    let (start, (within, is_held)) = (out.binary_with(op::Mul, index, stride), in_part(out, element, rest, budget)?);
    Some((out.binary(op::Add, start, within), is_held))
}

/// As [`Part::find`], at run time: the offset, and whether the buffer has that byte.
pub fn in_part(out: &mut Emitter, part: &Part, counted: Id, budget: &mut u64) -> Option<(Id, Id)> {
    *budget = budget.checked_sub(1)?;
    let end = out.u32(if part.is_same { part.packed.min(part.size) } else { part.size } as u32);
    let is_inside = out.compare(int_predicate::ULT, counted, end);
    if part.is_same {
        return Some((counted, is_inside));
    }
    let mut found = match part.element() {
        Some((element, stride)) => in_array(out, element, stride, counted, budget)?,
        None => (counted, out.int(1, 0)),
    };
    for field in part.fields() {
        let start = out.u32(field.counted as u32);
        let (is_reached, rest) = (out.compare(int_predicate::UGE, counted, start), out.binary(op::Sub, counted, start));
        let (within, is_held) = in_part(out, &field.part, rest, budget)?;
        let offset = out.binary_with(op::Add, within, field.offset);
        found = (out.select(is_reached, offset, found.0), out.select(is_reached, is_held, found.1));
    }
    Some((found.0, out.binary(op::And, found.1, is_inside)))
}
