//! What an operand or a result may be required to be, with the words for saying that it is not.

use std::fmt::Display;

use spvdx_model::diagnostic::Rule;

use super::prelude::*;

/// A test of the instruction that defines a value or a type, and its description.
#[derive(Clone, Copy)]
pub struct Want {
    text: &'static str,
    test: fn(InstRef<'_>) -> bool,
}

pub const fn want(text: &'static str, test: fn(InstRef<'_>) -> bool) -> Want {
    Want { text, test }
}

pub const ANYTHING: Want = want("anything", |_| true);
pub const BOOL: Want = want("a Boolean scalar", |value| value.ty().is_bool());
pub const INT: Want = want("an integer scalar", |value| value.ty().is_int());
pub const INT32: Want = want("a 32-bit integer scalar", |value| value.ty().is_int_of(32));
pub const UINT32: Want =
    want("a 32-bit unsigned integer scalar", |value| value.ty().is_int_of(32) && value.ty().is_unsigned());
pub const INT32_OR_64: Want =
    want("a 32-bit or 64-bit integer scalar", |value| value.ty().is_int_of(32) || value.ty().is_int_of(64));
pub const INT32_X2: Want = want("a vector of two 32-bit integers", |value| is_int32_pair(value.ty()));
pub const FLOAT32: Want = want("a 32-bit float scalar", |value| value.ty().is_float_of(32));
pub const NUMBERS: Want = want("a scalar or vector of numbers", |value| value.ty().component().is_number());
pub const POINTER: Want = want("a pointer", |value| value.ty().is_pointer());
pub const TYPED_POINTER: Want = want("a typed pointer", |value| value.ty().op() == op::TypePointer);
pub const UNTYPED_POINTER: Want = want("an untyped pointer", |value| value.ty().op() == op::TypeUntypedPointerKHR);
pub const TENSOR_LAYOUT: Want = want("a tensor layout", |value| value.ty().op() == op::TypeTensorLayoutNV);
pub const TENSOR_VIEW: Want = want("a tensor view", |value| value.ty().op() == op::TypeTensorViewNV);
pub const CONSTANT: Want = want("a constant", is_constant);
pub const BOOL_CONSTANT: Want = want("a Boolean constant", |value| is_constant(value) && value.ty().is_bool());
pub const INT_CONSTANT: Want = want("an integer constant", |value| is_constant(value) && value.ty().is_int());
pub const INT32_CONSTANT: Want =
    want("a 32-bit integer constant", |value| is_constant(value) && value.ty().is_int_of(32));
pub const TYPE: Want = want("a type", |def| Type(def).exists());
pub const DATA_TYPE: Want = want("a type other than void", |def| Type(def).exists() && !Type(def).is_void());
pub const SCALAR_TYPE: Want = want("a scalar type", |def| Type(def).is_scalar());
pub const NUMBER_TYPE: Want = want("an integer or floating-point scalar type", |def| Type(def).is_number());

#[inline]
pub fn is_constant(def: InstRef<'_>) -> bool {
    def.role() == Role::Constant || matches!(def.op(), op::AsmINTEL | op::AsmTargetINTEL)
}

pub fn is_int32_pair(ty: Type<'_>) -> bool {
    ty.is_vector() && ty.count() == Some(2) && ty.component().is_int_of(32)
}

/// Whether this is an `OpVariable` in one of the classes.
pub fn is_variable_in(def: InstRef<'_>, classes: &[StorageClass]) -> bool {
    def.op() == op::Variable && classes.contains(&StorageClass(def.word(0)))
}

/// Whether two numbers are equal, or could be because one is not known yet.
pub fn may_equal(a: Option<u64>, b: Option<u64>) -> bool {
    a.zip(b).is_none_or(|(a, b)| a == b)
}

/// A list for a message: `A, B or C`.
#[cold]
pub fn one_of(items: &[impl Display]) -> String {
    let items: Vec<_> = items.iter().map(ToString::to_string).collect();
    match &items[..] {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// Checks of one instruction under one rule.
#[derive(Clone, Copy)]
pub struct Expect<'c, 'm> {
    cx: &'c Context<'m>,
    rule: &'static Rule,
    inst: InstRef<'m>,
}

impl<'m> Context<'m> {
    #[inline]
    pub fn expect(&self, rule: &'static Rule, inst: InstRef<'m>) -> Expect<'_, 'm> {
        Expect { cx: self, rule, inst }
    }

    /// What an id is, for a message: `%x is an OpLoad of type %float`.
    #[cold]
    pub fn describe(&self, def: InstRef<'m>) -> String {
        let of_type = if def.type_id().is_some() { format!(" of type {}", self.name(def.ty())) } else { String::new() };
        format!("{} is an {}{of_type}", self.name(def), def.op())
    }
}

impl Expect<'_, '_> {
    #[inline]
    pub fn result(self, want: Want) -> Check {
        if (want.test)(self.inst) { Ok(()) } else { Err(self.wrong_result(want)) }
    }

    #[cold]
    fn wrong_result(self, want: Want) -> Finding {
        let found = self.cx.name(self.inst.ty());
        error(self.rule, self.inst, format!("{} must give {}, not {found}", self.inst.op(), want.text))
    }

    /// Passes where an optional operand is absent.
    #[inline]
    pub fn operand(self, index: usize, want: Want) -> Check {
        if self.passes(index, want) { Ok(()) } else { Err(self.failure(index, &self.name_of(index), want)) }
    }

    /// For an operand that the grammar does not name well.
    #[inline]
    pub fn named(self, index: usize, name: impl Display, want: Want) -> Check {
        if self.passes(index, want) { Ok(()) } else { Err(self.failure(index, &name, want)) }
    }

    /// Reports each of the operands from `first` on that is not as wanted, and says whether all are.
    pub fn operands(self, first: usize, wants: &[Want]) -> bool {
        (first..).zip(wants).filter(|&(index, &want)| !self.cx.check(self.operand(index, want))).count() == 0
    }

    /// Every entry point that reaches the instruction must have one of the models.
    pub fn stage(self, what: impl Display, models: &[ExecutionModel]) -> Check {
        self.cx.for_entry_points(self.inst, |entry| {
            if models.contains(&entry.model) {
                return Ok(());
            }
            let message = format!("{what} is for {} shaders, not {}", one_of(models), entry.model);
            Err(error(self.rule, self.inst, message))
        })
    }

    #[inline]
    fn passes(self, index: usize, want: Want) -> bool {
        index >= self.inst.operand_count() || (want.test)(self.inst.arg(index))
    }

    #[cold]
    fn name_of(self, index: usize) -> &'static str {
        let mut name = "last";
        // Only instructions that decode are checked.
        let _ = decode(self.inst, |operand| name = if operand.index == index { operand.name } else { name });
        name
    }

    #[cold]
    fn failure(self, index: usize, name: &dyn Display, want: Want) -> Finding {
        let (op, found) = (self.inst.op(), self.cx.describe(self.inst.arg(index)));
        error(self.rule, self.inst, format!("the {name} operand of {op} must be {}, but {found}", want.text))
    }
}
