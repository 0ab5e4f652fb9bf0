//! What the text says beyond the program: operations and their arguments, source lines and predecessors.

use std::fmt::Write;

use spvdx_model::InstRef;
use spvdx_model::dxil::{OPERATION_PREFIX, Opcode};
use spvdx_model::llvm::{Attribute, FUNCTION_INDEX, Metadata, Symbol, Value, attribute, op};

use super::output::{Output, quote};
use crate::style::Paint;

const PREDECESSORS_COLUMN: usize = 50;

impl<'m> Output<'_, 'm> {
    fn comment(&mut self, write: impl FnOnce(&mut String)) {
        self.printer.options.paint(self.text, Paint::Comment, write);
    }

    /// The DXIL operation that is called, and what its arguments after the opcode are.
    pub fn operation_comment(&mut self, inst: InstRef<'m>) {
        let call = Value(inst).as_call().filter(|call| call.callee_name().starts_with(OPERATION_PREFIX.as_bytes()));
        let Some(opcode) = call.and_then(|call| call.argument(0).int()) else { return };
        match u32::try_from(opcode).ok().and_then(|opcode| Opcode(opcode).operation()) {
            Some(operation) => self.comment(|out| {
                out.extend(["  ; ", operation.name, "("]);
                for (index, parameter) in operation.parameters.iter().enumerate() {
                    out.extend([if index == 0 { "" } else { "," }, parameter.name]);
                }
                out.push(')');
            }),
            None => self.painted(Paint::Comment, format_args!("  ; no operation has opcode {opcode}")),
        }
    }

    /// The variable that a debug intrinsic describes, or else the place in the source.
    pub fn source_comment(&mut self, inst: Value<'m>) {
        let mut arguments = inst.as_call().into_iter().flat_map(|call| call.arguments());
        if let Some(variable) = arguments.find(|argument| argument.op() == op::DILocalVariable) {
            self.comment(|out| {
                out.push_str(" ; var:");
                quote(Metadata(*variable).field("name").bytes().unwrap_or_default(), out);
            });
        } else if let Some(location) = inst.location().filter(|location| location.line != 0) {
            self.painted(Paint::Comment, format_args!(" ; line:{} col:{}", location.line, location.column));
        }
    }

    /// A line with the attributes that a function's head gives only by number.
    pub fn attributes_comment(&mut self, function: Symbol<'m>) {
        let attributes = self.printer.numbering.attributes(function.attributes(), FUNCTION_INDEX);
        let names = attributes.iter().filter_map(|attribute| match attribute {
            Attribute::Known(kind, 0) if *kind != attribute::MEMORY => attribute::name(*kind),
            _ => None,
        });
        let names = names.collect::<Vec<_>>().join(" ");
        if !names.is_empty() {
            self.painted(Paint::Comment, format_args!("; Function Attrs: {names}"));
            self.put("\n");
        }
    }

    pub fn predecessors_comment(&mut self, label: InstRef<'m>, predecessors: &[InstRef<'m>]) {
        let width = match self.printer.numbering.number(label.result()) {
            Some(number) if self.is_current() => format!("{number}:").len(),
            Some(number) => format!("; <label>:{number}").len(),
            None => Value(label).name().len() + ":".len(),
        };
        let _ = write!(self.text, "{:1$}", "", PREDECESSORS_COLUMN.saturating_sub(width).max(1));
        self.painted(Paint::Comment, if predecessors.is_empty() { "; no predecessors" } else { "; preds = " });
        self.list(predecessors, |out, &block| out.name(Paint::Comment, block));
    }
}
