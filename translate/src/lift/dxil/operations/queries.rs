//! Ray queries. A query's handle holds its number in the module, above the ray flags that it was declared with.

use spvdx_model::dxil::ShaderKind;
use spvdx_model::llvm::op;
use spvdx_model::spirv::{StorageClass, op as spv};
use spvdx_model::{Id, Op};

use super::{Lifter, Site, rays};
use crate::Result;
use crate::hub::space;
use crate::lift::dxil::handles::Takes;

const FLAG_BITS: u32 = 12;

pub fn allocate(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let (number, flags) = (l.survey.ray_queries[&site.call.result()], site.constant(1)?);
    if flags >> FLAG_BITS != 0 {
        return Err(site.refuse("unknown ray flags"));
    }
    Ok(l.out.u32(number << FLAG_BITS | flags))
}

/// Each query is a variable, unless some are chosen at run time: then all are in one array.
fn query(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let (ty, handle) = (l.out.native_type(spv::TypeRayQueryKHR, &[]), l.out.value(site[1]).int());
    if let Some(handle) = handle.filter(|_| !l.survey.indexes_ray_queries).map(|handle| handle as u32) {
        let known = l.ray_queries.get(&handle).copied();
        let variable = known.unwrap_or_else(|| l.local_variable(b"rayQuery", ty, space::PRIVATE));
        l.ray_queries.insert(handle, variable);
        return Ok(variable);
    }
    if handle.is_none() && l.stage.kind == ShaderKind::Library || l.survey.ray_queries.is_empty() {
        return Err(site.refuse("ray query from another function, or chosen at run time in an exported one"));
    }
    let array = l.out.array_type(ty, l.survey.ray_queries.len() as u64);
    let all = l.shared_variable("rayQueries", StorageClass::Private, array);
    let indices = [l.out.u32(0), l.out.binary_with(op::LShr, site[1], FLAG_BITS.into())];
    Ok(l.out.gep(array, all, &indices))
}

pub fn start(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let (query, scene) = (query(l, site)?, l.bind_only(site, 2, Takes::Scene)?);
    let declared = l.low_bits(site[1], FLAG_BITS, false);
    let head = [query, l.open(scene), l.out.binary(op::Or, site[3], declared), site[4]];
    let arguments = [head, rays::ray(l, site, 5)].concat();
    Ok(l.out.native(spv::RayQueryInitializeKHR, Id::NONE, &arguments))
}

pub fn generate(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let query = query(l, site)?;
    Ok(l.out.native(spv::RayQueryGenerateIntersectionKHR, Id::NONE, &[query, site[2]]))
}

pub fn is_not_opaque(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let is_opaque = ask(l, site, spv::RayQueryGetIntersectionCandidateAABBOpaqueKHR, None)?;
    Ok(l.out.not(is_opaque))
}

pub fn ask(l: &mut Lifter<'_>, site: &Site<'_>, operation: Op, is_committed: Option<bool>) -> Result<Id> {
    let mut arguments = vec![query(l, site)?];
    arguments.extend(is_committed.map(|is_committed| l.out.u32(is_committed.into())));
    Ok(rays::ask(l, site, operation, &arguments))
}
