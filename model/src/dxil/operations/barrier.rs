//! What a barrier's constant arguments ask of the stage that it is in.

use super::Opcode;
use crate::dxil::{BarrierMode, BarrierSemantics, MemoryTypes, ShaderKind, Stages};
use crate::llvm::Call;

/// An argument that is not constant asks nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BarrierNeeds {
    pub thread_group: bool,
    /// It orders a node's records.
    pub node: bool,
    /// It orders memory across the reordering of threads, which only ray generation has.
    pub reorder: bool,
    /// It is a `BarrierByMemoryType` that no mode of `Barrier` can stand for.
    pub memory_types: bool,
}

impl BarrierNeeds {
    /// Nothing, for an operation that is no barrier.
    pub fn of(opcode: Opcode, call: Call<'_>) -> Self {
        let constant = |index| call.argument(index).int().map(|bits| bits as u32);
        let semantics = BarrierSemantics(constant(2).unwrap_or(0));
        let thread_group = semantics.has(BarrierSemantics::GroupSync | BarrierSemantics::GroupScope);
        let reorder = semantics.has(BarrierSemantics::ReorderScope);
        match opcode {
            Opcode::Barrier => {
                let thread_group = constant(1).is_some_and(|mode| BarrierMode(mode) != BarrierMode::UavFenceGlobal);
                Self { thread_group, ..Self::default() }
            }
            Opcode::BarrierByMemoryHandle => Self { thread_group, reorder, ..Self::default() },
            Opcode::BarrierByNodeRecordHandle => Self { thread_group, node: true, ..Self::default() },
            Opcode::BarrierByMemoryType => {
                let memory = MemoryTypes(constant(1).unwrap_or(0));
                // `All` means all that the stage has.
                let names = |types| memory != MemoryTypes::All && memory.has(types);
                Self {
                    thread_group: thread_group || names(MemoryTypes::GroupShared),
                    node: names(MemoryTypes::NodeInput | MemoryTypes::NodeOutput),
                    reorder,
                    memory_types: !has_barrier_mode(memory, semantics),
                }
            }
            _ => Self::default(),
        }
    }

    /// The stages that can meet its strongest need, with library functions.
    pub fn stages(self) -> Stages {
        let stages = match self {
            Self { reorder: true, .. } => Stages::of(&[ShaderKind::RayGeneration]),
            Self { node: true, .. } => Stages::of(&[ShaderKind::Node]),
            Self { thread_group: true, .. } => Stages::GROUPED,
            _ => Stages::ALL,
        };
        stages.with(ShaderKind::Library)
    }
}

fn has_barrier_mode(memory: MemoryTypes, semantics: BarrierSemantics) -> bool {
    let scopes = BarrierSemantics::GroupScope | BarrierSemantics::DeviceScope;
    let old_memory = memory == MemoryTypes::All || memory.0 & !(MemoryTypes::Uav | MemoryTypes::GroupShared).0 == 0;
    let old_semantics = semantics.0 & !(scopes | BarrierSemantics::GroupSync).0 == 0;
    let fences = memory.has(MemoryTypes::GroupShared) || memory.has(MemoryTypes::Uav) && semantics.has(scopes);
    old_memory && old_semantics && (fences || semantics.has(BarrierSemantics::GroupSync))
}
