//! Array and struct types.

use super::has_array_stride;
use crate::spirv::contents::built_in_members;
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// The elements of an array and the members of a struct must be types other than void.
    ///
    /// A void has no values and no size.
    AGGREGATE_PART_TYPE = "aggregate-part-type" {
        section: "SPIR-V 3.3.6",
        example: "%nothing = OpTypeStruct %void",
    }

    /// An array's length must be an integer constant of at least 1.
    ///
    /// There are no empty arrays. For an array whose length the buffer decides, use `OpTypeRuntimeArray`.
    ARRAY_LENGTH = "array-length" {
        section: "SPIR-V 3.3.6",
        example: "%empty = OpTypeArray %float %uint_0",
    }

    /// An array of blocks must not have an `ArrayStride`.
    ///
    /// Its elements are separate descriptors, not neighbours in one buffer.
    BLOCK_ARRAY_STRIDE = "block-array-stride" {
        section: "SPIR-V 2.16.2",
        example: "
            OpDecorate %block Block
            OpMemberDecorate %block 0 Offset 0
            OpDecorate %blocks ArrayStride 16
            %block = OpTypeStruct %float
            %blocks = OpTypeArray %block %uint_2
        ",
    }

    /// In Vulkan, a runtime array is the last member of a buffer's block, or an array of descriptors.
    ///
    /// Its length comes from the size of the bound buffer or binding, so nothing can follow or repeat it. An array
    /// of descriptors also needs the capability `RuntimeDescriptorArray`.
    RUNTIME_ARRAY_PLACE = "runtime-array-place" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-OpTypeRuntimeArray-04680"],
        example: "
            ; --target-env vulkan1.3
            %floats = OpTypeRuntimeArray %float
            %rows = OpTypeArray %floats %uint_2
        ",
    }

    /// A block must not hold another block.
    ///
    /// `Block` and `BufferBlock` mark the outermost struct of a buffer. Declare a second, undecorated struct type for
    /// the inner use.
    BLOCK_NESTED = "block-nested" {
        section: "SPIR-V 2.16.2",
        example: "
            OpDecorate %inner Block
            OpDecorate %outer Block
            %inner = OpTypeStruct %float
            %outer = OpTypeStruct %inner
        ",
    }

    /// A struct with a built-in member has only built-in members, and is not a member of another struct.
    ///
    /// Put the other members in a struct or in variables of their own.
    STRUCT_OF_BUILT_INS = "struct-of-built-ins" {
        section: "SPIR-V 2.16.1",
        example: "
            ; stage: Vertex
            OpDecorate %vertex Block
            OpMemberDecorate %vertex 0 BuiltIn Position
            %vertex = OpTypeStruct %v4float %float
        ",
    }

    /// In Vulkan, a struct must not hold an image, a sampler or another opaque type.
    ///
    /// HLSL allows it, and its compilers split such structs during legalisation; `--before-hlsl-legalization` skips
    /// this rule. `DescriptorHeapEXT` and `BindlessTextureNV` lift it for the types that they give a size.
    STRUCT_OPAQUE_MEMBER = "struct-opaque-member" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-None-04667", "VUID-StandaloneSpirv-DescriptorHeapEXT-11482"],
        example: "
            ; --target-env vulkan1.3
            %sampler = OpTypeSampler
            %material = OpTypeStruct %sampler
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::TypeArray, op::TypeRuntimeArray]), check_array),
        (On::Ops(&[op::TypeStruct]), check_struct),
    ],
    whole_module: &[],
};

fn check_array<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let (array, element) = (Type(inst), Type(inst).element());
    cx.expect(&AGGREGATE_PART_TYPE, inst).operand(0, DATA_TYPE).map_err(Finding::poisons)?;
    cx.expect(&ARRAY_LENGTH, inst).operand(1, INT_CONSTANT).map_err(Finding::poisons)?;
    if let Some(length) = inst.arg(1).constant_value().filter(|&length| length < 1) {
        return Err(error(&ARRAY_LENGTH, inst, format!("an array needs at least 1 element, not {length}")).poisons());
    }
    let is_strided_blocks = cx.has(Capability::Shader) && cx.is_block(element) && has_array_stride(cx, array);
    require!(!is_strided_blocks, BLOCK_ARRAY_STRIDE, inst, "this array of the block {} has a stride", cx.name(element));
    let is_nested = cx.is_vulkan() && element.op() == op::TypeRuntimeArray;
    require!(!is_nested, RUNTIME_ARRAY_PLACE, inst, "the runtime array {} cannot be an element", cx.name(element));
    Ok(())
}

fn check_struct<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let ty = Type(inst);
    let is_plain_data = |index: &usize| ty.part(*index).is_scalar() || ty.part(*index).is_vector();
    for index in (0..inst.operand_count()).filter(|index| !is_plain_data(index)) {
        let member = cx.expect(&AGGREGATE_PART_TYPE, inst).named(index, format_args!("member {index}"), DATA_TYPE);
        member.map_err(Finding::poisons)?;
    }
    if cx.decorations.may_have(Decoration::BuiltIn) {
        cx.check(check_built_ins(cx, ty));
    }
    if cx.is_vulkan() {
        cx.check(check_runtime_array(cx, ty));
        cx.check(check_opaque_members(cx, ty));
    }
    match ty.members().find(|&member| cx.holds(member, Holds::BLOCK)) {
        Some(member) if cx.is_block(ty) => {
            let finding = error(&BLOCK_NESTED, ty, format!("the block {} holds another block", cx.name(ty)));
            Err(finding.related(member, "this member is or holds one"))
        }
        _ => Ok(()),
    }
}

fn check_runtime_array<'m>(cx: &Context<'m>, ty: Type<'m>) -> Check {
    let Some(index) = ty.members().position(|member| member.op() == op::TypeRuntimeArray) else { return Ok(()) };
    let is_last = index + 1 == ty.members().len();
    require!(is_last, RUNTIME_ARRAY_PLACE, ty, "member {index} is a runtime array, but not the last member");
    require!(cx.is_block(ty), RUNTIME_ARRAY_PLACE, ty, "a struct that ends in a runtime array must be decorated Block");
    Ok(())
}

fn check_built_ins<'m>(cx: &Context<'m>, ty: Type<'m>) -> Check {
    if let Some(inner) = ty.members().find(|&member| cx.contents().get(member).has_built_in_member) {
        let message = format!("{} has built-in members, so it cannot be a member itself", cx.name(inner));
        return Err(error(&STRUCT_OF_BUILT_INS, ty, message));
    }
    if cx.contents().get(ty).has_built_in_member {
        let first_other = built_in_members(cx, ty).fold(0, |next, index| next + u32::from(index == next));
        let is_whole = first_other as usize >= ty.members().len();
        require!(is_whole, STRUCT_OF_BUILT_INS, ty, "member {first_other} is not a built-in, but another member is");
    }
    Ok(())
}

fn check_opaque_members<'m>(cx: &Context<'m>, ty: Type<'m>) -> Check {
    let (has_heaps, is_bindless) = (cx.has(Capability::DescriptorHeapEXT), cx.has(Capability::BindlessTextureNV));
    let forbidden = Holds::KERNEL_OPAQUE
        | Holds::SAMPLED_IMAGE.when(!is_bindless)
        | Holds::IMAGE_OR_SAMPLER.when(!is_bindless && !has_heaps);
    if cx.options.before_hlsl_legalization || !cx.reaches(ty, forbidden) {
        return Ok(());
    }
    // An inner struct that holds one has had its own report.
    let is_to_blame =
        |&(_, member): &(usize, Type)| cx.reaches(member, forbidden) && !member.without_arrays().is_struct();
    let Some((index, member)) = ty.members().enumerate().find(is_to_blame) else { return Ok(()) };
    let message = format!("member {index}, of type {}, is or holds an opaque type", cx.name(member));
    Err(error(&STRUCT_OPAQUE_MEMBER, ty, message).vuid(if has_heaps { 11482 } else { 4667 }))
}
