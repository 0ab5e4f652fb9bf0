//! The hub's address spaces: those of LLVM's SPIR-V back end, and one for each other storage class.

use spvdx_model::spirv::StorageClass;

pub const FUNCTION: u32 = 0;
pub const GLOBAL: u32 = 1;
/// A kernel's constants; a shader's images, samplers and acceleration structures.
pub const CONSTANT: u32 = 2;
pub const WORKGROUP: u32 = 3;
pub const GENERIC: u32 = 4;
pub const INPUT: u32 = 7;
pub const OUTPUT: u32 = 8;
pub const CODE: u32 = 9;
pub const PRIVATE: u32 = 10;
pub const STORAGE_BUFFER: u32 = 11;
pub const UNIFORM: u32 = 12;
pub const PUSH_CONSTANT: u32 = 13;

/// By address space.
const CLASSES: [StorageClass; 14] = [
    StorageClass::Function,
    StorageClass::CrossWorkgroup,
    StorageClass::UniformConstant,
    StorageClass::Workgroup,
    StorageClass::Generic,
    StorageClass::DeviceOnlyALTERA,
    StorageClass::HostOnlyALTERA,
    StorageClass::Input,
    StorageClass::Output,
    StorageClass::CodeSectionINTEL,
    StorageClass::Private,
    StorageClass::StorageBuffer,
    StorageClass::Uniform,
    StorageClass::PushConstant,
];

/// Any other storage class has its own number plus this.
const OTHERS: u32 = 100_000;

pub fn of_class(class: StorageClass) -> u32 {
    CLASSES.iter().position(|&known| known == class).map_or(OTHERS.saturating_add(class.0), |space| space as u32)
}

pub fn class_of(space: u32) -> Option<StorageClass> {
    CLASSES.get(space as usize).copied().or_else(|| space.checked_sub(OTHERS).map(StorageClass))
}
