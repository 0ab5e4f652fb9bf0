//! Cooperative matrix loads and stores through a tensor layout.

use super::cooperative_matrices::{COOPERATIVE_MATRIX_OPERAND, KHR_MATRIX, check_shared_pointer};
use super::memory_operands::{self, Direction};
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// A decode function is only for loads, and must have the signature that the load calls.
    ///
    /// It takes a buffer address and two arrays with an element for each dimension of the layout. `DecodeFunc` returns
    /// the matrix's component. `DecodeVectorFunc` comes in addition to it, and returns 2, 4 or 8 components.
    COOPERATIVE_MATRIX_DECODE = "cooperative-matrix-decode" {
        section: "SPV_NV_cooperative_matrix2",
        example: r#"
            OpCapability CooperativeMatrixKHR
            OpCapability VulkanMemoryModel
            OpExtension "SPV_KHR_cooperative_matrix"
            OpCapability TensorAddressingNV
            OpCapability CooperativeMatrixTensorAddressingNV
            OpCapability CooperativeMatrixBlockLoadsNV
            OpExtension "SPV_NV_tensor_addressing"
            OpExtension "SPV_NV_cooperative_matrix2"
            %matrix = OpTypeCooperativeMatrixKHR %float %uint_3 %uint_16 %uint_16 %uint_0
            %layout = OpTypeTensorLayoutNV %uint_2 %uint_0
            %cell = OpVariable %_ptr_Workgroup_float Workgroup
            OpCooperativeMatrixStoreTensorNV %cell %undef_matrix %undef_layout None DecodeFunc %uint_0
        "#,
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[(On::Ops(&[op::CooperativeMatrixLoadTensorNV, op::CooperativeMatrixStoreTensorNV]), check_access)],
    whole_module: &[],
};

fn check_access<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    const MEMORY_MASK: usize = 3;
    let (expect, is_load) = (cx.expect(&COOPERATIVE_MATRIX_OPERAND, inst), inst.result().is_some());
    if !expect.operands(0, &[TYPED_POINTER, KHR_MATRIX, TENSOR_LAYOUT]) {
        return Ok(());
    }
    let matrix = inst.arg_ty(1);
    require!(
        !is_load || inst.ty() == matrix,
        COOPERATIVE_MATRIX_OPERAND,
        inst,
        "the Object is a {}, but the result is a {}",
        cx.name(matrix),
        cx.name(inst.ty())
    );
    cx.check(check_shared_pointer(cx, inst, 0));
    cx.check(memory_operands::check(
        cx,
        inst,
        MEMORY_MASK,
        if is_load { Direction::Read } else { Direction::Write },
        0,
    ));

    let at = memory_operands::end(inst, MEMORY_MASK);
    let mask = TensorAddressingOperands(inst.word(at));
    for (index, bit) in (at + 1..).zip(mask_bits(mask.0).map(TensorAddressingOperands)) {
        if bit == TensorAddressingOperands::TensorView {
            expect.named(index, bit, TENSOR_VIEW)?;
            continue;
        }
        require!(is_load, COOPERATIVE_MATRIX_DECODE, inst, "a store cannot have a {bit}");
        require!(
            mask.has(TensorAddressingOperands::DecodeFunc),
            COOPERATIVE_MATRIX_DECODE,
            inst,
            "{bit} needs DecodeFunc too"
        );
        cx.expect(&COOPERATIVE_MATRIX_DECODE, inst).named(
            index,
            bit,
            want("a function", |def| def.op() == op::Function),
        )?;
        let function = inst.arg(index);
        check_decoder(cx, inst, bit, Type(function.arg(1)))
            .map_err(|finding| finding.related(function, "the function"))?;
    }
    Ok(())
}

fn check_decoder<'m>(cx: &Context<'m>, inst: InstRef<'m>, bit: TensorAddressingOperands, signature: Type<'m>) -> Check {
    let (returned, component) = (signature.part(0), inst.ty().element());
    let (is_right, amount) = if bit == TensorAddressingOperands::DecodeFunc {
        (returned == component, "one")
    } else {
        let has_length = matches!(returned.count(), None | Some(2 | 4 | 8));
        (returned.is_vector() && returned.component() == component && has_length, "a vector of 2, 4 or 8")
    };
    require!(
        is_right,
        COOPERATIVE_MATRIX_DECODE,
        inst,
        "{bit} must return {amount} {}, not a {}",
        cx.name(component),
        cx.name(returned)
    );
    let takes_address = signature.part(1).storage_class() == Some(StorageClass::PhysicalStorageBuffer);
    require!(takes_address, COOPERATIVE_MATRIX_DECODE, inst, "{bit} must take a PhysicalStorageBuffer pointer first");
    let dimensions = inst.arg_ty(2).0.arg(0).constant_bits();
    let is_coordinate = |ty: Type| ty.op() == op::TypeArray && may_equal(ty.count(), dimensions);
    require!(
        is_coordinate(signature.part(2)) && is_coordinate(signature.part(3)),
        COOPERATIVE_MATRIX_DECODE,
        inst,
        "after its pointer, {bit} must take two arrays with an element for each dimension of the layout"
    );
    Ok(())
}
