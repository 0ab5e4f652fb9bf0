//! Source files and their texts.

use rustc_hash::FxHashMap;
use spvdx_model::llvm::{Class, Metadata, Value, at, op as ir};
use spvdx_model::spirv::ext::ShaderDebugInfo as debug;
use spvdx_model::spirv::op;
use spvdx_model::{Id, Module};

use super::Writer;
use crate::debug::table::LANGUAGES;
use crate::lower::spirv::out::with_string;

/// What fits in one instruction, beside a few other operands.
const STRING_BYTES: usize = 4 * 65_520;

pub struct Sources {
    /// The last line that anything is on, by `DIFile`.
    last_lines: FxHashMap<Id, u32>,
    /// Each `DebugSource`, with the length of each line of its text.
    declared: FxHashMap<Id, (Id, Vec<u32>)>,
    names: FxHashMap<Id, Id>,
}

impl Sources {
    pub fn new(hub: &Module) -> Self {
        let mut last_lines = FxHashMap::<Id, u32>::default();
        for inst in hub.insts() {
            let (holder, line) = match Value(inst).location() {
                Some(location) => (Metadata(hub.def(location.scope)), location.line),
                None if Class::of(inst.op()) != Class::DebugNode => continue,
                None => (Metadata(inst), Metadata(inst).position_of("line").map_or(0, |line| inst.word(line))),
            };
            let last = last_lines.entry(file_of(holder).result()).or_default();
            *last = line.max(*last);
        }
        Self { last_lines, declared: FxHashMap::default(), names: FxHashMap::default() }
    }
}

pub fn file_of(node: Metadata<'_>) -> Metadata<'_> {
    match node.op() {
        ir::DISubprogram => Metadata(node.arg(at::DISubprogram::file)),
        ir::DILexicalBlock | ir::DILexicalBlockFile => Metadata(node.arg(at::DILexicalBlock::file)),
        _ => node.field("file"),
    }
}

/// SPIR-V's strings are UTF-8, and end at a zero.
fn as_text(node: Metadata<'_>) -> String {
    String::from_utf8_lossy(node.bytes().and_then(|bytes| bytes.split(|&byte| byte == 0).next()).unwrap_or(b"")).into()
}

/// A text in pieces that each fit in an instruction. There is at least one.
fn pieces(text: &str) -> impl Iterator<Item = &[u8]> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let (piece, more) = text.split_at((0..=STRING_BYTES.min(text.len())).rfind(|&at| text.is_char_boundary(at))?);
        rest = Some(more).filter(|more| !more.is_empty());
        Some(piece.as_bytes())
    })
}

impl Writer<'_> {
    fn string(&mut self, text: &[u8]) -> Id {
        self.out.intern(op::String, Id::NONE, &with_string(&[], text))
    }

    fn first_piece(&mut self, text: &str) -> Id {
        self.string(pieces(text).next().unwrap_or_default())
    }

    /// The `OpString` for a node's text, or an empty one.
    pub(super) fn text(&mut self, text: Metadata<'_>) -> Id {
        self.first_piece(&as_text(text))
    }

    /// The `OpString` of a file's path. Where there are only lines, an `OpSource` goes with it.
    pub(super) fn file_name(&mut self, file: Metadata<'_>) -> Id {
        if let Some(&known) = self.sources.names.get(&file.result()) {
            return known;
        }
        let (name, directory) = (as_text(file.field("filename")), as_text(file.field("directory")));
        let is_whole = directory.is_empty() || name.starts_with(['/', '\\']) || name.get(1..2) == Some(":");
        let id = self.first_piece(&if is_whole { name } else { format!("{directory}/{name}") });
        self.sources.names.insert(file.result(), id);
        if self.set.is_none() {
            self.declare_plain_source(id, &as_text(file.field("source")));
        }
        id
    }

    fn declare_plain_source(&mut self, name: Id, text: &str) {
        let of_unit = self.hub.def(self.description.debug.units[0]).word(at::DICompileUnit::language);
        let (language, version) = self.description.source.map_or((LANGUAGES.to_spirv(of_unit), 0), |it| (it.0.0, it.1));
        let Writer { out, .. } = self;
        // One without a file says nothing more.
        let is_bare =
            |&inst: &_| out.module.inst(inst).op() == op::Source && out.module.inst(inst).operand_count() == 2;
        out.preamble.first().copied().filter(is_bare).into_iter().for_each(|_| _ = out.preamble.remove(0));
        out.kept.push(name);
        for (index, piece) in pieces(text).enumerate() {
            let (opcode, head) = if index == 0 {
                (op::Source, &[language, version, name.0][..])
            } else {
                (op::SourceContinued, &[][..])
            };
            let operands = if piece.is_empty() { head.to_vec() } else { with_string(head, piece) };
            let inst = out.module.push(opcode, Id::NONE, Id::NONE, &operands, 0);
            out.preamble.push(inst);
        }
    }

    /// The `DebugSource` of a `DIFile`. Anything else is a file without a name.
    pub(super) fn source(&mut self, file: Metadata<'_>) -> Id {
        if let Some(known) = self.sources.declared.get(&file.result()) {
            return known.0;
        }
        let mut text = as_text(file.field("source"));
        let mut lengths: Vec<_> =
            text.replace("\r\n", "\n").split_terminator(['\r', '\n']).map(|it| it.len() as u32).collect();
        let is_short = self.sources.last_lines.get(&file.result()).is_some_and(|&last| last as usize > lengths.len());
        if !text.is_empty() && (is_short || text.len() > STRING_BYTES && !self.is_non_semantic()) {
            self.lose(if is_short {
                "texts of sources that end before their last line"
            } else {
                "longest source texts"
            });
            (text, lengths) = Default::default();
        }
        let name = self.file_name(file);
        let strings: Vec<_> =
            pieces(&text).filter(|piece| !piece.is_empty()).map(|piece| self.string(piece).0).collect();
        let id = self.declare_node(debug::DebugSource, &[&[name.0], &strings[..strings.len().min(1)]].concat());
        strings.iter().skip(1).for_each(|&more| _ = self.declare_node(debug::DebugSourceContinued, &[more]));
        self.sources.declared.insert(file.result(), (id, lengths));
        id
    }

    /// A column that lies within its line, if the text is there.
    pub(super) fn column(&self, file: Metadata<'_>, line: u32, column: u32) -> u32 {
        let lengths = self.sources.declared.get(&file.result()).map(|source| &source.1);
        let length = lengths.and_then(|lengths| lengths.get((line as usize).checked_sub(1)?));
        length.map_or(column, |length| column.min(length + 1))
    }
}
