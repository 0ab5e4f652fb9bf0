//! Arm's tensors.

use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// A tensor type has scalar elements, a constant rank above 0, and a constant shape of that many sizes above 0.
    ///
    /// The shape, or the rank and the shape, may be left out.
    TENSOR_TYPE = "tensor-type" {
        section: "SPV_ARM_tensors",
        example: r#"
            OpCapability TensorsARM
            OpExtension "SPV_ARM_tensors"
            %tensor = OpTypeTensorARM %float %uint_0
        "#,
    }

    /// A tensor instruction takes a tensor of known rank, and operands that fit it.
    ///
    /// Coordinates are an array with an integer for each dimension. What is read or written is one element or an array
    /// of them. A queried dimension is a constant below the rank.
    TENSOR_OPERAND = "tensor-operand" {
        section: "SPV_ARM_tensors",
        example: r#"
            OpCapability TensorsARM
            OpExtension "SPV_ARM_tensors"
            %tensor = OpTypeTensorARM %float %uint_2
            %size = OpTensorQuerySizeARM %uint %undef_tensor %uint_2
        "#,
    }

    /// The Tensor Operands must suit the access.
    ///
    /// A read may have an out-of-bounds value of the element type, and be made visible; a write may be made available.
    /// Either of the last two needs `NonPrivateElementARM`.
    TENSOR_ACCESS_OPERANDS = "tensor-access-operands" {
        section: "SPV_ARM_tensors",
        example: r#"
            OpCapability TensorsARM
            OpExtension "SPV_ARM_tensors"
            %tensor = OpTypeTensorARM %float %uint_2
            %place = OpTypeArray %uint %uint_2
            OpTensorWriteARM %undef_tensor %null_place %float_1 OutOfBoundsValueARM %float_0
        "#,
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::TypeTensorARM]), |cx, inst| check_type(cx, inst).map_err(Finding::poisons)),
        (On::Ops(&[op::TensorReadARM, op::TensorWriteARM]), check_access),
        (On::Ops(&[op::TensorQuerySizeARM]), check_query),
    ],
    whole_module: &[],
};

const RANKED: Want =
    want("a tensor with a rank", |value| value.ty().op() == op::TypeTensorARM && value.type_def().get(1).is_some());

fn rank(tensor: Type<'_>) -> Option<u64> {
    tensor.0.arg(1).constant_bits()
}

fn has_integer_per_dimension(array: Type<'_>, tensor: Type<'_>) -> bool {
    array.op() == op::TypeArray && array.element().is_int() && may_equal(array.count(), rank(tensor))
}

fn check_type<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let expect = cx.expect(&TENSOR_TYPE, inst);
    [SCALAR_TYPE, INT_CONSTANT, CONSTANT]
        .into_iter()
        .enumerate()
        .try_for_each(|(index, want)| expect.operand(index, want))?;
    require!(rank(Type(inst)) != Some(0), TENSOR_TYPE, inst, "the rank must be above 0");
    let shape = inst.arg(2);
    if shape.exists() {
        let fits = has_integer_per_dimension(shape.ty(), Type(inst));
        require!(
            fits,
            TENSOR_TYPE,
            inst,
            "the shape must be an array of an integer for each dimension, but {}",
            cx.describe(shape)
        );
        let empty = shape.ids_from(0).position(|id| cx.def(id).constant_bits() == Some(0));
        require!(empty.is_none(), TENSOR_TYPE, inst, "dimension {} of the shape is 0", empty.unwrap_or(0));
    }
    Ok(())
}

fn check_access<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    cx.expect(&TENSOR_OPERAND, inst).operand(0, RANKED)?;
    let (tensor, is_read) = (inst.arg_ty(0), inst.op() == op::TensorReadARM);
    cx.check(check_mask(cx, inst, if is_read { 2 } else { 3 }));
    require!(
        has_integer_per_dimension(inst.arg_ty(1), tensor),
        TENSOR_OPERAND,
        inst,
        "Coordinates must be an array of an integer for each dimension of {}, but {}",
        cx.name(tensor),
        cx.describe(inst.arg(1))
    );
    let (moved, element) = (if is_read { inst.ty() } else { inst.arg_ty(2) }, tensor.element());
    let fits = moved == element || (moved.op() == op::TypeArray && moved.element() == element);
    require!(
        fits,
        TENSOR_OPERAND,
        inst,
        "{} moves one {} or an array of them, not a {}",
        inst.op(),
        cx.name(element),
        cx.name(moved)
    );
    Ok(())
}

fn check_mask<'m>(cx: &Context<'m>, inst: InstRef<'m>, at: usize) -> Check {
    use TensorOperands as Bit;
    let (mask, is_read) = (Bit(inst.word(at)), inst.op() == op::TensorReadARM);
    for (bit, is_for_reads) in
        [(Bit::OutOfBoundsValueARM, true), (Bit::MakeElementVisibleARM, true), (Bit::MakeElementAvailableARM, false)]
    {
        require!(
            !mask.has(bit) || is_for_reads == is_read,
            TENSOR_ACCESS_OPERANDS,
            inst,
            "{} cannot take {bit}",
            inst.op()
        );
    }
    let ordering = if is_read { Bit::MakeElementVisibleARM } else { Bit::MakeElementAvailableARM };
    let is_allowed = !mask.has(ordering) || mask.has(Bit::NonPrivateElementARM);
    require!(is_allowed, TENSOR_ACCESS_OPERANDS, inst, "{ordering} needs NonPrivateElementARM too");
    let (fallback, element) = (inst.arg_ty(at + 1), inst.arg_ty(0).element());
    let fits = !mask.has(Bit::OutOfBoundsValueARM) || fallback == element || fallback.element() == element;
    require!(
        fits,
        TENSOR_ACCESS_OPERANDS,
        inst,
        "the out-of-bounds value must be a {}, not a {}",
        cx.name(element),
        cx.name(fallback)
    );
    Ok(())
}

fn check_query<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let expect = cx.expect(&TENSOR_OPERAND, inst);
    cx.check(expect.result(INT));
    if expect.operands(0, &[RANKED, INT_CONSTANT])
        && let Some((dimension, rank)) = inst.arg(1).constant_bits().zip(rank(inst.arg_ty(0)))
    {
        require!(dimension < rank, TENSOR_OPERAND, inst, "a tensor of rank {rank} has no dimension {dimension}");
    }
    Ok(())
}
