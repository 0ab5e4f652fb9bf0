//! Attribute groups and the lists made of them.

use spvdx_model::llvm::attribute_values::memory;
use spvdx_model::llvm::bitcode::codes::{attribute_form, attributes, block};
use spvdx_model::llvm::bitcode::decode_signed;
use spvdx_model::llvm::{Attribute, attribute, op, wide};
use spvdx_model::{Id, limits};

use super::constants::low_bits;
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
        let (mut value, mut bounds) = (Vec::new(), Vec::new());
        let (op, operands) = match record.next()? {
            form @ (attribute_form::PLAIN | attribute_form::NUMBER) => {
                let (kind, has_value) = (self.take_attribute_kind(record)?, form == attribute_form::NUMBER);
                record.unusual |= has_value != (attribute::form(kind, self.tables.version) == attribute::Form::Number);
                let value = if has_value { record.next()? } else { 0 };
                Attribute::Known(
                    kind,
                    if kind == attribute::MEMORY { memory::decode(value, self.tables.version) } else { value },
                )
            }
            attribute_form::TYPE if self.is_current() => {
                Attribute::Typed(self.take_attribute_kind(record)?, self.take_type(record)?)
            }
            form @ (attribute_form::RANGE | attribute_form::RANGES) if self.is_current() => {
                let kind = self.take_attribute_kind(record)?;
                let (count, bits) = (if form == attribute_form::RANGE { 1 } else { record.next()? }, record.word()?);
                (0..count).try_for_each(|_| take_range(record, bits, &mut bounds))?;
                Attribute::Ranges(kind, bits, &bounds)
            }
            attribute_form::KEY => Attribute::Text(record.terminated_bytes(&mut self.text)?, &[]),
            attribute_form::KEY_AND_VALUE => {
                let (key, value) = (record.terminated_bytes(&mut self.text)?, record.terminated_bytes(&mut value)?);
                record.unusual |= value.is_empty();
                Attribute::Text(key, value)
            }
            form => return Err(record.error(format!("{} has no attributes of form {form}", self.known()))),
        }
        .to_instruction();
        let id = self.module.fresh_id();
        self.module.push(op, Id::NONE, id, &operands, record.offset);
        Ok(id)
    }

    fn take_attribute_kind(&self, record: &mut Record<'_>) -> Read<u32> {
        let (kind, known) = (record.word()?, self.known());
        if attribute::since(kind) > known {
            Err(record.error(format!("{known} has no attribute {kind}")))
        } else {
            Ok(kind)
        }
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
            attributes::OLD_LIST => return Err(record.unsupported("old bitcode: attributes as LLVM 3.2 wrote them")),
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

/// Adds the start and the end of a range of integers. Of wide ones the record says how many words each has.
pub(super) fn take_range(record: &mut Record<'_>, bits: u32, bounds: &mut Vec<u32>) -> Read<()> {
    if !(1..=limits::LITERAL_BITS).contains(&bits) {
        return Err(record.unsupported(format!("a range of {bits}-bit integers")));
    }
    for given in if bits > u64::BITS { wide(record.next()?) } else { [1, 1] } {
        for (limb, width) in (0..).zip((1..=bits).rev().step_by(u64::BITS as usize)) {
            let operand = if limb < given { record.next()? } else { 0 };
            bounds.extend(wide(low_bits(decode_signed(operand) as u64, width)));
        }
    }
    Ok(())
}
