//! Blocks of constants.

use spvdx_model::llvm::bitcode::codes::{CASTS, FLOAT_BINARY, INT_BINARY, constants, packed};
use spvdx_model::llvm::bitcode::{Step, data_code, decode_flags, decode_signed, encode_flags, encode_signed};
use spvdx_model::llvm::{Version, flag, op, push_bytes, wide};
use spvdx_model::{Id, Op, limits, sign_extend};

use super::attributes::take_range;
use super::reader::{Reader, Run};
use super::record::{Read, Record};

pub(super) fn is_constant(code: u32) -> bool {
    code != constants::SET_TYPE
}

impl Reader<'_> {
    pub(super) fn read_constants(&mut self, block: usize) -> Read<()> {
        let (first, awaited, mut type_id) = (self.value_types.len(), self.awaited.len(), Id::NONE);
        self.read_records(block, |reader, record| {
            if !is_constant(record.code) {
                type_id = reader.announce_type(record)?;
                return Ok(());
            }
            if type_id.is_none() {
                type_id = reader.implied_type(op::TypeInt, &[32]);
            }
            if std::mem::replace(&mut reader.announced_type, type_id) != type_id {
                (record.unusual, record.replaces) = (true, 2);
            }
            let op = reader.constant_operands(record, type_id)?;
            let id = reader.next_value(type_id);
            let inst = reader.define(record, op, type_id, id);
            reader.block_addresses.extend((op == op::BlockAddress).then_some(inst));
            Ok(())
        })?;
        let length = self.value_types.len() - first;
        if self.awaited[awaited..].iter().any(|awaited| awaited.0 >= self.value_types.len() as u64) {
            return Err(self.error_at(block, "a constant uses a value that is not defined by the end of its block"));
        }
        if length > limits::BITCODE_CONSTANT_NESTING || self.awaited.len() > awaited {
            let ids = Run { first: self.values.get(first as u64).unwrap_or_default().0, length: length as u32 };
            self.limit_nesting(ids, limits::BITCODE_CONSTANT_NESTING, "a constant", op::BlockAddress)?;
        }
        Ok(())
    }

    fn announce_type(&mut self, record: &mut Record<'_>) -> Read<Id> {
        let type_id = self.take_type(record)?;
        let is_used =
            matches!(self.stream.entries[record.index + 1].step, Step::Record { code, .. } if is_constant(code));
        if is_used && type_id != self.announced_type {
            self.announced_type = type_id;
        } else {
            record.ignore();
        }
        Ok(type_id)
    }

    fn constant_operands(&mut self, record: &mut Record<'_>, type_id: Id) -> Read<Op> {
        let ty = self.ty(type_id);
        if ty.is_void() {
            return Err(record.error("a constant has the type void"));
        }
        Ok(match (record.code, ty.int_bits(), ty.float_bits()) {
            (constants::UNDEF, ..) => op::Undef,
            (constants::POISON, ..) if self.is_current() => op::Poison,
            (constants::NULL, None, None) => op::ConstantNull,
            (constants::NULL, int_bits, _) => {
                self.words.extend(wide(0));
                if int_bits.is_some() { op::ConstantInt } else { op::ConstantFloat }
            }
            (constants::INT, Some(width @ 1..=64), _) => {
                let operand = record.next()?;
                let bits = low_bits(decode_signed(operand) as u64, width);
                record.unusual |= bits == 0 || encode_signed(sign_extend(bits, width)) != operand;
                self.words.extend(wide(bits));
                op::ConstantInt
            }
            (constants::INT | constants::WIDE_INT, Some(width), _) => self.wide_int(record, width)?,
            (constants::FLOAT, _, Some(width)) => self.float(record, width)?,
            (constants::INT | constants::WIDE_INT | constants::FLOAT, ..) => {
                return Err(record.error(format!("a number is given as a constant of type {ty}")));
            }
            (constants::AGGREGATE, ..) => {
                while self.words.is_empty() || record.has_more() {
                    self.push_constant(record)?;
                }
                op::ConstantAggregate
            }
            (constants::STRING | constants::C_STRING | constants::DATA, ..) => self.data(record, type_id)?,
            (constants::ASM, ..) if !self.is_current() => self.inline_asm(record)?,
            (constants::TYPED_ASM, ..) if self.is_current() => {
                let signature = self.take_type(record)?;
                if record.rest.first().is_some_and(|&bits| bits as u32 & packed::ASM_UNWIND != 0) {
                    return Err(record.unsupported("`unwind` in LLVM IR"));
                }
                self.inline_asm(record).inspect(|_| self.words.push(signature.0))?
            }
            (constants::BLOCK_ADDRESS, ..) => {
                let (function, _) = self.typed_value(record)?;
                self.words.extend([function.0, record.word()?]);
                op::BlockAddress
            }
            _ => {
                let op = self.expression(record, type_id)?;
                self.words.insert(0, op.0);
                op::ConstantExpr
            }
        })
    }

    fn wide_int(&mut self, record: &mut Record<'_>, width: u32) -> Read<Op> {
        let operands = if record.code == constants::INT { &[record.next()?] } else { record.take_rest() };
        let widths = (1..=width).rev().step_by(64);
        let mut limbs: Vec<u64> =
            operands.iter().zip(widths).map(|(&limb, width)| low_bits(decode_signed(limb) as u64, width)).collect();
        limbs.truncate(limbs.iter().rposition(|&limb| limb != 0).map_or(0, |last| last + 1));
        let is_usual = limbs.iter().map(|&limb| encode_signed(limb as i64)).eq(operands.iter().copied());
        record.unusual |= !is_usual || limbs.is_empty() || width <= 64 || record.code == constants::INT;
        limbs.resize(limbs.len().max(1), 0);
        self.words.extend(limbs.into_iter().flat_map(wide));
        Ok(op::ConstantInt)
    }

    fn float(&mut self, record: &mut Record<'_>, width: u32) -> Read<Op> {
        let first = record.next()?;
        let (low, high) = match width {
            ..=64 => (low_bits(first, width), None),
            // The record has the top 64 of the 80 bits first.
            80 => {
                let second = record.next()?;
                record.unusual |= second != low_bits(second, 16);
                (first << 16 | low_bits(second, 16), Some(first >> 48))
            }
            _ => (first, Some(record.next()?)),
        };
        record.unusual |= low | high.unwrap_or(0) == 0 || (high.is_none() && low != first);
        self.words.extend([low].into_iter().chain(high).flat_map(wide));
        Ok(op::ConstantFloat)
    }

    fn data(&mut self, record: &mut Record<'_>, type_id: Id) -> Read<Op> {
        let (ty, operands) = (self.ty(type_id), record.take_rest());
        let is_text = record.code != constants::DATA;
        let width = ty.element().and_then(|element| element.bits()).filter(|&width| !is_text || width == 8);
        let mut elements: Vec<u64> = operands.iter().map(|&bits| low_bits(bits, width.unwrap_or(64))).collect();
        record.unusual |= elements != operands;
        elements.extend((record.code == constants::C_STRING).then_some(0));
        let code = width.and_then(|_| data_code(ty, &elements)).filter(|_| !operands.is_empty());
        let code = code.ok_or_else(|| record.error(format!("these elements cannot make a constant of type {ty}")))?;
        record.unusual |= code != record.code;
        self.words.extend(elements.into_iter().flat_map(wide));
        Ok(op::ConstantData)
    }

    fn inline_asm(&mut self, record: &mut Record<'_>) -> Read<Op> {
        let (bits, flags) = (record.word()?, [packed::ASM_SIDE_EFFECTS, packed::ASM_ALIGN_STACK, packed::ASM_INTEL]);
        record.unusual |= bits > flags.iter().sum();
        self.words.extend(flags.map(|flag| u32::from(bits & flag != 0)));
        push_bytes(record.counted_bytes(&mut self.text)?, &mut self.words);
        push_bytes(record.counted_bytes(&mut self.text)?, &mut self.words);
        Ok(op::InlineAsm)
    }

    fn push_constant(&mut self, record: &mut Record<'_>) -> Read<()> {
        self.push_constants(record, Id::NONE, 1)
    }

    /// Takes the numbers of `count` values, of the type that the record stated if it did.
    fn push_constants(&mut self, record: &mut Record<'_>, stated: Id, count: usize) -> Read<()> {
        for _ in 0..count {
            let number = record.next()?;
            let id = self.value(record, number, stated)?;
            self.words.push(id.0);
        }
        Ok(())
    }

    /// Takes a type and `count` values of it.
    fn push_typed_constants(&mut self, record: &mut Record<'_>, count: usize) -> Read<Id> {
        let type_id = self.take_type(record)?;
        self.push_constants(record, type_id, count).map(|()| type_id)
    }

    /// The index of an element, whose type LLVM 3.4 and earlier left out.
    fn push_element_index(&mut self, record: &mut Record<'_>) -> Read<()> {
        record.unusual |= record.rest.len() == 1;
        if record.rest.len() == 1 { self.push_constant(record) } else { self.push_typed_constants(record, 1).map(drop) }
    }

    fn expression(&mut self, record: &mut Record<'_>, type_id: Id) -> Read<Op> {
        match record.code {
            constants::BINARY => {
                let op = self.binary_opcode(record, type_id)?;
                self.push_constants(record, Id::NONE, 2)?;
                self.words.push(take_flags(record, op, self.known()));
                Ok(op)
            }
            constants::CAST => {
                let op = cast_opcode(record, self.known())?;
                self.push_typed_constants(record, 1)?;
                self.words.push(0);
                Ok(op)
            }
            constants::GEP | constants::IN_BOUNDS_GEP => self.constant_gep(record),
            constants::FLAGGED_GEP | constants::RANGE_GEP | constants::INDEX_RANGE_GEP if self.is_current() => {
                self.constant_gep(record)
            }
            constants::UNARY if self.is_current() => {
                record.next()?;
                self.push_constant(record)?;
                self.words.push(0);
                Ok(op::FNeg)
            }
            constants::SELECT => {
                self.push_constants(record, Id::NONE, 3)?;
                self.words.push(0);
                Ok(op::Select)
            }
            constants::EXTRACT_ELEMENT => {
                self.push_typed_constants(record, 1)?;
                self.push_element_index(record).map(|()| op::ExtractElement)
            }
            constants::INSERT_ELEMENT => {
                self.push_constants(record, Id::NONE, 2)?;
                self.push_element_index(record).map(|()| op::InsertElement)
            }
            constants::SHUFFLE | constants::RESIZING_SHUFFLE => {
                let is_resizing = record.code == constants::RESIZING_SHUFFLE;
                let operand_type = if is_resizing { self.take_type(record)? } else { type_id };
                record.unusual |= is_resizing && operand_type == type_id;
                self.push_constants(record, operand_type, 2)?;
                self.push_constant(record).map(|()| op::ShuffleVector)
            }
            constants::COMPARE => {
                let operand_type = self.push_typed_constants(record, 2)?;
                self.words.extend([0, record.word()?]);
                Ok(self.comparison_of(operand_type))
            }
            code => Err(record.unsupported(format!("unknown bitcode: constant {code}"))),
        }
    }

    fn constant_gep(&mut self, record: &mut Record<'_>) -> Read<Op> {
        let stated = if self.is_current() || record.rest.len() % 2 == 1 { Some(self.take_type(record)?) } else { None };
        record.unusual |= stated.is_none();
        let flags = match record.code {
            constants::GEP => 0,
            constants::IN_BOUNDS_GEP => flag::IN_BOUNDS,
            constants::INDEX_RANGE_GEP => {
                decode_flags(op::GetElementPtr, record.next()? & u64::from(packed::GEP_IN_BOUNDS), self.known())
            }
            _ => decode_flags(op::GetElementPtr, record.next()?, self.known()),
        };
        if record.code == constants::RANGE_GEP {
            let bits = record.word()?;
            take_range(record, bits, &mut Vec::new())?;
        }
        let pointer = self.push_typed_constants(record, 1)?;
        let source = stated.map_or_else(|| self.pointee(record, pointer), Ok)?;
        self.words.extend([source.0, flags]);
        while record.has_more() {
            self.push_typed_constants(record, 1)?;
        }
        Ok(op::GetElementPtr)
    }

    /// Takes the code of an operator, which integers and floats share.
    #[inline]
    pub(super) fn binary_opcode(&self, record: &mut Record<'_>, type_id: Id) -> Read<Op> {
        let (code, ty) = (record.word()?, self.ty(type_id));
        let op = if ty.scalar().is_float() { FLOAT_BINARY.op(code) } else { INT_BINARY.op(code) };
        op.ok_or_else(|| record.error(format!("there is no binary operator {code} for {ty}")))
    }

    #[inline]
    pub(super) fn comparison_of(&self, operand_type: Id) -> Op {
        if self.ty(operand_type).scalar().is_float() { op::FCmp } else { op::ICmp }
    }
}

#[inline]
pub(super) fn cast_opcode(record: &mut Record<'_>, version: Version) -> Read<Op> {
    let code = record.word()?;
    CASTS.op(code).filter(|&op| version.has(op)).ok_or_else(|| record.error(format!("there is no cast {code}")))
}

/// Takes the flags of an arithmetic operation, which are left out when there are none.
#[inline]
pub(super) fn take_flags(record: &mut Record<'_>, op: Op, version: Version) -> u32 {
    if !record.has_more() {
        return 0;
    }
    let operand = record.optional();
    let flags = decode_flags(op, operand, version);
    record.unusual |= flags == 0 || encode_flags(op, flags, version) != operand;
    flags
}

#[inline]
pub(super) fn low_bits(bits: u64, width: u32) -> u64 {
    if width < 64 { bits & ((1 << width) - 1) } else { bits }
}
