//! Instructions that measure memory without reading it: pointer comparisons and array lengths.

use super::{allows_variable_pointers, is_logical, variable_pointer_help};
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// Pointers are compared with pointers of the same type.
    ///
    /// For `OpPtrEqual` and `OpPtrNotEqual` with an untyped pointer, the same storage class is enough. Those give a
    /// Boolean, and `OpPtrDiff` gives an integer.
    POINTER_COMPARISON_TYPE = "pointer-comparison-type" {
        section: "SPIR-V 3.3.8",
        example: "
            ; stage: Kernel
            %a = OpVariable %_ptr_Function_uint Function
            %b = OpVariable %_ptr_Function_float Function
            %same = OpPtrEqual %bool %a %b
        ",
    }

    /// Under logical addressing, only variable pointers can be compared.
    ///
    /// Buffer addresses cannot: convert them to integers first.
    POINTER_COMPARISON_CLASS = "pointer-comparison-class" {
        section: "SPIR-V 2.16.1",
        example: "
            ; --relax-logical-pointer
            %a = OpVariable %_ptr_Function_uint Function
            %same = OpPtrEqual %bool %a %a
        ",
    }

    /// `OpArrayLength` measures the runtime array at the end of a struct, as an unsigned integer of 32 or 64 bits.
    ///
    /// It takes a pointer to the struct, not to the array, and the index of the last member. In Vulkan the struct
    /// must not be a uniform buffer.
    RUNTIME_ARRAY_LENGTH = "runtime-array-length" {
        section: "SPIR-V 3.3.8",
        references: ["VUID-StandaloneSpirv-OpArrayLength-11805"],
        example: "
            %pair = OpTypeStruct %uint %uint
            %value = OpVariable %_ptr_Private_pair Private
            %length = OpArrayLength %uint %value 1
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::PtrEqual, op::PtrNotEqual, op::PtrDiff]), check_comparison),
        (On::Ops(&[op::ArrayLength, op::UntypedArrayLengthKHR]), check_array_length),
    ],
    whole_module: &[],
};

fn check_comparison<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let (expect, is_difference) = (cx.expect(&POINTER_COMPARISON_TYPE, inst), inst.op() == op::PtrDiff);
    cx.check(expect.result(if is_difference { INT } else { BOOL }));
    if !expect.operands(0, &[POINTER, POINTER]) {
        return Ok(());
    }
    let (a, b) = (inst.arg_ty(0), inst.arg_ty(1));
    let goes_by_class = !is_difference && (a.op() != op::TypePointer || b.op() != op::TypePointer);
    let are_alike = a == b || (goes_by_class && a.storage_class() == b.storage_class());
    require!(are_alike, POINTER_COMPARISON_TYPE, inst, "a {} cannot be compared with a {}", cx.name(a), cx.name(b));

    let class = StorageClass(a.0.word(0));
    let is_address = class == StorageClass::PhysicalStorageBuffer;
    require!(!is_address, POINTER_COMPARISON_CLASS, inst, "{} cannot take buffer addresses", inst.op());
    let is_allowed = match cx.addressing {
        Some(AddressingModel::Logical) => allows_variable_pointers(cx, class),
        _ => !is_logical(cx) || cx.has(Capability::VariablePointersStorageBuffer),
    };
    if !is_allowed {
        let finding = error(&POINTER_COMPARISON_CLASS, inst, format!("logical {class} pointers cannot be compared"));
        return Err(finding.help(variable_pointer_help(class)).poisons());
    }
    Ok(())
}

fn check_array_length<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let is_untyped = inst.op() == op::UntypedArrayLengthKHR;
    let pointer = inst.arg_ty(is_untyped.into());
    let block = if is_untyped { Type(inst.arg(0)) } else { pointer.pointee() };
    check_length_operands(cx, inst, is_untyped, block).map_err(|finding| finding.vuid(0))?;
    let is_uniform = cx.is_vulkan()
        && pointer.storage_class() == Some(StorageClass::Uniform)
        && cx.decorations.has(block.id(), Decoration::Block);
    require!(!is_uniform, RUNTIME_ARRAY_LENGTH, inst, "the runtime array of a uniform buffer has no length to query");
    Ok(())
}

fn check_length_operands<'m>(cx: &Context<'m>, inst: InstRef<'m>, is_untyped: bool, block: Type<'m>) -> Check {
    const LENGTH: Want = want("an unsigned integer of 32 or 64 bits", |value| {
        value.ty().is_unsigned() && matches!(value.ty().width(), 32 | 64)
    });
    let (expect, pointer) = (cx.expect(&RUNTIME_ARRAY_LENGTH, inst), usize::from(is_untyped));
    expect.result(LENGTH)?;
    expect.operand(pointer, if is_untyped { UNTYPED_POINTER } else { TYPED_POINTER })?;
    let ends_in_array = block.members().next_back().is_some_and(|last| last.op() == op::TypeRuntimeArray);
    require!(
        ends_in_array,
        RUNTIME_ARRAY_LENGTH,
        inst,
        "{} is not a struct that ends in a runtime array",
        cx.name(block)
    );
    let (member, last) = (inst.word(pointer + 1), block.members().len() - 1);
    require!(member as usize == last, RUNTIME_ARRAY_LENGTH, inst, "the runtime array is member {last}, not {member}");
    Ok(())
}
