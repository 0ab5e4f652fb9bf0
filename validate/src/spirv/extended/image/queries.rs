//! Instructions that ask about an image, and those that read a tile's attachments.

use super::access::require_sampled_type;
use super::coordinates::{self, FLOATS};
use super::{ATTACHMENT_STAGE, IMAGE, IMAGE_INSTRUCTION_TYPE, Image, MIPMAPPED, SAMPLED_IMAGE, TEXTURE};
use crate::spirv::expect::*;
use crate::spirv::operations::derivatives;
use crate::spirv::prelude::*;

rules! {
    /// An image's size has an integer for each dimension, and one more for the layers of an array.
    ///
    /// A cube has two dimensions here: those of one face.
    IMAGE_SIZE_COMPONENTS = "image-size-components" {
        section: "SPIR-V 3.3.10",
        example: "
            OpCapability ImageQuery
            %cube = OpTypeImage %float Cube 0 0 0 1 Unknown
            %size = OpImageQuerySizeLod %v3uint %undef_cube %uint_0
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::ImageQuerySize, op::ImageQuerySizeLod]), check_size),
        (
            On::Ops(&[op::ImageQueryFormat, op::ImageQueryOrder, op::ImageQueryLevels, op::ImageQuerySamples]),
            check_number,
        ),
        (On::Ops(&[op::ImageQueryLod]), check_lod),
        (On::Ops(&[op::ImageQueryLod]), derivatives::check_stage),
        (On::Ops(&[op::ImageSparseTexelsResident]), check_resident),
        (
            On::Ops(&[op::ColorAttachmentReadEXT, op::DepthAttachmentReadEXT, op::StencilAttachmentReadEXT]),
            check_attachment,
        ),
    ],
    whole_module: &[],
};

fn require_levels<'m>(cx: &Context<'m>, inst: InstRef<'m>, image: Image<'m>) -> Check {
    image.require_dim(inst, MIPMAPPED)?;
    let is_suitable = !cx.is_vulkan() || image.sampled == TEXTURE;
    image.require(inst, is_suitable, "an image with Sampled 1").map_err(|finding| finding.vuid(4659))
}

fn check_size<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let expect = cx.expect(&IMAGE_INSTRUCTION_TYPE, inst);
    cx.check(expect.operand(1, INT32));
    expect.result(want("a scalar or vector of integers", |value| value.ty().component().is_int()))?;
    let image = Image::of(cx, inst, IMAGE)?;
    if inst.op() == op::ImageQuerySizeLod {
        image.require(inst, !image.is_multisampled, "an image that is not multisampled")?;
        require_levels(cx, inst, image)?;
    } else {
        image.require(inst, !image.is_attachment(), "an image that is not an attachment")?;
        let has_levels = MIPMAPPED.contains(&image.dim) && !image.is_multisampled && image.sampled == TEXTURE;
        image
            .require(inst, !has_levels, "an image without levels")
            .map_err(|finding| finding.help("use OpImageQuerySizeLod"))?;
    }
    let needed = image.plane_size() - u64::from(image.dim == Dim::Cube) + u64::from(image.is_arrayed);
    let count = inst.ty().count().unwrap_or(0);
    require!(
        count == needed,
        IMAGE_SIZE_COMPONENTS,
        inst,
        "the size of a {} has {needed} components, not {count}",
        cx.name(image.ty)
    );
    Ok(())
}

fn check_number<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    cx.check(cx.expect(&IMAGE_INSTRUCTION_TYPE, inst).result(INT));
    let image = Image::of(cx, inst, IMAGE)?;
    match inst.op() {
        op::ImageQueryLevels => require_levels(cx, inst, image),
        op::ImageQuerySamples => {
            image.require(inst, image.dim == Dim::_2D && image.is_multisampled, "a multisampled 2D image")
        }
        _ => image.require(inst, image.dim != Dim::TileImageDataEXT, "an image that is not a tile image"),
    }
}

fn check_lod<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    const TWO_FLOATS: Want =
        want("a vector of two floats", |value| value.ty().component().is_float() && value.ty().count() == Some(2));
    cx.check(cx.expect(&IMAGE_INSTRUCTION_TYPE, inst).result(TWO_FLOATS));
    let image = Image::of(cx, inst, SAMPLED_IMAGE)?;
    image.require_dim(inst, MIPMAPPED)?;
    coordinates::check(cx, inst, 1, image, FLOATS, image.plane_size())
}

fn check_resident<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let expect = cx.expect(&IMAGE_INSTRUCTION_TYPE, inst);
    cx.check(expect.result(BOOL));
    expect.operand(0, INT)
}

fn check_attachment<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let (expect, is_color) = (cx.expect(&IMAGE_INSTRUCTION_TYPE, inst), inst.op() == op::ColorAttachmentReadEXT);
    cx.check(cx.expect(&ATTACHMENT_STAGE, inst).stage(inst.op(), &[ExecutionModel::Fragment]));
    cx.check(expect.operand(is_color.into(), INT32));
    if !is_color {
        return expect.result(if inst.op() == op::DepthAttachmentReadEXT { FLOAT32 } else { INT32 });
    }
    let image = Image::of(cx, inst, IMAGE)?;
    image.require_dim(inst, &[Dim::TileImageDataEXT])?;
    require_sampled_type(cx, inst, inst.ty(), image)
}
