//! Metadata: tuples, named lists, attachments and debug records.

use spvdx_model::llvm::{self, Metadata, Value, at, op};
use spvdx_model::{InstRef, Role};

use super::numbering::{attachments, is_spelled_in_place};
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
        } else if operand.op() == op::DIArgList {
            self.keyword("!DIArgList");
            self.nested(*operand, |out| {
                out.parameter_list(operand.ids_from(0), false, |out, value| out.typed(out.printer.def(value)));
            });
        } else if is_spelled_in_place(*operand) {
            self.nested(*operand, |out| out.debug_node(*operand));
        } else {
            self.name(Paint::Id, *operand);
        }
    }

    pub fn metadata_definition(&mut self, metadata: Metadata<'m>) {
        match metadata.op() {
            op::MetadataKind => return self.metadata_name(Paint::Id, metadata.name()),
            op::NamedMetadata => self.metadata_name(Paint::Result, metadata.name()),
            _ if metadata.is_node() && !is_spelled_in_place(*metadata) => self.name(Paint::Result, *metadata),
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
        if let Some(number) = self.printer.numbering.location_number(inst) {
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

    /// `#dbg_value(…)` and the like.
    pub fn debug_record(&mut self, record: Value<'m>) {
        self.keyword(match record.op() {
            op::DebugAssign => "#dbg_assign(",
            op::DebugLabel => "#dbg_label(",
            _ if record.word(at::DebugVariable::is_address) != 0 => "#dbg_declare(",
            _ => "#dbg_value(",
        });
        llvm::for_each_operand(*record, |index, field| {
            match record.arg(index) {
                _ if !field.kind.is_id() => return,
                operand if !operand.exists() => self.put("!{}"),
                operand if operand.role() == Role::Metadata => self.metadata_operand(operand),
                operand => self.typed(operand),
            }
            self.put(", ");
        });
        match self.printer.numbering.location_number(record) {
            Some(number) => self.painted(Paint::Id, format_args!("!{number}")),
            None => self.put("<badref>"),
        }
        self.put(")");
    }
}
