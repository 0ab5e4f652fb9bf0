//! Sampling, fetching, gathering, reading and writing.

use super::coordinates::{self, EITHER, FLOATS, INTEGERS};
use super::types::IMAGE_CAPABILITY;
use super::{ATTACHMENT_STAGE, IMAGE, IMAGE_INSTRUCTION_TYPE, Image, SAMPLED_IMAGE, STORAGE, TEXTURE, operands};
use crate::spirv::expect::*;
use crate::spirv::operations::derivatives;
use crate::spirv::prelude::*;

rules! {
    /// A texel is made of the image's Sampled Type, and has the number of components that the instruction gives.
    ///
    /// That is four, but one for a depth comparison that does not gather. A write takes any number, as does a read
    /// outside Vulkan and OpenCL. A sparse instruction gives a struct of an integer code and the texel.
    IMAGE_TEXEL = "image-texel" {
        section: "SPIR-V 3.3.10",
        references: ["VUID-StandaloneSpirv-Result-04780"],
        example: "
            %image = OpTypeImage %float 2D 0 0 0 1 Unknown
            %color = OpImageFetch %v4uint %undef_image %null_v2uint
        ",
    }

    /// A `Buffer` image is fetched from, and never sampled.
    ///
    /// Before SPIR-V 1.6 it may have a sampler, and `spirv-val` then lets an instruction use that.
    IMAGE_BUFFER_SAMPLED = "image-buffer-sampled" {
        level: Strict,
        section: "Vulkan, Texel Input Validation Operations",
        example: "
            ; --strict
            ; Version: 1.5
            ; stage: Fragment
            OpCapability SampledBuffer
            %image = OpTypeImage %float Buffer 0 0 0 1 Unknown
            %joined = OpTypeSampledImage %image
            %color = OpImageSampleImplicitLod %v4float %undef_joined %float_1
        ",
    }

    /// What a gather collects must be chosen in a way that the device supports.
    ///
    /// In Vulkan the Component is a constant. A constant Mode of `OpImageGatherQCOM` is from 0 to 3, and needs its
    /// capability.
    IMAGE_GATHER = "image-gather" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-OpImageGather-04664"],
        example: "
            ; --target-env vulkan1.3
            %image = OpTypeImage %float 2D 0 0 0 1 Unknown
            %both = OpTypeSampledImage %image
            %reds = OpImageGather %v4float %undef_both %null_v2float %undef_uint
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Where(|info| Access::of(info.op).is_some()), check_access),
        (
            On::Where(|info| Access::of(info.op).is_some_and(|access| access.action == Action::Sample)),
            derivatives::check_stage,
        ),
    ],
    whole_module: &[],
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    /// At a level that derivatives choose.
    Sample,
    SampleAtLevel,
    Gather,
    Fetch,
    Read,
    Write,
}

/// What an opcode does to an image.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub action: Action,
    flags: u8,
}

const PLAIN: u8 = 0;
const DREF: u8 = 1;
const PROJ: u8 = 2;
const SPARSE: u8 = 4;

impl Access {
    /// The sparse projective forms are reserved, and left to the rule for those.
    pub fn of(op: Op) -> Option<Self> {
        let (action, flags) = match op {
            op::ImageSampleImplicitLod => (Action::Sample, PLAIN),
            op::ImageSampleDrefImplicitLod => (Action::Sample, DREF),
            op::ImageSampleProjImplicitLod => (Action::Sample, PROJ),
            op::ImageSampleProjDrefImplicitLod => (Action::Sample, PROJ | DREF),
            op::ImageSparseSampleImplicitLod => (Action::Sample, SPARSE),
            op::ImageSparseSampleDrefImplicitLod => (Action::Sample, SPARSE | DREF),
            op::ImageSampleExplicitLod => (Action::SampleAtLevel, PLAIN),
            op::ImageSampleDrefExplicitLod => (Action::SampleAtLevel, DREF),
            op::ImageSampleProjExplicitLod => (Action::SampleAtLevel, PROJ),
            op::ImageSampleProjDrefExplicitLod => (Action::SampleAtLevel, PROJ | DREF),
            op::ImageSparseSampleExplicitLod => (Action::SampleAtLevel, SPARSE),
            op::ImageSparseSampleDrefExplicitLod => (Action::SampleAtLevel, SPARSE | DREF),
            op::ImageGather | op::ImageGatherQCOM => (Action::Gather, PLAIN),
            op::ImageDrefGather => (Action::Gather, DREF),
            op::ImageSparseGather => (Action::Gather, SPARSE),
            op::ImageSparseDrefGather => (Action::Gather, SPARSE | DREF),
            op::ImageFetch => (Action::Fetch, PLAIN),
            op::ImageSparseFetch => (Action::Fetch, SPARSE),
            op::ImageRead => (Action::Read, PLAIN),
            op::ImageSparseRead => (Action::Read, SPARSE),
            op::ImageWrite => (Action::Write, PLAIN),
            _ => return None,
        };
        Some(Self { action, flags })
    }

    fn is(self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    pub fn has_sampler(self) -> bool {
        matches!(self.action, Action::Sample | Action::SampleAtLevel | Action::Gather)
    }

    pub fn is_storage(self) -> bool {
        matches!(self.action, Action::Read | Action::Write)
    }

    /// Whether the result is the texel itself.
    pub fn gives_texel(self) -> bool {
        self.action != Action::Write && !self.is(SPARSE)
    }

    /// The operand that is the Image Operands mask.
    fn mask_index(self, op: Op) -> usize {
        let has_third = self.is(DREF) || matches!(self.action, Action::Gather | Action::Write);
        2 + usize::from(has_third) + usize::from(op == op::ImageGatherQCOM)
    }
}

fn check_access<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let Some(access) = Access::of(inst.op()) else { return Ok(()) };
    let image = Image::of(cx, inst, if access.has_sampler() { SAMPLED_IMAGE } else { IMAGE })?;
    cx.check(check_texel(cx, inst, access, image));
    if access.is(DREF) {
        cx.check(cx.expect(&IMAGE_INSTRUCTION_TYPE, inst).named(2, "Dref", FLOAT32));
    } else if access.action == Action::Gather {
        cx.check(check_gather(cx, inst));
    }
    check_kind(cx, inst, access, image)?;
    if access.is_storage() {
        cx.check(check_capabilities(cx, inst, access, image));
    }
    cx.check(check_coordinate(cx, inst, access, image));
    operands::check(cx, inst, access, image, access.mask_index(inst.op()));
    if image.dim == Dim::SubpassData {
        cx.expect(&ATTACHMENT_STAGE, inst).stage("a subpass input", &[ExecutionModel::Fragment])?;
    }
    Ok(())
}

fn texel_type<'m>(cx: &Context<'m>, inst: InstRef<'m>, access: Access) -> Check<Type<'m>> {
    const CODE_AND_TEXEL: Want = want("a struct of an integer and a texel", |value| {
        value.ty().members().len() == 2 && value.ty().part(0).is_int()
    });
    if access.is(SPARSE) {
        cx.expect(&IMAGE_TEXEL, inst).result(CODE_AND_TEXEL).map_err(|finding| finding.vuid(0))?;
        return Ok(inst.ty().part(1));
    }
    Ok(if access.action == Action::Write { inst.arg_ty(2) } else { inst.ty() })
}

fn check_texel<'m>(cx: &Context<'m>, inst: InstRef<'m>, access: Access, image: Image<'m>) -> Check {
    let texel = texel_type(cx, inst, access)?;
    let is_numbers = texel.component().is_number();
    let four = (is_numbers && texel.count() == Some(4), "a vector of four numbers");
    let (is_right, expected) = match access.action {
        Action::Sample | Action::SampleAtLevel if access.is(DREF) => (texel.is_number(), "one number"),
        Action::Read if cx.env.is_opencl() && image.depth != 0 => (texel.is_float(), "one float"),
        Action::Read if cx.env.is_opencl() || cx.is_vulkan() => four,
        Action::Read | Action::Write => (is_numbers, "a scalar or vector of numbers"),
        _ => four,
    };
    let vuid = if access.action == Action::Read { 4780 } else { 0 };
    require!(
        is_right,
        IMAGE_TEXEL[vuid],
        inst,
        "the texel of {} must be {expected}, not a {}",
        inst.op(),
        cx.name(texel)
    );
    if image.sampled_type.is_void() && !access.is(DREF) { Ok(()) } else { require_sampled_type(cx, inst, texel, image) }
}

pub(super) fn require_sampled_type<'m>(
    cx: &Context<'m>,
    inst: InstRef<'m>,
    texel: Type<'m>,
    image: Image<'m>,
) -> Check {
    if texel.component() == image.sampled_type {
        return Ok(());
    }
    let (expected, found) = (cx.name(image.sampled_type), cx.name(texel.component()));
    let finding = error(&IMAGE_TEXEL, inst, format!("the image's texels are made of {expected}, not of {found}"));
    Err(finding.vuid(0).related(image.ty, "the image's type"))
}

fn check_kind<'m>(cx: &Context<'m>, inst: InstRef<'m>, access: Access, image: Image<'m>) -> Check {
    image.require(inst, !access.has_sampler() || !image.is_multisampled, "an image that is not multisampled")?;
    if access.is(PROJ) {
        image.require_dim(inst, &[Dim::_1D, Dim::_2D, Dim::_3D, Dim::Rect])?;
        image.require(inst, !image.is_arrayed, "an image that is not arrayed")?;
    }
    match access.action {
        Action::Sample | Action::SampleAtLevel => {
            if image.dim == Dim::Buffer {
                cx.report(error(&IMAGE_BUFFER_SAMPLED, inst, format!("{} cannot sample a Buffer image", inst.op())));
            }
            let is_suitable = !(access.is(DREF) && cx.is_vulkan() && image.dim == Dim::_3D);
            image.require(inst, is_suitable, "an image that is not 3D").map_err(|finding| finding.vuid(4777))
        }
        Action::Gather => {
            image.require_dim(inst, &[Dim::_2D, Dim::Cube, Dim::Rect]).map_err(|finding| finding.vuid(4777))
        }
        Action::Fetch => {
            image.require(inst, image.dim != Dim::Cube, "an image that is not a cube")?;
            image.require(inst, image.sampled == TEXTURE, "an image with Sampled 1")
        }
        Action::Read | Action::Write => {
            let reads_subpass = inst.op() == op::ImageRead && image.dim == Dim::SubpassData;
            image.require(
                inst,
                !image.is_attachment() || reads_subpass,
                "an image that is not this kind of attachment",
            )?;
            image.require(inst, image.sampled != TEXTURE, "a storage image, with Sampled 0 or 2")
        }
    }
}

fn check_capabilities<'m>(cx: &Context<'m>, inst: InstRef<'m>, access: Access, image: Image<'m>) -> Check {
    let is_storage = image.sampled == STORAGE;
    let lacks_format = cx.is_vulkan() && image.format == ImageFormat::Unknown && image.dim != Dim::SubpassData;
    let needs = [
        (is_storage && image.dim == Dim::_1D, Capability::Image1D),
        (is_storage && image.dim == Dim::Rect, Capability::ImageRect),
        (is_storage && image.dim == Dim::Buffer, Capability::ImageBuffer),
        (is_storage && image.dim == Dim::Cube && image.is_arrayed, Capability::ImageCubeArray),
        (is_storage && image.is_multisampled && image.is_arrayed, Capability::ImageMSArray),
        (lacks_format && access.action == Action::Read, Capability::StorageImageReadWithoutFormat),
        (lacks_format && access.action == Action::Write, Capability::StorageImageWriteWithoutFormat),
    ];
    let Some((_, needed)) = needs.into_iter().find(|&(applies, needed)| applies && !cx.has(needed)) else {
        return Ok(());
    };
    let message = format!("{} of this kind of image needs the capability {needed}", inst.op());
    Err(error(&IMAGE_CAPABILITY, inst, message).related(image.ty, "the image's type"))
}

fn check_coordinate<'m>(cx: &Context<'m>, inst: InstRef<'m>, access: Access, image: Image<'m>) -> Check {
    let kind = match access.action {
        Action::Fetch => INTEGERS,
        Action::Read | Action::Write => EITHER,
        Action::SampleAtLevel if !access.is(DREF | PROJ) => EITHER,
        _ => FLOATS,
    };
    // A storage cube folds the layer into the face.
    let has_layer = image.is_arrayed && !(access.is_storage() && image.dim == Dim::Cube);
    coordinates::check(cx, inst, 1, image, kind, image.plane_size() + u64::from(has_layer) + u64::from(access.is(PROJ)))
}

fn check_gather<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let has_mode = inst.op() == op::ImageGatherQCOM;
    let wants: &[Want] = if has_mode { &[INT32, INT32] } else { &[INT32] };
    if !cx.expect(&IMAGE_INSTRUCTION_TYPE, inst).operands(2, wants) {
        return Ok(());
    }
    if cx.is_vulkan() {
        cx.expect(&IMAGE_GATHER, inst).operand(2, CONSTANT)?;
    }
    let Some(mode) = inst.arg(3).constant_bits().filter(|_| has_mode) else { return Ok(()) };
    require!(mode <= 3, IMAGE_GATHER[0], inst, "Mode is from 0 to 3, not {mode}");
    let needed = if mode == 0 { Capability::ImageGatherLinearQCOM } else { Capability::ImageGatherExtendedModesQCOM };
    require!(cx.has(needed), IMAGE_GATHER[0], inst, "Mode {mode} needs the capability {needed}");
    Ok(())
}
