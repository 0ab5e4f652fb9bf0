//! The records of globals, functions and aliases.

use spvdx_model::Id;
use spvdx_model::llvm::bitcode::codes::packed;
use spvdx_model::llvm::{at, dll_storage, flag, linkage, op, thread_local, visibility};

use super::function::Prototype;
use super::reader::Reader;
use super::record::{Read, Record};

/// The linkages that LLVM has renumbered or dropped, with what it reads them as. Any other unknown one is external.
const OLD_LINKAGES: [(u64, u32); 6] = [
    (1, linkage::WEAK),
    (4, linkage::LINK_ONCE),
    (10, linkage::WEAK_ODR),
    (11, linkage::LINK_ONCE_ODR),
    (13, linkage::PRIVATE),
    (14, linkage::PRIVATE),
];

impl Reader<'_> {
    /// Reads a symbol with `read`, and its name if the record has that.
    pub(super) fn read_symbol(
        &mut self,
        record: &mut Record<'_>,
        read: fn(&mut Self, &mut Record<'_>) -> Read<()>,
    ) -> Read<()> {
        if self.is_current() {
            self.take_name(record)?;
            self.tables.set_name(self.values.get(self.value_types.len() as u64).unwrap_or_default(), &self.text);
        }
        read(self, record)
    }

    fn take_unnamed_address(&self, record: &mut Record<'_>) -> u32 {
        if self.is_current() && record.rest.first() == Some(&packed::ADDRESS_LOCALLY_UNNAMED.into()) {
            return optional_flag(record, flag::LOCAL_UNNAMED_ADDRESS);
        }
        optional_flag(record, flag::UNNAMED_ADDRESS)
    }

    /// The value with one less than that number, or none for 0.
    fn optional_value(&mut self, record: &Record<'_>, number: u64) -> Read<u32> {
        number.checked_sub(1).map_or(Ok(0), |number| self.value(record, number, Id::NONE).map(|id| id.0))
    }

    pub(super) fn read_global(&mut self, record: &mut Record<'_>) -> Read<()> {
        use at::Global as field;
        const REQUIRED_FIELDS: usize = 6;
        const LATER_FIELDS: usize = 6;
        record.require(REQUIRED_FIELDS)?;
        let mut words = [0; field::attributes + 1];
        let (stated, bits) = (self.take_type(record)?, record.word()?);
        let (value_type, pointer) = if bits & packed::GLOBAL_HAS_TYPE != 0 {
            (stated, self.pointer_to(stated, bits >> packed::GLOBAL_ADDRESS_SPACE_SHIFT))
        } else {
            record.unusual = true;
            (self.pointee(record, stated)?, stated)
        };
        let initializer = record.next()?;
        words[field::value_type] = value_type.0;
        words[field::initializer] = self.optional_value(record, initializer)?;
        words[field::linkage] = take_linkage(record)?;
        words[field::alignment] = record.alignment()?;
        words[field::section] = listed(record, &self.sections, "section")?;
        // The writer leaves out the later fields exactly when they are all zero.
        record.unusual |= record.has_more() && (record.rest.len() != LATER_FIELDS || record.rest == [0; LATER_FIELDS]);
        words[field::visibility] = take_visibility(record, words[field::linkage]);
        words[field::thread_local] = take_thread_local(record);
        words[field::flags] = self.take_unnamed_address(record)
            | optional_flag(record, flag::EXTERNALLY_INITIALIZED)
            | if bits & packed::GLOBAL_CONSTANT == 0 { 0 } else { flag::CONSTANT };
        words[field::dll_storage] = take_dll_storage(record);
        words[field::comdat] = listed(record, &self.comdats, "comdat")?;
        if self.is_current() && record.has_more() {
            words[field::attributes] = self.take_attributes(record)?.0;
            take_locality(record, &mut words);
            refuse_partition(record)?;
            words[field::flags] |= (record.optional() as u32) << packed::SANITIZER_SHIFT;
            if record.optional() != 0 {
                return Err(record.unsupported("`code_model` in LLVM IR"));
            }
        }
        let id = self.next_value(pointer);
        self.module.push(op::Global, pointer, id, &words, record.offset);
        Ok(())
    }

    pub(super) fn read_prototype(&mut self, record: &mut Record<'_>) -> Read<()> {
        use at::Function as field;
        const REQUIRED_FIELDS: usize = 8;
        const FIELDS: usize = 15;
        record.require(REQUIRED_FIELDS)?;
        record.unusual |= record.rest.len() != FIELDS;
        let mut words = [0; field::personality + 1];
        let stated = self.take_type(record)?;
        let signature = self.ty(stated).pointee().unwrap_or(self.ty(stated));
        if !signature.is_function() {
            return Err(record.error(format!("a function has the type {signature}")));
        }
        record.unusual |= signature.result() != stated;
        words[field::value_type] = signature.result().0;
        words[field::convention] = record.word()?;
        let has_body = !record.bool()?;
        words[field::linkage] = take_linkage(record)?;
        words[field::attributes] = self.take_attributes(record)?.0;
        words[field::alignment] = record.alignment()?;
        words[field::section] = listed(record, &self.sections, "section")?;
        words[field::visibility] = take_visibility(record, words[field::linkage]);
        words[field::collector] = listed(record, &self.collectors, "garbage collector")?;
        words[field::flags] = self.take_unnamed_address(record);
        let prologue = record.optional();
        words[field::dll_storage] = take_dll_storage(record);
        words[field::comdat] = listed(record, &self.comdats, "comdat")?;
        let data =
            [(field::prologue, prologue), (field::prefix, record.optional()), (field::personality, record.optional())];
        for (field, number) in data {
            words[field] = self.optional_value(record, number)?;
        }
        let mut space = 0;
        if self.is_current() {
            take_locality(record, &mut words);
            space = record.optional() as u32;
            refuse_partition(record)?;
        }
        let type_id = self.pointer_to(Id(words[field::value_type]), space);
        let id = self.next_value(type_id);
        self.prototypes.push(Prototype { id, type_id, words, has_body, offset: record.offset });
        Ok(())
    }

    pub(super) fn read_alias(&mut self, record: &mut Record<'_>) -> Read<()> {
        use at::Alias as field;
        const FIELDS: usize = 7;
        record.unusual |= record.rest.len() != FIELDS;
        let mut words = [0; field::aliasee + 1];
        let stated = self.take_type(record)?;
        let (value_type, pointer) = match self.is_current() {
            true => (stated, self.pointer_to(stated, record.word()?)),
            false => (self.pointee(record, stated)?, stated),
        };
        let aliasee = record.next()?;
        words[field::value_type] = value_type.0;
        words[field::aliasee] = self.value(record, aliasee, Id::NONE)?.0;
        words[field::linkage] = take_linkage(record)?;
        words[field::visibility] = take_visibility(record, words[field::linkage]);
        words[field::dll_storage] = take_dll_storage(record);
        words[field::thread_local] = take_thread_local(record);
        words[field::flags] = self.take_unnamed_address(record);
        if self.is_current() {
            take_locality(record, &mut words);
            refuse_partition(record)?;
        }
        let id = self.next_value(pointer);
        self.module.push(op::Alias, pointer, id, &words, record.offset);
        Ok(())
    }
}

/// Takes a number that counts from 1 in `list`, or is 0 for none.
fn listed(record: &mut Record<'_>, list: &[Id], what: &str) -> Read<u32> {
    let Some(index) = record.optional().checked_sub(1) else { return Ok(0) };
    let found = usize::try_from(index).ok().and_then(|index| list.get(index));
    found.map(|id| id.0).ok_or_else(|| record.error(format!("a symbol's {what} is not defined")))
}

fn take_linkage(record: &mut Record<'_>) -> Read<u32> {
    let operand = record.next()?;
    let renumbered = OLD_LINKAGES.iter().find(|row| row.0 == operand).map_or(linkage::EXTERNAL, |row| row.1);
    Ok(record.known_or(operand, linkage::name, renumbered))
}

/// LLVM ignores the visibility of what other modules cannot see.
fn take_visibility(record: &mut Record<'_>, linkage: u32) -> u32 {
    let operand = record.optional();
    if linkage::is_local(linkage) {
        record.unusual |= operand != 0;
        return visibility::DEFAULT;
    }
    record.known_or(operand, visibility::name, visibility::DEFAULT)
}

/// Text says `dso_local` only where the linkage and the visibility do not imply it.
fn take_locality(record: &mut Record<'_>, words: &mut [u32]) {
    let (own, is_hidden) = (words[at::Global::linkage], words[at::Global::visibility] != visibility::DEFAULT);
    let is_implied = linkage::is_local(own) || (is_hidden && own != linkage::EXTERN_WEAK);
    words[at::Global::flags] |= optional_flag(record, if is_implied { 0 } else { flag::DSO_LOCAL });
}

fn refuse_partition(record: &mut Record<'_>) -> Read<()> {
    let (_start, length) = (record.optional(), record.optional());
    if length == 0 { Ok(()) } else { Err(record.unsupported("`partition` in LLVM IR")) }
}

fn take_thread_local(record: &mut Record<'_>) -> u32 {
    let operand = record.optional();
    record.known_or(operand, thread_local::name, thread_local::GENERAL_DYNAMIC)
}

fn take_dll_storage(record: &mut Record<'_>) -> u32 {
    let operand = record.optional();
    record.known_or(operand, dll_storage::name, dll_storage::DEFAULT)
}

fn optional_flag(record: &mut Record<'_>, bits: u32) -> u32 {
    let operand = record.optional();
    if record.truth(operand) { bits } else { 0 }
}
