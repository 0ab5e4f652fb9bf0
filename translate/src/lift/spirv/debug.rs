//! Lines, and the extended instructions that describe the source.

use spvdx_model::InstRef;
use spvdx_model::spirv::{ExtSet, op};

use super::Lifter;
use crate::Result;

pub(super) fn is_debug(inst: InstRef<'_>) -> bool {
    match inst.op() {
        op::Line | op::NoLine => true,
        op::ExtInst | op::ExtInstWithForwardRefsKHR => matches!(
            ExtSet::imported_by(inst.arg(0)),
            Some(ExtSet::DebugInfo | ExtSet::OpenClDebugInfo | ExtSet::ShaderDebugInfo | ExtSet::GraphDebugInfo)
        ),
        _ => false,
    }
}

impl<'m> Lifter<'m> {
    /// Gets those outside the functions once the globals are declared, and then those of each block that is reached.
    pub(super) fn debug_instruction(&mut self, _inst: InstRef<'m>) -> Result {
        self.out.description.warn("the debug information is left out");
        Ok(())
    }
}
