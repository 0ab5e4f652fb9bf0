//! The types of the operations on values, as instructions and as constant expressions.

use spvdx_model::Op;
use spvdx_model::llvm::{Class, Type, Value, Version, at, flag, float_predicate, int_predicate, op};

use super::context::Context;
use super::types::is_first_class;
use super::{DXC_RULE, memory};
use crate::{Check, error, require};

rules! {
    /// An operation's operands and result must have the types that it works on.
    ///
    /// Integer and floating-point arithmetic are different instructions, and neither converts an operand. A comparison
    /// gives an `i1` for each lane, a `select` chooses by one, and every value of a `phi` has the type of the `phi`.
    OPERAND_TYPE = "llvm-operand-type" {
        section: "LLVM Language Reference, Instruction Reference",
        references: [DXC_RULE],
        example: "
            %larger = select i32 1, i32 2, i32 3
        ",
    }

    /// A cast must be between the types that it converts.
    ///
    /// `trunc` and `fptrunc` narrow, the extensions widen, and `bitcast` keeps both the size and the address space.
    /// Every cast but `bitcast` keeps the number of lanes.
    CAST = "llvm-cast" {
        section: "LLVM Language Reference, Conversion Operations",
        references: [DXC_RULE],
        example: "
            %one = add i32 0, 1
            %bits = bitcast i32 %one to double
        ",
    }
}

/// An instruction or the one in a constant expression, whose operands [`at`] counts alike.
#[derive(Clone, Copy)]
pub(super) struct Operation<'m> {
    pub value: Value<'m>,
    pub op: Op,
    start: usize,
}

impl<'m> Operation<'m> {
    #[inline]
    pub fn operand(self, index: usize) -> Value<'m> {
        self.value.operand(self.start + index)
    }

    pub fn word(self, index: usize) -> u32 {
        self.value.word(self.start + index)
    }

    pub fn words_from(self, index: usize) -> &'m [u32] {
        self.value.0.operands_from(self.start + index)
    }

    /// Requires that something has the `expected` type.
    #[inline]
    pub fn same(self, what: &str, found: Type<'_>, expected: Type<'_>) -> Check {
        self.holds(found == expected, what, found, expected)
    }

    /// Requires `is_right` of the type of something.
    #[inline]
    pub fn holds(self, is_right: bool, what: &str, found: Type<'_>, expected: impl std::fmt::Display) -> Check {
        require!(
            is_right,
            OPERAND_TYPE,
            self.value.0,
            "the {what} of this `{}` is {found}, and must be {expected}",
            self.op
        );
        Ok(())
    }
}

#[inline]
pub(super) fn check<'m>(context: &Context<'m>, value: Value<'m>) -> Check {
    let (op, start) = value.operation();
    let (operation, result) = (Operation { value, op, start }, value.ty());
    match (op, Class::of(op)) {
        (_, Class::IntBinary) => binary(operation, result.scalar().is_int(), "an integer or a vector of them"),
        (_, Class::FloatBinary) => binary(operation, result.scalar().is_float(), "a float or a vector of them"),
        (_, Class::Cast) => cast(operation),
        (op::FNeg | op::Freeze, _) => {
            operation.holds(
                op == op::Freeze || result.scalar().is_float(),
                "type",
                result,
                "a float or a vector of them",
            )?;
            operation.same("operand", operation.operand(at::FNeg::value).ty(), result)
        }
        (op::ICmp | op::FCmp, _) => comparison(operation),
        (op::Select, _) => {
            let condition = operation.operand(at::Select::condition).ty();
            let is_right = is_bool(condition) && condition.lanes().is_none_or(|lanes| result.lanes() == Some(lanes));
            operation.holds(is_right, "condition", condition, "i1, or a vector of one for each lane")?;
            operation.holds(result.op() != op::TypeToken, "type", result, "one that can be chosen")?;
            operation.same("first value", operation.operand(at::Select::if_true).ty(), result)?;
            operation.same("second value", operation.operand(at::Select::if_false).ty(), result)
        }
        (op::Phi, _) => {
            operation.holds(
                is_first_class(result) && !matches!(result.op(), op::TypeMetadata | op::TypeToken),
                "type",
                result,
                "that of a value",
            )?;
            let mut values = (0..value.operand_count()).step_by(2).map(|index| operation.operand(index));
            values.try_for_each(|incoming| operation.same("incoming value", incoming.ty(), result))
        }
        (op::ExtractValue, _) => operation.same("result", result, member(operation, at::ExtractValue::indices)?),
        (op::InsertValue, _) => {
            operation.same("result", result, operation.operand(at::InsertValue::aggregate).ty())?;
            let inserted = operation.operand(at::InsertValue::element).ty();
            operation.same("inserted value", inserted, member(operation, at::InsertValue::indices)?)
        }
        (op::ExtractElement | op::InsertElement | op::ShuffleVector, _) => vector_operation(operation),
        _ => memory::check(context, operation),
    }
}

/// Whether it is a float, or something that can be made of floats.
pub(super) fn may_be_float(ty: Type<'_>) -> bool {
    ty.scalar().is_float() || ty.is_array() || ty.is_struct()
}

/// Any value can be chosen or returned, but only a float with fast-math flags.
#[inline]
pub(super) fn check_flags(value: Value<'_>) -> Check {
    if matches!(value.op(), op::Select | op::Phi | op::Call) && !may_be_float(value.ty()) {
        let (is_plain, ty) = (value.flags() & flag::FAST_MATH == 0, value.ty());
        require!(is_plain, OPERAND_TYPE, value.0, "a `{}` of {ty} cannot have fast-math flags", value.op());
    }
    Ok(())
}

pub(super) fn is_bool(ty: Type<'_>) -> bool {
    ty.scalar().int_bits() == Some(1)
}

#[inline]
fn binary(operation: Operation<'_>, is_right_class: bool, class: &str) -> Check {
    let result = operation.value.ty();
    operation.holds(is_right_class, "type", result, class)?;
    operation.same("first operand", operation.operand(at::Add::left).ty(), result)?;
    operation.same("second operand", operation.operand(at::Add::right).ty(), result)
}

fn comparison(operation: Operation<'_>) -> Check {
    let (left, result) = (operation.operand(at::ICmp::left).ty(), operation.value.ty());
    let predicate = operation.word(at::ICmp::predicate);
    let name = if operation.op == op::FCmp {
        operation.holds(left.scalar().is_float(), "first operand", left, "a float or a vector of them")?;
        float_predicate::name(predicate)
    } else {
        let is_right = left.scalar().is_int() || left.scalar().is_pointer();
        operation.holds(is_right, "first operand", left, "an integer, a pointer or a vector of them")?;
        int_predicate::name(predicate)
    };
    require!(name.is_some(), OPERAND_TYPE, operation.value.0, "`{}` has no predicate {predicate}", operation.op);
    operation.same("second operand", operation.operand(at::ICmp::right).ty(), left)?;
    operation.holds(is_bool(result) && result.lanes() == left.lanes(), "result", result, "an i1 for each lane")
}

/// The type that the indices of an `extractvalue` or `insertvalue` lead to.
#[inline]
fn member(operation: Operation<'_>, first_index: usize) -> Check<Type<'_>> {
    let (indices, place) = (operation.words_from(first_index), operation.value.0);
    require!(!indices.is_empty(), OPERAND_TYPE, place, "this `{}` has no index", operation.op);
    indices.iter().try_fold(operation.operand(at::ExtractValue::aggregate).ty(), |outer, &index| {
        let is_inside = !outer.is_vector() && outer.length().is_some_and(|length| u64::from(index) < length);
        let member = outer.member(index.into()).filter(|_| is_inside);
        member.ok_or_else(|| error(&OPERAND_TYPE, place, format!("{outer} has no member {index}")))
    })
}

fn vector_operation(operation: Operation<'_>) -> Check {
    let (vector, result) = (operation.operand(at::ExtractElement::vector).ty(), operation.value.ty());
    operation.holds(vector.is_vector(), "first operand", vector, "a vector")?;
    let index = match operation.op {
        op::ExtractElement => {
            operation.same("result", result, vector.scalar())?;
            at::ExtractElement::index
        }
        op::InsertElement => {
            operation.same("result", result, vector)?;
            operation.same("inserted value", operation.operand(at::InsertElement::element).ty(), vector.scalar())?;
            at::InsertElement::index
        }
        _ => return shuffle(operation, vector),
    };
    let index = operation.operand(index).ty();
    operation.holds(index.is_int(), "index", index, "an integer")
}

fn shuffle(operation: Operation<'_>, vector: Type<'_>) -> Check {
    let (mask, result, place) = (operation.operand(at::ShuffleVector::mask), operation.value.ty(), operation.value.0);
    operation.same("second operand", operation.operand(at::ShuffleVector::right).ty(), vector)?;
    let is_right = mask.ty().is_vector() && mask.ty().scalar().int_bits() == Some(32);
    operation.holds(is_right, "mask", mask.ty(), "a vector of i32")?;
    let is_right = result.lanes() == mask.ty().lanes() && result.scalar() == vector.scalar();
    operation.holds(is_right, "result", result, "a vector as long as the mask")?;
    let stored = match mask.op() {
        op::ConstantData => mask.operand_count() / 2,
        op::ConstantAggregate => mask.operand_count(),
        op::Undef | op::Poison | op::ConstantNull => 0,
        _ => return Err(error(&OPERAND_TYPE, place, "the mask of a `shufflevector` must be a plain constant")),
    };
    let lanes = vector.lanes().unwrap_or(0).saturating_mul(2);
    for lane in 0..stored {
        let is_right = mask.element_bits(lane).map_or_else(|| mask.operand(lane).is_undef(), |chosen| chosen < lanes);
        require!(is_right, OPERAND_TYPE, place, "element {lane} of the mask must be undef, or a number below {lanes}");
    }
    Ok(())
}

fn cast(operation: Operation<'_>) -> Check {
    let (from, to) = (operation.operand(at::BitCast::value).ty(), operation.value.ty());
    let (source, target) = (from.scalar(), to.scalar());
    let (ints, floats) = (source.int_bits().zip(target.int_bits()), source.float_bits().zip(target.float_bits()));
    let spaces = source.address_space().zip(target.address_space());
    let (is_right, requirement) = match operation.op {
        op::BitCast if from.op() == op::TypeTarget && to.op() == op::TypeTarget => return Ok(()),
        op::BitCast
            if spaces.is_some_and(|(one, other)| one == other)
                && from.lanes().unwrap_or(1) == to.lanes().unwrap_or(1)
                && Version::of(from.module()).is_current() =>
        {
            return Ok(());
        }
        op::BitCast if spaces.is_some() => {
            (source.address_space() == target.address_space(), "keeps the address space")
        }
        op::BitCast => {
            let is_right = total_bits(from).is_some() && total_bits(from) == total_bits(to);
            require!(
                is_right,
                CAST,
                operation.value.0,
                "cannot cast {from} to {to}: `bitcast` is between two pointers, or numbers or vectors of one size"
            );
            return Ok(());
        }
        op::Trunc => (ints.is_some_and(|(from, to)| from > to), "narrows an integer"),
        op::ZExt | op::SExt => (ints.is_some_and(|(from, to)| from < to), "widens an integer"),
        op::FPTrunc => (floats.is_some_and(|(from, to)| from > to), "narrows a float"),
        op::FPExt => (floats.is_some_and(|(from, to)| from < to), "widens a float"),
        op::FPToUI | op::FPToSI => (source.is_float() && target.is_int(), "turns a float into an integer"),
        op::UIToFP | op::SIToFP => (source.is_int() && target.is_float(), "turns an integer into a float"),
        op::PtrToInt | op::PtrToAddr => (source.is_pointer() && target.is_int(), "turns a pointer into an integer"),
        op::IntToPtr => (source.is_int() && target.is_pointer(), "turns an integer into a pointer"),
        _ => (spaces.is_some_and(|(from, to)| from != to), "moves a pointer to another address space"),
    };
    let requirement = if is_right { "keeps the number of lanes" } else { requirement };
    let is_right = is_right && from.lanes() == to.lanes();
    require!(is_right, CAST, operation.value.0, "cannot cast {from} to {to}: `{}` {requirement}", operation.op);
    Ok(())
}

/// The size of a number or of a vector of numbers.
pub(super) fn total_bits(ty: Type<'_>) -> Option<u64> {
    const MMX_BITS: u32 = 64;
    let bits = if ty.op() == op::TypeX86Mmx { MMX_BITS } else { ty.scalar().bits()? };
    ty.lanes().unwrap_or(1).checked_mul(bits.into())
}
