//! The modes and flags of barriers.

use super::Site;
use crate::dxil::prelude::*;

rules! {
    /// The mode of `Barrier` fences some memory, and UAVs at one scope only.
    ///
    /// The bits are 1 to synchronise the group, 2 for UAVs across the device, 4 for UAVs in the group, and 8 for
    /// groupshared memory. HLSL's barriers are 2, 3, 8, 9, 10 and 11.
    BARRIER_MODE = "dxil-barrier-mode" {
        section: "DXIL, Validation Rules",
        references: ["Instr.BarrierModeNoMemory", "Instr.BarrierModeUselessUGroup"],
        example: "
            call void @dx.op.barrier(i32 80, i32 1)
            call void @dx.op.barrier(i32 80, i32 6)
        ",
    }

    /// A barrier asks only for what its stage has.
    ///
    /// Without a thread group there is nothing to synchronise and no groupshared memory, so the mode of `Barrier` is
    /// exactly 2. Only a node has records. A library's function that is no entry point may ask for anything.
    BARRIER_STAGE = "dxil-barrier-stage" {
        section: "DXIL, Validation Rules",
        references: ["Instr.BarrierModeForNonCS", "Instr.BarrierRequiresNode"],
        example: "
            ; profile: ps_6_8
            call void @dx.op.barrierByMemoryType(i32 244, i32 6, i32 1)
        ",
    }

    /// The memory types and the semantics of a barrier are constants made of known flags.
    ///
    /// The types are UAV 1, groupshared 2, node input 4 and node output 8. The semantics are group sync 1, group scope
    /// 2, device scope 4 and, from Shader Model 6.9, reorder scope 8.
    BARRIER_FLAGS = "dxil-barrier-flags" {
        section: "DXIL, Validation Rules",
        references: ["Instr.BarrierFlagInvalid", "Instr.BarrierNonConstantFlagArgument"],
        example: "
            ; profile: cs_6_8
            %semantics = add i32 2, 1
            call void @dx.op.barrierByMemoryType(i32 244, i32 16, i32 %semantics)
        ",
    }
}

pub fn check(site: &Site<'_, '_>) {
    if !site.operation.is_barrier() {
        return;
    }
    let stage = site.body.stage;
    let has_group = stage.has_thread_group() || stage == ShaderKind::Library;
    if site.opcode == Opcode::Barrier {
        return check_mode(site, has_group);
    }
    if site.opcode == Opcode::BarrierByMemoryType {
        check_flags(site, 1, MemoryTypes::All.0);
    }
    let semantics = BarrierSemantics::GroupSync | BarrierSemantics::GroupScope | BarrierSemantics::DeviceScope;
    let reorder = if site.cx.shader_model_at_least(9) { BarrierSemantics::ReorderScope.0 } else { 0 };
    check_flags(site, 2, semantics.0 | reorder);
    let (needs, has_records) =
        (BarrierNeeds::of(site.opcode, site.call), matches!(stage, ShaderKind::Node | ShaderKind::Library));
    for (is_met, reference, what) in [
        (has_records || !needs.node, "Instr.BarrierRequiresNode", "node records"),
        (has_group || !needs.thread_group, "Instr.BarrierModeForNonCS", "thread group"),
    ] {
        demand!(
            site,
            is_met,
            BARRIER_STAGE[reference],
            "{} has no {what} for this barrier",
            site.body.describe_stage()
        );
    }
}

fn check_mode(site: &Site<'_, '_>, has_group: bool) {
    let Some(bits) = site.constant(1) else { return };
    let mode = BarrierMode(bits as u32);
    let (device, group) = (BarrierMode::UavFenceGlobal, BarrierMode::UavFenceThreadGroup);
    let (reference, rule, message, help) = if !has_group && mode != device {
        let message = format!("{} has no thread group, so the mode must be 2, not {bits}", site.body.describe_stage());
        ("Instr.BarrierModeForNonCS", &BARRIER_STAGE, message, "use DeviceMemoryBarrier")
    } else if mode.has(device) && mode.has(group) {
        let message = format!("mode {bits} fences UAVs both across the device (2) and in the group (4)");
        ("Instr.BarrierModeUselessUGroup", &BARRIER_MODE, message, "clear 4, which 2 includes")
    } else if !mode.has(device | group | BarrierMode::GroupSharedFence) {
        let message = format!("mode {bits} fences no memory");
        ("Instr.BarrierModeNoMemory", &BARRIER_MODE, message, "add 2 or 4 for UAVs, or 8 for groupshared memory")
    } else {
        return;
    };
    site.cx.report(error(rule, site.call, message).cite(reference).help(help));
}

fn check_flags(site: &Site<'_, '_>, index: usize, known: u32) {
    let (flags, what) = (site.argument(index).int(), site.parameter(index));
    demand!(site, flags.is_some(), BARRIER_FLAGS["Instr.BarrierNonConstantFlagArgument"], "{what} must be a constant");
    let unknown = flags.unwrap_or(0) & !u64::from(known);
    demand!(
        site,
        unknown == 0,
        BARRIER_FLAGS["Instr.BarrierFlagInvalid"],
        "the bits {unknown:#x} of {what} have no meaning in {}",
        site.cx.program.profile()
    );
}
