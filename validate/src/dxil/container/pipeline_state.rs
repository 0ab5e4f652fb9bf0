//! `PSV0` against the program. Its strings and semantic indices may be laid out in any way that wastes nothing.

use std::cell::Cell;
use std::fmt::Display;

use spvdx_model::diagnostic::Place;
use spvdx_model::dxil::derive::Deriver;
use spvdx_model::dxil::parts::{
    DependencySource, DependencyTable, DependencyTarget, PipelineElement, PipelineOffsets, PipelineState, Record,
    RuntimeInfo, stage_fields, string_at, with_offsets,
};
use spvdx_model::dxil::{EntryPoint, Part, SemanticKind, ShaderKind, SignatureElement};

use super::mismatch::{REBUILD, differences, mismatch, quoted};
use crate::{Findings, error};

rules! {
    /// `PSV0` must describe the program.
    ///
    /// The runtime checks a pipeline against this part without reading the program. It holds the stage's properties,
    /// the resources' bindings, the signature elements, and which outputs depend on which inputs and on the view id.
    /// The validator version that the module declares decides the part's version, and so the size of its records.
    PIPELINE_STATE = "container-pipeline-state" {
        section: "DXIL, container format",
        references: ["Container.ContentMatches", "Container.ContentInvalid", "Container.PartMatches"],
        example: "
            ; part PSV0: word 10 = 3
        ",
    }

    /// Every string and semantic index in `PSV0` must be used.
    ///
    /// The part's tables hold only what its signature elements and its entry point's name refer to, apart from an
    /// empty string at the start and the zeros that pad the strings to a multiple of four bytes.
    PIPELINE_STATE_UNUSED = "container-pipeline-state-unused" {
        section: "DXIL, container format",
        references: ["Container.UnusedItemInTable"],
        example: "
            ; part PSV0: word 13 = 0
        ",
    }
}

/// The bytes at the start of [`RuntimeInfo`] whose layout depends on the stage.
const STAGE_BYTES: usize = 16;

pub(super) fn check(part: &Part, found: &PipelineState, deriver: &Deriver<'_>, findings: &Findings<'_>) {
    let Some(entry) = deriver.program.only_entry_point() else { return };
    let expected = &deriver.pipeline_state();
    findings.check(super::view_id::check(deriver, expected));
    let comparison =
        Comparison { part, entry, found, expected, at: found.offsets(), findings, differs: Cell::new(false) };
    if comparison.record_sizes() {
        comparison.runtime_info(deriver.program.kind);
        comparison.resources();
        comparison.tables();
        comparison.dependencies();
    }
    if comparison.differs.get() {
        let message = "part PSV0 would make the runtime check another shader than this one";
        let finding = error(&PIPELINE_STATE, Place::Offset(part.header_offset()), message);
        findings.report(finding.cite("Container.PartMatches").help(REBUILD));
    }
}

struct Comparison<'a> {
    part: &'a Part,
    entry: &'a EntryPoint,
    found: &'a PipelineState,
    expected: &'a PipelineState,
    at: PipelineOffsets,
    findings: &'a Findings<'a>,
    differs: Cell<bool>,
}

/// Which bytes of the string table start a string that is referred to, and which semantic indices are.
struct Uses {
    strings: Vec<bool>,
    indices: Vec<bool>,
}

impl Comparison<'_> {
    fn differ(&self, offset: usize, what: impl Display, found: impl Display, expected: impl Display) {
        self.differs.set(true);
        let finding = mismatch(&PIPELINE_STATE, self.part, offset, what, found, expected);
        self.findings.report(finding.cite("Container.ContentMatches"));
    }

    fn same<T: PartialEq + Display>(&self, offset: usize, what: impl Display, found: T, expected: T) -> bool {
        let is_same = found == expected;
        if !is_same {
            self.differ(offset, what, found, expected);
        }
        is_same
    }

    fn malformed(&self, offset: usize, problem: impl Display) {
        self.differs.set(true);
        let place = Place::Offset(self.part.offset + offset);
        let finding = error(&PIPELINE_STATE, place, format!("in part PSV0, {problem}"));
        self.findings.report(finding.cite("Container.ContentInvalid"));
    }

    fn fields<R: Record>(&self, offset: usize, owner: impl Display, found: &R, expected: &R) {
        for difference in differences(found, expected) {
            let what = format_args!("`{}` of {owner}", difference.field);
            self.differ(offset + difference.offset, what, difference.found, difference.expected);
        }
    }

    fn record_sizes(&self) -> bool {
        let (found, expected) = (self.found, self.expected);
        let sizes = [
            (self.at.info, "the size of the runtime information", found.info.stride, expected.info.stride),
            (self.at.resources, "the size of a resource", found.resources.stride, expected.resources.stride),
            (self.at.elements, "the size of a signature element", found.elements.stride, expected.elements.stride),
        ];
        let mut stated = sizes.into_iter().filter(|&(_, _, found, expected)| found != 0 && expected != 0);
        stated.all(|(records, what, found, expected)| self.same(records - 4, what, found, expected))
    }

    fn runtime_info(&self, stage: ShaderKind) {
        let (found, expected) = (self.found.runtime_info(), self.expected.runtime_info());
        let [found_bytes, expected_bytes] = [found, expected].map(|info| info.stage_bytes());
        let mut end = 0;
        for (offset, field) in with_offsets(stage_fields(stage)) {
            end = offset + field.bytes;
            let value = |bytes: u128| bytes << (128 - 8 * end) >> (128 - 8 * field.bytes);
            let what = format_args!("`{}` of the runtime information", field.name);
            self.same(self.at.info + offset, what, value(found_bytes), value(expected_bytes));
        }
        for (offset, &byte) in found_bytes.to_le_bytes().iter().enumerate().skip(end) {
            self.same(self.at.info + offset, format_args!("unused byte {offset} of the runtime information"), byte, 0);
        }
        let expected = RuntimeInfo { entry_name: found.entry_name, ..expected };
        for difference in differences(&found, &expected).filter(|difference| difference.offset >= STAGE_BYTES) {
            let what = format_args!("`{}` of the runtime information", difference.field);
            self.differ(self.at.info + difference.offset, what, difference.found, difference.expected);
        }
    }

    fn resources(&self) {
        let (found, expected) = (&self.found.resources, &self.expected.resources);
        if self.same(self.at.resource_count, "the number of resources", found.rows.len(), expected.rows.len()) {
            for (index, (resource, wanted)) in found.rows.iter().zip(&expected.rows).enumerate() {
                self.fields(
                    self.at.resources + index * found.stride,
                    format_args!("resource {index}"),
                    resource,
                    wanted,
                );
            }
        }
    }

    /// The strings and semantic indices, and what refers to them.
    fn tables(&self) {
        let found = self.found;
        if found.strings.last().is_some_and(|&byte| byte != 0) {
            return self
                .malformed(self.at.strings + found.strings.len() - 1, "the last string has no terminating zero");
        }
        let mut uses =
            Uses { strings: vec![false; found.strings.len()], indices: vec![false; found.semantic_indices.len()] };
        if found.runtime_info().element_counts() == self.expected.runtime_info().element_counts() {
            for (index, declared) in self.entry.elements().take(found.elements.rows.len()).enumerate() {
                self.element(index, declared, &mut uses);
            }
        }
        if found.has_version(3) {
            let offset = self.at.info + RuntimeInfo::VERSION_BYTES[2];
            let wanted = Some(self.expected.runtime_info().entry_name);
            self.string(offset, "the entry point's name", found.runtime_info().entry_name, wanted, &mut uses);
        }
        self.unused(&uses);
    }

    /// Checks a reference to a string, and says whether it is one. Without `wanted`, any string will do.
    fn string(&self, offset: usize, what: impl Display, found: u32, wanted: Option<u32>, uses: &mut Uses) -> bool {
        let Some(used) = uses.strings.get_mut(found as usize) else {
            self.malformed(offset, format_args!("{what} is at {found}, past the end of the string table"));
            return false;
        };
        *used = true;
        if let Some(wanted) = wanted {
            let text = string_at(&self.found.strings, found as usize);
            let wanted = string_at(&self.expected.strings, wanted as usize);
            if text != wanted {
                self.differ(self.at.strings + found as usize, what, quoted(text), quoted(wanted));
            }
        }
        true
    }

    fn element(&self, index: usize, declared: &SignatureElement, uses: &mut Uses) {
        let (found, wanted) = (&self.found.elements.rows[index], &self.expected.elements.rows[index]);
        let offset = self.at.elements + index * self.found.elements.stride;
        let owner = format_args!("signature element {index}");
        // A system value is known by its kind.
        let name = (declared.kind == SemanticKind::Arbitrary).then_some(wanted.name);
        self.string(offset, format_args!("the semantic of {owner}"), found.name, name, uses);
        let start = found.semantic_indices as usize;
        match self.found.indices_of(found).filter(|_| !uses.indices.is_empty()) {
            None => self.malformed(offset + 4, format_args!("the semantic indices of {owner} lie outside their table")),
            Some(indices) => {
                uses.indices[start..][..indices.len()].fill(true);
                if found.rows == wanted.rows {
                    let what = format_args!("the number of semantic indices of {owner}");
                    self.same(offset + 4, what, indices.len(), declared.indices.len());
                }
                for (row, (index, wanted)) in indices.iter().zip(&declared.indices).enumerate() {
                    let what = format_args!("the semantic index of row {row} of {owner}");
                    self.same(self.at.semantic_indices + 4 * (start + row), what, index, wanted);
                }
            }
        }
        let wanted = PipelineElement { name: found.name, semantic_indices: found.semantic_indices, ..*wanted };
        self.fields(offset, owner, found, &wanted);
    }

    /// Reports the first unused item of each table.
    fn unused(&self, uses: &Uses) {
        let report = |offset: usize, item: String| {
            let message = format!("in part PSV0, nothing refers to {item}");
            self.findings.report(error(&PIPELINE_STATE_UNUSED, Place::Offset(self.part.offset + offset), message));
        };
        let strings = &self.found.strings;
        let padding = strings.iter().rev().take(3).take_while(|&&byte| byte == 0).count();
        let starts_string = |at: usize| if at == 0 { strings[0] != 0 } else { strings[at - 1] == 0 };
        if let Some(at) = (0..strings.len() - padding).find(|&at| starts_string(at) && !uses.strings[at]) {
            report(self.at.strings + at, format!("the string {}", quoted(string_at(strings, at))));
        }
        if let Some(at) = uses.indices.iter().position(|used| !used) {
            report(self.at.semantic_indices + 4 * at, format!("entry {at} of the semantic indices"));
        }
    }

    fn dependencies(&self) {
        let (found, expected) = (&self.found.dependencies, &self.expected.dependencies);
        if found == expected {
            return;
        }
        // Tables of other sizes follow from a difference in the runtime information.
        let tables = self.expected.runtime_info().dependency_tables();
        if tables != self.found.runtime_info().dependency_tables() {
            return;
        }
        for table in tables {
            if let Some(at) = (table.start..table.end()).find(|&at| found.get(at) != expected.get(at)) {
                let [found, expected] = [found, expected].map(|words| words.get(at).copied().unwrap_or(0));
                let bit = (found ^ expected).trailing_zeros();
                let what = describe_dependency(&table, at - table.start, bit as usize);
                self.differ(self.at.dependencies + 4 * at, what, found >> bit & 1, expected >> bit & 1);
            }
        }
    }
}

fn describe_dependency(table: &DependencyTable, word: usize, bit: usize) -> String {
    let component = |index: usize| format!("{}.{}", index / 4, ['x', 'y', 'z', 'w'][index % 4]);
    let (source, target) = (component(word / table.row_words), component(word % table.row_words * 32 + bit));
    let source = match table.source {
        DependencySource::ViewId => "the view id".to_owned(),
        DependencySource::Inputs => format!("input {source}"),
        DependencySource::PatchConstants => format!("patch constant {source}"),
    };
    match table.target {
        DependencyTarget::Stream(0) => format!("the bit for whether output {target} depends on {source}"),
        DependencyTarget::Stream(stream) => {
            format!("the bit for whether output {target} of stream {stream} depends on {source}")
        }
        DependencyTarget::PatchConstants => {
            format!("the bit for whether patch or primitive output {target} depends on {source}")
        }
    }
}
