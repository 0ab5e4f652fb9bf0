//! Pointer and function types.

use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// A pointer type must point to a type.
    ///
    /// Its Type operand is the result of an `OpType…` instruction, not a value.
    POINTEE_TYPE = "pointee-type" {
        section: "SPIR-V 3.3.6",
        example: "%pointer = OpTypePointer Private %uint_1",
    }

    /// Vulkan has only some of the storage classes.
    ///
    /// It lacks those of kernels, such as `CrossWorkgroup` and `Generic`, and OpenGL's `AtomicCounter`.
    STORAGE_CLASS_ENVIRONMENT = "storage-class-environment" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-None-04643"],
        example: "
            ; --target-env vulkan1.3
            %pointer = OpTypePointer CrossWorkgroup %float
        ",
    }

    /// In Vulkan, an untyped pointer must point into explicitly laid out memory.
    ///
    /// That is a buffer or push constants; `Workgroup` with `WorkgroupMemoryExplicitLayoutKHR`; and `UniformConstant`
    /// and `Image` with `DescriptorHeapEXT`.
    UNTYPED_POINTER_CLASS = "untyped-pointer-class" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-OpTypeUntypedPointerKHR-11417"],
        example: r#"
            ; --target-env vulkan1.3
            OpCapability UntypedPointersKHR
            OpExtension "SPV_KHR_untyped_pointers"
            %pointer = OpTypeUntypedPointerKHR Private
        "#,
    }

    /// `OpTypeForwardPointer` must announce a pointer to a struct once, in that pointer's storage class.
    ///
    /// It exists so that a struct can hold a pointer to itself. In Vulkan the class is `PhysicalStorageBuffer`.
    FORWARD_POINTER = "forward-pointer" {
        section: "SPIR-V 3.3.6",
        references: ["VUID-StandaloneSpirv-OpTypeForwardPointer-04711"],
        example: "
            ; stage: Kernel
            OpTypeForwardPointer %pointer CrossWorkgroup
            %pointer = OpTypePointer CrossWorkgroup %float
        ",
    }

    /// A function type's result and parameters must be types, and no parameter is void.
    ///
    /// A function without parameters lists none.
    FUNCTION_TYPE_OPERAND = "function-type-operand" {
        section: "SPIR-V 3.3.6",
        example: "%takes_void = OpTypeFunction %void %void",
    }

    /// A function type must not have more parameters than the limit.
    ///
    /// The universal limit is 255, and `--max-function-args` changes it.
    LIMIT_FUNCTION_PARAMETERS = "limit-function-parameters" {
        section: "SPIR-V 2.17",
        example: "
            ; --max-function-args 1
            %binary = OpTypeFunction %void %float %float
        ",
    }

    /// A function type is only for declaring functions.
    ///
    /// No value has such a type, and no other type holds one. With `FunctionPointersINTEL`, a pointer may point to it.
    FUNCTION_TYPE_USE = "function-type-use" {
        section: "SPIR-V 3.3.6",
        example: "%pointer = OpTypePointer Private %fn_void",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::TypePointer]), check_pointer),
        (On::Ops(&[op::TypeUntypedPointerKHR]), check_untyped_pointer),
        (On::Ops(&[op::TypeForwardPointer]), check_forward_pointer),
        (On::Ops(&[op::TypeFunction]), check_function_type),
    ],
    whole_module: &[check_function_type_uses],
};

const VULKAN_CLASSES: &[StorageClass] = &[
    StorageClass::Function,
    StorageClass::Private,
    StorageClass::Input,
    StorageClass::Output,
    StorageClass::Uniform,
    StorageClass::UniformConstant,
    StorageClass::StorageBuffer,
    StorageClass::PhysicalStorageBuffer,
    StorageClass::PushConstant,
    StorageClass::Workgroup,
    StorageClass::Image,
    StorageClass::TileImageEXT,
    StorageClass::TileAttachmentQCOM,
    StorageClass::NodePayloadAMDX,
    StorageClass::TaskPayloadWorkgroupEXT,
    StorageClass::CallableDataKHR,
    StorageClass::IncomingCallableDataKHR,
    StorageClass::RayPayloadKHR,
    StorageClass::IncomingRayPayloadKHR,
    StorageClass::HitAttributeKHR,
    StorageClass::ShaderRecordBufferKHR,
    StorageClass::HitObjectAttributeNV,
    StorageClass::HitObjectAttributeEXT,
];

fn check_pointer<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    cx.expect(&POINTEE_TYPE, inst).operand(1, TYPE).map_err(Finding::poisons)?;
    let class = StorageClass(inst.word(0));
    let is_known = !cx.is_vulkan() || VULKAN_CLASSES.contains(&class);
    require!(is_known, STORAGE_CLASS_ENVIRONMENT, inst, "Vulkan has no {class} storage class");
    Ok(())
}

fn check_untyped_pointer<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let class = StorageClass(inst.word(0));
    let needed = match class {
        _ if !cx.is_vulkan() => return Ok(()),
        StorageClass::StorageBuffer
        | StorageClass::PhysicalStorageBuffer
        | StorageClass::Uniform
        | StorageClass::PushConstant => return Ok(()),
        StorageClass::Workgroup => Capability::WorkgroupMemoryExplicitLayoutKHR,
        StorageClass::UniformConstant | StorageClass::Image => Capability::DescriptorHeapEXT,
        _ => return Err(error(&UNTYPED_POINTER_CLASS, inst, format!("Vulkan has no untyped {class} pointers"))),
    };
    require!(cx.has(needed), UNTYPED_POINTER_CLASS, inst, "an untyped {class} pointer needs the capability {needed}");
    Ok(())
}

fn check_forward_pointer<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    const TO_STRUCT: Want = want("a pointer type to a struct", |def| Type(def).pointee().is_struct());
    cx.expect(&FORWARD_POINTER, inst).operand(0, TO_STRUCT).map_err(|finding| finding.vuid(0))?;
    let (class, declared) = (StorageClass(inst.word(1)), StorageClass(inst.arg(0).word(0)));
    if class != declared {
        let finding =
            error(&FORWARD_POINTER, inst, format!("this announces a pointer to {class}, but it points to {declared}"));
        return Err(finding.vuid(0).related(inst.arg(0), "declared here"));
    }
    let mut users = cx.uses_of(inst.arg(0)).map(|used| cx.module.inst(used.user));
    if let Some(first) = users.find(|user| user.op() == op::TypeForwardPointer).filter(|&first| first != inst) {
        let finding = error(&FORWARD_POINTER, inst, format!("{} is announced twice", cx.name(inst.id(0))));
        return Err(finding.vuid(0).related(first, "first here"));
    }
    let is_allowed = !cx.is_vulkan() || class == StorageClass::PhysicalStorageBuffer;
    require!(is_allowed, FORWARD_POINTER, inst, "in Vulkan a forward pointer is PhysicalStorageBuffer, not {class}");
    Ok(())
}

fn check_function_type<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let expect = cx.expect(&FUNCTION_TYPE_OPERAND, inst);
    expect.operand(0, TYPE).map_err(Finding::poisons)?;
    let (count, limit) = (inst.operand_count() - 1, cx.options.limits.function_args);
    for index in 0..count {
        expect.named(index + 1, format_args!("parameter {index}"), DATA_TYPE).map_err(Finding::poisons)?;
    }
    require!(count <= limit as usize, LIMIT_FUNCTION_PARAMETERS, inst, "{count} parameters pass the limit of {limit}");
    Ok(())
}

fn may_name_function_type(cx: &Context<'_>, user: InstRef<'_>) -> bool {
    match user.op() {
        op::Function | op::AsmINTEL => true,
        op::TypePointer => cx.has(Capability::FunctionPointersINTEL),
        op::ExtInst | op::ExtInstWithForwardRefsKHR => is_non_semantic(user.arg(0)),
        _ => matches!(user.role(), Role::Debug | Role::Annotation),
    }
}

fn check_function_type_uses(cx: &Context<'_>) {
    if !cx.has_stray_function_type() {
        return;
    }
    let as_operand = cx.uses().iter().map(|used| (used.user, cx.module.inst(used.def)));
    let as_result = cx.module.insts().map(|inst| (inst.handle(), inst.type_def()));
    as_operand.chain(as_result).filter(|(_, def)| def.op() == op::TypeFunction).for_each(|(user, def)| {
        let user = cx.module.inst(user);
        if cx.is_sound(user) && !may_name_function_type(cx, user) {
            let message = format!("{} cannot use the function type {}", user.op(), cx.name(def));
            cx.report(error(&FUNCTION_TYPE_USE, user, message));
        }
    });
}
