//! A compact table by opcode number, for the loops that look at every instruction.

use std::num::NonZeroU16;

use super::{Class, Kind, OPCODES, OpcodeInfo, Quantity, op};
use crate::{Op, Role};

/// The outline of an opcode. An unknown one has no type, no result and [`Role::Other`].
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The index in [`OPCODES`]; past its end for an unknown opcode.
    pub row: u16,
    pub role: Role,
    /// How many words come before the operands: 1 for a result, 2 for a type and a result.
    pub leading_ids: u8,
    /// Where it has operands and all are ids, the most that there may be.
    pub(crate) only_ids: Option<NonZeroU16>,
}

const UNKNOWN: Shape = Shape { row: u16::MAX, role: Role::Other, leading_ids: 0, only_ids: None };
const NUMBERS: usize = OPCODES[OPCODES.len() - 1].op.0 as usize + 1;

static SHAPES: [Shape; NUMBERS] = {
    let mut shapes = [UNKNOWN; NUMBERS];
    let mut row = 0;
    while row < OPCODES.len() {
        let info = &OPCODES[row];
        let leading_ids = info.has_type as u8 + info.has_result as u8;
        shapes[info.op.0 as usize] =
            Shape { row: row as u16, role: info.role(), leading_ids, only_ids: only_ids(info) };
        row += 1;
    }
    shapes
};

#[inline]
pub fn shape(op: Op) -> Shape {
    *SHAPES.get(op.0 as usize).unwrap_or(&UNKNOWN)
}

#[inline]
pub fn opcode_info(op: Op) -> Option<&'static OpcodeInfo> {
    OPCODES.get(usize::from(shape(op).row))
}

const fn only_ids(info: &OpcodeInfo) -> Option<NonZeroU16> {
    let (mut most, mut at) = (0u16, 0);
    while at < info.operands.len() {
        let spec = &info.operands[at];
        if !matches!(spec.kind, Kind::Id | Kind::ScopeId | Kind::SemanticsId | Kind::IdThenId) {
            return None;
        }
        most = if matches!(spec.quantity, Quantity::Many) { u16::MAX } else { most.saturating_add(1) };
        at += 1;
    }
    NonZeroU16::new(most)
}

const fn starts_with(name: &str, prefix: &str) -> bool {
    let (name, prefix) = (name.as_bytes(), prefix.as_bytes());
    let mut at = 0;
    while at < prefix.len() && at < name.len() && name[at] == prefix[at] {
        at += 1;
    }
    at == prefix.len()
}

impl OpcodeInfo {
    pub const fn role(&self) -> Role {
        match self.op {
            op::Function => Role::Function,
            op::FunctionParameter => Role::Parameter,
            op::FunctionEnd => Role::FunctionEnd,
            op::FunctionCall => Role::Call,
            op::Label => Role::Label,
            op::Phi => Role::Phi,
            op::Variable | op::UntypedVariableKHR => Role::Variable,
            op::Branch
            | op::BranchConditional
            | op::Switch
            | op::Return
            | op::ReturnValue
            | op::Kill
            | op::Unreachable
            | op::TerminateInvocation
            | op::TerminateRayKHR
            | op::IgnoreIntersectionKHR
            | op::EmitMeshTasksEXT
            | op::AbortKHR => Role::Terminator,
            op::Extension
            | op::ConditionalExtensionINTEL
            | op::ConditionalCapabilityINTEL
            | op::ConditionalEntryPointINTEL
            | op::ExtInstImport
            | op::SamplerImageAddressingModeNV
            | op::GraphEntryPointARM => Role::Setting,
            op::GraphConstantARM => Role::Constant,
            // The grammar files many vendors' types and constants under their extension, so the name decides.
            _ if self.has_result && starts_with(self.name, "OpType") => Role::Type,
            _ if self.has_result
                && (starts_with(self.name, "OpConstant") || starts_with(self.name, "OpSpecConstant")) =>
            {
                Role::Constant
            }
            _ => match self.class {
                Class::Debug => Role::Debug,
                Class::Annotation => Role::Annotation,
                Class::ModeSetting => Role::Setting,
                _ => Role::Other,
            },
        }
    }
}
