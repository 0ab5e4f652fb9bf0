//! LLVM's atomic operations, from those that Direct3D has on integers.

use spvdx_model::Id;
use spvdx_model::dxil::Opcode;
use spvdx_model::llvm::{Value, at, int_predicate, op, rmw};

use super::Lowering;
use crate::Result;

/// The first shader model with 64-bit atomics.
const ATOMIC64_MINOR: u32 = 6;

impl<'h> Lowering<'h> {
    /// The width of an atomic operation.
    pub(in super::super) fn atomic_bits(&mut self, inst: Value<'h>) -> Result<u32> {
        let ty = super::accessed_type(inst);
        match ty.bits() {
            Some(32) => Ok(32),
            Some(64) => self.need(ATOMIC64_MINOR, "a 64-bit atomic operation").map(|()| 64),
            _ => Err(self.refuse(format!("atomics on this type: {ty}"))),
        }
    }

    /// Any atomic operation, from those that Direct3D has. `emit` makes one of them, and gives the old integer.
    pub(in super::super) fn atomic(&mut self, inst: Value<'h>, emit: &AtomicEmitter<'_, 'h>) -> Result<Vec<Id>> {
        let (ty, bits) = (self.scalar_type(super::accessed_type(inst))?, self.atomic_bits(inst)?);
        let int = self.out.int_type(bits);
        let zero = self.out.zero(int);
        let value = if inst.op() == op::Load { zero } else { self.scalar(inst.operand(at::AtomicRmw::value))? };
        let as_int = self.out.cast(op::BitCast, value, int);
        let old = match (inst.op(), inst.word(at::AtomicRmw::operation)) {
            (op::Load, _) => emit(self, Atomic::Change(rmw::OR, zero))?,
            (op::Store, _) => return emit(self, Atomic::Change(rmw::EXCHANGE, as_int)).map(|_| Vec::new()),
            (op::CmpXchg, _) => {
                let replacement = self.scalar(inst.operand(at::CmpXchg::replacement))?;
                let old = emit(self, Atomic::Exchange { expected: value, replacement })?;
                return Ok(vec![old, self.out.compare(int_predicate::EQ, old, value)]);
            }
            (_, rmw::SUB) => {
                let negated = self.out.binary(op::Sub, zero, value);
                emit(self, Atomic::Change(rmw::ADD, negated))?
            }
            (_, operation @ (rmw::NAND | rmw::FADD..)) => self.atomic_loop(operation, value, int, emit)?,
            (_, operation) => emit(self, Atomic::Change(operation, as_int))?,
        };
        Ok(vec![self.out.cast(op::BitCast, old, ty)])
    }

    /// Guesses the old value, and exchanges until the guess is right.
    fn atomic_loop(&mut self, operation: u32, value: Id, int: Id, emit: &AtomicEmitter<'_, 'h>) -> Result<Id> {
        let (before, again, after, zero) =
            (self.out.block(), self.out.reserve(), self.out.reserve(), self.out.zero(int));
        self.out.branch(again);
        self.out.label(again);
        let expected = self.out.phi(int, &[(zero, before), (Id::NONE, again)]);
        let guess = self.out.cast(op::BitCast, expected, self.out.type_of(value));
        let changed = match operation {
            rmw::FADD => self.out.binary(op::FAdd, guess, value),
            rmw::FSUB => self.out.binary(op::FSub, guess, value),
            rmw::FMAX => self.call_on(Opcode::FMax, &[guess, value])?,
            rmw::FMIN => self.call_on(Opcode::FMin, &[guess, value])?,
            rmw::NAND => {
                let both = self.out.binary(op::And, guess, value);
                self.out.not(both)
            }
            other => return Err(self.refuse(format!("atomic operation: LLVM's number {other}"))),
        };
        let replacement = self.out.cast(op::BitCast, changed, int);
        let old = emit(self, Atomic::Exchange { expected, replacement })?;
        self.out.operands_mut(expected)[2] = old.0;
        let is_done = self.out.compare(int_predicate::EQ, old, expected);
        self.out.branch_if(is_done, after, again);
        self.out.label(after);
        Ok(old)
    }
}

/// An atomic operation that Direct3D has, on integers.
#[derive(Clone, Copy)]
pub enum Atomic {
    /// With one of `llvm::rmw`.
    Change(u32, Id),
    Exchange {
        expected: Id,
        replacement: Id,
    },
}

pub type AtomicEmitter<'a, 'h> = dyn Fn(&mut Lowering<'h>, Atomic) -> Result<Id> + 'a;
