//! Hit objects. They are variables in SPIR-V and values in DXIL, so each has an `alloca`.

use std::ops::Range;

use spvdx_model::Id;
use spvdx_model::dxil::Opcode as D;
use spvdx_model::llvm::Value;

use super::{Lowering, rays};
use crate::Result;
use crate::hub::Operation;

/// An operation whose result becomes the instruction's first argument.
pub fn record<'h>(l: &mut Lowering<'h>, inst: Value<'h>, opcode: D, arguments: Range<usize>) -> Result<Vec<Id>> {
    let variable = rays::object(l, Operation::argument(*inst, 0))?;
    let variable = variable.ok_or_else(|| l.refuse("hit objects: one is a parameter or a member"))?;
    let value = rays::pass(l, inst, opcode, arguments)?;
    l.out.store(variable, value);
    Ok(Vec::new())
}

/// The hint and its number of bits may be left out.
pub fn reorder<'h>(l: &mut Lowering<'h>, inst: Value<'h>, has_object: bool) -> Result<Vec<Id>> {
    let mut arguments = if has_object { Vec::new() } else { vec![l.call(D::HitObject_MakeNop, Id::NONE, &[])?] };
    for argument in Operation::arguments(*inst) {
        arguments.extend(rays::passed(l, argument)?);
    }
    arguments.resize(3, l.out.u32(0));
    l.call(D::MaybeReorderThread, Id::NONE, &arguments).map(|_| Vec::new())
}
