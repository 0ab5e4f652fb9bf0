//! Puts vectors, arrays and structs together and takes them apart.

use spvdx_model::llvm::{at, op as ir};
use spvdx_model::spirv::op;
use spvdx_model::{Id, InstRef};

use super::Lifter;
use super::code::Code;
use super::types::continued_operands;
use crate::{Failure, Result};

/// In `OpVectorShuffle`, a component that may be anything.
const UNDEFINED_LANE: u32 = u32::MAX;

impl<'m> Lifter<'m> {
    /// None for an instruction that stays SPIR-V's.
    pub(super) fn composite(&mut self, code: Code<'m>, type_id: Id) -> Result<Option<Id>> {
        let first = self.value(code.arg(0))?;
        let first_type = self.type_id(code.arg(0).ty())?;
        Ok(Some(match code.op {
            op::CompositeExtract => code.words[1..].iter().fold(first, |whole, &index| self.part(whole, index)),
            op::CompositeInsert => {
                let whole = self.value(code.arg(1))?;
                self.with_new_part(whole, first, &code.words[2..])
            }
            op::CompositeConstructReplicateEXT => {
                let parts = vec![first; self.copies_in(code.inst, type_id)?];
                self.construct(type_id, &parts)
            }
            op::CopyLogical => self.retyped(code.inst, first, type_id)?,
            _ if self.is_native(first_type) => return Ok(None),
            op::Transpose => self.transpose(first, type_id),
            op::VectorExtractDynamic | op::VectorInsertDynamic => {
                let operands: Vec<_> = self.values(code.args_from(0))?.into_iter().map(|id| id.0).collect();
                let op = if code.op == op::VectorExtractDynamic { ir::ExtractElement } else { ir::InsertElement };
                self.out.emit(op, type_id, &operands)
            }
            op::VectorShuffle => {
                let second = self.value(code.arg(1))?;
                self.shuffle([first, second], &code.words[2..], type_id)
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn composite_construct(&mut self, inst: InstRef<'m>, type_id: Id) -> Result<Id> {
        let mut parts = self.values(continued_operands(inst))?;
        if self.out.ty(type_id).is_vector() {
            parts = parts.into_iter().flat_map(|part| self.lanes_of(part)).collect();
        }
        self.check_part_count(inst, type_id, parts.len())?;
        Ok(self.construct(type_id, &parts))
    }

    /// A specialisation constant may give an array another length than its parts were listed for.
    pub(super) fn check_part_count(&self, inst: InstRef<'_>, type_id: Id, parts: usize) -> Result {
        match self.out.ty(type_id).length().filter(|&length| length != parts as u64) {
            Some(length) => {
                let fault = format!("{parts} parts are given for a composite of {length}");
                Err(Failure::unsupported(
                    inst,
                    format!("specialisation constants at values that are not valid: {fault}"),
                ))
            }
            None => Ok(()),
        }
    }

    fn lanes_of(&mut self, part: Id) -> Vec<Id> {
        if self.out.type_view(part).is_vector() { self.out.lanes(part) } else { vec![part] }
    }

    pub(super) fn construct(&mut self, type_id: Id, parts: &[Id]) -> Id {
        if self.is_native(type_id) {
            self.out.native(op::CompositeConstruct, type_id, parts)
        } else if parts.is_empty() {
            self.out.zero(type_id)
        } else {
            self.out.compose(type_id, parts)
        }
    }

    fn part(&mut self, whole: Id, index: u32) -> Id {
        let ty = self.out.type_view(whole);
        // An array whose length was a specialisation constant may have become too short.
        if let Some(element) = ty.element().filter(|_| ty.length() <= Some(index.into())).map(|it| it.result()) {
            return self.out.undef(element);
        }
        if ty.op() != ir::TypeNative {
            return self.out.extract(whole, index);
        }
        let (component, index) = (ty.id(at::TypeNative::operands), self.out.literal(index));
        self.out.native(op::CompositeExtract, component, &[whole, index])
    }

    fn with_new_part(&mut self, whole: Id, part: Id, path: &[u32]) -> Id {
        let mut wholes = vec![whole];
        for &index in &path[..path.len().saturating_sub(1)] {
            wholes.push(self.part(wholes[wholes.len() - 1], index));
        }
        wholes.into_iter().zip(path).rev().fold(part, |part, (whole, &index)| {
            let type_id = self.out.type_of(whole);
            if let Some(length) = self.out.ty(type_id).length() {
                return if u64::from(index) < length { self.out.insert(whole, part, index) } else { whole };
            }
            let index = self.out.literal(index);
            self.out.native(op::CompositeInsert, type_id, &[part, whole, index])
        })
    }

    /// A value as another array or struct with the same leaves.
    fn retyped(&mut self, inst: InstRef<'_>, value: Id, to: Id) -> Result<Id> {
        let Some(length) = self.out.ty(to).length().filter(|_| self.out.type_of(value) != to) else { return Ok(value) };
        let parts = (0..self.part_count(inst, length)?).map(|index| {
            let part_type = self.out.ty(to).member(index.into()).map_or(Id::NONE, |ty| ty.result());
            let part = self.out.extract(value, index);
            self.retyped(inst, part, part_type)
        });
        parts.collect::<Result<Vec<_>>>().map(|parts| self.construct(to, &parts))
    }

    fn shuffle(&mut self, vectors: [Id; 2], lanes: &[u32], type_id: Id) -> Id {
        if self.out.type_of(vectors[0]) == self.out.type_of(vectors[1]) {
            let int = self.out.int_type(32);
            let mask_lane = |&lane| if lane == UNDEFINED_LANE { self.out.undef(int) } else { self.out.u32(lane) };
            let mask: Vec<_> = lanes.iter().map(mask_lane).collect();
            let mask_type = self.out.vector_type(int, mask.len() as u32);
            let mask = self.out.aggregate(mask_type, &mask);
            return self.out.emit(ir::ShuffleVector, type_id, &[vectors[0].0, vectors[1].0, mask.0]);
        }
        let first_lanes = self.out.type_view(vectors[0]).lanes().unwrap_or(0) as u32;
        let scalar = self.out.ty(type_id).scalar().result();
        let component = |&lane: &u32| match lane.checked_sub(first_lanes) {
            _ if lane == UNDEFINED_LANE => self.out.undef(scalar),
            Some(lane) => self.out.extract(vectors[1], lane),
            None => self.out.extract(vectors[0], lane),
        };
        let components: Vec<_> = lanes.iter().map(component).collect();
        self.out.compose(type_id, &components)
    }
}
