//! Partitioned wave operations for a device without their extension: a loop that serves one set of lanes a turn.

use spvdx_model::llvm::{Value, float_predicate, int_predicate, op as ir};
use spvdx_model::spirv::{Extension, GroupOperation, op};
use spvdx_model::{Id, InstRef, Op};

use super::helpers::identity;
use crate::hub::{Emitter, Hub, Marks, Operation, Step};
use crate::lower::spirv::needs::allows;
use crate::{Options, Result};

const SPANS: [(GroupOperation, GroupOperation); 3] = [
    (GroupOperation::PartitionedReduceEXT, GroupOperation::Reduce),
    (GroupOperation::PartitionedInclusiveScanEXT, GroupOperation::InclusiveScan),
    (GroupOperation::PartitionedExclusiveScanEXT, GroupOperation::ExclusiveScan),
];

pub fn expand(hub: Hub, options: &Options) -> Result<Hub> {
    let extensions = [Extension::SPV_EXT_shader_subgroup_partitioned, Extension::SPV_NV_shader_subgroup_partitioned];
    if extensions.into_iter().any(|extension| allows(options, extension)) {
        return Ok(hub);
    }
    let may_change = |inst: InstRef<'_>| match Operation::of(inst) {
        Some(Operation::Core(opcode)) => opcode == op::GroupNonUniformPartitionEXT || plain_span(inst).is_some(),
        _ => false,
    };
    hub.map_if(may_change, |out, inst| {
        let Some(Operation::Core(opcode)) = Operation::of(inst) else { return Ok(Step::Keep) };
        // Ballots and identities need all their bits.
        out.marks = out.marks.without(Marks::RELAXED);
        let expanded = match opcode {
            op::GroupNonUniformPartitionEXT => Some(partition(out, inst)),
            _ => combine(out, inst, opcode),
        };
        Ok(expanded.map_or(Step::Keep, Step::Replace))
    })
}

/// What a partitioned reduction or scan is within one set of lanes.
fn plain_span(inst: InstRef<'_>) -> Option<GroupOperation> {
    let span = Operation::literal(Operation::argument(inst, 1))?;
    SPANS.iter().find(|row| row.0.0 == span).map(|row| row.1)
}

/// `serve` gets whether a lane has this turn's key, and gives the result of the lanes that do.
fn for_each_key(out: &mut Emitter, key: Id, serve: impl FnOnce(&mut Emitter, Id) -> Id) -> Id {
    let (turn, after, is_float) = (out.reserve(), out.reserve(), out.type_view(key).scalar().is_float());
    out.branch(turn);
    out.label(turn);
    let first = out.in_wave(op::GroupNonUniformBroadcastFirst, out.type_of(key), &[key]);
    let equal = out.compare(if is_float { float_predicate::OEQ } else { int_predicate::EQ }, key, first);
    let mut is_served =
        out.lanes(equal).into_iter().reduce(|all, lane| out.binary(ir::And, all, lane)).unwrap_or(equal);
    if is_float {
        // A NaN equals nothing, and must still have its turn.
        let is_first = out.in_wave(op::GroupNonUniformElect, out.type_of(is_served), &[]);
        is_served = out.binary(ir::Or, is_served, is_first);
    }
    let result = serve(out, is_served);
    out.branch_if(is_served, after, turn);
    out.label(after);
    result
}

fn partition(out: &mut Emitter, inst: InstRef<'_>) -> Id {
    let key = Operation::argument(inst, 0).result();
    for_each_key(out, key, |out, is_served| out.in_wave(op::GroupNonUniformBallot, inst.type_id(), &[is_served]))
}

/// None for any but a partitioned reduction or scan.
fn combine(out: &mut Emitter, inst: InstRef<'_>, opcode: Op) -> Option<Id> {
    let span = plain_span(inst)?;
    let identity = identity(out, opcode, Value(inst).ty())?;
    let [value, mask] = [2, 3].map(|position| Operation::argument(inst, position).result());
    // The masks of one set may differ in the lanes that are not active, so its first active lane names it.
    let (yes, int) = (out.int(1, 1), out.int_type(32));
    let active = out.in_wave(op::GroupNonUniformBallot, out.type_of(mask), &[yes]);
    let members = out.binary(ir::And, mask, active);
    let key = out.in_wave(op::GroupNonUniformBallotFindLSB, int, &[members]);
    Some(for_each_key(out, key, |out, is_served| {
        let arguments = [out.literal(span.0), out.select(is_served, value, identity)];
        out.in_wave(opcode, inst.type_id(), &arguments)
    }))
}
