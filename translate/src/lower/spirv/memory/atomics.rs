//! Atomic operations and fences.

use spvdx_model::llvm::{Value, at, flag, op as ir, ordering, rmw, scope};
use spvdx_model::spirv::{MemorySemantics as Semantics, Scope, op};
use spvdx_model::{Id, InstRef, Op};

use super::route::Atomic;
use crate::Result;
use crate::hub::{Operation, Scalar, space};
use crate::lower::spirv::Lowering;
use crate::lower::spirv::out::words;
use crate::lower::spirv::shapes::{Shape, is_address};
use crate::operations::ATOMICS;

const RESOURCE_MEMORY: Semantics = Semantics(Semantics::UniformMemory.0 | Semantics::ImageMemory.0);

/// Whether it is a barrier for buffers or images.
pub fn orders_resources(inst: InstRef<'_>) -> bool {
    let is_barrier = matches!(Operation::of(inst), Some(Operation::Core(op::ControlBarrier | op::MemoryBarrier)));
    let semantics = || Operation::arguments(inst).next_back().and_then(Value::int);
    inst.op() == ir::Fence || is_barrier && semantics().is_none_or(|bits| Semantics(bits as u32).has(RESOURCE_MEMORY))
}

/// None for a plain load or store.
pub fn atomic_kind(inst: Value<'_>) -> Option<Atomic> {
    match (inst.op(), inst.word(at::AtomicRmw::operation)) {
        (ir::Load, _) => (inst.word(at::Load::ordering) != ordering::NOT_ATOMIC).then_some(Atomic::Either),
        (ir::Store, _) => (inst.word(at::Store::ordering) != ordering::NOT_ATOMIC).then_some(Atomic::Either),
        (ir::AtomicRmw, rmw::EXCHANGE) => Some(Atomic::Either),
        (ir::AtomicRmw, rmw::FADD..=rmw::FMIN) => Some(Atomic::Float),
        _ => Some(Atomic::Integer),
    }
}

/// Vulkan has nothing stronger than acquire and release, and an operation has only those that it can.
fn semantics(order: u32, can_acquire: bool, can_release: bool) -> u32 {
    let is_both = order >= ordering::ACQUIRE_RELEASE;
    let order = match (
        can_acquire && (is_both || order == ordering::ACQUIRE),
        can_release && (is_both || order == ordering::RELEASE),
    ) {
        (true, true) => Semantics::AcquireRelease,
        (true, false) => Semantics::Acquire,
        (false, true) => Semantics::Release,
        (false, false) => return 0,
    };
    order.0 | RESOURCE_MEMORY.0 | Semantics::WorkgroupMemory.0
}

impl<'h> Lowering<'h> {
    fn scope_of(&self, scope: u32) -> Scope {
        match scope {
            scope::SINGLE_THREAD => Scope::Invocation,
            scope::SUBGROUP => Scope::Subgroup,
            scope::WORKGROUP => Scope::Workgroup,
            _ => self.device_scope(),
        }
    }

    pub(super) fn fence(&mut self, inst: Value<'_>) -> Id {
        let scope = self.scope_of(inst.word(at::Fence::scope));
        // One lane sees its own accesses in order.
        if scope != Scope::Invocation {
            let semantics = self.completed_semantics(semantics(inst.word(at::Fence::ordering), true, true), false);
            let operands = [scope.0, semantics].map(|word| self.out.uint(word).0);
            self.out.statement(op::MemoryBarrier, &operands);
        }
        Id::NONE
    }

    /// The pointer, and the type that it points to.
    fn atomic_pointer(&mut self, pointer: Value<'h>, value: &Shape, kind: Atomic) -> Result<(Id, Id)> {
        if is_address(pointer.ty()) {
            return Ok((self.physical_pointer(pointer, value)?, value.id));
        }
        if matches!(pointer.ty().address_space(), Some(space::FUNCTION | space::PRIVATE)) {
            return Err(self.unsupported("atomic operations on a lane's own memory"));
        }
        let place = self.place(pointer)?;
        let chain =
            self.atomic_chain(&place.object, &place.offset, value, kind).ok_or_else(|| self.no_route(&place))?;
        Ok((self.pointer(&place, &chain)?, chain.end.id))
    }

    pub(super) fn atomic(&mut self, inst: Value<'h>, shape: &Shape, kind: Atomic) -> Result<Id> {
        let (pointer, pointee) = self.atomic_pointer(inst.operand(0), shape, kind)?;
        let (order, scope) = if inst.op() == ir::Load {
            (at::Load::ordering, at::Load::scope)
        } else {
            (at::Store::ordering, at::Store::scope)
        };
        let scope = match self.scope_of(inst.word(scope)) {
            Scope::Device | Scope::QueueFamily if inst.operand(0).ty().address_space() == Some(space::WORKGROUP) => {
                Scope::Workgroup
            }
            scope => scope,
        };
        let order = if scope == Scope::Invocation { ordering::MONOTONIC } else { inst.word(order) };
        let flags = inst.word(if inst.op() == ir::Load { at::Load::flags } else { at::Store::flags });
        let [equal, unequal] =
            [(inst.op() != ir::Store, inst.op() != ir::Load), (true, false)].map(|(acquires, releases)| {
                self.completed_semantics(semantics(order, acquires, releases), flags & flag::VOLATILE != 0)
            });
        let head = [scope.0, equal].map(|word| self.out.uint(word));
        let mut operands = vec![pointer, head[0], head[1]];
        let operand =
            |this: &mut Self, index| this.value(inst.operand(index)).map(|value| this.out.retype(value, pointee));
        let opcode = match inst.op() {
            ir::Load => op::AtomicLoad,
            ir::Store => {
                operands.push(operand(self, at::Store::value)?);
                self.out.statement(op::AtomicStore, &words(&operands));
                return Ok(Id::NONE);
            }
            ir::CmpXchg => {
                let unequal = self.out.uint(unequal);
                operands.extend([
                    unequal,
                    operand(self, at::CmpXchg::replacement)?,
                    operand(self, at::CmpXchg::expected)?,
                ]);
                op::AtomicCompareExchange
            }
            _ => {
                let (operation, value) = (inst.word(at::AtomicRmw::operation), operand(self, at::AtomicRmw::value)?);
                operands.push(if operation == rmw::FSUB {
                    self.out.emit(op::FNegate, pointee, &[value.0])
                } else {
                    value
                });
                let row = ATOMICS.iter().find(|row| row.0 == operation);
                row.ok_or_else(|| {
                    self.unsupported(format!(
                        "atomic operations that SPIR-V lacks: {}",
                        rmw::name(operation).unwrap_or("?")
                    ))
                })?
                .1
            }
        };
        let old = self.emit_atomic(opcode, pointee, &operands, shape.id);
        if inst.op() != ir::CmpXchg {
            return Ok(old);
        }
        let (expected, bool_type) =
            (self.value(inst.operand(at::CmpXchg::expected))?, self.out.scalar_type(Scalar::Bool));
        let (is_expected, pair) =
            (self.out.emit(op::IEqual, bool_type, &[old.0, expected.0]), self.type_id(inst.ty())?);
        Ok(self.out.construct(pair, &[old, is_expected]))
    }

    fn emit_atomic(&mut self, opcode: Op, pointee: Id, operands: &[Id], result_type: Id) -> Id {
        let old = self.out.emit(opcode, pointee, &words(operands));
        self.out.kept.push(old);
        self.out.retype(old, result_type)
    }

    /// An atomic instruction that the hub holds as SPIR-V's.
    pub(in crate::lower::spirv) fn native_atomic(&mut self, inst: Value<'h>, operation: Operation) -> Result<Id> {
        let (Operation::Core(opcode), Some(last)) = (operation, Operation::arguments(inst.0).next_back()) else {
            return Err(self.unsupported(format!("the instruction {operation}")));
        };
        let shape = self.shape(if inst.ty().is_void() { last.ty() } else { inst.ty() })?;
        let kind = if matches!(shape.numbers(), Some((Scalar::Float(_), _))) { Atomic::Float } else { Atomic::Integer };
        let (pointer, pointee) = self.atomic_pointer(Operation::argument(inst.0, 0), &shape, kind)?;
        let mut operands = vec![pointer];
        for (argument, spec) in Operation::arguments(inst.0).zip(operation.operands()).skip(1) {
            let value = self.value(argument)?;
            operands.push(if spec.kind == spvdx_model::spirv::Kind::Id {
                self.out.retype(value, pointee)
            } else {
                value
            });
        }
        if inst.ty().is_void() {
            self.out.statement(opcode, &words(&operands));
            return Ok(Id::NONE);
        }
        Ok(self.emit_atomic(opcode, pointee, &operands, shape.id))
    }
}
