//! Takes vectors, arrays and structs apart, puts them together, and chooses between them.

use spvdx_model::llvm::{Value, at, op as ir};
use spvdx_model::spirv::{Version, op};
use spvdx_model::{Id, IdMap, InstRef, Module, limits};

use super::Lowering;
use crate::Result;
use crate::hub::Scalar;

/// Where an insertion with constant indices puts its part.
fn insertion_path(inst: InstRef<'_>) -> Option<Vec<u32>> {
    match inst.op() {
        ir::InsertValue => Some(inst.operands_from(at::InsertValue::indices).to_vec()),
        ir::InsertElement => {
            let index = Value(inst.arg(at::InsertElement::index)).int()?;
            (Some(index) < Value(inst).ty().lanes()).then(|| vec![index as u32])
        }
        _ => None,
    }
}

/// The values that are used other than as the start of exactly one insertion.
pub fn used_whole(hub: &Module) -> IdMap<bool> {
    let (mut is_used_whole, mut is_continued) = (hub.id_map::<bool>(), hub.id_map::<bool>());
    for inst in hub.insts().filter(|inst| inst.role().is_executed() && inst.op() != ir::DebugVariable) {
        let is_insertion = insertion_path(inst).is_some();
        inst.for_each_id(|index, id| {
            let is_link = is_insertion && index == 0 && !std::mem::replace(is_continued.entry(id), true);
            *is_used_whole.entry(id) |= !is_link;
        });
    }
    is_used_whole
}

impl Lowering<'_> {
    /// A chain of insertions is emitted at its end; a link in it gives nothing.
    pub(super) fn insert(&mut self, inst: Value<'_>) -> Result<Id> {
        if insertion_path(inst.0).is_none() {
            return self.insert_dynamic(inst);
        }
        if !self.is_used_whole.get(inst.result()) {
            return Ok(Id::NONE);
        }
        let (mut links, mut start) = (Vec::new(), inst);
        while let Some(path) = insertion_path(start.0).filter(|_| self.values.get(start.result()).is_none()) {
            links.push((path, self.value(start.operand(1))?));
            start = start.operand(0);
        }
        let (mut whole, type_id) = (self.value(start)?, self.type_id(inst.ty())?);
        let count = self.out.part_count(type_id).unwrap_or(1) as usize;
        // Building it afresh pays where few parts have to be taken out of the old value.
        let is_built = count <= (2 * links.len()).clamp(4, limits::SPIRV_COMPOSITE_PARTS);
        if is_built && links.iter().all(|(path, _)| path.len() == 1) {
            let mut parts = self.out.parts(whole);
            links.iter().rev().for_each(|(path, part)| parts[path[0] as usize] = *part);
            return Ok(self.out.construct(type_id, &parts));
        }
        for (path, part) in links.into_iter().rev() {
            whole = self.out.emit(op::CompositeInsert, type_id, &[&[part.0, whole.0], &path[..]].concat());
        }
        Ok(whole)
    }

    fn insert_dynamic(&mut self, inst: Value<'_>) -> Result<Id> {
        let (vector, part) = (self.value(inst.operand(0))?, self.value(inst.operand(1))?);
        let (index, type_id) = (self.resized(inst.operand(2), 32, false)?, self.out.type_of(vector));
        if self.out.lanes(type_id) > 1 {
            return Ok(self.out.emit(op::VectorInsertDynamic, type_id, &[vector.0, part.0, index.0]));
        }
        let lanes = (0..).zip(self.out.parts(vector)).map(|(lane, old)| self.if_index_is(index, lane, part, old));
        let lanes: Vec<_> = lanes.collect();
        Ok(self.out.construct(type_id, &lanes))
    }

    pub(super) fn if_index_is(&mut self, index: Id, number: u32, then: Id, otherwise: Id) -> Id {
        let (bool_type, number) = (self.out.scalar_type(Scalar::Bool), self.out.uint(number));
        let is_it = self.out.pure(op::IEqual, bool_type, &[index.0, number.0]);
        self.select(is_it, then, otherwise)
    }

    pub(super) fn extract(&mut self, inst: Value<'_>) -> Result<Id> {
        let whole = self.value(inst.operand(0))?;
        if inst.op() == ir::ExtractValue {
            let path = inst.operands_from(at::ExtractValue::indices);
            return Ok(path.iter().fold(whole, |whole, &index| self.out.extract(whole, index)));
        }
        let (index, type_id) = (inst.operand(at::ExtractElement::index), self.type_id(inst.ty())?);
        if let Some(lane) = index.int() {
            let is_inside = Some(lane) < inst.operand(0).ty().lanes();
            return Ok(if is_inside { self.out.extract(whole, lane as u32) } else { self.out.undef(type_id) });
        }
        let index = self.resized(index, 32, false)?;
        if self.out.lanes(self.out.type_of(whole)) > 1 {
            return Ok(self.out.emit(op::VectorExtractDynamic, type_id, &[whole.0, index.0]));
        }
        let lanes = self.out.parts(whole);
        Ok((1..).zip(&lanes[1..]).fold(lanes[0], |others, (lane, &part)| self.if_index_is(index, lane, part, others)))
    }

    pub(super) fn shuffle(&mut self, inst: Value<'_>) -> Result<Id> {
        let (left, right) = (self.value(inst.operand(0))?, self.value(inst.operand(1))?);
        let (mask, type_id) = (inst.operand(at::ShuffleVector::mask), self.type_id(inst.ty())?);
        let width = inst.operand(0).ty().lanes().unwrap_or(1) as u32;
        // An undefined lane may be any.
        let lane =
            |lane| mask.element_bits(lane as usize).filter(|&source| source < 2 * u64::from(width)).unwrap_or(0) as u32;
        let sources = (0..inst.ty().lanes().unwrap_or(1)).map(lane);
        let is_built = self.out.def(left).op() == op::CompositeConstruct;
        if self.out.lanes(type_id) > 1 && self.out.lanes(self.out.type_of(left)) > 1 && !is_built {
            let operands: Vec<_> = [left.0, right.0].into_iter().chain(sources).collect();
            return Ok(self.out.emit(op::VectorShuffle, type_id, &operands));
        }
        let lanes: Vec<_> =
            sources.map(|lane| self.out.extract(if lane < width { left } else { right }, lane % width)).collect();
        Ok(self.out.construct(type_id, &lanes))
    }

    pub(super) fn select(&mut self, mut condition: Id, if_true: Id, if_false: Id) -> Id {
        let type_id = self.out.type_of(if_true);
        // Before 1.4, each lane needs its own condition, and nothing else has parts.
        if self.version < Version::V1_4 && self.out.part_count(type_id).is_some() {
            let lanes = self.out.lanes(type_id);
            if lanes == 1 {
                let pairs = self.out.parts(if_true).into_iter().zip(self.out.parts(if_false));
                let parts: Vec<_> =
                    pairs.map(|(if_true, if_false)| self.select(condition, if_true, if_false)).collect();
                return self.out.construct(type_id, &parts);
            }
            let conditions = self.out.vector_type(Scalar::Bool, lanes);
            if self.out.type_of(condition) != conditions {
                condition = self.out.construct(conditions, &vec![condition; lanes as usize]);
            }
        }
        self.out.emit(op::Select, type_id, &[condition.0, if_true.0, if_false.0])
    }
}
