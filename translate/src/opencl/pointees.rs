//! What the pointer operands of a kernel's instructions point to, which opaque pointers do not say.

use spvdx_model::spirv::ext::OpenCl as Cl;
use spvdx_model::spirv::{Class, ExtSet, op};
use spvdx_model::{Id, InstRef};

use crate::hub::{Emitter, Operation};

/// Puts in the description what each of a `Native`'s pointers must point to.
pub fn note_pointees(out: &mut Emitter, inst: InstRef<'_>) {
    for (position, _) in Operation::arguments(inst).enumerate().filter(|(_, it)| it.ty().is_pointer()) {
        let pointee = pointee(out, inst, position);
        out.description.argument_pointees.extend(pointee.map(|pointee| ((inst.result(), position), pointee)));
    }
}

/// The type that the pointer at a position among a `Native`'s arguments must point to; none where any serves.
pub fn pointee(out: &mut Emitter, inst: InstRef<'_>, position: usize) -> Option<Id> {
    let (operation, result) = (Operation::of(inst)?, inst.type_id());
    let type_of = |position| Operation::argument(inst, position).type_id();
    let recorded = out.description.argument_pointees.get(&(inst.result(), position)).copied();
    let scalar = |out: &Emitter, type_id| out.ty(type_id).scalar().result();
    let last = Operation::arguments(inst).next_back().map_or(Id::NONE, |last| last.type_id());
    Some(match operation {
        Operation::Extended(ExtSet::OpenCl, number) if number != Cl::prefetch => match number {
            Cl::fract | Cl::modf | Cl::sincos => result,
            Cl::frexp | Cl::lgamma_r | Cl::remquo => {
                let int = out.int_type(32);
                out.shaped_like(result, int)
            }
            Cl::vloadn => scalar(out, result),
            Cl::vstoren => scalar(out, type_of(0)),
            Cl::vload_half..=Cl::vstorea_halfn_r => out.float_type(16),
            Cl::printf if position == 0 => out.int_type(8),
            _ => return recorded,
        },
        Operation::Core(op::AtomicFlagTestAndSet | op::AtomicFlagClear) => out.int_type(32),
        Operation::Core(op::AtomicStore) => last,
        Operation::Core(op::Store) if position == 0 => type_of(1),
        Operation::Core(op::Load) => result,
        _ if operation.class() == Some(Class::Atomic) => result,
        Operation::Core(op::SubgroupBlockReadINTEL) => scalar(out, result),
        Operation::Core(op::SubgroupBlockWriteINTEL) => scalar(out, last),
        Operation::Core(op::GroupWaitEvents) => out.native_type(op::TypeEvent, &[]),
        Operation::Core(op::CaptureEventProfilingInfo) => out.int_type(64),
        Operation::Core(op::EnqueueMarker) => out.native_type(op::TypeDeviceEvent, &[]),
        Operation::Core(op::EnqueueKernel) => match operation.operands().get(position).map(|operand| operand.name) {
            Some("Wait Events" | "Ret Event") => out.native_type(op::TypeDeviceEvent, &[]),
            Some("Param") => out.int_type(8),
            _ => return recorded,
        },
        _ if operation.class() == Some(Class::DeviceSideEnqueue) => out.int_type(8),
        _ => return recorded,
    })
}
