//! The atomic functions that take their operands in another way than SPIR-V.

use spvdx_model::llvm::{Value, int_predicate, op as ir};
use spvdx_model::spirv::{Scope, op};
use spvdx_model::{Id, InstRef};

use crate::hub::{Emitter, Operation, space};
use crate::opencl::read::Request;
use crate::opencl::write::{self, Effect, Writer};
use crate::opencl::{memory_order as order, types};

pub fn read_initialisation(out: &mut Emitter, request: Request<'_>) -> Option<Id> {
    (request.count() == 2 && request.ty(0).is_pointer() && request.result().is_void()).then(|| {
        out.store(request.id(0), request.id(1));
        Id::NONE
    })
}

/// A weak exchange may fail for no reason, and so may be a strong one.
pub fn read_comparison(out: &mut Emitter, request: Request<'_>) -> Option<Id> {
    let (object, expected_at, ty) = (request.id(0), request.id(1), request.ty(2));
    let fits = matches!(request.count(), 3 | 5 | 6)
        && (0..2).all(|index| request.ty(index).is_pointer())
        && (3..request.count()).all(|index| request.word(index).is_some())
        && request.result().is_int();
    let bits = out.int_type(ty.bits().filter(|_| fits)?);
    let (expected, desired) = (out.load(bits, expected_at), out.cast(ir::BitCast, request.id(2), bits));
    let [equal, unequal] = [3, 4].map(|index| order::atomic_semantics(out, request.word(index), object));
    let scope = match request.word(5) {
        Some(scope) => order::scope_to_spirv(out, scope),
        None => out.u32(Scope::Device.0),
    };
    let old = out.native(op::AtomicCompareExchange, bits, &[object, scope, equal, unequal, desired, expected]);
    let failed = out.compare(int_predicate::NE, old, expected);
    // After a success, what held the expected value may belong to another work-item.
    out.when(failed, |out| out.store(expected_at, old));
    let succeeded = out.not(failed);
    Some(out.resize(succeeded, request.call.type_id(), false))
}

pub fn write_comparison(writer: &mut Writer, out: &mut Emitter, inst: InstRef<'_>) -> Option<Id> {
    let [object, scope, equal, unequal, desired, expected] =
        [0, 1, 2, 3, 4, 5].map(|at| Operation::argument(inst, at).result());
    let number = types::parameter(Value(inst).ty(), true)?;
    let (slot, generic) = (out.alloca(inst.type_id()), out.pointer_in(space::GENERIC));
    out.store(slot, expected);
    let arguments = [
        write::atomic_pointer(out, object, number.clone()),
        (out.cast(ir::AddrSpaceCast, slot, generic), number.clone().pointer_in(space::GENERIC)),
        (desired, number),
        write::ordering(out, equal),
        write::ordering(out, unequal),
        write::scope(out, scope),
    ];
    let bool_type = out.bool_type();
    writer.call(out, "atomic_compare_exchange_strong_explicit", &arguments, bool_type, Effect::Memory)?;
    Some(out.load(inst.type_id(), slot))
}

pub fn write_step(writer: &mut Writer, out: &mut Emitter, inst: InstRef<'_>) -> Option<Id> {
    let [object, scope, semantics] = [0, 1, 2].map(|position| Operation::argument(inst, position).result());
    let number = types::parameter(Value(inst).ty(), true)?;
    let arguments = [
        write::atomic_pointer(out, object, number.clone()),
        (out.number(inst.type_id(), 1), number),
        write::ordering(out, semantics),
        write::scope(out, scope),
    ];
    let is_increment = Operation::of(inst) == Some(op::AtomicIIncrement.into());
    let name = if is_increment { "atomic_fetch_add_explicit" } else { "atomic_fetch_sub_explicit" };
    writer.call(out, name, &arguments, inst.type_id(), Effect::Memory)
}
