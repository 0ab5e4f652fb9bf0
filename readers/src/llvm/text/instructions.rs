//! The instructions that only a function's body has: control flow, calls and memory.

use spvdx_model::llvm::{RETURN_INDEX, at, flag, op, ordering, rmw, scope};
use spvdx_model::{Id, Malformed, Op};

use super::attributes::Partial;
use super::lexer::{Escaped, Name, Token};
use super::operations::{Made, is_operation, opcode};
use super::{Parsed, Parser, Typed};

impl<'t> Parser<'t> {
    /// An instruction from its keyword up to its attachments. A call adds to `attributes`.
    pub fn instruction(&mut self, attributes: &mut Partial<'t>) -> Parsed<(Op, Made)> {
        let tail = self.flags_or_later(flag::TAIL | flag::MUST_TAIL, flag::NO_TAIL);
        let version = self.builder.version();
        let opcode = match tail {
            0 => self.keyword(|word| opcode(word, version), "an instruction")?,
            _ => self.expect("call").map(|()| op::Call)?,
        };
        let made = match opcode {
            _ if is_operation(opcode) => self.operation(opcode, false)?,
            op::Call | op::Invoke => self.call(opcode, tail, attributes)?,
            op::Br if !self.is("label") => return Ok((op::CondBr, (Id::NONE, self.conditional_branch()?))),
            op::Br => (Id::NONE, vec![self.labelled_block()?]),
            op::Ret if self.is("void") && !matches!(self.second_token(), Token::Word("(")) => {
                self.advance();
                (Id::NONE, Vec::new())
            }
            op::Ret | op::Resume => (Id::NONE, vec![self.typed()?.id.0]),
            op::Switch => (Id::NONE, self.switch()?),
            op::IndirectBr => (Id::NONE, self.indirect_branch()?),
            op::Phi => self.phi()?,
            op::Freeze => self.typed().map(|value| (value.ty, vec![value.id.0]))?,
            op::Alloca => self.alloca()?,
            op::Load | op::Store => self.load_or_store(opcode)?,
            op::AtomicRmw => self.read_modify_write()?,
            op::CmpXchg => self.compare_exchange()?,
            op::Fence => (Id::NONE, self.ordering_and_scope()?.to_vec()),
            op::VAArg => self.variadic_argument()?,
            op::LandingPad => self.landing_pad()?,
            _ => (Id::NONE, Vec::new()),
        };
        Ok((opcode, made))
    }

    /// The name of a block.
    pub fn block(&mut self) -> Parsed<u32> {
        let label = self.builder.simple_type(op::TypeLabel);
        Ok(self.value(label)?.0)
    }

    fn labelled_block(&mut self) -> Parsed<u32> {
        self.expect("label")?;
        self.block()
    }

    fn next_block(&mut self) -> Parsed<u32> {
        self.expect(",")?;
        self.labelled_block()
    }

    fn conditional_branch(&mut self) -> Parsed<Vec<u32>> {
        let (condition, truth) = (self.typed()?, self.builder.int_type(1));
        Ok(vec![self.check_type(condition, truth)?, self.next_block()?, self.next_block()?])
    }

    fn switch(&mut self) -> Parsed<Vec<u32>> {
        let selector = self.typed()?;
        let mut operands = vec![selector.id.0, self.next_block()?];
        self.expect("[")?;
        while !self.eat("]") {
            let case = self.typed()?;
            if self.builder.value(case.id).int().is_none() {
                return Err(Malformed::new(case.offset, "expected an integer constant for the case"));
            }
            operands.extend([self.check_type(case, selector.ty)?, self.next_block()?]);
        }
        Ok(operands)
    }

    fn indirect_branch(&mut self) -> Parsed<Vec<u32>> {
        let address = self.typed()?;
        self.expect(",")?;
        Ok([vec![address.id.0], self.list("[", "]", Self::labelled_block)?].concat())
    }

    fn phi(&mut self) -> Parsed<Made> {
        self.phi_flags = self.flags_or_later(0, flag::FAST_MATH);
        let (ty, mut operands) = (self.ty()?, Vec::new());
        let mut has_edge = self.is("[");
        while has_edge {
            self.expect("[")?;
            operands.push(self.value(ty)?.0);
            self.expect(",")?;
            operands.push(self.block()?);
            self.expect("]")?;
            has_edge = self.eat_operand_comma();
        }
        Ok((ty, operands))
    }

    fn call(&mut self, opcode: Op, tail: u32, attributes: &mut Partial<'t>) -> Parsed<Made> {
        let (flags, convention) = (tail | self.flags_or_later(0, flag::FAST_MATH), self.convention()?);
        self.value_attributes(RETURN_INDEX, attributes)?;
        let (space, stated) = (self.function_space()?, self.type_or_void()?);
        // The callee's type follows from the arguments, so it is read after them.
        let at_callee = (self.lexer, self.token);
        self.skip_callee()?;
        let (offset, mut index) = (self.offset(), 0);
        let (arguments, _) = self.parameter_list(|parser| {
            index += 1;
            parser.argument(index, attributes)
        })?;
        let signature = self.signature(stated, &arguments, offset)?;
        let after_arguments = (self.lexer, self.token);
        (self.lexer, self.token) = at_callee;
        let mut operands = vec![self.callee(signature, space)?.0, signature.0, Id::NONE.0, convention, flags];
        if self.offset() != offset {
            return Err(self.unexpected("the call's arguments"));
        }
        (self.lexer, self.token) = after_arguments;
        self.function_attributes(attributes)?;
        if self.is_current() && self.is("[") {
            self.list("[", "]", Self::bundle)?;
        }
        if opcode == op::Invoke {
            for word in ["to", "unwind"] {
                self.expect(word)?;
                operands.push(self.labelled_block()?);
            }
        }
        operands.extend(arguments.iter().map(|argument| argument.id.0));
        let result = self.builder.ty(signature).id(at::TypeFunction::result);
        Ok((if self.is_void(result) { Id::NONE } else { result }, operands))
    }

    fn callee(&mut self, signature: Id, space: u32) -> Parsed<Id> {
        let (pointer, token) = (self.builder.pointer_type(signature, space), self.token);
        if self.is_current() && self.is("asm") {
            let operands = [self.inline_assembly()?, vec![signature.0]].concat();
            return Ok(self.builder.intern(op::InlineAsm, pointer, &operands));
        }
        let callee = self.value(pointer)?;
        if let Token::Global(name @ Name::Text(Escaped(text))) = token
            && self.is_current()
            && text.starts_with("llvm.")
            && !self.builder.value(callee).exists()
        {
            let first = *self.intrinsics.first_types.entry(text).or_insert_with(|| {
                self.intrinsics.awaited.push((name, signature));
                signature
            });
            if first != signature {
                let fresh = || (self.builder.reserve(), pointer, self.builder.offset);
                return Ok(self.intrinsics.overloads.entry((text, signature)).or_insert_with(fresh).0);
            }
        }
        Ok(callee)
    }

    fn bundle(&mut self) -> Parsed<Id> {
        let tag = self.string()?;
        let inputs = self
            .list("(", ")", |parser| if parser.eat("metadata") { parser.metadata() } else { Ok(parser.typed()?.id) })?;
        Ok(self.builder.bundle(&tag, &inputs))
    }

    /// Passes a name, a word, inline assembly or a constant expression.
    fn skip_callee(&mut self) -> Parsed {
        if self.constant_expression()?.is_some() {
            return Ok(());
        }
        if self.is("asm") {
            return self.inline_assembly().map(drop);
        }
        self.require("a function to call", |token| {
            matches!(token, Token::Global(_) | Token::Local(_) | Token::Word("null" | "undef" | "poison")).then_some(())
        })
    }

    fn argument(&mut self, index: u32, attributes: &mut Partial<'t>) -> Parsed<Typed> {
        let (offset, ty) = (self.offset(), self.ty()?);
        self.value_attributes(index, attributes)?;
        let id = if self.builder.ty(ty).op() == op::TypeMetadata { self.metadata()? } else { self.value(ty)? };
        Ok(Typed { id, ty, offset })
    }

    /// The callee's type. A call states either that, or only its result.
    fn signature(&mut self, stated: Id, arguments: &[Typed], offset: usize) -> Parsed<Id> {
        let view = self.builder.ty(stated);
        if !view.is_function() {
            let parameters: Vec<Id> = arguments.iter().map(|argument| argument.ty).collect();
            return Ok(self.builder.function_type(stated, &parameters, false));
        }
        let (expected, found) = (view.parameters().len(), arguments.len());
        if found < expected || (found > expected && !view.is_variadic()) {
            return Err(Malformed::new(offset, format!("expected {expected} arguments, found {found}")));
        }
        for (&argument, parameter) in arguments.iter().zip(view.ids_from(at::TypeFunction::parameters)) {
            // Bitcode can pass any value for another, but numbers metadata and blocks apart from values.
            if [argument.ty, parameter]
                .iter()
                .any(|&ty| matches!(self.builder.ty(ty).op(), op::TypeMetadata | op::TypeLabel))
            {
                self.check_type(argument, parameter)?;
            }
        }
        Ok(stated)
    }

    fn alloca(&mut self) -> Parsed<Made> {
        let (flags, ty) = (self.flags_or_later(flag::IN_ALLOCA, flag::SWIFT_ERROR), self.ty()?);
        let has_count = !matches!(self.second_token(), Token::Word("align" | "addrspace")) && self.eat_operand_comma();
        let count = if has_count { self.typed()?.id } else { self.builder.int(32, 1) };
        let alignment = if self.second_token() == Token::Word("addrspace") { 0 } else { self.optional_alignment()? };
        let space = if self.is_current() && self.eat_operand_comma() { self.address_space()? } else { 0 };
        Ok((self.builder.pointer_type(ty, space), vec![ty.0, count.0, alignment, flags]))
    }

    fn optional_alignment(&mut self) -> Parsed<u32> {
        if !self.eat_operand_comma() {
            return Ok(0);
        }
        self.expect("align")?;
        self.alignment()
    }

    fn atomic_alignment(&mut self) -> Parsed<u32> {
        if self.is_current() { self.optional_alignment() } else { Ok(0) }
    }

    fn load_or_store(&mut self, opcode: Op) -> Parsed<Made> {
        let (is_atomic, flags) = (self.eat("atomic"), self.flags(flag::VOLATILE));
        let (ty, mut operands) = if opcode == op::Load {
            (self.ty()?, vec![self.next_typed()?.id.0])
        } else {
            let value = self.typed()?;
            (Id::NONE, vec![self.next_typed()?.id.0, value.id.0])
        };
        let [order, scope] = if is_atomic { self.ordering_and_scope()? } else { [ordering::NOT_ATOMIC, scope::SYSTEM] };
        operands.extend([self.optional_alignment()?, flags, order, scope]);
        Ok((ty, operands))
    }

    fn ordering_and_scope(&mut self) -> Parsed<[u32; 2]> {
        let scope = match self.eat_later("syncscope") {
            true => {
                let name = self.parenthesised(Self::string)?;
                self.builder.tables().scope(&name)
            }
            false => self.optional_keyword(scope::from_name).unwrap_or(scope::SYSTEM),
        };
        Ok([self.ordering()?, scope])
    }

    fn ordering(&mut self) -> Parsed<u32> {
        self.keyword(ordering::from_name, "an ordering, such as `seq_cst`")
    }

    /// A pointer and a value of the type that it points to, and that type.
    fn pointer_and_value(&mut self) -> Parsed<(Id, [u32; 2])> {
        let pointer = self.typed()?;
        if !self.builder.ty(pointer.ty).is_pointer() {
            return Err(self.wrong_type(pointer, "a pointer"));
        }
        if self.is_current() {
            return self.next_typed().map(|value| (value.ty, [pointer.id.0, value.id.0]));
        }
        let ty = self.builder.ty(pointer.ty).id(at::TypePointer::pointee);
        Ok((ty, [pointer.id.0, self.next_of_type(ty)?]))
    }

    fn read_modify_write(&mut self) -> Parsed<Made> {
        let flags = self.flags(flag::VOLATILE);
        let version = self.builder.version();
        let operation = self.keyword(
            |word| rmw::from_name(word).filter(|&it| rmw::since(it) <= version),
            "an atomic operation, such as `add`",
        )?;
        let ((ty, [pointer, value]), [order, scope]) = (self.pointer_and_value()?, self.ordering_and_scope()?);
        Ok((ty, vec![pointer, value, self.atomic_alignment()?, flags, order, scope, operation]))
    }

    fn compare_exchange(&mut self) -> Parsed<Made> {
        let flags = self.flags(flag::WEAK | flag::VOLATILE);
        let (ty, [pointer, expected]) = self.pointer_and_value()?;
        let (replacement, [order, scope]) = (self.next_of_type(ty)?, self.ordering_and_scope()?);
        let failure = self.ordering()?;
        let operands = vec![pointer, expected, self.atomic_alignment()?, flags, order, scope, replacement, failure];
        let truth = self.builder.int_type(1);
        Ok((self.builder.struct_type(&[ty, truth], false), operands))
    }

    fn variadic_argument(&mut self) -> Parsed<Made> {
        let list = self.typed()?;
        self.expect(",")?;
        Ok((self.ty()?, vec![list.id.0]))
    }

    fn landing_pad(&mut self) -> Parsed<Made> {
        let (ty, mut operands) = (self.ty()?, vec![self.eat("cleanup").into()]);
        while let Token::Word(kind @ ("catch" | "filter")) = self.token {
            self.advance();
            operands.extend([(kind == "filter").into(), self.outside_function(Self::typed)?.id.0]);
        }
        Ok((ty, operands))
    }
}
