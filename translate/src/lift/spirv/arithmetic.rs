//! Arithmetic, comparisons and conversions.

use std::ops::Range;

use rustc_hash::FxHashMap;
use spvdx_model::llvm::{Class, flag, float_predicate as float, int_predicate as int, op as ir};
use spvdx_model::spirv::{self, Decoration, ExecutionMode, FPFastMathMode, op};
use spvdx_model::{Id, InstRef, Op};

use super::Lifter;
use super::code::Code;
use crate::Result;
use crate::hub::{EntryPoint, Marks};

/// What an instruction is in LLVM, with the same operands.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Binary(Op),
    Compare(u32),
    Cast(Op),
}

pub(super) fn form_of(op: Op) -> Option<Form> {
    use Form::{Binary, Cast, Compare};
    Some(match op {
        op::IAdd => Binary(ir::Add),
        op::ISub => Binary(ir::Sub),
        op::IMul => Binary(ir::Mul),
        op::UDiv => Binary(ir::UDiv),
        op::SDiv => Binary(ir::SDiv),
        op::UMod => Binary(ir::URem),
        op::SRem => Binary(ir::SRem),
        op::ShiftLeftLogical => Binary(ir::Shl),
        op::ShiftRightLogical => Binary(ir::LShr),
        op::ShiftRightArithmetic => Binary(ir::AShr),
        op::BitwiseAnd | op::LogicalAnd => Binary(ir::And),
        op::BitwiseOr | op::LogicalOr => Binary(ir::Or),
        op::BitwiseXor => Binary(ir::Xor),
        op::FAdd => Binary(ir::FAdd),
        op::FSub => Binary(ir::FSub),
        op::FMul => Binary(ir::FMul),
        op::FDiv => Binary(ir::FDiv),
        op::FRem => Binary(ir::FRem),
        op::IEqual | op::LogicalEqual | op::PtrEqual => Compare(int::EQ),
        op::INotEqual | op::LogicalNotEqual | op::PtrNotEqual => Compare(int::NE),
        op::UGreaterThan => Compare(int::UGT),
        op::UGreaterThanEqual => Compare(int::UGE),
        op::ULessThan => Compare(int::ULT),
        op::ULessThanEqual => Compare(int::ULE),
        op::SGreaterThan => Compare(int::SGT),
        op::SGreaterThanEqual => Compare(int::SGE),
        op::SLessThan => Compare(int::SLT),
        op::SLessThanEqual => Compare(int::SLE),
        op::FOrdEqual => Compare(float::OEQ),
        op::FOrdNotEqual | op::LessOrGreater => Compare(float::ONE),
        op::FOrdGreaterThan => Compare(float::OGT),
        op::FOrdGreaterThanEqual => Compare(float::OGE),
        op::FOrdLessThan => Compare(float::OLT),
        op::FOrdLessThanEqual => Compare(float::OLE),
        op::FUnordEqual => Compare(float::UEQ),
        op::FUnordNotEqual => Compare(float::UNE),
        op::FUnordGreaterThan => Compare(float::UGT),
        op::FUnordGreaterThanEqual => Compare(float::UGE),
        op::FUnordLessThan => Compare(float::ULT),
        op::FUnordLessThanEqual => Compare(float::ULE),
        op::Ordered => Compare(float::ORD),
        op::Unordered => Compare(float::UNO),
        op::ConvertFToU => Cast(ir::FPToUI),
        op::ConvertFToS => Cast(ir::FPToSI),
        op::ConvertUToF => Cast(ir::UIToFP),
        op::ConvertSToF => Cast(ir::SIToFP),
        op::ConvertPtrToU => Cast(ir::PtrToInt),
        op::ConvertUToPtr => Cast(ir::IntToPtr),
        op::PtrCastToGeneric
        | op::GenericCastToPtr
        | op::PtrCastToCrossWorkgroupALTERA
        | op::CrossWorkgroupCastToPtrALTERA => Cast(ir::AddrSpaceCast),
        _ => return None,
    })
}

/// What `FPFastMathDefault` allows.
#[derive(Default)]
pub(super) struct FastMath {
    /// By the hub's function and the width of the floats.
    defaults: FxHashMap<(Id, u32), FPFastMathMode>,
    /// The widths that some entry point wants computed as written.
    precise_widths: Vec<u32>,
    /// The function that is being lifted.
    pub function: Id,
}

/// Whether it allows all that the hub takes for granted where a shader's arithmetic is not precise.
fn is_fast(mode: FPFastMathMode) -> bool {
    use FPFastMathMode as M;
    mode.has(M::Fast)
        || [M::AllowContract, M::AllowReassoc, M::NotNaN, M::NotInf, M::NSZ].iter().all(|&it| mode.has(it))
}

impl FastMath {
    pub fn add_defaults(&mut self, entry: &EntryPoint) {
        if entry.mode(ExecutionMode::FPFastMathDefault).is_none() {
            return;
        }
        for (_, parameters) in entry.modes.iter().filter(|mode| mode.0 == ExecutionMode::FPFastMathDefault) {
            let [width, mode] = parameters[..] else { continue };
            // Two types of one width share what both allow.
            self.defaults.entry((entry.function, width)).or_insert(FPFastMathMode(mode)).0 &= mode;
        }
        // Beside a default for one type, a type without one allows nothing.
        for width in [8, 16, 32, 64] {
            let is_free = self.defaults.get(&(entry.function, width)).is_some_and(|&mode| is_fast(mode));
            if !is_free && !self.precise_widths.contains(&width) {
                self.precise_widths.push(width);
            }
        }
    }
}

impl<'m> Lifter<'m> {
    fn fast_math_mode(&self, id: Id) -> Option<FPFastMathMode> {
        self.decoration(id, Decoration::FPFastMathMode).map(|decorated| FPFastMathMode(decorated.value()))
    }

    /// In a shader, whether fast-math modes want an instruction computed as written.
    pub(super) fn precision_of(&self, inst: InstRef<'_>) -> Marks {
        let is_precise = match self.fast_math_mode(inst.result()) {
            Some(mode) => !is_fast(mode),
            None if self.fast_math.precise_widths.is_empty() => false,
            None => {
                // A comparison's result does not show the width.
                let is_test =
                    spirv::opcode_info(inst.op()).is_some_and(|info| info.class == spirv::Class::RelationalAndLogical);
                let ty = if is_test && inst.op() != op::Select { inst.arg(0).ty() } else { inst.ty() };
                // `Modf` and `Frexp` give a struct that starts with the float.
                let ty = ty.members().next().filter(|_| inst.op() == op::ExtInst).unwrap_or(ty);
                ty.scalar().is_float() && self.fast_math.precise_widths.contains(&ty.width())
            }
        };
        if is_precise && !self.is_kernel() { Marks::PRECISE } else { Marks::NONE }
    }

    /// Gives an instruction's fast-math mode to the arithmetic among the hub's ids that it has become.
    pub(super) fn pass_fast_math_on(&mut self, source: Id, steps: Range<u32>) {
        let Some(mode) = self.fast_math_mode(source) else { return };
        for id in steps.map(Id) {
            if matches!(self.out.value(id).op(), ir::FMul | ir::FAdd | ir::Native) {
                self.out
                    .description
                    .decorations
                    .entry(id)
                    .or_default()
                    .push((Decoration::FPFastMathMode, vec![mode.0]));
            }
        }
    }

    pub(super) fn float_flags(&self, code: Code<'_>) -> u32 {
        if !self.is_kernel() {
            return 0;
        }
        let default = || self.fast_math.defaults.get(&(self.fast_math.function, code.arg(0).ty().width())).copied();
        let mode = self.fast_math_mode(code.result()).or_else(default).unwrap_or(FPFastMathMode::None);
        crate::hub::fast_math::flags_for(mode)
    }

    fn wrap_flags(&self, code: Code<'_>) -> u32 {
        let flags =
            [(Decoration::NoSignedWrap, flag::NO_SIGNED_WRAP), (Decoration::NoUnsignedWrap, flag::NO_UNSIGNED_WRAP)];
        flags.into_iter().filter(|row| self.has(code.result(), row.0)).fold(0, |flags, row| flags | row.1)
    }

    /// Whether a decoration changes what a conversion gives.
    pub(super) fn is_adjusted(&self, conversion: Id) -> bool {
        use Decoration as D;
        [D::FPRoundingMode, D::SaturatedConversion, D::SaturatedToLargestFloat8NormalConversionEXT]
            .into_iter()
            .any(|kind| self.has(conversion, kind))
    }

    /// None for an instruction that stays SPIR-V's.
    pub(super) fn arithmetic(&mut self, code: Code<'m>, type_id: Id) -> Result<Option<Id>> {
        if code.op == op::Select {
            let operands = self.values(code.args_from(0))?;
            return Ok(Some(self.out.emit(ir::Select, type_id, &[operands[0].0, operands[1].0, operands[2].0, 0])));
        }
        let form = form_of(code.op);
        let is_conversion = matches!(code.op, op::UConvert | op::SConvert | op::FConvert | op::Bitcast);
        let is_other = matches!(code.op, op::SNegate | op::FNegate | op::Not | op::LogicalNot | op::SMod | op::FMod);
        if !(form.is_some() || is_conversion || is_other || super::matrices::is_product(code.op)) {
            return Ok(None);
        }
        let from = self.type_id(code.arg(0).ty())?;
        if code.op == op::Bitcast && from == type_id && !self.is_native(from) {
            return self.value(code.arg(0)).map(Some);
        }
        if self.is_native(type_id)
            || self.is_native(from)
            || (is_conversion || matches!(form, Some(Form::Cast(_)))) && self.is_adjusted(code.result())
        {
            return Ok(None);
        }
        let left = self.value(code.arg(0))?;
        let right = if code.words.len() > 1 { self.value(code.arg(1))? } else { Id::NONE };
        Ok(Some(match (form, code.op) {
            (Some(Form::Binary(op)), _) if Class::of(op) == Class::FloatBinary => {
                self.out.emit(op, type_id, &[left.0, right.0, self.float_flags(code)])
            }
            (Some(Form::Binary(op)), _) => {
                // A shift's count may have another width.
                let right = self.out.resize(right, type_id, false);
                self.out.emit(op, type_id, &[left.0, right.0, self.wrap_flags(code)])
            }
            (Some(Form::Compare(predicate)), _) if predicate < int::EQ => {
                self.out.emit(ir::FCmp, type_id, &[left.0, right.0, self.float_flags(code), predicate])
            }
            (Some(Form::Compare(predicate)), _) => self.out.emit(ir::ICmp, type_id, &[left.0, right.0, 0, predicate]),
            (Some(Form::Cast(op)), _) => self.out.cast(op, left, type_id),
            (_, op::UConvert | op::SConvert) => self.out.resize(left, type_id, code.op == op::SConvert),
            (_, op::FConvert) => self.float_conversion(left, type_id),
            (_, op::Bitcast) => self.bitcast(left, from, type_id),
            (_, op::Not | op::LogicalNot) => {
                let ones = self.all_ones(type_id);
                self.out.binary(ir::Xor, left, ones)
            }
            (_, op::FNegate) => self.out.emit(ir::FNeg, type_id, &[left.0, self.float_flags(code)]),
            (_, op::SNegate) => {
                let zero = self.out.zero(type_id);
                self.out.emit(ir::Sub, type_id, &[zero.0, left.0, self.wrap_flags(code)])
            }
            (_, op::SMod) => self.modulo(left, right, [ir::SRem, ir::Add], [int::NE, int::SLT]),
            (_, op::FMod) => self.modulo(left, right, [ir::FRem, ir::FAdd], [float::ONE, float::OLT]),
            _ => self.product(code, left, right, type_id),
        }))
    }

    fn all_ones(&mut self, type_id: Id) -> Id {
        let (scalar, lanes) = (self.out.ty(type_id).scalar(), self.out.ty(type_id).lanes());
        let words = vec![u32::MAX; scalar.bits().unwrap_or(0).div_ceil(u32::BITS) as usize];
        let ones = self.number(scalar.result(), &words);
        lanes.map_or(ones, |lanes| self.out.aggregate(type_id, &vec![ones; lanes as usize]))
    }

    /// The remainder that takes the divisor's sign, from the one that takes the dividend's.
    fn modulo(&mut self, dividend: Id, divisor: Id, [remainder, add]: [Op; 2], [unequal, less]: [u32; 2]) -> Id {
        // A relaxed remainder could lose its sign.
        let marks = self.out.marks;
        if remainder == ir::SRem {
            self.out.marks = marks.without(Marks::RELAXED);
        }
        let (remainder, type_id) = (self.out.binary(remainder, dividend, divisor), self.out.type_of(dividend));
        let zero = self.out.zero(type_id);
        let [remainder_sign, divisor_sign] = [remainder, divisor].map(|value| self.out.compare(less, value, zero));
        let signs_differ = self.out.binary(ir::Xor, remainder_sign, divisor_sign);
        let is_inexact = self.out.compare(unequal, remainder, zero);
        let (is_off, moved) =
            (self.out.binary(ir::And, signs_differ, is_inexact), self.out.binary(add, remainder, divisor));
        self.out.marks = marks;
        self.out.select(is_off, moved, remainder)
    }

    fn float_conversion(&mut self, mut value: Id, to: Id) -> Id {
        let (from_bits, to_bits) = (self.out.type_view(value).scalar().bits(), self.out.ty(to).scalar().bits());
        if from_bits == to_bits && self.out.type_of(value) != to {
            // Between `half` and `bfloat`. A `float` holds either exactly.
            let float = self.out.float_type(32);
            let wide = self.out.shaped_like(to, float);
            value = self.out.cast(ir::FPExt, value, wide);
        }
        self.out.cast(if from_bits < to_bits { ir::FPExt } else { ir::FPTrunc }, value, to)
    }

    fn bitcast(&mut self, value: Id, from: Id, to: Id) -> Id {
        match [from, to].map(|ty| self.out.ty(ty).scalar().is_pointer()) {
            [true, true] => self.out.emit(ir::AddrSpaceCast, to, &[value.0, 0]),
            [true, false] => {
                let address = self.address_type(from, to);
                let number = self.out.emit(ir::PtrToInt, address, &[value.0, 0]);
                self.out.cast(ir::BitCast, number, to)
            }
            [false, true] => {
                let address = self.address_type(to, from);
                let number = self.out.cast(ir::BitCast, value, address);
                self.out.cast(ir::IntToPtr, number, to)
            }
            [false, false] => self.out.cast(ir::BitCast, value, to),
        }
    }

    /// An integer for each of the pointers, with all the bits of `numbers` between them.
    fn address_type(&mut self, pointers: Id, numbers: Id) -> Id {
        let lanes = |ty: Id| self.out.ty(ty).lanes().unwrap_or(1) as u32;
        let bits = self.out.ty(numbers).scalar().bits().unwrap_or(0).saturating_mul(lanes(numbers)) / lanes(pointers);
        let int = self.out.int_type(bits);
        self.out.shaped_like(pointers, int)
    }
}
