//! Source files, their texts, and the unit of a module that has only lines.

use spvdx_model::analysis::without_prelude;
use spvdx_model::llvm::{at, dwarf, op as ir};
use spvdx_model::spirv::ext::ShaderDebugInfo as debug;
use spvdx_model::spirv::op;
use spvdx_model::{Id, InstRef, unpack_string};

use super::{Ext, Lifter};
use crate::debug::table::LANGUAGES;
use crate::debug::{node, text};

/// The operands of `OpSource` after the language and its version.
const SOURCE_FILE: usize = 2;
const SOURCE_TEXT: usize = 3;
/// How Khronos' translator starts a text that is only a checksum.
const CHECKSUM: &[u8] = b"//__CSK_";

pub(super) fn string(inst: InstRef<'_>) -> Vec<u8> {
    if inst.op() == op::String { unpack_string(inst.operands()).collect() } else { Vec::new() }
}

impl<'m> Lifter<'m> {
    pub(super) fn read_texts(&mut self, head: impl Iterator<Item = InstRef<'m>>) {
        let mut sources: Vec<(Vec<u8>, Vec<u8>)> = Vec::new();
        for inst in head {
            let inline = |first| unpack_string(inst.operands_from(first)).collect();
            let (name, more) = match (inst.op(), Ext::of(inst).map(|ext| (ext, ext.number))) {
                (op::Source, _) => (Some(inst.arg(SOURCE_FILE)), inline(SOURCE_TEXT)),
                (op::SourceContinued, _) => (None, inline(0)),
                // In the translator's set, the kind and the value of a checksum may come before the text.
                (_, Some((ext, debug::DebugSource))) => {
                    (Some(ext.arg(0)), string(ext.arg(if ext.count() > 2 { 3 } else { 1 })))
                }
                (_, Some((ext, debug::DebugSourceContinued))) => (None, string(ext.arg(0))),
                _ => continue,
            };
            sources.extend(name.map(|name| (string(name), Vec::new())));
            sources.last_mut().into_iter().for_each(|source| source.1.extend(&more));
        }
        for (_, text) in &mut sources {
            let prelude = str::from_utf8(text).map_or(0, |text| text.len() - without_prelude(text).len());
            text.drain(..prelude);
        }
        self.debug
            .texts
            .extend(sources.into_iter().filter(|(_, text)| !text.is_empty() && !text.starts_with(CHECKSUM)));
    }

    /// The `DIFile` for an `OpString` or a `DebugSource`. Anything else is a file without a name.
    pub(super) fn file(&mut self, source: InstRef<'m>) -> Id {
        let name = Ext::numbered(source, debug::DebugSource).map_or(source, |source| source.arg(0));
        let key = if name.op() == op::String { name.result() } else { Id::NONE };
        if let Some(&known) = self.debug.nodes.get(&key).filter(|_| key.is_some()) {
            return known;
        }
        let name = string(name);
        let source = self.debug.texts.get(&name).map_or(Id::NONE, |source| text(&mut self.out, source));
        let fields = [(at::DIFile::filename, text(&mut self.out, &name).0), (at::DIFile::source, source.0)];
        let file = node(&mut self.out, ir::DIFile, &fields);
        self.debug.nodes.extend(key.is_some().then_some((key, file)));
        file
    }

    /// Makes a unit for the file that `OpSource` names, if there is no other.
    pub(super) fn unit_of_source(&mut self, mut head: impl Iterator<Item = InstRef<'m>>) {
        if let Some(source) = head.find(|inst| inst.op() == op::Source && inst.operand_count() > SOURCE_FILE) {
            let file = self.file(source.arg(SOURCE_FILE));
            self.first_unit(file);
        }
    }

    /// If there is none, it makes one in that file that has only lines.
    pub(super) fn first_unit(&mut self, own_file: Id) -> Id {
        use at::DICompileUnit::{distinct, emissionKind, file, language};
        if !self.out.description.debug.exists() {
            let fields = [
                (distinct, 1),
                (language, self.language()),
                (file, own_file.0),
                (emissionKind, dwarf::LINE_TABLES_ONLY),
            ];
            let unit = node(&mut self.out, ir::DICompileUnit, &fields);
            self.name_file_of(unit);
            self.out.description.debug.units.push(unit);
        }
        self.out.description.debug.units[0]
    }

    /// LLVM insists that a unit's file has a name.
    pub(super) fn name_file_of(&mut self, unit: Id) {
        if self.metadata(unit).field("file").field("filename").is_null() {
            let name = text(&mut self.out, b"<unknown>");
            let file = node(&mut self.out, ir::DIFile, &[(at::DIFile::filename, name.0)]);
            self.out.operands_mut(unit)[at::DICompileUnit::file] = file.0;
        }
    }

    pub(super) fn language(&self) -> u32 {
        LANGUAGES.to_llvm(self.out.description.source.map_or(0, |source| source.0.0))
    }
}
