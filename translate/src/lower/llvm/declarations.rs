//! Declares the functions that the output calls, with what `opt` may assume of each, and calls them.

use rustc_hash::FxHashMap;
use spvdx_model::Id;
use spvdx_model::llvm::attribute_values::memory;
use spvdx_model::llvm::{Attribute, FUNCTION_INDEX, Value, at, attribute, convention, followed_by, op};

use super::Lowering;
use crate::hub::Operation;
use crate::llvm_ir::intrinsics::first_version;
use crate::llvm_ir::types::suffix;

/// What a call does beside giving its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    /// It reads any memory.
    Reads,
    /// It depends on or changes state that no pointer reaches, such as which lanes are helpers.
    Hidden,
    /// It may do anything but unwind.
    Any,
    /// As `Any`, and it ends the invocation.
    Ends,
}

/// What `opt` has to know of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits {
    pub effect: Effect,
    /// Whether it matters which lanes call it together.
    pub is_convergent: bool,
}

impl Traits {
    pub const PURE: Self = Self::of(Effect::None);

    pub const fn of(effect: Effect) -> Self {
        Self { effect, is_convergent: false }
    }
}

#[derive(Default)]
pub struct Declarations {
    /// By name and function type.
    by_name: FxHashMap<(String, Id), Id>,
    /// By the operation, how it is spelled, and function type.
    pub natives: FxHashMap<(Operation, &'static str, Id), Id>,
}

impl Lowering<'_> {
    /// The type of a function that takes these values of the output. `result` may be none.
    pub(super) fn signature(&mut self, result: Id, arguments: &[Id]) -> Id {
        // Only a function may be named before it is defined.
        let pointer = self.out.pointer_in(crate::hub::space::FUNCTION);
        let type_of = |&argument: &Id| Some(self.out.type_of(argument)).filter(|ty| ty.is_some()).unwrap_or(pointer);
        let parameters: Vec<_> = arguments.iter().map(type_of).collect();
        let result = if result.is_some() { result } else { self.out.simple_type(op::TypeVoid) };
        self.out.function_type(result, &parameters, false)
    }

    /// Whether a name is taken by something other than a declaration of that type.
    pub(super) fn is_taken(&self, name: &str, signature: Id) -> bool {
        self.names.symbols.has(name.as_bytes())
            && !self.declarations.by_name.contains_key(&(name.to_owned(), signature))
    }

    /// The function of that name and type. If the name is taken, it gets a suffix.
    pub(super) fn declare(&mut self, name: &str, signature: Id, traits: Traits) -> Id {
        let key = (name.to_owned(), signature);
        if let Some(&known) = self.declarations.by_name.get(&key) {
            return known;
        }
        let is_intrinsic = name.starts_with("llvm.");
        let mut list = vec![Attribute::plain(attribute::NO_UNWIND)];
        list.extend(traits.is_convergent.then_some(Attribute::plain(attribute::CONVERGENT)));
        // Two calls that became one would have a phi where SPIR-V needs a constant or one resource.
        list.extend((!is_intrinsic).then_some(Attribute::plain(attribute::NO_MERGE)));
        list.extend((traits.effect == Effect::Ends).then_some(Attribute::plain(attribute::NO_RETURN)));
        let effects = match traits.effect {
            Effect::None => Some(memory::NONE),
            Effect::Reads => Some(memory::all(memory::READ)),
            Effect::Hidden => Some(memory::only(memory::INACCESSIBLE, memory::READ_WRITE)),
            Effect::Any | Effect::Ends => None,
        };
        if let Some(effects) = effects {
            list.extend([Attribute::plain(attribute::WILL_RETURN), Attribute::Known(attribute::MEMORY, effects)]);
        }
        let (attributes, name) =
            (self.out.attributes(&[(FUNCTION_INDEX, &list)]), self.names.symbols.claim(name.as_bytes()));
        let (function, _) = self.out.begin_function(&name, signature, attributes);
        self.out.end_function();
        if !is_intrinsic && !self.is_amdgcn {
            self.out.operands_mut(function)[at::Function::convention] = convention::SPIR_FUNCTION;
        }
        self.declarations.by_name.insert(key, function);
        function
    }

    /// Declares an intrinsic, given its name without `llvm.` and the types that it is overloaded on. For an LLVM that
    /// lacks it, it is an ordinary function without that prefix.
    pub(super) fn declare_intrinsic(&mut self, stem: &str, overloads: &[Id], signature: Id, traits: Traits) -> Id {
        let is_known = first_version(stem) <= self.options.llvm_version && !stem.starts_with("spvdx.");
        let mut name = format!("{}{stem}", if is_known { "llvm." } else { "" });
        name.extend(overloads.iter().flat_map(|&ty| [".".to_owned(), suffix(self.out.ty(ty))]));
        self.declare(&name, signature, traits)
    }

    /// Calls an intrinsic that has no effect.
    pub(super) fn intrinsic(&mut self, stem: &str, overloads: &[Id], result: Id, arguments: &[Id]) -> Id {
        let signature = self.signature(result, arguments);
        let function = self.declare_intrinsic(stem, overloads, signature, Traits::PURE);
        self.call(function, arguments)
    }

    /// Calls a declaration of the output, with the open block's convergence token if it needs that.
    pub(super) fn call(&mut self, function: Id, arguments: &[Id]) -> Id {
        let callee = Value(self.out.module().def(function));
        let is_convergent =
            callee.as_symbol().is_some_and(|it| it.attributes().has(FUNCTION_INDEX, attribute::CONVERGENT));
        let (signature, convention) = (callee.id(at::Function::value_type), callee.word(at::Function::convention));
        self.call_as(function, signature, convention, is_convergent, arguments)
    }

    /// Calls an intrinsic that is not convergent itself, with the open block's token.
    pub(super) fn call_convergent(&mut self, intrinsic: Id, arguments: &[Id]) -> Id {
        let signature = self.out.module().def(intrinsic).id(at::Function::value_type);
        let convention = self.out.module().def(intrinsic).word(at::Function::convention);
        self.call_as(intrinsic, signature, convention, true, arguments)
    }

    /// Calls any function, also one that is still to be emitted.
    pub(super) fn call_as(
        &mut self,
        callee: Id,
        signature: Id,
        convention: u32,
        is_convergent: bool,
        arguments: &[Id],
    ) -> Id {
        let result = self.out.ty(signature).return_type().filter(|ty| !ty.is_void()).map_or(Id::NONE, |ty| ty.result());
        let mut attributes = Id::NONE;
        if is_convergent {
            // LLVM's own table says otherwise of the intrinsics for derivatives, but a call may say it too.
            attributes = self.out.attributes(&[(FUNCTION_INDEX, &[Attribute::plain(attribute::CONVERGENT)])]);
            self.pass_token();
        }
        self.out.emit(op::Call, result, &followed_by(&[callee.0, signature.0, attributes.0, convention, 0], arguments))
    }
}
