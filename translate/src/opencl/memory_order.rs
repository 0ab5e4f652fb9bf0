//! OpenCL C's memory orders, scopes and fence flags against SPIR-V's, as constants or as code.

use spvdx_model::Id;
use spvdx_model::llvm::{int_predicate, op};
use spvdx_model::spirv::{MemorySemantics as Semantics, Scope};

use crate::hub::{Emitter, space};

/// OpenCL C's number, then SPIR-V's. The first row stands in for any other value.
type Table = [(u32, u32); 5];

const SCOPES: Table = [
    (3, Scope::CrossDevice.0),
    (2, Scope::Device.0),
    (1, Scope::Workgroup.0),
    (4, Scope::Subgroup.0),
    (0, Scope::Invocation.0),
];

const ORDERS: Table = [
    (5, Semantics::SequentiallyConsistent.0),
    (4, Semantics::AcquireRelease.0),
    (3, Semantics::Release.0),
    (2, Semantics::Acquire.0),
    (0, 0),
];

/// The bits of the semantics that are an order.
pub const ORDER_BITS: u32 = ORDERS[0].1 | ORDERS[1].1 | ORDERS[2].1 | ORDERS[3].1;

/// The `cl_mem_fence_flags`, each with how far to the left its bit is in the semantics.
const FENCES: [(u32, u32); 2] = [(0b011, 8), (0b100, 9)];

pub fn constant(out: &Emitter, value: Id) -> Option<u32> {
    out.value(value).int().map(|number| number as u32)
}

/// An operation on a word and a constant, folded if the word is a constant too.
fn with_word(out: &mut Emitter, opcode: spvdx_model::Op, value: Id, word: u32) -> Id {
    let Some(number) = constant(out, value) else { return out.binary_with(opcode, value, word.into()) };
    out.u32(match opcode {
        op::And => number & word,
        op::Or => number | word,
        op::Shl => number << word,
        _ => number >> word,
    })
}

pub fn either(out: &mut Emitter, left: Id, right: Id) -> Id {
    match constant(out, right) {
        Some(word) => with_word(out, op::Or, left, word),
        None => out.binary(op::Or, left, right),
    }
}

fn look_up(out: &mut Emitter, value: Id, table: Table) -> Id {
    if let Some(number) = constant(out, value) {
        return out.u32(table.iter().find(|row| row.0 == number).unwrap_or(&table[0]).1);
    }
    let otherwise = out.u32(table[0].1);
    table[1..].iter().fold(otherwise, |otherwise, &(from, to)| {
        let (from, to) = (out.u32(from), out.u32(to));
        let is_it = out.compare(int_predicate::EQ, value, from);
        out.select(is_it, to, otherwise)
    })
}

fn reversed(table: Table) -> Table {
    table.map(|(first, second)| (second, first))
}

pub fn scope_to_spirv(out: &mut Emitter, scope: Id) -> Id {
    look_up(out, scope, SCOPES)
}

pub fn scope_to_opencl(out: &mut Emitter, scope: Id) -> Id {
    look_up(out, scope, reversed(SCOPES))
}

pub fn order_to_spirv(out: &mut Emitter, order: Id) -> Id {
    look_up(out, order, ORDERS)
}

pub fn order_to_opencl(out: &mut Emitter, semantics: Id) -> Id {
    let order = with_word(out, op::And, semantics, ORDER_BITS);
    look_up(out, order, reversed(ORDERS))
}

pub fn fences_to_spirv(out: &mut Emitter, flags: Id) -> Id {
    let [memory, images] = FENCES.map(|(bits, shift)| {
        let chosen = with_word(out, op::And, flags, bits);
        with_word(out, op::Shl, chosen, shift)
    });
    either(out, memory, images)
}

pub fn fences_to_opencl(out: &mut Emitter, semantics: Id) -> Id {
    let [memory, images] = FENCES.map(|(bits, shift)| {
        let lowered = with_word(out, op::LShr, semantics, shift);
        with_word(out, op::And, lowered, bits)
    });
    either(out, memory, images)
}

/// The semantics of an atomic function: its order holds for the memory that it may point to.
pub fn atomic_semantics(out: &mut Emitter, order: Option<Id>, pointer: Id) -> Id {
    let memory = match out.type_view(pointer).address_space() {
        Some(space::WORKGROUP) => Semantics::WorkgroupMemory.0,
        Some(space::GENERIC) => Semantics::WorkgroupMemory.0 | Semantics::CrossWorkgroupMemory.0,
        _ => Semantics::CrossWorkgroupMemory.0,
    };
    let order = match order {
        Some(order) => order_to_spirv(out, order),
        None => out.u32(Semantics::SequentiallyConsistent.0),
    };
    if constant(out, order) == Some(0) { order } else { with_word(out, op::Or, order, memory) }
}

/// Whether a constant scope takes in no more work-items than `widest`.
pub fn is_within(scope: Option<u32>, widest: Scope) -> bool {
    scope.is_some_and(|scope| (widest.0..=Scope::Invocation.0).contains(&scope))
}
