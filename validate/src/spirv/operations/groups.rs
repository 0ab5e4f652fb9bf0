//! Instructions that work across a work-group or a subgroup.

use GroupOperation as Grouping;

use super::scopes::check_execution_scope;
use super::signature::*;
use super::types::*;
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// A group instruction's operands and result must have the types that it works on.
    ///
    /// A reduction, scan, broadcast or shuffle gives the type of its value. Predicates are Boolean scalars, the ids of
    /// invocations are unsigned integer scalars, and a ballot is a vector of four unsigned integers.
    GROUP_TYPE = "group-type" {
        section: "SPIR-V 3.3.21, 3.3.24",
        example: "
            OpCapability GroupNonUniformArithmetic
            %total = OpGroupNonUniformFAdd %uint %uint_3 Reduce %uint_1
        ",
    }

    /// Some operands of subgroup instructions must be constants.
    ///
    /// They are a cluster's size and the direction of a quad swap, and before SPIR-V 1.5 the source of a broadcast.
    GROUP_CONSTANT = "group-constant" {
        section: "SPIR-V 3.3.24",
        example: "
            OpCapability GroupNonUniformQuad
            %direction = OpIAdd %uint %uint_0 %uint_1
            %across = OpGroupNonUniformQuadSwap %float %uint_3 %float_1 %direction
        ",
    }

    /// A group operation must suit its instruction.
    ///
    /// `ClusteredReduce` comes with a cluster size, and the partitioned operations with a ballot. In Vulkan, counting a
    /// ballot's bits is a plain reduction or scan.
    GROUP_OPERATION = "group-operation" {
        section: "SPIR-V 3.3.24; Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-OpGroupNonUniformBallotBitCount-04685"],
        example: "
            OpCapability GroupNonUniformClustered
            %total = OpGroupNonUniformIAdd %uint %uint_3 ClusteredReduce %uint_1
        ",
    }

    /// The size of a rotation's clusters must be a power of two.
    ///
    /// With any other size the result is undefined.
    CLUSTER_SIZE = "cluster-size" {
        section: "SPV_KHR_subgroup_rotate",
        example: "
            OpCapability GroupNonUniformRotateKHR
            OpExtension \"SPV_KHR_subgroup_rotate\"
            %next = OpGroupNonUniformRotateKHR %float %uint_3 %float_1 %uint_1 %uint_6
        ",
    }

    /// The source of `OpGroupBroadcast` is an integer scalar, or a vector of two or three.
    ///
    /// It is the local id of an invocation in a work-group of that many dimensions. `spirv-val` does not look at it.
    BROADCAST_ID = "group-broadcast-id" {
        level: Strict,
        section: "SPIR-V 3.3.21",
        example: "
            ; --strict
            ; stage: Kernel
            OpCapability Groups
            %shared = OpGroupBroadcast %float %uint_2 %float_1 %null_v4uint
        ",
    }

    /// A vote in a quad takes and gives a Boolean scalar.
    ///
    /// `spirv-val` does not look at the types of `OpGroupNonUniformQuadAllKHR` and `OpGroupNonUniformQuadAnyKHR`.
    QUAD_VOTE_TYPE = "quad-vote-type" {
        level: Strict,
        section: "SPV_KHR_quad_control",
        example: r#"
            ; --strict
            OpCapability QuadControlKHR
            OpExtension "SPV_KHR_quad_control"
            %vote = OpGroupNonUniformQuadAnyKHR %bool %float_1
        "#,
    }

    /// An asynchronous copy moves numbers between `Workgroup` and `CrossWorkgroup` memory, and is tracked by events.
    ///
    /// Both pointers have one pointee type. The count and the stride are integers as wide as a pointer.
    ASYNC_COPY = "async-copy" {
        section: "SPIR-V 3.3.21",
        example: "
            ; stage: Kernel
            OpGroupWaitEvents %uint_2 %uint_1 %uint_0
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[(On::Where(has_checked_scope), |cx, inst| check_execution_scope(cx, inst, 0))],
    whole_module: &[],
};

fn has_checked_scope(info: &OpcodeInfo) -> bool {
    (info.class == Class::NonUniform && info.operands[0].kind == Kind::ScopeId)
        || info.op == op::GroupNonUniformRotateKHR
}

const SCOPE: Slot = UNCHECKED;
const REDUCED: &[Slot] = &[SCOPE, UNCHECKED, AS_RESULT];
const BALLOT: Want =
    want("a vector of four unsigned integers", |value| is_four(value.ty()) && value.ty().component().is_unsigned());
const PARTITION: Want =
    want("a vector of four integers", |value| is_four(value.ty()) && value.ty().component().is_int());
const LOCAL_ID: Want = want("an integer scalar or a vector of two or three", |value| {
    value.ty().component().is_int() && matches!(value.ty().count(), Some(1..=3))
});
const EVENT: Want = want("an event", |value| value.ty().op() == op::TypeEvent);
const EVENTS: Want = want("a pointer to events", |value| value.ty().pointee().op() == op::TypeEvent);
const COPIED: Want = want("a Workgroup or CrossWorkgroup pointer to a scalar or vector of numbers", |value| {
    let is_shared = matches!(value.ty().storage_class(), Some(StorageClass::Workgroup | StorageClass::CrossWorkgroup));
    is_shared && value.ty().pointee().component().is_number()
});

#[rustfmt::skip]
pub static SIGNATURES: &[Signature] = &[
    signature(&GROUP_TYPE, &[op::GroupAll, op::GroupAny, op::GroupNonUniformAll, op::GroupNonUniformAny,
        op::GroupNonUniformElect],
        BOOL, &[SCOPE, any(BOOL)]),
    signature(&QUAD_VOTE_TYPE, &[op::GroupNonUniformQuadAllKHR, op::GroupNonUniformQuadAnyKHR], BOOL, &[any(BOOL)]),
    signature(&GROUP_TYPE, &[op::GroupNonUniformAllEqual], BOOL, &[SCOPE, any(SCALARS)]),
    signature(&GROUP_TYPE, &[op::GroupBroadcast], SCALARS, &[SCOPE, AS_RESULT])
        .then(|it| it.cx.expect(&BROADCAST_ID, it.inst).operand(2, LOCAL_ID)),
    signature(&GROUP_TYPE, &[
        op::GroupNonUniformBroadcast, op::GroupNonUniformBroadcastFirst, op::GroupNonUniformQuadBroadcast,
        op::GroupNonUniformQuadSwap, op::GroupNonUniformShuffle, op::GroupNonUniformShuffleXor,
        op::GroupNonUniformShuffleUp, op::GroupNonUniformShuffleDown, op::GroupNonUniformRotateKHR,
    ], SCALARS, &[SCOPE, AS_RESULT, any(UINT), any(UINT)]).then(check_shuffle),

    signature(&GROUP_TYPE, &[op::GroupNonUniformBallot], BALLOT, &[SCOPE, any(BOOL)]),
    signature(&GROUP_TYPE, &[op::GroupNonUniformInverseBallot, op::GroupNonUniformBallotBitExtract],
        BOOL, &[SCOPE, any(BALLOT), any(UINT)]),
    signature(&GROUP_TYPE, &[op::GroupNonUniformBallotFindLSB, op::GroupNonUniformBallotFindMSB],
        UINT, &[SCOPE, any(BALLOT)]),
    signature(&GROUP_TYPE, &[op::GroupNonUniformBallotBitCount], UINT, &[SCOPE, UNCHECKED, any(BALLOT)])
        .then(check_bit_count),

    signature(&GROUP_TYPE, &[op::GroupFAdd, op::GroupFMin, op::GroupFMax], FLOATS, REDUCED),
    signature(&GROUP_TYPE, &[op::GroupIAdd, op::GroupSMin, op::GroupSMax, op::GroupUMin, op::GroupUMax], INTS, REDUCED),
    signature(&GROUP_TYPE, &[op::GroupNonUniformFAdd, op::GroupNonUniformFMul, op::GroupNonUniformFMin,
        op::GroupNonUniformFMax],
        FLOATS, REDUCED).then(check_grouping),
    signature(&GROUP_TYPE, &[
        op::GroupNonUniformIAdd, op::GroupNonUniformIMul, op::GroupNonUniformSMin, op::GroupNonUniformSMax,
        op::GroupNonUniformBitwiseAnd, op::GroupNonUniformBitwiseOr, op::GroupNonUniformBitwiseXor,
    ], INTS, REDUCED).then(check_grouping),
    signature(&GROUP_TYPE, &[op::GroupNonUniformUMin, op::GroupNonUniformUMax], UINTS, REDUCED).then(check_grouping),
    signature(&GROUP_TYPE, &[op::GroupNonUniformLogicalAnd, op::GroupNonUniformLogicalOr,
        op::GroupNonUniformLogicalXor],
        BOOLS, REDUCED).then(check_grouping),

    signature(&ASYNC_COPY, &[op::GroupAsyncCopy],
        EVENT, &[SCOPE, any(COPIED), any(COPIED), UNCHECKED, UNCHECKED, any(EVENT)])
        .then(check_async_copy),
    signature(&ASYNC_COPY, &[op::GroupWaitEvents], ANYTHING, &[SCOPE, any(INT32), any(EVENTS)]),
];

fn is_four(ty: Type<'_>) -> bool {
    ty.is_vector() && ty.count() == Some(4)
}

fn check_constant(it: Operation<'_, '_>, index: usize) -> Check {
    it.cx.expect(&GROUP_CONSTANT, it.inst).operand(index, CONSTANT)
}

fn check_shuffle(it: Operation<'_, '_>) -> Check {
    match it.op {
        op::GroupNonUniformQuadSwap => check_constant(it, 2),
        op::GroupNonUniformBroadcast | op::GroupNonUniformQuadBroadcast if it.cx.version < Version::V1_5 => {
            check_constant(it, 2)
        }
        op::GroupNonUniformRotateKHR => {
            let size = it.arg(3).constant_bits().unwrap_or(1);
            require!(size.is_power_of_two(), CLUSTER_SIZE, it.inst, "the cluster size {size} is not a power of two");
            check_constant(it, 3)
        }
        _ => Ok(()),
    }
}

fn check_bit_count(it: Operation<'_, '_>) -> Check {
    let grouping = Grouping(it.inst.word(1));
    require!(
        grouping <= Grouping::ExclusiveScan || !it.cx.is_vulkan(),
        GROUP_OPERATION,
        it.inst,
        "in Vulkan a ballot's bits are counted by Reduce, InclusiveScan or ExclusiveScan, not {grouping}"
    );
    Ok(())
}

fn check_grouping(it: Operation<'_, '_>) -> Check {
    let grouping = Grouping(it.inst.word(1));
    let is_partitioned = grouping >= Grouping::PartitionedReduceEXT;
    let extra = if is_partitioned { "ballot" } else { "cluster size" };
    let is_complete = it.inst.get(3).is_some() || grouping <= Grouping::ExclusiveScan;
    require!(is_complete, GROUP_OPERATION[0], it.inst, "{grouping} needs a {extra} as the last operand");
    it.cx.expect(it.rule, it.inst).named(3, extra, if is_partitioned { PARTITION } else { UINT })?;
    if is_partitioned { Ok(()) } else { check_constant(it, 3) }
}

fn check_async_copy(it: Operation<'_, '_>) -> Check {
    let (destination, source) = (it.ty(1), it.ty(2));
    it.demand(source.pointee() == destination.pointee(), 2, || {
        format!("point to a {}", it.name(destination.pointee()))
    })?;
    it.demand(source.storage_class() != destination.storage_class(), 2, || "be in the other storage class".to_owned())?;
    let width = if it.cx.addressing == Some(AddressingModel::Physical64) { 64 } else { 32 };
    (3..5).try_for_each(|index| it.demand(it.ty(index).is_int_of(width), index, || format!("be a {width}-bit integer")))
}
