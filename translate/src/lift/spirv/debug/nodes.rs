//! The debug instructions outside the functions become nodes, by the table.

use rustc_hash::FxHashMap;
use spvdx_model::llvm::{Builder, at, dwarf, op as ir, wide};
use spvdx_model::spirv::ext::ShaderDebugInfo as debug;
use spvdx_model::spirv::{ExtSet, StorageClass, op};
use spvdx_model::{Id, InstRef};

use super::sources::string;
use super::{Ext, LAST_COLUMN, Lifter, constant};
use crate::debug::expression::Expression;
use crate::debug::table::{self, Part, Row};
use crate::debug::{leave_out, node, text};
use crate::hub::space;

/// The instructions that are read where they are used, or that describe no part of the source.
const WITHOUT_NODE: [u32; 10] = [
    debug::DebugInfoNone,
    debug::DebugSource,
    debug::DebugSourceContinued,
    debug::DebugExpression,
    debug::DebugOperation,
    debug::DebugTypeTemplate,
    debug::DebugEntryPoint,
    debug::DebugBuildIdentifier,
    debug::DebugStoragePath,
    super::types::SUBRANGE,
];

/// The operands of a node that is being made.
pub(super) struct Draft {
    pub operands: Vec<u32>,
    /// The first operand of the instruction that its row does not cover.
    pub rest: usize,
    scope: Id,
    symbol: Id,
}

impl Draft {
    /// A field that the node lacks takes nothing.
    pub fn set(&mut self, field: usize, word: u32) {
        self.operands.get_mut(field).into_iter().for_each(|operand| *operand = word);
    }

    pub fn set_wide(&mut self, field: usize, number: u64) {
        self.operands[field..][..2].copy_from_slice(&wide(number));
    }
}

impl<'m> Lifter<'m> {
    /// Reads what is outside the functions, once the globals are declared.
    pub(in crate::lift::spirv) fn read_debug_info(&mut self, head: impl Iterator<Item = InstRef<'m>> + Clone) {
        // Every file and every name is a string.
        if head.clone().take_while(|inst| inst.type_id().is_none()).all(|inst| inst.op() != op::String) {
            return;
        }
        self.read_texts(head.clone());
        let all: Vec<_> = head.clone().filter_map(Ext::of).collect();
        // Only a composite is worth naming before it is defined.
        for composite in all.iter().filter(|ext| ext.number == debug::DebugTypeComposite) {
            self.debug.nodes.insert(composite.inst.result(), self.out.reserve());
        }
        let mut globals = FxHashMap::<Id, Vec<Id>>::default();
        for &ext in all.iter().filter(|ext| !WITHOUT_NODE.contains(&ext.number)) {
            if self.define_node(ext, &mut globals).is_none() {
                let info =
                    ExtSet::ShaderDebugInfo.instruction(ext.number).or(ExtSet::OpenClDebugInfo.instruction(ext.number));
                let name = info.map(|info| format!("{} instructions", info.name));
                leave_out(&mut self.out.description, &name.unwrap_or(format!("instructions numbered {}", ext.number)));
            }
        }
        all.iter().for_each(|&ext| self.link_node(ext));
        for unit in self.out.description.debug.units.clone() {
            let list = globals.get(&unit).map_or(Id::NONE, |list| self.out.tuple(list));
            self.out.operands_mut(unit)[at::DICompileUnit::globals] = list.0;
        }
        self.unit_of_source(head);
    }

    fn row(&self, ext: Ext<'m>) -> Option<&'static Row> {
        let is_second = match ext.number {
            debug::DebugTypeTemplateParameter => constant(ext.arg(2)).is_some(),
            debug::DebugLexicalBlock => ext.count() > 4 || !self.is_local_scope(self.known_node(ext.arg(3))),
            _ => false,
        };
        table::rows_of(ext.number).nth(is_second.into())
    }

    /// `globals` gets the variables of each unit.
    fn define_node(&mut self, ext: Ext<'m>, globals: &mut FxHashMap<Id, Vec<Id>>) -> Option<()> {
        let Some(row) = self.row(ext) else { return self.define_opaque_type(ext) };
        let operands = Builder::debug_operands(row.node, &[]);
        let mut draft = Draft { operands, rest: 0, scope: Id::NONE, symbol: Id::NONE };
        row.tags.first().into_iter().for_each(|&tag| draft.set(at::DIBasicType::tag, tag));
        for part in row.parts(ext.set) {
            self.read_part(ext, row, part, &mut draft);
            draft.rest += 1;
        }
        let id = *self.debug.nodes.get(&ext.inst.result()).unwrap_or(&self.out.reserve());
        let unit = if row.node == ir::DICompileUnit { Some(id) } else { self.debug.units.get(&draft.scope).copied() };
        self.debug.units.extend(unit.map(|unit| (id, unit)));
        let mut unit = || unit.unwrap_or_else(|| self.first_unit(Id::NONE));
        let unit = matches!(ext.number, debug::DebugFunction | debug::DebugGlobalVariable).then(&mut unit);
        self.complete(ext, row, unit.unwrap_or_default(), &mut draft)?;
        self.out.define(id, row.node, Id::NONE, &draft.operands);
        self.debug.nodes.insert(ext.inst.result(), id);
        match (row.node, unit) {
            (ir::DICompileUnit, _) => {
                self.name_file_of(id);
                self.out.description.debug.units.push(id);
            }
            (ir::DISubprogram, _) => self.describe_function(draft.symbol, id),
            (_, Some(unit)) => globals.entry(unit).or_default().push(self.describe_global(draft.symbol, id)),
            _ => {}
        }
        Some(())
    }

    fn read_part(&mut self, ext: Ext<'m>, row: &Row, part: Part, draft: &mut Draft) {
        let (operand, word) = (ext.arg(draft.rest), || ext.word(draft.rest));
        let (field, value) = match part {
            Part::Text(field) => (field, text(&mut self.out, &string(operand)).0),
            Part::File(field) => (field, self.file(operand).0),
            Part::Line(field) | Part::Number(field) => (field, word()),
            Part::Column(field) | Part::Argument(field) => (field, if word() > LAST_COLUMN { 0 } else { word() }),
            Part::Coded(field, codes) => (field, codes.to_llvm(word())),
            Part::Flags(field) => {
                let flags = word();
                return table::set_flags(row.node, &mut draft.operands, field, flags);
            }
            Part::Space(field) => (field, space::of_class(StorageClass(word())).wrapping_add(1)),
            Part::Bits(field) => return draft.set_wide(field, constant(operand).unwrap_or(0)),
            Part::Value(field) => {
                let width = operand.ty().width().clamp(1, u64::BITS);
                (field, constant(operand).map_or(0, |bits| self.out.metadata_int(width, bits).0))
            }
            Part::Scope(field) => {
                draft.scope = self.scope(operand);
                (field, draft.scope.0)
            }
            Part::Type(field) | Part::Class(field) => (field, self.debug_type(operand).0),
            Part::Signature(field) => (field, self.linked(operand, debug::DebugTypeFunction).0),
            Part::Link(field, number) => (field, self.linked(operand, number).0),
            Part::Symbol => return draft.symbol = operand.result(),
            Part::SetVersion | Part::DwarfVersion => return,
        };
        draft.set(field, value);
    }

    fn linked(&self, operand: InstRef<'m>, number: u32) -> Id {
        Ext::numbered(operand, number).map_or(Id::NONE, |_| self.known_node(operand))
    }

    fn scope(&mut self, operand: InstRef<'m>) -> Id {
        let target = Ext::numbered(operand, debug::DebugTypeTemplate).map_or(operand, |template| template.arg(0));
        let scopes = [ir::DICompileUnit, ir::DISubprogram, ir::DILexicalBlock, ir::DILexicalBlockFile, ir::DINamespace];
        let node = self.known_node(target);
        if scopes.contains(&self.metadata(node).op()) { node } else { self.linked(target, debug::DebugTypeComposite) }
    }

    /// Adds what LLVM needs and the row does not give. Fails if the node cannot be in that scope.
    fn complete(&mut self, ext: Ext<'m>, row: &Row, unit: Id, draft: &mut Draft) -> Option<()> {
        match row.node {
            ir::DICompileUnit => {
                use at::DICompileUnit::{distinct, emissionKind, language};
                draft.set(distinct, 1);
                draft.set(emissionKind, dwarf::FULL_DEBUG);
                if draft.operands[language] == 0 {
                    draft.set(language, self.language());
                }
            }
            ir::DISubprogram if ext.number == debug::DebugFunction => {
                draft.set(at::DISubprogram::distinct, 1);
                draft.set(at::DISubprogram::unit, unit.0);
                draft.operands[at::DISubprogram::spFlags] |= dwarf::SUBPROGRAM_DEFINITION;
            }
            ir::DISubprogram => draft.operands[at::DISubprogram::spFlags] &= !dwarf::SUBPROGRAM_DEFINITION,
            ir::DIGlobalVariable => {
                draft.set(at::DIGlobalVariable::distinct, 1);
                self.require_type(draft, at::DIGlobalVariable::r#type);
            }
            ir::DILexicalBlock | ir::DILexicalBlockFile | ir::DILocation => {
                self.is_local_scope(draft.scope).then_some(())?;
                draft.set(at::DILocation::distinct, matches!(row.node, ir::DILexicalBlock | ir::DILocation).into());
                if row.node == ir::DILexicalBlock && draft.operands[at::DILexicalBlock::line] == 0 {
                    draft.set(at::DILexicalBlock::column, 0);
                }
            }
            // No variable is a function.
            ir::DILocalVariable if Ext::numbered(ext.arg(1), debug::DebugTypeFunction).is_some() => {
                draft.set(at::DILocalVariable::r#type, 0);
            }
            _ => self.complete_type(ext, draft),
        }
        Some(())
    }

    /// Gives the `DIGlobalVariableExpression` for a variable that describes a global or a constant.
    fn describe_global(&mut self, symbol: Id, variable: Id) -> Id {
        use at::DIGlobalVariableExpression::{expr, var};
        let symbol = self.module.def(symbol);
        let value = constant(symbol).filter(|_| symbol.op() != op::SpecConstant);
        let expression = value.map(Expression::constant).unwrap_or_default().write(&mut self.out);
        let whole = node(&mut self.out, ir::DIGlobalVariableExpression, &[(var, variable.0), (expr, expression.0)]);
        let global = self.debug_value(symbol);
        if self.out.value(global).op() == ir::Global {
            self.out.description.debug.globals.push((global, whole));
        }
        whole
    }

    /// Fills in what an instruction says about others, which may follow it.
    fn link_node(&mut self, ext: Ext<'m>) {
        match ext.number {
            debug::DebugTypeComposite => self.link_members(ext),
            debug::DebugTypeTemplate => {
                let parameters = ext.args_from(1).map(|it| self.linked(it, debug::DebugTypeTemplateParameter));
                let parameters: Vec<_> = parameters.filter(|parameter| parameter.is_some()).collect();
                let (target, list) = (self.known_node(ext.arg(0)), self.out.tuple(&parameters));
                if let Some(field) = self.metadata(target).position_of("templateParams") {
                    self.out.operands_mut(target)[field] = list.0;
                }
            }
            debug::DebugEntryPoint => {
                let (unit, producer) = (self.linked(ext.arg(1), debug::DebugCompilationUnit), string(ext.arg(2)));
                if unit.is_some() && !producer.is_empty() {
                    self.out.operands_mut(unit)[at::DICompileUnit::producer] = text(&mut self.out, &producer).0;
                }
            }
            _ => {}
        }
    }
}
