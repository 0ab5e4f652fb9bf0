//! Records to a module: the module block, with its settings and names.

use spvdx_model::llvm::bitcode::codes::{CURRENT_MODULE_VERSION, MODULE_VERSION, SETTINGS, block, module, symbols};
use spvdx_model::llvm::bitcode::{Foreign, Step, Stream, fingerprint};
use spvdx_model::llvm::{self, Builder, comdat_selection, op, push_bytes};
use spvdx_model::{Dialect, Malformed, Module, Role};

use super::constants::is_constant;

use super::reader::Reader;
use super::record::{Read, Record};

/// Gives meaning to the records that [`read_stream`](super::read_stream) returned.
pub fn read_module(stream: &Stream) -> Result<Module, Malformed> {
    let mut reader = Reader::new(stream);
    reader.read_top_level().map_err(|error| *error)?;
    if reader.is_current() { reader.finish_current() } else { Ok(reader.finish()) }
}

impl Reader<'_> {
    fn read_top_level(&mut self) -> Read<()> {
        let mut index = 0;
        while let Some(entry) = self.stream.entries.get(index) {
            match entry.step {
                Step::Enter { block: block::MODULE, .. } => return self.read_module_block(index),
                Step::Enter { block: block::IDENTIFICATION, .. } if index == 0 => return self.read_current(),
                _ => self.keep_foreign_block(index),
            }
            index = index.max(entry.span.end as usize) + 1;
        }
        Err(Box::new(Malformed::new(0, "the bitcode has no module")))
    }

    pub(super) fn read_module_block(&mut self, block: usize) -> Read<()> {
        let symbols = self.count_records(block, |code| {
            matches!(code, module::GLOBAL | module::FUNCTION) || code == self.alias_code()
        });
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
                block::KINDS if reader.is_current() => reader.read_metadata(inner),
                block::BUNDLE_TAGS if reader.is_current() => reader.read_records(inner, Self::read_bundle_tag),
                block::SCOPES if reader.is_current() => reader.read_records(inner, Self::read_scope),
                // These only speed up linking.
                block::SUMMARY | block::FULL_SUMMARY | block::SYMBOLS if reader.is_current() => Ok(()),
                block::FUNCTION => {
                    bodies.push(inner);
                    Ok(())
                }
                _ => reader.read_shared_block(id, inner),
            },
        )?;
        if !has_version {
            return Err(self.unsupported_at(block, "old bitcode: it has no version, as before LLVM 3.3"));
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
                Step::Enter { block: block::METADATA, .. } => metadata += self.count_metadata(index),
                _ => {}
            }
        }
        (constants, metadata)
    }

    fn read_module_record(&mut self, record: &mut Record<'_>, has_version: &mut bool) -> Read<()> {
        match record.code {
            module::VERSION => match record.next()? {
                version if version != if self.is_current() { CURRENT_MODULE_VERSION } else { MODULE_VERSION } => {
                    return Err(record.unsupported(format!(
                        "a module of version {version} in the bitcode of {}",
                        self.tables.version
                    )));
                }
                _ if std::mem::replace(has_version, true) => record.ignore(),
                _ => {}
            },
            module::GLOBAL => self.read_symbol(record, Self::read_global)?,
            module::FUNCTION => self.read_symbol(record, Self::read_prototype)?,
            code if code == self.alias_code() => self.read_symbol(record, Self::read_alias)?,
            module::COMDAT => self.read_comdat(record)?,
            module::SYMBOLS_OFFSET | module::HASH if self.is_current() => {}
            module::IFUNC if self.is_current() => return Err(record.unsupported("`ifunc` in LLVM IR")),
            module::PURGE => return Err(record.unsupported("old bitcode: a record that takes back values")),
            code => match SETTINGS.op(code).filter(|&op| self.known().has(op)) {
                Some(op) => {
                    push_bytes(record.rest_as_bytes(&mut self.text)?, &mut self.words);
                    let id = self.add(record, op);
                    if op == op::DataLayout && self.is_current() {
                        self.stack_space = llvm::space_in_layout(&self.text, b'A');
                    }
                    self.sections.extend((op == op::Section).then_some(id));
                    self.collectors.extend((op == op::Collector).then_some(id));
                }
                None => self.keep_foreign_record(block::MODULE, record),
            },
        }
        Ok(())
    }

    fn alias_code(&self) -> u32 {
        if self.is_current() { module::TYPED_ALIAS } else { module::ALIAS }
    }

    fn read_comdat(&mut self, record: &mut Record<'_>) -> Read<()> {
        if self.is_current() {
            self.take_name(record)?;
        }
        let selection = record.next()?;
        self.words.push(record.known_or(selection, comdat_selection::name, comdat_selection::ANY));
        if !self.is_current() {
            record.counted_bytes(&mut self.text)?;
        }
        push_bytes(&self.text, &mut self.words);
        let comdat = self.add(record, op::Comdat);
        self.comdats.push(comdat);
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

    /// Makes it what the same module's text gives.
    fn finish_current(self) -> Result<Module, Malformed> {
        if let Some(&(offset, foreign)) = self.encoding.foreign.first() {
            return Err(Malformed::unsupported(
                offset,
                match foreign {
                    Foreign::Record { block, code } => format!("unknown bitcode: record {code} in block {block}"),
                    Foreign::Block(block) => format!("unknown bitcode: block {block}"),
                    Foreign::Bytes => "unknown bitcode".to_owned(),
                },
            ));
        }
        let mut module = self.module;
        module.dialect = Dialect::Llvm(Box::new(self.tables));
        llvm::move_declarations_out(&mut module);
        llvm::debug_calls_to_records(&mut module);
        let (tables, mut is_attached) = (llvm::Tables::of(&module), module.id_map());
        let attachments = module.insts().flat_map(|inst| tables.attachments(inst.result()));
        attachments.for_each(|attachment| *is_attached.entry(attachment.kind) = true);
        llvm::prune(&mut module, |inst| inst.op() == op::MetadataKind && !is_attached.get(inst.result()));
        Ok(module)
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
