//! The cooperative vector instructions that reach memory.

use super::cooperative_matrices::check_shared_pointer;
use super::memory_operands::{self, Direction};
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// A cooperative vector instruction must have operands of the right types.
    ///
    /// Its pointers point to arrays of numbers, and its offsets are integers of 32 or 64 bits. In a matrix product, the
    /// interpretations, sizes, layout and Transpose are constants.
    COOPERATIVE_VECTOR_OPERAND = "cooperative-vector-operand" {
        section: "SPV_NV_cooperative_vector",
        example: r#"
            OpCapability CooperativeVectorNV
            OpExtension "SPV_NV_cooperative_vector"
            %vector = OpTypeVectorIdEXT %float %uint_8
            %cell = OpVariable %_ptr_Workgroup_float Workgroup
            %loaded = OpCooperativeVectorLoadNV %vector %cell %uint_0
        "#,
    }

    /// The vectors of a cooperative product must fit together.
    ///
    /// The result has M components, and the input has K unless it is packed. An outer product takes two vectors of one
    /// component type.
    COOPERATIVE_VECTOR_SHAPE = "cooperative-vector-shape" {
        section: "SPV_NV_cooperative_vector",
        example: r#"
            OpCapability CooperativeVectorNV
            OpExtension "SPV_NV_cooperative_vector"
            %vector = OpTypeVectorIdEXT %float %uint_8
            %floats = OpTypeArray %float %uint_64
            %weights = OpVariable %_ptr_Workgroup_floats Workgroup
            %out = OpCooperativeVectorMatrixMulNV %vector %null_vector %uint_1 %weights %uint_0 %uint_1 %uint_4 %uint_8 %uint_2 %false
        "#,
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[(On::Where(|info| signature(info.op).is_some()), check_instruction)],
    whole_module: &[],
};

const VECTOR: Want = want("a cooperative vector", |value| value.ty().op() == op::TypeVectorIdEXT);
const PRODUCT: Want = want("a cooperative vector of 32-bit integers, or of 16-bit or 32-bit floats", |value| {
    let component = value.ty().component();
    value.ty().op() == op::TypeVectorIdEXT && (component.width() == 32 || component.is_float_of(16))
});
const ARRAY: Want = want("a pointer to an array of scalars or vectors of numbers", |value| {
    let array = value.ty().pointee();
    array.is_array() && array.element().component().is_number()
});
const OFFSET: Want = INT32_OR_64;
const FIXED: Want = INT32_CONSTANT;

/// The result, the operands, and which of those are pointers.
fn signature(op: Op) -> Option<(Want, &'static [Want], &'static [usize])> {
    Some(match op {
        op::CooperativeVectorLoadNV => (VECTOR, &[ARRAY, OFFSET], &[0]),
        op::CooperativeVectorStoreNV | op::CooperativeVectorReduceSumAccumulateNV => {
            (ANYTHING, &[ARRAY, OFFSET, VECTOR], &[0])
        }
        op::CooperativeVectorOuterProductAccumulateNV => {
            (ANYTHING, &[ARRAY, OFFSET, VECTOR, VECTOR, INT32, INT32, INT32], &[0])
        }
        op::CooperativeVectorMatrixMulNV => {
            (PRODUCT, &[ANYTHING, FIXED, ARRAY, OFFSET, FIXED, FIXED, FIXED, FIXED, BOOL_CONSTANT], &[2])
        }
        op::CooperativeVectorMatrixMulAddNV => (
            PRODUCT,
            &[ANYTHING, FIXED, ARRAY, OFFSET, FIXED, ARRAY, OFFSET, FIXED, FIXED, FIXED, FIXED, BOOL_CONSTANT],
            &[2, 5],
        ),
        _ => return None,
    })
}

fn check_instruction<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let Some((result, operands, pointers)) = signature(inst.op()) else { return Ok(()) };
    let expect = cx.expect(&COOPERATIVE_VECTOR_OPERAND, inst);
    if !(cx.check(expect.result(result)) & expect.operands(0, operands)) {
        return Ok(());
    }
    pointers.iter().try_for_each(|&index| check_shared_pointer(cx, inst, index))?;
    let mask = operands.len();
    match inst.op() {
        op::CooperativeVectorLoadNV if inst.get(mask).is_some() => {
            memory_operands::check(cx, inst, mask, Direction::Read, 0)
        }
        op::CooperativeVectorStoreNV if inst.get(mask).is_some() => {
            memory_operands::check(cx, inst, mask, Direction::Write, 0)
        }
        op::CooperativeVectorMatrixMulNV => check_product(inst, 5),
        op::CooperativeVectorMatrixMulAddNV => check_product(inst, 8),
        op::CooperativeVectorOuterProductAccumulateNV => {
            let (a, b) = (inst.arg_ty(2).component(), inst.arg_ty(3).component());
            require!(
                a == b,
                COOPERATIVE_VECTOR_SHAPE,
                inst,
                "A has {} components, but B has {}",
                cx.name(a),
                cx.name(b)
            );
            Ok(())
        }
        _ => Ok(()),
    }
}

/// `m` is the operand M, which K follows.
fn check_product(inst: InstRef<'_>, m: usize) -> Check {
    let is_packed = |bits| {
        matches!(ComponentType(bits as u32), ComponentType::SignedInt8PackedNV | ComponentType::UnsignedInt8PackedNV)
    };
    let input = inst.arg_ty(0).count().filter(|_| inst.arg(1).constant_bits().is_some_and(|bits| !is_packed(bits)));
    for (what, count, name, index) in [("result", inst.ty().count(), "M", m), ("input", input, "K", m + 1)] {
        if let Some((count, size)) = count.zip(inst.arg(index).constant_bits()) {
            require!(
                count == size,
                COOPERATIVE_VECTOR_SHAPE,
                inst,
                "the {what} has {count} components, but {name} is {size}"
            );
        }
    }
    Ok(())
}
