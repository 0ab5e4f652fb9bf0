//! Attribute groups and the lists made of them.

use spvdx_model::Id;
use spvdx_model::llvm::bitcode::codes::{attribute_form, attributes, block};
use spvdx_model::llvm::{Attribute, attribute, op};

use super::reader::Reader;
use super::record::{Read, Record};

impl Reader<'_> {
    pub(super) fn read_attribute_group(&mut self, record: &mut Record<'_>) -> Read<()> {
        if record.code != attributes::GROUP {
            self.keep_foreign_record(block::ATTRIBUTE_GROUPS, record);
            return Ok(());
        }
        let number = record.next()?;
        self.words.push(record.word()?);
        while record.has_more() {
            let attribute = self.read_attribute(record)?;
            self.words.push(attribute.0);
        }
        let id = self.add(record, op::AttributeGroup);
        let is_new = self.groups.insert(record, number, 1, id);
        is_new.then_some(()).ok_or_else(|| record.error(format!("two attribute groups have the number {number}")))
    }

    fn read_attribute(&mut self, record: &mut Record<'_>) -> Read<Id> {
        let mut value = Vec::new();
        let (op, operands) = match record.next()? {
            form @ (attribute_form::PLAIN | attribute_form::NUMBER) => {
                let kind = record.word()?;
                if attribute::since(kind) > self.tables.version {
                    return Err(record.error(format!("LLVM 3.7 has no attribute {kind}")));
                }
                let has_value = form == attribute_form::NUMBER;
                record.unusual |= has_value != (attribute::form(kind, self.tables.version) == attribute::Form::Number);
                Attribute::Known(kind, if has_value { record.next()? } else { 0 })
            }
            attribute_form::KEY => Attribute::Text(record.terminated_bytes(&mut self.text)?, &[]),
            attribute_form::KEY_AND_VALUE => {
                let (key, value) = (record.terminated_bytes(&mut self.text)?, record.terminated_bytes(&mut value)?);
                record.unusual |= value.is_empty();
                Attribute::Text(key, value)
            }
            form => return Err(record.error(format!("LLVM 3.7 has no attributes of form {form}"))),
        }
        .to_instruction();
        let id = self.module.fresh_id();
        self.module.push(op, Id::NONE, id, &operands, record.offset);
        Ok(id)
    }

    pub(super) fn read_attribute_list(&mut self, record: &mut Record<'_>) -> Read<()> {
        match record.code {
            attributes::LIST => {
                for &number in record.take_rest() {
                    self.words.extend(self.groups.get(record, number).map(|group| group.0));
                }
                let list = self.add(record, op::AttributeList);
                self.attribute_lists.push(list);
            }
            attributes::OLD_LIST => return Err(record.error("attributes as LLVM 3.2 wrote them are not supported")),
            _ => self.keep_foreign_record(block::ATTRIBUTE_LISTS, record),
        }
        Ok(())
    }

    /// Takes the number of a list, from 1. LLVM reads one that is not there as no attributes.
    #[inline]
    pub(super) fn take_attributes(&self, record: &mut Record<'_>) -> Read<Id> {
        let Some(index) = record.word()?.checked_sub(1) else { return Ok(Id::NONE) };
        let list = self.attribute_lists.get(index as usize);
        record.unusual |= list.is_none();
        Ok(list.copied().unwrap_or_default())
    }
}
