//! What work-items do together: atomics, barriers, groups, pipes and events.

use spvdx_model::Op;
use spvdx_model::spirv::{AccessQualifier, GroupOperation, MemorySemantics, Scope, op};

use super::{FLOAT, INTEGER, NUMBER, PLAIN, SIGNED, UNSIGNED, X, Y, Z, core};
use crate::opencl::row::Kind::{
    AtomicPointer, Ballot, ConstPointer, Int, Negated, Opaque, Pipe, Pointer, Predicate, Size, Uint, VolatilePointer,
};
use crate::opencl::row::Slot::{
    Argument, AtMost, Constant, Coordinates, Fence, Literal, Named, NamedLiteral, Order, Relaxed, UnitStride,
};
use crate::opencl::row::{FenceOrder, Generic, Gives, Names, Row, Slot};

const fn gives_generic(name: &'static str, opcode: Op, generic: Generic, slots: &'static [Slot]) -> Row {
    core(name, opcode, generic, slots, Gives::Generic)
}

const fn gives_nothing(name: &'static str, opcode: Op, slots: &'static [Slot]) -> Row {
    core(name, opcode, PLAIN, slots, Gives::Nothing)
}

const fn plain(name: &'static str, opcode: Op, slots: &'static [Slot]) -> Row {
    core(name, opcode, PLAIN, slots, Gives::Other)
}

const VOLATILE: Slot = Argument(0, VolatilePointer);
const LEGACY_STEP: &[Slot] = &[VOLATILE, AtMost(Scope::Device), Relaxed];
const LEGACY_UPDATE: &[Slot] = &[VOLATILE, AtMost(Scope::Device), Relaxed, Y];
const LEGACY_COMPARISON: &[Slot] = &[VOLATILE, AtMost(Scope::Device), Relaxed, Relaxed, Z, Y];
const ACCESS: &[Slot] = &[Argument(0, AtomicPointer), Slot::Scope(2, Scope::Device), Order(1)];
const UPDATE: &[Slot] = &[ACCESS[0], Slot::Scope(3, Scope::Device), Order(2), Y];

/// A table that starts with OpenCL C 1.2's functions, which have one prefix for 32 bits and another for any width.
macro_rules! with_legacy {
    ($($name:literal $op:ident $generic:ident $slots:ident;)* and $($row:expr),* $(,)?) => {
        &[
            $(gives_generic(concat!("atomic_", $name), op::$op, $generic.word(), $slots).legacy(),)*
            $(gives_generic(concat!("atom_", $name), op::$op, $generic.scalar(), $slots).legacy(),)*
            $($row),*
        ]
    };
}

pub static ATOMICS: &[Row] = with_legacy! {
    "add" AtomicIAdd INTEGER LEGACY_UPDATE;
    "sub" AtomicISub INTEGER LEGACY_UPDATE;
    "xchg" AtomicExchange INTEGER LEGACY_UPDATE;
    "inc" AtomicIIncrement INTEGER LEGACY_STEP;
    "dec" AtomicIDecrement INTEGER LEGACY_STEP;
    "cmpxchg" AtomicCompareExchange INTEGER LEGACY_COMPARISON;
    "min" AtomicSMin SIGNED LEGACY_UPDATE;
    "min" AtomicUMin UNSIGNED LEGACY_UPDATE;
    "max" AtomicSMax SIGNED LEGACY_UPDATE;
    "max" AtomicUMax UNSIGNED LEGACY_UPDATE;
    "and" AtomicAnd INTEGER LEGACY_UPDATE;
    "or" AtomicOr INTEGER LEGACY_UPDATE;
    "xor" AtomicXor INTEGER LEGACY_UPDATE;
    and
    gives_generic("atomic_xchg", op::AtomicExchange, FLOAT.word(), LEGACY_UPDATE).legacy(),
    gives_generic("atomic_load_explicit", op::AtomicLoad, NUMBER.scalar(), ACCESS),
    core("atomic_store_explicit", op::AtomicStore, NUMBER.scalar(), UPDATE, Gives::Nothing),
    gives_generic("atomic_exchange_explicit", op::AtomicExchange, NUMBER.scalar(), UPDATE),
    gives_generic("atomic_fetch_add_explicit", op::AtomicIAdd, INTEGER.scalar(), UPDATE),
    gives_generic("atomic_fetch_add_explicit", op::AtomicFAddEXT, FLOAT.scalar(), UPDATE),
    gives_generic("atomic_fetch_sub_explicit", op::AtomicISub, INTEGER.scalar(), UPDATE),
    gives_generic("atomic_fetch_sub_explicit", op::AtomicFAddEXT, FLOAT.scalar(), NEGATED_UPDATE).only_read(),
    gives_generic("atomic_fetch_min_explicit", op::AtomicSMin, SIGNED.scalar(), UPDATE),
    gives_generic("atomic_fetch_min_explicit", op::AtomicUMin, UNSIGNED.scalar(), UPDATE),
    gives_generic("atomic_fetch_min_explicit", op::AtomicFMinEXT, FLOAT.scalar(), UPDATE),
    gives_generic("atomic_fetch_max_explicit", op::AtomicSMax, SIGNED.scalar(), UPDATE),
    gives_generic("atomic_fetch_max_explicit", op::AtomicUMax, UNSIGNED.scalar(), UPDATE),
    gives_generic("atomic_fetch_max_explicit", op::AtomicFMaxEXT, FLOAT.scalar(), UPDATE),
    gives_generic("atomic_fetch_and_explicit", op::AtomicAnd, INTEGER.scalar(), UPDATE),
    gives_generic("atomic_fetch_or_explicit", op::AtomicOr, INTEGER.scalar(), UPDATE),
    gives_generic("atomic_fetch_xor_explicit", op::AtomicXor, INTEGER.scalar(), UPDATE),
    plain("atomic_flag_test_and_set_explicit", op::AtomicFlagTestAndSet, ACCESS),
    gives_nothing("atomic_flag_clear_explicit", op::AtomicFlagClear, ACCESS),
};

const NEGATED_UPDATE: &[Slot] = &[UPDATE[0], UPDATE[1], UPDATE[2], Argument(1, Negated)];

const EITHER: Slot = Named(&[("work", Scope::Workgroup.0), ("sub", Scope::Subgroup.0)]);
const WORK: Slot = Constant(Scope::Workgroup.0);
const SUB: Slot = Constant(Scope::Subgroup.0);
const BARRIER: Slot = Fence(FenceOrder::Barrier);

const fn fence(order: MemorySemantics) -> [Slot; 2] {
    [AtMost(Scope::Workgroup), Fence(FenceOrder::Fixed(order.0))]
}

pub static BARRIERS: &[Row] = &[
    gives_nothing("barrier", op::ControlBarrier, &[WORK, AtMost(Scope::Workgroup), BARRIER]).legacy(),
    gives_nothing("*_group_barrier", op::ControlBarrier, &[EITHER, Slot::Scope(1, Scope::Workgroup), BARRIER]),
    gives_nothing("mem_fence", op::MemoryBarrier, &fence(MemorySemantics::AcquireRelease)).legacy(),
    gives_nothing("read_mem_fence", op::MemoryBarrier, &fence(MemorySemantics::Acquire)).legacy(),
    gives_nothing("write_mem_fence", op::MemoryBarrier, &fence(MemorySemantics::Release)).legacy(),
    gives_nothing(
        "atomic_work_item_fence",
        op::MemoryBarrier,
        &[Slot::Scope(2, Scope::Device), Fence(FenceOrder::Argument(1))],
    ),
];

const SCANS: Slot = NamedLiteral(&[
    ("reduce", GroupOperation::Reduce.0),
    ("scan_inclusive", GroupOperation::InclusiveScan.0),
    ("scan_exclusive", GroupOperation::ExclusiveScan.0),
]);
const PREDICATE: Slot = Argument(0, Predicate);
const COPY: [Slot; 4] = [WORK, Argument(0, Pointer), Argument(1, ConstPointer), Argument(2, Size)];

const fn scan(name: &'static str, opcode: Op, generic: Generic) -> Row {
    gives_generic(name, opcode, generic.scalar(), &[EITHER, SCANS, X])
}

const fn truth(name: &'static str, opcode: Op, slots: &'static [Slot]) -> Row {
    core(name, opcode, PLAIN, slots, Gives::Truth)
}

pub static GROUPS: &[Row] = &[
    truth("*_group_all", op::GroupAll, &[EITHER, PREDICATE]),
    truth("*_group_any", op::GroupAny, &[EITHER, PREDICATE]),
    gives_generic("work_group_broadcast", op::GroupBroadcast, NUMBER.scalar(), &[WORK, X, Argument(1, Size)]),
    gives_generic("work_group_broadcast", op::GroupBroadcast, NUMBER.scalar(), &[WORK, X, Coordinates(2)]),
    gives_generic("work_group_broadcast", op::GroupBroadcast, NUMBER.scalar(), &[WORK, X, Coordinates(3)]),
    gives_generic("sub_group_broadcast", op::GroupBroadcast, NUMBER, WITH_LANE),
    scan("*_group_*_add", op::GroupIAdd, INTEGER),
    scan("*_group_*_add", op::GroupFAdd, FLOAT),
    scan("*_group_*_min", op::GroupSMin, SIGNED),
    scan("*_group_*_min", op::GroupUMin, UNSIGNED),
    scan("*_group_*_min", op::GroupFMin, FLOAT),
    scan("*_group_*_max", op::GroupSMax, SIGNED),
    scan("*_group_*_max", op::GroupUMax, UNSIGNED),
    scan("*_group_*_max", op::GroupFMax, FLOAT),
    gives_generic("work_group_*_mul", op::GroupIMulKHR, INTEGER.scalar(), WORK_SCAN),
    gives_generic("work_group_*_mul", op::GroupFMulKHR, FLOAT.scalar(), WORK_SCAN),
    gives_generic("work_group_*_and", op::GroupBitwiseAndKHR, INTEGER.scalar(), WORK_SCAN),
    gives_generic("work_group_*_or", op::GroupBitwiseOrKHR, INTEGER.scalar(), WORK_SCAN),
    gives_generic("work_group_*_xor", op::GroupBitwiseXorKHR, INTEGER.scalar(), WORK_SCAN),
    truth("work_group_*_logical_and", op::GroupLogicalAndKHR, &[WORK, SCANS, PREDICATE]),
    truth("work_group_*_logical_or", op::GroupLogicalOrKHR, &[WORK, SCANS, PREDICATE]),
    truth("work_group_*_logical_xor", op::GroupLogicalXorKHR, &[WORK, SCANS, PREDICATE]),
    plain(
        "async_work_group_copy",
        op::GroupAsyncCopy,
        &[WORK, COPY[1], COPY[2], COPY[3], UnitStride, Argument(3, Opaque(op::TypeEvent))],
    ),
    plain(
        "async_work_group_strided_copy",
        op::GroupAsyncCopy,
        &[WORK, COPY[1], COPY[2], COPY[3], Argument(3, Size), Argument(4, Opaque(op::TypeEvent))],
    ),
    gives_nothing("wait_group_events", op::GroupWaitEvents, &[WORK, Argument(0, Int), Argument(1, Pointer)]),
];

const WORK_SCAN: &[Slot] = &[WORK, SCANS, X];
const WITH_LANE: &[Slot] = &[SUB, X, Argument(1, Uint)];
const BALLOT: Slot = Argument(0, Ballot);
const COUNTS: Names = &[
    ("bit_count", GroupOperation::Reduce.0),
    ("inclusive_scan", GroupOperation::InclusiveScan.0),
    ("exclusive_scan", GroupOperation::ExclusiveScan.0),
];

/// A table that starts with the reductions and scans over the active lanes, and the reductions over clusters.
macro_rules! with_scans {
    ($($name:literal $op:ident $generic:ident $value:ident $gives:ident;)* and $($row:expr),* $(,)?) => {
        &[
            $(core(
                concat!("sub_group_non_uniform_*_", $name), op::$op, $generic.scalar(), &[SUB, SCANS, $value],
                Gives::$gives,
            ),)*
            $(core(
                concat!("sub_group_clustered_reduce_", $name), op::$op, $generic.scalar(),
                &[SUB, Literal(GroupOperation::ClusteredReduce.0), $value, Argument(1, Uint)], Gives::$gives,
            ),)*
            $($row),*
        ]
    };
}

pub static SUB_GROUPS: &[Row] = with_scans! {
    "add" GroupNonUniformIAdd INTEGER X Generic;
    "add" GroupNonUniformFAdd FLOAT X Generic;
    "mul" GroupNonUniformIMul INTEGER X Generic;
    "mul" GroupNonUniformFMul FLOAT X Generic;
    "min" GroupNonUniformSMin SIGNED X Generic;
    "min" GroupNonUniformUMin UNSIGNED X Generic;
    "min" GroupNonUniformFMin FLOAT X Generic;
    "max" GroupNonUniformSMax SIGNED X Generic;
    "max" GroupNonUniformUMax UNSIGNED X Generic;
    "max" GroupNonUniformFMax FLOAT X Generic;
    "and" GroupNonUniformBitwiseAnd INTEGER X Generic;
    "or" GroupNonUniformBitwiseOr INTEGER X Generic;
    "xor" GroupNonUniformBitwiseXor INTEGER X Generic;
    "logical_and" GroupNonUniformLogicalAnd PLAIN PREDICATE Truth;
    "logical_or" GroupNonUniformLogicalOr PLAIN PREDICATE Truth;
    "logical_xor" GroupNonUniformLogicalXor PLAIN PREDICATE Truth;
    and
    truth("sub_group_elect", op::GroupNonUniformElect, &[SUB]),
    truth("sub_group_non_uniform_all", op::GroupNonUniformAll, &[SUB, PREDICATE]),
    truth("sub_group_non_uniform_any", op::GroupNonUniformAny, &[SUB, PREDICATE]),
    core("sub_group_non_uniform_all_equal", op::GroupNonUniformAllEqual, NUMBER.scalar(), &[SUB, X], Gives::Truth),
    gives_generic("sub_group_non_uniform_broadcast", op::GroupNonUniformBroadcast, NUMBER, WITH_LANE),
    gives_generic("sub_group_broadcast_first", op::GroupNonUniformBroadcastFirst, NUMBER.scalar(), &[SUB, X]),
    plain("sub_group_ballot", op::GroupNonUniformBallot, &[SUB, PREDICATE]),
    truth("sub_group_inverse_ballot", op::GroupNonUniformInverseBallot, &[SUB, BALLOT]),
    truth("sub_group_ballot_bit_extract", op::GroupNonUniformBallotBitExtract, &[SUB, BALLOT, Argument(1, Uint)]),
    core("sub_group_ballot_*", op::GroupNonUniformBallotBitCount, PLAIN, &[SUB, NamedLiteral(COUNTS), BALLOT], Gives::Int),
    core("sub_group_ballot_find_lsb", op::GroupNonUniformBallotFindLSB, PLAIN, &[SUB, BALLOT], Gives::Int),
    core("sub_group_ballot_find_msb", op::GroupNonUniformBallotFindMSB, PLAIN, &[SUB, BALLOT], Gives::Int),
    gives_generic("sub_group_shuffle", op::GroupNonUniformShuffle, NUMBER, WITH_LANE),
    gives_generic("sub_group_shuffle_xor", op::GroupNonUniformShuffleXor, NUMBER, WITH_LANE),
    gives_generic("sub_group_shuffle_up", op::GroupNonUniformShuffleUp, NUMBER, WITH_LANE),
    gives_generic("sub_group_shuffle_down", op::GroupNonUniformShuffleDown, NUMBER, WITH_LANE),
    gives_generic("sub_group_rotate", op::GroupNonUniformRotateKHR, NUMBER.scalar(), &[SUB, X, Argument(1, Int)]),
    gives_generic(
        "sub_group_clustered_rotate", op::GroupNonUniformRotateKHR, NUMBER.scalar(),
        &[SUB, X, Argument(1, Int), Argument(2, Uint)],
    ),
    gives_generic("intel_sub_group_shuffle", op::SubgroupShuffleINTEL, NUMBER, &[X, Argument(1, Uint)]),
    gives_generic("intel_sub_group_shuffle_xor", op::SubgroupShuffleXorINTEL, NUMBER, &[X, Argument(1, Uint)]),
    gives_generic("intel_sub_group_shuffle_up", op::SubgroupShuffleUpINTEL, NUMBER, &[X, Y, Argument(2, Uint)]),
    gives_generic("intel_sub_group_shuffle_down", op::SubgroupShuffleDownINTEL, NUMBER, &[X, Y, Argument(2, Uint)]),
};

const READER: Slot = Argument(0, Pipe(AccessQualifier::ReadOnly.0));
const WRITER: Slot = Argument(0, Pipe(AccessQualifier::WriteOnly.0));
const RESERVATION: Slot = Argument(1, Opaque(op::TypeReserveId));
/// A number or a packet's size or alignment, by its position.
const N: [Slot; 6] =
    [Argument(0, Uint), Argument(1, Uint), Argument(2, Uint), Argument(3, Uint), Argument(4, Uint), Argument(5, Uint)];

pub static PIPES: &[Row] = &[
    plain("__read_pipe_2", op::ReadPipe, &[READER, Argument(1, Pointer), N[2], N[3]]),
    plain("__write_pipe_2", op::WritePipe, &[WRITER, Argument(1, Pointer), N[2], N[3]]),
    plain("__read_pipe_4", op::ReservedReadPipe, &[READER, RESERVATION, N[2], Argument(3, Pointer), N[4], N[5]]),
    plain("__write_pipe_4", op::ReservedWritePipe, &[WRITER, RESERVATION, N[2], Argument(3, Pointer), N[4], N[5]]),
    plain("__reserve_read_pipe", op::ReserveReadPipePackets, &[READER, N[1], N[2], N[3]]),
    plain("__reserve_write_pipe", op::ReserveWritePipePackets, &[WRITER, N[1], N[2], N[3]]),
    gives_nothing("__commit_read_pipe", op::CommitReadPipe, &[READER, RESERVATION, N[2], N[3]]),
    gives_nothing("__commit_write_pipe", op::CommitWritePipe, &[WRITER, RESERVATION, N[2], N[3]]),
    plain("__*_group_reserve_read_pipe", op::GroupReserveReadPipePackets, &[EITHER, READER, N[1], N[2], N[3]]),
    plain("__*_group_reserve_write_pipe", op::GroupReserveWritePipePackets, &[EITHER, WRITER, N[1], N[2], N[3]]),
    gives_nothing("__*_group_commit_read_pipe", op::GroupCommitReadPipe, &[EITHER, READER, RESERVATION, N[2], N[3]]),
    gives_nothing("__*_group_commit_write_pipe", op::GroupCommitWritePipe, &[EITHER, WRITER, RESERVATION, N[2], N[3]]),
    plain("__get_pipe_num_packets_ro", op::GetNumPipePackets, &[READER, N[1], N[2]]),
    plain("__get_pipe_num_packets_wo", op::GetNumPipePackets, &[WRITER, N[1], N[2]]),
    plain("__get_pipe_max_packets_ro", op::GetMaxPipePackets, &[READER, N[1], N[2]]),
    plain("__get_pipe_max_packets_wo", op::GetMaxPipePackets, &[WRITER, N[1], N[2]]),
    plain("is_valid_reserve_id", op::IsValidReserveId, &[Argument(0, Opaque(op::TypeReserveId))]),
];

const EVENT: Slot = Argument(0, Opaque(op::TypeDeviceEvent));

pub static EVENTS: &[Row] = &[
    plain("get_default_queue", op::GetDefaultQueue, &[]),
    plain(
        "enqueue_marker",
        op::EnqueueMarker,
        &[Argument(0, Opaque(op::TypeQueue)), N[1], Argument(2, ConstPointer), Argument(3, Pointer)],
    ),
    plain("create_user_event", op::CreateUserEvent, &[]),
    plain("is_valid_event", op::IsValidEvent, &[EVENT]),
    gives_nothing("retain_event", op::RetainEvent, &[EVENT]),
    gives_nothing("release_event", op::ReleaseEvent, &[EVENT]),
    gives_nothing("set_user_event_status", op::SetUserEventStatus, &[EVENT, Argument(1, Int)]),
    gives_nothing(
        "capture_event_profiling_info",
        op::CaptureEventProfilingInfo,
        &[EVENT, Argument(1, Int), Argument(2, Pointer)],
    ),
];
