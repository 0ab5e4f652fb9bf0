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
/// The result of an `OpSampledImage`.
const JOINED: u8 = 1 << 7;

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

/// With so many, a table by opcode needs no check of its index.
pub const SLOTS: usize = (OPCODES.len() + 1).next_power_of_two();

/// The place of an opcode's row in such a table. Unknown opcodes share the last.
#[inline(always)]
pub const fn slot_of(row: usize) -> usize {
    row % SLOTS
}

/// What the first pass needs to know about an opcode.
#[derive(Clone, Copy)]
#[repr(align(4))]
pub struct Traits {
    /// What such an instruction is, but for its type.
    pub kinds: Kinds,
    /// What it usually takes.
    pub taken: Kinds,
    /// Whether it needs a capability, or is not in every version.
    pub is_demanding: bool,
}

impl Traits {
    #[inline(always)]
    pub fn of(inst: InstRef<'_>) -> &'static Self {
        &TRAITS[slot_of(inst.row())]
    }
}

static TRAITS: [Traits; SLOTS] = {
    let (mut rows, mut row) = ([Traits { kinds: Kinds(ODD), taken: Kinds(0), is_demanding: true }; SLOTS], 0);
    while row < OPCODES.len() {
        let info = &OPCODES[row];
        let (kinds, taken) = (Kinds(kinds_of(info)), Kinds(kinds_taken_by(info)));
        rows[row] = Traits { kinds, taken, is_demanding: !info.needs.is_none() };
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
        (_, op::SampledImage) => JOINED,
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
    #[cold]
    pub fn of(def: InstRef<'_>) -> Self {
        Traits::of(def).kinds.with_type(Traits::of(def.type_def()).kinds)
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
    pub fn is_value_type(self) -> bool {
        self.0 & (TYPE | FUNCTION_TYPE) == TYPE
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
