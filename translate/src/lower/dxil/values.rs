//! Values as lists of scalars.
//!
//! A vector, array or struct is its scalars in order, so a matrix is one vector after another. A pointer or a handle
//! has none. What is undefined is zero, since DXIL may not compute with `undef`. An integer of a width that DXIL lacks
//! is held zero-extended in the next wider one; no `Native` instruction has such an operand or result.

use spvdx_model::llvm::{Type, Value, at, int_predicate, op};
use spvdx_model::{Id, Op, Role, limits};

use super::Lowering;
use crate::hub::{Hub, Operation};
use crate::{Failure, Result};

pub const NATIVE_16_BIT_MINOR: u32 = 2;

/// The width in which an integer is held.
pub fn held_bits(bits: u32) -> u32 {
    match bits {
        1 | 16 => bits,
        0..=32 => 32,
        _ => 64,
    }
}

/// How many scalars a type has.
pub fn count(ty: Type<'_>) -> u64 {
    match ty.element() {
        Some(element) => count(element).saturating_mul(ty.length().unwrap_or(0)),
        None if ty.is_struct() => ty.members().fold(0, |sum, member| sum.saturating_add(count(member))),
        None => ty.bits().is_some().into(),
    }
}

fn has_16_bits(ty: Type<'_>) -> bool {
    ty.bits() == Some(16) || ty.element().into_iter().chain(ty.members()).any(has_16_bits)
}

pub fn uses_16_bits(hub: &Hub) -> bool {
    let module = &hub.module;
    let in_code = || {
        let mut code = module.insts().filter(|inst| inst.role().is_executed() || inst.op() == op::Parameter);
        code.any(|inst| has_16_bits(Value(if inst.op() == op::Store { inst.arg(at::Store::value) } else { inst }).ty()))
    };
    let in_signatures = || {
        let mut globals = hub.description.entry_points.iter().flat_map(|entry| &entry.signature);
        globals.any(|&global| has_16_bits(Type(module.def(global).arg(at::Global::value_type))))
    };
    let mut types = module.insts().take_while(|inst| inst.op() != op::Function);
    types.any(|inst| Type(inst).bits() == Some(16)) && (in_code() || in_signatures())
}

impl<'h> Lowering<'h> {
    /// The output's type for a scalar, or for each lane of a vector.
    pub(super) fn scalar_type(&mut self, ty: Type<'_>) -> Result<Id> {
        let scalar = ty.scalar();
        if scalar.bits() == Some(16) && !self.has_native_16_bit {
            self.has_native_16_bit = true;
            self.need(NATIVE_16_BIT_MINOR, "a 16-bit type")?;
        }
        match (scalar.op(), scalar.int_bits()) {
            (_, Some(bits @ ..=64)) => Ok(self.out.int_type(held_bits(bits))),
            (op::TypeHalf | op::TypeFloat | op::TypeDouble, _) => Ok(self.out.simple_type(scalar.op())),
            _ => Err(self.refuse(format!("type: {scalar}"))),
        }
    }

    /// The output's type for each of a type's scalars.
    pub(super) fn part_types(&mut self, ty: Type<'_>) -> Result<Vec<Id>> {
        self.check_size(ty)?;
        if let Some(element) = ty.element() {
            return Ok(self.part_types(element)?.repeat(ty.length().unwrap_or(0) as usize));
        }
        if ty.is_struct() {
            return Ok(ty.members().map(|member| self.part_types(member)).collect::<Result<Vec<_>>>()?.concat());
        }
        Ok(if ty.bits().is_some() { vec![self.scalar_type(ty)?] } else { Vec::new() })
    }

    pub(super) fn check_size(&self, ty: Type<'_>) -> Result {
        match count(ty) {
            ..=limits::SCALARS_IN_VALUE => Ok(()),
            _ => Err(self.refuse(format!("large values: {ty} has more than {} scalars", limits::SCALARS_IN_VALUE))),
        }
    }

    /// The scalars of a constant, or of an instruction that has been lowered.
    pub(super) fn parts(&mut self, value: Value<'_>) -> Result<Vec<Id>> {
        if value.role() != Role::Constant {
            return Ok(self.values.get(value.result()).clone());
        }
        let ty = value.ty();
        match value.op() {
            op::ConstantInt | op::ConstantFloat => {
                let scalar = self.scalar_type(ty)?;
                Ok(vec![self.out.number(scalar, value.wide(0))])
            }
            op::Undef | op::ConstantNull => Ok(self.part_types(ty)?.into_iter().map(|ty| self.out.zero(ty)).collect()),
            op::ConstantData => {
                let types = self.part_types(ty)?.into_iter().enumerate();
                Ok(types.map(|(index, ty)| self.out.number(ty, value.wide(2 * index))).collect())
            }
            op::ConstantAggregate => {
                self.check_size(ty)?;
                let elements = (0..value.operand_count()).map(|index| self.parts(value.operand(index)));
                Ok(elements.collect::<Result<Vec<_>>>()?.concat())
            }
            other => Err(self.refuse(format!("constant: {other}"))),
        }
    }

    /// The one scalar of a value.
    pub(super) fn scalar(&mut self, value: Value<'_>) -> Result<Id> {
        if let [only] = self.values.get(value.result())[..] {
            return Ok(only);
        }
        match self.parts(value)?[..] {
            [only] => Ok(only),
            _ => Err(Failure::Internal(format!("{} of type {} is used as a scalar", value.op(), value.ty()))),
        }
    }

    /// The scalars of an argument of a `Native` instruction.
    pub(super) fn argument(&mut self, inst: Value<'_>, index: usize) -> Result<Vec<Id>> {
        self.parts(Operation::argument(inst.0, index))
    }

    /// An integer of any width as an `i32`.
    pub(super) fn index(&mut self, value: Value<'_>, is_signed: bool) -> Result<Id> {
        let held = self.scalar(value)?;
        let extended = if is_signed { self.sign_extend(held, value.ty()) } else { held };
        Ok(self.word(extended, is_signed))
    }

    /// One of the output's integers as an `i32`. A constant stays one.
    pub(super) fn word(&mut self, value: Id, is_signed: bool) -> Id {
        let (int, known) = (self.out.int_type(32), self.out.value(value));
        match if is_signed { known.signed_int().map(|bits| bits as u64) } else { known.int() } {
            Some(bits) => self.out.number(int, bits),
            None => self.out.resize(value, int, is_signed),
        }
    }

    /// Fills the bits that an integer of type `ty` is held in with its sign.
    pub(super) fn sign_extend(&mut self, held: Id, ty: Type<'_>) -> Id {
        let spare = ty.scalar().int_bits().map_or(0, |bits| held_bits(bits).saturating_sub(bits));
        if spare == 0 {
            return held;
        }
        let raised = self.out.binary_with(op::Shl, held, spare.into());
        self.out.binary_with(op::AShr, raised, spare.into())
    }

    /// Clears the bits that are beyond an integer of type `ty`.
    pub(super) fn wrap(&mut self, held: Id, ty: Type<'_>) -> Id {
        match ty.scalar().int_bits().filter(|&bits| bits < held_bits(bits)) {
            Some(bits) => self.out.binary_with(op::And, held, (1 << bits) - 1),
            None => held,
        }
    }

    pub(super) fn fneg(&mut self, value: Id) -> Id {
        let ty = self.out.type_of(value);
        let zero = self.out.float(ty, -0.0);
        self.out.binary(op::FSub, zero, value)
    }

    /// The choice that an `i32` makes at run time; the first if it is out of range.
    pub(super) fn choose(&mut self, index: Id, choices: &[Id]) -> Id {
        if let Some(known) = self.out.value(index).int() {
            return choices.get(known as usize).copied().unwrap_or(choices[0]);
        }
        (1..).zip(&choices[1..]).fold(choices[0], |other, (number, &choice)| {
            let is_chosen = self.equals(index, number);
            self.out.select(is_chosen, choice, other)
        })
    }

    /// Whether an integer is that constant.
    pub(super) fn equals(&mut self, value: Id, bits: u64) -> Id {
        let ty = self.out.type_of(value);
        let constant = self.out.number(ty, bits);
        self.out.compare(int_predicate::EQ, value, constant)
    }

    /// Arithmetic on an `i32` and a constant, for addresses: folded where it can be, and done once in a block.
    pub(super) fn with_constant(&mut self, operation: Op, value: Id, constant: u32) -> Id {
        let known = self.out.value(value).int().map(|bits| bits as u32);
        let folded = match (operation, known, constant) {
            (op::Add | op::Shl | op::LShr, _, 0) | (op::Mul | op::UDiv, _, 1) => return value,
            (op::Mul, ..) if constant.is_power_of_two() => return self.with_constant(op::Shl, value, constant.ilog2()),
            (op::UDiv, ..) if constant.is_power_of_two() => {
                return self.with_constant(op::LShr, value, constant.ilog2());
            }
            (op::URem, ..) if constant.is_power_of_two() => return self.with_constant(op::And, value, constant - 1),
            (op::And, _, 0) => Some(0),
            (op::Add, Some(known), _) => Some(known.wrapping_add(constant)),
            (op::Mul, Some(known), _) => Some(known.wrapping_mul(constant)),
            (op::UDiv, Some(known), _) => known.checked_div(constant),
            (op::URem, Some(known), _) => known.checked_rem(constant),
            (op::Shl, Some(known), _) => known.checked_shl(constant),
            (op::LShr, Some(known), _) => known.checked_shr(constant),
            (op::And, Some(known), _) => Some(known & constant),
            _ => None,
        };
        if let Some(folded) = folded {
            return self.out.u32(folded);
        }
        let (constant, int) = (self.out.u32(constant), self.out.int_type(32));
        self.emit_once(operation, int, &[value.0, constant.0, 0])
    }

    /// The sum of two `i32`, as [`Self::with_constant`] makes it.
    pub(super) fn sum(&mut self, left: Id, right: Id) -> Id {
        match (self.out.value(left).int(), self.out.value(right).int()) {
            (_, Some(constant)) => self.with_constant(op::Add, left, constant as u32),
            (Some(constant), _) => self.with_constant(op::Add, right, constant as u32),
            _ => self.emit_once(op::Add, self.out.type_of(left), &[left.0, right.0, 0]),
        }
    }
}
