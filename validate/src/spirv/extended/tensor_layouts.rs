//! NVIDIA's tensor layouts and views.

use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// A tensor layout or view type has from 1 to 5 dimensions.
    ///
    /// A layout also has a known clamp mode. A view has a Boolean, and then a permutation of its dimensions.
    TENSOR_LAYOUT_TYPE = "tensor-layout-type" {
        section: "SPV_NV_tensor_addressing",
        example: r#"
            OpCapability TensorAddressingNV
            OpExtension "SPV_NV_tensor_addressing"
            %layout = OpTypeTensorLayoutNV %uint_6 %uint_0
        "#,
    }

    /// An instruction that changes a tensor layout or view gives the type that it takes.
    ///
    /// Its values are 32-bit integers: one for each dimension, and two for each in a slice.
    TENSOR_LAYOUT_OPERAND = "tensor-layout-operand" {
        section: "SPV_NV_tensor_addressing",
        example: r#"
            OpCapability TensorAddressingNV
            OpExtension "SPV_NV_tensor_addressing"
            %layout = OpTypeTensorLayoutNV %uint_2 %uint_0
            %sized = OpTensorLayoutSetDimensionNV %layout %undef_layout %uint_8
        "#,
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::TypeTensorLayoutNV, op::TypeTensorViewNV]), |cx, inst| {
            check_type(cx, inst).map_err(Finding::poisons)
        }),
        (On::Where(|info| signature(info.op).is_some()), check_instruction),
    ],
    whole_module: &[],
};

const MOST_DIMENSIONS: u64 = 5;

fn check_type<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let (expect, is_view) = (cx.expect(&TENSOR_LAYOUT_TYPE, inst), inst.op() == op::TypeTensorViewNV);
    (0..inst.operand_count())
        .try_for_each(|index| expect.operand(index, if is_view && index == 1 { BOOL } else { INT32 }))?;
    let dimensions = inst.arg(0).constant_bits();
    if let Some(count) = dimensions {
        require!(
            (1..=MOST_DIMENSIONS).contains(&count),
            TENSOR_LAYOUT_TYPE,
            inst,
            "Dim is from 1 to {MOST_DIMENSIONS}, not {count}"
        );
    }
    if is_view {
        return check_permutation(inst, dimensions);
    }
    let mode = inst.arg(1).constant_bits().unwrap_or(0) as u32;
    require!(
        TensorClampMode::KIND.enumerant(mode).is_some(),
        TENSOR_LAYOUT_TYPE,
        inst,
        "{mode} is not a TensorClampMode"
    );
    Ok(())
}

fn check_permutation(inst: InstRef<'_>, dimensions: Option<u64>) -> Check {
    let count = inst.operand_count() as u64 - 2;
    let expected = dimensions.unwrap_or(count);
    require!(
        count == expected,
        TENSOR_LAYOUT_TYPE,
        inst,
        "the permutation has {count} values for {expected} dimensions"
    );
    let mut values: Vec<_> = (2..inst.operand_count()).filter_map(|index| inst.arg(index).constant_bits()).collect();
    values.sort_unstable();
    let is_permutation = values.is_sorted_by(|a, b| a < b) && values.last().is_none_or(|&last| last < count);
    require!(is_permutation, TENSOR_LAYOUT_TYPE, inst, "the permutation must name each of the {count} dimensions once");
    Ok(())
}

/// The result, and how many values there are for each dimension. The grammar fixes the count of the others.
fn signature(op: Op) -> Option<(Want, Option<u64>)> {
    Some(match op {
        op::CreateTensorLayoutNV | op::TensorLayoutSetClampValueNV => (TENSOR_LAYOUT, None),
        op::TensorLayoutSetDimensionNV | op::TensorLayoutSetStrideNV | op::TensorLayoutSetBlockSizeNV => {
            (TENSOR_LAYOUT, Some(1))
        }
        op::TensorLayoutSliceNV => (TENSOR_LAYOUT, Some(2)),
        op::CreateTensorViewNV | op::TensorViewSetClipNV => (TENSOR_VIEW, None),
        op::TensorViewSetDimensionNV | op::TensorViewSetStrideNV => (TENSOR_VIEW, Some(1)),
        _ => return None,
    })
}

fn check_instruction<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let Some((result, per_dimension)) = signature(inst.op()) else { return Ok(()) };
    let (expect, ty) = (cx.expect(&TENSOR_LAYOUT_OPERAND, inst), inst.ty());
    expect.result(result)?;
    let is_same = inst.get(0).is_none() || inst.arg_ty(0) == ty;
    require!(is_same, TENSOR_LAYOUT_OPERAND, inst, "the result is a {}, but {}", cx.name(ty), cx.describe(inst.arg(0)));
    if let Some((each, dimensions)) = per_dimension.zip(ty.0.arg(0).constant_bits()) {
        let (count, needed) = (inst.operand_count() as u64 - 1, each * dimensions);
        require!(
            count == needed,
            TENSOR_LAYOUT_OPERAND,
            inst,
            "{dimensions} dimensions take {needed} values, not {count}"
        );
    }
    (1..inst.operand_count()).try_for_each(|index| expect.operand(index, INT32))
}
