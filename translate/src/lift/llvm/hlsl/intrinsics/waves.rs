//! What involves other threads: waves, quads, barriers and atomics.

use spvdx_model::Id;
use spvdx_model::dxil::QuadOp;
use spvdx_model::llvm::{rmw, scope};
use spvdx_model::spirv::{GroupOperation, Scope, op as spv};

use super::Site;
use super::arithmetic::each_lane;
use crate::Result;
use crate::hub::Emitter;
use crate::lift::direct3d::{self, AND, Forms, MAX, MIN, OR, PRODUCT, SUM, XOR, in_wave};

const OPERATIONS: [(&str, Forms); 7] =
    [("sum", SUM), ("product", PRODUCT), ("min", MIN), ("max", MAX), ("and", AND), ("or", OR), ("xor", XOR)];

fn last_word(site: &Site<'_>) -> &'static str {
    site.name.rsplit('.').next().unwrap_or(site.name)
}

fn span(site: &Site<'_>) -> GroupOperation {
    if site.name.contains("prefix") { GroupOperation::ExclusiveScan } else { GroupOperation::Reduce }
}

/// Its last word says what it does, after a `u` if the integers have no sign.
pub fn combine(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let (word, ty) = (last_word(site), out.type_of(site[0]));
    let (_, forms) =
        OPERATIONS.iter().find(|row| row.0 == word.trim_start_matches('u')).ok_or_else(|| site.mismatch())?;
    let operation = forms[if out.ty(ty).scalar().is_float() { 2 } else { usize::from(word.starts_with('u')) }];
    let span = out.literal(span(site).0);
    Ok(in_wave(out, operation, ty, &[span, site[0]]))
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
    Ok(each_lane(out, site, |out, lane, _| in_wave(out, spv::GroupNonUniformAllEqual, ty, &[lane])))
}

pub fn across(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let direction = out.u32(match last_word(site) {
        "x" => QuadOp::ReadAcrossX.0,
        "y" => QuadOp::ReadAcrossY.0,
        _ => QuadOp::ReadAcrossDiagonal.0,
    });
    Ok(in_wave(out, spv::GroupNonUniformQuadSwap, out.type_of(site[0]), &[site[0], direction]))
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
