//! `OpCopyMemory` and `OpCopyMemorySized`.

use super::is_read_only;
use super::memory_operands::{self, Direction};
use super::narrow_types::storage_capability;
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// A copy is between two pointers, and `OpCopyMemory` copies one type to the same type.
    ///
    /// One of its pointers may be untyped, as long as the other gives the size.
    COPY_TYPE = "copy-type" {
        section: "SPIR-V 3.3.8",
        example: "
            %to = OpVariable %_ptr_Function_uint Function
            %from = OpVariable %_ptr_Function_float Function
            OpCopyMemory %to %from
        ",
    }

    /// The size of a copy is an integer, and a constant one is above 0.
    ///
    /// In a shader, a constant size must be a multiple of 4 bytes, unless both storage classes have 16-bit or 8-bit
    /// access.
    COPY_SIZE = "copy-size" {
        section: "SPIR-V 3.3.8",
        references: ["VUID-RuntimeSpirv-Size-11165"],
        example: "
            ; stage: Kernel
            %to = OpVariable %_ptr_Function_uint Function
            %from = OpVariable %_ptr_Function_uint Function
            OpCopyMemorySized %to %from %uint_0
        ",
    }

    /// A copy has separate memory operands for its target and source only from SPIR-V 1.4.
    ///
    /// Before that, one mask applies to both.
    COPY_TWO_MASKS = "copy-two-masks" {
        section: "SPIR-V 3.3.8",
        example: "
            ; Version: 1.3
            %to = OpVariable %_ptr_Function_uint Function
            %from = OpVariable %_ptr_Function_uint Function
            OpCopyMemory %to %from Volatile Volatile
        ",
    }

    /// The target of a copy must not be read-only memory.
    ///
    /// That is `Input`, `UniformConstant`, `PushConstant` and `ShaderRecordBufferKHR`. `spirv-val` checks only stores.
    COPY_READ_ONLY = "copy-read-only" {
        level: Strict,
        section: "SPIR-V 3.2.7",
        example: "
            ; stage: Vertex
            %weight = OpVariable %_ptr_Input_float Input
            %from = OpVariable %_ptr_Function_float Function
            OpCopyMemory %weight %from
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[(On::Ops(&[op::CopyMemory, op::CopyMemorySized]), check_copy)],
    whole_module: &[],
};

fn check_copy<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    if !cx.expect(&COPY_TYPE, inst).operands(0, &[POINTER, POINTER]) {
        return Ok(());
    }
    if let Some(class) = inst.arg_ty(0).storage_class().filter(|&class| is_read_only(class)) {
        cx.report(error(&COPY_READ_ONLY, inst, format!("the target is in {class} memory, which is read-only")));
    }
    let is_sized = inst.op() == op::CopyMemorySized;
    cx.check(if is_sized { check_size(cx, inst) } else { check_types(cx, inst) });
    let first = if is_sized { 3 } else { 2 };
    let second = memory_operands::end(inst, first);
    if inst.get(second).is_none() {
        return memory_operands::check(cx, inst, first, Direction::Both, 1);
    }
    require!(cx.version >= Version::V1_4, COPY_TWO_MASKS, inst, "a second mask needs SPIR-V 1.4, not {}", cx.version);
    // `spirv-val` holds each mask to both pointers.
    memory_operands::check(cx, inst, first, Direction::Write, 1)?;
    memory_operands::check(cx, inst, second, Direction::Read, 1)
}

fn check_types<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let (target, source) = (inst.arg_ty(0).pointee(), inst.arg_ty(1).pointee());
    require!(target.exists() || source.exists(), COPY_TYPE, inst, "both pointers are untyped, so the size is unknown");
    require!(!target.is_void() && !source.is_void(), COPY_TYPE, inst, "a pointer to void has nothing to copy");
    let is_same = target == source || !target.exists() || !source.exists();
    require!(is_same, COPY_TYPE, inst, "the target is a {}, but the source is a {}", cx.name(target), cx.name(source));
    Ok(())
}

fn check_size<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    cx.expect(&COPY_SIZE, inst).operand(2, INT).map_err(|finding| finding.vuid(0))?;
    let Some(size) = inst.arg(2).constant_value() else { return Ok(()) };
    require!(size > 0, COPY_SIZE[0], inst, "the size must be above 0, not {size}");
    if cx.has(Capability::Shader) && inst.arg_ty(2).is_int_of(32) {
        let unit = smallest_unit(cx, inst, 0).max(smallest_unit(cx, inst, 1));
        require!(
            size % unit == 0,
            COPY_SIZE,
            inst,
            "the declared capabilities copy multiples of {unit} bytes, not {size}"
        );
    }
    Ok(())
}

/// The fewest bytes that the capabilities let a copy move through one of its pointers.
fn smallest_unit<'m>(cx: &Context<'m>, inst: InstRef<'m>, index: usize) -> i128 {
    let class = StorageClass(inst.arg_ty(index).0.word(0));
    let has_own_capabilities =
        class != StorageClass::PhysicalStorageBuffer && (index, class) != (0, StorageClass::Input);
    let stores = |bits| has_own_capabilities && storage_capability(class, bits).is_some_and(|needed| cx.has(needed));
    if cx.has(Capability::Int8) || stores(8) {
        1
    } else if cx.has(Capability::Int16) || stores(16) {
        2
    } else {
        4
    }
}
