//! The instructions that can also be constant expressions, and the types of their results.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use spvdx_model::llvm::{Class, OPCODES, Type, Version, at, flag, float_predicate, int_predicate, op};
use spvdx_model::{Id, Malformed, Op};

use super::{Parsed, Parser, Typed};

/// The type of a result, if there is one, and the operands.
pub type Made = (Id, Vec<u32>);

/// The opcode of an instruction's keyword. For `br` it is the unconditional one.
pub fn opcode(word: &str, version: Version) -> Option<Op> {
    static BY_KEYWORD: LazyLock<FxHashMap<&str, Op>> = LazyLock::new(|| {
        OPCODES.iter().rev().filter(|info| info.role.is_executed()).map(|info| (info.name, info.op)).collect()
    });
    BY_KEYWORD.get(word).copied().filter(|&opcode| version.has(opcode))
}

pub fn is_operation(opcode: Op) -> bool {
    matches!(Class::of(opcode), Class::IntBinary | Class::FloatBinary | Class::Cast)
        || matches!(opcode, op::FNeg | op::ICmp | op::FCmp | op::Select | op::GetElementPtr | op::ShuffleVector)
        || matches!(opcode, op::ExtractElement | op::InsertElement | op::ExtractValue | op::InsertValue)
}

impl Parser<'_> {
    /// A constant expression, if one is next.
    pub fn constant_expression(&mut self) -> Parsed<Option<Typed>> {
        let offset = self.offset();
        let version = self.builder.version();
        let Some(opcode) = self.optional_keyword(|word| opcode(word, version).filter(|&it| is_operation(it))) else {
            return Ok(None);
        };
        let (ty, operands) = self.operation(opcode, true)?;
        Ok(Some(Typed { id: self.builder.expression(opcode, ty, &operands), ty, offset }))
    }

    /// What follows the keyword. A constant has its operands in parentheses, and a type before each.
    pub fn operation(&mut self, opcode: Op, is_constant: bool) -> Parsed<Made> {
        let flags = self.flags(flag::hints(opcode, self.builder.version()));
        if is_constant && self.eat_later("inrange") {
            self.list("(", ")", |parser| parser.integer::<i128>().ok_or_else(|| parser.unexpected("an integer")))?;
        }
        let predicate = match opcode {
            op::ICmp => Some(self.keyword(int_predicate::from_name, "a comparison of integers, such as `slt`")?),
            op::FCmp => Some(self.keyword(float_predicate::from_name, "a comparison of floats, such as `olt`")?),
            _ => None,
        };
        let operands = |parser: &mut Self| match opcode {
            op::GetElementPtr => parser.element_pointer(flags),
            op::Select => parser.select(flags),
            op::FNeg => parser.typed().map(|value| (value.ty, vec![value.id.0, flags])),
            op::ExtractElement | op::InsertElement | op::ShuffleVector => parser.vector_operation(opcode),
            op::ExtractValue | op::InsertValue => parser.aggregate_operation(opcode),
            _ if Class::of(opcode) == Class::Cast => {
                let value = parser.typed()?;
                parser.expect("to")?;
                Ok((parser.ty()?, vec![value.id.0, flags]))
            }
            _ => parser.binary(opcode, flags, predicate, is_constant),
        };
        if is_constant { self.parenthesised(operands) } else { operands(self) }
    }

    /// A comma, a type and a value.
    pub fn next_typed(&mut self) -> Parsed<Typed> {
        self.expect(",")?;
        self.typed()
    }

    /// As [`Self::next_typed`], where the type must be `ty`.
    pub fn next_of_type(&mut self, ty: Id) -> Parsed<u32> {
        let value = self.next_typed()?;
        self.check_type(value, ty)
    }

    fn binary(&mut self, opcode: Op, flags: u32, predicate: Option<u32>, is_constant: bool) -> Parsed<Made> {
        let left = self.typed()?;
        // Bitcode has one code for `add` and `fadd`, and tells them apart by the type.
        let wants_float = opcode == op::FCmp || Class::of(opcode) == Class::FloatBinary;
        if self.builder.ty(left.ty).scalar().is_float() != wants_float {
            let kind = if wants_float { "a floating-point" } else { "an integer" };
            return Err(self.wrong_type(left, &format!("{kind} operand for `{opcode}`")));
        }
        let right = if is_constant {
            self.next_of_type(left.ty)?
        } else {
            self.expect(",")?;
            self.value(left.ty)?.0
        };
        let Some(predicate) = predicate else { return Ok((left.ty, vec![left.id.0, right, flags])) };
        let (truth, lanes) = (self.builder.int_type(1), self.builder.ty(left.ty).lanes());
        Ok((self.with_lanes(truth, lanes), vec![left.id.0, right, flags, predicate]))
    }

    fn with_lanes(&mut self, scalar: Id, lanes: Option<u64>) -> Id {
        lanes.map_or(scalar, |lanes| self.builder.vector_type(scalar, lanes as u32))
    }

    fn select(&mut self, flags: u32) -> Parsed<Made> {
        let (condition, if_true) = (self.typed()?, self.next_typed()?);
        Ok((if_true.ty, vec![condition.id.0, if_true.id.0, self.next_of_type(if_true.ty)?, flags]))
    }

    fn vector_operation(&mut self, opcode: Op) -> Parsed<Made> {
        let vector = self.typed()?;
        if !self.builder.ty(vector.ty).is_vector() {
            return Err(self.wrong_type(vector, "a vector"));
        }
        let element = self.builder.ty(vector.ty).id(at::TypeVector::element);
        match opcode {
            op::ExtractElement => Ok((element, vec![vector.id.0, self.next_typed()?.id.0])),
            op::InsertElement => {
                Ok((vector.ty, vec![vector.id.0, self.next_of_type(element)?, self.next_typed()?.id.0]))
            }
            _ => {
                let (right, mask) = (self.next_of_type(vector.ty)?, self.next_typed()?);
                let lanes = self.builder.ty(mask.ty).lanes().ok_or_else(|| self.wrong_type(mask, "a vector"))?;
                Ok((self.with_lanes(element, Some(lanes)), vec![vector.id.0, right, mask.id.0]))
            }
        }
    }

    fn aggregate_operation(&mut self, opcode: Op) -> Parsed<Made> {
        let aggregate = self.typed()?;
        let mut operands = vec![aggregate.id.0];
        if opcode == op::InsertValue {
            operands.push(self.next_typed()?.id.0);
        }
        self.expect(",")?;
        let mut member = aggregate.ty;
        loop {
            let (offset, index) = (self.offset(), self.unsigned::<u32>()?);
            let outer = self.builder.ty(member);
            let is_within = !outer.is_vector() && outer.length().is_some_and(|length| u64::from(index) < length);
            member = member_id(outer, Some(index.into()))
                .filter(|_| is_within)
                .ok_or_else(|| Malformed::new(offset, format!("`{outer}` has no member {index}")))?;
            operands.push(index);
            if !self.eat_operand_comma() {
                return Ok((if opcode == op::InsertValue { aggregate.ty } else { member }, operands));
            }
        }
    }

    fn element_pointer(&mut self, flags: u32) -> Parsed<Made> {
        let (source, pointer) = (self.ty()?, self.next_typed()?);
        let base = self.builder.ty(pointer.ty);
        let space = base.scalar().address_space().ok_or_else(|| self.wrong_type(pointer, "a pointer"))?;
        if !self.is_current() && base.scalar().id(at::TypePointer::pointee) != source {
            return Err(self.wrong_type(pointer, &format!("a pointer to `{}`", self.builder.ty(source))));
        }
        let (mut reached, mut lanes, mut operands) = (source, base.lanes(), vec![pointer.id.0, source.0, flags]);
        while self.eat_operand_comma() {
            self.eat_later("inrange");
            let index = self.typed()?;
            lanes = lanes.or(self.builder.ty(index.ty).lanes());
            if operands.len() > at::GetElementPtr::indices {
                let (outer, value) = (self.builder.ty(reached), self.builder.value(index.id));
                let constant = value.splat_int().filter(|_| value.ty().scalar().int_bits() == Some(32));
                reached = member_id(outer, constant)
                    .ok_or_else(|| Malformed::new(index.offset, format!("this index selects nothing in `{outer}`")))?;
            }
            operands.push(index.id.0);
        }
        let result = self.builder.pointer_type(reached, space);
        Ok((self.with_lanes(result, lanes), operands))
    }
}

/// The type of an element, or of the member at `index`. It is an id, since its definition may be yet to come.
fn member_id(outer: Type<'_>, index: Option<u64>) -> Option<Id> {
    if outer.element().is_some() {
        return Some(outer.id(at::TypeArray::element));
    }
    let members = outer.is_struct().then(|| outer.operands_from(at::TypeStruct::members))?;
    members.get(usize::try_from(index?).ok()?).copied().map(Id)
}
