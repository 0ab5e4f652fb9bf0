//! Metadata: tuples, debug-info nodes, named lists and attachments.

use spvdx_model::llvm::dwarf::{self, Names};
use spvdx_model::llvm::{DebugLocation, Kind, Metadata, Shape, Slot, Value, Version, at, op};
use spvdx_model::{InstRef, Role};

use super::numbering::attachments;
use super::output::{Output, escape};
use crate::style::Paint;

impl<'m> Output<'_, 'm> {
    pub fn metadata_operand(&mut self, operand: InstRef<'m>) {
        let operand = Metadata(operand);
        if let Some(bytes) = operand.bytes() {
            if self.has_room_for(*operand) {
                self.put("!");
                self.string(bytes);
            }
        } else if let Some(value) = operand.value() {
            if value.role() == Role::Metadata { self.put("<badref>") } else { self.typed(*value) }
        } else if operand.is_null() {
            self.number("null");
        } else {
            self.name(Paint::Id, *operand);
        }
    }

    pub fn metadata_definition(&mut self, metadata: Metadata<'m>) {
        match metadata.op() {
            op::MetadataKind => return self.metadata_name(Paint::Id, metadata.name()),
            op::NamedMetadata => self.metadata_name(Paint::Result, metadata.name()),
            _ if metadata.is_node() => self.name(Paint::Result, *metadata),
            _ => return self.metadata_operand(*metadata),
        }
        self.put(if metadata.is_distinct() { " = distinct " } else { " = " });
        if metadata.is_node() && !metadata.is_tuple() {
            return self.debug_node(*metadata);
        }
        self.put("!{");
        self.list(metadata.elements(), |out, element| out.metadata_operand(*element));
        self.put("}");
    }

    fn metadata_name(&mut self, paint: Paint, name: &[u8]) {
        let is_plain = |index, byte: u8| {
            byte.is_ascii_alphabetic() || b"-$._".contains(&byte) || (index > 0 && byte.is_ascii_digit())
        };
        self.printer.options.paint(self.text, paint, |out| {
            out.push('!');
            escape(name, is_plain, out);
        });
    }

    pub fn attachments(&mut self, separator: &str, inst: Value<'m>) {
        if let Some(number) = inst.location().and_then(|location| self.printer.numbering.location_number(location)) {
            self.put(separator);
            self.painted(Paint::Id, format_args!("!dbg !{number}"));
        }
        for attachment in attachments(*inst) {
            self.put(separator);
            self.metadata_name(Paint::Id, Metadata(self.printer.def(attachment.kind)).name());
            self.put(" ");
            self.metadata_operand(self.printer.def(attachment.node));
        }
    }

    pub fn location_definition(&mut self, number: usize, location: DebugLocation) {
        self.painted(Paint::Result, format_args!("!{number}"));
        self.put(" = ");
        self.keyword("!DILocation");
        self.put("(line: ");
        self.number(location.line);
        if location.column != 0 {
            self.put(", column: ");
            self.number(location.column);
        }
        self.put(", scope: ");
        self.metadata_operand(self.printer.def(location.scope));
        if location.inlined_at.is_some() {
            self.put(", inlinedAt: ");
            self.metadata_operand(self.printer.def(location.inlined_at));
        }
        self.put(")");
    }

    pub fn debug_node(&mut self, node: InstRef<'m>) {
        self.painted(Paint::Opcode, format_args!("!{}", node.op()));
        self.put("(");
        let slots = Shape::of(node.op(), Version::DXIL).map_or(&[][..], |shape| shape.slots);
        self.list(slots.iter().filter(|slot| is_shown(node, slot)), |out, slot| {
            out.text.extend([slot.field.name, ": "]);
            out.field_value(node, slot.index, slot.field.kind);
        });
        if node.op() == op::DIExpression {
            self.expression(node);
        } else if node.op() == op::GenericDINode && node.operand_count() > at::GenericDINode::operands {
            self.put(", operands: {");
            self.list(node.ids_from(at::GenericDINode::operands), |out, id| out.metadata_operand(out.printer.def(id)));
            self.put("}");
        }
        self.put(")");
    }

    fn field_value(&mut self, node: InstRef<'m>, index: usize, kind: Kind) {
        let word = node.word(index);
        match (kind, Names::of(kind)) {
            (Kind::Node, _) => self.metadata_operand(node.arg(index)),
            (Kind::Text, _) if !self.has_room_for(node) => {}
            (Kind::Text, _) => self.string(Metadata(node.arg(index)).bytes().unwrap_or_default()),
            (Kind::Bool, _) => self.number(word != 0),
            (Kind::Wide, _) => self.number(node.wide(index)),
            (Kind::Signed | Kind::Count, _) => self.number(node.wide(index) as i64),
            (Kind::DebugFlags, _) => self.debug_flags(word.into()),
            (_, Some(names)) if Names::is_known(kind, word.into(), Version::DXIL) => {
                self.dwarf_name(names, word.into())
            }
            _ => self.number(word),
        }
    }

    fn dwarf_name(&mut self, names: &Names, number: u64) {
        match names.suffix(number) {
            Some(suffix) => self.painted(Paint::Type, format_args!("{}{suffix}", names.prefix)),
            None => self.number(number),
        }
    }

    fn debug_flags(&mut self, flags: u64) {
        let bits = dwarf::FLAGS.rows.iter().map(|row| row.0).skip(3).take(13);
        let unnamed = bits.clone().fold(!dwarf::ACCESS_FLAGS, |rest, bit| rest & !bit);
        let masks = [dwarf::ACCESS_FLAGS].into_iter().chain(bits).chain([unnamed]);
        for (index, part) in masks.map(|mask| flags & mask).filter(|&part| part != 0).enumerate() {
            self.put(if index == 0 { "" } else { " | " });
            self.dwarf_name(&dwarf::FLAGS, part);
        }
    }

    /// Operations have names only if the whole expression is well formed.
    fn expression(&mut self, node: InstRef<'m>) {
        let elements: Vec<u64> =
            (at::DIExpression::elements..node.operand_count()).step_by(2).map(|index| node.wide(index)).collect();
        let (mut operations, mut rest) = (Vec::new(), elements.as_slice());
        while let [operation, ..] = rest {
            let length = match *rest {
                [dwarf::OP_DEREF, ..] => 1,
                [dwarf::OP_PLUS, _, ..] => 2,
                [dwarf::OP_BIT_PIECE, _, _] => 3,
                _ => return self.list(&elements, Self::number),
            };
            operations.push((*operation, &rest[1..length]));
            rest = &rest[length..];
        }
        self.list(operations, |out, (operation, arguments)| {
            out.dwarf_name(&dwarf::OPERATIONS, operation);
            for argument in arguments {
                out.put(", ");
                out.number(argument);
            }
        });
    }
}

/// Whether text has the field. `distinct` and the repeated operands are not fields there.
fn is_shown(node: InstRef<'_>, slot: &Slot) -> bool {
    match slot.field.kind {
        _ if slot.always => true,
        Kind::Text => Metadata(node.arg(slot.index)).bytes().is_some_and(|bytes| !bytes.is_empty()),
        Kind::Word if slot.field.name == "arg" && node.word(at::DILocalVariable::tag) != dwarf::TAG_AUTO_VARIABLE => {
            true
        }
        _ => slot.get(node) != dwarf::implied(node.op(), slot),
    }
}
