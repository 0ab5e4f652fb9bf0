//! Debug records. Bitcode has them after the instruction that they stand before.

use std::ops::Range;

use spvdx_model::llvm::bitcode::codes::function;
use spvdx_model::llvm::{Metadata, at, op};
use spvdx_model::{Id, Op};

use super::reader::Reader;
use super::record::{Read, Record};

/// The latest instruction and its bundles, which wait for any records.
#[derive(Default)]
pub(super) struct Held {
    /// The opcode, the type, the result, the operands and the offset of each.
    instructions: Vec<(Op, Id, Id, Range<usize>, u32)>,
    words: Vec<u32>,
}

impl Held {
    pub fn push(&mut self, record: &Record<'_>, op: Op, type_id: Id, id: Id, words: &[u32]) {
        self.instructions.push((op, type_id, id, self.words.len()..self.words.len() + words.len(), record.offset));
        self.words.extend_from_slice(words);
    }

    /// Whether it has more than bundles.
    #[inline]
    pub fn is_complete(&self) -> bool {
        self.instructions.last().is_some_and(|last| last.0 != op::OperandBundle)
    }
}

impl Reader<'_> {
    pub(super) fn release_held(&mut self) {
        let held = &mut self.body.held;
        for (op, type_id, id, words, offset) in held.instructions.drain(..) {
            self.module.push(op, type_id, id, &held.words[words], offset);
        }
        held.words.clear();
    }

    pub(super) fn read_debug_record(&mut self, record: &mut Record<'_>) -> Read<()> {
        if !self.body.held.is_complete() {
            return Err(record.error("a debug record does not follow an instruction"));
        }
        let place = self.take_node(record)?;
        let op = self.debug_record_operands(record)?;
        let (id, place) = (self.next_void_id(), Metadata(self.module.def(place)));
        let location = place.as_location().ok_or_else(|| record.error("a debug record's location is no DILocation"))?;
        self.tables.set_location(id, location);
        self.tables.set_location_hints(id, place.location_hints());
        self.define(record, op, Id::NONE, id);
        Ok(())
    }

    fn debug_record_operands(&mut self, record: &mut Record<'_>) -> Read<Op> {
        let described = self.take_node(record)?;
        if record.code == function::DEBUG_LABEL {
            self.words.push(described.0);
            return Ok(op::DebugLabel);
        }
        let expression = self.take_node(record)?;
        let value = match record.code {
            function::DEBUG_SIMPLE_VALUE => self.take_typed(record)?.0,
            _ => self.take_unwrapped(record)?,
        };
        self.words.extend([value.0, described.0, expression.0]);
        if record.code != function::DEBUG_ASSIGN {
            self.words.push((record.code == function::DEBUG_DECLARE).into());
            return Ok(op::DebugVariable);
        }
        let (assignment, expression) = (self.take_node(record)?, self.take_node(record)?);
        self.words.extend([assignment.0, self.take_unwrapped(record)?.0, expression.0]);
        Ok(op::DebugAssign)
    }

    fn take_node(&self, record: &mut Record<'_>) -> Read<Id> {
        record.next().and_then(|number| self.node(record, number))
    }

    /// Takes metadata, and gives the value in it if it wraps one.
    pub(super) fn take_unwrapped(&self, record: &mut Record<'_>) -> Read<Id> {
        let node = self.take_node(record)?;
        let wrapper = self.module.def(node);
        Ok(if wrapper.op() == op::MetadataValue { wrapper.id(at::MetadataValue::value) } else { node })
    }
}
