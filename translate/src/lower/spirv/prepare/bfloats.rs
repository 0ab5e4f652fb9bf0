//! Computes with `bfloat` in `float`, since Vulkan only converts and moves it.
//!
//! A `float` has over twice the digits, so rounding a sum, a product or a quotient twice gives what rounding once does.

use spvdx_model::llvm::{Class, Type, Value, op};
use spvdx_model::spirv::{self, ExtSet};

use crate::Result;
use crate::hub::{Hub, Operation, Step};

fn is_bfloat(ty: Type<'_>) -> bool {
    ty.scalar().op() == op::TypeBFloat
}

fn computes_with_bfloats(inst: Value<'_>) -> bool {
    match Operation::of(*inst) {
        Some(Operation::Extended(ExtSet::Glsl, _) | Operation::Core(spirv::op::IsNan | spirv::op::IsInf)) => {
            is_bfloat(Operation::argument(*inst, 0).ty()) && !inst.ty().is_struct()
        }
        Some(_) => false,
        None => {
            (Class::of(inst.op()) == Class::FloatBinary || matches!(inst.op(), op::FNeg | op::FCmp))
                && is_bfloat(inst.operand(0).ty())
        }
    }
}

pub fn widen(hub: Hub) -> Result<Hub> {
    if hub.module.insts().take_while(|inst| inst.op() != op::Function).all(|inst| inst.op() != op::TypeBFloat) {
        return Ok(hub);
    }
    hub.map(|out, inst| {
        if !computes_with_bfloats(Value(inst)) {
            return Ok(Step::Keep);
        }
        let (float, mut operands) = (out.float_type(32), inst.operands().to_vec());
        inst.for_each_id(|position, id| {
            if is_bfloat(out.type_view(id)) {
                let wide = out.shaped_like(out.type_of(id), float);
                operands[position] = out.cast(op::FPExt, id, wide).0;
            }
        });
        let type_id = if is_bfloat(Value(inst).ty()) { out.shaped_like(inst.type_id(), float) } else { inst.type_id() };
        let result = out.emit(inst.op(), type_id, &operands);
        Ok(Step::Replace(out.cast(op::FPTrunc, result, inst.type_id())))
    })
}
