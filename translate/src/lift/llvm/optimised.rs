//! What `opt` may have done to a shader of spvdx's own that its IR has no way to forbid.

use rustc_hash::FxHashMap;
use spvdx_model::analysis::Functions;
use spvdx_model::llvm::{Value, at, named_metadata, op};
use spvdx_model::{Id, Module};

use crate::hub::{Hub, Marks};
use crate::llvm_ir::records;
use crate::passes::{Body, Loops, is_reference};

/// Whether instructions may have been merged. One of them has then kept its own `RelaxedPrecision` for the users of both.
pub fn has_changed_code(module: &Module) -> bool {
    let recorded = named_metadata(module, records::CODE_HASH).and_then(|it| records::word(it.element(0).element(0)));
    recorded.is_some_and(|hash| hash != records::code_hash(module))
}

/// Marks each handle that is made in a loop and used after it, where lanes that left in different iterations meet.
pub fn mark_handles_that_leave_loops(hub: &mut Hub) {
    let is_indexed = |it: Value<'_>| it.op() == op::Resource && !it.operand(at::Resource::index).is_constant();
    if !hub.module.insts().map(Value).any(is_indexed) {
        return;
    }
    let functions = Functions::new(&hub.module);
    for body in Body::all(&hub.module, &functions).filter(|body| body.blocks().len() > 1) {
        let loops = Loops::with_holds(body, &body.flow());
        // For each handle and what is reached through it: the handle, and the header of its loop.
        let mut origins = FxHashMap::<Id, (Id, u32)>::default();
        for block in 0..body.blocks().len() as u32 {
            for inst in body.code(block).map(Value).filter(|inst| inst.op() != op::DebugVariable) {
                let mut origin = loops.around(block).next().filter(|_| is_indexed(inst)).map(|it| (inst.result(), it));
                inst.for_each_id(|_, id| {
                    let Some(&(handle, header)) = origins.get(&id) else { return };
                    if !loops.contains(header, block) {
                        hub.description.mark(handle, Marks::NON_UNIFORM);
                    } else if is_reference(inst.ty()) {
                        origin = origin.or(Some((handle, header)));
                    }
                });
                origins.extend(origin.map(|origin| (inst.result(), origin)));
            }
        }
    }
}
