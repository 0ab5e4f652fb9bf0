//! Globals, aliases and the heads of functions.

use spvdx_model::InstRef;
use spvdx_model::llvm::{
    RETURN_INDEX, Symbol, Type, Value, at, bytes_at, dll_storage, flag, linkage, op, thread_local, visibility,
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
        self.unnamed_address(global);
        if global.op() == op::Alias {
            let aliasee = global.arg(at::Alias::aliasee);
            self.keyword(" alias ");
            if self.is_current() {
                self.ty(global.value_type());
                self.put(", ");
            }
            let is_bare = aliasee.op() == op::ConstantExpr
                && matches!(
                    Value(aliasee).operation().0,
                    op::BitCast | op::GetElementPtr | op::AddrSpaceCast | op::IntToPtr
                );
            return if is_bare { self.value(aliasee) } else { self.typed(aliasee) };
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
        for &(_, name) in flag::ALL.iter().filter(|row| row.0 & flags & flag::SANITIZERS != 0) {
            self.text.extend([", ", name]);
        }
        self.attachments(", ", global.value());
        self.attribute_group_number(global.attributes());
    }

    fn unnamed_address(&mut self, symbol: Symbol<'m>) {
        let flags = symbol.word(at::Global::flags);
        self.flags(
            flags
                & if flags & flag::UNNAMED_ADDRESS == 0 { flag::LOCAL_UNNAMED_ADDRESS } else { flag::UNNAMED_ADDRESS },
        );
    }

    fn linkage(&mut self, symbol: Symbol<'m>, shows_external: bool) {
        if shows_external || symbol.linkage() != linkage::EXTERNAL {
            self.enumerant(linkage::name, symbol.linkage());
        }
        self.flags(symbol.word(at::Global::flags) & flag::DSO_LOCAL);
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
        let has_attachments_first = self.is_current() && !has_body;
        if has_attachments_first {
            self.attachments(" ", function.value());
        }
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
            if has_body && (out.is_current() || !parameter.name().is_empty()) {
                out.put(" ");
                out.name(Paint::Result, *parameter);
            }
        });
        self.unnamed_address(function);
        self.function_space(function.value().ty());
        self.attribute_group_number(attributes);
        self.placement(" ", function);
        self.function_data(function);
        if !has_attachments_first {
            self.attachments(" ", function.value());
        }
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
}
