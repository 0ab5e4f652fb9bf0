//! Barriers.

use std::ops::Range;

use spvdx_model::Id;
use spvdx_model::dxil::{BarrierMode as Mode, Opcode, ShaderKind};
use spvdx_model::llvm::{Value, at, flag, op, ordering, scope};
use spvdx_model::spirv::{MemorySemantics as Memory, Scope};

use super::{Lowering, constant};
use crate::Result;
use crate::hub::{Address, space};

const UAVS: Memory = Memory(Memory::UniformMemory.0 | Memory::ImageMemory.0 | Memory::AtomicCounterMemory.0);

pub fn control<'h>(l: &mut Lowering<'h>, inst: Value<'h>) -> Result<Vec<Id>> {
    // The lanes of a wave need not wait for each other.
    let waits = match Scope(constant(inst, 0)?) {
        Scope::Workgroup => true,
        Scope::Subgroup | Scope::Invocation => false,
        other => return Err(l.refuse(format!("barrier beyond a thread group: {other}"))),
    };
    barrier(l, waits, Scope(constant(inst, 1)?), Memory(constant(inst, 2)?))
}

/// One half of a barrier. To arrive only where the group waits is as good as to arrive earlier.
pub fn split<'h>(l: &mut Lowering<'h>, inst: Value<'h>, waits: bool) -> Result<Vec<Id>> {
    match waits {
        _ if l.stage.kind == ShaderKind::Hull => Err(l.refuse("split barriers in a hull shader")),
        true => control(l, inst),
        false => barrier(l, false, Scope(constant(inst, 1)?), Memory(constant(inst, 2)?)),
    }
}

pub fn memory<'h>(l: &mut Lowering<'h>, inst: Value<'h>) -> Result<Vec<Id>> {
    barrier(l, false, Scope(constant(inst, 0)?), Memory(constant(inst, 1)?))
}

/// LLVM's own orders all memory.
pub fn fence<'h>(l: &mut Lowering<'h>, inst: Value<'h>) -> Result<Vec<Id>> {
    order_all(l, inst.word(at::Fence::scope))
}

fn order_all(l: &mut Lowering<'_>, reach: u32) -> Result<Vec<Id>> {
    let scope = match reach {
        scope::SINGLE_THREAD => Scope::Invocation,
        scope::SUBGROUP | scope::WORKGROUP => Scope::Workgroup,
        _ => Scope::Device,
    };
    barrier(l, false, scope, Memory(UAVS.0 | Memory::WorkgroupMemory.0))
}

/// Direct3D's atomics order no other access, so a fence comes before one that releases and after one that acquires.
pub fn ordered_access<'h>(l: &mut Lowering<'h>, inst: Value<'h>) -> Result<Vec<Id>> {
    let (order, reach) = match inst.op() {
        op::Load => (inst.word(at::Load::ordering), inst.word(at::Load::scope)),
        _ => (inst.word(at::Store::ordering), inst.word(at::Store::scope)),
    };
    let does_both = matches!(order, ordering::ACQUIRE_RELEASE | ordering::SEQUENTIAL);
    let failure_acquires = inst.op() == op::CmpXchg && inst.word(at::CmpXchg::failure_ordering) > ordering::MONOTONIC;
    if order == ordering::RELEASE || does_both {
        order_all(l, reach)?;
    }
    if inst.op() == op::Load && inst.word(at::Load::flags) & flag::VOLATILE != 0 && order == 0 {
        let address = Address::of(inst.operand(at::Load::pointer), l.description.data_layout);
        let root = l.def(address.root);
        let bytes = address.constant..address.constant.saturating_add(l.description.data_layout.size(inst.ty()) as i64);
        let is_writable =
            || l.description.resources.get(&root.id(at::Resource::variable)).is_some_and(|it| it.is_writable);
        match root.ty().address_space() {
            Some(space::STORAGE_BUFFER) if is_writable() => before_volatile_read(l, UAVS, bytes)?,
            Some(space::WORKGROUP) => before_volatile_read(l, Memory::WorkgroupMemory, bytes)?,
            _ => {}
        }
    }
    let result = l.access(inst)?;
    if order == ordering::ACQUIRE || does_both || failure_acquires {
        order_all(l, reach)?;
    }
    Ok(result)
}

/// DXIL has no volatile read. Without a fence, a driver may take it out of a loop that waits for another thread.
/// One in a block is enough, until it reads again at the same constant offsets: a driver could merge those two.
pub fn before_volatile_read(l: &mut Lowering<'_>, memory: Memory, bytes: Range<i64>) -> Result {
    let fence = (l.stage.block, memory.0);
    let is_again = l.stage.fenced_bytes.range(..bytes.end).next_back().is_some_and(|(_, &end)| end > bytes.start);
    if std::mem::replace(&mut l.stage.last_volatile_fence, fence) != fence || is_again {
        l.stage.fenced_bytes.clear();
        barrier(l, false, Scope::Device, memory)?;
    }
    l.stage.fenced_bytes.insert(bytes.start, bytes.end);
    Ok(())
}

pub fn barrier(l: &mut Lowering<'_>, waits: bool, scope: Scope, memory: Memory) -> Result<Vec<Id>> {
    let has_group = l.stage.kind.has_thread_group() || l.stage.kind == ShaderKind::Library;
    let orders = |classes| memory.has(classes) && scope != Scope::Invocation;
    let is_for_group = has_group && matches!(scope, Scope::Workgroup | Scope::Subgroup);
    let parts = [
        (Mode::SyncThreadGroup, has_group && waits),
        (if is_for_group { Mode::UavFenceThreadGroup } else { Mode::UavFenceGlobal }, orders(UAVS)),
        // DXIL has no barrier that only waits.
        (Mode::GroupSharedFence, has_group && (orders(Memory::WorkgroupMemory) || waits && !orders(UAVS))),
    ];
    let mode = parts.into_iter().filter(|part| part.1).fold(0, |mode, part| mode | part.0.0);
    if mode != 0 {
        let mode = l.out.u32(mode);
        l.call(Opcode::Barrier, Id::NONE, &[mode])?;
    }
    Ok(Vec::new())
}
