//! Tells the usual uses of an id from the rare ones, which alone the rules about kinds of operand need to see.

use super::prelude::*;

/// What an instruction is to its users, or which of those things a user usually takes. A plain value is none of them.
#[derive(Clone, Copy, Default)]
pub struct Kinds(u8);

const TYPE: u8 = 1;
const FUNCTION_TYPE: u8 = 1 << 1;
const FUNCTION: u8 = 1 << 2;
const LABEL: u8 = 1 << 3;
const POINTER: u8 = 1 << 4;
/// An extended instruction, or anything else without a type.
const ODD: u8 = 1 << 5;

/// The opcodes that may take any pointer.
pub const USUAL_POINTER_USERS: [Op; 8] =
    [op::Load, op::Store, op::AccessChain, op::FunctionCall, op::ExtInst, op::Name, op::Decorate, op::EntryPoint];

static TAKEN_BY_OPCODE: [u8; 256] = {
    let rows: [(u8, &[Op]); 4] = [
        (TYPE | FUNCTION_TYPE, &[op::Function]),
        (FUNCTION, &[op::Name, op::EntryPoint, op::ExecutionMode, op::FunctionCall]),
        (LABEL, &[op::Branch, op::BranchConditional, op::Switch, op::Phi, op::SelectionMerge, op::LoopMerge]),
        (POINTER, &USUAL_POINTER_USERS),
    ];
    let (mut taken, mut row) = ([0; 256], 0);
    while row < rows.len() {
        let ((kinds, ops), mut at) = (rows[row], 0);
        while at < ops.len() {
            taken[ops[at].0 as usize] |= kinds;
            at += 1;
        }
        row += 1;
    }
    taken
};

impl Kinds {
    #[inline(always)]
    pub fn of(def: InstRef<'_>, ty: Type<'_>) -> Self {
        let when = |holds: bool, kind: u8| u8::from(holds) * kind;
        let by_role = match def.role() {
            Role::Type => TYPE,
            Role::Function => FUNCTION,
            Role::Label => LABEL,
            _ => 0,
        };
        let is_extended = (def.op() == op::ExtInst) | (def.op() == op::ExtInstWithForwardRefsKHR);
        let is_odd = is_extended | (by_role == 0) & def.type_id().is_none();
        Self(
            by_role
                | when(def.op() == op::TypeFunction, FUNCTION_TYPE)
                | when(ty.is_pointer(), POINTER)
                | when(is_odd, ODD),
        )
    }

    #[inline(always)]
    pub fn taken_by(user: InstRef<'_>) -> Self {
        let by_role = match user.role() {
            Role::Type => TYPE,
            Role::Debug | Role::Annotation => TYPE | FUNCTION_TYPE,
            _ => 0,
        };
        Self(by_role | TAKEN_BY_OPCODE.get(user.op().0 as usize).unwrap_or(&0))
    }

    #[inline(always)]
    pub fn covers(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }
}
