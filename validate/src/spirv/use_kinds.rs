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
const POINTER_TYPE: u8 = 1 << 5;
/// An extended instruction, or anything else without a type.
const ODD: u8 = 1 << 6;

/// Whether it is one of the most usual opcodes that may take any pointer.
pub const fn takes_any_pointer(op: Op) -> bool {
    matches!(
        op,
        op::Load
            | op::Store
            | op::AccessChain
            | op::FunctionCall
            | op::ExtInst
            | op::Name
            | op::Decorate
            | op::EntryPoint
    )
}

/// For each row of the opcodes, what such an instruction is, but for its type, and what it usually takes.
static BY_ROW: [[Kinds; 2]; OPCODES.len()] = {
    let (mut rows, mut row) = ([[Kinds(0); 2]; OPCODES.len()], 0);
    while row < OPCODES.len() {
        rows[row] = [Kinds(kinds_of(&OPCODES[row])), Kinds(kinds_taken_by(&OPCODES[row]))];
        row += 1;
    }
    rows
};

const fn kinds_of(info: &OpcodeInfo) -> u8 {
    match (info.role(), info.op) {
        (_, op::TypeFunction) => TYPE | FUNCTION_TYPE,
        (_, op::TypePointer | op::TypeUntypedPointerKHR) => TYPE | POINTER_TYPE,
        (Role::Type, _) => TYPE,
        (Role::Function, _) => FUNCTION,
        (Role::Label, _) => LABEL,
        (_, op::ExtInst | op::ExtInstWithForwardRefsKHR) => ODD,
        _ if info.has_type => 0,
        _ => ODD,
    }
}

const fn kinds_taken_by(info: &OpcodeInfo) -> u8 {
    let types = match (info.role(), info.op) {
        (Role::Type, _) => TYPE | POINTER_TYPE,
        (Role::Debug | Role::Annotation | Role::Function, _) => TYPE | POINTER_TYPE | FUNCTION_TYPE,
        _ => 0,
    };
    let places = match info.op {
        op::Name | op::EntryPoint | op::ExecutionMode | op::FunctionCall => FUNCTION,
        op::Branch | op::BranchConditional | op::Switch | op::Phi | op::SelectionMerge | op::LoopMerge => LABEL,
        _ => 0,
    };
    types | places | if takes_any_pointer(info.op) { POINTER } else { 0 }
}

impl Kinds {
    /// What an instruction is by its opcode, but for its type, and what it usually takes.
    #[inline(always)]
    pub fn of_opcode(inst: InstRef<'_>) -> [Self; 2] {
        BY_ROW.get(inst.row()).copied().unwrap_or([Self(ODD), Self(0)])
    }

    #[inline(never)]
    pub fn of(def: InstRef<'_>) -> Self {
        Self::of_opcode(def)[0].with_type(Self::of_opcode(def.type_def())[0])
    }

    #[inline(always)]
    pub fn with_type(self, ty: Self) -> Self {
        Self(self.0 | ((ty.0 & POINTER_TYPE) / (POINTER_TYPE / POINTER)))
    }

    #[inline(always)]
    pub fn is_type(self) -> bool {
        self.0 & TYPE != 0
    }

    #[inline(always)]
    pub fn is_function_type(self) -> bool {
        self.0 & FUNCTION_TYPE != 0
    }

    #[inline(always)]
    pub fn is_pointer(self) -> bool {
        self.0 & POINTER != 0
    }

    #[inline(always)]
    pub fn covers(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }
}
