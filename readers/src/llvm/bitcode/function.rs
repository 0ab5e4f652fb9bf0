//! Function blocks: parameters, labels, debug locations, and the ids of instructions.

use spvdx_model::llvm::bitcode::codes::{block, function};
use spvdx_model::llvm::{DebugLocation, LocationHints, at, op};
use spvdx_model::{Id, Malformed, Role, limits};

use super::debug_records::Held;
use super::reader::{Reader, Run};
use super::record::{Read, Record};

/// A function's own record, which comes long before its body.
pub(super) struct Prototype {
    pub id: Id,
    pub type_id: Id,
    pub words: [u32; at::Function::personality + 1],
    pub has_body: bool,
    pub offset: u32,
}

/// The function being read.
#[derive(Default)]
pub(super) struct Body {
    pub function: Id,
    pub labels: Run,
    /// How many blocks have begun.
    begun: u32,
    is_in_block: bool,
    pub instructions: Vec<Id>,
    /// Instructions without a value take their ids from the top of the function's run, and this is the last taken.
    void_id: u32,
    location: Option<DebugLocation>,
    hints: LocationHints,
    pub held: Held,
    /// How many instructions there were when a location was last given.
    located: usize,
    /// Whether the last location had no scope.
    lost_location: bool,
    pub has_attachments: bool,
    /// Whether a record has become two values, so that the writer would number the others otherwise.
    pub is_renumbered: bool,
}

impl Reader<'_> {
    /// Adds every function in the order of the prototypes, which the bodies are in too.
    pub(super) fn read_functions(&mut self, module_block: usize, bodies: &[usize]) -> Read<()> {
        let prototypes = std::mem::take(&mut self.prototypes);
        let defined = prototypes.iter().filter(|prototype| prototype.has_body).count();
        if defined != bodies.len() {
            let message = format!("the module defines {defined} functions and has bodies for {}", bodies.len());
            return Err(self.error_at(module_block, message));
        }
        let mut bodies = bodies.iter().copied();
        for prototype in &prototypes {
            self.read_function(prototype, prototype.has_body.then(|| bodies.next()).flatten())?;
        }
        self.resolve_block_addresses()
    }

    fn read_function(&mut self, prototype: &Prototype, body: Option<usize>) -> Read<()> {
        let signature = Id(prototype.words[at::Function::value_type]);
        let parameters = self.ty(signature).parameters().len();
        self.parameter_count += parameters;
        if self.parameter_count > self.stream.operands.len().saturating_mul(limits::BITCODE_EXPANSION) {
            let message = "the functions have too many parameters for the size of the bitcode";
            return Err(Box::new(Malformed::new(prototype.offset as usize, message)));
        }
        let (constants, metadata) = body.map_or((0, 0), |block| self.count_numbered(block));
        let is_instruction =
            |code| !matches!(code, function::BLOCK_COUNT | function::LOCATION | function::SAME_LOCATION);
        let instructions = body.map_or(0, |block| self.count_records(block, is_instruction));
        self.values.local = self.reserve_ids(parameters + constants + instructions);
        self.metadata.local = self.reserve_ids(metadata);

        self.module.push(op::Function, prototype.type_id, prototype.id, &prototype.words, prototype.offset);
        for index in 0..parameters {
            let type_id = self.ty(signature).id(at::TypeFunction::parameters + index);
            let id = self.next_value(type_id);
            self.module.push(op::Parameter, type_id, id, &[], prototype.offset);
        }
        let end = body.map_or(Ok(prototype.offset), |block| self.read_body(prototype.id, block))?;
        let id = self.module.fresh_id();
        self.module.push(op::FunctionEnd, Id::NONE, id, &[], end);
        self.value_types.truncate(self.values.module.length as usize);
        self.metadata_count = self.metadata.module.length;
        Ok(())
    }

    /// Returns the offset of its end.
    fn read_body(&mut self, function: Id, block: usize) -> Read<u32> {
        let contents = self.stream.entries[block].span;
        let mut instructions = std::mem::take(&mut self.body.instructions);
        instructions.clear();
        let void_id = self.values.local.first + self.values.local.length;
        self.body = Body { function, instructions, void_id, ..Body::default() };
        self.announced_type = Id::NONE;
        let kept_before = self.encoding.kept.len();
        self.read_children(
            block,
            |reader, record| match record.code {
                function::BLOCK_COUNT => reader.read_block_count(record, contents.range().len()),
                function::LOCATION | function::SAME_LOCATION => reader.read_location(record),
                function::BLOCK_ADDRESS_USERS if reader.is_current() => Ok(()),
                function::DEBUG_VALUE..=function::DEBUG_LABEL if reader.is_current() => {
                    reader.read_debug_record(record)
                }
                _ => reader.read_instruction(record),
            },
            |reader, id, inner| match id {
                block::CONSTANTS | block::METADATA if reader.body.begun > 0 => {
                    Err(reader.unsupported_at(inner, "constants or metadata among a function's instructions"))
                }
                block::ATTACHMENTS => reader.read_attachments(inner),
                _ => reader.read_shared_block(id, inner),
            },
        )?;
        self.release_held();
        if self.body.is_renumbered {
            self.keep_all(block, kept_before);
        }
        if self.body.labels.length == 0 {
            return Err(self.error_at(block, "a function's body has no blocks"));
        }
        let end = self.stream.entries[contents.end as usize].offset;
        // Blocks that were declared and never reached are empty, which the validator reports.
        while self.begin_block(end) {}
        self.labels.insert(function, self.body.labels);
        self.settle_awaited().map(|()| end)
    }

    fn read_block_count(&mut self, record: &mut Record<'_>, entries: usize) -> Read<()> {
        let count = record.next()?;
        if self.body.labels.length != 0 || count > entries as u64 {
            return Err(record.error("a function declares its blocks twice, or more than it has instructions"));
        }
        self.body.labels = self.reserve_ids(count as usize);
        Ok(())
    }

    /// Returns false if the function declared no more blocks.
    fn begin_block(&mut self, offset: u32) -> bool {
        let Some(label) = self.body.labels.get(self.body.begun.into()) else { return false };
        self.body.begun += 1;
        self.module.push(op::Label, Id::NONE, label, &[], offset);
        true
    }

    #[inline]
    fn read_instruction(&mut self, record: &mut Record<'_>) -> Read<()> {
        if self.body.held.is_complete() {
            self.release_held();
        }
        if !self.body.is_in_block && !self.begin_block(record.offset) {
            return Err(record.error("an instruction comes after the last block that its function declared"));
        }
        let (op, type_id) = self.instruction_operands(record)?;
        if record.has_more() {
            return Err(record.error(format!("the record of this `{op}` has too many operands")));
        }
        let (type_id, id) = if self.ty(type_id).is_void() {
            (Id::NONE, self.next_void_id())
        } else {
            (type_id, self.next_value(type_id))
        };
        if self.is_current() {
            self.body.held.push(record, op, type_id, id, &self.words);
        } else {
            self.define(record, op, type_id, id);
        }
        self.body.instructions.extend((op != op::OperandBundle).then_some(id));
        self.body.is_in_block = op.role() != Role::Terminator;
        Ok(())
    }

    #[inline]
    pub(super) fn next_void_id(&mut self) -> Id {
        self.body.void_id -= 1;
        Id(self.body.void_id)
    }

    fn read_location(&mut self, record: &mut Record<'_>) -> Read<()> {
        let count = self.body.instructions.len();
        if std::mem::replace(&mut self.body.located, count) == count {
            return Err(record.error("a debug location does not follow an instruction"));
        }
        if record.code == function::LOCATION {
            let (line, column, scope, inlined_at) = (record.word()?, record.word()?, record.next()?, record.next()?);
            let (scope, inlined_at) = (self.optional_node(record, scope)?, self.optional_node(record, inlined_at)?);
            let location = Some(DebugLocation { line, column, scope, inlined_at }).filter(|_| scope.is_some());
            record.unusual |= std::mem::replace(&mut self.body.location, location) == location;
            // After a location that says nothing, the writer would still take the one before it as the last.
            record.unusual |= self.body.lost_location;
            self.body.lost_location = location.is_none();
            if self.is_current() {
                let (is_implicit, atom_group, atom_rank) =
                    (record.optional() != 0, record.optional(), record.optional() as u32);
                self.body.hints = LocationHints { is_implicit, atom_group, atom_rank };
            }
        }
        self.tables.set_location_hints(self.body.instructions[count - 1], self.body.hints);
        match self.body.location {
            Some(location) => self.tables.set_location(self.body.instructions[count - 1], location),
            None => record.ignore(),
        }
        Ok(())
    }

    fn resolve_block_addresses(&mut self) -> Read<()> {
        for &inst in &self.block_addresses {
            let address = self.module.inst(inst);
            let labels = self.labels.get(&address.id(at::BlockAddress::function));
            let label = labels.and_then(|labels| labels.get(address.word(at::BlockAddress::block).into()));
            let label = label.ok_or_else(|| Malformed::new(address.offset(), "a blockaddress names no block"))?;
            self.module.operands_mut(inst)[at::BlockAddress::block] = label.0;
        }
        Ok(())
    }
}
