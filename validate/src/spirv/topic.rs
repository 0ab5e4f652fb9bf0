//! How a rule file says which checks to run, and the table that finds them by opcode.

use std::sync::{LazyLock, OnceLock};

use spvdx_model::diagnostic::Rule;
use spvdx_model::spirv::{OPCODES, OpcodeInfo};
use spvdx_model::{InstRef, Op, Sieve};

use super::Context;
use super::use_kinds::{SLOTS, slot_of};
use crate::Check;

pub type InstructionCheck = for<'m> fn(&Context<'m>, InstRef<'m>) -> Check;
pub type ModuleCheck = fn(&Context<'_>);

/// Which instructions a check is for.
pub enum On {
    Ops(&'static [Op]),
    /// Those whose opcode passes a test, which runs once for each opcode.
    Where(fn(&OpcodeInfo) -> bool),
}

impl On {
    fn applies_to(&self, info: &OpcodeInfo) -> bool {
        match self {
            Self::Ops(ops) => ops.contains(&info.op),
            Self::Where(test) => test(info),
        }
    }

    fn sieve(&self) -> Sieve {
        if let Self::Ops(ops) = self { ops.iter().map(|op| op.0).collect() } else { Sieve::FULL }
    }
}

/// The rules and checks of one file.
pub struct Topic {
    pub rules: &'static [&'static Rule],
    /// Run in the module's order, on instructions that decode and whose operands are defined and not poisoned.
    pub instructions: &'static [(On, InstructionCheck)],
    /// Run after those, also on a broken module: they ask [`Context::is_sound`] before they blame an instruction.
    pub whole_module: &'static [ModuleCheck],
}

/// The checks for an instruction. They are looked for when its opcode first occurs, since a module uses few of the opcodes.
#[inline]
pub fn checks_for(inst: InstRef<'_>) -> &'static [InstructionCheck] {
    static ROWS: [OnceLock<Box<[InstructionCheck]>>; SLOTS] = [const { OnceLock::new() }; SLOTS];
    ROWS[slot_of(inst.row())].get_or_init(|| OPCODES.get(inst.row()).map(find_checks).unwrap_or_default())
}

pub fn whole_module_checks() -> &'static [ModuleCheck] {
    static ALL: LazyLock<Vec<ModuleCheck>> =
        LazyLock::new(|| super::topics().flat_map(|topic| topic.whole_module).copied().collect());
    &ALL
}

fn find_checks(info: &OpcodeInfo) -> Box<[InstructionCheck]> {
    static ALL: LazyLock<Vec<(Sieve, &(On, InstructionCheck))>> = LazyLock::new(|| {
        super::topics().flat_map(|topic| topic.instructions).map(|row| (row.0.sieve(), row)).collect()
    });
    let mut checks = Vec::new();
    for (sieve, row) in &*ALL {
        if sieve.may_hold(info.op.0) && row.0.applies_to(info) {
            checks.push(row.1);
        }
    }
    checks.into()
}
