//! Blocks of metadata, and what attaches it to instructions.

use spvdx_model::llvm::bitcode::codes::{block, metadata, width};
use spvdx_model::llvm::bitcode::{Entry, Step};
use spvdx_model::llvm::{Attachment, Shape, Version, op, push_bytes};
use spvdx_model::{Id, Op};

use super::cursor::Cursor;
use super::reader::Reader;
use super::record::{Read, Record};

/// Whether a record with that code takes a metadata number.
fn is_numbered(code: u32, version: Version) -> bool {
    match code {
        metadata::STRING | metadata::VALUE | metadata::TUPLE | metadata::DISTINCT_TUPLE => true,
        metadata::KIND | metadata::NAME | metadata::NAMED => false,
        metadata::ARGUMENT_LIST => version.is_current(),
        _ => Shape::with_code(code, version).is_some(),
    }
}

impl Reader<'_> {
    /// How many numbers a block takes.
    pub(super) fn count_metadata(&self, block: usize) -> usize {
        let count = |(_, entry): (usize, &Entry)| match entry.step {
            // The length of a string takes most of a byte.
            Step::Record { code: metadata::STRINGS, .. } if self.is_current() => {
                let all = self.stream.operands(entry);
                all.first().map_or(0, |&count| (2 * all.len()).min(count as usize))
            }
            Step::Record { code, .. } => is_numbered(code, self.tables.version).into(),
            _ => 0,
        };
        self.stream.children(block).map(count).sum()
    }

    pub(super) fn read_metadata(&mut self, block: usize) -> Read<()> {
        let mut is_named = false;
        self.read_records(block, |reader, record| {
            match record.code {
                metadata::NAME | metadata::KIND if reader.body.function.is_some() => {
                    return Err(record.unsupported("named metadata or a metadata kind inside a function"));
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
                    return Err(record.unsupported("old bitcode: metadata as LLVM 3.5 wrote it"));
                }
                metadata::STRINGS if reader.is_current() => reader.read_strings(record)?,
                metadata::INDEX_OFFSET | metadata::INDEX if reader.is_current() => {}
                metadata::SYMBOL_ATTACHMENT if reader.is_current() => {
                    let symbol = reader
                        .values
                        .module
                        .get(record.next()?)
                        .ok_or_else(|| record.error("metadata is attached to a symbol that is not there"))?;
                    reader.attach_rest(record, symbol)?;
                }
                code if is_numbered(code, reader.tables.version) => {
                    let op = reader.metadata_operands(record)?;
                    reader.define_metadata(record, op);
                }
                // Going on would misnumber all that follows.
                code if reader.is_current() => {
                    return Err(record.unsupported(format!("unknown bitcode: metadata {code}")));
                }
                _ => reader.keep_foreign_record(block::METADATA, record),
            }
            Ok(())
        })
    }

    fn define_metadata(&mut self, record: &Record<'_>, op: Op) {
        let id = self.metadata.get(self.metadata_count.into()).unwrap_or_default();
        self.metadata_count += 1;
        self.define(record, op, Id::NONE, id);
    }

    /// All the strings of a block: their count, where their characters start, their lengths as bits, their characters.
    fn read_strings(&mut self, record: &mut Record<'_>) -> Read<()> {
        let (count, start, mut blob) = (record.next()?, record.word()?, Vec::new());
        let wrong = |record: &Record<'_>| record.error("the lengths of metadata strings do not fit their characters");
        let (lengths, mut characters) =
            record.rest_as_bytes(&mut blob)?.split_at_checked(start as usize).ok_or_else(|| wrong(record))?;
        let mut lengths = Cursor::new(lengths);
        for _ in 0..count {
            let length = lengths.variable(width::OPERAND);
            let text = lengths.remaining().and_then(|_| characters.split_off(..usize::try_from(length).ok()?));
            self.words.clear();
            push_bytes(text.ok_or_else(|| wrong(record))?, &mut self.words);
            self.define_metadata(record, op::MetadataString);
        }
        Ok(())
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
            metadata::ARGUMENT_LIST => {
                while record.has_more() {
                    self.words.push(self.take_unwrapped(record)?.0);
                }
                Ok(op::DIArgList)
            }
            _ => self.debug_node(record),
        }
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
                return Err(record.unsupported("metadata attachments that are out of order"));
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
        self.attach_rest(record, owner)
    }

    fn attach_rest(&mut self, record: &mut Record<'_>, owner: Id) -> Read<()> {
        for &[kind, node] in record.take_rest().as_chunks().0 {
            let found = self.kinds.get(record, kind);
            let kind = found.ok_or_else(|| record.error(format!("metadata kind {kind} is never defined")))?;
            let node = self.node(record, node)?;
            self.tables.attachments_mut(owner).push(Attachment { kind, node });
        }
        Ok(())
    }
}
