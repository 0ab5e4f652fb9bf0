//! What the user can choose about validation.

use spvdx_model::diagnostic::Severity;

use crate::TargetEnv;

/// How to validate. The fields named after a flag of `spirv-val` mean the same, and have no effect on DXIL.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The environment that will load SPIR-V modules.
    pub env: TargetEnv,
    /// Also fails on what the specification forbids and the reference tool lets through.
    pub strict: bool,
    /// Makes a missing or stale DXIL digest an error.
    pub require_signed: bool,
    /// Rule ids, each with the severity to give it. The last entry for a rule counts.
    pub severities: Vec<(String, Severity)>,
    /// The only SPIR-V extensions that a module may declare.
    pub extensions: Option<Vec<String>>,
    /// The highest shader model, as major and minor, that DXIL may need.
    pub max_shader_model: Option<(u32, u32)>,
    /// The limits on a SPIR-V module's size.
    pub limits: SpirvLimits,
    /// Allows objects of pointer type, and functions that return pointers, under logical addressing.
    pub relax_logical_pointer: bool,
    /// Checks layouts as with `VK_KHR_relaxed_block_layout`, which Vulkan 1.1 and later include.
    pub relax_block_layout: bool,
    /// Checks uniform buffers as with `VK_KHR_uniform_buffer_standard_layout`.
    pub uniform_buffer_standard_layout: bool,
    /// Checks layouts as with `VK_EXT_scalar_block_layout`.
    pub scalar_block_layout: bool,
    /// Checks `Workgroup` blocks by the scalar layout.
    pub workgroup_scalar_block_layout: bool,
    /// Does not check the offsets and strides in blocks.
    pub skip_block_layout: bool,
    /// Allows storing a struct to another struct type with the same members and layout.
    pub relax_struct_store: bool,
    /// Allows `LocalSizeId` before Vulkan 1.3.
    pub allow_local_size_id: bool,
    /// Allows the `Offset` image operand on any image instruction in Vulkan.
    pub allow_offset_texture_operand: bool,
    /// Allows bit-field instructions on integers of any width in Vulkan.
    pub allow_vulkan_32_bit_bitwise: bool,
    /// Allows what an HLSL compiler emits before its legalisation passes. Implies `relax_logical_pointer`.
    pub before_hlsl_legalization: bool,
    /// The layout of buffer and acceleration structure descriptors in a descriptor heap.
    pub buffer_descriptor_layout: Option<DescriptorLayout>,
    /// The layout of image descriptors in a descriptor heap.
    pub image_descriptor_layout: Option<DescriptorLayout>,
    /// The layout of sampler descriptors in a descriptor heap.
    pub sampler_descriptor_layout: Option<DescriptorLayout>,
    /// The layout of tensor descriptors in a descriptor heap.
    pub tensor_descriptor_layout: Option<DescriptorLayout>,
}

/// The size and alignment, in bytes, of one kind of descriptor on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DescriptorLayout {
    /// Above 0.
    pub size: u32,
    /// A power of two.
    pub alignment: u32,
}

/// The most that a SPIR-V module may have of each thing. The defaults are the specification's universal limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpirvLimits {
    /// Members in a struct.
    pub struct_members: u32,
    /// Structs within structs.
    pub struct_depth: u32,
    /// Variables in functions.
    pub local_variables: u32,
    /// Variables outside functions.
    pub global_variables: u32,
    /// Cases in a switch.
    pub switch_branches: u32,
    /// Parameters of a function.
    pub function_args: u32,
    /// Constructs within constructs.
    pub control_flow_nesting_depth: u32,
    /// Indexes in an access chain.
    pub access_chain_indexes: u32,
    /// The header's id bound.
    pub id_bound: u32,
}

impl Default for SpirvLimits {
    fn default() -> Self {
        Self {
            struct_members: 16_383,
            struct_depth: 255,
            local_variables: 524_287,
            global_variables: 65_535,
            switch_branches: 16_383,
            function_args: 255,
            control_flow_nesting_depth: 1023,
            access_chain_indexes: 255,
            id_bound: 4_194_303,
        }
    }
}
