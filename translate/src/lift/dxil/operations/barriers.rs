//! Barriers.

use spvdx_model::Id;
use spvdx_model::dxil::{BarrierMode, BarrierSemantics, MemoryTypes, Opcode};
use spvdx_model::spirv::{MemorySemantics, Scope, op};

use super::{Lifter, Site};
use crate::Result;

const UAVS: u32 = MemorySemantics::UniformMemory.0 | MemorySemantics::ImageMemory.0;

impl Lifter<'_> {
    /// `memory` is the storage classes that it orders, as bits of `MemorySemantics`.
    pub(in crate::lift::dxil) fn barrier(&mut self, waits: bool, scope: Scope, memory: u32) {
        let semantics = if memory == 0 { 0 } else { memory | MemorySemantics::AcquireRelease.0 };
        let operands = [Scope::Workgroup.0, scope.0, semantics].map(|word| self.out.u32(word));
        if waits {
            self.out.native(op::ControlBarrier, Id::NONE, &operands);
        } else if memory != 0 {
            self.out.native(op::MemoryBarrier, Id::NONE, &operands[1..]);
        }
    }
}

/// `uavs` is the scope in which it orders those, if it does.
fn emit(l: &mut Lifter<'_>, waits: bool, uavs: Option<Scope>, orders_shared: bool) -> Result<Id> {
    let shared = if orders_shared { MemorySemantics::WorkgroupMemory.0 } else { 0 };
    l.barrier(waits, uavs.unwrap_or(Scope::Workgroup), uavs.map_or(0, |_| UAVS) | shared);
    Ok(Id::NONE)
}

fn widest(is_global: bool, is_for_group: bool) -> Option<Scope> {
    is_global.then_some(Scope::Device).or(is_for_group.then_some(Scope::Workgroup))
}

pub fn by_mode(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let mode = BarrierMode(site.constant(1)?);
    let uavs = widest(mode.has(BarrierMode::UavFenceGlobal), mode.has(BarrierMode::UavFenceThreadGroup));
    emit(l, mode.has(BarrierMode::SyncThreadGroup), uavs, mode.has(BarrierMode::GroupSharedFence))
}

pub fn by_memory(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    use BarrierSemantics as S;
    let memory =
        if site.opcode == Opcode::BarrierByMemoryType { MemoryTypes(site.constant(1)?) } else { MemoryTypes::Uav };
    let semantics = S(site.constant(2)?);
    // `All` means all that the stage has.
    let has_group =
        memory != MemoryTypes::All || l.stage.kind.has_thread_group() || semantics.has(S::GroupSync | S::GroupScope);
    let scope = widest(semantics.has(S::DeviceScope | S::ReorderScope), semantics.has(S::GroupScope));
    let uavs = scope.filter(|_| memory.has(MemoryTypes::Uav));
    emit(l, semantics.has(S::GroupSync), uavs, has_group && memory.has(MemoryTypes::GroupShared))
}
