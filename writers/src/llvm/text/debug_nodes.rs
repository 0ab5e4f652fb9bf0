//! Debug-info nodes.

use spvdx_model::InstRef;
use spvdx_model::llvm::dwarf::{self, Names};
use spvdx_model::llvm::{DebugLocation, Kind, LocationHints, Metadata, Shape, Slot, Version, at, op};

use super::output::Output;
use crate::style::Paint;

impl<'m> Output<'_, 'm> {
    pub fn location_definition(&mut self, number: usize, location: DebugLocation, hints: LocationHints) {
        self.painted(Paint::Result, format_args!("!{number}"));
        self.put(" = ");
        let values = [
            (at::DILocation::line, location.line.into()),
            (at::DILocation::column, location.column.into()),
            (at::DILocation::scope, location.scope.0.into()),
            (at::DILocation::inlinedAt, location.inlined_at.0.into()),
            (at::DILocation::isImplicitCode, hints.is_implicit.into()),
            (at::DILocation::atomGroup, hints.atom_group),
            (at::DILocation::atomRank, hints.atom_rank.into()),
        ];
        self.fields(op::DILocation, |slot| values.iter().find(|row| row.0 == slot.index).map_or(0, |row| row.1), false);
        self.put(")");
    }

    pub fn debug_node(&mut self, node: InstRef<'m>) {
        let shows_argument = !self.is_current() && node.word(at::DILocalVariable::tag) != dwarf::TAG_AUTO_VARIABLE;
        self.fields(node.op(), |slot| slot.get(node), shows_argument);
        if node.op() == op::DIExpression {
            self.expression(node);
        } else if node.op() == op::GenericDINode && node.operand_count() > at::GenericDINode::operands {
            self.put(", operands: {");
            self.list(node.ids_from(at::GenericDINode::operands), |out, id| out.metadata_operand(out.printer.def(id)));
            self.put("}");
        }
        self.put(")");
    }

    /// The node's name and its fields, without the closing parenthesis.
    fn fields(&mut self, node: spvdx_model::Op, value: impl Fn(&Slot) -> u64, shows_argument: bool) {
        let (printer, version) = (self.printer, self.printer.version);
        self.painted(Paint::Opcode, format_args!("!{node}"));
        self.put("(");
        let shape = Shape::of(node, version).or_else(|| Shape::of(node, Version::LATEST));
        let is_shown = |&(slot, value): &(&Slot, u64)| match slot.field.kind {
            _ if slot.since > version => false,
            _ if slot.always || (shows_argument && slot.field.name == "arg") => true,
            Kind::Text => Metadata(printer.def(id(value))).bytes().is_some_and(|bytes| !bytes.is_empty()),
            _ => value != dwarf::implied(node, slot),
        };
        let fields = shape.iter().flat_map(|shape| shape.slots).map(|slot| (slot, value(slot))).filter(is_shown);
        let is_unsigned = fields.clone().any(|(slot, _)| slot.field.name == "isUnsigned");
        self.list(fields, |out, (slot, value)| {
            out.text.extend([slot.field.name, ": "]);
            out.field_value(
                if is_unsigned && slot.field.kind == Kind::Signed { Kind::Wide } else { slot.field.kind },
                value,
            );
        });
    }

    fn field_value(&mut self, kind: Kind, value: u64) {
        let operand = || Metadata(self.printer.def(id(value)));
        match (kind, Names::of(kind)) {
            (Kind::Node, _) => self.metadata_operand(*operand()),
            (Kind::Bound, _) => match operand().value().and_then(|bound| bound.signed_int()) {
                Some(bound) => self.number(bound),
                None => self.metadata_operand(*operand()),
            },
            (Kind::Text, _) => {
                let text = operand();
                if self.has_room_for(*text) {
                    self.string(text.bytes().unwrap_or_default());
                }
            }
            (Kind::Bool, _) => self.number(value != 0),
            (Kind::Optional, _) => self.number(value.saturating_sub(1)),
            (Kind::Signed | Kind::Count, _) => self.number(value as i64),
            (Kind::DebugFlags | Kind::SubprogramFlags, Some(names)) if value != 0 => {
                self.debug_flags(kind, names, value)
            }
            (Kind::DebugFlags | Kind::SubprogramFlags, _) | (_, None) => self.number(value),
            (_, Some(names)) => self.dwarf_name(kind, names, value),
        }
    }

    fn dwarf_name(&mut self, kind: Kind, names: &Names, number: u64) {
        match names.suffix(number).filter(|_| Names::is_known(kind, number, self.printer.version)) {
            Some(suffix) => self.painted(Paint::Type, format_args!("{}{suffix}", names.prefix)),
            None => self.number(number),
        }
    }

    /// Each flag that has a name, then the others as one number. Two pairs of bits each have one name.
    fn debug_flags(&mut self, kind: Kind, names: &Names, flags: u64) {
        let pairs = if kind == Kind::DebugFlags { [dwarf::ACCESS_FLAGS, dwarf::INHERITANCE_FLAGS] } else { [0; 2] };
        let (mut rest, mut unnamed, mut parts) = (flags, 0, Vec::new());
        while rest != 0 {
            let bit = 1 << rest.trailing_zeros();
            let part = rest & pairs.into_iter().find(|pair| pair & bit != 0).unwrap_or(bit);
            rest &= !part;
            match names.suffix(part).is_some() && Names::is_known(kind, part, self.printer.version) {
                true => parts.push(part),
                false => unnamed |= part,
            }
        }
        for (index, part) in parts.into_iter().chain((unnamed != 0).then_some(unnamed)).enumerate() {
            self.put(if index == 0 { "" } else { " | " });
            self.dwarf_name(kind, names, part);
        }
    }

    /// Operations have names only if the whole expression is well formed.
    fn expression(&mut self, node: InstRef<'m>) {
        let elements: Vec<u64> =
            (at::DIExpression::elements..node.operand_count()).step_by(2).map(|index| node.wide(index)).collect();
        let (mut operations, mut rest) = (Vec::new(), elements.as_slice());
        while let [operation, after @ ..] = rest {
            let split =
                dwarf::argument_count(*operation, self.printer.version).and_then(|count| after.split_at_checked(count));
            let Some((arguments, after)) =
                split.filter(|split| *operation != dwarf::OP_BIT_PIECE || split.1.is_empty())
            else {
                return self.list(&elements, Self::number);
            };
            operations.push((*operation, arguments));
            rest = after;
        }
        self.list(operations, |out, (operation, arguments)| {
            out.dwarf_name(Kind::Wide, &dwarf::OPERATIONS, operation);
            for (index, &argument) in arguments.iter().enumerate() {
                out.put(", ");
                out.field_value(
                    if (operation, index) == (dwarf::OP_CONVERT, 1) { Kind::DwarfEncoding } else { Kind::Wide },
                    argument,
                );
            }
        });
    }
}

fn id(value: u64) -> spvdx_model::Id {
    spvdx_model::Id(value as u32)
}
