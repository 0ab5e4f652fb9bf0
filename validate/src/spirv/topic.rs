//! How a rule file says which checks to run, and the table that finds them by opcode.

use std::sync::LazyLock;

use spvdx_model::diagnostic::Rule;
use spvdx_model::spirv::{OPCODES, OpcodeInfo, shape};
use spvdx_model::{InstRef, Op};

use super::Context;
use crate::Check;

pub type InstructionCheck = for<'m> fn(&Context<'m>, InstRef<'m>) -> Check;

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
    pub whole_module: &'static [fn(&Context<'_>)],
}

/// The checks for each row of the opcode table.
pub struct Dispatch(Vec<Vec<InstructionCheck>>);

impl Dispatch {
    pub fn get() -> &'static Self {
        static DISPATCH: LazyLock<Dispatch> = LazyLock::new(Dispatch::build);
        &DISPATCH
    }

    fn build() -> Self {
        let mut rows = vec![Vec::new(); OPCODES.len()];
        for (on, check) in super::topics().flat_map(|topic| topic.instructions) {
            let add = |op: Op| rows[usize::from(shape(op).row)].push(*check);
            match on {
                On::Ops(ops) => ops.iter().copied().for_each(add),
                On::Where(test) => OPCODES.iter().filter(|info| test(info)).map(|info| info.op).for_each(add),
            }
        }
        Self(rows)
    }

    #[inline]
    pub fn checks_for(&self, op: Op) -> &[InstructionCheck] {
        self.0.get(usize::from(shape(op).row)).map_or(&[], Vec::as_slice)
    }
}
