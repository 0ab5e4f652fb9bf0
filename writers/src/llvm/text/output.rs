//! The text being written, and the spelling of names, strings and types.

use std::fmt::{Display, Write};

use spvdx_model::llvm::{self, Type, at, op};
use spvdx_model::{InstRef, Malformed, Role, limits};

use super::Printer;
use crate::style::Paint;

pub struct Output<'p, 'm> {
    pub printer: &'p Printer<'m>,
    pub text: &'p mut String,
    /// Whether what LLVM spreads over several lines stays on one.
    pub is_one_line: bool,
    depth: usize,
    /// The length of the text past which parts are left out.
    pub longest: usize,
    /// Where the first type or constant that was left out is.
    left_out: Option<usize>,
}

impl<'p, 'm> Output<'p, 'm> {
    pub fn new(printer: &'p Printer<'m>, text: &'p mut String) -> Self {
        let words = printer.module.len() + printer.module.pool().len();
        let longest = text.len() + words.saturating_mul(limits::TEXT_BYTES_PER_WORD).min(limits::FILE_BYTES);
        Self { printer, text, is_one_line: false, depth: 0, longest, left_out: None }
    }

    pub fn finish(self) -> Result<(), Malformed> {
        let message = "the module nests too deeply here, or repeats its parts too often, to be spelled out";
        self.left_out.map_or(Ok(()), |offset| Err(Malformed::unsupported(offset, message)))
    }

    /// Spells out what may hold more of its kind. Shared parts make text exponential, and cycles endless.
    pub fn nested(&mut self, inst: InstRef<'_>, write: impl FnOnce(&mut Self)) {
        if self.depth > limits::TEXT_NESTING {
            self.left_out.get_or_insert(inst.offset());
        }
        if self.has_room_for(inst) {
            self.depth += 1;
            write(self);
            self.depth -= 1;
        }
    }

    /// Whether to spell out what may be long and is used many times. If not, an ellipsis takes its place.
    pub fn has_room_for(&mut self, inst: InstRef<'_>) -> bool {
        if self.left_out.is_some() || self.text.len() > self.longest {
            self.left_out.get_or_insert(inst.offset());
            self.put("…");
        }
        self.left_out.is_none()
    }

    pub fn is_current(&self) -> bool {
        self.printer.version.is_current()
    }

    pub fn put(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub fn painted(&mut self, paint: Paint, text: impl Display) {
        self.printer.options.paint(self.text, paint, |out| _ = write!(out, "{text}"));
    }

    pub fn keyword(&mut self, keyword: &str) {
        self.printer.options.paint(self.text, Paint::Opcode, |out| out.push_str(keyword));
    }

    pub fn number(&mut self, number: impl Display) {
        self.painted(Paint::Number, number);
    }

    /// A space and the keyword of `value`, unless that is empty.
    pub fn enumerant(&mut self, name: fn(u32) -> Option<&'static str>, value: u32) {
        match name(value) {
            Some("") => {}
            Some(name) => self.text.extend([" ", name]),
            None => _ = write!(self.text, " <unknown {value}>"),
        }
    }

    pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            self.put(if index == 0 { "" } else { ", " });
            if self.is_one_line && self.text.len() > self.longest {
                return self.put("…");
            }
            write(self, item);
        }
    }

    /// Continues an instruction on the next line.
    pub fn wrap(&mut self, indentation: usize) {
        let _ = if self.is_one_line { write!(self.text, " ") } else { write!(self.text, "\n{:indentation$}", "") };
    }

    pub fn string(&mut self, bytes: &[u8]) {
        self.printer.options.paint(self.text, Paint::String, |out| quote(bytes, out));
    }

    pub fn identifier(&mut self, paint: Paint, sigil: &str, name: &[u8]) {
        self.printer.options.paint(self.text, paint, |out| {
            let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._".contains(byte);
            out.push_str(sigil);
            if name.first().is_some_and(|first| !first.is_ascii_digit()) && name.iter().all(is_plain) {
                out.extend(name.iter().copied().map(char::from));
            } else {
                quote(name, out);
            }
        });
    }

    /// The name or the number of a value, a block, a struct or a metadata node.
    pub fn name(&mut self, paint: Paint, inst: InstRef<'_>) {
        let sigil = match inst.role() {
            Role::Variable | Role::Function => "@",
            Role::Metadata => "!",
            _ => "%",
        };
        match (self.printer.numbering.name(inst), self.printer.numbering.number(inst.result())) {
            ([], Some(number)) => self.painted(paint, format_args!("{sigil}{number}")),
            ([], None) => self.put("<badref>"),
            (name, _) if self.has_room_for(inst) => self.identifier(paint, sigil, name),
            _ => {}
        }
    }

    pub fn ty(&mut self, ty: Type<'m>) {
        match ty.op() {
            op::TypeInt => self.painted(Paint::Type, format_args!("i{}", ty.word(at::TypeInt::bits))),
            op::TypeNamedStruct | op::TypeOpaque => self.name(Paint::Type, *ty),
            op::TypePointer => self.nested(*ty, |out| out.pointer_type(ty)),
            op::TypeArray => self.nested(*ty, |out| out.sequence_type("[", ty, "]")),
            op::TypeVector => self.nested(*ty, |out| out.sequence_type("<", ty, ">")),
            op::TypeStruct => self.nested(*ty, |out| out.braced(ty.is_packed(), ty.members(), Self::ty)),
            op::TypeTarget => self.nested(*ty, |out| out.target_type(ty)),
            op::TypeFunction => self.nested(*ty, |out| {
                out.ty(Type(ty.arg(at::TypeFunction::result)));
                out.put(" ");
                out.parameter_list(ty.parameters(), ty.is_variadic(), Self::ty);
            }),
            _ if ty.is_void() => self.painted(Paint::Type, "void"),
            other => self.painted(Paint::Type, llvm::info(other).map_or("<unknown type>", |info| info.name)),
        }
    }

    fn pointer_type(&mut self, ty: Type<'m>) {
        let pointee = ty.pointee().filter(|_| !self.is_current());
        match pointee {
            Some(pointee) => self.ty(pointee),
            None => self.painted(Paint::Type, "ptr"),
        }
        self.address_space(ty.word(at::TypePointer::address_space));
        self.put(if pointee.is_some() { "*" } else { "" });
    }

    fn target_type(&mut self, ty: Type<'m>) {
        self.painted(Paint::Type, "target");
        self.put("(");
        self.string(ty.target_name().unwrap_or_default());
        for parameter in ty.target_types() {
            self.put(", ");
            self.ty(parameter);
        }
        for integer in ty.target_integers() {
            self.put(", ");
            self.number(integer);
        }
        self.put(")");
    }

    /// The address space of a function or of a callee, unless it goes without saying.
    pub fn function_space(&mut self, function: Type<'m>) {
        let space = function.address_space().unwrap_or(0);
        if self.is_current() && space | self.printer.function_space != 0 {
            let _ = write!(self.text, " addrspace({space})");
        }
    }

    pub fn address_space(&mut self, space: u32) {
        if space != 0 {
            let _ = write!(self.text, " addrspace({space})");
        }
    }

    fn sequence_type(&mut self, open: &str, ty: Type<'m>, close: &str) {
        let _ = write!(self.text, "{open}{} x ", ty.wide(at::TypeArray::length));
        self.ty(Type(ty.arg(at::TypeArray::element)));
        self.put(close);
    }

    /// The members of a struct, or of a constant one.
    pub fn braced<T>(
        &mut self,
        is_packed: bool,
        members: impl ExactSizeIterator<Item = T>,
        write: impl FnMut(&mut Self, T),
    ) {
        let space = if members.len() == 0 { "" } else { " " };
        self.text.extend([if is_packed { "<{" } else { "{" }, space]);
        self.list(members, write);
        self.text.extend([space, if is_packed { "}>" } else { "}" }]);
    }

    pub fn parameter_list<T>(
        &mut self,
        parameters: impl Iterator<Item = T>,
        is_variadic: bool,
        mut write: impl FnMut(&mut Self, T),
    ) {
        self.put("(");
        self.list(parameters.map(Some).chain(is_variadic.then_some(None)), |out, parameter| match parameter {
            Some(parameter) => write(out, parameter),
            None => out.put("..."),
        });
        self.put(")");
    }
}

/// Appends `bytes`, with `\XX` for each that is not plain where it stands.
pub fn escape(bytes: &[u8], is_plain: impl Fn(usize, u8) -> bool, out: &mut String) {
    for (index, &byte) in bytes.iter().enumerate() {
        if is_plain(index, byte) {
            out.push(byte.into());
        } else {
            let _ = write!(out, "\\{byte:02X}");
        }
    }
}

pub fn quote(bytes: &[u8], out: &mut String) {
    out.push('"');
    escape(bytes, |_, byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\'), out);
    out.push('"');
}
