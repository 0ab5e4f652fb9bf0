//! The arithmetic that gives two values. Its `__spirv_*` functions return those through memory for some readers only.

use spvdx_model::llvm::{int_predicate, op as ir};
use spvdx_model::spirv::ext::OpenCl;
use spvdx_model::spirv::{ExtSet, op};
use spvdx_model::{InstRef, Op};

use crate::Result;
use crate::hub::{Hub, Operation, Step};

fn paired(inst: InstRef<'_>) -> Option<Op> {
    let Operation::Core(opcode) = Operation::of(inst)? else { return None };
    matches!(opcode, op::IAddCarry | op::ISubBorrow | op::UMulExtended | op::SMulExtended).then_some(opcode)
}

pub fn expand(hub: Hub) -> Result<Hub> {
    hub.map_if(
        |inst| paired(inst).is_some(),
        |out, inst| {
            let Some(opcode) = paired(inst) else { return Ok(Step::Keep) };
            let [left, right] = [0, 1].map(|index| Operation::argument(inst, index).result());
            let ty = out.type_of(left);
            let parts = if matches!(opcode, op::IAddCarry | op::ISubBorrow) {
                let low = out.binary(if opcode == op::IAddCarry { ir::Add } else { ir::Sub }, left, right);
                let wraps = out.compare(int_predicate::ULT, if opcode == op::IAddCarry { low } else { left }, right);
                [low, out.resize(wraps, ty, false)]
            } else {
                let high = if opcode == op::UMulExtended { OpenCl::u_mul_hi } else { OpenCl::s_mul_hi };
                let high = out.native(Operation::Extended(ExtSet::OpenCl, high), ty, &[left, right]);
                [out.binary(ir::Mul, left, right), high]
            };
            Ok(Step::Replace(out.compose(inst.type_id(), &parts)))
        },
    )
}
