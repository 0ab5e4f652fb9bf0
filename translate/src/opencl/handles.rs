//! Gives images and samplers their types where the input has plain pointers for them, as `llvm-spirv -r` writes.

use std::collections::BTreeMap;

use spvdx_model::llvm::{Call, Symbol, Value, at, op};
use spvdx_model::{Id, InstRef, Module};

use super::{Parameter, demangle, types};
use crate::hub::{Hub, Step};
use crate::{Failure, Result};

/// The pointers that a call of a built-in function takes for opaque types, each with that type's name.
fn handles(inst: InstRef<'_>) -> Vec<(Value<'_>, Parameter)> {
    let call = Value(inst).as_call().filter(|call| call.arguments().any(|argument| argument.ty().is_pointer()));
    let callee = call.and_then(Call::function).filter(|callee| callee.is_declaration());
    let parameters = callee.and_then(|callee| demangle(callee.name())).map(|it| it.1).unwrap_or_default();
    let is_opaque = |parameter: &Parameter| matches!(parameter, Parameter::Named(name) if name.starts_with("ocl_"));
    Call(inst).arguments().zip(parameters).filter(|(value, it)| value.ty().is_pointer() && is_opaque(it)).collect()
}

pub fn refusal(place: InstRef<'_>) -> Failure {
    Failure::unsupported(place, "pointers for OpenCL's opaque types: this one needs a target extension type")
}

/// Whether a call no longer has its function's types, since it takes or gives a handle that was a pointer.
pub fn is_retyped(call: Call<'_>) -> bool {
    let (signature, result) = (call.function_type(), Value(call.0).ty());
    call.arguments().zip(signature.parameters()).any(|(argument, ty)| argument.ty() != ty)
        || !result.is_void() && signature.return_type() != Some(result)
}

/// Such a pointer has to go from a kernel's parameter, a load or a call straight to built-in functions and stores.
pub fn recover(hub: Hub) -> Result<Hub> {
    let mut found = BTreeMap::new();
    for inst in hub.module.insts() {
        for (value, parameter) in handles(inst) {
            let is_declared = value.as_call().and_then(Call::function).is_some_and(Symbol::is_declaration);
            let is_source = is_declared || matches!(value.op(), op::Parameter | op::Load);
            if !is_source || *found.entry(value.result()).or_insert(parameter.clone()) != parameter {
                return Err(refusal(inst));
            }
        }
    }
    if found.is_empty() {
        return Ok(hub);
    }
    let (mut retyped, mut signatures) = (BTreeMap::<Id, Id>::new(), BTreeMap::new());
    let mut hub = hub.rewrite(|old, out| {
        for (&value, parameter) in &found {
            retyped.insert(value, types::handle_type(out, parameter).ok_or_else(|| refusal(old.def(value)))?);
        }
        for function in
            spvdx_model::llvm::symbols(old).filter(|it| it.parameters().any(|it| found.contains_key(&it.result())))
        {
            let types = function.parameters().map(|it| retyped.get(&it.result()).copied().unwrap_or(it.type_id()));
            let result = function.value_type().id(at::TypeFunction::result);
            signatures.insert(function.result(), out.function_type(result, &types.collect::<Vec<_>>(), false));
        }
        check_uses(old, &retyped, &signatures)?;
        old.insts().try_for_each(|inst| out.map(inst, |_, _| Ok(Step::Keep)))
    })?;
    for (value, type_id) in retyped {
        hub.module.set_type(hub.module.def(value).handle(), type_id);
        hub.description.decorations.remove(&value);
        hub.description.pointees.remove(&value);
    }
    for (function, type_id) in signatures {
        hub.module.operands_mut(hub.module.def(function).handle())[at::Function::value_type] = type_id.0;
    }
    Ok(hub)
}

fn check_uses(module: &Module, retyped: &BTreeMap<Id, Id>, signatures: &BTreeMap<Id, Id>) -> Result {
    for inst in module.insts().filter(|inst| inst.role().is_executed() && inst.op() != op::DebugVariable) {
        let mut uses = 0;
        inst.for_each_id(|_, id| uses += usize::from(retyped.contains_key(&id) || signatures.contains_key(&id)));
        let is_stored = inst.op() == op::Store && retyped.contains_key(&inst.id(at::Store::value));
        if uses > 0 && uses != handles(inst).len() + usize::from(is_stored) {
            return Err(refusal(inst));
        }
    }
    Ok(())
}
