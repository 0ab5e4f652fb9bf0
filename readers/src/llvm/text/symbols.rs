//! Globals and aliases, and what they share with functions.

use spvdx_model::llvm::{at, dll_storage, flag, linkage, op, thread_local, visibility};
use spvdx_model::{Id, Op};

use super::attributes::Partial;
use super::lexer::{Name, Token};
use super::metadata::Attached;
use super::names::Scope;
use super::{Parsed, Parser};

/// Whether the word can start a global that has no name.
pub fn starts_global(word: &str) -> bool {
    matches!(word, "global" | "constant" | "addrspace" | "default")
        || [linkage::from_name, visibility::from_name, dll_storage::from_name, thread_local::from_name]
            .iter()
            .any(|from_name| from_name(word).is_some())
}

impl<'t> Parser<'t> {
    /// A global or an alias, from after its `=`.
    pub fn global(&mut self, name: Option<Name<'t>>) -> Parsed {
        let offset = self.builder.offset as usize;
        let mut operands = vec![0; at::Global::attributes + 1];
        let stated_linkage = self.linkage(&mut operands);
        operands[at::Global::thread_local] = self.thread_local()?;
        operands[at::Global::flags] |= self.flags_or_later(flag::UNNAMED_ADDRESS, flag::LOCAL_UNNAMED_ADDRESS);
        let (mut attachments, mut attributes) = (Vec::new(), Partial::default());
        let (kind, ty) = if self.eat("alias") {
            self.alias(&mut operands)?
        } else {
            let is_declaration = matches!(stated_linkage, Some(linkage::EXTERNAL | linkage::EXTERN_WEAK));
            let variable = self.variable(is_declaration, &mut operands)?;
            attachments = self.properties(name, &mut operands)?;
            if self.is_current() {
                self.function_attributes(&mut attributes)?;
            }
            variable
        };
        let id = self.define_value(Scope::Global, name, ty, offset)?;
        self.builder.define(id, kind, ty, &operands);
        self.attach_all(id, attachments);
        self.attributes.complete_later(id, attributes);
        Ok(())
    }

    /// Sets the linkage, the visibility and the DLL storage. Returns the linkage if the text gives one.
    pub fn linkage(&mut self, operands: &mut [u32]) -> Option<u32> {
        let stated = self.optional_keyword(linkage::from_name);
        operands[at::Global::linkage] = stated.unwrap_or(linkage::EXTERNAL);
        self.eat_later("dso_preemptable");
        operands[at::Global::flags] = self.flags_or_later(0, flag::DSO_LOCAL);
        self.eat("default");
        operands[at::Global::visibility] = self.optional_keyword(visibility::from_name).unwrap_or(visibility::DEFAULT);
        operands[at::Global::dll_storage] =
            self.optional_keyword(dll_storage::from_name).unwrap_or(dll_storage::DEFAULT);
        stated
    }

    fn thread_local(&mut self) -> Parsed<u32> {
        let model = |word: &str| thread_local::from_name(&format!("thread_local({word})"));
        match self.eat("thread_local") {
            false => Ok(thread_local::NONE),
            true if self.is("(") => self.parenthesised(|parser| parser.keyword(model, "a model, such as `localexec`")),
            true => Ok(thread_local::GENERAL_DYNAMIC),
        }
    }

    fn alias(&mut self, operands: &mut Vec<u32>) -> Parsed<(Op, Id)> {
        let mut value_type = None;
        if self.is_current() {
            value_type = Some(self.ty()?.0);
            self.expect(",")?;
        }
        let aliasee = match self.constant_expression()? {
            Some(expression) => expression,
            None => self.typed()?,
        };
        let pointer = self.builder.ty(aliasee.ty);
        if !pointer.is_pointer() {
            return Err(self.wrong_type(aliasee, "a pointer"));
        }
        operands.truncate(at::Alias::aliasee + 1);
        operands[at::Alias::value_type] = value_type.unwrap_or(pointer.word(at::TypePointer::pointee));
        operands[at::Alias::aliasee] = aliasee.id.0;
        Ok((op::Alias, aliasee.ty))
    }

    fn variable(&mut self, is_declaration: bool, operands: &mut [u32]) -> Parsed<(Op, Id)> {
        let space = self.address_space()?;
        operands[at::Global::flags] |= self.flags(flag::EXTERNALLY_INITIALIZED);
        if self.eat("constant") {
            operands[at::Global::flags] |= flag::CONSTANT;
        } else if !self.eat("global") {
            return Err(self.unexpected("`global`, `constant` or `alias`"));
        }
        let ty = self.ty()?;
        operands[at::Global::value_type] = ty.0;
        if !is_declaration {
            operands[at::Global::initializer] = self.value(ty)?.0;
        }
        Ok((op::Global, self.builder.pointer_type(ty, space)))
    }

    /// Sets what follows a global after commas, and returns the attachments among it.
    fn properties(&mut self, name: Option<Name<'t>>, operands: &mut [u32]) -> Parsed<Vec<Attached<'t>>> {
        let mut attachments = Vec::new();
        while self.eat(",") {
            let sanitizers = self.flags_or_later(0, flag::SANITIZERS);
            operands[at::Global::flags] |= sanitizers;
            if sanitizers != 0 || self.placement(name, operands)? {
                continue;
            }
            let attachment = if self.is_current() { self.attachment()? } else { None };
            attachments.push(attachment.ok_or_else(|| self.unexpected("`align`, `section` or `comdat`"))?);
        }
        Ok(attachments)
    }

    /// Sets the alignment, the section or the comdat, if one of those is next.
    pub fn placement(&mut self, symbol: Option<Name<'t>>, operands: &mut [u32]) -> Parsed<bool> {
        let offset = self.offset();
        if self.eat("align") {
            operands[at::Global::alignment] = self.alignment()?;
        } else if self.eat("section") {
            let name = self.string()?;
            operands[at::Global::section] = self.builder.intern_bytes(op::Section, &name).0;
        } else if self.eat("comdat") {
            let name = match symbol {
                Some(name @ Name::Text(_)) if !self.is("(") => name,
                _ => self.parenthesised(|parser| {
                    let name = |token| if let Token::Comdat(name) = token { Some(Name::Text(name)) } else { None };
                    parser.require("the name of a comdat", name)
                })?,
            };
            operands[at::Global::comdat] = self.use_name(Scope::Comdat, name, Id::NONE, offset)?.0;
        }
        Ok(self.offset() != offset)
    }
}
