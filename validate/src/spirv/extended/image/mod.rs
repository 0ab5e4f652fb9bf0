//! Images and samplers.

pub mod access;
pub mod coordinates;
pub mod operands;
pub mod processing;
pub mod queries;
pub mod sampled;
pub mod texel_pointers;
pub mod types;

use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// An image instruction's operands and result must have the types that its opcode takes.
    ///
    /// Sampling and gathering take a sampled image; fetching, reading, writing and most queries take the image itself,
    /// which `OpImage` extracts. A depth reference is a 32-bit float, and a component or level a 32-bit integer.
    IMAGE_INSTRUCTION_TYPE = "image-instruction-type" {
        section: "SPIR-V 3.3.10",
        example: "
            %image = OpTypeImage %float 2D 0 0 0 1 Unknown
            %color = OpImageSampleExplicitLod %v4float %undef_image %null_v2float Lod %float_0
        ",
    }

    /// Each image instruction works on only some kinds of image.
    ///
    /// For example, multisampled images are fetched but not sampled, cubes are sampled but not fetched, and only images
    /// with levels have a level count. `Sampled` is 1 for a texture and 2 for a storage image.
    IMAGE_KIND = "image-kind" {
        section: "SPIR-V 3.3.10",
        references: [
            "VUID-StandaloneSpirv-OpImageQuerySizeLod-04659",
            "VUID-StandaloneSpirv-OpImage-04777",
        ],
        example: "
            %cube = OpTypeImage %float Cube 0 0 0 1 Unknown
            %color = OpImageFetch %v4float %undef_cube %null_v3uint
        ",
    }

    /// Only a fragment shader can read an attachment.
    ///
    /// That covers subpass inputs and tile images.
    ATTACHMENT_STAGE = "attachment-stage" {
        section: "SPIR-V 3.3.10; SPV_EXT_shader_tile_image",
        example: "
            OpCapability InputAttachment
            %input = OpTypeImage %float SubpassData 0 0 0 2 Unknown
            %color = OpImageRead %v4float %undef_input %null_v2uint
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

const IMAGE: Want = want("an image", |value| value.ty().op() == op::TypeImage);
const SAMPLED_IMAGE: Want = want("a sampled image", |value| value.ty().op() == op::TypeSampledImage);

/// The dimensionalities that have levels of detail.
const MIPMAPPED: &[Dim] = &[Dim::_1D, Dim::_2D, Dim::_3D, Dim::Cube];

/// Values of an image type's Sampled operand.
const SAMPLED_UNKNOWN: u32 = 0;
const TEXTURE: u32 = 1;
const STORAGE: u32 = 2;

/// The operands of an `OpTypeImage`.
#[derive(Clone, Copy)]
struct Image<'m> {
    ty: Type<'m>,
    sampled_type: Type<'m>,
    dim: Dim,
    depth: u32,
    is_arrayed: bool,
    is_multisampled: bool,
    sampled: u32,
    format: ImageFormat,
}

impl<'m> Image<'m> {
    /// Takes an image type or a sampled image type.
    fn new(ty: Type<'m>) -> Self {
        let ty = if ty.op() == op::TypeSampledImage { ty.part(0) } else { ty };
        Self {
            ty,
            sampled_type: Type(ty.0.arg(0)),
            dim: Dim(ty.0.word(1)),
            depth: ty.0.word(2),
            is_arrayed: ty.0.word(3) != 0,
            is_multisampled: ty.0.word(4) != 0,
            sampled: ty.0.word(5),
            format: ImageFormat(ty.0.word(6)),
        }
    }

    /// The image in an instruction's first operand.
    fn of(cx: &Context<'m>, inst: InstRef<'m>, kind: Want) -> Check<Self> {
        cx.expect(&IMAGE_INSTRUCTION_TYPE, inst).operand(0, kind).map_err(Finding::poisons)?;
        Ok(Self::new(inst.arg_ty(0)))
    }

    /// How many numbers locate a point in one layer.
    fn plane_size(self) -> u64 {
        match self.dim {
            Dim::_1D | Dim::Buffer => 1,
            Dim::_3D | Dim::Cube => 3,
            _ => 2,
        }
    }

    fn is_attachment(self) -> bool {
        matches!(self.dim, Dim::SubpassData | Dim::TileImageDataEXT)
    }

    /// Fails unless `is_suitable`, saying what the instruction needs.
    #[inline]
    fn require(self, inst: InstRef<'m>, is_suitable: bool, needed: &str) -> Check {
        if is_suitable { Ok(()) } else { Err(self.unsuitable(inst, needed)) }
    }

    #[inline]
    fn require_dim(self, inst: InstRef<'m>, dims: &[Dim]) -> Check {
        if dims.contains(&self.dim) {
            return Ok(());
        }
        Err(self.unsuitable(inst, &format!("a {} image, not a {} one", one_of(dims), self.dim)))
    }

    #[cold]
    fn unsuitable(self, inst: InstRef<'m>, needed: &str) -> Finding {
        error(&IMAGE_KIND, inst, format!("{} needs {needed}", inst.op())).related(self.ty, "the image's type")
    }
}
