//! Checks an instruction's result and operands against its row in a table.

use spvdx_model::diagnostic::Rule;

use std::sync::LazyLock;

use super::cooperative::check_same_shape;
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

pub static TOPIC: Topic = Topic {
    rules: &[],
    instructions: &[
        (On::Where(|info| signature_of(info.op).is_some()), check_own),
        (On::Ops(&[op::SpecConstantOp]), check_inner),
    ],
    whole_module: &[],
};

/// How an operand's type depends on another type of the instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    Free,
    /// It is the Result Type.
    Result,
    /// It is the Result Type, or like that a cooperative vector or matrix, of the same shape.
    ResultOrShape,
    /// It is the scalar type in the Result Type.
    ResultScalar,
    /// It has as many components as the result.
    Count,
    /// As `Count`, and they are as wide.
    CountAndWidth,
    /// As `CountAndWidth`, and a cooperative result has operands of its own shape.
    ShapeAndWidth,
    /// It is the first operand's type.
    First,
}

pub type Slot = (Want, Tie);

pub const UNCHECKED: Slot = (ANYTHING, Tie::Free);
pub const AS_RESULT: Slot = (ANYTHING, Tie::Result);

pub const fn any(want: Want) -> Slot {
    (want, Tie::Free)
}

pub type OperationCheck = for<'m> fn(Operation<'_, 'm>) -> Check;

pub struct Signature {
    ops: &'static [Op],
    rule: &'static Rule,
    result: Want,
    /// An opcode with fewer operands takes the first of these.
    operands: &'static [Slot],
    then: Option<OperationCheck>,
}

pub const fn signature(rule: &'static Rule, ops: &'static [Op], result: Want, operands: &'static [Slot]) -> Signature {
    Signature { ops, rule, result, operands, then: None }
}

impl Signature {
    /// Adds what a table cannot say, to be checked once the rest holds.
    pub const fn then(self, check: OperationCheck) -> Self {
        Self { then: Some(check), ..self }
    }
}

/// An instruction, or the one inside an `OpSpecConstantOp`.
#[derive(Clone, Copy)]
pub struct Operation<'c, 'm> {
    pub cx: &'c Context<'m>,
    pub inst: InstRef<'m>,
    pub op: Op,
    pub result: Type<'m>,
    /// The rule of its signature.
    pub rule: &'static Rule,
    first: usize,
}

impl<'m> Operation<'_, 'm> {
    /// The same, to be checked under another rule.
    pub fn under(self, rule: &'static Rule) -> Self {
        Self { rule, ..self }
    }

    #[inline]
    pub fn arg(self, index: usize) -> InstRef<'m> {
        self.inst.arg(self.first + index)
    }

    #[inline]
    pub fn ty(self, index: usize) -> Type<'m> {
        self.arg(index).ty()
    }

    #[inline]
    pub fn words_from(self, index: usize) -> &'m [u32] {
        self.inst.operands_from(self.first + index)
    }

    #[cold]
    pub fn name(self, id: impl Into<Id>) -> String {
        self.cx.name(id)
    }

    /// Fails under the signature's rule, with a message that is built only then.
    #[inline]
    pub fn require(self, holds: bool, message: impl FnOnce() -> String) -> Check {
        if holds { Ok(()) } else { Err(error(self.rule, self.inst, message())) }
    }

    #[inline]
    pub fn operand(self, index: usize, want: Want) -> Check {
        self.cx.expect(self.rule, self.inst).operand(self.first + index, want)
    }

    /// Fails because of an operand's type: "… needs %x to {demand}, but it has type %y".
    #[inline]
    pub fn demand(self, holds: bool, index: usize, demand: impl FnOnce() -> String) -> Check {
        self.require(holds, || {
            let (value, found) = (self.name(self.arg(index)), self.name(self.ty(index)));
            format!("{} needs {value} to {}, but it has type {found}", self.op, demand())
        })
    }

    #[inline]
    pub fn has_type(self, index: usize, expected: Type<'m>) -> Check {
        self.demand(self.arg(index).type_id() == expected.id(), index, || format!("have type {}", self.name(expected)))
    }

    /// The result must be of a type that follows from the operands.
    #[inline]
    pub fn gives(self, expected: Type<'m>) -> Check {
        self.require(self.result == expected, || {
            format!("this {} gives {}, but its Result Type is {}", self.op, self.name(expected), self.name(self.result))
        })
    }

    #[inline]
    pub fn has_count_of(self, index: usize, other: Type<'m>) -> Check {
        let holds = self.ty(index).count() == other.count();
        self.demand(holds, index, || format!("have as many components as {}", self.name(other)))
    }

    #[inline]
    pub fn has_width_of(self, index: usize, other: Type<'m>) -> Check {
        let holds = self.ty(index).width() == other.width();
        self.demand(holds, index, || format!("be {} bits wide like {}", other.width(), self.name(other)))
    }

    #[inline(never)]
    fn check_operand(self, index: usize, (want, tie): Slot) -> Check {
        let is_cooperative = || matches!(self.result.op(), op::TypeVectorIdEXT | op::TypeCooperativeMatrixKHR);
        match tie {
            Tie::ResultOrShape if is_cooperative() => {}
            Tie::Result | Tie::ResultOrShape => return self.has_type(index, self.result),
            Tie::ResultScalar => return self.has_type(index, self.result.scalar()),
            Tie::First => return self.has_type(index, self.ty(0)),
            _ => {}
        }
        self.operand(index, want)?;
        match tie {
            Tie::Free => return Ok(()),
            Tie::ResultOrShape | Tie::ShapeAndWidth if is_cooperative() => check_same_shape(self, index)?,
            _ => self.has_count_of(index, self.result)?,
        }
        if matches!(tie, Tie::CountAndWidth | Tie::ShapeAndWidth) {
            self.has_width_of(index, self.result)
        } else {
            Ok(())
        }
    }
}

#[inline]
fn signature_in(row: usize) -> Option<&'static Signature> {
    static BY_ROW: LazyLock<Vec<Option<&'static Signature>>> = LazyLock::new(|| {
        let mut rows = vec![None; OPCODES.len()];
        for signature in super::SIGNATURES.iter().copied().flatten() {
            signature.ops.iter().for_each(|&op| rows[usize::from(shape(op).row)] = Some(signature));
        }
        rows
    });
    *BY_ROW.get(row)?
}

fn signature_of(op: Op) -> Option<&'static Signature> {
    signature_in(shape(op).row.into())
}

fn check_own<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    signature_in(inst.row()).map_or(Ok(()), |signature| check(cx, inst, inst.op(), 0, signature))
}

fn check_inner<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let op = Op(inst.word(0));
    signature_of(op).filter(|_| computes_constants(op)).map_or(Ok(()), |signature| check(cx, inst, op, 1, signature))
}

/// The first fault of a signature ends its checks: one wrong Result Type would otherwise be blamed on every operand.
#[inline(always)]
fn check<'m>(cx: &Context<'m>, inst: InstRef<'m>, op: Op, first: usize, signature: &Signature) -> Check {
    let operation = || Operation { cx, inst, op, result: inst.ty(), rule: signature.rule, first };
    cx.expect(signature.rule, inst).result(signature.result)?;
    for (index, (slot, id)) in signature.operands.iter().zip(inst.ids_from(first)).enumerate() {
        // These rows want of the operand what they want of the result.
        let is_like_result =
            matches!(slot.1, Tie::Result | Tie::ResultOrShape | Tie::CountAndWidth | Tie::ShapeAndWidth);
        if !is_like_result || inst.module().def(id).type_id() != inst.type_id() {
            operation().check_operand(index, *slot)?;
        }
    }
    signature.then.map_or(Ok(()), |then| then(operation()))
}

/// Whether the opcode is of a class that `OpSpecConstantOp` draws from.
fn computes_constants(op: Op) -> bool {
    opcode_info(op).is_some_and(|info| {
        matches!(
            info.class,
            Class::Arithmetic | Class::Bit | Class::Composite | Class::Conversion | Class::RelationalAndLogical
        )
    })
}
