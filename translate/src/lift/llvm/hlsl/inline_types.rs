//! The types that `vk::SpirvType` and `vk::SpirvOpaqueType` spell out as SPIR-V instructions.

use spvdx_model::llvm::{Type, op};
use spvdx_model::spirv::{Class, op as spv, opcode_info};
use spvdx_model::{Id, Op};

use crate::Result;
use crate::hub::Operation;
use crate::lift::llvm::Lifter;

impl Lifter<'_> {
    /// Its integers are the opcode, the size and the alignment, and its types are the operands.
    pub(super) fn inline_type(&mut self, ty: Type<'_>) -> Result<Option<Id>> {
        let (Some(b"spirv.Type"), Some(&opcode)) = (ty.target_name(), ty.target_integers().first()) else {
            return Ok(None);
        };
        let operands = ty.target_types().map(|operand| self.inline_operand(operand)).collect::<Result<Vec<_>>>()?;
        let lifted = self.declared_by(Op(opcode), &operands);
        lifted.map(Some).ok_or_else(|| self.unsupported(format!("inline SPIR-V type: {}", Op(opcode))))
    }

    fn inline_operand(&mut self, operand: Type<'_>) -> Result<Id> {
        match (operand.target_name(), operand.target_types().next(), operand.target_integers()) {
            (Some(b"spirv.Literal"), None, &[word]) => Ok(self.out.literal(word)),
            (Some(b"spirv.IntegralConstant"), Some(ty), &[low, ref high @ ..]) if ty.is_int() => {
                let high = high.first().map_or(0, |&word| u64::from(word) << 32);
                self.ty(ty).map(|ty| self.out.number(ty, high | u64::from(low)))
            }
            _ => self.ty(operand),
        }
    }

    /// LLVM's own type, where it has one. A handle has no binding here, so it is no such type.
    fn declared_by(&mut self, opcode: Op, operands: &[Id]) -> Option<Id> {
        let number = |index: usize| {
            let value = self.out.value(*operands.get(index)?);
            Operation::literal(value).or_else(|| value.int()?.try_into().ok()).filter(|&number| number > 0)
        };
        let element = operands.first().map(|&id| self.out.ty(id));
        let is_scalar = element.is_some_and(|element| element.bits().is_some());
        let is_type = element.is_some_and(|it| it.role() == spvdx_model::Role::Type && it.op() != op::TypeVoid);
        Some(match (opcode, number(0), number(1)) {
            (spv::TypeBool, ..) => self.out.bool_type(),
            (spv::TypeInt, Some(bits @ (8 | 16 | 32 | 64)), _) => self.out.int_type(bits),
            (spv::TypeFloat, Some(bits @ (16 | 32 | 64)), _) if operands.len() == 1 => self.out.float_type(bits),
            (spv::TypeVector, _, Some(lanes @ 2..=4)) if is_scalar => self.out.vector_type(operands[0], lanes),
            (spv::TypeArray | spv::TypeMatrix, _, Some(length)) if is_type => {
                self.out.array_type(operands[0], length.into())
            }
            _ if opcode > spv::TypeForwardPointer && opcode_info(opcode)?.class == Class::TypeDeclaration => {
                self.out.native_type(opcode, operands)
            }
            _ => return None,
        })
    }
}
