//! The capabilities of the input that the output keeps, since they change what instructions may do without showing.

use spvdx_model::spirv::{Capability as C, ENUMS, EXT_SETS, EnumKind, OPCODES};

/// Those that the grammar does not ask for, but which [`rules`](super::rules) derives or no output uses.
const DERIVED: [C; 32] = [
    C::Int8,
    C::Int16,
    C::Int64,
    C::Float16,
    C::Float64,
    C::Int64Atomics,
    C::Image1D,
    C::ImageBuffer,
    C::ImageRect,
    C::ImageCubeArray,
    C::SampledCubeArray,
    C::ImageMSArray,
    C::StorageImageMultisample,
    C::StorageImageReadWithoutFormat,
    C::StorageImageWriteWithoutFormat,
    C::StorageBuffer8BitAccess,
    C::StorageBuffer16BitAccess,
    C::UniformAndStorageBuffer8BitAccess,
    C::UniformAndStorageBuffer16BitAccess,
    C::StoragePushConstant8,
    C::StoragePushConstant16,
    C::StorageInputOutput16,
    C::RuntimeDescriptorArray,
    C::DotProductInputAll,
    C::DotProductInput4x8Bit,
    C::DotProductInput4x8BitPacked,
    C::WorkgroupMemoryExplicitLayoutKHR,
    C::WorkgroupMemoryExplicitLayout8BitAccessKHR,
    C::WorkgroupMemoryExplicitLayout16BitAccessKHR,
    C::Float16Buffer,
    C::Vector16,
    C::ImageBasic,
];

pub fn is_kept(capability: C) -> bool {
    let enumerants = ENUMS.iter().filter(|info| info.kind != EnumKind::Capability).flat_map(|info| info.enumerants);
    let extended = EXT_SETS.iter().flat_map(|set| set.instructions);
    let mut rows = (enumerants.map(|row| &row.needs))
        .chain(OPCODES.iter().map(|row| &row.needs))
        .chain(extended.map(|row| &row.needs));
    // The grammar of a vendor's extension often leaves to its prose what needs a capability.
    let name = C::KIND.enumerant(capability.0).map_or("", |row| row.name);
    let is_vendors = ["AMD", "ARM", "NV", "QCOM", "VALVE"].iter().any(|vendor| name.ends_with(vendor));
    is_vendors || !DERIVED.contains(&capability) && !rows.any(|needs| needs.capabilities.contains(&capability))
}
