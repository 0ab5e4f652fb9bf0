//! The handles that operations take, and the class of resource that each needs.

use spvdx_model::dxil::Type as Slot;

use super::Site;
use crate::dxil::code::instructions::UNDEFINED;
use crate::dxil::prelude::*;

rules! {
    /// An operation's handle comes straight from the call that made or annotated it.
    ///
    /// It cannot pass through a phi, a select or memory: choose the index, then make the handle. From Shader Model
    /// 6.6, a handle from a binding or a heap goes through `AnnotateHandle` first.
    HANDLE_ORIGIN = "dxil-handle-origin" {
        section: "DXIL, Resource handles",
        references: ["Instr.HandleNotFromCreateHandle"],
        example: "
            ; cbuffer: size=16
            ; cbuffer: size=16
            %either = select i1 true, %dx.types.Handle %cbuffer0, %dx.types.Handle %cbuffer1
            %row = add i32 0, 0
            %values = call %dx.types.CBufRet.f32 @dx.op.cbufferLoadLegacy.f32(i32 59, %dx.types.Handle %either, i32 %row)
        ",
    }

    /// No handle is reorder-coherent before Shader Model 6.9.
    ///
    /// Earlier models cannot reorder threads.
    HANDLE_REORDER_COHERENT = "dxil-handle-reorder-coherent" {
        section: "DXIL, Resource handles",
        references: ["Instr.ReorderCoherentRequiresSM69"],
        example: "
            ; profile: cs_6_8
            ; uav: RawBuffer reorder=1
            call void @dx.op.barrierByMemoryHandle(i32 245, %dx.types.Handle %uav0, i32 4)
        ",
    }

    /// An operation is given the class of resource that it works on.
    ///
    /// Stores, atomics and counters need a UAV, sampling needs an SRV, other loads need one of those two, and a load of
    /// constants needs a constant buffer.
    RESOURCE_CLASS = "dxil-access-class" {
        section: "DXIL, Resource operations",
        references: [
            "Instr.ResourceClassForLoad", "Instr.ResourceClassForUAVStore", "Instr.AtomicIntrinNonUAV",
            "Instr.CBufferClassForCBufferHandle", "Instr.ResourceClassForSamplerGather",
            "Instr.BufferUpdateCounterOnUAV",
        ],
        example: "
            ; profile: ps_6_0
            ; srv: StructuredBuffer
            ; sampler: Default
            call void @dx.op.bufferStore.i32(i32 69, %dx.types.Handle %srv0, i32 0, i32 0, i32 1, i32 undef, i32 undef, i32 undef, i8 1)
            %before = call i32 @dx.op.atomicBinOp.i32(i32 78, %dx.types.Handle %srv0, i32 0, i32 0, i32 0, i32 undef, i32 1)
            %count = call i32 @dx.op.bufferUpdateCounter(i32 70, %dx.types.Handle %srv0, i8 1)
            %row = call %dx.types.CBufRet.f32 @dx.op.cbufferLoadLegacy.f32(i32 59, %dx.types.Handle %srv0, i32 0)
            %value = call %dx.types.ResRet.f32 @dx.op.bufferLoad.f32(i32 68, %dx.types.Handle %sampler0, i32 0, i32 undef)
            %level = call float @dx.op.calculateLOD.f32(i32 81, %dx.types.Handle %sampler0, %dx.types.Handle %sampler0, float 0.0, float undef, float undef, i1 true)
        ",
    }
}

/// The classes that an operation accepts, their name, and DXC's rule.
pub struct Access(&'static [ResourceClass], &'static str, &'static str);

pub const LOAD: Access =
    Access(&[ResourceClass::Srv, ResourceClass::Uav], "an SRV or a UAV", "Instr.ResourceClassForLoad");
pub const STORE: Access = Access(&[ResourceClass::Uav], "a UAV", "Instr.ResourceClassForUAVStore");
pub const ATOMIC: Access = Access(&[ResourceClass::Uav], "a UAV", "Instr.AtomicIntrinNonUAV");
pub const COUNT: Access = Access(&[ResourceClass::Uav], "a UAV", "Instr.BufferUpdateCounterOnUAV");
pub const SAMPLE: Access = Access(&[ResourceClass::Srv], "an SRV", "Instr.ResourceClassForSamplerGather");
pub const CONSTANTS: Access =
    Access(&[ResourceClass::CBuffer], "a constant buffer", "Instr.CBufferClassForCBufferHandle");

impl Site<'_, '_> {
    /// The resource of a handle. One that is not the result of a call has none, even if it is a library's global.
    pub(super) fn resource(&self, index: usize) -> ResourceProperties {
        let handle = self.argument(index);
        if handle.op() == op::Call {
            return self.cx.handle_properties(handle);
        }
        demand!(self, !is_unset(handle), HANDLE_ORIGIN, "{} was never made", self.parameter(index));
        ResourceProperties::default()
    }

    /// The resource of the first argument, whether or not its class is right.
    pub(super) fn accessed(&self, Access(classes, expected, reference): Access) -> ResourceProperties {
        let (resource, opcode) = (self.resource(1), self.opcode);
        let is_right = classes.contains(&resource.class());
        demand!(self, is_right, RESOURCE_CLASS[reference], "{opcode} needs {expected}, not {}", describe(resource));
        resource
    }
}

/// A resource as the object of a sentence.
pub fn describe(resource: ResourceProperties) -> String {
    match resource.class() {
        ResourceClass::Srv => format!("a read-only {}", resource.kind()),
        ResourceClass::Uav => format!("a writable {}", resource.kind()),
        ResourceClass::CBuffer => "a constant buffer".into(),
        ResourceClass::Sampler if resource.has_counter_or_compares() => "a comparison sampler".into(),
        ResourceClass::Sampler => "a plain sampler".into(),
        _ => "an unknown resource".into(),
    }
}

fn is_unset(handle: Value<'_>) -> bool {
    matches!(handle.op(), op::Undef | op::ConstantNull)
}

pub fn check(site: &mut Site<'_, '_>) {
    if matches!(site.opcode, Opcode::AnnotateHandle | Opcode::AnnotateNodeHandle | Opcode::AnnotateNodeRecordHandle) {
        return;
    }
    let is_handle = |slot| matches!(slot, Slot::Handle | Slot::NodeHandle | Slot::NodeRecordHandle);
    for (index, parameter) in site.parameters().filter(|(_, parameter)| is_handle(parameter.type_)) {
        let (handle, what) = (site.argument(index), parameter.name);
        let is_set = demand!(site, !is_unset(handle), UNDEFINED, "{} needs a defined {what}", site.opcode);
        if !is_set || parameter.type_ != Slot::Handle {
            continue;
        }
        let resource = site.resource(index);
        let is_early = resource.is_reorder_coherent() && !site.cx.shader_model_at_least(9);
        demand!(site, !is_early, HANDLE_REORDER_COHERENT, "{what} is reorder-coherent, which needs Shader Model 6.9");
        if resource.class() == ResourceClass::Invalid {
            site.unknown_handle.get_or_insert(handle.result());
            if site.state.cited.borrow_mut().insert((handle.result(), HANDLE_ORIGIN.id)) {
                let message = format!("the {what} of {} stands for no known resource", site.opcode);
                site.cx.report(error(&HANDLE_ORIGIN, site.call, message).related(handle, "it comes from here"));
            }
        }
    }
}
