//! Composite constants, listed or replicated.

use super::constants::CONSTANT_TYPE;
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// A composite constant has one constituent of the right type for each part of its type.
    ///
    /// Unlike `OpCompositeConstruct`, it cannot build a vector from smaller vectors. A cooperative matrix takes one
    /// scalar, and a tensor takes tensors of one rank less.
    CONSTANT_CONSTITUENTS = "constant-constituents" {
        section: "SPIR-V 3.3.7",
        example: "%short = OpConstantComposite %v3float %float_1 %float_2",
    }

    /// The constituents of a constant must be constants or undefined.
    ///
    /// If any is a specialisation constant, the composite must be an `OpSpecConstantComposite`.
    CONSTANT_OPERAND = "constant-operand" {
        section: "SPIR-V 3.3.7",
        example: "
            %size = OpSpecConstant %uint 8
            %pair = OpConstantComposite %v2uint %size %uint_1
        ",
    }

    /// An array constant has a constituent for each element, whatever the type of the array's length.
    ///
    /// `spirv-val` counts them only where the length is a 32-bit integer.
    CONSTANT_ARRAY_LENGTH = "constant-array-length" {
        level: Strict,
        section: "SPIR-V 3.3.7",
        example: "
            %three = OpTypeArray %float %ulong_3
            %two = OpConstantComposite %three %float_1 %float_2
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::ConstantComposite, op::SpecConstantComposite]), check_listed),
        (On::Ops(&[op::ConstantCompositeReplicateEXT, op::SpecConstantCompositeReplicateEXT]), check_replicated),
    ],
    whole_module: &[],
};

const COMPOSITE: Want = want("a composite", |value| {
    let ty = value.ty();
    let is_shaped_tensor = ty.op() == op::TypeTensorARM && ty.0.get(2).is_some();
    ty.is_vector()
        || ty.is_matrix()
        || ty.is_array()
        || ty.is_struct()
        || ty.is_cooperative_matrix()
        || is_shaped_tensor
});

fn check_operands<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let is_specialised = matches!(inst.op(), op::SpecConstantComposite | op::SpecConstantCompositeReplicateEXT);
    for part in inst.ids_from(0).map(|id| cx.def(id)) {
        if matches!(part.op(), op::Constant | op::ConstantComposite | op::Undef | op::PoisonKHR) {
            continue;
        }
        require!(
            is_constant(part),
            CONSTANT_OPERAND,
            inst,
            "constituents must be constants, but {}",
            cx.describe(part)
        );
        if !is_specialised && part.is_spec_constant() {
            let message = format!("the constituent {} is a specialisation constant", cx.name(part));
            return Err(
                error(&CONSTANT_OPERAND, inst, message).help("make the composite a specialisation constant too")
            );
        }
    }
    Ok(())
}

fn require_part<'m>(cx: &Context<'m>, inst: InstRef<'m>, index: usize, expected: Type<'m>) -> Check {
    require!(
        inst.arg_ty(index) == expected,
        CONSTANT_CONSTITUENTS,
        inst,
        "constituent {index} must be a {}, but {}",
        cx.name(expected),
        cx.describe(inst.arg(index))
    );
    Ok(())
}

fn check_replicated<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    cx.expect(&CONSTANT_TYPE, inst).result(COMPOSITE)?;
    cx.check(check_operands(cx, inst));
    inst.ty().parts().try_for_each(|part| require_part(cx, inst, 0, part))
}

fn check_listed<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    cx.expect(&CONSTANT_TYPE, inst).result(COMPOSITE)?;
    cx.check(check_operands(cx, inst));
    let (ty, count) = (inst.ty(), inst.operand_count());
    let expected = match ty.op() {
        op::TypeRuntimeArray => return Ok(()),
        op::TypeTensorARM => extents(ty).next().flatten(),
        _ if ty.is_cooperative_matrix() => Some(1),
        _ => ty.count(),
    };
    if let Some(expected) = expected.filter(|&expected| expected != count as u64) {
        let has_odd_length = ty.op() == op::TypeArray && !ty.0.arg_ty(1).is_int_of(32);
        let rule = if has_odd_length { &CONSTANT_ARRAY_LENGTH } else { &CONSTANT_CONSTITUENTS };
        cx.report(error(rule, inst, format!("{} takes {expected} constituents, not {count}", cx.name(ty))));
        if ty.is_struct() {
            return Ok(());
        }
    }
    let element = ty.element();
    (0..count).try_for_each(|index| match ty.op() {
        op::TypeStruct => require_part(cx, inst, index, ty.part(index)),
        op::TypeTensorARM => check_tensor_slice(cx, inst, index),
        _ => require_part(cx, inst, index, element),
    })
}

/// A tensor type's size along each dimension, where that is known.
fn extents(tensor: Type<'_>) -> impl Iterator<Item = Option<u64>> {
    let shape = tensor.0.arg(2);
    let is_listed = matches!(shape.op(), op::ConstantComposite | op::SpecConstantComposite);
    (0..if is_listed { shape.operand_count() } else { 0 }).map(move |index| shape.arg(index).constant_bits())
}

fn check_tensor_slice<'m>(cx: &Context<'m>, inst: InstRef<'m>, index: usize) -> Check {
    let (whole, slice) = (inst.ty(), inst.arg_ty(index));
    let rank = match whole.0.arg(1).constant_bits() {
        None | Some(0) => return Ok(()),
        Some(1) => return require_part(cx, inst, index, whole.element()),
        Some(rank) => rank,
    };
    let is_slice = slice.op() == op::TypeTensorARM
        && slice.0.get(2).is_some()
        && slice.element() == whole.element()
        && may_equal(slice.0.arg(1).constant_bits(), Some(rank - 1))
        && extents(slice).zip(extents(whole).skip(1)).all(|(inner, outer)| may_equal(inner, outer));
    require!(
        is_slice,
        CONSTANT_CONSTITUENTS,
        inst,
        "constituent {index} must be a tensor like {} without its first dimension, but {}",
        cx.name(whole),
        cx.describe(inst.arg(index))
    );
    Ok(())
}
