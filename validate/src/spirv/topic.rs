//! How a rule file says which checks to run, and the table that finds them by opcode.

use std::sync::{LazyLock, OnceLock};

use spvdx_model::diagnostic::Rule;
use spvdx_model::spirv::{OPCODES, OpcodeInfo, shape};
use spvdx_model::{InstRef, Op};

use super::Context;
use crate::Check;

pub type InstructionCheck = for<'m> fn(&Context<'m>, InstRef<'m>) -> Check;
pub type ModuleCheck = fn(&Context<'_>);

/// Which instructions a check is for.
pub enum On {
    Ops(&'static [Op]),
    /// Those whose opcode passes a test, which runs once for each opcode.
    Where(fn(&OpcodeInfo) -> bool),
}

/// The rules and checks of one file.
pub struct Topic {
    pub rules: &'static [&'static Rule],
    /// Run in the module's order, on instructions that decode and whose operands are defined and not poisoned.
    pub instructions: &'static [(On, InstructionCheck)],
    /// Run after those, also on a broken module: they ask [`Context::is_sound`] before they blame an instruction.
    pub whole_module: &'static [ModuleCheck],
}

/// The checks for an opcode. They are looked for when it first occurs, since a module uses few of the opcodes.
#[inline]
pub fn checks_for(op: Op) -> &'static [InstructionCheck] {
    static ROWS: [OnceLock<Box<[InstructionCheck]>>; OPCODES.len()] = [const { OnceLock::new() }; OPCODES.len()];
    let row = usize::from(shape(op).row);
    ROWS.get(row).map_or(&[], |checks| checks.get_or_init(|| find_checks(&OPCODES[row])))
}

pub fn whole_module_checks() -> &'static [ModuleCheck] {
    static ALL: LazyLock<Vec<ModuleCheck>> =
        LazyLock::new(|| super::topics().flat_map(|topic| topic.whole_module).copied().collect());
    &ALL
}

fn find_checks(info: &OpcodeInfo) -> Box<[InstructionCheck]> {
    let applies = |on: &On| match on {
        On::Ops(ops) => ops.contains(&info.op),
        On::Where(test) => test(info),
    };
    let mut checks = Vec::new();
    super::topics().for_each(|topic| {
        for (on, check) in topic.instructions {
            if applies(on) {
                checks.push(*check);
            }
        }
    });
    checks.into()
}
