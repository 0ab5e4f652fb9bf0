//! Which capabilities, extensions and instruction sets a module may declare.

use Capability as C;
use spvdx_model::printable;

use crate::spirv::prelude::*;
use crate::target_env::Api;

rules! {
    /// A capability must be one that the target environment has.
    ///
    /// Each version of Vulkan and OpenCL lists the capabilities that its devices may support. Any other has to come
    /// from an extension, which the module then declares with `OpExtension`.
    CAPABILITY_ENVIRONMENT = "capability-environment" {
        section: "Vulkan, SPIR-V Environment, Capabilities; OpenCL SPIR-V Environment 3",
        example: "
            ; --target-env vulkan1.3
            OpCapability Linkage
        ",
    }

    /// With SPIR-V 1.4, Vulkan 1.1 has only its own capabilities and the float controls.
    ///
    /// `spirv-val` checks no capability in the environment `vulkan1.1spv1.4`.
    CAPABILITY_ENVIRONMENT_MIXED = "capability-environment-mixed" {
        level: Strict,
        section: "Vulkan, SPIR-V Environment, Capabilities; VK_KHR_spirv_1_4",
        example: "
            ; --target-env vulkan1.1spv1.4 --strict
            ; Version: 1.4
            OpCapability Linkage
        ",
    }

    /// An extension needs the SPIR-V version that it is written against.
    ///
    /// `SPV_EXT_mesh_shader`, for one, needs SPIR-V 1.4, and `SPV_KHR_vulkan_memory_model` 1.3.
    EXTENSION_VERSION = "extension-version" {
        section: "Each extension's Dependencies",
        example: "
            ; Version: 1.3
            OpExtension \"SPV_EXT_mesh_shader\"
        ",
    }

    /// A module may declare only the extensions that `--extensions` lists.
    ///
    /// The flag says what the devices that you ship to support. Without it, any extension is accepted.
    EXTENSION_UNSUPPORTED = "extension-unsupported" {
        section: "spvdx validate --extensions",
        example: "
            ; --extensions SPV_KHR_multiview
            OpExtension \"SPV_KHR_ray_query\"
        ",
    }

    /// An extension's name should be a known one.
    ///
    /// The name is misspelt, or the extension is newer than this version of spvdx, which then cannot check its rules.
    EXTENSION_UNKNOWN = "extension-unknown" {
        level: Warning,
        section: "SPIR-V 3.3.4",
        example: "OpExtension \"SPV_KHR_ray_querry\"",
    }

    /// `OpExtInstImport` must name a known instruction set, or a non-semantic one.
    ///
    /// The usual sets are `GLSL.std.450` and `OpenCL.std`. A set whose name starts with `NonSemantic.` may be ignored,
    /// so any such name is accepted.
    IMPORT_UNKNOWN = "import-unknown" {
        section: "SPIR-V 2.10",
        example: "%math = OpExtInstImport \"GLSL.std.460\"",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::Capability, op::ConditionalCapabilityINTEL]), check_capability),
        (On::Ops(&[op::Extension, op::ConditionalExtensionINTEL]), check_extension),
        (On::Ops(&[op::ExtInstImport]), check_import),
    ],
    whole_module: &[],
};

/// The capabilities that each version of an API adds, whether every device has them or not.
type Additions = &'static [((u8, u8), &'static [Capability])];

#[rustfmt::skip]
const VULKAN: Additions = &[
    ((1, 0), &[
        C::Shader, C::Matrix, C::Geometry, C::GeometryPointSize, C::GeometryStreams, C::Tessellation,
        C::TessellationPointSize, C::TransformFeedback, C::ClipDistance, C::CullDistance, C::MultiViewport,
        C::DerivativeControl, C::InterpolationFunction, C::SampleRateShading, C::InputAttachment,
        C::Int8, C::Int16, C::Int64, C::Int64Atomics, C::Float16, C::Float64, C::BFloat16TypeKHR, C::Float8EXT,
        C::Float6EXT, C::Float4EXT, C::Float8UnsignedE8M0EXT, C::MXInt8EXT, C::BitcastExtractEXT,
        C::Image1D, C::Sampled1D, C::ImageBuffer, C::SampledBuffer, C::ImageCubeArray, C::SampledCubeArray,
        C::ImageMSArray, C::ImageQuery, C::ImageGatherExtended, C::MinLod, C::SparseResidency,
        C::StorageImageExtendedFormats, C::StorageImageMultisample, C::StorageImageReadWithoutFormat,
        C::StorageImageWriteWithoutFormat, C::SampledImageArrayDynamicIndexing, C::StorageImageArrayDynamicIndexing,
        C::StorageBufferArrayDynamicIndexing, C::UniformBufferArrayDynamicIndexing, C::PushConstantBanksNV,
    ]),
    ((1, 1), &[
        C::DeviceGroup, C::MultiView, C::DrawParameters, C::VariablePointers, C::VariablePointersStorageBuffer,
        C::GroupNonUniform, C::GroupNonUniformArithmetic, C::GroupNonUniformBallot, C::GroupNonUniformClustered,
        C::GroupNonUniformQuad, C::GroupNonUniformShuffle, C::GroupNonUniformShuffleRelative, C::GroupNonUniformVote,
        C::StorageBuffer16BitAccess, C::UniformAndStorageBuffer16BitAccess, C::StoragePushConstant16,
        C::StorageInputOutput16,
    ]),
    ((1, 2), &[
        C::VulkanMemoryModel, C::VulkanMemoryModelDeviceScope, C::PhysicalStorageBufferAddresses,
        C::ShaderLayer, C::ShaderViewportIndex,
        C::DenormFlushToZero, C::DenormPreserve, C::RoundingModeRTE, C::RoundingModeRTZ, C::SignedZeroInfNanPreserve,
        C::StorageBuffer8BitAccess, C::UniformAndStorageBuffer8BitAccess, C::StoragePushConstant8,
        C::ShaderNonUniform, C::RuntimeDescriptorArray, C::InputAttachmentArrayDynamicIndexing,
        C::StorageTexelBufferArrayDynamicIndexing, C::UniformTexelBufferArrayDynamicIndexing,
        C::InputAttachmentArrayNonUniformIndexing, C::SampledImageArrayNonUniformIndexing,
        C::StorageBufferArrayNonUniformIndexing, C::StorageImageArrayNonUniformIndexing,
        C::StorageTexelBufferArrayNonUniformIndexing, C::UniformBufferArrayNonUniformIndexing,
        C::UniformTexelBufferArrayNonUniformIndexing,
    ]),
    ((1, 3), &[
        C::DemoteToHelperInvocation, C::DotProduct, C::DotProductInput4x8Bit, C::DotProductInput4x8BitPacked,
        C::DotProductInputAll,
    ]),
    ((1, 4), &[C::FloatControls2]),
];

#[rustfmt::skip]
const OPENCL: Additions = &[
    ((1, 2), &[
        C::Kernel, C::Addresses, C::Linkage, C::Int8, C::Int16, C::Int64, C::Float16, C::Float16Buffer, C::Float64,
        C::Vector16, C::ImageBasic,
    ]),
    ((2, 0), &[C::DeviceEnqueue, C::GenericPointer, C::Groups, C::Pipes]),
    ((2, 2), &[C::PipeStorage, C::SubgroupDispatch]),
];

/// What an OpenCL device has if it has images.
const OPENCL_IMAGES: Additions = &[
    ((1, 2), &[C::LiteralSampler, C::Image1D, C::Sampled1D, C::ImageBuffer, C::SampledBuffer]),
    ((2, 0), &[C::ImageReadWrite]),
];

fn check_capability<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let (env, capability) = (cx.env, Capability(inst.word(usize::from(inst.op() != op::Capability))));
    let added_in = |table: Additions| table.iter().find(|row| row.1.contains(&capability)).map(|row| row.0);
    let since = match env.api {
        Api::Vulkan => added_in(VULKAN),
        Api::OpenClEmbedded if capability == C::Int64 => None,
        Api::OpenCl | Api::OpenClEmbedded => {
            added_in(OPENCL).or_else(|| added_in(OPENCL_IMAGES).filter(|_| cx.has(C::ImageBasic)))
        }
        Api::Universal | Api::OpenGl => return Ok(()),
    };
    let Some(needs) = Capability::KIND.enumerant(capability.0).map(|row| row.needs) else { return Ok(()) };
    let has_extension = needs.extensions.iter().any(|&extension| cx.has_extension(extension));
    // One that only ever comes with an extension has had the error that asks for it.
    let is_reported = needs.since.is_none_or(|first| cx.version < first) && !needs.extensions.is_empty();
    let is_mixed = env.api == Api::Vulkan && env.api_version == (1, 1) && env.spirv == Version::V1_4;
    let is_float_control = is_mixed && needs.extensions == [Extension::SPV_KHR_float_controls];
    if since.is_some_and(|first| first <= env.api_version) || has_extension || is_reported || is_float_control {
        return Ok(());
    }
    let rule = if is_mixed { &CAPABILITY_ENVIRONMENT_MIXED } else { &CAPABILITY_ENVIRONMENT };
    let finding = error(rule, inst, format!("{env} does not have the capability {capability}"));
    Err(match (needs.extensions.first(), since) {
        (Some(extension), _) => finding.help(format!("add `OpExtension \"{extension}\"`")),
        (None, Some((major, minor))) => finding.help(format!("version {major}.{minor} of the API has it")),
        (None, None) => finding,
    })
}

fn check_extension<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let name = inst.string(usize::from(inst.op() != op::Extension));
    if cx.options.extensions.as_ref().is_some_and(|supported| !supported.contains(&name)) {
        let message = format!("{} is not among the supported extensions", printable(&name));
        cx.report(error(&EXTENSION_UNSUPPORTED, inst, message));
    }
    let known = Extension::named(&name);
    if let Some(first) = known.and_then(Extension::first_version) {
        let version = cx.version;
        require!(first <= version, EXTENSION_VERSION, inst, "{name} needs SPIR-V {first}, but the module is {version}");
    }
    require!(known.is_some(), EXTENSION_UNKNOWN, inst, "{} is not a known extension", printable(&name));
    Ok(())
}

fn check_import<'m>(_: &Context<'m>, inst: InstRef<'m>) -> Check {
    require!(
        ExtSet::imported_by(inst).is_some() || is_non_semantic(inst),
        IMPORT_UNKNOWN,
        inst,
        "\"{}\" is not a known instruction set",
        printable(&inst.string(0))
    );
    Ok(())
}
