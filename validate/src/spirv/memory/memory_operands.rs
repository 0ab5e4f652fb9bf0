//! The mask that follows a memory access, and its parameters.

use crate::spirv::operations::scopes::check_memory_scope;
use crate::spirv::prelude::*;

rules! {
    /// An access through a buffer address must say how the address is aligned.
    ///
    /// The `Aligned` operand is required, and is at least the size of the largest scalar that is accessed.
    ACCESS_ALIGNMENT_REQUIRED = "access-alignment-required" {
        section: "SPV_KHR_physical_storage_buffer",
        references: [
            "VUID-StandaloneSpirv-PhysicalStorageBuffer64-04708",
            "VUID-StandaloneSpirv-PhysicalStorageBuffer64-06314",
        ],
        example: "
            ; --target-env vulkan1.3
            OpCapability PhysicalStorageBufferAddresses
            %address = OpConvertUToPtr %_ptr_PhysicalStorageBuffer_uint %ulong_256
            %value = OpLoad %uint %address
        ",
    }

    /// An alignment must be a power of two.
    ///
    /// It counts bytes, and 0 is not one.
    ACCESS_ALIGNMENT = "access-alignment" {
        section: "SPIR-V 3.2.25",
        example: "
            %cell = OpVariable %_ptr_Function_uint Function
            OpStore %cell %uint_1 Aligned 12
        ",
    }

    /// The memory model's operands must suit the access.
    ///
    /// A write is made available and a read is made visible, and either needs `NonPrivatePointer`. That in turn needs
    /// memory that invocations share: a buffer, an image, `Workgroup`, `CrossWorkgroup` or `Generic`.
    ACCESS_VISIBILITY = "access-visibility" {
        section: "SPIR-V 3.2.25",
        example: "
            OpCapability VulkanMemoryModel
            %cell = OpVariable %_ptr_Function_uint Function
            OpStore %cell %uint_1 NonPrivatePointer
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

/// What the access that a mask describes does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Read,
    Write,
    /// One mask for both sides of a copy.
    Both,
}

const SHARED_CLASSES: &[StorageClass] = &[
    StorageClass::StorageBuffer,
    StorageClass::PhysicalStorageBuffer,
    StorageClass::Uniform,
    StorageClass::Image,
    StorageClass::Workgroup,
    StorageClass::CrossWorkgroup,
    StorageClass::Generic,
];

/// How many parameters these bits of a mask bring.
fn parameters(bits: u32) -> usize {
    mask_bits(bits).filter_map(|bit| MemoryAccess::KIND.enumerant(bit)).map(|row| row.parameters.len()).sum()
}

/// The operand after the mask at `at` and its parameters.
pub fn end(inst: InstRef<'_>, at: usize) -> usize {
    at + 1 + parameters(inst.word(at))
}

/// Checks the mask at operand `at`, which may be absent, for the pointers in operands 0 to `last_pointer`.
pub fn check<'m>(cx: &Context<'m>, inst: InstRef<'m>, at: usize, direction: Direction, last_pointer: usize) -> Check {
    let mask = MemoryAccess(inst.word(at));
    if mask.0 != 0 {
        check_mask(cx, inst, at, direction)?;
    }
    for pointer in (0..last_pointer + 1).map(|index| inst.arg_ty(index)) {
        let class = StorageClass(pointer.0.word(0));
        let is_allowed = !mask.has(MemoryAccess::NonPrivatePointer) || SHARED_CLASSES.contains(&class);
        require!(is_allowed, ACCESS_VISIBILITY, inst, "NonPrivatePointer does not apply to {class} memory");
        if class == StorageClass::PhysicalStorageBuffer {
            check_address(cx, inst, at, pointer)?;
        }
    }
    Ok(())
}

fn check_mask<'m>(cx: &Context<'m>, inst: InstRef<'m>, at: usize, direction: Direction) -> Check {
    let mask = MemoryAccess(inst.word(at));
    let parameter = |bit: MemoryAccess| at + 1 + parameters(mask.0 & (bit.0 - 1));
    let one_sided = [
        (MemoryAccess::MakePointerAvailable, Direction::Read, "read"),
        (MemoryAccess::MakePointerVisible, Direction::Write, "write"),
    ];
    for (bit, wrong, access) in one_sided.into_iter().filter(|row| mask.has(row.0)) {
        require!(direction != wrong, ACCESS_VISIBILITY, inst, "{bit} does not apply to a {access}");
        require!(
            mask.has(MemoryAccess::NonPrivatePointer),
            ACCESS_VISIBILITY,
            inst,
            "{bit} needs NonPrivatePointer too"
        );
        check_memory_scope(cx, inst, parameter(bit))?;
    }
    let alignment = inst.word(at + 1);
    let is_valid = !mask.has(MemoryAccess::Aligned) || alignment.is_power_of_two();
    require!(is_valid, ACCESS_ALIGNMENT, inst, "the alignment {alignment} is not a power of two");
    Ok(())
}

fn check_address<'m>(cx: &Context<'m>, inst: InstRef<'m>, at: usize, pointer: Type<'m>) -> Check {
    let is_aligned = MemoryAccess(inst.word(at)).has(MemoryAccess::Aligned);
    require!(is_aligned, ACCESS_ALIGNMENT_REQUIRED[4708], inst, "{} through a buffer address needs Aligned", inst.op());
    let data = if pointer.op() == op::TypePointer { pointer.pointee() } else { inst.ty() };
    let (alignment, needed) = (inst.word(at + 1), cx.contents().get(data).widest_scalar);
    require!(
        alignment >= needed,
        ACCESS_ALIGNMENT_REQUIRED[6314],
        inst,
        "the alignment is {alignment}, but {} has a scalar of {needed} bytes",
        cx.name(data)
    );
    Ok(())
}
