//! OpenCL's pipes.

use super::signature::*;
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// A pipe instruction's operands and result must have the types that it works on.
    ///
    /// Reading needs a `ReadOnly` pipe and writing a `WriteOnly` one. Packets are reached through `Generic` pointers.
    /// Counts, indexes, sizes and alignments are 32-bit integers, and reservations have the type `OpTypeReserveId`.
    PIPE_TYPE = "pipe-type" {
        section: "SPIR-V 3.3.23",
        example: "
            ; stage: Kernel
            OpCapability Pipes
            %packets = OpGetNumPipePackets %uint %uint_0 %uint_4 %uint_4
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

fn access(pipe: InstRef<'_>) -> Option<AccessQualifier> {
    (pipe.ty().op() == op::TypePipe).then(|| AccessQualifier(pipe.type_def().word(0)))
}

const READER: Slot = any(want("a ReadOnly pipe", |pipe| access(pipe) == Some(AccessQualifier::ReadOnly)));
const WRITER: Slot = any(want("a WriteOnly pipe", |pipe| access(pipe) == Some(AccessQualifier::WriteOnly)));
const EITHER: Slot = any(want("a ReadOnly or WriteOnly pipe", |pipe| {
    access(pipe).is_some_and(|found| found != AccessQualifier::ReadWrite)
}));
const PACKET: Slot = any(want("a typed Generic pointer", |value| {
    value.ty().op() == op::TypePointer && value.ty().storage_class() == Some(StorageClass::Generic)
}));
const PIPE: Want = want("a pipe", |pipe| access(pipe).is_some());
const STORAGE: Want = want("an OpTypePipeStorage", |value| value.ty().op() == op::TypePipeStorage);
const RESERVATION: Want = want("an OpTypeReserveId", |value| value.ty().op() == op::TypeReserveId);
const RESERVED: Slot = any(RESERVATION);
const SCOPE: Slot = UNCHECKED;
const WORD: Slot = any(INT32);

#[rustfmt::skip]
pub static SIGNATURES: &[Signature] = &[
    signature(&PIPE_TYPE, &[op::ReadPipe], INT32, &[READER, PACKET, WORD, WORD]),
    signature(&PIPE_TYPE, &[op::WritePipe], INT32, &[WRITER, PACKET, WORD, WORD]),
    signature(&PIPE_TYPE, &[op::ReservedReadPipe], INT32, &[READER, RESERVED, WORD, PACKET, WORD, WORD]),
    signature(&PIPE_TYPE, &[op::ReservedWritePipe], INT32, &[WRITER, RESERVED, WORD, PACKET, WORD, WORD]),
    signature(&PIPE_TYPE, &[op::ReserveReadPipePackets], RESERVATION, &[READER, WORD, WORD, WORD]),
    signature(&PIPE_TYPE, &[op::ReserveWritePipePackets], RESERVATION, &[WRITER, WORD, WORD, WORD]),
    signature(&PIPE_TYPE, &[op::GroupReserveReadPipePackets], RESERVATION, &[SCOPE, READER, WORD, WORD, WORD]),
    signature(&PIPE_TYPE, &[op::GroupReserveWritePipePackets], RESERVATION, &[SCOPE, WRITER, WORD, WORD, WORD]),
    signature(&PIPE_TYPE, &[op::CommitReadPipe], ANYTHING, &[READER, RESERVED, WORD, WORD]),
    signature(&PIPE_TYPE, &[op::CommitWritePipe], ANYTHING, &[WRITER, RESERVED, WORD, WORD]),
    signature(&PIPE_TYPE, &[op::GroupCommitReadPipe], ANYTHING, &[SCOPE, READER, RESERVED, WORD, WORD]),
    signature(&PIPE_TYPE, &[op::GroupCommitWritePipe], ANYTHING, &[SCOPE, WRITER, RESERVED, WORD, WORD]),
    signature(&PIPE_TYPE, &[op::GetNumPipePackets, op::GetMaxPipePackets], INT32, &[EITHER, WORD, WORD]),
    signature(&PIPE_TYPE, &[op::IsValidReserveId], BOOL, &[RESERVED]),
    signature(&PIPE_TYPE, &[op::CreatePipeFromPipeStorage], PIPE, &[]),
    signature(&PIPE_TYPE, &[op::ConstantPipeStorage], STORAGE, &[]),
];
