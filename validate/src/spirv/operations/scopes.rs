//! Scope operands, for every instruction that has one.

use ExecutionModel as Model;

use crate::spirv::prelude::*;

rules! {
    /// A scope or a set of memory semantics is a 32-bit integer, and in a shader a constant.
    ///
    /// A shader's must be an `OpConstant`; with `CooperativeMatrixNV` a specialisation constant serves too. A kernel
    /// may compute it. A constant scope must be one of the `Scope` enumerants.
    SCOPE_OPERAND = "scope-operand" {
        section: "SPIR-V 2.16.2, 3.2.24, 3.2.26",
        example: "OpControlBarrier %float_1 %uint_2 %uint_0",
    }

    /// An instruction's execution scope must be one that it and the environment support.
    ///
    /// Non-uniform group instructions work on a `Subgroup`; outside Vulkan, a rotation may also span a `Workgroup`.
    /// Vulkan has no execution scopes but those two.
    EXECUTION_SCOPE = "execution-scope" {
        section: "SPIR-V 3.3.24; Vulkan, Standalone SPIR-V Validation",
        references: [
            "VUID-StandaloneSpirv-None-04636",
            "VUID-StandaloneSpirv-None-04642",
            "VUID-StandaloneSpirv-OpControlBarrierArriveEXT-13553",
        ],
        example: "
            ; --target-env vulkan1.3
            OpControlBarrier %uint_1 %uint_2 %uint_0
        ",
    }

    /// A memory scope must be one that the environment and the declared capabilities support.
    ///
    /// `QueueFamily` needs the capability `VulkanMemoryModel`, with which `Device` needs
    /// `VulkanMemoryModelDeviceScope`. Vulkan has no `CrossDevice`, and Vulkan 1.0 has `Subgroup` only with
    /// `SubgroupBallotKHR` or `SubgroupVoteKHR`.
    MEMORY_SCOPE = "memory-scope" {
        section: "SPIR-V 3.2.26; Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-None-04638", "VUID-StandaloneSpirv-SubgroupVoteKHR-07951"],
        example: "
            ; --target-env vulkan1.3
            OpMemoryBarrier %uint_0 %uint_72
        ",
    }

    /// In Vulkan, a scope must exist in the stage that uses it.
    ///
    /// Only compute, mesh, task and tessellation control shaders have a `Workgroup`, and the last has it as a memory
    /// scope only under the Vulkan memory model. `ShaderCallKHR` belongs to the ray tracing stages.
    SCOPE_STAGE = "scope-stage" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: [
            "VUID-StandaloneSpirv-None-04637",
            "VUID-StandaloneSpirv-None-04640",
            "VUID-StandaloneSpirv-OpControlBarrier-04682",
            "VUID-StandaloneSpirv-ExecutionModel-07320",
            "VUID-StandaloneSpirv-None-07321",
        ],
        example: "
            ; --target-env vulkan1.3
            ; stage: Vertex
            OpMemoryBarrier %uint_2 %uint_72
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

const WORKGROUP_STAGES: &[Model] =
    &[Model::GLCompute, Model::TessellationControl, Model::MeshEXT, Model::TaskEXT, Model::MeshNV, Model::TaskNV];

const RAY_STAGES: &[Model] = &[
    Model::RayGenerationKHR,
    Model::IntersectionKHR,
    Model::AnyHitKHR,
    Model::ClosestHitKHR,
    Model::MissKHR,
    Model::CallableKHR,
];

/// The value of a 32-bit integer that is a constant and cannot be specialised.
#[inline]
pub fn constant_word(value: InstRef<'_>) -> Option<u32> {
    (matches!(value.op(), op::Constant | op::ConstantNull) && value.ty().is_int_of(32)).then(|| value.word(0))
}

/// What scopes and semantics have in common. Gives the operand's value, where that is fixed.
pub(super) fn check_word<'m>(cx: &Context<'m>, inst: InstRef<'m>, index: usize, what: &str) -> Check<Option<u32>> {
    let value = inst.arg(index);
    if let Some(word) = constant_word(value) {
        return Ok(Some(word));
    }
    require!(
        value.ty().is_int_of(32),
        SCOPE_OPERAND,
        inst,
        "the {what} must be a 32-bit integer, but {} has type {}",
        cx.name(value),
        cx.name(value.ty())
    );
    require!(
        !cx.has(Capability::Shader) || (value.role() == Role::Constant && cx.has(Capability::CooperativeMatrixNV)),
        SCOPE_OPERAND,
        inst,
        "in a shader the {what} must be an OpConstant, but {} is an {}",
        cx.name(value),
        value.op()
    );
    Ok(None)
}

/// Checks the operand at `index` as a scope of any kind, and gives its value where that is fixed.
pub fn check_scope<'m>(cx: &Context<'m>, inst: InstRef<'m>, index: usize) -> Check<Option<Scope>> {
    let Some(value) = check_word(cx, inst, index, "scope")? else { return Ok(None) };
    require!(Scope::KIND.enumerant(value).is_some(), SCOPE_OPERAND, inst, "there is no scope with the number {value}");
    Ok(Some(Scope(value)))
}

/// Checks the operand at `index` as the scope of the invocations that take part.
pub fn check_execution_scope<'m>(cx: &Context<'m>, inst: InstRef<'m>, index: usize) -> Check {
    let Some(scope) = check_scope(cx, inst, index)?.filter(|&scope| scope != Scope::Subgroup) else { return Ok(()) };
    let refuse = |allowed: &str, vuid| {
        let message = format!("the execution scope of {} must be {allowed}, not {scope}", inst.op());
        Err(error(&EXECUTION_SCOPE, inst, message).vuid(vuid))
    };
    let is_rotation = inst.op() == op::GroupNonUniformRotateKHR;
    let is_non_uniform = is_rotation || opcode_info(inst.op()).is_some_and(|info| info.class == Class::NonUniform);
    if is_non_uniform && cx.is_vulkan() && cx.env.api_version > (1, 0) {
        return refuse("Subgroup", 4642);
    }
    if scope != Scope::Workgroup && (cx.is_vulkan() || is_rotation) {
        let is_split = matches!(inst.op(), op::ControlBarrierArriveEXT | op::ControlBarrierWaitEXT);
        return refuse("Workgroup or Subgroup", if is_split { 13553 } else { 4636 });
    }
    if is_non_uniform && !is_rotation {
        return refuse("Subgroup", 0);
    }
    check_scope_in_stages(cx, inst, inst.arg(index))
}

/// Every stage that reaches the instruction must have the execution scope.
pub fn check_scope_in_stages<'m>(cx: &Context<'m>, inst: InstRef<'m>, scope: InstRef<'m>) -> Check {
    if !cx.is_vulkan() || constant_word(scope) != Some(Scope::Workgroup.0) {
        return Ok(());
    }
    cx.for_entry_points(inst, |entry| {
        let is_listed_for_barriers = inst.op() == op::ControlBarrier && entry.model != Model::CallableKHR;
        require!(
            WORKGROUP_STAGES.contains(&entry.model),
            SCOPE_STAGE[if is_listed_for_barriers { 4682 } else { 4637 }],
            inst,
            "a {} shader has no workgroup, so the execution scope must be Subgroup",
            entry.model
        );
        Ok(())
    })
}

/// Checks the operand at `index` as the scope within which memory accesses are ordered.
pub fn check_memory_scope<'m>(cx: &Context<'m>, inst: InstRef<'m>, index: usize) -> Check {
    let Some(scope) = check_scope(cx, inst, index)? else { return Ok(()) };
    let needs = |capability: Capability| {
        require!(
            cx.has(capability),
            MEMORY_SCOPE[0],
            inst,
            "the memory scope {scope} needs the capability {capability}"
        );
        Ok(())
    };
    match scope {
        Scope::QueueFamily => needs(Capability::VulkanMemoryModel),
        Scope::Device if cx.has(Capability::VulkanMemoryModel) => needs(Capability::VulkanMemoryModelDeviceScope),
        _ if !cx.is_vulkan() => Ok(()),
        Scope::CrossDevice => {
            Err(error(&MEMORY_SCOPE, inst, "Vulkan has no CrossDevice memory scope").vuid(4638).help("use Device"))
        }
        Scope::Subgroup if cx.env.api_version == (1, 0) => {
            require!(
                cx.has_any(&[Capability::SubgroupBallotKHR, Capability::SubgroupVoteKHR]),
                MEMORY_SCOPE[7951],
                inst,
                "in Vulkan 1.0 the memory scope Subgroup needs the capability SubgroupBallotKHR or SubgroupVoteKHR"
            );
            Ok(())
        }
        Scope::Workgroup | Scope::ShaderCallKHR => {
            cx.for_entry_points(inst, |entry| check_memory_scope_in_stage(cx, inst, scope, entry.model))
        }
        _ => Ok(()),
    }
}

fn check_memory_scope_in_stage(cx: &Context<'_>, inst: InstRef<'_>, scope: Scope, stage: Model) -> Check {
    let (stages, vuid) = if scope == Scope::Workgroup { (WORKGROUP_STAGES, 7321) } else { (RAY_STAGES, 4640) };
    require!(stages.contains(&stage), SCOPE_STAGE[vuid], inst, "a {stage} shader has no {scope} memory scope");
    require!(
        stage != Model::TessellationControl || cx.memory_model != Some(MemoryModel::GLSL450),
        SCOPE_STAGE[7320],
        inst,
        "under the GLSL450 memory model, a {stage} shader has no {scope} memory scope"
    );
    Ok(())
}
