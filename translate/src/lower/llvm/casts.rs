//! A shader's pointer keeps the address space of its object in the hub, wherever it goes. LLVM needs casts for that.

use rustc_hash::FxHashMap;
use spvdx_model::llvm::{Call, Symbol, Type, Value, at, op};
use spvdx_model::{Id, InstRef};

use crate::Result;
use crate::hub::{Hub, Step};

/// The position of each operand that is a pointer in another space than it should be, with the type that it should have.
fn misfits(inst: InstRef<'_>, function: Symbol<'_>) -> Vec<(usize, Id)> {
    let wanted: Vec<(usize, Type)> = match inst.op() {
        op::Call => (at::Call::arguments..).zip(Call(inst).function_type().parameters()).collect(),
        op::Ret => function.value_type().return_type().map(|ty| (at::Ret::value, ty)).into_iter().collect(),
        _ if !Value(inst).ty().is_pointer() => return Vec::new(),
        op::Select => [at::Select::if_true, at::Select::if_false].map(|at| (at, Value(inst).ty())).to_vec(),
        op::Phi => (0..inst.operand_count()).step_by(2).map(|at| (at, Value(inst).ty())).collect(),
        _ => return Vec::new(),
    };
    let is_misfit = |&(at, ty): &(usize, Type)| ty.is_pointer() && inst.arg(at).type_id() != ty.result();
    wanted.into_iter().filter(is_misfit).map(|(at, ty)| (at, ty.result())).collect()
}

pub fn cast_pointers(mut hub: Hub) -> Result<Hub> {
    let (mut function, mut found) = (Symbol(hub.module.def(Id::NONE)), Vec::new());
    for inst in hub.module.insts() {
        function = if inst.op() == op::Function { Symbol(inst) } else { function };
        for (position, ty) in misfits(inst, function) {
            // A phi's operand is cast at the end of the block that it comes from.
            let place = if inst.op() == op::Phi { inst.id(position + 1) } else { inst.result() };
            found.push((inst.handle(), position, place, (inst.id(position), ty)));
        }
    }
    if found.is_empty() {
        return Ok(hub);
    }
    // By the instruction or the block: a value and a type, and the id of that cast.
    let mut casts = FxHashMap::<Id, Vec<((Id, Id), Id)>>::default();
    for (user, position, place, cast) in found {
        let list = casts.entry(place).or_default();
        let id = list.iter().find(|known| known.0 == cast).map(|known| known.1).unwrap_or_else(|| {
            list.push((cast, hub.module.fresh_id()));
            list[list.len() - 1].1
        });
        hub.module.operands_mut(user)[position] = id.0;
    }
    hub.map(|out, inst| {
        let ends_block = inst.op() == op::InLoop || inst.role() == spvdx_model::Role::Terminator;
        let places = [inst.result()].into_iter().chain(ends_block.then(|| out.block())).collect::<Vec<_>>();
        for ((value, ty), id) in places.iter().filter_map(|place| casts.remove(place)).flatten() {
            out.emit_as(id, op::AddrSpaceCast, ty, &[value.0, 0]);
        }
        Ok(Step::Keep)
    })
}
