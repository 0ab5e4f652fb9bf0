//! The function name and the source line of an instruction, from whichever debug information a module has.

use rustc_hash::FxHashMap;

use super::{Function, Functions};
use crate::llvm::{self, Metadata, Tables};
use crate::spirv::{self, ExtSet, ext::ShaderDebugInfo, op};
use crate::{Id, Inst, InstRef, Module, Role, limits, unpack_string};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
    /// 0 where unknown.
    pub column: u32,
    /// The line itself, where the module embeds its source.
    pub text: Option<String>,
}

pub struct SourceMap<'m> {
    module: &'m Module,
    pub functions: Functions,
    /// SPIR-V: for each instruction, the `OpLine` or `DebugLine` in force.
    line_markers: Vec<Inst>,
    /// SPIR-V: what `OpName`, or else `OpEntryPoint`, calls each function.
    function_names: FxHashMap<Id, String>,
    /// DXIL: a copy of the module with debug information, and each instruction's twin in it.
    debug: Option<(Box<SourceMap<'m>>, FxHashMap<Inst, Inst>)>,
    /// The lines of each embedded file.
    files: FxHashMap<String, Vec<String>>,
}

fn shader_debug_number(inst: InstRef<'_>) -> Option<u32> {
    spirv::ext_inst_of(inst).filter(|(set, _)| *set == ExtSet::ShaderDebugInfo).map(|(_, row)| row.number)
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn quoted(bytes: impl IntoIterator<Item = u8>) -> String {
    lossy(&bytes.into_iter().take(limits::QUOTED_BYTES).collect::<Vec<_>>())
}

fn quoted_string(inst: InstRef<'_>, index: usize) -> String {
    quoted(unpack_string(inst.operands_from(index)))
}

impl<'m> SourceMap<'m> {
    pub fn new(module: &'m Module) -> Self {
        let mut map = Self {
            module,
            functions: Functions::new(module),
            line_markers: Vec::new(),
            function_names: FxHashMap::default(),
            debug: None,
            files: FxHashMap::default(),
        };
        let sources = if module.spirv().is_some() { map.index_spirv() } else { llvm_sources(module) };
        // After a #line directive, line numbers no longer count the embedded text.
        let countable = sources
            .iter()
            .map(|(name, text)| (name, without_prelude(text)))
            .filter(|(_, text)| !text.contains("#line"));
        let lines_of = |text: &str| text.lines().map(|line| quoted(line.bytes())).collect();
        map.files = countable.map(|(name, text)| (quoted(name.bytes()), lines_of(text))).collect();
        map
    }

    /// Returns the name and the text of each embedded file.
    fn index_spirv(&mut self) -> Vec<(String, String)> {
        let (mut sources, mut marker) = (Vec::<(String, String)>::new(), Inst::NONE);
        for inst in self.module.insts() {
            match (inst.op(), shader_debug_number(inst)) {
                (op::Line, _) | (_, Some(ShaderDebugInfo::DebugLine)) => marker = inst.handle(),
                (op::NoLine, _) | (_, Some(ShaderDebugInfo::DebugNoLine)) => marker = Inst::NONE,
                (op::EntryPoint, _) => drop(self.function_names.insert(inst.id(1), quoted_string(inst, 2))),
                (op::Name, _) if inst.arg(0).role() == Role::Function => {
                    self.function_names.insert(inst.id(0), quoted_string(inst, 1));
                }
                (op::Source, _) => sources.push((inst.arg(2).string(0), inst.string(3))),
                (_, Some(ShaderDebugInfo::DebugSource)) => sources.push((inst.arg(2).string(0), inst.arg(3).string(0))),
                (op::SourceContinued, _) => sources.last_mut().into_iter().for_each(|last| last.1 += &inst.string(0)),
                (_, Some(ShaderDebugInfo::DebugSourceContinued)) => {
                    sources.last_mut().into_iter().for_each(|last| last.1 += &inst.arg(2).string(0));
                }
                _ => {}
            }
            self.line_markers.push(marker);
            if matches!(inst.role(), Role::Terminator | Role::FunctionEnd) {
                marker = Inst::NONE;
            }
        }
        sources.retain(|(_, text)| !text.is_empty());
        sources
    }

    /// The name of the function that holds an instruction; its id where it has none.
    pub fn function_name(&self, inst: Inst) -> Option<String> {
        let id = self.functions.function_of(inst)?.id;
        let in_llvm = || quoted(Tables::of(self.module).name(id).iter().copied());
        let name = self.function_names.get(&id).cloned().unwrap_or_else(in_llvm);
        Some(if name.is_empty() { id.to_string() } else { name })
    }

    /// Gives the source lines of `debug`: the same LLVM module, but for its calls of `llvm.dbg.*` and its metadata.
    pub fn take_lines_from(&mut self, debug: &'m Module) {
        let map = Self::new(debug);
        let by_name: FxHashMap<_, _> =
            map.functions.all().iter().map(|it| (Tables::of(debug).name(it.id), it)).collect();
        let twins = self.functions.all().iter().filter_map(|function| {
            let twin = by_name.get(Tables::of(self.module).name(function.id))?;
            let pairs = code(self.module, function).zip(code(debug, twin));
            Some(pairs.take_while(|(ours, theirs)| ours.op() == theirs.op()))
        });
        let twins = twins.flatten().map(|(ours, theirs)| (ours.handle(), theirs.handle())).collect();
        self.debug = Some((Box::new(map), twins));
    }

    pub fn source_line(&self, inst: Inst) -> Option<SourceLine> {
        if let Some((debug, twins)) = &self.debug {
            return debug.source_line(*twins.get(&inst)?);
        }
        let (file, line, column) = if let Some(tables) = self.module.llvm() {
            let location = tables.location(self.module.inst(inst).result())?;
            let file = Metadata(self.module.def(location.scope)).field("file").field("filename");
            (quoted(file.bytes()?.iter().copied()), location.line, location.column)
        } else {
            let marker = self.module.inst(*self.line_markers.get(inst.index())?);
            let number = |index| Some(marker.arg(index).constant_bits()? as u32);
            let (file, line, column) = match marker.op() {
                op::Line => (marker.arg(0), marker.word(1), marker.word(2)),
                _ => (marker.arg(2).arg(2), number(3)?, number(5)?),
            };
            ((file.op() == op::String).then(|| quoted_string(file, 0))?, line, column)
        };
        let index = line.checked_sub(1)? as usize;
        let text = self.files.get(&file).and_then(|lines| lines.get(index)).cloned();
        Some(SourceLine { file, line, column, text })
    }
}

/// The instructions of an LLVM function that do something.
fn code<'m>(module: &'m Module, function: &Function) -> impl Iterator<Item = InstRef<'m>> + use<'m> {
    module.range(function.insts.clone()).filter(|&inst| match inst.role() {
        Role::Call => !llvm::Call(inst).callee_name().starts_with(b"llvm.dbg."),
        role => role.is_executed(),
    })
}

/// A source without the options that glslang puts before it where SPIR-V 1.0 has no instruction for them.
pub fn without_prelude(text: &str) -> &str {
    let is_prelude = |head: &str| head.lines().all(|line| line.starts_with("// OpModuleProcessed"));
    text.split_once("#line 1\n").filter(|(head, _)| is_prelude(head)).map_or(text, |(_, source)| source)
}

fn llvm_sources(module: &Module) -> Vec<(String, String)> {
    let files = llvm::named_metadata(module, "dx.source.contents").into_iter().flat_map(Metadata::elements);
    let nodes = module.insts().filter(|inst| inst.op() == llvm::op::DIFile).map(Metadata);
    let named = nodes.map(|file| (file.field("filename"), file.field("source")));
    let all = named.chain(files.map(|file| (file.element(0), file.element(1))));
    all.filter_map(|(name, text)| Some((lossy(name.bytes()?), lossy(text.bytes()?)))).collect()
}
