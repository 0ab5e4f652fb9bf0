//! The Image Operands mask and its parameters.

use ImageOperands as Bit;

use super::access::{Access, Action};
use super::coordinates::{FLOATS, INTEGERS};
use super::types::{IMAGE_FORMAT, integer_format};
use super::{Image, MIPMAPPED};
use crate::spirv::expect::*;
use crate::spirv::operations::scopes::check_memory_scope;
use crate::spirv::prelude::*;

rules! {
    /// Each image operand is for certain instructions and images, and some exclude each other.
    ///
    /// `Bias` goes with implicit levels, and `Lod` or `Grad` with explicit ones. There is at most one kind of offset, and
    /// none on a cube. `Sample` is present if and only if the image is multisampled.
    IMAGE_OPERAND = "image-operand" {
        section: "SPIR-V 3.2.13",
        example: "
            %image = OpTypeImage %float 2D 0 0 0 1 Unknown
            %color = OpImageFetch %v4float %undef_image %null_v2uint Bias %float_1
        ",
    }

    /// The parameter of an image operand must have the right type.
    ///
    /// A level is a 32-bit float for sampling and a 32-bit integer otherwise. Gradients and offsets have a component for
    /// each dimension, without the layer. `ConstOffset` and `ConstOffsets` are constants.
    IMAGE_OPERAND_TYPE = "image-operand-type" {
        section: "SPIR-V 3.2.13",
        example: "
            %image = OpTypeImage %float 2D 0 0 0 1 Unknown
            %color = OpImageFetch %v4float %undef_image %null_v2uint Lod %float_1
        ",
    }

    /// In Vulkan, only gathers take an offset that is not constant.
    ///
    /// Use `ConstOffset`, or add the offset to the coordinate. The `maintenance8` feature lifts this, and
    /// `--allow-offset-texture-operand` with it.
    IMAGE_VARIABLE_OFFSET = "image-variable-offset" {
        section: "Vulkan, Runtime SPIR-V Validation",
        references: ["VUID-RuntimeSpirv-Offset-10213"],
        example: "
            ; --target-env vulkan1.3
            OpCapability ImageGatherExtended
            %image = OpTypeImage %float 2D 0 0 0 1 Unknown
            %color = OpImageFetch %v4float %undef_image %null_v2uint Offset %undef_v2int
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

const OFFSETS: Bit = Bit(Bit::Offset.0 | Bit::ConstOffset.0 | Bit::Offsets.0 | Bit::ConstOffsets.0);

struct Operands<'c, 'm> {
    cx: &'c Context<'m>,
    inst: InstRef<'m>,
    access: Access,
    image: Image<'m>,
    mask: Bit,
}

/// Reports what is wrong with the mask at operand `at`, which may be absent.
pub(super) fn check<'m>(cx: &Context<'m>, inst: InstRef<'m>, access: Access, image: Image<'m>, at: usize) {
    let operands = Operands { cx, inst, access, image, mask: Bit(inst.word(at)) };
    cx.check(operands.check_whole(inst.get(at).is_some()));
    cx.check(operands.check_signedness());
    let mut index = at + 1;
    for row in mask_bits(operands.mask.0).filter_map(|bit| Bit::KIND.enumerant(bit)) {
        let bit = Bit(row.value);
        cx.check(operands.check_place(bit).and_then(|()| operands.check_parameter(bit, index)));
        index += row.parameters.len();
    }
}

impl Operands<'_, '_> {
    fn check_whole(&self, is_present: bool) -> Check {
        let (inst, mask) = (self.inst, self.mask);
        let has_sample = !self.image.is_multisampled || mask.has(Bit::Sample);
        require!(has_sample, IMAGE_OPERAND, inst, "{} of a multisampled image needs the Sample operand", inst.op());
        let offsets = Bit(mask.0 & OFFSETS.0);
        require!(offsets.0.count_ones() <= 1, IMAGE_OPERAND, inst, "the operands {offsets} exclude each other");
        require!(!(mask.has(Bit::Lod) && mask.has(Bit::Grad)), IMAGE_OPERAND, inst, "Lod and Grad exclude each other");
        let is_allowed = !(is_present && self.access.action == Action::Write && self.cx.env.is_opencl());
        require!(is_allowed, IMAGE_OPERAND, inst, "in OpenCL, OpImageWrite takes no image operands");
        Ok(())
    }

    fn check_signedness(&self) -> Check {
        let (ty, format) = (self.image.sampled_type, self.image.format);
        let Some((_, expected)) = integer_format(format).filter(|_| self.cx.is_vulkan() && ty.is_int()) else {
            return Ok(());
        };
        let is_signed = self.mask.has(Bit::SignExtend) || (ty.is_signed() && !self.mask.has(Bit::ZeroExtend));
        let found = if is_signed { "signed" } else { "unsigned" };
        require!(is_signed == expected, IMAGE_FORMAT, self.inst, "this access is {found}, but the format is {format}");
        Ok(())
    }

    /// Whether this is a gather that may choose its level.
    fn is_gather_with_level(&self) -> bool {
        matches!(self.inst.op(), op::ImageGather | op::ImageSparseGather)
            && self.cx.has(Capability::ImageGatherBiasLodAMD)
    }

    fn suits_instruction(&self, bit: Bit) -> bool {
        let (cx, action) = (self.cx, self.access.action);
        match bit {
            Bit::Bias => action == Action::Sample || self.is_gather_with_level(),
            Bit::Lod if self.access.is_storage() => cx.has(Capability::ImageReadWriteLodAMD),
            Bit::Lod => matches!(action, Action::SampleAtLevel | Action::Fetch) || self.is_gather_with_level(),
            Bit::Grad => action == Action::SampleAtLevel,
            Bit::MinLod => action == Action::Sample || self.mask.has(Bit::Grad),
            Bit::ConstOffset => {
                !(cx.env.is_opencl() && (action == Action::Read || self.inst.op() == op::ImageSampleExplicitLod))
            }
            Bit::ConstOffsets => action == Action::Gather,
            Bit::Sample => !self.access.has_sampler(),
            Bit::MakeTexelAvailable => action == Action::Write,
            Bit::MakeTexelVisible => action == Action::Read,
            _ => true,
        }
    }

    fn check_place(&self, bit: Bit) -> Check {
        let (cx, inst, image) = (self.cx, self.inst, self.image);
        require!(self.suits_instruction(bit), IMAGE_OPERAND, inst, "this {} cannot take the {bit} operand", inst.op());
        let (holds, needed) = match bit {
            Bit::Bias | Bit::Lod | Bit::MinLod => {
                (MIPMAPPED.contains(&image.dim) && !image.is_multisampled, "an image that can have levels")
            }
            Bit::Offset | Bit::ConstOffset | Bit::ConstOffsets => {
                (image.dim != Dim::Cube, "an image that is not a cube")
            }
            Bit::Sample => (image.is_multisampled, "a multisampled image"),
            Bit::MakeTexelAvailable | Bit::MakeTexelVisible => {
                (self.mask.has(Bit::NonPrivateTexel), "NonPrivateTexel too")
            }
            Bit::SignExtend if self.access.gives_texel() => (inst.ty().component().is_int(), "an integer result"),
            Bit::ZeroExtend if self.access.gives_texel() => (inst.ty().component().is_unsigned(), "an unsigned result"),
            _ => return Ok(()),
        };
        require!(holds, IMAGE_OPERAND, inst, "the {bit} operand needs {needed}");
        let is_lifted = cx.options.allow_offset_texture_operand || cx.options.before_hlsl_legalization;
        let is_allowed = bit != Bit::Offset || !cx.is_vulkan() || is_lifted || self.access.action == Action::Gather;
        require!(is_allowed, IMAGE_VARIABLE_OFFSET, inst, "in Vulkan, {} cannot take the Offset operand", inst.op());
        Ok(())
    }

    fn check_parameter(&self, bit: Bit, index: usize) -> Check {
        const FOUR_OFFSETS: Want = want("a constant array of four vectors of two 32-bit integers", |value| {
            let array = value.ty();
            is_constant(value)
                && array.op() == op::TypeArray
                && array.count() == Some(4)
                && is_int32_pair(array.element())
        });
        let expect = self.cx.expect(&IMAGE_OPERAND_TYPE, self.inst);
        match bit {
            Bit::Bias | Bit::MinLod => expect.named(index, bit, FLOAT32),
            Bit::Lod if self.access.has_sampler() => expect.named(index, bit, FLOAT32),
            Bit::Lod | Bit::Sample => expect.named(index, bit, INT32),
            Bit::Grad => {
                self.check_in_plane(bit, index, FLOATS).and_then(|()| self.check_in_plane(bit, index + 1, FLOATS))
            }
            Bit::Offset => self.check_in_plane(bit, index, INTEGERS),
            Bit::ConstOffset => {
                self.check_in_plane(bit, index, INTEGERS).and_then(|()| expect.named(index, bit, CONSTANT))
            }
            Bit::ConstOffsets => expect.named(index, bit, FOUR_OFFSETS),
            Bit::MakeTexelAvailable | Bit::MakeTexelVisible => check_memory_scope(self.cx, self.inst, index),
            _ => Ok(()),
        }
    }

    /// Checks a parameter that has a component for each dimension.
    fn check_in_plane(&self, bit: Bit, index: usize, kind: Want) -> Check {
        self.cx.expect(&IMAGE_OPERAND_TYPE, self.inst).named(index, bit, kind)?;
        let (count, needed, dim) =
            (self.inst.arg_ty(index).count().unwrap_or(0), self.image.plane_size(), self.image.dim);
        require!(
            count == needed,
            IMAGE_OPERAND_TYPE,
            self.inst,
            "{bit} for a {dim} image has {needed} components, not {count}"
        );
        Ok(())
    }
}
