//! The LLVM dialect, of which DXIL is the 3.7 subset.

use crate::{Id, InstRef, Op, Role};

/// What an LLVM module keeps outside its instructions.
#[derive(Clone, Debug, Default)]
pub struct Tables {}

#[allow(non_upper_case_globals)]
pub mod op {
    use crate::Op;

    pub const Br: Op = Op(Op::FIRST_LLVM);
}

pub(crate) fn role(op: Op) -> Role {
    if op == op::Br { Role::Terminator } else { Role::Other }
}

pub(crate) fn name(op: Op) -> Option<&'static str> {
    (op == op::Br).then_some("br")
}

pub(crate) fn for_each_id(inst: InstRef<'_>, mut visit: impl FnMut(usize, Id)) {
    inst.ids_from(0).enumerate().for_each(|(index, id)| visit(index, id));
}
