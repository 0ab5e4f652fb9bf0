//! Lines, and the extended instructions that describe the source.

mod nodes;
mod sources;
mod types;

use rustc_hash::FxHashMap;
use spvdx_model::analysis::{Block, Function};
use spvdx_model::llvm::{DebugLocation, Metadata, at, dwarf, op as ir};
use spvdx_model::spirv::ext::ShaderDebugInfo as debug;
use spvdx_model::spirv::{ExtSet, op};
use spvdx_model::{Id, Inst, InstRef};

use super::Lifter;
use super::pointers::Target;
use crate::debug::expression::Expression;
use crate::debug::table::{OPERATIONS, Set};
use crate::debug::types::{piece_at, type_of_variable};
use crate::debug::{emit_variable, leave_out, node, plain_subprogram, subprogram_of};

const TRANSLATOR_SET: &str = "NonSemantic.Shader.DebugInfo.200";
/// LLVM has 16 bits for a column, and for the number of a parameter.
const LAST_COLUMN: u32 = u16::MAX as u32;

pub(super) fn is_debug(inst: InstRef<'_>) -> bool {
    match inst.op() {
        op::Line | op::NoLine => true,
        op::ExtInst | op::ExtInstWithForwardRefsKHR => matches!(
            ExtSet::imported_by(inst.arg(0)),
            Some(ExtSet::DebugInfo | ExtSet::OpenClDebugInfo | ExtSet::ShaderDebugInfo | ExtSet::GraphDebugInfo)
        ),
        _ => false,
    }
}

/// An instruction of one of the sets. Its operands count from after its number.
#[derive(Clone, Copy)]
struct Ext<'m> {
    inst: InstRef<'m>,
    set: Set,
    number: u32,
}

impl<'m> Ext<'m> {
    const FIRST_OPERAND: usize = 2;

    fn of(inst: InstRef<'m>) -> Option<Self> {
        let import = matches!(inst.op(), op::ExtInst | op::ExtInstWithForwardRefsKHR).then(|| inst.arg(0))?;
        let set = match ExtSet::imported_by(import)? {
            ExtSet::DebugInfo => Set::First,
            ExtSet::OpenClDebugInfo => Set::OpenCl,
            ExtSet::ShaderDebugInfo if import.string_is(0, TRANSLATOR_SET) => Set::Translator,
            ExtSet::ShaderDebugInfo => Set::Shader,
            _ => return None,
        };
        Some(Self { inst, set, number: inst.word(1) })
    }

    fn numbered(inst: InstRef<'m>, number: u32) -> Option<Self> {
        Self::of(inst).filter(|ext| ext.number == number)
    }

    fn count(self) -> usize {
        self.inst.operand_count().saturating_sub(Self::FIRST_OPERAND)
    }

    fn arg(self, index: usize) -> InstRef<'m> {
        self.inst.arg(Self::FIRST_OPERAND + index)
    }

    fn args_from(self, first: usize) -> impl Iterator<Item = InstRef<'m>> + Clone {
        (first..self.count()).map(move |index| self.arg(index))
    }

    /// A number that some sets have as a literal, and others as a constant.
    fn word(self, index: usize) -> u32 {
        match self.set.is_non_semantic() {
            true => constant(self.arg(index)).unwrap_or(0) as u32,
            false => self.inst.word(Self::FIRST_OPERAND + index),
        }
    }
}

fn constant(inst: InstRef<'_>) -> Option<u64> {
    match inst.op() {
        op::Constant | op::SpecConstant => Some(inst.wide(0)),
        op::ConstantTrue => Some(1),
        op::ConstantFalse | op::ConstantNull => Some(0),
        _ => None,
    }
}

#[derive(Default)]
pub(super) struct State<'m> {
    /// The node of each debug instruction, and the `DIFile` of each source.
    nodes: FxHashMap<Id, Id>,
    /// The text of each source, by its name.
    texts: FxHashMap<Vec<u8>, Vec<u8>>,
    /// The unit that each node is in.
    units: FxHashMap<Id, Id>,
    /// The open function.
    function: Id,
    /// The open `DebugScope` and its `DebugInlinedAt`, as nodes.
    scope: (Id, Id),
    /// The `DIFile`, the line and the column.
    line: (Id, u32, u32),
    /// The declarations and values that wait for the end of the phis.
    records: Vec<(Ext<'m>, DebugLocation)>,
}

impl<'m> Lifter<'m> {
    /// No line or scope outlasts its block.
    pub(super) fn open_debug_block(&mut self, function: &Function, block: &Block) {
        (self.debug.scope, self.debug.line, self.out.location) = Default::default();
        self.debug.function = function.id;
        if block.index != 0 || self.debug.nodes.is_empty() {
            return;
        }
        let mut insts = self.module.range(block.insts.clone());
        if let Some(definition) = insts.find_map(|inst| Ext::numbered(inst, debug::DebugFunctionDefinition)) {
            let subprogram = self.known_node(definition.arg(0));
            self.describe_function(function.id, subprogram);
        }
    }

    fn describe_function(&mut self, function: Id, subprogram: Id) {
        if self.module.def(function).op() == op::Function && self.metadata(subprogram).op() == ir::DISubprogram {
            self.out.description.debug.subprograms.insert(*self.ids.get(function), subprogram);
        }
    }

    /// One in a block.
    pub(super) fn debug_instruction(&mut self, inst: InstRef<'m>) {
        match (inst.op(), Ext::of(inst).map(|ext| (ext, ext.number))) {
            (op::Line, _) => self.debug.line = (self.file(inst.arg(0)), inst.word(1), inst.word(2)),
            (_, Some((ext, debug::DebugLine))) => self.debug.line = (self.file(ext.arg(0)), ext.word(1), ext.word(3)),
            (op::NoLine, _) | (_, Some((_, debug::DebugNoLine))) => self.debug.line = Default::default(),
            (_, Some((ext, debug::DebugScope))) => {
                let (scope, call) = (self.known_node(ext.arg(0)), self.known_node(ext.arg(1)));
                self.debug.scope = if self.is_local_scope(scope) { (scope, call) } else { Default::default() };
            }
            (_, Some((_, debug::DebugNoScope))) => self.debug.scope = Default::default(),
            (_, Some((ext, debug::DebugDeclare | debug::DebugValue))) => {
                return self.debug.records.push((ext, self.out.location));
            }
            _ => return,
        }
        self.out.location = self.location();
    }

    fn location(&mut self) -> DebugLocation {
        let ((mut scope, inlined_at), (file, line, column)) = (self.debug.scope, self.debug.line);
        if scope.is_none() && file.is_some() {
            scope = self.own_subprogram(file, line);
        }
        if file.is_some() && self.metadata(scope).field("file").result() != file {
            let fields = [(at::DILexicalBlockFile::scope, scope.0), (at::DILexicalBlockFile::file, file.0)];
            scope = node(&mut self.out, ir::DILexicalBlockFile, &fields);
        }
        DebugLocation { line, column: if column > LAST_COLUMN { 0 } else { column }, scope, inlined_at }
    }

    /// That of the open function. If it has none, it starts at its own line, or else at this first one in its body.
    fn own_subprogram(&mut self, file: Id, line: u32) -> Id {
        let function = *self.ids.get(self.debug.function);
        if let Some(&known) = self.out.description.debug.subprograms.get(&function) {
            return known;
        }
        let before = self.module.inst(Inst(self.module.def(self.debug.function).handle().0.wrapping_sub(1)));
        let (file, line) =
            if before.op() == op::Line { (self.file(before.arg(0)), before.word(1)) } else { (file, line) };
        let (unit, name) = (self.first_unit(file), self.out.value(function).name().to_vec());
        let subprogram = plain_subprogram(&mut self.out, &name, unit, file, line);
        self.out.description.debug.subprograms.insert(function, subprogram);
        subprogram
    }

    /// Emits the declarations and values that were met since the last instruction that is no phi.
    #[inline]
    pub(super) fn emit_debug_records(&mut self) {
        if self.debug.records.is_empty() {
            return;
        }
        for (ext, location) in std::mem::take(&mut self.debug.records) {
            if self.debug_record(ext, location).is_none() {
                leave_out(&mut self.out.description, "values with an index or an expression that LLVM cannot hold");
            }
        }
    }

    fn debug_record(&mut self, ext: Ext<'m>, location: DebugLocation) -> Option<()> {
        let variable = Some(self.known_node(ext.arg(0))).filter(|&it| self.metadata(it).op() == ir::DILocalVariable)?;
        // A global that an optimiser has made local is still in the unit's scope.
        let (file, line) = (self.metadata(variable).field("file").result(), location.line);
        if !self.is_local_scope(self.metadata(variable).id(at::DILocalVariable::scope)) {
            self.out.operands_mut(variable)[at::DILocalVariable::scope] = self.own_subprogram(file, line).0;
        }
        let (value, mut expression) = (self.debug_value(ext.arg(1)), expression(ext.arg(2))?);
        let indices = ext.args_from(3).map(constant).collect::<Option<Vec<_>>>()?;
        if !indices.is_empty() {
            expression.piece = Some(piece_at(type_of_variable(*self.metadata(variable)), &indices)?);
        }
        let is_pointer = self.out.type_view(value).is_pointer();
        // A value that is always read through a variable is how an optimiser spells a declaration.
        let is_read = self.out.value(value).op() == ir::Alloca && expression.operations == [[dwarf::OP_DEREF]];
        if is_read && ext.number == debug::DebugValue {
            expression.operations.clear();
        }
        let operands = [value, variable, expression.write(&mut self.out)];
        if value.is_some() || ext.number == debug::DebugValue {
            emit_variable(
                &mut self.out,
                location,
                operands,
                is_read || is_pointer && ext.number == debug::DebugDeclare,
            );
        }
        Some(())
    }

    /// What a value has become, or none if it would take an instruction to compute it.
    fn debug_value(&mut self, value: InstRef<'m>) -> Id {
        let is_number = |inst: InstRef| constant(inst).is_some() && inst.op() != op::SpecConstant;
        let is_vector =
            value.op() == op::ConstantComposite && value.ids_from(0).all(|id| is_number(self.module.def(id)));
        let scalar = value.ty().component();
        match self.pointers.get(&value.result()).map(|pointer| &pointer.target) {
            Some(&(Target::Plain(id) | Target::Descriptors { global: id, .. })) => id,
            None if (is_number(value) || is_vector)
                && matches!(scalar.op(), op::TypeBool | op::TypeInt | op::TypeFloat) =>
            {
                self.value(value).unwrap_or_default()
            }
            _ => *self.ids.get(value.result()),
        }
    }

    fn known_node(&self, inst: InstRef<'_>) -> Id {
        self.debug.nodes.get(&inst.result()).copied().unwrap_or_default()
    }

    fn metadata(&self, node: Id) -> Metadata<'_> {
        Metadata(self.out.module().def(node))
    }

    fn is_local_scope(&self, scope: Id) -> bool {
        subprogram_of(self.metadata(scope)).is_some()
    }
}

fn expression(inst: InstRef<'_>) -> Option<Expression> {
    let mut expression = Expression::default();
    for operation in Ext::numbered(inst, debug::DebugExpression)?.args_from(0) {
        let operation = Ext::numbered(operation, debug::DebugOperation)?;
        let arguments: Vec<_> = (1..operation.count()).map(|index| operation.word(index).into()).collect();
        expression.push(OPERATIONS.iter().find(|row| row.0 == operation.word(0))?.1, &arguments)?;
    }
    Some(expression)
}
