//! Blocks of metadata, and what attaches it to instructions.

use spvdx_model::llvm::bitcode::codes::{block, metadata};
use spvdx_model::llvm::bitcode::{Step, decode_zigzag};
use spvdx_model::llvm::{Attachment, Kind, Shape, Version, info, op, push_bytes, wide};
use spvdx_model::{Id, Op};

use super::reader::Reader;
use super::record::{Read, Record};

/// Whether a record with that code takes a metadata number.
pub(super) fn is_numbered(code: u32) -> bool {
    match code {
        metadata::STRING | metadata::VALUE | metadata::TUPLE | metadata::DISTINCT_TUPLE => true,
        metadata::KIND | metadata::NAME | metadata::NAMED => false,
        _ => Shape::with_code(code, Version::DXIL).is_some(),
    }
}

impl Reader<'_> {
    pub(super) fn read_metadata(&mut self, block: usize) -> Read<()> {
        let mut is_named = false;
        self.read_records(block, |reader, record| {
            match record.code {
                metadata::NAME | metadata::KIND if reader.body.function.is_some() => {
                    return Err(record.error("named metadata and metadata kinds are not supported inside a function"));
                }
                metadata::NAME => {
                    record.rest_as_bytes(&mut reader.text)?;
                    is_named = matches!(
                        reader.stream.entries[record.index + 1].step,
                        Step::Record { code: metadata::NAMED, .. }
                    );
                    if !is_named {
                        return Err(record.error("a metadata name is not followed by its nodes"));
                    }
                }
                metadata::NAMED if std::mem::take(&mut is_named) => reader.read_named_metadata(record)?,
                metadata::KIND => reader.read_kind(record)?,
                metadata::OLD_NODE | metadata::OLD_LOCAL_NODE => {
                    return Err(record.error("metadata as LLVM 3.5 wrote it is not supported"));
                }
                code if is_numbered(code) => {
                    let op = reader.metadata_operands(record)?;
                    let id = reader.metadata.get(reader.metadata_count.into()).unwrap_or_default();
                    reader.metadata_count += 1;
                    reader.define(record, op, Id::NONE, id);
                }
                _ => reader.keep_foreign_record(block::METADATA, record),
            }
            Ok(())
        })
    }

    fn read_named_metadata(&mut self, record: &mut Record<'_>) -> Read<()> {
        push_bytes(&self.text, &mut self.words);
        for &number in record.take_rest() {
            self.words.push(self.node(record, number)?.0);
        }
        self.add(record, op::NamedMetadata);
        Ok(())
    }

    fn read_kind(&mut self, record: &mut Record<'_>) -> Read<()> {
        let number = record.next()?;
        push_bytes(record.rest_as_bytes(&mut self.text)?, &mut self.words);
        let id = self.add(record, op::MetadataKind);
        let is_new = self.kinds.insert(record, number, 0, id);
        is_new.then_some(()).ok_or_else(|| record.error(format!("two metadata kinds have the number {number}")))
    }

    fn metadata_operands(&mut self, record: &mut Record<'_>) -> Read<Op> {
        match record.code {
            metadata::STRING => {
                push_bytes(record.rest_as_bytes(&mut self.text)?, &mut self.words);
                Ok(op::MetadataString)
            }
            metadata::VALUE => {
                let (value, _) = self.typed_value(record)?;
                self.words.push(value.0);
                Ok(op::MetadataValue)
            }
            metadata::TUPLE | metadata::DISTINCT_TUPLE => {
                self.words.push((record.code == metadata::DISTINCT_TUPLE).into());
                for &number in record.take_rest() {
                    self.words.push(self.optional_node(record, number)?.0);
                }
                Ok(op::MetadataTuple)
            }
            code => {
                self.debug_node(record, Shape::with_code(code, Version::DXIL).unwrap_or(&Shape::all(Version::DXIL)[0]))
            }
        }
    }

    fn debug_node(&mut self, record: &mut Record<'_>, shape: &Shape) -> Read<Op> {
        let (op, operands, length) = (shape.op, record.take_rest(), shape.record_length(Version::DXIL));
        let repeated = info(op).and_then(|info| info.repeated.first());
        // Each of these two gained or lost a last field while LLVM 3.7 was being made.
        let is_variant = (op, operands.len() + 1) == (op::DICompileUnit, length)
            || (op, operands.len()) == (op::DILocalVariable, length + 1);
        if !(is_variant || operands.len() == length || operands.len() > length && repeated.is_some()) {
            return Err(record.error(format!("a {op} has {} operands where LLVM 3.7 has {length}", operands.len())));
        }
        if op == op::GenericDINode && operands[2] != 0 {
            return Err(record.error("a GenericDINode is of a version that LLVM 3.7 does not have"));
        }
        record.unusual |= is_variant;
        self.words.resize(shape.words(), 0);
        self.words[0] = record.truth(operands[0]).into();
        for slot in shape.slots {
            let operand = operands.get(slot.position).copied().unwrap_or(0);
            // A location always has a scope, so that one number does not leave 0 for none.
            let is_required = op == op::DILocation && slot.field.kind == Kind::Node && slot.always;
            let value = self.field(record, slot.field.kind, operand.saturating_add(is_required.into()))?;
            slot.set(&mut self.words, value);
        }
        let Some(item) = repeated else { return Ok(op) };
        for &operand in &operands[length..] {
            let value = self.field(record, item.kind, operand)?;
            self.words.extend(&wide(value)[..item.kind.words()]);
        }
        Ok(op)
    }

    fn field(&self, record: &mut Record<'_>, kind: Kind, operand: u64) -> Read<u64> {
        Ok(match kind {
            Kind::Node | Kind::Bound | Kind::Text => self.optional_node(record, operand)?.0.into(),
            Kind::Wide | Kind::Count => operand,
            Kind::Signed => decode_zigzag(operand) as u64,
            Kind::Bool => record.truth(operand).into(),
            _ => record.narrow(operand).into(),
        })
    }

    #[inline]
    pub(super) fn node(&self, record: &Record<'_>, number: u64) -> Read<Id> {
        self.metadata.get(number).ok_or_else(|| record.error(format!("metadata number {number} is never defined")))
    }

    /// The metadata with one less than that number, or none for 0.
    #[inline]
    pub(super) fn optional_node(&self, record: &Record<'_>, number: u64) -> Read<Id> {
        number.checked_sub(1).map_or(Ok(Id::NONE), |number| self.node(record, number))
    }

    pub(super) fn read_attachments(&mut self, block: usize) -> Read<()> {
        // The writer gives the function's own first, and then each instruction's in order.
        let records = self.stream.children(block).filter(|(_, entry)| matches!(entry.step, Step::Record { .. }));
        let owners =
            records.map(|(_, entry)| self.stream.operands(entry)).map(|all| all.first().filter(|_| all.len() % 2 == 1));
        let is_in_order = owners.is_sorted_by(|earlier, later| earlier < later) && !self.body.has_attachments;
        self.body.has_attachments = true;
        self.read_records(block, |reader, record| {
            if record.code != metadata::ATTACHMENT {
                reader.keep_foreign_record(block::ATTACHMENTS, record);
                return Ok(());
            }
            if !is_in_order {
                return Err(record.error("metadata attachments that are out of order are not supported"));
            }
            reader.read_attachment(record)
        })
    }

    fn read_attachment(&mut self, record: &mut Record<'_>) -> Read<()> {
        let owner = if record.rest.len().is_multiple_of(2) {
            self.body.function
        } else {
            let found = self.body.instructions.get(record.word()? as usize).copied();
            found.ok_or_else(|| record.error("metadata is attached to an instruction that is not there"))?
        };
        if !record.has_more() {
            record.ignore();
        }
        for &[kind, node] in record.take_rest().as_chunks().0 {
            let found = self.kinds.get(record, kind);
            let kind = found.ok_or_else(|| record.error(format!("metadata kind {kind} is never defined")))?;
            let node = self.node(record, node)?;
            self.tables.attachments_mut(owner).push(Attachment { kind, node });
        }
        Ok(())
    }
}
