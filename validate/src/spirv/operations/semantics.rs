//! The Memory Semantics operands of atomics and barriers.

use MemorySemantics as Bit;

use super::scopes::{check_word, constant_word};
use crate::spirv::prelude::*;

rules! {
    /// Some memory semantics need a capability.
    ///
    /// `UniformMemory` needs `Shader`. `OutputMemory`, `MakeAvailable`, `MakeVisible` and `Volatile` need
    /// `VulkanMemoryModel`.
    SEMANTICS_CAPABILITY = "memory-semantics-capability" {
        section: "SPIR-V 3.2.24",
        example: "OpMemoryBarrier %uint_2 %uint_4104",
    }

    /// Memory semantics have at most one memory order, and one that suits the instruction.
    ///
    /// A store cannot acquire and a load cannot release. Vulkan, and the Vulkan memory model, have no
    /// `SequentiallyConsistent`; there an `OpMemoryBarrier` must have an order, the `Invocation` scope must have none,
    /// and a split barrier only releases as it arrives and acquires as it waits.
    MEMORY_ORDER = "memory-order" {
        section: "SPIR-V 3.2.24; Vulkan, Standalone SPIR-V Validation",
        references: [
            "VUID-StandaloneSpirv-None-04641",
            "VUID-StandaloneSpirv-MemorySemantics-10865",
            "VUID-StandaloneSpirv-MemorySemantics-10866",
            "VUID-StandaloneSpirv-MemorySemantics-10867",
            "VUID-StandaloneSpirv-MemorySemantics-10868",
            "VUID-StandaloneSpirv-MemorySemantics-10869",
            "VUID-StandaloneSpirv-MemorySemantics-13556",
            "VUID-StandaloneSpirv-MemorySemantics-13557",
        ],
        example: "
            ; --target-env vulkan1.3
            OpControlBarrier %uint_2 %uint_2 %uint_272
        ",
    }

    /// The other bits of memory semantics must agree with the order.
    ///
    /// `MakeAvailable` goes with a release, `MakeVisible` with an acquire, and `Volatile` with an atomic instruction.
    /// In Vulkan, and under its memory model, an order and a kind of memory (`UniformMemory`, `WorkgroupMemory`,
    /// `ImageMemory` or `OutputMemory`) come together or not at all.
    SEMANTICS_FLAGS = "memory-semantics-flags" {
        section: "SPIR-V 3.2.24; Vulkan, Standalone SPIR-V Validation",
        references: [
            "VUID-StandaloneSpirv-MemorySemantics-10870",
            "VUID-StandaloneSpirv-MemorySemantics-10871",
            "VUID-StandaloneSpirv-MemorySemantics-10872",
            "VUID-StandaloneSpirv-MemorySemantics-10873",
            "VUID-StandaloneSpirv-MemorySemantics-13551",
        ],
        example: "
            ; --target-env vulkan1.3
            OpControlBarrier %uint_2 %uint_2 %uint_8
        ",
    }

    /// The Unequal semantics of a compare-exchange ask for no more than the Equal semantics.
    ///
    /// A failed exchange only loads, so it cannot release, and its order is not the stronger one. In Vulkan it names
    /// no memory and no `MakeVisible` that Equal lacks, and the two agree on `Volatile`.
    SEMANTICS_UNEQUAL = "memory-semantics-unequal" {
        section: "SPIR-V 3.3.18; Vulkan, Standalone SPIR-V Validation",
        references: [
            "VUID-StandaloneSpirv-UnequalMemorySemantics-10875",
            "VUID-StandaloneSpirv-UnequalMemorySemantics-10876",
            "VUID-StandaloneSpirv-UnequalMemorySemantics-10877",
            "VUID-StandaloneSpirv-UnequalMemorySemantics-10878",
            "VUID-StandaloneSpirv-UnequalMemorySemantics-10879",
        ],
        example: "
            %lock = OpVariable %_ptr_Workgroup_uint Workgroup
            %old = OpAtomicCompareExchange %uint %lock %uint_2 %uint_0 %uint_258 %uint_1 %uint_0
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

const ACQUIRES: Bit = Bit(Bit::Acquire.0 | Bit::AcquireRelease.0);
const RELEASES: Bit = Bit(Bit::Release.0 | Bit::AcquireRelease.0);
const ORDERS: Bit = Bit(ACQUIRES.0 | RELEASES.0 | Bit::SequentiallyConsistent.0);
const VULKAN_MEMORY: Bit =
    Bit(Bit::UniformMemory.0 | Bit::WorkgroupMemory.0 | Bit::ImageMemory.0 | Bit::OutputMemory.0);

const CAPABILITIES: &[(Bit, Capability)] = &[
    (Bit::UniformMemory, Capability::Shader),
    (Bit::OutputMemory, Capability::VulkanMemoryModel),
    (Bit::MakeAvailable, Capability::VulkanMemoryModel),
    (Bit::MakeVisible, Capability::VulkanMemoryModel),
    (Bit::Volatile, Capability::VulkanMemoryModel),
];

fn follows_vulkan(cx: &Context<'_>) -> bool {
    cx.is_vulkan() || cx.memory_model == Some(MemoryModel::Vulkan)
}

/// Checks the operand at `index` as memory semantics, which apply to the memory scope at `scope_index`.
pub fn check_semantics<'m>(cx: &Context<'m>, inst: InstRef<'m>, index: usize, scope_index: usize) -> Check {
    let Some(bits) = check_word(cx, inst, index, "memory semantics")?.map(Bit) else { return Ok(()) };
    cx.check(check_capabilities(cx, inst, bits));
    check_order(cx, inst, bits)?;
    cx.check(check_flags(cx, inst, bits));
    require!(
        !(follows_vulkan(cx) && bits.has(ORDERS) && constant_word(inst.arg(scope_index)) == Some(Scope::Invocation.0)),
        MEMORY_ORDER[4641],
        inst,
        "with the Invocation memory scope the semantics must be Relaxed, not {bits}"
    );
    Ok(())
}

fn check_capabilities(cx: &Context<'_>, inst: InstRef<'_>, bits: Bit) -> Check {
    for &(bit, capability) in CAPABILITIES.iter().filter(|row| bits.has(row.0)) {
        require!(
            cx.has(capability),
            SEMANTICS_CAPABILITY,
            inst,
            "the semantics {bit} need the capability {capability}"
        );
    }
    Ok(())
}

fn check_order(cx: &Context<'_>, inst: InstRef<'_>, bits: Bit) -> Check {
    let (order, is_vulkan) = (Bit(bits.0 & ORDERS.0), follows_vulkan(cx));
    require!(order.0.count_ones() <= 1, MEMORY_ORDER[10865], inst, "{order} is more than one memory order");
    if is_vulkan && order == Bit::SequentiallyConsistent {
        return Err(error(&MEMORY_ORDER, inst, format!("Vulkan has no {order} memory order"))
            .vuid(10866)
            .help("use AcquireRelease, or Acquire for a load and Release for a store"));
    }
    let (is_allowed, vuid) = match inst.op() {
        op::AtomicStore | op::AtomicFlagClear => (!order.has(ACQUIRES), 10867),
        op::AtomicLoad => (!order.has(RELEASES), 10868),
        op::MemoryBarrier if is_vulkan => (order != Bit::Relaxed, 10869),
        op::ControlBarrierArriveEXT if is_vulkan => (!order.has(ACQUIRES), 13556),
        op::ControlBarrierWaitEXT if is_vulkan => (!order.has(RELEASES), 13557),
        _ => return Ok(()),
    };
    require!(is_allowed, MEMORY_ORDER[vuid], inst, "{} cannot have the memory order {order}", inst.op());
    Ok(())
}

fn check_flags(cx: &Context<'_>, inst: InstRef<'_>, bits: Bit) -> Check {
    let is_atomic = || opcode_info(inst.op()).is_some_and(|info| info.class == Class::Atomic);
    let is_vulkan = follows_vulkan(cx);
    let (lack, vuid) = if is_vulkan && bits.has(ORDERS) && !bits.has(VULKAN_MEMORY) {
        ("UniformMemory, WorkgroupMemory, ImageMemory or OutputMemory", 10870)
    } else if is_vulkan && bits.has(VULKAN_MEMORY) && !bits.has(ORDERS) {
        ("Acquire, Release or AcquireRelease", 10871)
    } else if bits.has(Bit::MakeAvailable) && !bits.has(RELEASES) {
        ("Release or AcquireRelease", 10872)
    } else if bits.has(Bit::MakeVisible) && !bits.has(ACQUIRES) {
        ("Acquire or AcquireRelease", 10873)
    } else {
        require!(!bits.has(Bit::Volatile) || is_atomic(), SEMANTICS_FLAGS[13551], inst, "a barrier cannot be Volatile");
        return Ok(());
    };
    Err(error(&SEMANTICS_FLAGS, inst, format!("the memory semantics {bits} also need {lack}")).vuid(vuid))
}

/// Compares a compare-exchange's Equal semantics, at `index`, with the Unequal ones that follow them.
pub(super) fn check_unequal<'m>(cx: &Context<'m>, inst: InstRef<'m>, index: usize) -> Check {
    let Some(unequal) = constant_word(inst.arg(index + 1)).map(Bit) else { return Ok(()) };
    require!(
        !unequal.has(RELEASES),
        SEMANTICS_UNEQUAL[10875],
        inst,
        "the Unequal semantics {unequal} must not release"
    );
    let Some(equal) = constant_word(inst.arg(index)).map(Bit) else { return Ok(()) };
    let extra = Bit(unequal.0 & !equal.0);
    let (fault, vuid) = if extra.has(Bit::SequentiallyConsistent) || (extra.has(Bit::Acquire) && !equal.has(ORDERS)) {
        ("have a stronger order than", 10876)
    } else if !follows_vulkan(cx) {
        return Ok(());
    } else if extra.has(VULKAN_MEMORY) {
        ("name memory that is not in", 10877)
    } else if extra.has(Bit::MakeVisible) {
        ("have MakeVisible, unlike", 10878)
    } else if unequal.has(Bit::Volatile) != equal.has(Bit::Volatile) {
        ("differ in Volatile from", 10879)
    } else {
        return Ok(());
    };
    let message = format!("the Unequal semantics {unequal} {fault} the Equal semantics {equal}");
    Err(error(&SEMANTICS_UNEQUAL, inst, message).vuid(vuid))
}
