//! LLVM's arithmetic, comparisons and casts, on scalars and on vectors of up to four lanes.

use spvdx_model::llvm::{Type, Value, at, float_predicate as float, int_predicate as int, op as ir};
use spvdx_model::spirv::op;
use spvdx_model::{Id, Op};

use super::Lowering;
use crate::Result;
use crate::hub::Scalar;

/// Each with whether it reads its operands as signed.
const INTEGER_OPERATIONS: [(Op, Op, bool); 13] = [
    (ir::Add, op::IAdd, false),
    (ir::Sub, op::ISub, false),
    (ir::Mul, op::IMul, false),
    (ir::UDiv, op::UDiv, false),
    (ir::SDiv, op::SDiv, true),
    (ir::URem, op::UMod, false),
    (ir::SRem, op::SRem, true),
    (ir::Shl, op::ShiftLeftLogical, false),
    (ir::LShr, op::ShiftRightLogical, false),
    (ir::AShr, op::ShiftRightArithmetic, true),
    (ir::And, op::BitwiseAnd, false),
    (ir::Or, op::BitwiseOr, false),
    (ir::Xor, op::BitwiseXor, false),
];

const LOGICAL_OPERATIONS: [(Op, Op); 3] =
    [(ir::And, op::LogicalAnd), (ir::Or, op::LogicalOr), (ir::Xor, op::LogicalNotEqual)];

const FLOAT_OPERATIONS: [(Op, Op); 5] =
    [(ir::FAdd, op::FAdd), (ir::FSub, op::FSub), (ir::FMul, op::FMul), (ir::FDiv, op::FDiv), (ir::FRem, op::FRem)];

const COMPARISONS: [(u32, Op); 22] = [
    (int::EQ, op::IEqual),
    (int::NE, op::INotEqual),
    (int::UGT, op::UGreaterThan),
    (int::UGE, op::UGreaterThanEqual),
    (int::ULT, op::ULessThan),
    (int::ULE, op::ULessThanEqual),
    (int::SGT, op::SGreaterThan),
    (int::SGE, op::SGreaterThanEqual),
    (int::SLT, op::SLessThan),
    (int::SLE, op::SLessThanEqual),
    (float::OEQ, op::FOrdEqual),
    (float::OGT, op::FOrdGreaterThan),
    (float::OGE, op::FOrdGreaterThanEqual),
    (float::OLT, op::FOrdLessThan),
    (float::OLE, op::FOrdLessThanEqual),
    (float::ONE, op::FOrdNotEqual),
    (float::UEQ, op::FUnordEqual),
    (float::UGT, op::FUnordGreaterThan),
    (float::UGE, op::FUnordGreaterThanEqual),
    (float::ULT, op::FUnordLessThan),
    (float::ULE, op::FUnordLessThanEqual),
    (float::UNE, op::FUnordNotEqual),
];

fn look_up<K: PartialEq>(table: &[(K, Op)], key: &K) -> Option<Op> {
    table.iter().find(|row| row.0 == *key).map(|row| row.1)
}

pub fn integer_operation(opcode: Op) -> Option<Op> {
    INTEGER_OPERATIONS.iter().find(|row| row.0 == opcode).map(|row| row.1)
}

/// An address is a 64-bit integer.
fn bits_of(ty: Type<'_>) -> u32 {
    ty.scalar().bits().unwrap_or(64)
}

fn low_bits(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

impl Lowering<'_> {
    /// An integer at the width that it is computed at. An `i1` becomes a number.
    pub(super) fn widened(&mut self, value: Value<'_>, is_signed: bool) -> Result<Id> {
        let (id, bits) = (self.value(value)?, bits_of(value.ty()));
        if bits == 1 {
            let wide = self.out.shaped_like(self.out.type_of(id), Scalar::Unsigned(32));
            let (set, clear) = (self.out.splat(wide, if is_signed { u64::MAX } else { 1 }), self.out.splat(wide, 0));
            return Ok(self.out.pure(op::Select, wide, &[id.0, set.0, clear.0]));
        }
        let spare = u64::from(self.container_bits(bits) - bits);
        if !is_signed || spare == 0 {
            return Ok(id);
        }
        let raised = self.out.with_constant(op::ShiftLeftLogical, id, spare);
        Ok(self.out.with_constant(op::ShiftRightArithmetic, raised, spare))
    }

    /// Undoes [`Self::widened`].
    pub(super) fn narrowed(&mut self, wide: Id, ty: Type<'_>) -> Result<Id> {
        let bits = bits_of(ty);
        if bits == self.container_bits(bits) {
            return Ok(wide);
        }
        let (masked, type_id) = (self.out.with_constant(op::BitwiseAnd, wide, low_bits(bits)), self.type_id(ty)?);
        Ok(self.out.retype(masked, type_id))
    }

    /// An integer as one of `bits` bits, which is a width that SPIR-V has.
    pub(super) fn resized(&mut self, value: Value<'_>, bits: u32, is_signed: bool) -> Result<Id> {
        let wide = self.widened(value, is_signed)?;
        let to = self.out.shaped_like(self.out.type_of(wide), Scalar::Unsigned(bits));
        Ok(self.out.cast(if is_signed { op::SConvert } else { op::UConvert }, wide, to))
    }

    pub(super) fn binary(&mut self, inst: Value<'_>) -> Result<Id> {
        let (left, right, bits) = (inst.operand(0), inst.operand(1), bits_of(inst.ty()));
        let type_id = self.type_id(inst.ty())?;
        if inst.op() == ir::Xor && bits == 1 && right.splat_int() == Some(1) {
            let value = self.value(left)?;
            return Ok(self.out.emit(op::LogicalNot, type_id, &[value.0]));
        }
        let logical = look_up(&LOGICAL_OPERATIONS, &inst.op()).filter(|_| bits == 1);
        if let Some(opcode) = logical.or_else(|| look_up(&FLOAT_OPERATIONS, &inst.op())) {
            let operands = [self.value(left)?.0, self.value(right)?.0];
            return Ok(self.out.emit(opcode, type_id, &operands));
        }
        let row = INTEGER_OPERATIONS.iter().find(|row| row.0 == inst.op());
        let &(_, opcode, is_signed) = row.ok_or_else(|| self.unsupported(format!("the instruction {}", inst.op())))?;
        let (left, right) = (self.widened(left, is_signed)?, self.widened(right, is_signed)?);
        let wide = self.out.type_of(left);
        let result = if opcode == op::SRem && !self.description.is_kernel {
            // Vulkan leaves `OpSRem` of a negative operand undefined.
            let quotient = self.out.pure(op::SDiv, wide, &[left.0, right.0]);
            let product = self.out.emit(op::IMul, wide, &[quotient.0, right.0]);
            self.out.emit(op::ISub, wide, &[left.0, product.0])
        } else {
            self.out.emit(opcode, wide, &[left.0, right.0])
        };
        self.narrowed(result, inst.ty())
    }

    pub(super) fn compare(&mut self, inst: Value<'_>) -> Result<Id> {
        let (left, right, predicate) = (inst.operand(0), inst.operand(1), inst.word(at::ICmp::predicate));
        let type_id = self.type_id(inst.ty())?;
        let is_logical = bits_of(left.ty()) == 1 && matches!(predicate, int::EQ | int::NE);
        let operands = if inst.op() == ir::FCmp || is_logical {
            [self.value(left)?.0, self.value(right)?.0]
        } else {
            [self.widened(left, predicate >= int::SGT)?.0, self.widened(right, predicate >= int::SGT)?.0]
        };
        let opcode = match predicate {
            int::EQ if is_logical => op::LogicalEqual,
            int::NE if is_logical => op::LogicalNotEqual,
            float::FALSE | float::TRUE => return Ok(self.out.splat(type_id, (predicate == float::TRUE).into())),
            float::ORD | float::UNO => {
                let nans = operands.map(|operand| self.out.pure(op::IsNan, type_id, &[operand]).0);
                let either = self.out.emit(op::LogicalOr, type_id, &nans);
                return Ok(if predicate == float::UNO {
                    either
                } else {
                    self.out.emit(op::LogicalNot, type_id, &[either.0])
                });
            }
            _ => {
                look_up(&COMPARISONS, &predicate).ok_or_else(|| self.unsupported(format!("comparison {predicate}")))?
            }
        };
        Ok(self.out.emit(opcode, type_id, &operands))
    }

    pub(super) fn cast(&mut self, inst: Value<'_>) -> Result<Id> {
        let (source, type_id) = (inst.operand(0), self.type_id(inst.ty())?);
        let is_signed = matches!(inst.op(), ir::SExt | ir::SIToFP | ir::FPToSI);
        let wide_bits = self.container_bits(bits_of(inst.ty()));
        match inst.op() {
            ir::Trunc | ir::ZExt | ir::SExt | ir::PtrToInt | ir::IntToPtr => {
                let wide = self.resized(source, wide_bits, is_signed)?;
                if inst.op() == ir::ZExt { Ok(wide) } else { self.narrowed(wide, inst.ty()) }
            }
            ir::UIToFP | ir::SIToFP => {
                let wide = self.widened(source, is_signed)?;
                Ok(self.out.emit(if is_signed { op::ConvertSToF } else { op::ConvertUToF }, type_id, &[wide.0]))
            }
            ir::FPToUI | ir::FPToSI => {
                let (value, wide) = (self.value(source)?, self.out.shaped_like(type_id, Scalar::Unsigned(wide_bits)));
                let result = self.out.emit(if is_signed { op::ConvertFToS } else { op::ConvertFToU }, wide, &[value.0]);
                self.narrowed(result, inst.ty())
            }
            ir::FPTrunc | ir::FPExt => self.value(source).map(|value| self.out.emit(op::FConvert, type_id, &[value.0])),
            _ => self.value(source).map(|value| self.out.cast(op::Bitcast, value, type_id)),
        }
    }
}
