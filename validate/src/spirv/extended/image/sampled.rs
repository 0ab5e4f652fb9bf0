//! Joining an image with a sampler, and taking it out again.

use super::{IMAGE, IMAGE_INSTRUCTION_TYPE, Image, SAMPLED_IMAGE};
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// The result of `OpSampledImage` is used only by image instructions in its own block.
    ///
    /// It cannot be selected, passed to a function or stored. Repeat the `OpSampledImage` where it is needed.
    SAMPLED_IMAGE_USE = "sampled-image-use" {
        section: "SPIR-V 2.16.1",
        example: "
            %image = OpTypeImage %float 2D 0 0 0 1 Unknown
            %sampler = OpTypeSampler
            %both = OpTypeSampledImage %image
            %joined = OpSampledImage %both %undef_image %undef_sampler
            OpBranch %next
            %next = OpLabel
            %again = OpImage %image %joined
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[(On::Ops(&[op::SampledImage]), check_join), (On::Ops(&[op::Image]), check_extract)],
    whole_module: &[check_uses],
};

fn check_join<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    const DEPTH: usize = 2;
    let expect = cx.expect(&IMAGE_INSTRUCTION_TYPE, inst);
    cx.check(expect.operand(1, want("a sampler", |value| value.ty().op() == op::TypeSampler)));
    expect.result(SAMPLED_IMAGE)?;
    let (image, declared) = (Image::of(cx, inst, IMAGE)?, inst.ty().part(0));
    let (found, wanted) = (image.ty.0, declared.0);
    require!(
        found.operands().get(..DEPTH) == wanted.operands().get(..DEPTH)
            && found.operands_from(DEPTH + 1) == wanted.operands_from(DEPTH + 1),
        IMAGE_INSTRUCTION_TYPE,
        inst,
        "the result holds a {}, from which the image's type {} differs in more than Depth",
        cx.name(declared),
        cx.name(image.ty)
    );
    Ok(())
}

fn check_extract<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let (held, result) = (Image::of(cx, inst, SAMPLED_IMAGE)?.ty, inst.ty());
    require!(
        held == result,
        IMAGE_INSTRUCTION_TYPE,
        inst,
        "the operand holds a {}, not a {}",
        cx.name(held),
        cx.name(result)
    );
    Ok(())
}

fn check_uses(cx: &Context<'_>) {
    if !cx.has_op(op::SampledImage) || !cx.contents().anywhere.any(Holds::SAMPLED_IMAGE) {
        return;
    }
    for used in
        cx.rare_uses().iter().filter(|used| cx.module.inst(used.def).op() == op::SampledImage && used.def < used.user)
    {
        if cx.is_sound(used.user) {
            cx.check(check_use(cx, cx.module.inst(used.user), cx.module.inst(used.def)));
        }
    }
}

fn check_use<'m>(cx: &Context<'m>, user: InstRef<'m>, joined: InstRef<'m>) -> Check {
    let is_allowed = match user.op() {
        op::CopyObject => true,
        op::Store => cx.has(Capability::BindlessTextureNV),
        // Those that take no sampled image say so themselves.
        other => opcode_info(other).is_some_and(|info| info.class == Class::Image),
    };
    let block = |inst| cx.functions.block_of(inst).map(|block| block.label);
    let message = match is_allowed {
        true if block(user) == block(joined) => return Ok(()),
        true => format!("{} comes from an OpSampledImage in another block", cx.name(joined)),
        false => format!("{} cannot take the result of an OpSampledImage", user.op()),
    };
    Err(error(&SAMPLED_IMAGE_USE, user, message).related(joined, "made here"))
}
