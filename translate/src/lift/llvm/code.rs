//! LLVM's own instructions.

use spvdx_model::llvm::{Call, Class, Type, Value, at, flag, op};
use spvdx_model::spirv::StorageClass;
use spvdx_model::{Id, Op};

use super::Lifter;
use crate::hub::{Emitter, Marks, space};
use crate::{Failure, Result};

fn holds_floats(ty: Type<'_>) -> bool {
    std::iter::successors(Some(ty), |ty| ty.element()).any(Type::is_float)
}

/// Whether it is floating-point arithmetic that may be neither fused nor reordered.
fn is_precise(inst: Value<'_>, flags: u32) -> bool {
    let is_arithmetic = Class::of(inst.op()) == Class::FloatBinary || inst.op() == op::Call && holds_floats(inst.ty());
    is_arithmetic && flags & (flag::REASSOCIATE | flag::ALLOW_CONTRACT) == 0
}

impl<'m> Lifter<'m> {
    pub(super) fn lift_inst(&mut self, inst: Value<'m>) -> Result {
        if inst.is_debug_record() {
            self.debug_record(inst);
        }
        if inst.is_debug_record() || inst.op() == op::OperandBundle || !inst.role().is_executed() {
            return Ok(());
        }
        self.out.offset = inst.offset() as u32;
        self.locate(inst);
        let first_new = Id(self.out.module().bound());
        let flags = self.flags.of(inst);
        self.out.marks = if !self.is_kernel() && is_precise(inst, flags) { Marks::PRECISE } else { Marks::NONE };
        if self.is_ieee && (self.out.marks.has(Marks::PRECISE) || inst.op() == op::FCmp) {
            self.out.marks = self.out.marks | Marks::IEEE;
        }
        let lifted = self.compute(inst)?;
        self.out.marks = Marks::NONE;
        if self.is_kernel() && lifted.0 >= first_new.0 && self.out.value(lifted).op() == op::Native {
            crate::hub::fast_math::decorate(&mut self.out, lifted, flags);
        }
        self.define(inst, lifted, first_new)
    }

    /// Records what an instruction has become. Its name and decorations go only to a value that was made for it.
    pub(super) fn define(&mut self, inst: Value<'_>, lifted: Id, first_new: Id) -> Result {
        *self.ids.entry(inst.result()) = lifted;
        if lifted.0 < first_new.0 || !self.out.value(lifted).role().is_executed() {
            return Ok(());
        }
        if !inst.name().is_empty() {
            self.out.tables().set_name(lifted, inst.name());
        }
        self.read_decorations(inst, lifted)
    }

    /// Emits an instruction or a constant expression.
    pub(super) fn compute(&mut self, inst: Value<'m>) -> Result<Id> {
        let (operation, first) = inst.operation();
        let source = inst.operand(first);
        match (operation, Class::of(operation)) {
            (op::Call, _) => self.call(Call(*inst)),
            (op::Freeze, _) => self.frozen(source),
            (op::BitCast, _) if inst.ty().is_pointer() && source.ty().is_pointer() => self.value(source),
            (op::AddrSpaceCast, _) if !self.is_kernel() => self.value(source),
            (op::PtrToAddr, _) => self.copy_as(inst, op::PtrToInt),
            // `opt` writes a sum so where it can, and addresses are easier to take apart with the sum.
            (op::Or, _)
                if inst.flags() & flag::DISJOINT != 0 && !self.is_kernel() && inst.ty().scalar().bits() > Some(1) =>
            {
                self.copy_as(inst, op::Add)
            }
            (op::GetElementPtr, _) => self.element_pointer(inst),
            (op::Alloca, _) => self.alloca(inst),
            (op::Load | op::Store | op::AtomicRmw | op::CmpXchg | op::Fence, _) => self.access(inst),
            (op::Select, _) => self.copy(inst).inspect(|&id| self.mark_choice(id)),
            (op::ICmp, _) if source.ty().is_pointer() && self.hlsl.is_some() => self.copy(inst),
            (op::ICmp | op::PtrToInt, _) if source.ty().scalar().is_pointer() && !self.is_physical(source.ty()) => {
                Err(self.unsupported("pointers as numbers: a shader's pointers have no address"))
            }
            (_, Class::IntBinary | Class::FloatBinary | Class::Cast)
            | (op::FNeg | op::ICmp | op::FCmp, _)
            | (op::ExtractElement | op::InsertElement | op::ShuffleVector | op::ExtractValue | op::InsertValue, _)
            | (op::Ret | op::Br | op::CondBr | op::Switch | op::Unreachable, _) => self.copy(inst),
            (op::Phi, _) => Err(Failure::invalid(*inst, "a phi follows another instruction")),
            (op::VAArg, _) => Err(self.unsupported("variadic functions")),
            _ => Err(self.unsupported(format!("instruction: {operation}"))),
        }
    }

    pub(super) fn copy(&mut self, inst: Value<'_>) -> Result<Id> {
        self.copy_as(inst, inst.operation().0)
    }

    /// A shader keeps only the flags that are no hints.
    fn copy_as(&mut self, inst: Value<'_>, operation: Op) -> Result<Id> {
        let lift = if self.flags.is_frozen_later(inst) { Self::frozen } else { Self::value };
        let (ty, mut operands) = (self.ty(inst.ty())?, self.operands(*inst, lift)?);
        if let Some(flags) = inst.flags_operand() {
            operands[flags] &= if self.is_kernel() { self.flags.of(inst) } else { flag::VOLATILE };
        }
        if matches!(operation, op::ExtractElement | op::InsertElement) {
            let last = operands.len() - 1;
            operands[last] = self.narrow_index(Id(operands[last]), false).0;
        }
        Ok(self.out.emit(operation, ty, &operands[inst.operation().1..]))
    }

    /// Whether a pointer of the input is a number.
    pub(super) fn is_physical(&self, pointer: Type<'_>) -> bool {
        self.is_kernel()
            || pointer.scalar().address_space() == Some(space::of_class(StorageClass::PhysicalStorageBuffer))
    }

    /// An index as an `i32`, so that a shader needs no 64-bit integers for it.
    pub(super) fn narrow_index(&mut self, index: Id, is_signed: bool) -> Id {
        let (int, value) = (self.out.int_type(32), self.out.value(index));
        let (source, is_signed) = match value.op() {
            _ if self.is_kernel() || !value.ty().is_int() => return index,
            op::ConstantInt => {
                let bits = if is_signed { value.signed_int().map(|it| it as u64) } else { value.int() };
                return self.out.number(int, bits.unwrap_or(0));
            }
            op::ZExt | op::SExt if value.ty().bits() > Some(32) => (value.id(at::ZExt::value), value.op() == op::SExt),
            _ => (index, is_signed),
        };
        self.out.resize(source, int, is_signed)
    }

    /// One with vectors of pointers or of indices is one for each lane.
    fn element_pointer(&mut self, inst: Value<'m>) -> Result<Id> {
        let (_, first) = inst.operation();
        let source = self.ty(Type(inst.arg(first + at::GetElementPtr::source_type)))?;
        let positions = [first + at::GetElementPtr::pointer]
            .into_iter()
            .chain(first + at::GetElementPtr::indices..inst.operand_count());
        let operands = positions.map(|position| self.value(inst.operand(position))).collect::<Result<Vec<_>>>()?;
        let (is_physical, mut lanes) = (self.is_physical(inst.ty()), Vec::new());
        for lane in 0..inst.ty().lanes().unwrap_or(1) as u32 {
            let mut scalars: Vec<_> = operands.iter().map(|&operand| self.lane(operand, lane)).collect();
            for index in scalars[1..].iter_mut().filter(|_| !is_physical) {
                *index = self.narrow_index(*index, true);
            }
            let is_exact = !is_physical && self.is_foreign_shader();
            let step = if is_exact { steps_past_subscripts } else { Emitter::gep };
            let pointer = step(&mut self.out, source, scalars[0], &scalars[1..]);
            if self.is_kernel() {
                self.out.operands_mut(pointer)[at::GetElementPtr::flags] = inst.flags() & flag::IN_BOUNDS;
            }
            lanes.push(pointer);
        }
        if inst.ty().is_vector() { self.ty(inst.ty()).map(|ty| self.out.compose(ty, &lanes)) } else { Ok(lanes[0]) }
    }

    /// A lane of a vector, as a constant if it is one. A scalar is in every lane.
    pub(super) fn lane(&mut self, value: Id, lane: u32) -> Id {
        let view = self.out.value(value);
        match (view.ty().is_vector(), view.element_bits(lane as usize), view.ty().scalar().result()) {
            (false, ..) => value,
            (true, Some(bits), scalar) => self.out.number(scalar, bits),
            (true, None, _) => self.out.extract(value, lane),
        }
    }

    fn alloca(&mut self, inst: Value<'m>) -> Result<Id> {
        let count = inst.operand(at::Alloca::count);
        let id = match count.int() {
            Some(count) => {
                let element = self.ty(Type(inst.arg(at::Alloca::allocated_type)))?;
                let ty = if count == 1 { element } else { self.out.array_type(element, count) };
                self.out.alloca(ty)
            }
            None if self.is_kernel() => self.copy(inst)?,
            None => return Err(self.unsupported("alloca: its size is not constant")),
        };
        if self.is_kernel() {
            let ty = self.ty(inst.ty())?;
            self.out.set_type(id, ty);
            self.out.operands_mut(id)[at::Alloca::alignment] = inst.word(at::Alloca::alignment);
        }
        Ok(id)
    }
}

/// LLVM lets a run-time subscript run past its array into what follows, and the hub only a first index. So each
/// subscript becomes one, unless its array is a whole variable.
fn steps_past_subscripts(out: &mut Emitter, mut source: Id, mut pointer: Id, indices: &[Id]) -> Id {
    let is_whole = out.value(pointer).variable_type().is_some_and(|held| held.result() == source);
    let (mut ty, mut start) = (source, 0);
    for (position, &index) in indices.iter().enumerate().skip(1) {
        ty = out.ty(ty).indexed_by(out.value(index)).map_or(ty, |inner| inner.result());
        if out.value(index).int().is_none() && !(is_whole && position == 1) {
            let zero = out.u32(0);
            pointer = out.gep(source, pointer, &[&indices[start..position], &[zero]].concat());
            (source, start) = (ty, position);
        }
    }
    out.gep(source, pointer, &indices[start..])
}
