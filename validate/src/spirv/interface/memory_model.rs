//! `OpMemoryModel`, and what the Vulkan memory model brings with it.

use super::describe_target;
use crate::spirv::prelude::*;

rules! {
    /// The addressing and memory models must be ones that the environment has.
    ///
    /// Vulkan takes `Logical` and `PhysicalStorageBuffer64` addressing. OpenCL takes `Physical32` and `Physical64`,
    /// with the `OpenCL` memory model. The usual cause is a kernel that is checked as a shader, or the reverse.
    MEMORY_MODEL_ENVIRONMENT = "memory-model-environment" {
        section: "Vulkan, Standalone SPIR-V Validation; OpenCL SPIR-V Environment, Validation Rules",
        references: ["VUID-StandaloneSpirv-None-04635"],
        example: "
            ; --target-env opencl2.2
            OpCapability Kernel
            OpCapability Linkage
            OpMemoryModel Logical OpenCL
        ",
    }

    /// The `VulkanMemoryModel` capability goes with the `Vulkan` memory model.
    ///
    /// A module that declares the capability must also use the model. Shaders with `CooperativeMatrixKHR` need both.
    VULKAN_MEMORY_MODEL = "vulkan-memory-model" {
        section: "SPV_KHR_vulkan_memory_model; SPV_KHR_cooperative_matrix",
        example: "
            OpCapability Shader
            OpCapability Linkage
            OpCapability VulkanMemoryModel
            OpMemoryModel Logical GLSL450
        ",
    }

    /// The Vulkan memory model has no `Coherent` and `Volatile` decorations.
    ///
    /// It says the same on each access instead: with the `MakePointerAvailable`, `MakePointerVisible` and `Volatile`
    /// memory operands, their image counterparts, and the `Volatile` memory semantics.
    VULKAN_MEMORY_MODEL_DECORATION = "vulkan-memory-model-decoration" {
        section: "SPIR-V 3.2.19",
        example: "
            OpCapability VulkanMemoryModel
            OpDecorate %shared Coherent
            %shared = OpVariable %_ptr_Workgroup_uint Workgroup
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::MemoryModel]), check_environment),
        (On::Ops(&[op::MemoryModel]), check_vulkan_model),
        (On::Ops(&[op::Capability]), check_cooperative_matrix),
    ],
    whole_module: &[check_decorations],
};

fn check_environment<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let (addressing, memory) = (AddressingModel(inst.word(0)), MemoryModel(inst.word(1)));
    if cx.is_vulkan() {
        require!(
            matches!(addressing, AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64),
            MEMORY_MODEL_ENVIRONMENT,
            inst,
            "Vulkan needs Logical or PhysicalStorageBuffer64 addressing, not {addressing}"
        );
    } else if cx.env.is_opencl() {
        require!(
            matches!(addressing, AddressingModel::Physical32 | AddressingModel::Physical64),
            MEMORY_MODEL_ENVIRONMENT,
            inst,
            "OpenCL needs Physical32 or Physical64 addressing, not {addressing}"
        );
        require!(
            memory == MemoryModel::OpenCL,
            MEMORY_MODEL_ENVIRONMENT,
            inst,
            "OpenCL needs its own memory model, not {memory}"
        );
    }
    Ok(())
}

fn check_vulkan_model<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let memory = MemoryModel(inst.word(1));
    require!(
        memory == MemoryModel::Vulkan || !cx.has(Capability::VulkanMemoryModel),
        VULKAN_MEMORY_MODEL,
        inst,
        "with the VulkanMemoryModel capability the memory model must be Vulkan, not {memory}"
    );
    Ok(())
}

fn check_cooperative_matrix<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let is_for_shader = Capability(inst.word(0)) == Capability::CooperativeMatrixKHR && cx.has(Capability::Shader);
    require!(
        !is_for_shader || cx.has(Capability::VulkanMemoryModel),
        VULKAN_MEMORY_MODEL,
        inst,
        "a shader with cooperative matrices needs the VulkanMemoryModel capability"
    );
    Ok(())
}

fn check_decorations(cx: &Context<'_>) {
    if cx.memory_model != Some(MemoryModel::Vulkan) {
        return;
    }
    for decorated in
        cx.decorations.all().filter(|found| matches!(found.kind, Decoration::Coherent | Decoration::Volatile))
    {
        let message =
            format!("{} cannot be {} under the Vulkan memory model", describe_target(cx, decorated), decorated.kind);
        let finding = error(&VULKAN_MEMORY_MODEL_DECORATION, decorated.applier, message);
        cx.report(finding.help("remove the decoration, and say the same in the operands of each access"));
    }
}
