//! Descriptor heaps.

use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// Buffer descriptors are for `Uniform` and `StorageBuffer`, and only descriptors have a size to ask for.
    ///
    /// That applies to `OpTypeBufferEXT` and the result of `OpBufferPointerEXT`. `OpConstantSizeOfEXT` gives an integer
    /// of 32 or 64 bits for a buffer, image, sampler, tensor or acceleration structure type.
    DESCRIPTOR_TYPE = "descriptor-type" {
        section: "SPV_EXT_descriptor_heap",
        example: r#"
            OpCapability DescriptorHeapEXT
            OpExtension "SPV_EXT_descriptor_heap"
            OpExtension "SPV_KHR_untyped_pointers"
            %size = OpConstantSizeOfEXT %uint %float
        "#,
    }

    /// A descriptor must come from the heap for its kind.
    ///
    /// Samplers are in the `SamplerHeapEXT` built-in; buffers, images and acceleration structures in `ResourceHeapEXT`.
    DESCRIPTOR_HEAP = "descriptor-heap" {
        section: "SPV_EXT_descriptor_heap",
        references: [
            "VUID-StandaloneSpirv-Result-11336",
            "VUID-StandaloneSpirv-Result-11337",
            "VUID-StandaloneSpirv-Result-11339",
        ],
        example: r#"
            ; --target-env vulkan1.3
            OpCapability DescriptorHeapEXT
            OpExtension "SPV_EXT_descriptor_heap"
            OpExtension "SPV_KHR_untyped_pointers"
            OpDecorate %heap BuiltIn ResourceHeapEXT
            %sampler = OpTypeSampler
            %pointer = OpTypeUntypedPointerKHR UniformConstant
            %heap = OpUntypedVariableKHR %pointer UniformConstant
            %first = OpLoad %sampler %heap
        "#,
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::TypeBufferEXT]), |_, inst| require_buffer_class(inst, StorageClass(inst.word(0)))),
        (On::Ops(&[op::ConstantSizeOfEXT]), check_size_of),
        (On::Ops(&[op::BufferPointerEXT]), check_buffer_pointer),
    ],
    whole_module: &[],
};

/// Where an untyped pointer starts from, behind its chains and loads.
fn base_of(pointer: InstRef<'_>) -> InstRef<'_> {
    /// Far more than a compiler leaves, and keeps the search short.
    const STEPS: usize = 256;
    let steps = std::iter::successors(Some(pointer), |pointer| match pointer.op() {
        op::UntypedAccessChainKHR
        | op::UntypedInBoundsAccessChainKHR
        | op::UntypedPtrAccessChainKHR
        | op::UntypedInBoundsPtrAccessChainKHR => Some(pointer.arg(1)),
        op::Load if pointer.arg_ty(0).op() == op::TypeUntypedPointerKHR => Some(pointer.arg(0)),
        _ => None,
    });
    steps.take(STEPS).last().unwrap_or(pointer)
}

fn built_in<'m>(cx: &Context<'m>, variable: InstRef<'m>) -> Option<BuiltIn> {
    cx.decorations.find(variable.result(), Decoration::BuiltIn).map(|found| BuiltIn(found.value()))
}

pub fn is_heap<'m>(cx: &Context<'m>, variable: InstRef<'m>) -> bool {
    cx.has(Capability::DescriptorHeapEXT)
        && variable.op() == op::UntypedVariableKHR
        && matches!(built_in(cx, variable), Some(BuiltIn::SamplerHeapEXT | BuiltIn::ResourceHeapEXT))
}

pub fn check_load<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let (heap, vuid) = match inst.ty().op() {
        _ if !cx.is_vulkan() => return Ok(()),
        op::TypeSampler => (BuiltIn::SamplerHeapEXT, 11336),
        op::TypeImage => (BuiltIn::ResourceHeapEXT, 11337),
        op::TypeAccelerationStructureKHR => (BuiltIn::ResourceHeapEXT, 11339),
        _ => return Ok(()),
    };
    let base = base_of(inst.arg(0));
    let is_bound = cx
        .decorations
        .of(base.result())
        .any(|found| matches!(found.kind, Decoration::DescriptorSet | Decoration::Binding));
    if is_bound || !(is_heap(cx, base) || base.op() == op::BufferPointerEXT) || built_in(cx, base) == Some(heap) {
        return Ok(());
    }
    let finding = error(&DESCRIPTOR_HEAP, inst, format!("a {} must be loaded from {heap}", cx.name(inst.ty())));
    Err(finding.vuid(vuid).related(base, "it is loaded from here"))
}

fn require_buffer_class(inst: InstRef<'_>, class: StorageClass) -> Check {
    let is_buffer = matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer);
    require!(is_buffer, DESCRIPTOR_TYPE, inst, "a buffer descriptor is for Uniform or StorageBuffer, not {class}");
    Ok(())
}

fn check_size_of<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    const DESCRIPTORS: &[Op] =
        &[op::TypeBufferEXT, op::TypeImage, op::TypeSampler, op::TypeTensorARM, op::TypeAccelerationStructureKHR];
    let expect = cx.expect(&DESCRIPTOR_TYPE, inst);
    cx.check(expect.result(INT32_OR_64));
    expect.operand(0, want("a descriptor type", |def| DESCRIPTORS.contains(&def.op())))
}

fn check_buffer_pointer<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    cx.expect(&DESCRIPTOR_TYPE, inst).result(POINTER)?;
    cx.check(require_buffer_class(inst, StorageClass(inst.type_def().word(0))));
    let is_resource = built_in(cx, base_of(inst.arg(0))) == Some(BuiltIn::ResourceHeapEXT);
    require!(is_resource, DESCRIPTOR_HEAP, inst, "{} does not point into ResourceHeapEXT", cx.name(inst.id(0)));
    Ok(())
}
