//! Globals, aliases, the heads of functions, and attributes.

use std::fmt::Write;

use spvdx_model::InstRef;
use spvdx_model::llvm::{
    Attribute, Attributes, RETURN_INDEX, Symbol, Type, at, attribute, bytes_at, dll_storage, flag, linkage, op,
    thread_local, visibility,
};

use super::output::Output;
use crate::style::Paint;

impl<'m> Output<'_, 'm> {
    /// A global or an alias.
    pub fn global(&mut self, global: Symbol<'m>) {
        let flags = global.word(at::Global::flags);
        self.name(Paint::Result, *global);
        self.put(" =");
        self.linkage(global, global.is_declaration());
        self.enumerant(thread_local::name, global.word(at::Global::thread_local));
        self.flags(flags & flag::UNNAMED_ADDRESS);
        if global.op() == op::Alias {
            let aliasee = global.arg(at::Alias::aliasee);
            self.keyword(" alias ");
            return if aliasee.op() == op::ConstantExpr { self.value(aliasee) } else { self.typed(aliasee) };
        }
        self.address_space(global.address_space());
        self.flags(flags & flag::EXTERNALLY_INITIALIZED);
        self.keyword(if global.is_constant() { " constant " } else { " global " });
        self.ty(global.value_type());
        if let Some(initializer) = global.initializer() {
            self.put(" ");
            self.value(*initializer);
        }
        self.placement(", ", global);
    }

    fn linkage(&mut self, symbol: Symbol<'m>, shows_external: bool) {
        if shows_external || symbol.linkage() != linkage::EXTERNAL {
            self.enumerant(linkage::name, symbol.linkage());
        }
        self.enumerant(visibility::name, symbol.word(at::Global::visibility));
        self.enumerant(dll_storage::name, symbol.word(at::Global::dll_storage));
    }

    /// The section, the comdat and the alignment.
    fn placement(&mut self, separator: &str, symbol: Symbol<'m>) {
        let (section, comdat) = (symbol.arg(at::Global::section), symbol.arg(at::Global::comdat));
        if section.exists() {
            self.put(separator);
            self.setting("section ", section);
        }
        if comdat.exists() {
            self.text.extend([separator, "comdat"]);
            let name = bytes_at(comdat, at::Comdat::name).0;
            if name != symbol.name() {
                self.put("(");
                self.identifier(Paint::Id, "$", name);
                self.put(")");
            }
        }
        self.alignment(separator, symbol.alignment());
    }

    /// A keyword, then the string that is all of `setting`.
    pub fn setting(&mut self, keyword: &str, setting: InstRef<'m>) {
        self.keyword(keyword);
        self.string(bytes_at(setting, 0).0);
    }

    pub fn function_head(&mut self, function: Symbol<'m>) {
        let (signature, attributes, has_body) =
            (function.value_type(), function.attributes(), !function.is_declaration());
        self.keyword(if has_body { "define" } else { "declare" });
        self.linkage(function, false);
        self.convention(function.word(at::Function::convention));
        self.attributes(attributes, RETURN_INDEX);
        self.put(" ");
        self.ty(Type(signature.arg(at::TypeFunction::result)));
        self.put(" ");
        self.name(Paint::Result, *function);
        self.parameter_list(function.parameters().zip(1..), signature.is_variadic(), |out, (parameter, index)| {
            out.ty(parameter.ty());
            out.attributes(attributes, index);
            if has_body && !parameter.name().is_empty() {
                out.put(" ");
                out.name(Paint::Result, *parameter);
            }
        });
        self.flags(function.word(at::Function::flags) & flag::UNNAMED_ADDRESS);
        self.attribute_group_number(attributes);
        self.placement(" ", function);
        self.function_data(function);
        self.attachments(" ", function.value());
        self.put(if has_body { " {" } else { "" });
    }

    fn function_data(&mut self, function: Symbol<'m>) {
        use at::Function::{collector, personality, prefix, prologue};
        if function.arg(collector).exists() {
            self.setting(" gc ", function.arg(collector));
        }
        for (keyword, index) in [(" prefix ", prefix), (" prologue ", prologue), (" personality ", personality)] {
            if function.arg(index).exists() {
                self.put(keyword);
                self.typed(function.arg(index));
            }
        }
    }

    /// The attributes of a parameter or a result, each after a space.
    pub fn attributes(&mut self, list: Attributes<'m>, index: u32) {
        let attributes = self.printer.numbering.attributes(list, index);
        if !attributes.is_empty() && self.has_room_for(*list) {
            attributes.iter().for_each(|&attribute| self.attribute(attribute, false));
        }
    }

    pub fn attribute_group_number(&mut self, list: Attributes<'m>) {
        if let Some(number) = self.printer.numbering.number(list.result()) {
            self.painted(Paint::Id, format_args!(" #{number}"));
        }
    }

    pub fn attribute_group(&mut self, attributes: impl Iterator<Item = Attribute<'m>>) {
        self.put("{");
        attributes.for_each(|attribute| self.attribute(attribute, true));
        self.put(" }");
    }

    /// An attribute after a space.
    pub fn attribute(&mut self, attribute: Attribute<'m>, is_in_group: bool) {
        match attribute {
            Attribute::Known(kind, value) => {
                self.enumerant(attribute::name, kind);
                let _ = match kind {
                    _ if attribute::form(kind, spvdx_model::llvm::Version::DXIL) == attribute::Form::Plain => Ok(()),
                    _ if is_in_group => write!(self.text, "={value}"),
                    attribute::ALIGN => write!(self.text, " {value}"),
                    _ => write!(self.text, "({value})"),
                };
            }
            Attribute::Typed(kind, _) | Attribute::Ranges(kind, ..) => self.enumerant(attribute::name, kind),
            Attribute::Text(key, value) => {
                self.put(" ");
                self.string(key);
                if !value.is_empty() {
                    self.put("=");
                    self.string(value);
                }
            }
        }
    }
}
