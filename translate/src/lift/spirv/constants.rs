//! Values as operands: constants, and the code that computes what depends on a specialisation constant.

use spvdx_model::llvm::{at, op as ir, push_bytes};
use spvdx_model::spirv::{Decoration, Type, op};
use spvdx_model::{Id, InstRef, Role, limits, unpack_string};

use super::Lifter;
use super::code::Code;
use super::types::continued_operands;
use crate::hub::Marks;
use crate::{Failure, Result};

impl<'m> Lifter<'m> {
    /// It may add instructions to the open block.
    pub(super) fn value(&mut self, inst: InstRef<'m>) -> Result<Id> {
        let known = *self.ids.get(inst.result());
        if known.is_some() {
            return Ok(known);
        }
        if self.pointers.contains_key(&inst.result()) {
            return self.pointer_value(inst);
        }
        if let Some(&known) = self.computed.get(&inst.result()) {
            return Ok(known);
        }
        let marks = std::mem::replace(&mut self.out.marks, Marks::NONE);
        let id = self.nested(inst, limits::CONSTANT_NESTING, |this| this.module_scope_value(inst))?;
        self.out.marks = marks;
        if self.out.value(id).role() == Role::Constant {
            *self.ids.entry(inst.result()) = id;
        } else {
            self.computed.insert(inst.result(), id);
        }
        Ok(id)
    }

    pub(super) fn values(&mut self, insts: impl IntoIterator<Item = InstRef<'m>>) -> Result<Vec<Id>> {
        insts.into_iter().map(|inst| self.value(inst)).collect()
    }

    fn module_scope_value(&mut self, inst: InstRef<'m>) -> Result<Id> {
        match inst.op() {
            op::String | op::ConstantStringAMDX | op::SpecConstantStringAMDX => {
                return Ok(self.out.metadata_string(&unpack_string(inst.operands()).collect::<Vec<_>>()));
            }
            op::AsmINTEL => return self.inline_assembly(inst),
            _ if inst.role() == Role::Constant || matches!(inst.op(), op::Undef | op::PoisonKHR) => {}
            other => return Err(Failure::unsupported(inst, format!("values outside functions: {other}"))),
        }
        let type_id = self.type_id(inst.ty())?;
        if let Some(constant) = self.simple_constant(inst, type_id)? {
            let id = self.open_spec_id(inst);
            return Ok(id.map_or(constant, |id| self.out.emit(ir::SpecConstant, type_id, &[id, constant.0])));
        }
        match (self.constant_parts(inst, type_id)?, inst.op()) {
            (Some(parts), _) => self.values(parts).map(|parts| self.construct(type_id, &parts)),
            (None, op::SpecConstantOp) => {
                let id = self.lift_code(Code::of(inst), type_id)?;
                if self.is_adjusted(inst.result()) && self.out.value(id).op() == ir::Native {
                    self.describe_result(inst.result(), id)?;
                }
                Ok(id)
            }
            (None, op::SpecConstant | op::SpecConstantDataKHR) if self.has(inst.result(), Decoration::SpecId) => {
                Err(Failure::unsupported(inst, "specialisation constants of types that LLVM lacks"))
            }
            (None, _) => self.native(Code::of(inst), type_id),
        }
    }

    /// One that holds no other, if LLVM has it. For a specialisation constant, its value as things stand.
    pub(super) fn simple_constant(&mut self, inst: InstRef<'m>, type_id: Id) -> Result<Option<Id>> {
        if let Some(&given) = self.fixed.given.get(&inst.result()) {
            return Ok(Some(given));
        }
        Ok(Some(match inst.op() {
            op::Undef | op::PoisonKHR => self.out.undef(type_id),
            op::ConstantNull | op::ConstantFalse | op::SpecConstantFalse => self.out.zero(type_id),
            op::ConstantTrue | op::SpecConstantTrue => self.out.number(type_id, 1),
            op::Constant | op::SpecConstant if !self.is_native(type_id) => self.number(type_id, inst.operands()),
            op::ConstantFunctionPointerINTEL => *self.ids.get(inst.id(0)),
            op::ConstantDataKHR => self.packed_data(inst, type_id)?,
            _ => return Ok(None),
        }))
    }

    /// An integer or a float of any width, from its words.
    pub(super) fn number(&mut self, type_id: Id, words: &[u32]) -> Id {
        let bits = self.out.ty(type_id).bits().unwrap_or(0);
        let word = |index: u32| {
            let unused = ((index + 1) * u32::BITS).saturating_sub(bits);
            words.get(index as usize).map_or(0, |word| word & u32::MAX.checked_shr(unused).unwrap_or(0))
        };
        if bits <= u64::BITS {
            return self.out.number(type_id, u64::from(word(0)) | u64::from(word(1)) << u32::BITS);
        }
        let words: Vec<_> = (0..words.len().next_multiple_of(2) as u32).map(word).collect();
        self.out.intern(ir::ConstantInt, type_id, &words)
    }

    fn packed_data(&mut self, inst: InstRef<'m>, type_id: Id) -> Result<Id> {
        let bytes: Vec<_> = inst.operands().iter().flat_map(|word| word.to_le_bytes()).collect();
        let (element, length) = (inst.ty().element(), self.length(inst.ty())?);
        let (element_type, size) = (self.type_id(element)?, (element.width() as usize / 8).max(1));
        let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let parts = bytes.chunks(size).take(length as usize).map(|it| self.out.number(element_type, bits(it)));
        let parts: Vec<_> = parts.collect();
        Ok(self.out.aggregate(type_id, &parts))
    }

    /// The parts of a composite constant.
    pub(super) fn constant_parts(&mut self, inst: InstRef<'m>, type_id: Id) -> Result<Option<Vec<InstRef<'m>>>> {
        Ok(match inst.op() {
            op::ConstantComposite | op::SpecConstantComposite => {
                let parts = continued_operands(inst);
                self.check_part_count(inst, type_id, parts.len())?;
                Some(parts)
            }
            op::ConstantCompositeReplicateEXT | op::SpecConstantCompositeReplicateEXT => {
                Some(vec![inst.arg(0); self.copies_in(inst, type_id)?])
            }
            _ => None,
        })
    }

    /// How often a replicated part is given. A cooperative matrix is made from one.
    pub(super) fn copies_in(&mut self, inst: InstRef<'m>, type_id: Id) -> Result<usize> {
        let count = match self.out.ty(type_id).length() {
            Some(length) => length,
            None => self.length(inst.ty())?.max(1),
        };
        self.part_count(inst, count).map(|count| count as usize)
    }

    fn inline_assembly(&mut self, inst: InstRef<'m>) -> Result<Id> {
        const TEXT: usize = 2;
        let mut operands = vec![0; at::InlineAsm::text];
        operands[at::InlineAsm::side_effects] = self.has(inst.result(), Decoration::SideEffectsINTEL).into();
        for start in [TEXT, inst.after_string(TEXT)] {
            push_bytes(&unpack_string(inst.operands_from(start)).collect::<Vec<_>>(), &mut operands);
        }
        let pointer = self.out.pointer_in(crate::hub::space::FUNCTION);
        operands.push(self.type_id(Type(inst.arg(0)))?.0);
        Ok(self.out.intern(ir::InlineAsm, pointer, &operands))
    }
}
