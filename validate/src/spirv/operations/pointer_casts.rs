//! Conversions to, from and between pointers.

use StorageClass as S;

use super::signature::*;
use super::types::*;
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// Only a physical pointer converts to and from an integer.
    ///
    /// Logical addressing has none; under `PhysicalStorageBuffer64` they are the `PhysicalStorageBuffer` pointers,
    /// whose integer in Vulkan has 64 bits. `MaskedGatherScatterINTEL` allows vectors of both.
    POINTER_CONVERSION = "pointer-conversion" {
        section: "SPIR-V 3.3.11; Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-PhysicalStorageBuffer64-04710"],
        example: "
            ; --target-env vulkan1.3
            OpCapability PhysicalStorageBufferAddresses
            %pointer = OpConvertUToPtr %_ptr_PhysicalStorageBuffer_uint %uint_0
        ",
    }

    /// A cast to or from `Generic` changes only the storage class.
    ///
    /// The other class is `Workgroup`, `CrossWorkgroup`, `Function` or `CodeSectionINTEL`, and the pointee type stays.
    GENERIC_CAST = "generic-cast" {
        section: "SPIR-V 3.3.11",
        example: "
            ; stage: Kernel
            OpCapability GenericPointer
            %count = OpVariable %_ptr_Function_uint Function
            %anywhere = OpPtrCastToGeneric %_ptr_Generic_float %count
        ",
    }

    /// A pointer to code is cast only to and from `Generic`.
    ///
    /// `spirv-val` lets an `OpBitcast` move a `CodeSectionINTEL` pointer to any storage class.
    CODE_POINTER_BITCAST = "code-pointer-bitcast" {
        level: Strict,
        section: "SPV_INTEL_function_pointers",
        example: "
            ; --strict
            ; stage: Kernel
            OpCapability FunctionPointersINTEL
            OpExtension \"SPV_INTEL_function_pointers\"
            %data = OpBitcast %_ptr_CrossWorkgroup_uint %null__ptr_CodeSectionINTEL_uint
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

const POINTERS: Want = want("a pointer", |value| value.ty().component().is_pointer());
const GENERIC: Want = want("a Generic pointer", |value| value.ty().storage_class() == Some(S::Generic));
const SPECIFIC: Want = want("a Workgroup, CrossWorkgroup, Function or CodeSectionINTEL pointer", |value| {
    matches!(value.ty().storage_class(), Some(S::Workgroup | S::CrossWorkgroup | S::Function | S::CodeSectionINTEL))
});

#[rustfmt::skip]
pub static SIGNATURES: &[Signature] = &[
    signature(&POINTER_CONVERSION, &[op::ConvertPtrToU], ANYTHING, &[]).then(|it| check_address(it, UINTS, POINTERS)),
    signature(&POINTER_CONVERSION, &[op::ConvertUToPtr], ANYTHING, &[]).then(|it| check_address(it, POINTERS, INTS)),
    signature(&GENERIC_CAST, &[op::PtrCastToGeneric], GENERIC, &[any(SPECIFIC)]).then(check_generic_cast),
    signature(&GENERIC_CAST, &[op::GenericCastToPtr, op::GenericCastToPtrExplicit], SPECIFIC, &[any(GENERIC)])
        .then(check_generic_cast),
];

fn check_address(it: Operation<'_, '_>, result: Want, operand: Want) -> Check {
    let (cx, from, to) = (it.cx, it.ty(0), it.result);
    let (pointer, integer) = if it.op == op::ConvertPtrToU { (from, to) } else { (to, from) };
    // The VUID is about the integer's width alone.
    check_address_types(it, result, operand, pointer).map_err(|finding| finding.vuid(0))?;
    let is_buffer_address = cx.is_vulkan() && cx.addressing == Some(AddressingModel::PhysicalStorageBuffer64);
    it.require(!is_buffer_address || integer.width() == 64, || {
        format!("in Vulkan an address is a 64-bit integer, not a {}", it.name(integer))
    })
}

fn check_address_types<'m>(it: Operation<'_, 'm>, result: Want, operand: Want, pointer: Type<'m>) -> Check {
    let (cx, from, to) = (it.cx, it.ty(0), it.result);
    cx.expect(it.rule, it.inst).result(result)?;
    it.operand(0, operand)?;
    it.require(!(from.is_vector() || to.is_vector()) || cx.has(Capability::MaskedGatherScatterINTEL), || {
        format!("{} of vectors needs the capability MaskedGatherScatterINTEL", it.op)
    })?;
    if to.is_vector() {
        it.has_count_of(0, to)?;
    }
    let is_physical = match cx.addressing {
        Some(AddressingModel::Logical) => false,
        Some(AddressingModel::PhysicalStorageBuffer64) => {
            pointer.component().storage_class() == Some(S::PhysicalStorageBuffer)
        }
        _ => true,
    };
    it.require(is_physical, || format!("{} needs a physical pointer, and {} is a logical one", it.op, it.name(pointer)))
}

fn check_generic_cast(it: Operation<'_, '_>) -> Check {
    let (from, to) = (it.ty(0).pointee(), it.result.pointee());
    it.require(from == to, || {
        format!("{} cannot change the pointee from {} to {}", it.op, it.name(from), it.name(to))
    })?;
    let stated = it.words_from(1).first().map(|&class| StorageClass(class));
    match stated.filter(|&class| Some(class) != it.result.storage_class()) {
        Some(class) => {
            it.require(false, || format!("the cast is to {class}, but its Result Type is {}", it.name(it.result)))
        }
        None => Ok(()),
    }
}

/// An `OpBitcast` with a pointer on at least one side.
pub fn check_bitcast(it: Operation<'_, '_>) -> Check {
    let (cx, from, to) = (it.cx, it.ty(0), it.result);
    let other = if from.is_pointer() { to } else { from };
    let takes_vectors = cx.version >= Version::V1_5 || cx.has_extension(Extension::SPV_KHR_physical_storage_buffer);
    it.require(other.is_pointer() || other.is_int() || (takes_vectors && other.component().is_int_of(32)), || {
        let parts = if takes_vectors { ", or a vector of 32-bit integers" } else { "" };
        format!("a pointer casts to and from a pointer or an integer scalar{parts}, not a {}", it.name(other))
    })?;
    let (Some(from), Some(to)) = (from.storage_class(), to.storage_class()) else { return Ok(()) };
    let leaves_code = |one, other| one == S::CodeSectionINTEL && !matches!(other, S::CodeSectionINTEL | S::Generic);
    require!(
        !leaves_code(from, to) && !leaves_code(to, from),
        CODE_POINTER_BITCAST,
        it.inst,
        "a {from} pointer cannot be cast to {to}"
    );
    Ok(())
}
