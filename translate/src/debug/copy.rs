//! Copies debug information from one LLVM module to another: into the hub, or out of it.

use spvdx_model::llvm::{Builder, Class, DebugLocation, Metadata, Value, Version, at, named_metadata, op};
use spvdx_model::{Id, IdMap, InstRef, Module};

use super::expression::Expression;
use super::upgrade::Upgrade;
use super::{emit_variable, leave_out};
use crate::hub::Emitter;

/// Each unit that it copies, and each symbol that it describes, goes into the emitter's description.
pub struct Copier<'m> {
    pub(super) source: &'m Module,
    ids: IdMap<Id>,
    /// The nodes that have an id, and are not defined yet.
    pending: Vec<Metadata<'m>>,
    /// For the nodes of LLVM 3.7.
    pub(super) upgrade: Option<Upgrade<'m>>,
}

impl<'m> Copier<'m> {
    /// Copies the units of an input of any version. None if it has no debug information.
    pub fn of_input(source: &'m Module, out: &mut Emitter) -> Option<Self> {
        let units = named_metadata(source, "llvm.dbg.cu")?.elements().filter(|unit| unit.op() == op::DICompileUnit);
        let upgrade = Some(units.clone().next()?).filter(|_| !Version::of(source).is_current()).map(Upgrade::new);
        Some(Self::new(source, units.map(|unit| unit.result()), upgrade, out))
    }

    /// Copies the units of a hub.
    pub fn of_hub(hub: &'m Module, units: &[Id], out: &mut Emitter) -> Option<Self> {
        (!units.is_empty()).then(|| Self::new(hub, units.iter().copied(), None, out))
    }

    fn new(
        source: &'m Module,
        units: impl Iterator<Item = Id>,
        upgrade: Option<Upgrade<'m>>,
        out: &mut Emitter,
    ) -> Self {
        let mut copier = Self { source, ids: source.id_map(), pending: Vec::new(), upgrade };
        units.for_each(|unit| _ = copier.node(out, unit));
        copier
    }

    /// The copy of a node, and of all that it refers to.
    pub fn node(&mut self, out: &mut Emitter, node: Id) -> Id {
        let id = self.promise(out, Metadata(self.source.def(node)));
        while let Some(node) = self.pending.pop() {
            self.define(out, node);
        }
        id
    }

    /// The id that a node will have. What is not metadata, or wraps anything but a number, becomes none.
    pub(super) fn promise(&mut self, out: &mut Emitter, node: Metadata<'m>) -> Id {
        if node.is_null() || self.ids.get(node.result()).is_some() {
            return *self.ids.get(node.result());
        }
        let id = match (node.bytes(), node.value()) {
            (Some(text), _) => out.metadata_string(text),
            (_, Some(value)) => {
                let number = value.ty().int_bits().filter(|&bits| bits <= u64::BITS).zip(value.int());
                number.map_or(Id::NONE, |(width, bits)| out.metadata_int(width, bits))
            }
            _ if node.op() == op::DIExpression => self.expression(node).unwrap_or_default().write(out),
            _ if node.is_node() => {
                self.pending.push(node);
                out.reserve()
            }
            _ => Id::NONE,
        };
        *self.ids.entry(node.result()) = id;
        id
    }

    fn expression(&self, node: Metadata<'_>) -> Option<Expression> {
        let version = if self.upgrade.is_some() { Version::DXIL } else { Version::LATEST };
        Expression::read(node, version).filter(|_| node.op() == op::DIExpression)
    }

    fn define(&mut self, out: &mut Emitter, node: Metadata<'m>) {
        let (id, mut operands) = (*self.ids.get(node.result()), node.operands().to_vec());
        node.for_each_id(|index, _| {
            let operand = self.upgrade.as_ref().map_or(Metadata(node.arg(index)), |old| old.operand(node, index));
            operands[index] = self.promise(out, operand).0;
        });
        if self.upgrade.is_some() && Class::of(node.op()) == Class::DebugNode {
            operands.resize(operands.len().max(Builder::debug_operands(node.op(), &[]).len()), 0);
            self.bring_up_to_date(out, node, &mut operands);
        }
        out.define(id, node.op(), Id::NONE, &operands);
        if node.op() == op::DICompileUnit {
            out.description.debug.units.push(id);
        }
    }

    /// That of an instruction of the source, or none.
    pub fn location(&mut self, out: &mut Emitter, inst: InstRef<'_>) -> DebugLocation {
        let Some(location) = Value(inst).location() else { return DebugLocation::default() };
        DebugLocation {
            scope: self.node(out, location.scope),
            inlined_at: self.node(out, location.inlined_at),
            ..location
        }
    }

    /// Gives `id` what a function or a global of the source has attached.
    pub fn describe(&mut self, out: &mut Emitter, symbol: InstRef<'m>, id: Id) {
        let attached = Value(symbol).attachments().filter(|(kind, _)| kind == b"dbg").map(|(_, node)| node);
        let described = self.upgrade.as_ref().and_then(|old| old.describing(symbol));
        for node in attached.chain(described) {
            let copy = self.node(out, node.result());
            match node.op() {
                op::DISubprogram if symbol.op() == op::Function => {
                    _ = out.description.debug.subprograms.insert(id, copy)
                }
                op::DIGlobalVariableExpression => out.description.debug.globals.push((id, copy)),
                op::DIGlobalVariable => {
                    let expression = self.with_expression(out, node);
                    out.description.debug.globals.push((id, expression));
                }
                _ => {}
            }
        }
    }

    /// Emits a debug record of the source, given what its value has become, or none.
    pub fn record(&mut self, out: &mut Emitter, record: InstRef<'m>, mut value: Id) {
        if record.op() == op::DebugLabel {
            return leave_out(&mut out.description, "labels");
        }
        let (variable, expression) =
            (record.arg(at::DebugVariable::variable), record.arg(at::DebugVariable::expression));
        let Some(mut expression) = self.expression(Metadata(expression)) else {
            return leave_out(&mut out.description, "unknown expressions");
        };
        if record.arg(at::DebugVariable::value).op() == op::DIArgList {
            leave_out(&mut out.description, "variables that are computed from several values");
            (value, expression.operations) = (Id::NONE, Vec::new());
        }
        let is_address = record.op() == op::DebugVariable && record.word(at::DebugVariable::is_address) != 0;
        let operands = [value, self.node(out, variable.result()), expression.write(out)];
        let location = self.location(out, record);
        emit_variable(out, location, operands, is_address);
    }
}
