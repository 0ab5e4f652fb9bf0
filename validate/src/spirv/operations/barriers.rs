//! Control, memory and named barriers.

use super::scopes::{check_execution_scope, check_memory_scope};
use super::semantics::check_semantics;
use super::signature::*;
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// A named barrier has the type `OpTypeNamedBarrier`.
    ///
    /// `OpNamedBarrierInitialize` makes one from a 32-bit count of subgroups, and `OpMemoryNamedBarrier` waits at it.
    NAMED_BARRIER_TYPE = "named-barrier-type" {
        section: "SPIR-V 3.3.20",
        example: "
            ; stage: Kernel
            OpCapability NamedBarrier
            %barrier = OpNamedBarrierInitialize %uint %uint_4
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::MemoryBarrier]), |cx, inst| check_memory(cx, inst, 0)),
        (On::Ops(&[op::MemoryNamedBarrier]), |cx, inst| check_memory(cx, inst, 1)),
        (On::Ops(CONTROL_BARRIERS), |cx, inst| check_execution_scope(cx, inst, 0)),
        (On::Ops(CONTROL_BARRIERS), |cx, inst| check_memory(cx, inst, 1)),
    ],
    whole_module: &[],
};

const CONTROL_BARRIERS: &[Op] = &[op::ControlBarrier, op::ControlBarrierArriveEXT, op::ControlBarrierWaitEXT];
const NAMED: Want = want("a named barrier", |value| value.ty().op() == op::TypeNamedBarrier);

pub static SIGNATURES: &[Signature] = &[
    signature(&NAMED_BARRIER_TYPE, &[op::NamedBarrierInitialize], NAMED, &[any(INT32)]),
    signature(&NAMED_BARRIER_TYPE, &[op::MemoryNamedBarrier], ANYTHING, &[any(NAMED)]),
];

fn check_memory<'m>(cx: &Context<'m>, inst: InstRef<'m>, scope: usize) -> Check {
    cx.check(check_memory_scope(cx, inst, scope));
    check_semantics(cx, inst, scope + 1, scope)
}
