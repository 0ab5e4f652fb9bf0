//! Functions: the head, the blocks, and the names of results.

use std::collections::BTreeMap;

use spvdx_model::llvm::{RETURN_INDEX, at, convention, flag, op};
use spvdx_model::{Id, Malformed, Op, Role};

use super::attributes::Partial;
use super::lexer::{Name, Token};
use super::names::Scope;
use super::{Parsed, Parser};

struct Parameter<'t> {
    ty: Id,
    name: Option<Name<'t>>,
    offset: usize,
}

/// The intrinsics that were called before any declaration, which they do not need.
#[derive(Default)]
pub struct Intrinsics<'t> {
    /// Each with the type of its first call.
    pub awaited: Vec<(Name<'t>, Id)>,
    pub first_types: BTreeMap<&'t str, Id>,
    /// A name that is called with another type is another function: its id, its pointer's type and its place.
    pub overloads: BTreeMap<(&'t str, Id), (Id, Id, u32)>,
}

impl<'t> Parser<'t> {
    pub fn function(&mut self) -> Parsed {
        let has_body = self.is("define");
        self.advance();
        let first_attachments = if has_body || !self.is_current() { Vec::new() } else { self.attachments()? };
        let (function, parameters) = self.function_head()?;
        self.attach_all(function, first_attachments);
        self.names.next_local = 0;
        for Parameter { ty, name, offset } in parameters {
            let id = self.define_value(Scope::Local(function), name.filter(|_| has_body), ty, offset)?;
            self.builder.define(id, op::Parameter, ty, &[]);
        }
        if has_body {
            let attachments = self.attachments()?;
            self.attach_all(function, attachments);
            self.function = function;
            self.body()?;
            self.function = Id::NONE;
        }
        self.builder.end_function();
        Ok(())
    }

    fn function_head(&mut self) -> Parsed<(Id, Vec<Parameter<'t>>)> {
        let (mut operands, mut attributes) = (vec![0; at::Function::personality + 1], Partial::default());
        self.linkage(&mut operands);
        operands[at::Function::convention] = self.convention()?;
        self.value_attributes(RETURN_INDEX, &mut attributes)?;
        let (result, offset) = (self.type_or_void()?, self.offset());
        let Token::Global(name) = self.token else { return Err(self.unexpected("the function's name")) };
        self.advance();
        let mut index = 0;
        let (parameters, is_variadic) = self.parameter_list(|parser| {
            let (offset, ty) = (parser.offset(), parser.ty()?);
            index += 1;
            parser.value_attributes(index, &mut attributes)?;
            Ok(Parameter { ty, name: parser.local_name(), offset })
        })?;
        let types: Vec<Id> = parameters.iter().map(|parameter| parameter.ty).collect();
        let signature = self.builder.function_type(result, &types, is_variadic);
        operands[at::Function::value_type] = signature.0;
        operands[at::Function::flags] |= self.flags_or_later(flag::UNNAMED_ADDRESS, flag::LOCAL_UNNAMED_ADDRESS);
        let space = self.function_space()?;
        self.function_attributes(&mut attributes)?;
        while self.placement(Some(name), &mut operands)? {}
        self.function_data(&mut operands)?;

        let pointer = self.builder.pointer_type(signature, space);
        let function = self.define_value(Scope::Global, Some(name), pointer, offset)?;
        self.builder.define(function, op::Function, pointer, &operands);
        self.attributes.complete_later(function, attributes);
        Ok((function, parameters))
    }

    fn function_data(&mut self, operands: &mut [u32]) -> Parsed {
        use at::Function::{collector, personality, prefix, prologue};
        if self.eat("gc") {
            let name = self.string()?;
            operands[collector] = self.builder.intern_bytes(op::Collector, &name).0;
        }
        for (word, index) in [("prefix", prefix), ("prologue", prologue), ("personality", personality)] {
            if self.eat(word) {
                operands[index] = self.typed()?.id.0;
            }
        }
        Ok(())
    }

    pub fn convention(&mut self) -> Parsed<u32> {
        if self.eat("cc") {
            return self.unsigned();
        }
        let version = self.builder.version();
        let named = |word: &str| {
            let number = convention::from_name(word).unwrap_or(convention::X86_64_WIN64);
            (convention::name_in(number, version) == Some(word)).then_some(number)
        };
        let number = |word: &str| named(word).or_else(|| word.strip_prefix("cc")?.parse().ok());
        Ok(self.optional_keyword(number).unwrap_or(convention::C))
    }

    /// Declares the intrinsics that the text only calls.
    pub fn declare_intrinsics(&mut self) -> Parsed {
        let Intrinsics { awaited, overloads, .. } = std::mem::take(&mut self.intrinsics);
        for (name, signature) in awaited {
            let Some((pointer, offset)) = self.names.awaited(Scope::Global, name) else { continue };
            let function = self.define_name(Scope::Global, name, pointer, offset)?;
            self.declare_intrinsic(function, pointer, signature, offset as u32);
        }
        for ((name, signature), (function, pointer, offset)) in overloads {
            self.declare_intrinsic(function, pointer, signature, offset);
            // LLVM works an overload's suffix out again when it reads it, so any that is new serves.
            self.builder.tables().set_name(function, format!("{name}.s_{}s", signature.0).as_bytes());
        }
        Ok(())
    }

    fn declare_intrinsic(&mut self, function: Id, pointer: Id, signature: Id, offset: u32) {
        let mut operands = [0; at::Function::personality + 1];
        (operands[at::Function::value_type], self.builder.offset) = (signature.0, offset);
        self.builder.define(function, op::Function, pointer, &operands);
        for ty in self.builder.ty(signature).ids_from(at::TypeFunction::parameters).collect::<Vec<_>>() {
            self.builder.push(op::Parameter, ty, &[]);
        }
        self.builder.end_function();
    }

    fn local_name(&mut self) -> Option<Name<'t>> {
        self.take(|token| if let Token::Local(name) = token { Some(name) } else { None })
    }

    fn body(&mut self) -> Parsed {
        self.expect("{")?;
        loop {
            self.label()?;
            while self.statement()?.role() != Role::Terminator {}
            while self.is("uselistorder") {
                self.skip_use_list_order()?;
            }
            self.begin_statement();
            if self.eat("}") {
                return Ok(());
            }
        }
    }

    fn label(&mut self) -> Parsed {
        self.begin_statement();
        let (offset, ty) = (self.offset(), self.builder.simple_type(op::TypeLabel));
        let scope = Scope::Local(self.function);
        let (is_current, is_quoted) = (self.is_current(), self.lexer.spelling().starts_with('"'));
        let label = self.take(|token| if let Token::Label(label) = token { Some(label) } else { None });
        // To LLVM 3.7 `5:` is the name `%"5"`, and to later versions the number `%5`. The uses so far decide.
        let name = label.map(|label| match label.0.parse().map(Name::Number) {
            Ok(number) if !is_quoted && (is_current || self.names.awaited(scope, number).is_some()) => number,
            _ => Name::Text(label),
        });
        let id = self.define_value(scope, name, ty, offset)?;
        self.builder.define(id, op::Label, Id::NONE, &[]);
        Ok(())
    }

    /// An instruction with the name of its result and its attachments.
    fn statement(&mut self) -> Parsed<Op> {
        self.begin_statement();
        if matches!(self.token, Token::Label(_) | Token::Word("}")) {
            return Err(self.unexpected("an instruction that ends the block, such as `br` or `ret`"));
        }
        if matches!(self.token, Token::DebugRecord(_)) && self.is_current() {
            return self.debug_record();
        }
        let (offset, name) = (self.offset(), self.local_name());
        if name.is_some() {
            self.expect("=")?;
        }
        let mut attributes = Partial::default();
        let (opcode, (ty, operands)) = self.instruction(&mut attributes)?;
        let id = match name {
            _ if ty.is_some() => self.define_value(Scope::Local(self.function), name, ty, offset)?,
            None => self.builder.reserve(),
            Some(_) => return Err(Malformed::new(offset, format!("this `{opcode}` has no result to name"))),
        };
        self.builder.define(id, opcode, ty, &operands);
        if self.phi_flags != 0 {
            self.builder.tables().set_phi_flags(id, std::mem::take(&mut self.phi_flags));
        }
        self.attributes.complete_later(id, attributes);
        self.instruction_attachments(id).map(|()| opcode)
    }
}
