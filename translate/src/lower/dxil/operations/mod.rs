//! The `Native` instructions that touch no resource.

use spvdx_model::Id;
use spvdx_model::llvm::Value;

use super::Lowering;
use crate::hub::Operation;
use crate::operations::OPERATIONS;
use crate::{Failure, Result};

/// The scalars of the result.
pub fn expand<'h>(l: &mut Lowering<'h>, inst: Value<'h>, operation: Operation) -> Result<Vec<Id>> {
    let opcode = OPERATIONS.iter().find(|row| row.hub == operation).and_then(|row| row.dxil);
    let opcode = opcode.ok_or_else(|| Failure::unsupported(*inst, format!("operation: {operation}")))?;
    let arguments = Operation::arguments(*inst).map(|argument| l.parts(argument)).collect::<Result<Vec<_>>>()?;
    let lanes = (0..arguments[0].len()).map(|lane| arguments.iter().map(|parts| parts[lane]).collect::<Vec<_>>());
    lanes.map(|lane| l.call_on(opcode, &lane)).collect()
}
