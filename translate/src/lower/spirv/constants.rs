//! Values as operands: constants are emitted when they are first used.

use spvdx_model::llvm::{Type, Value, at, bytes_at, op as ir};
use spvdx_model::spirv::{Decoration, op};
use spvdx_model::{Id, Op, Role, limits};

use super::Lowering;
use super::out::with_string;
use super::shapes::{Form, Shape, is_address};
use crate::llvm_ir::layout::{find_part, is_odd_integer};
use crate::{Failure, Result};

/// For an undefined value. The bits beyond an odd integer's width are zero even then, since they can reach defined ones.
pub(super) fn must_be_zero(ty: Type<'_>) -> bool {
    find_part(ty, is_odd_integer).is_some()
}

impl Lowering<'_> {
    pub(super) fn value(&mut self, value: Value<'_>) -> Result<Id> {
        let known = *self.values.get(value.result());
        if known.is_some() {
            return Ok(known);
        }
        let id = match value.role() {
            Role::Constant | Role::Variable | Role::Function if self.description.is_kernel => {
                self.kernel_constant(value)?
            }
            Role::Label | Role::Function => self.out.module.fresh_id(),
            Role::Constant => {
                let shape = self.shape(value.ty())?;
                self.constant(value, &shape)?
            }
            _ if value.op() == ir::MetadataString => {
                self.out.intern(op::String, Id::NONE, &with_string(&[], bytes_at(value.0, at::MetadataString::text).0))
            }
            _ if value.ty().is_pointer() && !is_address(value.ty()) => return self.type_id(value.ty()),
            _ => return Err(Failure::Internal(format!("{:?} is used before it is defined", value.0))),
        };
        *self.values.entry(value.result()) = id;
        Ok(id)
    }

    /// A constant, in a shape with the outline of its type.
    pub(super) fn constant(&mut self, value: Value<'_>, shape: &Shape) -> Result<Id> {
        let part = |index: usize| match &shape.form {
            Form::Sequence { element, .. } => element,
            Form::Struct { members, .. } => &members[index].1,
            _ => shape,
        };
        if let Some(&known) = self.composites.get(&(value.result(), shape.id)) {
            return Ok(known);
        }
        let count = value.ty().length().unwrap_or(0) as usize;
        let parts = match value.op() {
            ir::Undef | ir::Poison if !must_be_zero(value.ty()) => return Ok(self.out.undef(shape.id)),
            ir::Undef | ir::Poison | ir::ConstantNull => return Ok(self.out.null(shape.id)),
            ir::ConstantInt | ir::ConstantFloat => return Ok(self.out.splat(shape.id, value.wide(0))),
            _ if count > limits::SPIRV_COMPOSITE_PARTS => {
                return Err(self.unsupported(format!("huge constants: one instruction cannot hold {count} elements")));
            }
            ir::ConstantData => (0..count).map(|index| self.out.splat(part(index).id, value.wide(index * 2))).collect(),
            ir::ConstantAggregate => {
                let parts = (0..count).map(|index| self.constant(value.operand(index), part(index)));
                parts.collect::<Result<Vec<_>>>()?
            }
            _ => return Err(self.unsupported("addresses in constants: SPIR-V's logical addressing has none")),
        };
        let id = self.out.construct(shape.id, &parts);
        self.composites.insert((value.result(), shape.id), id);
        Ok(id)
    }

    /// A constant's bytes, as an array of unsigned integers.
    pub(super) fn flattened_constant(&mut self, value: Value<'_>, array: &Shape) -> Result<Id> {
        let Form::Sequence { element, length: Some(length), .. } = &array.form else { return self.value(value) };
        if value.is_zero() {
            return Ok(self.out.null(array.id));
        }
        if *length as usize > limits::SPIRV_COMPOSITE_PARTS {
            return Err(self.unsupported(format!("huge constants: one instruction cannot hold {length} elements")));
        }
        let mut bytes = vec![0; array.size as usize];
        self.write_bytes(value, &mut bytes)?;
        let number = |unit: &[u8]| unit.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let parts: Vec<_> =
            bytes.chunks(element.size as usize).map(|unit| self.out.splat(element.id, number(unit))).collect();
        Ok(self.out.construct(array.id, &parts))
    }

    fn write_bytes(&self, value: Value<'_>, bytes: &mut [u8]) -> Result {
        let (ty, layout) = (value.ty(), self.description.data_layout);
        let stride = layout.size(ty.element().unwrap_or(ty)) as usize;
        let write = |bytes: &mut [u8], bits: u64| {
            bytes.iter_mut().zip(bits.to_le_bytes()).take(stride).for_each(|(to, byte)| *to = byte)
        };
        match value.op() {
            _ if stride == 0 => {}
            ir::Undef | ir::Poison | ir::ConstantNull => {}
            ir::ConstantInt | ir::ConstantFloat => write(bytes, value.wide(0)),
            ir::ConstantData => {
                let elements = bytes.chunks_mut(stride).take(value.operand_count() / 2).enumerate();
                elements.for_each(|(index, bytes)| write(bytes, value.wide(index * 2)));
            }
            ir::ConstantAggregate => {
                let offsets = layout.member_offsets(ty);
                for index in 0..value.operand_count() {
                    let offset = offsets.get(index).map_or(index * stride, |&offset| offset as usize);
                    self.write_bytes(value.operand(index), bytes.get_mut(offset..).unwrap_or_default())?;
                }
            }
            _ => return Err(self.unsupported("addresses in constants: SPIR-V's logical addressing has none")),
        }
        Ok(())
    }

    pub(super) fn spec_constant(&mut self, inst: Value<'_>) -> Result<Id> {
        let number = inst.word(at::SpecConstant::id);
        let default = self.value(inst.operand(at::SpecConstant::default))?;
        let opcode = match self.out.def(default).op() {
            op::ConstantTrue => op::SpecConstantTrue,
            op::ConstantFalse => op::SpecConstantFalse,
            op::Constant => op::SpecConstant,
            _ => return Err(self.unsupported("specialisation constants that are not scalars")),
        };
        Ok(self.declared_spec_constant(number, opcode, default))
    }

    pub(super) fn declared_spec_constant(&mut self, number: u32, opcode: Op, default: Id) -> Id {
        if let Some(&known) = self.spec_constants.get(&(number, default)) {
            return known;
        }
        let operands = self.out.def(default).operands().to_vec();
        let id = self.out.global(opcode, self.out.type_of(default), &operands);
        self.out.decorate(id, Decoration::SpecId, &[number]);
        self.out.name(id, self.description.spec_names.get(&number).map_or(&[], |name| name.as_bytes()));
        self.spec_constants.insert((number, default), id);
        id
    }

    /// What is computed from constants alone, as a constant: some operands have to be one.
    pub(super) fn as_constant(&mut self, value: Id, budget: &mut usize) -> Option<Id> {
        let inst = self.out.def(value);
        let (opcode, type_id, mut operands) = (inst.op(), inst.type_id(), inst.operands().to_vec());
        let ids = match opcode {
            _ if inst.role() == Role::Constant => return Some(value),
            op::CompositeExtract => 1,
            op::VectorShuffle | op::CompositeInsert => 2,
            op::CompositeConstruct | op::SConvert | op::SNegate | op::IAdd | op::ISub | op::IMul => operands.len(),
            op::UDiv | op::SDiv | op::UMod => operands.len(),
            _ if (op::LogicalEqual..=op::SLessThanEqual).contains(&opcode) => operands.len(),
            _ if (op::ShiftRightLogical..=op::Not).contains(&opcode) => operands.len(),
            _ => return None,
        };
        *budget = budget.checked_sub(1)?;
        for operand in &mut operands[..ids] {
            *operand = self.as_constant(Id(*operand), budget)?.0;
        }
        Some(match opcode {
            op::CompositeConstruct => self.out.intern(op::SpecConstantComposite, type_id, &operands),
            _ => self.out.intern(op::SpecConstantOp, type_id, &[&[opcode.0], &operands[..]].concat()),
        })
    }
}
