//! What involves other threads: waves, quads, barriers and atomics.

use spvdx_model::Id;
use spvdx_model::dxil::QuadOp;
use spvdx_model::llvm::{int_predicate, op, rmw, scope};
use spvdx_model::spirv::{GroupOperation, Scope, op as spv};

use super::Site;
use super::arithmetic::each_lane;
use crate::Result;
use crate::hub::{Emitter, Marks};
use crate::lift::direct3d::{self, AND, Forms, MAX, MIN, OR, PRODUCT, SUM, XOR};

const OPERATIONS: [(&str, Forms); 7] =
    [("sum", SUM), ("product", PRODUCT), ("min", MIN), ("max", MAX), ("and", AND), ("or", OR), ("xor", XOR)];

fn last_word(site: &Site<'_>) -> &'static str {
    site.name.rsplit('.').next().unwrap_or(site.name)
}

fn span(site: &Site<'_>) -> GroupOperation {
    match (site.name.contains("multi"), site.name.contains("prefix")) {
        (true, _) => GroupOperation::PartitionedExclusiveScanEXT,
        (_, true) => GroupOperation::ExclusiveScan,
        _ => GroupOperation::Reduce,
    }
}

/// Its last word says what it does, after a `u` if the integers have no sign. The words of a partition may follow.
pub fn combine(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let (word, ty) = (last_word(site), out.type_of(site[0]));
    let (_, forms) =
        OPERATIONS.iter().find(|row| row.0 == word.trim_start_matches('u')).ok_or_else(|| site.mismatch())?;
    let operation = forms[if out.ty(ty).scalar().is_float() { 2 } else { usize::from(word.starts_with('u')) }];
    if word.starts_with('u') {
        out.marks = out.marks | Marks::UNSIGNED;
    }
    let mut arguments = vec![out.literal(span(site).0), site[0]];
    arguments.extend((site.arguments.len() > 1).then(|| out.vector(&site.arguments[1..])));
    Ok(out.in_wave(operation, ty, &arguments))
}

pub fn read_first(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    Ok(out.in_wave(spv::GroupNonUniformBroadcastFirst, out.type_of(site[0]), &[site[0]]))
}

/// Vulkan needs every quad to ask for the same lane, so one that is not constant reads all four.
pub fn read_quad_lane(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let read = |out: &mut Emitter, lane| {
        out.in_wave(spv::GroupNonUniformQuadBroadcast, out.type_of(site[0]), &[site[0], lane])
    };
    if out.value(site[1]).int().is_some() {
        return Ok(read(out, site[1]));
    }
    let [first, others @ ..] = [0, 1, 2, 3].map(|lane| out.u32(lane));
    let first = read(out, first);
    Ok(others.into_iter().fold(first, |chosen, lane| {
        let (value, is_it) = (read(out, lane), out.compare(int_predicate::EQ, site[1], lane));
        out.select(is_it, value, chosen)
    }))
}

pub fn quad_vote(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let join = if last_word(site) == "all" { op::And } else { op::Or };
    Ok([QuadOp::ReadAcrossX, QuadOp::ReadAcrossY].into_iter().fold(site[0], |vote, direction| {
        let direction = out.u32(direction.0);
        let across = out.in_wave(spv::GroupNonUniformQuadSwap, out.type_of(vote), &[vote, direction]);
        out.binary(join, vote, across)
    }))
}

/// It gives a vector, or a struct of four words.
pub fn ballot(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let mask = direct3d::lanes_where(out, site[0]);
    if !out.ty(site.ty).is_struct() {
        return Ok(mask);
    }
    let (words, int) = (out.lanes(mask), out.int_type(32));
    let ty = out.struct_type(&[int; 4], false);
    Ok(out.compose(ty, &words))
}

pub fn count(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let mask = direct3d::lanes_where(out, site[0]);
    Ok(direct3d::count_lanes(out, mask, span(site)))
}

pub fn all_equal(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let ty = out.bool_type();
    Ok(each_lane(out, site, |out, lane, _| out.in_wave(spv::GroupNonUniformAllEqual, ty, &[lane])))
}

pub fn across(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let direction = out.u32(match last_word(site) {
        "x" => QuadOp::ReadAcrossX.0,
        "y" => QuadOp::ReadAcrossY.0,
        _ => QuadOp::ReadAcrossDiagonal.0,
    });
    Ok(out.in_wave(spv::GroupNonUniformQuadSwap, out.type_of(site[0]), &[site[0], direction]))
}

pub fn barrier(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let uavs = (!site.name.starts_with("group")).then_some(Scope::Device);
    direct3d::fence(out, site.name.ends_with("sync"), uavs, !site.name.starts_with("device"));
    Ok(Id::NONE)
}

pub fn interlocked(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let operation = rmw::from_name(last_word(site)).ok_or_else(|| site.mismatch())?;
    Ok(out.atomic(operation, site[0], site[1], scope::DEVICE))
}

pub fn discard(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let demote = |out: &mut Emitter| _ = out.native(spv::DemoteToHelperInvocation, Id::NONE, &[]);
    match site.arguments.first() {
        Some(&condition) => _ = out.when(condition, demote),
        None => demote(out),
    }
    Ok(Id::NONE)
}
