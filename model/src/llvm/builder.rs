//! Makes an LLVM module in any order, with one id for equal types, constants, attributes and metadata.

use super::{Attribute, Metadata, Tables, Type, Value, at, linkage, op, order, push_bytes, wide};
use crate::{Dialect, Id, InstRef, InstSet, Module, Op, Role};

/// Room for the types and constants of most shaders.
const USUAL_INTERNED: usize = 200;
/// The `i32` constants below this are remembered, since most operands and most metadata are such.
const SMALL_NUMBERS: usize = 16;

/// Types, constants, metadata, globals and whole functions may be added in the middle of a function:
/// [`Builder::finish`] moves each to its place.
pub struct Builder {
    module: Module,
    /// By opcode, type and operands. It is filled on first use, which many passes never come to.
    interned: Option<InstSet>,
    /// The type `i32` and its small constants, once they have been asked for.
    i32_type: Id,
    small_numbers: [Id; SMALL_NUMBERS],
    /// How many instructions the module came with.
    inherited: usize,
    inherited_bound: u32,
    /// Whether the functions that it came with are only there to be looked up.
    replaces_functions: bool,
    /// Where in the input the instructions added from now on are.
    pub offset: u32,
}

impl Default for Builder {
    fn default() -> Self {
        let mut module = Module::new(Dialect::Llvm(Box::default()));
        module.reserve(2 * USUAL_INTERNED, 8 * USUAL_INTERNED);
        Self::extending(module)
    }
}

impl Builder {
    /// Adds to an LLVM module, and reuses what that has outside its functions.
    pub fn extending(module: Module) -> Self {
        Self {
            inherited: module.len(),
            inherited_bound: module.bound(),
            module,
            interned: None,
            i32_type: Id::NONE,
            small_numbers: Default::default(),
            replaces_functions: false,
            offset: 0,
        }
    }

    /// As [`Self::extending`], but the module's functions are left out at the end, unless they are defined again.
    /// Until then, an id that is defined again still names its old instruction.
    pub fn replacing_functions(module: Module) -> Self {
        Self { replaces_functions: true, ..Self::extending(module) }
    }

    /// What there is so far, for views. It is not in order until it is finished.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The ids from this one on were made by the builder.
    pub fn inherited_bound(&self) -> u32 {
        self.inherited_bound
    }

    /// Changes the type of what `id` names. Not for what was interned.
    pub fn set_type(&mut self, id: Id, type_id: Id) {
        self.module.set_type(self.module.def(id).handle(), type_id);
    }

    pub fn ty(&self, id: Id) -> Type<'_> {
        Type(self.module.def(id))
    }

    pub fn value(&self, id: Id) -> Value<'_> {
        Value(self.module.def(id))
    }

    pub fn tables(&mut self) -> &mut Tables {
        self.module.llvm_mut().expect("a builder holds an LLVM module")
    }

    /// The operands of what `id` names, to fill in one that was not known. Not for what was interned.
    pub fn operands_mut(&mut self, id: Id) -> &mut [u32] {
        self.module.operands_mut(self.module.def(id).handle())
    }

    /// An id to use before [`Self::define`] gives it a meaning.
    pub fn reserve(&mut self) -> Id {
        self.module.fresh_id()
    }

    pub fn define(&mut self, id: Id, op: Op, type_id: Id, operands: &[u32]) {
        self.module.push(op, type_id, id, operands, self.offset);
    }

    /// Defines an instruction of a copy of the inherited module again, as it is.
    #[inline]
    pub fn define_again(&mut self, inst: InstRef<'_>) {
        let own = self.module.inst(inst.handle());
        // Sharing the operands keeps the pool from growing with every pass.
        if self.replaces_functions
            && own.exists()
            && own.result() == inst.result()
            && own.is_made_of(inst.op(), inst.type_id(), inst.operands())
        {
            self.module.repeat(inst.handle());
        } else {
            self.define_anew(inst);
        }
    }

    #[inline(never)]
    fn define_anew(&mut self, inst: InstRef<'_>) {
        self.module.push(inst.op(), inst.type_id(), inst.result(), inst.operands(), inst.offset() as u32);
    }

    /// Adds an instruction, even if there is an equal one.
    pub fn push(&mut self, op: Op, type_id: Id, operands: &[u32]) -> Id {
        let id = self.reserve();
        self.define(id, op, type_id, operands);
        id
    }

    /// The instruction with that opcode, type and operands, which is added if it is the first.
    pub fn intern(&mut self, op: Op, type_id: Id, operands: &[u32]) -> Id {
        let interned = self.interned.get_or_insert_with(|| internable(&self.module, self.inherited));
        interned.find_or_expect(&self.module, op, type_id, operands).unwrap_or_else(|| self.push(op, type_id, operands))
    }

    /// Interns what has only bytes: a triple, a section, a metadata string or kind.
    pub fn intern_bytes(&mut self, op: Op, bytes: &[u8]) -> Id {
        let mut operands = Vec::new();
        push_bytes(bytes, &mut operands);
        self.intern(op, Id::NONE, &operands)
    }

    /// A type without operands, such as `op::TypeFloat`.
    pub fn simple_type(&mut self, op: Op) -> Id {
        self.intern(op, Id::NONE, &[])
    }

    pub fn int_type(&mut self, bits: u32) -> Id {
        if bits != u32::BITS {
            return self.intern(op::TypeInt, Id::NONE, &[bits]);
        }
        if self.i32_type.is_none() {
            self.i32_type = self.intern(op::TypeInt, Id::NONE, &[bits]);
        }
        self.i32_type
    }

    /// After LLVM 3.7 it is opaque, whatever `pointee` is.
    pub fn pointer_type(&mut self, pointee: Id, address_space: u32) -> Id {
        let pointee = if self.version().is_current() { Id::NONE } else { pointee };
        self.intern(op::TypePointer, Id::NONE, &[pointee.0, address_space])
    }

    pub fn array_type(&mut self, element: Id, length: u64) -> Id {
        self.intern(op::TypeArray, Id::NONE, &[element.0, wide(length)[0], wide(length)[1]])
    }

    pub fn vector_type(&mut self, element: Id, length: u32) -> Id {
        self.intern(op::TypeVector, Id::NONE, &[element.0, length, 0])
    }

    pub fn struct_type(&mut self, members: &[Id], packed: bool) -> Id {
        self.intern(op::TypeStruct, Id::NONE, &followed_by(&[packed.into()], members))
    }

    /// A new struct, whatever others have that name.
    pub fn named_struct(&mut self, name: &[u8], members: &[Id], packed: bool) -> Id {
        let id = self.push(op::TypeNamedStruct, Id::NONE, &followed_by(&[packed.into()], members));
        self.tables().set_name(id, name);
        id
    }

    pub fn function_type(&mut self, result: Id, parameters: &[Id], variadic: bool) -> Id {
        self.intern(op::TypeFunction, Id::NONE, &followed_by(&[result.0, variadic.into()], parameters))
    }

    /// An integer or a float of that type, from its bits. Those beyond its width are dropped.
    pub fn number(&mut self, type_id: Id, bits: u64) -> Id {
        if type_id == self.i32_type && type_id.is_some() && bits < SMALL_NUMBERS as u64 {
            if self.small_numbers[bits as usize].is_none() {
                self.small_numbers[bits as usize] = self.intern(op::ConstantInt, type_id, &wide(bits));
            }
            return self.small_numbers[bits as usize];
        }
        let (ty, width) = (self.ty(type_id), self.ty(type_id).bits().unwrap_or(64).max(1));
        let op = if ty.is_float() { op::ConstantFloat } else { op::ConstantInt };
        self.intern(op, type_id, &wide(bits & u64::MAX >> 64u32.saturating_sub(width)))
    }

    pub fn int(&mut self, width: u32, value: u64) -> Id {
        let type_id = self.int_type(width);
        self.number(type_id, value)
    }

    pub fn zero(&mut self, type_id: Id) -> Id {
        match self.ty(type_id).bits() {
            Some(_) => self.number(type_id, 0),
            None => self.intern(op::ConstantNull, type_id, &[]),
        }
    }

    pub fn undef(&mut self, type_id: Id) -> Id {
        self.intern(op::Undef, type_id, &[])
    }

    pub fn aggregate(&mut self, type_id: Id, elements: &[Id]) -> Id {
        self.intern(op::ConstantAggregate, type_id, &followed_by(&[], elements))
    }

    /// A constant expression, with the operands that the instruction `op` has.
    pub fn expression(&mut self, op: Op, type_id: Id, operands: &[u32]) -> Id {
        self.intern(op::ConstantExpr, type_id, &[&[op.0], operands].concat())
    }

    pub fn metadata_string(&mut self, text: &[u8]) -> Id {
        self.intern_bytes(op::MetadataString, text)
    }

    pub fn metadata_value(&mut self, value: Id) -> Id {
        self.intern(op::MetadataValue, Id::NONE, &[value.0])
    }

    pub fn metadata_int(&mut self, width: u32, value: u64) -> Id {
        let constant = self.int(width, value);
        self.metadata_value(constant)
    }

    /// A tuple that is not distinct.
    pub fn tuple(&mut self, elements: &[Id]) -> Id {
        self.intern(op::MetadataTuple, Id::NONE, &followed_by(&[0], elements))
    }

    pub fn named_metadata(&mut self, name: &[u8], nodes: &[Id]) -> Id {
        let mut operands = Vec::new();
        push_bytes(name, &mut operands);
        self.push(op::NamedMetadata, Id::NONE, &followed_by(&operands, nodes))
    }

    pub fn attribute_group(&mut self, index: u32, attributes: &[Attribute<'_>]) -> Id {
        let ids: Vec<Id> = attributes.iter().map(|&attribute| self.attribute(attribute)).collect();
        self.intern(op::AttributeGroup, Id::NONE, &followed_by(&[index], &ids))
    }

    fn attribute(&mut self, attribute: Attribute<'_>) -> Id {
        let (op, operands) = attribute.to_instruction();
        self.intern(op, Id::NONE, &operands)
    }

    /// The list of those groups that are not empty, or [`Id::NONE`] if none is.
    pub fn attribute_list(&mut self, groups: &[Id]) -> Id {
        let mut groups = followed_by(&[], groups);
        groups.retain(|&group| self.module.def(Id(group)).operand_count() > at::AttributeGroup::attributes);
        groups.sort_by_key(|&group| self.module.def(Id(group)).word(at::AttributeGroup::index));
        if groups.is_empty() { Id::NONE } else { self.intern(op::AttributeList, Id::NONE, &groups) }
    }

    /// An external global. [`Self::operands_mut`] sets its other fields.
    pub fn global(&mut self, name: &[u8], value_type: Id, address_space: u32) -> Id {
        self.symbol(op::Global, at::Global::attributes + 1, name, value_type, address_space)
    }

    /// Opens an external function, and returns it and its parameters. Its blocks follow, then [`Self::end_function`].
    pub fn begin_function(&mut self, name: &[u8], function_type: Id, attributes: Id) -> (Id, Vec<Id>) {
        let function = self.symbol(op::Function, at::Function::personality + 1, name, function_type, 0);
        self.operands_mut(function)[at::Function::attributes] = attributes.0;
        let types: Vec<Id> = self.ty(function_type).parameters().map(|parameter| parameter.result()).collect();
        (function, types.into_iter().map(|type_id| self.push(op::Parameter, type_id, &[])).collect())
    }

    pub fn end_function(&mut self) {
        self.push(op::FunctionEnd, Id::NONE, &[]);
    }

    fn symbol(&mut self, op: Op, words: usize, name: &[u8], value_type: Id, address_space: u32) -> Id {
        let mut operands = vec![0; words];
        (operands[at::Global::value_type], operands[at::Global::linkage]) = (value_type.0, linkage::EXTERNAL);
        let pointer = self.pointer_type(value_type, address_space);
        let id = self.push(op, pointer, &operands);
        self.tables().set_name(id, name);
        id
    }

    /// Calls a function that is defined already, with its calling convention.
    pub fn call(&mut self, function: Id, arguments: &[Id]) -> Id {
        let callee = self.module.def(function);
        let function_type = Type(callee.arg(at::Function::value_type));
        let result = function_type.return_type().filter(|result| !result.is_void());
        let head = [function.0, function_type.result().0, 0, callee.word(at::Function::convention), 0];
        self.push(op::Call, result.map_or(Id::NONE, |result| result.result()), &followed_by(&head, arguments))
    }

    /// The module, with everything in its place and otherwise in the order in which it was added.
    pub fn finish(self) -> Module {
        let mut module = self.module;
        let first_function = module.insts().take(self.inherited).position(|inst| inst.op() == op::Function);
        let settled = first_function.unwrap_or(self.inherited);
        let start = if self.replaces_functions { self.inherited } else { settled };
        order::arrange(&mut module, settled, start, self.inherited);
        module
    }
}

/// The first of each set of equal instructions among a module's first `count`, outside its functions.
fn internable(module: &Module, count: usize) -> InstSet {
    let mut set = InstSet::with_capacity(USUAL_INTERNED.max(count));
    let insts = module.insts().take(count).take_while(|inst| inst.op() != op::Function);
    insts.filter(|&inst| inst.role() != Role::Metadata || !Metadata(inst).is_distinct()).for_each(|it| set.insert(it));
    set
}

/// Operands: some words, then some ids.
pub fn followed_by(head: &[u32], ids: &[Id]) -> Vec<u32> {
    head.iter().copied().chain(ids.iter().map(|id| id.0)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::{CallGraph, Functions};
    use crate::llvm::{Call, named_metadata};

    #[test]
    fn what_is_added_inside_a_function_moves_out() {
        let mut builder = Builder::default();
        let (void, int) = (builder.simple_type(op::TypeVoid), builder.int_type(32));
        let signature = builder.function_type(void, &[int], false);
        let (_, parameters) = builder.begin_function(b"main", signature, Id::NONE);
        builder.push(op::Label, Id::NONE, &[]);
        let (callee, _) = builder.begin_function(b"callee", signature, Id::NONE);
        builder.end_function();
        let minus_one = builder.int(32, u64::MAX);
        assert_eq!(builder.int(32, u32::MAX.into()), minus_one);
        let call = builder.call(callee, &[minus_one]);
        builder.metadata_value(parameters[0]);
        let text = builder.metadata_string(b"a\0b");
        let tuple = builder.tuple(&[Id::NONE, text]);
        builder.named_metadata(b"list", &[tuple]);
        builder.push(op::Ret, Id::NONE, &[]);
        builder.end_function();

        let module = builder.finish();
        let functions = Functions::new(&module);
        let main: Vec<Op> = module.range(functions.all()[0].insts.clone()).map(InstRef::op).collect();
        assert_eq!(
            main,
            [op::Function, op::Parameter, op::MetadataValue, op::Label, op::Call, op::Ret, op::FunctionEnd]
        );
        assert_eq!(CallGraph::new(&module, &functions).reached_from([0]).next(), Some(vec![0, 1]));
        let call = Call(module.def(call));
        assert_eq!((call.callee_name(), call.argument(0).signed_int()), (&b"callee"[..], Some(-1)));
        assert_eq!(call.callee().ty().to_string(), "void (i32)*");
        let tuple = named_metadata(&module, "list").unwrap().element(0);
        assert_eq!(tuple.elements().map(Metadata::text).collect::<Vec<_>>(), [None, Some("a\0b")]);
    }
}
