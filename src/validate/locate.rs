//! Turns the places of diagnostics into what a person needs: text, neighbours, function and source line.

use spvdx_model::analysis::SourceMap;
use spvdx_model::diagnostic::{self, Place};
use spvdx_model::{Inst, InstRef, Module};
use spvdx_writers::style::TextOptions;
use spvdx_writers::{llvm, spirv};

use super::{Diagnostic, Line, Location, Related, SourceLocation};
use crate::Rule;

/// How many instructions are shown on each side of the one to change.
const NEIGHBOURS: u32 = 2;
/// Longer instructions, such as embedded sources, are cut.
const LINE_CHARACTERS: usize = 240;

pub(super) struct Locator<'m> {
    module: &'m Module,
    printer: Printer<'m>,
    sources: SourceMap<'m>,
}

enum Printer<'m> {
    Spirv(spirv::text::Printer<'m>),
    Llvm(llvm::text::Printer<'m>),
}

impl<'m> Locator<'m> {
    pub fn new(module: &'m Module) -> Self {
        let printer = match module.spirv() {
            Some(_) => Printer::Spirv(spirv::text::Printer::new(module, TextOptions::default())),
            None => Printer::Llvm(llvm::text::Printer::new(module, TextOptions::default())),
        };
        Self { module, printer, sources: SourceMap::new(module) }
    }

    /// Takes source lines from the copy of a DXIL module that has debug information, if there is one.
    pub fn with_lines_from(mut self, debug: Option<&'m Module>) -> Self {
        debug.into_iter().for_each(|debug| self.sources.take_lines_from(debug));
        self
    }

    fn line(&self, inst: InstRef<'_>) -> Line {
        let mut text = match &self.printer {
            Printer::Spirv(printer) => printer.line(inst),
            Printer::Llvm(printer) => printer.commented_line(inst),
        };
        if let Some((cut, _)) = text.char_indices().nth(LINE_CHARACTERS) {
            text.replace_range(cut.., "…");
        }
        Line { offset: inst.offset(), text }
    }

    fn location(&self, inst: Inst, neighbours: u32) -> Location {
        let inst = self.module.inst(inst);
        if !inst.exists() {
            return Location::default();
        }
        let lines = |from: u32, to: u32| self.module.range(Inst(from)..Inst(to)).map(|inst| self.line(inst)).collect();
        let Inst(at) = inst.handle();
        let source = self.sources.source_line(inst.handle());
        Location {
            offset: inst.offset(),
            function: self.sources.function_name(inst.handle()),
            source: source.map(|at| SourceLocation { file: at.file, line: at.line, column: at.column, text: at.text }),
            instruction: Some(self.line(inst).text),
            before: lines(at.saturating_sub(neighbours), at),
            after: lines(at + 1, (at + 1 + neighbours).min(self.module.len() as u32)),
        }
    }
}

/// The public form of a diagnostic. Without a locator, its places must be offsets.
pub(super) fn describe(found: diagnostic::Diagnostic, locator: Option<&Locator<'_>>) -> Diagnostic {
    let locate = |place, neighbours| match place {
        Place::Inst(inst) => locator.map(|locator| locator.location(inst, neighbours)).unwrap_or_default(),
        Place::Offset(offset) => Location { offset, ..Location::default() },
    };
    Diagnostic {
        rule: Rule(found.rule),
        severity: found.severity,
        message: found.message,
        reference: found.reference,
        location: locate(found.place, NEIGHBOURS),
        related: found
            .related
            .into_iter()
            .map(|(place, message)| Related { message, location: locate(place, 0) })
            .collect(),
        help: found.help,
    }
}

/// One instruction of a module, among its neighbours.
pub(crate) fn locate(module: &Module, inst: Inst) -> Location {
    Locator::new(module).location(inst, NEIGHBOURS)
}
