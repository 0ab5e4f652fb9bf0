//! Records to a module: the module block, with its settings, symbols and names.

use spvdx_model::llvm::bitcode::codes::{MODULE_VERSION, SETTINGS, block, module, packed, symbols};
use spvdx_model::llvm::bitcode::{Step, Stream, fingerprint};
use spvdx_model::llvm::{
    Builder, at, comdat_selection, dll_storage, flag, linkage, op, push_bytes, thread_local, visibility,
};
use spvdx_model::{Dialect, Id, Malformed, Module, Role, printable};

use super::constants::is_constant;
use super::function::Prototype;
use super::metadata::is_numbered;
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

/// Gives meaning to the records that [`read_stream`](super::read_stream) returned.
pub fn read_module(stream: &Stream) -> Result<Module, Malformed> {
    let mut reader = Reader::new(stream);
    reader.read_top_level().map_err(|error| *error)?;
    Ok(reader.finish())
}

impl Reader<'_> {
    fn read_top_level(&mut self) -> Read<()> {
        let mut index = 0;
        while let Some(entry) = self.stream.entries.get(index) {
            match entry.step {
                Step::Enter { block: block::MODULE, .. } => return self.read_module_block(index),
                Step::Enter { block: block::IDENTIFICATION, .. } => return Err(self.refuse_newer(index)),
                _ => self.keep_foreign_block(index),
            }
            index = index.max(entry.span.end as usize) + 1;
        }
        Err(Box::new(Malformed::new(0, "the bitcode has no module")))
    }

    fn refuse_newer(&self, identification: usize) -> Box<Malformed> {
        let record = self.stream.children(identification).find(|(_, entry)| matches!(entry.step, Step::Record { .. }));
        let name = record.map_or(&[][..], |(_, entry)| self.stream.operands(entry));
        let producer: String = name.iter().take(64).map(|&byte| char::from(byte as u8)).collect();
        let message = format!("this bitcode is from {}; only that of LLVM 3.7 is supported", printable(&producer));
        self.error_at(identification, message)
    }

    fn read_module_block(&mut self, block: usize) -> Read<()> {
        let symbols =
            self.count_records(block, |code| matches!(code, module::GLOBAL | module::FUNCTION | module::ALIAS));
        let (constants, metadata) = self.count_numbered(block);
        self.values.module = self.reserve_ids(symbols + constants);
        self.metadata.module = self.reserve_ids(metadata);
        let (mut bodies, mut has_version) = (Vec::new(), false);
        self.read_children(
            block,
            |reader, record| reader.read_module_record(record, &mut has_version),
            |reader, id, inner| match id {
                block::ATTRIBUTE_GROUPS => reader.read_records(inner, Self::read_attribute_group),
                block::ATTRIBUTE_LISTS => reader.read_records(inner, Self::read_attribute_list),
                block::TYPES => reader.read_types(inner),
                block::INFO => reader.keep_block(inner),
                block::FUNCTION => {
                    bodies.push(inner);
                    Ok(())
                }
                _ => reader.read_shared_block(id, inner),
            },
        )?;
        if !has_version {
            return Err(self.error_at(block, "bitcode from before LLVM 3.3, which has no version, is not supported"));
        }
        self.settle_awaited()?;
        self.read_functions(block, &bodies)
    }

    /// Reads a block that both a module and a function can have.
    pub(super) fn read_shared_block(&mut self, id: u32, block: usize) -> Read<()> {
        match id {
            block::CONSTANTS => self.read_constants(block),
            block::METADATA => self.read_metadata(block),
            block::SYMBOLS => self.read_records(block, Self::read_name),
            block::USE_LISTS => self.keep_block(block),
            _ => {
                self.keep_foreign_block(block);
                Ok(())
            }
        }
    }

    /// How many constants and how much numbered metadata the blocks directly in a block define.
    pub(super) fn count_numbered(&self, block: usize) -> (usize, usize) {
        let (mut constants, mut metadata) = (0, 0);
        for (index, entry) in self.stream.children(block) {
            match entry.step {
                Step::Enter { block: block::CONSTANTS, .. } => constants += self.count_records(index, is_constant),
                Step::Enter { block: block::METADATA, .. } => metadata += self.count_records(index, is_numbered),
                _ => {}
            }
        }
        (constants, metadata)
    }

    fn read_module_record(&mut self, record: &mut Record<'_>, has_version: &mut bool) -> Read<()> {
        match record.code {
            module::VERSION => match record.next()? {
                MODULE_VERSION if std::mem::replace(has_version, true) => record.ignore(),
                MODULE_VERSION => {}
                other => {
                    return Err(
                        record.error(format!("modules of version {other} are not supported, only those of LLVM 3.7"))
                    );
                }
            },
            module::GLOBAL => self.read_global(record)?,
            module::FUNCTION => self.read_prototype(record)?,
            module::ALIAS => self.read_alias(record)?,
            module::COMDAT => {
                let selection = record.next()?;
                self.words.push(record.known_or(selection, comdat_selection::name, comdat_selection::ANY));
                push_bytes(record.counted_bytes(&mut self.text)?, &mut self.words);
                let comdat = self.add(record, op::Comdat);
                self.comdats.push(comdat);
            }
            module::PURGE => return Err(record.error("records that take back values are not supported")),
            code => match SETTINGS.op(code) {
                Some(op) => {
                    push_bytes(record.rest_as_bytes(&mut self.text)?, &mut self.words);
                    let id = self.add(record, op);
                    self.sections.extend((op == op::Section).then_some(id));
                    self.collectors.extend((op == op::Collector).then_some(id));
                }
                None => self.keep_foreign_record(block::MODULE, record),
            },
        }
        Ok(())
    }

    /// The value with one less than that number, or none for 0.
    fn optional_value(&mut self, record: &Record<'_>, number: u64) -> Read<u32> {
        number.checked_sub(1).map_or(Ok(0), |number| self.value(record, number, Id::NONE).map(|id| id.0))
    }

    fn read_global(&mut self, record: &mut Record<'_>) -> Read<()> {
        use at::Global as field;
        const REQUIRED_FIELDS: usize = 6;
        const LATER_FIELDS: usize = 6;
        record.require(REQUIRED_FIELDS)?;
        let mut words = [0; field::initializer + 1];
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
        words[field::flags] = optional_flag(record, flag::UNNAMED_ADDRESS)
            | optional_flag(record, flag::EXTERNALLY_INITIALIZED)
            | if bits & packed::GLOBAL_CONSTANT == 0 { 0 } else { flag::CONSTANT };
        words[field::dll_storage] = take_dll_storage(record);
        words[field::comdat] = listed(record, &self.comdats, "comdat")?;
        let id = self.next_value(pointer);
        self.module.push(op::Global, pointer, id, &words, record.offset);
        Ok(())
    }

    fn read_prototype(&mut self, record: &mut Record<'_>) -> Read<()> {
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
        words[field::flags] = optional_flag(record, flag::UNNAMED_ADDRESS);
        let prologue = record.optional();
        words[field::dll_storage] = take_dll_storage(record);
        words[field::comdat] = listed(record, &self.comdats, "comdat")?;
        let data =
            [(field::prologue, prologue), (field::prefix, record.optional()), (field::personality, record.optional())];
        for (field, number) in data {
            words[field] = self.optional_value(record, number)?;
        }
        let type_id = self.pointer_to(Id(words[field::value_type]), 0);
        let id = self.next_value(type_id);
        self.prototypes.push(Prototype { id, type_id, words, has_body, offset: record.offset });
        Ok(())
    }

    fn read_alias(&mut self, record: &mut Record<'_>) -> Read<()> {
        use at::Alias as field;
        const FIELDS: usize = 7;
        record.unusual |= record.rest.len() != FIELDS;
        let mut words = [0; field::aliasee + 1];
        let (pointer, aliasee) = (self.take_type(record)?, record.next()?);
        words[field::value_type] = self.pointee(record, pointer)?.0;
        words[field::aliasee] = self.value(record, aliasee, Id::NONE)?.0;
        words[field::linkage] = take_linkage(record)?;
        words[field::visibility] = take_visibility(record, words[field::linkage]);
        words[field::dll_storage] = take_dll_storage(record);
        words[field::thread_local] = take_thread_local(record);
        words[field::flags] = optional_flag(record, flag::UNNAMED_ADDRESS);
        let id = self.next_value(pointer);
        self.module.push(op::Alias, pointer, id, &words, record.offset);
        Ok(())
    }

    fn read_name(&mut self, record: &mut Record<'_>) -> Read<()> {
        let named = match record.code {
            symbols::VALUE => {
                let number = record.next()?;
                self.values.get(number).filter(|_| number < self.value_types.len() as u64)
            }
            symbols::BLOCK => self.body.labels.get(record.next()?),
            _ => {
                self.keep_foreign_record(block::SYMBOLS, record);
                return Ok(());
            }
        };
        let id = named.ok_or_else(|| record.error("a name is given to a value or a block that is not there"))?;
        let is_out_of_place = self.body.function.is_some() && self.values.module.position(id).is_some();
        if is_out_of_place || !self.tables.name(id).is_empty() {
            return Err(record.error("a value is named twice, or in the symbol table of another scope"));
        }
        if record.has_more() && self.module.def(id).role() != Role::Constant {
            self.tables.set_name(id, record.rest_as_bytes(&mut self.text)?);
            self.encoding.named.push(id);
        } else {
            record.ignore();
        }
        Ok(())
    }

    fn finish(mut self) -> Module {
        // The writer would count the implied types too.
        if let Some(entry) = self.type_count_entry
            && (!self.implied_types.is_empty() || self.stream.operands(&self.stream.entries[entry]).len() > 1)
        {
            self.keep(entry, 1);
        }
        let (mut module, mut encoding) = (self.module, self.encoding);
        module.dialect = Dialect::Llvm(Box::new(self.tables));
        if !self.implied_types.is_empty() {
            module = Builder::extending(module).finish();
        }
        encoding.kept.sort_by_key(|kept| kept.step);
        encoding.steps = self.stream.entries.iter().map(|entry| entry.step).collect();
        encoding.pieces.clone_from(&self.stream.pieces);
        encoding.fingerprint = fingerprint(&module);
        if let Some(tables) = module.llvm_mut() {
            tables.encoding = Some(encoding);
        }
        module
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
