//! Pointers: their types, offsets and casts, and the accesses through them.

use spvdx_model::llvm::{Type, Value, at, flag, op as ir};
use spvdx_model::spirv::{Decoration, MemoryAccess, StorageClass as Class, op};
use spvdx_model::{Id, Op};

use crate::Result;
use crate::hub::{Address, Scalar};
use crate::lower::spirv::Lowering;
use crate::lower::spirv::out::words;

impl Lowering<'_> {
    /// What was emitted for a value, as the value's plain type.
    pub(super) fn as_value(&mut self, id: Id, value: Value<'_>) -> Result<Id> {
        if !value.ty().is_pointer() {
            return Ok(id);
        }
        let plain = self.type_id(value.ty())?;
        Ok(self.retyped(id, plain))
    }

    fn without_cast(&self, pointer: Id) -> Id {
        let cast = self.out.def(pointer);
        let source = match cast.op() {
            op::Bitcast => cast.arg(0),
            op::SpecConstantOp if cast.word(0) == op::Bitcast.0 => cast.arg(1),
            _ => return pointer,
        };
        if source.type_def().op() == op::TypePointer { source.result() } else { pointer }
    }

    /// A pointer as another type in its storage class. Any other value has that type already.
    pub(super) fn retyped(&mut self, pointer: Id, type_id: Id) -> Id {
        let source = self.without_cast(pointer);
        match self.out.def(source).op() {
            _ if self.out.type_of(pointer) == type_id => pointer,
            _ if self.out.type_of(source) == type_id => source,
            opcode @ (op::ConstantNull | op::Undef) => self.out.intern(opcode, type_id, &[]),
            _ => self.compute(op::Bitcast, type_id, &[source.0]),
        }
    }

    /// A pointer with the type that it was made with.
    pub(in crate::lower::spirv) fn own_pointer(&mut self, pointer: Value<'_>) -> Result<Id> {
        self.value(pointer).map(|id| self.without_cast(id))
    }

    pub(super) fn pointer_as(&mut self, pointer: Value<'_>, pointee: Id) -> Result<Id> {
        let (id, type_id) = (self.value(pointer)?, self.pointer_to(pointer.ty(), Some(pointee))?);
        Ok(self.retyped(id, type_id))
    }

    pub(super) fn pointee_of(&self, pointer: Id) -> Id {
        self.out.def(pointer).type_def().id(1)
    }

    pub(super) fn local_variable(&mut self, alloca: Value<'_>) -> Result<Id> {
        let (count, class) = match self.storage_class(alloca.ty())? {
            Class::Function | Class::Generic => (alloca.operand(at::Alloca::count), Class::Function),
            class => return Err(self.unsupported(format!("local variables in the {class} address space"))),
        };
        let ty = Type(alloca.arg(at::Alloca::allocated_type));
        // No byte of an empty array can be accessed.
        let element = if ty.is_array() && ty.length() == Some(0) { ty.element().unwrap_or(ty) } else { ty };
        let element = self.type_id(element)?;
        let id = match count.int().map(u32::try_from) {
            Some(Ok(0 | 1)) => self.out.variable(element, class, None),
            Some(Ok(count)) => {
                let array = self.out.array_type(element, Some(count));
                self.out.variable(array, class, None)
            }
            _ => {
                let (count, type_id) = (self.widened(count, false)?, self.out.pointer_type(class, element));
                self.out.emit(op::VariableLengthArrayINTEL, type_id, &[count.0])
            }
        };
        self.describe(alloca, id);
        if let alignment @ 1.. = alloca.word(at::Alloca::alignment) {
            self.out.decorate(id, Decoration::Alignment, &[alignment]);
        }
        self.in_own_space(id, alloca.ty())
    }

    /// A variable's address, for the hub's type of that. No variable is itself in the generic space.
    pub(super) fn in_own_space(&mut self, variable: Id, pointer: Type<'_>) -> Result<Id> {
        if self.storage_class(pointer)? != Class::Generic {
            return Ok(variable);
        }
        let type_id = self.pointer_to(pointer, Some(self.pointee_of(variable)))?;
        Ok(self.compute(op::PtrCastToGeneric, type_id, &[variable.0]))
    }

    fn memory_operands(&self, inst: Value<'_>, alignment: usize, flags: usize) -> Vec<u32> {
        let hints = self.description.controls.get(&inst.result()).and_then(|words| words.first().copied());
        let mut mask = hints.unwrap_or(0) & MemoryAccess::Nontemporal.0;
        mask |= if inst.word(flags) & flag::VOLATILE != 0 { MemoryAccess::Volatile.0 } else { 0 };
        match inst.word(alignment) {
            0 => Some(mask).filter(|&mask| mask != 0).into_iter().collect(),
            bytes => vec![mask | MemoryAccess::Aligned.0, bytes],
        }
    }

    pub(super) fn kernel_load(&mut self, inst: Value<'_>) -> Result<Id> {
        let type_id = self.type_id(inst.ty())?;
        let mut operands = vec![self.pointer_as(inst.operand(at::Load::pointer), type_id)?.0];
        operands.extend(self.memory_operands(inst, at::Load::alignment, at::Load::flags));
        let id = self.out.emit(op::Load, type_id, &operands);
        self.out.kept.extend((inst.word(at::Load::flags) & flag::VOLATILE != 0).then_some(id));
        Ok(id)
    }

    pub(super) fn kernel_store(&mut self, inst: Value<'_>) -> Result<Id> {
        let value = self.value(inst.operand(at::Store::value))?;
        let mut operands = vec![self.pointer_as(inst.operand(at::Store::pointer), self.out.type_of(value))?.0, value.0];
        operands.extend(self.memory_operands(inst, at::Store::alignment, at::Store::flags));
        self.out.statement(op::Store, &operands);
        Ok(Id::NONE)
    }

    fn signed_index(&mut self, index: Value<'_>) -> Result<Id> {
        let bits = index.ty().int_bits().ok_or_else(|| self.unsupported("vectors of pointers"))?;
        match index.signed_int() {
            Some(number) if self.container_bits(bits) != bits => Ok(self.size_constant(number)),
            _ => self.widened(index, true),
        }
    }

    fn size_type(&mut self) -> Id {
        self.out.scalar_type(Scalar::Unsigned(self.description.data_layout.pointer_bytes as u32 * 8))
    }

    fn size_constant(&mut self, number: i64) -> Id {
        let size = self.size_type();
        self.out.splat(size, number as u64)
    }

    /// A `getelementptr`, as an instruction or in a constant.
    pub(super) fn offset(&mut self, inst: Value<'_>) -> Result<Id> {
        let first = inst.operation().1;
        let (base, source) = (inst.operand(first), Type(inst.arg(first + at::GetElementPtr::source_type)));
        let is_in_bounds = inst.word(first + at::GetElementPtr::flags) & flag::IN_BOUNDS != 0;
        let opcode = if is_in_bounds { op::InBoundsPtrAccessChain } else { op::PtrAccessChain };
        let indices: Vec<_> =
            (first + at::GetElementPtr::indices..inst.operand_count()).map(|at| inst.operand(at)).collect();
        if indices.is_empty() {
            return self.value(base);
        }
        if !self.has_same_layout(source) {
            return self.offset_in_bytes(opcode, inst);
        }
        let (mut ty, source) = (source, self.type_id(source)?);
        let mut operands = vec![self.pointer_as(base, source)?, self.signed_index(indices[0])?];
        for &index in &indices[1..] {
            // A vector of one lane is its scalar.
            if ty.lanes() != Some(1) {
                operands.push(self.signed_index(index)?);
            }
            ty = ty.indexed_by(index).unwrap_or(ty);
        }
        let pointee = self.type_id(ty)?;
        let type_id = self.pointer_to(inst.ty(), Some(pointee))?;
        Ok(self.compute(opcode, type_id, &words(&operands)))
    }

    fn offset_in_bytes(&mut self, opcode: Op, inst: Value<'_>) -> Result<Id> {
        let (address, size) = (Address::of_step(inst, self.description.data_layout), self.size_type());
        let mut bytes = self.size_constant(address.constant);
        for term in address.terms {
            let (mut index, stride) = (self.signed_index(self.def(term.index))?, self.size_constant(term.stride));
            if self.out.type_of(index) != size {
                index = self.compute(op::SConvert, size, &[index.0]);
            }
            let product = self.compute(op::IMul, size, &[index.0, stride.0]);
            bytes = self.compute(op::IAdd, size, &[bytes.0, product.0]);
        }
        let base = self.value(self.def(address.root))?;
        Ok(self.compute(opcode, self.out.type_of(base), &[base.0, bytes.0]))
    }

    /// A cast to or from a pointer, as an instruction or in a constant.
    pub(super) fn pointer_cast(&mut self, inst: Value<'_>) -> Result<Id> {
        let (opcode, first) = inst.operation();
        let (source, type_id) = (inst.operand(first), self.type_id(inst.ty())?);
        let odd_bits = inst.ty().int_bits().filter(|&bits| self.container_bits(bits) != bits);
        let (own, value) = match opcode {
            ir::AddrSpaceCast => return self.space_cast(source, inst.ty()),
            ir::BitCast if inst.ty().is_pointer() && source.ty().is_pointer() => return self.value(source),
            ir::BitCast => (op::Bitcast, self.value(source)?),
            ir::IntToPtr => (op::ConvertUToPtr, self.widened(source, false)?),
            _ if odd_bits.is_some() => {
                let (pointer, bits) = (self.own_pointer(source)?, self.container_bits(odd_bits.unwrap_or(1)));
                let wide = self.out.scalar_type(Scalar::Unsigned(bits));
                let address = self.compute(op::ConvertPtrToU, wide, &[pointer.0]);
                return self.narrowed(address, inst.ty());
            }
            _ => (op::ConvertPtrToU, self.own_pointer(source)?),
        };
        Ok(self.compute(own, type_id, &[value.0]))
    }

    fn space_cast(&mut self, source: Value<'_>, target: Type<'_>) -> Result<Id> {
        let (from, to, pointer) =
            (self.storage_class(source.ty())?, self.storage_class(target)?, self.own_pointer(source)?);
        let type_id = self.out.pointer_type(to, self.pointee_of(pointer));
        let is_named = |class| {
            matches!(class, Class::Function | Class::Workgroup | Class::CrossWorkgroup | Class::CodeSectionINTEL)
        };
        let is_shared = |class| matches!(class, Class::DeviceOnlyALTERA | Class::HostOnlyALTERA);
        let opcode = match (from, to) {
            _ if from == to || source.is_zero() || source.is_undef() => return Ok(self.retyped(pointer, type_id)),
            (_, Class::Generic) if is_named(from) => op::PtrCastToGeneric,
            (Class::Generic, _) if is_named(to) => op::GenericCastToPtr,
            (_, Class::Generic) if is_shared(from) && !self.kernel.is_constant => {
                let global = self.out.pointer_type(Class::CrossWorkgroup, self.pointee_of(pointer));
                let pointer = self.compute(op::PtrCastToCrossWorkgroupALTERA, global, &[pointer.0]);
                return Ok(self.compute(op::PtrCastToGeneric, type_id, &[pointer.0]));
            }
            (_, Class::CrossWorkgroup) if is_shared(from) && !self.kernel.is_constant => {
                op::PtrCastToCrossWorkgroupALTERA
            }
            (Class::CrossWorkgroup, _) if is_shared(to) && !self.kernel.is_constant => {
                op::CrossWorkgroupCastToPtrALTERA
            }
            // There, a constant's address is the same as a generic pointer.
            (Class::UniformConstant, Class::Generic) | (Class::Generic, Class::UniformConstant)
                if self.description.is_amdgcn =>
            {
                let size = self.size_type();
                let address = self.compute(op::ConvertPtrToU, size, &[pointer.0]);
                return Ok(self.compute(op::ConvertUToPtr, type_id, &[address.0]));
            }
            _ => {
                return Err(self.unsupported(format!("casts between address spaces that SPIR-V lacks: {from} to {to}")));
            }
        };
        Ok(self.compute(opcode, type_id, &[pointer.0]))
    }
}
