//! The operations of the ray tracing stages.

use spvdx_model::spirv::{StorageClass, op};
use spvdx_model::{Id, Op};

use super::stage::{held_type, outgoing};
use super::{Lifter, Site};
use crate::Result;

/// A ray's origin, nearest distance, direction and furthest distance, from the eight arguments that start at `first`.
pub fn ray(l: &mut Lifter<'_>, site: &Site<'_>, first: usize) -> [Id; 4] {
    [l.out.vector(site.span(first, 3)), site[first + 3], l.out.vector(site.span(first + 4, 3)), site[first + 7]]
}

fn copy(l: &mut Lifter<'_>, ty: Id, from: Id, to: Id) {
    let value = l.out.load(ty, from);
    l.out.store(to, value);
}

/// Emits an instruction whose last argument is a variable that holds, meanwhile, what the call's last points to.
fn lend(l: &mut Lifter<'_>, site: &Site<'_>, operation: Op, arguments: &[Id], class: StorageClass) -> Result<Id> {
    let last = site.arguments.len() - 1;
    let ty = held_type(l, site, Some(last))?;
    let variable = l.shared_variable("payload", class, ty);
    copy(l, ty, site[last], variable);
    l.out.native(operation, Id::NONE, &[arguments, &[variable]].concat());
    copy(l, ty, variable, site[last]);
    Ok(Id::NONE)
}

pub fn trace(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let scene = l.bind(site, 1)?;
    let arguments = [&[l.open(scene)], site.span(2, 5), &ray(l, site, 7)].concat();
    lend(l, site, op::TraceRayKHR, &arguments, StorageClass::RayPayloadKHR)
}

pub fn call(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    lend(l, site, op::ExecuteCallableKHR, &[site[1]], StorageClass::CallableDataKHR)
}

pub fn report(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let ty = held_type(l, site, Some(3))?;
    let attributes = outgoing(l, site, "attributes", StorageClass::HitAttributeKHR, ty)?;
    copy(l, ty, site[3], attributes);
    Ok(l.out.native(op::ReportIntersectionKHR, site.ty, site.span(1, 2)))
}

pub fn stop(l: &mut Lifter<'_>, operation: Op) -> Result<Id> {
    l.out.native(operation, Id::NONE, &[]);
    l.end_invocation();
    Ok(Id::NONE)
}
