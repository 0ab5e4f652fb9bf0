//! Pointers to functions whose parameters have attributes that are part of the calling convention.
//!
//! SPIR-V's indirect call does not say how it passes its arguments, so in LLVM it passes them plainly. The address of a
//! function that expects otherwise is that of a stub, which takes them plainly and calls it.

use rustc_hash::FxHashMap;
use spvdx_model::llvm::{Symbol, at, followed_by, linkage, op};
use spvdx_model::spirv::FunctionParameterAttribute as Attribute;
use spvdx_model::{Id, Role};

use crate::Result;
use crate::hub::{Emitter, Hub, Step};

const CONVENTIONS: [Attribute; 4] = [Attribute::ByVal, Attribute::Sret, Attribute::Zext, Attribute::Sext];

pub fn add_stubs(hub: Hub) -> Result<Hub> {
    let needs_stub = |function: Symbol<'_>| {
        let has_convention = |id| CONVENTIONS.iter().any(|&it| hub.description.has_attribute(id, it));
        function.op() == op::Function && function.parameters().any(|parameter| has_convention(parameter.result()))
    };
    // Each use of such an address: the user, its operand, and the function.
    let mut uses = Vec::new();
    for inst in hub.module.insts() {
        if inst.role() != Role::Metadata && !matches!(inst.op(), op::Native | op::DebugVariable) {
            inst.for_each_id(|index, id| {
                let is_callee = inst.op() == op::Call && index == at::Call::callee;
                uses.extend((!is_callee && needs_stub(Symbol(hub.module.def(id)))).then(|| (inst.result(), index, id)));
            });
        }
    }
    if uses.is_empty() {
        return Ok(hub);
    }
    hub.rewrite(|old, out| {
        old.insts().try_for_each(|inst| out.map(inst, |_, _| Ok(Step::Keep)))?;
        let mut stubs = FxHashMap::default();
        for (user, index, function) in uses {
            let stub = *stubs.entry(function).or_insert_with(|| stub(out, Symbol(old.def(function))));
            out.operands_mut(user)[index] = stub.0;
        }
        Ok(())
    })
}

fn stub(out: &mut Emitter, function: Symbol<'_>) -> Id {
    out.stand_in_for(function.0);
    out.location = Default::default();
    let (name, signature) = ([function.name(), b".indirect"].concat(), function.value_type());
    let ((stub, arguments), entry) = (out.begin_function(&name, signature.result(), Id::NONE), out.reserve());
    out.set_type(stub, function.value().type_id());
    // Every module must have the same address for a function that they share.
    let is_local = linkage::is_local(function.linkage());
    out.operands_mut(stub)[at::Function::linkage] = if is_local { linkage::INTERNAL } else { linkage::LINK_ONCE_ODR };
    out.label(entry);
    let result = signature.return_type().filter(|ty| !ty.is_void()).map(|ty| ty.result());
    let operands = followed_by(&[function.result().0, signature.result().0, 0, 0, 0], &arguments);
    let value = out.emit(op::Call, result.unwrap_or(Id::NONE), &operands);
    out.ret(result.map(|_| value));
    out.end_function();
    stub
}
