//! The variables that an `OpEntryPoint` lists as its interface.

use rustc_hash::FxHashMap;

use super::resources::is_or_nests;
use super::usage::{Usage, Used};
use super::{Variable, describe_entry, sound_entry_points};
use crate::spirv::prelude::*;

rules! {
    /// An entry point's interface holds global variables, each of them once.
    ///
    /// Before SPIR-V 1.4 it holds only `Input` and `Output` variables, and may repeat them.
    INTERFACE_OPERAND = "interface-operand" {
        section: "SPIR-V 3.3.5",
        example: "
            ; Version: 1.3
            OpEntryPoint GLCompute %main \"main\" %counter
            %counter = OpVariable %_ptr_Private_uint Private
        ",
    }

    /// An entry point lists every global variable that it uses.
    ///
    /// That includes the variables of the functions that it calls. Before SPIR-V 1.4 it is only the `Input` and
    /// `Output` ones, so raising a module's version without rewriting its entry points is the usual cause.
    INTERFACE_INCOMPLETE = "interface-incomplete" {
        section: "SPIR-V 3.3.5",
        example: "
            OpEntryPoint GLCompute %main \"main\"
            %counter = OpVariable %_ptr_Private_uint Private
            OpStore %counter %uint_0
        ",
    }

    /// An entry point has at most one variable of some storage classes.
    ///
    /// Those are `TaskPayloadWorkgroupEXT` and, in Vulkan, `IncomingRayPayloadKHR`, `HitAttributeKHR`,
    /// `IncomingCallableDataKHR` and `PushConstant`. The `PushConstantBanksNV` capability lifts the last.
    INTERFACE_CLASS_REPEATED = "interface-class-repeated" {
        section: "Vulkan, Standalone SPIR-V Validation; SPV_EXT_mesh_shader",
        references: [
            "VUID-StandaloneSpirv-IncomingRayPayloadKHR-04700",
            "VUID-StandaloneSpirv-HitAttributeKHR-04702",
            "VUID-StandaloneSpirv-IncomingCallableDataKHR-04706",
            "VUID-StandaloneSpirv-OpVariable-06673",
        ],
        example: "
            ; --target-env vulkan1.3
            ; stage: MissKHR
            %first = OpVariable %_ptr_IncomingRayPayloadKHR_float IncomingRayPayloadKHR
            %second = OpVariable %_ptr_IncomingRayPayloadKHR_float IncomingRayPayloadKHR
        ",
    }

    /// `Workgroup` blocks need `WorkgroupMemoryExplicitLayoutKHR`, and then describe all of the shared memory.
    ///
    /// Unless the module has untyped pointers, an entry point's `Workgroup` variables are then all blocks, and several
    /// are each `Aliased`, since they overlap. An untyped `Workgroup` variable in a shader is always a block.
    WORKGROUP_BLOCKS = "workgroup-blocks" {
        section: "SPV_KHR_workgroup_memory_explicit_layout",
        example: "
            OpDecorate %Shared Block
            OpMemberDecorate %Shared 0 Offset 0
            %Shared = OpTypeStruct %uint
            %shared = OpVariable %_ptr_Workgroup_Shared Workgroup
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[check_lists] };

/// Each class of which there is one variable, with its VUID where only Vulkan says so.
const SINGLE_CLASSES: [(StorageClass, Option<u32>); 5] = [
    (StorageClass::TaskPayloadWorkgroupEXT, None),
    (StorageClass::PushConstant, Some(6673)),
    (StorageClass::IncomingRayPayloadKHR, Some(4700)),
    (StorageClass::HitAttributeKHR, Some(4702)),
    (StorageClass::IncomingCallableDataKHR, Some(4706)),
];

fn belongs_in_interface(cx: &Context<'_>, variable: Variable<'_>) -> bool {
    if cx.version >= Version::V1_4 { variable.class != StorageClass::Function } else { variable.is_stage_io() }
}

fn check_lists(cx: &Context<'_>) {
    let mut listers = FxHashMap::default();
    for entry in sound_entry_points(cx) {
        let needs_table = cx.version >= Version::V1_4 && may_repeat(entry.interface());
        for id in entry.interface() {
            let is_repeat = needs_table && listers.insert(id, entry.inst) == Some(entry.inst);
            cx.check(check_operand(cx, entry, cx.def(id), is_repeat));
        }
        if SINGLE_CLASSES.iter().any(|row| cx.may_have_class(row.0)) {
            check_single_classes(cx, entry);
        }
        if cx.may_have_class(StorageClass::Workgroup) {
            cx.check_once(check_workgroup_blocks(cx, entry));
        }
    }
}

fn check_operand<'m>(cx: &Context<'m>, entry: &EntryPoint<'m>, inst: InstRef<'m>, is_repeat: bool) -> Check {
    let name = || cx.name(inst);
    require!(
        inst.role() == Role::Variable,
        INTERFACE_OPERAND,
        entry.inst,
        "{} is an {}, not a variable",
        name(),
        inst.op()
    );
    require!(!is_repeat, INTERFACE_OPERAND, entry.inst, "{} is listed twice", name());
    let Some(variable) = Variable::new(cx, inst).filter(|&variable| !belongs_in_interface(cx, variable)) else {
        return Ok(());
    };
    let allowed = if cx.version >= Version::V1_4 { "global" } else { "Input and Output" };
    let message =
        format!("{} is a {} variable, and SPIR-V {} lists only {allowed} ones", name(), variable.class, cx.version);
    Err(error(&INTERFACE_OPERAND, entry.inst, message).related(inst, "declared here"))
}

fn check_single_classes<'m>(cx: &Context<'m>, entry: &EntryPoint<'m>) {
    let mut firsts = [None; SINGLE_CLASSES.len()];
    for variable in Variable::listed_by(cx, entry) {
        let Some(row) = SINGLE_CLASSES.iter().position(|row| row.0 == variable.class) else { continue };
        let (first, vuid) = (*firsts[row].get_or_insert(variable.id), SINGLE_CLASSES[row].1);
        let is_lifted = variable.class == StorageClass::PushConstant && cx.has(Capability::PushConstantBanksNV);
        if first != variable.id && !is_lifted && (vuid.is_none() || cx.is_vulkan()) {
            let (first, second) = (cx.name(first), cx.name(variable.id));
            let message = format!(
                "{} can have one {} variable, and lists {first} and {second}",
                describe_entry(entry),
                variable.class
            );
            cx.report(error(&INTERFACE_CLASS_REPEATED, entry.inst, message).vuid(vuid.unwrap_or(0)));
        }
    }
}

fn check_workgroup_blocks<'m>(cx: &Context<'m>, entry: &EntryPoint<'m>) -> Check {
    let (mut blocks, mut plain, mut unaliased) = (0, None, None);
    for variable in Variable::listed_by(cx, entry).filter(|variable| variable.class == StorageClass::Workgroup) {
        let (inst, name) = (variable.inst, || cx.name(variable.id));
        if !is_or_nests(cx, variable.data, Decoration::Block) {
            let needs_block =
                inst.op() == op::UntypedVariableKHR && variable.data.exists() && cx.has(Capability::Shader);
            require!(
                !needs_block,
                WORKGROUP_BLOCKS,
                inst,
                "the untyped Workgroup variable {} must hold a Block struct",
                name()
            );
            plain = plain.or(Some(inst));
            continue;
        }
        require!(
            cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR),
            WORKGROUP_BLOCKS,
            inst,
            "the Workgroup variable {} is a Block, which needs the WorkgroupMemoryExplicitLayoutKHR capability",
            name()
        );
        blocks += 1;
        unaliased = unaliased.or(Some(inst).filter(|_| !cx.decorations.has(variable.id, Decoration::Aliased)));
    }
    let (inst, fault) = match (plain, unaliased) {
        _ if cx.has(Capability::UntypedPointersKHR) => return Ok(()),
        (Some(inst), _) if blocks > 0 => (inst, "must be a Block, as another Workgroup variable is"),
        (_, Some(inst)) if blocks > 1 => (inst, "must be Aliased, as there is another Workgroup block"),
        _ => return Ok(()),
    };
    Err(error(&WORKGROUP_BLOCKS, inst, format!("{} {fault}", cx.name(inst)))
        .related(entry.inst, "both are listed here"))
}

pub fn check_used_are_listed<'m>(cx: &Context<'m>, entry: &EntryPoint<'m>, usage: &Usage<'m>) {
    for &Used { def, user } in usage.used().iter().filter(|used| !usage.is_listed(used.def)) {
        if Variable::new(cx, def).is_some_and(|variable| belongs_in_interface(cx, variable)) {
            let message = format!("{} uses {} and does not list it", describe_entry(entry), cx.name(def));
            cx.report(error(&INTERFACE_INCOMPLETE, entry.inst, message).related(user, "used here"));
        }
    }
}
