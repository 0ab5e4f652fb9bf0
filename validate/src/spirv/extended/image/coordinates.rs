//! The Coordinate operand.

use super::Image;
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// A coordinate is made of 32-bit numbers of the right kind, and has enough of them.
    ///
    /// Sampling takes floats and fetching takes integers. It needs a component for each dimension, one more for the
    /// layer of an array, and one more for the divisor of a projection.
    IMAGE_COORDINATE = "image-coordinate" {
        section: "SPIR-V 3.3.10",
        example: "
            %layers = OpTypeImage %float 2D 0 1 0 1 Unknown
            %color = OpImageFetch %v4float %undef_layers %null_v2uint
        ",
    }

    /// A subpass input is read at the constant coordinate (0, 0).
    ///
    /// The coordinate is relative to the fragment, and no other pixel can be read.
    SUBPASS_COORDINATE = "subpass-coordinate" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-SubpassData-04660"],
        example: "
            ; stage: Fragment
            OpCapability InputAttachment
            %input = OpTypeImage %float SubpassData 0 0 0 2 Unknown
            %right = OpConstantComposite %v2uint %uint_1 %uint_0
            %color = OpImageRead %v4float %undef_input %right
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

pub const FLOATS: Want = want("a scalar or vector of 32-bit floats", |value| value.ty().component().is_float_of(32));
pub const INTEGERS: Want = want("a scalar or vector of 32-bit integers", |value| value.ty().component().is_int_of(32));
pub const EITHER: Want = want("a scalar or vector of 32-bit numbers", |value| {
    value.ty().component().is_number() && value.ty().width() == 32
});

/// Checks that operand `index` is of a kind, with at least `needed` components.
pub(super) fn check<'m>(
    cx: &Context<'m>,
    inst: InstRef<'m>,
    index: usize,
    image: Image<'m>,
    kind: Want,
    needed: u64,
) -> Check {
    cx.expect(&IMAGE_COORDINATE, inst).operand(index, kind)?;
    let coordinate = inst.arg(index);
    let count = coordinate.ty().count().unwrap_or(0);
    if count < needed {
        let finding =
            error(&IMAGE_COORDINATE, inst, format!("the coordinate needs {needed} components, but has {count}"));
        return Err(finding.related(image.ty, "the image's type"));
    }
    let is_origin = || match coordinate.op() {
        op::ConstantComposite => count == 2 && (0..2).all(|index| coordinate.arg(index).constant_bits() == Some(0)),
        other => other == op::ConstantNull,
    };
    require!(
        image.dim != Dim::SubpassData || is_origin(),
        SUBPASS_COORDINATE,
        inst,
        "{} is not the constant (0, 0)",
        cx.name(coordinate)
    );
    Ok(())
}
