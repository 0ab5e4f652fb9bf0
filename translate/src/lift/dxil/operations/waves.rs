//! Wave and quad operations.

use spvdx_model::dxil::{Opcode as D, QuadOp, QuadVoteOp, Signedness};
use spvdx_model::llvm::op;
use spvdx_model::spirv::{GroupOperation, op as spv};
use spvdx_model::{Id, Op};

use super::{Lifter, Site};
use crate::Result;
use crate::hub::{Marks, Scalar};
use crate::lift::direct3d::{AND, Forms, MAX, MIN, OR, PRODUCT, SUM, XOR, count_lanes, lanes_where};

/// An instruction with the operation's own arguments.
pub fn plain(l: &mut Lifter<'_>, site: &Site<'_>, operation: Op) -> Result<Id> {
    let arguments: Vec<_> = (1..site.arguments.len()).map(|index| l.argument(site, index, false)).collect();
    Ok(l.out.in_wave(operation, site.ty, &arguments))
}

fn mask_type(l: &mut Lifter<'_>) -> Id {
    l.lanes_type(Scalar::Unsigned(32), 4)
}

pub fn ballot(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let mask = lanes_where(&mut l.out, site[1]);
    l.give_lanes(site, mask)
}

pub fn count_bits(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let mut mask = lanes_where(&mut l.out, site[1]);
    if site.opcode == D::WaveMultiPrefixBitCount {
        let partition = l.out.vector(site.span(2, 4));
        mask = l.out.binary(op::And, mask, partition);
    }
    let span = if site.opcode == D::WaveAllBitCount { GroupOperation::Reduce } else { GroupOperation::ExclusiveScan };
    Ok(count_lanes(&mut l.out, mask, span))
}

fn combine(
    l: &mut Lifter<'_>,
    site: &Site<'_>,
    forms: Forms,
    span: GroupOperation,
    partition: Option<Id>,
) -> Result<Id> {
    let sign = site.position("sop").map(|index| site.constant(index)).transpose()?;
    let is_signed = sign == Some(Signedness::Signed.0);
    let operation = forms[if l.out.ty(site.ty).is_float() { 2 } else { usize::from(!is_signed) }];
    if sign.is_some() && !is_signed {
        l.out.marks = l.out.marks | Marks::UNSIGNED;
    }
    let (mut value, mut ty) = (l.argument(site, 1, is_signed), site.ty);
    if l.out.ty(ty).int_bits() == Some(1) {
        ty = l.int();
        value = l.out.resize(value, ty, is_signed);
    }
    let arguments: Vec<_> = [l.out.literal(span.0), value].into_iter().chain(partition).collect();
    let result = l.out.in_wave(operation, ty, &arguments);
    Ok(l.out.cast(op::Trunc, result, site.ty))
}

pub fn arithmetic(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let span = if site.opcode == D::WavePrefixOp { GroupOperation::ExclusiveScan } else { GroupOperation::Reduce };
    combine(l, site, site.choose(2, &[SUM, PRODUCT, MIN, MAX])?, span, None)
}

pub fn bitwise(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    combine(l, site, site.choose(2, &[AND, OR, XOR])?, GroupOperation::Reduce, None)
}

pub fn partitioned_scan(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let (forms, partition) = (site.choose(6, &[SUM, AND, OR, XOR, PRODUCT])?, l.out.vector(site.span(2, 4)));
    combine(l, site, forms, GroupOperation::PartitionedExclusiveScanEXT, Some(partition))
}

/// Lanes match where every component does.
pub fn partition(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let (value, ty) = (l.argument(site, 1, false), mask_type(l));
    let lanes = l.out.lanes(value).into_iter();
    let masks: Vec<_> = lanes.map(|lane| l.out.native(spv::GroupNonUniformPartitionEXT, ty, &[lane])).collect();
    let mask = masks[1..].iter().fold(masks[0], |all, &mask| l.out.binary(op::And, all, mask));
    l.give_lanes(site, mask)
}

/// Vulkan needs every quad to ask for the same lane, so one that is not constant reads all four.
pub fn read_quad_lane(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let read = |l: &mut Lifter<'_>, lane| {
        let lane = l.out.u32(lane);
        l.out.in_wave(spv::GroupNonUniformQuadBroadcast, site.ty, &[site[1], lane])
    };
    if let Some(lane) = site.argument(2).int() {
        return Ok(read(l, lane as u32));
    }
    let all = [0, 1, 2, 3].map(|lane| read(l, lane));
    Ok(l.pick(&all, site[2]))
}

pub fn quad_vote(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let join = if QuadVoteOp(site.constant(2)?) == QuadVoteOp::All { op::And } else { op::Or };
    Ok([QuadOp::ReadAcrossX, QuadOp::ReadAcrossY].into_iter().fold(site[1], |vote, direction| {
        let direction = l.out.u32(direction.0);
        let across = l.out.in_wave(spv::GroupNonUniformQuadSwap, site.ty, &[vote, direction]);
        l.out.binary(join, vote, across)
    }))
}
