//! Gives kernels the entry points that a target can have.

use rustc_hash::FxHashSet;
use spvdx_model::llvm::{Symbol, Value, at, followed_by, linkage, op};
use spvdx_model::spirv::{self, Decoration, MemoryAccess};
use spvdx_model::{Id, Inst};

use crate::Result;
use crate::hub::{Emitter, Hub, Step, space};

/// Neither SPIR-V nor LLVM can call an entry point. A kernel that is called, that is several entry points, or that has
/// a parameter for which `is_copied` holds becomes a local function, and each entry point a new one that calls it.
///
/// Such a parameter points to a private copy of an argument. The entry point gets a pointer to the constant original.
pub fn wrap_kernels(mut hub: Hub, is_copied: impl Fn(&Hub, Value<'_>) -> bool) -> Result<Hub> {
    let calls = hub.module.insts().filter(|inst| inst.op() == op::Call);
    let (mut wrapped, mut seen): (FxHashSet<_>, _) =
        (calls.map(|it| it.id(at::Call::callee)).collect(), FxHashSet::default());
    let mut copied = FxHashSet::default();
    for kernel in hub.description.entry_points.iter().map(|entry| Symbol(hub.module.def(entry.function))) {
        let before = copied.len();
        copied.extend(kernel.parameters().filter(|&it| is_copied(&hub, it)).map(|it| it.result()));
        wrapped.extend((!seen.insert(kernel.result()) || copied.len() > before).then(|| kernel.result()));
    }
    wrapped.retain(|function| seen.contains(function));
    if wrapped.is_empty() {
        return Ok(hub);
    }
    for &function in &wrapped {
        hub.module.operands_mut(hub.module.def(function).handle())[at::Function::linkage] = linkage::INTERNAL;
    }
    hub.rewrite(|old, out| {
        old.insts().try_for_each(|inst| out.map(inst, |_, _| Ok(Step::Keep)))?;
        for index in 0..out.description.entry_points.len() {
            let kernel = Symbol(old.def(out.description.entry_points[index].function));
            if wrapped.contains(&kernel.result()) {
                out.description.entry_points[index].function = wrap(out, kernel, &copied);
            }
        }
        Ok(())
    })
}

fn wrap(out: &mut Emitter, kernel: Symbol<'_>, copied: &FxHashSet<Id>) -> Id {
    out.stand_in_for(kernel.0);
    let (constant, void) = (out.pointer_in(space::CONSTANT), out.simple_type(op::TypeVoid));
    let types = kernel.parameters().map(|it| if copied.contains(&it.result()) { constant } else { it.type_id() });
    let function_type = out.function_type(void, &types.collect::<Vec<_>>(), false);
    let ((wrapper, mut arguments), entry) = (out.begin_function(kernel.name(), function_type, Id::NONE), out.reserve());
    out.tables().set_name(kernel.result(), &[kernel.name(), b".body"].concat());
    out.label(entry);
    for (own, argument) in kernel.parameters().zip(&mut arguments) {
        out.tables().set_name(*argument, own.name());
        let (pointee, decorations) =
            (out.description.pointees.get(&own.result()).copied(), &mut out.description.decorations);
        decorations.extend(decorations.get(&own.result()).cloned().map(|list| (*argument, list)));
        out.description.pointees.extend(pointee.map(|pointee| (*argument, pointee)));
        if let Some(pointee) = pointee.filter(|_| copied.contains(&own.result())) {
            *argument = private_copy(out, *argument, pointee);
        }
    }
    out.emit(
        op::Call,
        Id::NONE,
        &followed_by(&[kernel.result().0, kernel.value_type().result().0, 0, 0, 0], &arguments),
    );
    out.ret(None);
    out.end_function();
    wrapper
}

/// Of every byte: what is padding in the type of a union may be data.
fn private_copy(out: &mut Emitter, argument: Id, pointee: Id) -> Id {
    let (bytes, natural) = out.description.data_layout.size_and_alignment(out.ty(pointee));
    let stated = out.description.decoration(argument, Decoration::Alignment).and_then(|it| it.first().copied());
    let alignment = stated.filter(|it| it.is_power_of_two()).unwrap_or(natural as u32);
    let (copy, size) = (out.alloca(pointee), out.int(u64::BITS, bytes));
    out.operands_mut(copy)[at::Alloca::alignment] = alignment;
    let [mask, alignment] = [MemoryAccess::Aligned.0, alignment].map(|word| out.literal(word));
    out.native(spirv::op::CopyMemorySized, Id::NONE, &[copy, argument, size, mask, alignment]);
    copy
}

/// The function to which another does nothing but pass its parameters.
pub fn forwarded_to(function: Symbol<'_>) -> Option<Symbol<'_>> {
    let rest = function.module().range(function.handle()..Inst(function.module().len() as u32));
    let mut code = rest
        .skip_while(|inst| !matches!(inst.op(), op::Label | op::FunctionEnd))
        .skip(1)
        .filter(|inst| inst.op() != op::DebugVariable);
    let call = Value(code.next()?).as_call()?;
    let callee = call.function().filter(|it| it.value_type() == function.value_type() && !it.is_declaration())?;
    (call.arguments().eq(function.parameters()) && code.next()?.op() == op::Ret).then_some(callee)
}
