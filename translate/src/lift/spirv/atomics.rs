//! The atomic instructions that LLVM has too.

use spvdx_model::llvm::{flag, op as ir, ordering, rmw, scope};
use spvdx_model::spirv::{MemorySemantics as Semantics, Scope, op};
use spvdx_model::{Id, InstRef};

use super::Lifter;
use super::code::Code;
use super::layouts::scalar_bytes;
use crate::Result;
use crate::operations::ATOMICS;

const ORDERINGS: [(Semantics, u32); 4] = [
    (Semantics::SequentiallyConsistent, ordering::SEQUENTIAL),
    (Semantics::AcquireRelease, ordering::ACQUIRE_RELEASE),
    (Semantics::Acquire, ordering::ACQUIRE),
    (Semantics::Release, ordering::RELEASE),
];

/// LLVM's orderings cover every kind of memory that lanes share, but for a stage's outputs.
fn ordering_of(semantics: InstRef<'_>, can_acquire: bool, can_release: bool) -> Option<u32> {
    let semantics = Some(Semantics(semantics.constant_bits()? as u32)).filter(|it| !it.has(Semantics::OutputMemory))?;
    let order = ORDERINGS.iter().find(|row| semantics.has(row.0)).map_or(ordering::MONOTONIC, |row| row.1);
    Some(match order {
        ordering::ACQUIRE_RELEASE if !can_release => ordering::ACQUIRE,
        ordering::ACQUIRE_RELEASE if !can_acquire => ordering::RELEASE,
        ordering::ACQUIRE if !can_acquire => ordering::MONOTONIC,
        ordering::RELEASE if !can_release => ordering::MONOTONIC,
        order => order,
    })
}

fn scope_of(scope: InstRef<'_>) -> Option<u32> {
    match Scope(scope.constant_bits()? as u32) {
        Scope::CrossDevice => Some(scope::SYSTEM),
        Scope::Device | Scope::QueueFamily => Some(scope::DEVICE),
        Scope::Workgroup => Some(scope::WORKGROUP),
        Scope::Subgroup => Some(scope::SUBGROUP),
        Scope::Invocation => Some(scope::SINGLE_THREAD),
        _ => None,
    }
}

impl<'m> Lifter<'m> {
    /// A kernel's stay as they are where OpenCL has a function for them.
    pub(super) fn atomic(&mut self, code: Code<'m>, type_id: Id) -> Result<Id> {
        let ty = if code.op == op::AtomicStore { code.arg(3).ty() } else { code.ty() };
        let is_in_opencl = self.is_kernel() && !ty.is_vector() && ty.encoding().is_none();
        let is_moved = matches!(code.op, op::AtomicLoad | op::AtomicStore | op::AtomicExchange);
        let order = ordering_of(code.arg(2), code.op != op::AtomicStore, code.op != op::AtomicLoad);
        let (Some(scope), Some(order), false) =
            (scope_of(code.arg(1)), order, is_in_opencl || is_moved && ty.is_vector())
        else {
            return self.native(code, type_id);
        };
        let is_volatile = Semantics(code.arg(2).word(0)).has(Semantics::Volatile);
        let (flags, alignment) =
            (if is_volatile { flag::VOLATILE } else { 0 }, scalar_bytes(ty) * self.length(ty)? as u32);
        let (operation, value) = match (code.op, ATOMICS.iter().find(|row| row.1 == code.op)) {
            (op::AtomicLoad, _) => {
                let pointer = self.value(code.arg(0))?;
                return Ok(self.out.emit(ir::Load, type_id, &[pointer.0, alignment, flags, order, scope]));
            }
            (op::AtomicStore, _) => {
                let (pointer, value) = (self.value(code.arg(0))?, self.value(code.arg(3))?);
                self.out.emit(ir::Store, Id::NONE, &[pointer.0, value.0, alignment, flags, order, scope]);
                return Ok(Id::NONE);
            }
            (op::AtomicCompareExchange | op::AtomicCompareExchangeWeak, _) => {
                let Some(failure) = ordering_of(code.arg(3), true, false) else { return self.native(code, type_id) };
                let (operands, bool_type) =
                    (self.values([0, 4, 5].map(|index| code.arg(index)))?, self.out.bool_type());
                let [pointer, replacement, expected] = [0, 1, 2].map(|index| operands[index].0);
                let operands = [pointer, expected, alignment, flags, order, scope, replacement, failure];
                let pair_type = self.out.struct_type(&[type_id, bool_type], false);
                let pair = self.out.emit(ir::CmpXchg, pair_type, &operands);
                return Ok(self.out.extract(pair, 0));
            }
            (op::AtomicIIncrement, _) => (rmw::ADD, self.out.number(type_id, 1)),
            (op::AtomicIDecrement, _) => (rmw::SUB, self.out.number(type_id, 1)),
            (op::AtomicFAddEXT, _) if code.arg(3).op() == op::FNegate => (rmw::FSUB, self.value(code.arg(3).arg(0))?),
            (_, Some(row)) => (row.0, self.value(code.arg(3))?),
            (_, None) => return self.native(code, type_id),
        };
        let pointer = self.value(code.arg(0))?;
        Ok(self.out.emit(ir::AtomicRmw, type_id, &[pointer.0, value.0, alignment, flags, order, scope, operation]))
    }
}
