//! Which types a variable may hold in each storage class.

use StorageClass as Class;

use super::aggregate_types::RUNTIME_ARRAY_PLACE;
use super::{allows_variable_pointers, is_strictly_logical, variable_pointer_help, without_array};
use crate::spirv::prelude::*;

rules! {
    /// A Boolean must not be in memory that something outside the shader can see.
    ///
    /// It has no size or bit pattern. Store an integer and compare it with 0. Built-in inputs and outputs are exempt.
    VARIABLE_BOOL = "variable-bool" {
        section: "SPIR-V 3.3.6",
        references: ["VUID-StandaloneSpirv-Input-07290"],
        example: "
            ; stage: Vertex
            %flag = OpVariable %_ptr_Output_bool Output
        ",
    }

    /// Under logical addressing, a variable holds a pointer only as a variable pointer.
    ///
    /// The variable must be `Function` or `Private`, and the pointer `StorageBuffer` with the capability
    /// `VariablePointersStorageBuffer`, or `Workgroup` with `VariablePointers`. Buffer addresses can be held anywhere.
    /// `--relax-logical-pointer` skips this rule.
    VARIABLE_HOLDS_POINTER = "variable-holds-pointer" {
        section: "SPIR-V 2.16.1",
        example: "%indirect = OpVariable %_ptr_Private__ptr_Private_uint Private",
    }

    /// In Vulkan, a resource variable must have the type that its storage class stands for.
    ///
    /// `Uniform` and `StorageBuffer` hold a struct, and `UniformConstant` an image, a sampler, a tensor or an
    /// acceleration structure; each may be one array of those. `PushConstant` holds one struct.
    RESOURCE_TYPE = "resource-type" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: [
            "VUID-StandaloneSpirv-UniformConstant-04655",
            "VUID-StandaloneSpirv-Uniform-06807",
            "VUID-StandaloneSpirv-PushConstant-06808",
        ],
        example: "
            ; --target-env vulkan1.3
            OpDecorate %scale DescriptorSet 0
            OpDecorate %scale Binding 0
            %scale = OpVariable %_ptr_UniformConstant_float UniformConstant
        ",
    }

    /// Only `Function` and `Private` variables may hold cooperative matrices and vectors.
    ///
    /// Their layout is the implementation's own. They reach other memory by their own load and store instructions.
    VARIABLE_COOPERATIVE = "variable-cooperative" {
        section: "SPV_KHR_cooperative_matrix; SPV_NV_cooperative_vector",
        example: r#"
            ; --target-env vulkan1.3
            OpCapability CooperativeVectorNV
            OpExtension "SPV_NV_cooperative_vector"
            %vector = OpTypeVectorIdEXT %float %uint_8
            %shared = OpVariable %_ptr_Workgroup_vector Workgroup
        "#,
    }

    /// In Vulkan, long vectors stay out of the interfaces between stages.
    ///
    /// A vector of more than four components may be in private, workgroup and buffer memory. Where the memory is laid
    /// out explicitly, its length must not be a specialisation constant.
    VARIABLE_LONG_VECTOR = "variable-long-vector" {
        section: "SPV_EXT_long_vector",
        references: ["VUID-StandaloneSpirv-Function-12294", "VUID-StandaloneSpirv-Type-12297"],
        example: r#"
            ; --target-env vulkan1.3
            ; stage: RayGenerationKHR
            OpCapability LongVectorEXT
            OpExtension "SPV_EXT_long_vector"
            %payload = OpVariable %_ptr_RayPayloadKHR_v5float RayPayloadKHR
        "#,
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

/// The classes whose memory only shaders see.
const INTERNAL_CLASSES: &[Class] = &[
    Class::Function,
    Class::Private,
    Class::Workgroup,
    Class::CrossWorkgroup,
    Class::UniformConstant,
    Class::TaskPayloadWorkgroupEXT,
    Class::NodePayloadAMDX,
    Class::RayPayloadKHR,
    Class::IncomingRayPayloadKHR,
    Class::CallableDataKHR,
    Class::IncomingCallableDataKHR,
    Class::HitAttributeKHR,
    Class::HitObjectAttributeNV,
    Class::HitObjectAttributeEXT,
];

pub fn check<'m>(cx: &Context<'m>, inst: InstRef<'m>, class: Class, data: Type<'m>) {
    cx.check(check_pointers(cx, inst, class, data));
    if cx.is_vulkan() {
        cx.check(check_runtime_array(cx, inst, class, data));
    }
    if matches!(class, Class::Function | Class::Private) {
        return;
    }
    cx.check(check_bool(cx, inst, class, data));
    cx.check(check_cooperative(cx, inst, class, data));
    if cx.is_vulkan() {
        cx.check(check_resource(cx, inst, class, data));
        cx.check(check_long_vectors(cx, inst, class, data));
    }
}

fn check_bool<'m>(cx: &Context<'m>, inst: InstRef<'m>, class: Class, data: Type<'m>) -> Check {
    if !cx.holds(data, Holds::BOOL) || INTERNAL_CLASSES.contains(&class) {
        return Ok(());
    }
    let is_stage_io = matches!(class, Class::Input | Class::Output);
    let is_built_in = !cx.holds(data, Holds::USER_BOOL) || cx.decorations.has(inst.result(), Decoration::BuiltIn);
    let vuid = if is_stage_io { 7290 } else { 0 };
    require!(is_stage_io && is_built_in, VARIABLE_BOOL[vuid], inst, "a variable in {class} cannot hold a Boolean");
    Ok(())
}

fn check_pointers<'m>(cx: &Context<'m>, inst: InstRef<'m>, class: Class, data: Type<'m>) -> Check {
    let Some(held) = cx.contents().get(data).logical_pointer.filter(|_| is_strictly_logical(cx)) else { return Ok(()) };
    if !allows_variable_pointers(cx, held) {
        let message = format!("a variable cannot hold a pointer to {held} under logical addressing");
        return Err(error(&VARIABLE_HOLDS_POINTER, inst, message).help(variable_pointer_help(held)));
    }
    let is_own = matches!(class, Class::Function | Class::Private);
    require!(
        is_own,
        VARIABLE_HOLDS_POINTER,
        inst,
        "a variable that holds a pointer is Function or Private, not {class}"
    );
    Ok(())
}

fn check_cooperative<'m>(cx: &Context<'m>, inst: InstRef<'m>, class: Class, data: Type<'m>) -> Check {
    let vectors = Holds::ID_VECTOR.when(cx.is_vulkan() && !cx.has(Capability::LongVectorEXT));
    for (kind, name) in [(Holds::COOPERATIVE_MATRIX, "matrix"), (vectors, "vector")] {
        require!(
            !cx.reaches(data, kind),
            VARIABLE_COOPERATIVE,
            inst,
            "a variable in {class} cannot hold a cooperative {name}"
        );
    }
    Ok(())
}

fn check_resource<'m>(cx: &Context<'m>, inst: InstRef<'m>, class: Class, data: Type<'m>) -> Check {
    const HANDLES: &[Op] =
        &[op::TypeImage, op::TypeSampler, op::TypeSampledImage, op::TypeTensorARM, op::TypeAccelerationStructureKHR];
    let one = without_array(data);
    let (is_right, expected, vuid) = match class {
        Class::PushConstant => (data.is_struct(), "a struct", 6808),
        Class::Uniform | Class::StorageBuffer => (one.is_struct(), "a struct or an array of structs", 6807),
        Class::UniformConstant => (HANDLES.contains(&one.op()), "an opaque handle or an array of handles", 4655),
        _ => return Ok(()),
    };
    require!(is_right, RESOURCE_TYPE[vuid], inst, "a {class} variable must hold {expected}, not {}", cx.name(data));
    Ok(())
}

fn check_long_vectors<'m>(cx: &Context<'m>, inst: InstRef<'m>, class: Class, data: Type<'m>) -> Check {
    if !cx.has(Capability::LongVectorEXT) {
        return Ok(());
    }
    let is_buffer =
        matches!(class, Class::StorageBuffer | Class::Uniform | Class::PushConstant | Class::ShaderRecordBufferKHR);
    let is_allowed = is_buffer || class == Class::Workgroup || !cx.reaches(data, Holds::LONG_VECTOR);
    require!(is_allowed, VARIABLE_LONG_VECTOR[12297], inst, "a variable in {class} cannot hold a vector longer than 4");
    let is_laid_out = is_buffer || (class == Class::Workgroup && cx.decorations.has(data.id(), Decoration::Block));
    let is_allowed = !is_laid_out || !cx.reaches(data, Holds::SPECIALISED_VECTOR);
    require!(
        is_allowed,
        VARIABLE_LONG_VECTOR[12294],
        inst,
        "a {class} block cannot hold a vector of specialised length"
    );
    Ok(())
}

fn check_runtime_array<'m>(cx: &Context<'m>, inst: InstRef<'m>, class: Class, data: Type<'m>) -> Check {
    if data.op() == op::TypeRuntimeArray {
        let is_descriptor = matches!(class, Class::StorageBuffer | Class::Uniform | Class::UniformConstant);
        require!(is_descriptor, RUNTIME_ARRAY_PLACE, inst, "a variable in {class} cannot be a runtime array");
        let is_allowed = cx.has(Capability::RuntimeDescriptorArray);
        require!(is_allowed, RUNTIME_ARRAY_PLACE, inst, "a runtime array of descriptors needs RuntimeDescriptorArray");
    } else if data.members().next_back().is_some_and(|last| last.op() == op::TypeRuntimeArray) && cx.is_block(data) {
        let is_storage = class == Class::StorageBuffer && cx.decorations.has(data.id(), Decoration::Block);
        require!(
            is_storage || class == Class::Uniform,
            RUNTIME_ARRAY_PLACE,
            inst,
            "{} ends in a runtime array, so it must be a Block in StorageBuffer, or be in Uniform",
            cx.name(data)
        );
    }
    Ok(())
}
