//! `OpTypeImage` and `OpTypeSampledImage`.

use super::{Image, SAMPLED_UNKNOWN, STORAGE};
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// An image's Sampled Type is a number type or void.
    ///
    /// In Vulkan it is a 32-bit float, or an integer of 32 or 64 bits. In OpenCL it is void.
    IMAGE_SAMPLED_TYPE = "image-sampled-type" {
        section: "SPIR-V 3.3.6",
        references: ["VUID-StandaloneSpirv-OpTypeImage-04656"],
        example: "%image = OpTypeImage %v4float 2D 0 0 0 1 Unknown",
    }

    /// The operands of an image type must be in range, and describe an image that the environment has.
    ///
    /// Attachments have Sampled 2 and no format. Vulkan has no `Rect` images, and needs Sampled to be 1 or 2. OpenCL
    /// images have an access qualifier, Sampled 0 and one sample. A sampled image holds no storage image, and from
    /// SPIR-V 1.6 no buffer.
    IMAGE_TYPE = "image-type" {
        section: "SPIR-V 3.3.6",
        references: [
            "VUID-StandaloneSpirv-OpTypeImage-04657",
            "VUID-StandaloneSpirv-OpTypeImage-06214",
            "VUID-StandaloneSpirv-OpTypeImage-09638",
        ],
        example: "%image = OpTypeImage %float 2D 0 2 0 1 Unknown",
    }

    /// In Vulkan, an image's format must agree with its Sampled Type.
    ///
    /// Both are floats, or both are integers of one width. Each access must also have the format's signedness, which
    /// `SignExtend` and `ZeroExtend` can set.
    IMAGE_FORMAT = "image-format" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-Image-04965"],
        example: "
            ; --target-env vulkan1.3
            %image = OpTypeImage %float 2D 0 0 0 2 R32ui
        ",
    }

    /// Some kinds of storage image need a capability.
    ///
    /// Multisampled ones need it to be declared. 1D, rectangle, buffer, cube array and multisampled array images need
    /// it to be read or written, as in Vulkan do images of `Unknown` format.
    IMAGE_CAPABILITY = "image-capability" {
        section: "SPIR-V 3.2.30",
        example: "%image = OpTypeImage %float 2D 0 0 1 2 Rgba8",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[(On::Ops(&[op::TypeImage]), check_image), (On::Ops(&[op::TypeSampledImage]), check_sampled_image)],
    whole_module: &[],
};

/// The width of the integers that a format is read as, and whether they are signed.
pub fn integer_format(format: ImageFormat) -> Option<(u32, bool)> {
    use ImageFormat as F;
    match format {
        F::R8i | F::R16i | F::R32i | F::Rg8i | F::Rg16i | F::Rg32i | F::Rgba8i | F::Rgba16i | F::Rgba32i => {
            Some((32, true))
        }
        F::R8ui | F::R16ui | F::R32ui | F::Rg8ui | F::Rg16ui | F::Rg32ui => Some((32, false)),
        F::Rgba8ui | F::Rgba16ui | F::Rgba32ui | F::Rgb10a2ui => Some((32, false)),
        F::R64i => Some((64, true)),
        F::R64ui => Some((64, false)),
        _ => None,
    }
}

fn check_image<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let image = Image::new(Type(inst));
    let sampled_type = if cx.is_vulkan() {
        want("a 32-bit float type, or an integer type of 32 or 64 bits", |def| {
            Type(def).is_float_of(32) || Type(def).is_int_of(32) || Type(def).is_int_of(64)
        })
    } else if cx.env.is_opencl() {
        want("void in OpenCL", |def| Type(def).is_void())
    } else {
        want("a number type or void", |def| Type(def).is_number() || Type(def).is_void())
    };
    cx.expect(&IMAGE_SAMPLED_TYPE, inst).operand(0, sampled_type).map_err(Finding::poisons)?;
    for (index, name, highest) in [(2, "Depth", 2), (3, "Arrayed", 1), (4, "MS", 1), (5, "Sampled", 2)] {
        if inst.word(index) > highest {
            return Err(
                error(&IMAGE_TYPE, inst, format!("{name} is at most {highest}, not {}", inst.word(index))).poisons()
            );
        }
    }
    if cx.is_vulkan() {
        cx.check(check_format(cx, image));
    }
    check_kind(cx, image).map_err(Finding::poisons)?;
    let needed = Capability::StorageImageMultisample;
    let is_allowed = !image.is_multisampled || image.sampled != STORAGE || image.is_attachment() || cx.has(needed);
    require!(is_allowed, IMAGE_CAPABILITY, inst, "a multisampled storage image needs the capability {needed}");
    Ok(())
}

fn check_kind<'m>(cx: &Context<'m>, image: Image<'m>) -> Check {
    let (is_vulkan, is_opencl) = (cx.is_vulkan(), cx.env.is_opencl());
    let (is_subpass, is_tile) = (image.dim == Dim::SubpassData, image.dim == Dim::TileImageDataEXT);
    let faults = [
        (is_subpass && image.sampled != STORAGE, 6214, "a SubpassData image must have Sampled 2"),
        (is_tile && image.sampled != STORAGE, 0, "a tile image must have Sampled 2"),
        (image.is_attachment() && image.format != ImageFormat::Unknown, 0, "an attachment's format must be Unknown"),
        (is_tile && image.sampled_type.is_void(), 0, "a tile image's Sampled Type cannot be void"),
        (is_tile && (image.depth != 0 || image.is_arrayed), 0, "a tile image must have Depth 0 and Arrayed 0"),
        (is_vulkan && image.sampled == SAMPLED_UNKNOWN, 4657, "in Vulkan, Sampled must be 1 or 2, not 0"),
        (is_vulkan && is_subpass && image.is_arrayed, 6214, "in Vulkan, a SubpassData image cannot be arrayed"),
        (is_vulkan && image.dim == Dim::Rect, 9638, "Vulkan has no Rect images"),
        (
            is_opencl && image.is_arrayed && !matches!(image.dim, Dim::_1D | Dim::_2D),
            0,
            "OpenCL has only 1D and 2D arrays",
        ),
        (is_opencl && image.is_multisampled, 0, "OpenCL has no multisampled images"),
        (is_opencl && image.sampled != SAMPLED_UNKNOWN, 0, "in OpenCL, Sampled must be 0"),
        (is_opencl && image.ty.0.get(7).is_none(), 0, "in OpenCL, an image needs an access qualifier"),
    ];
    let fault = faults.into_iter().find(|fault| fault.0);
    fault.map_or(Ok(()), |(_, vuid, message)| Err(error(&IMAGE_TYPE, image.ty, message).vuid(vuid)))
}

fn check_format<'m>(cx: &Context<'m>, image: Image<'m>) -> Check {
    let (format, ty) = (image.format, image.sampled_type);
    let agrees = integer_format(format).map_or(ty.is_float(), |(width, _)| ty.is_int_of(width));
    require!(
        agrees || format == ImageFormat::Unknown,
        IMAGE_FORMAT,
        image.ty,
        "{format} texels are not read as {}",
        cx.name(ty)
    );
    Ok(())
}

fn check_sampled_image<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let image_type = want("an image type", |def| def.op() == op::TypeImage);
    cx.expect(&IMAGE_TYPE, inst).operand(0, image_type).map_err(Finding::poisons)?;
    let image = Image::new(Type(inst));
    if image.sampled == STORAGE {
        let message = format!("{} is a storage image, which cannot have a sampler", cx.name(image.ty));
        return Err(error(&IMAGE_TYPE, inst, message).vuid(4657).poisons());
    }
    let is_allowed = image.dim != Dim::Buffer || cx.version < Version::V1_6;
    require!(is_allowed, IMAGE_TYPE, inst, "from SPIR-V 1.6, a Buffer image cannot have a sampler");
    Ok(())
}
