//! The operations of the ray tracing stages.

use spvdx_model::spirv::{BuiltIn, StorageClass, op};
use spvdx_model::{Id, Op};

use super::stage::{held_type, outgoing};
use super::{Lifter, Site};
use crate::Result;
use crate::hub::Scalar;
use crate::lift::dxil::handles::Takes;

/// A ray's origin, nearest distance, direction and furthest distance, from the eight arguments that start at `first`.
pub fn ray(l: &mut Lifter<'_>, site: &Site<'_>, first: usize) -> [Id; 4] {
    [l.out.vector(site.span(first, 3)), site[first + 3], l.out.vector(site.span(first + 4, 3)), site[first + 7]]
}

pub fn copy(l: &mut Lifter<'_>, ty: Id, from: Id, to: Id) {
    let value = l.out.load(ty, from);
    l.out.store(to, value);
}

/// Emits an instruction whose last argument is a variable that holds, meanwhile, what the call's last points to.
pub fn lend(l: &mut Lifter<'_>, site: &Site<'_>, operation: Op, arguments: &[Id], class: StorageClass) -> Result<Id> {
    let last = site.arguments.len() - 1;
    let ty = held_type(l, site, Some(last))?;
    let variable = l.shared_variable("payload", class, ty);
    copy(l, ty, site[last], variable);
    l.out.native(operation, Id::NONE, &[arguments, &[variable]].concat());
    copy(l, ty, variable, site[last]);
    Ok(Id::NONE)
}

/// The arguments of `OpTraceRayKHR` before its payload.
pub fn trace_arguments(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Vec<Id>> {
    let scene = l.bind_only(site, 1, Takes::Scene)?;
    Ok([&[l.open(scene)], site.span(2, 5), &ray(l, site, 7)].concat())
}

pub fn trace(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let arguments = trace_arguments(l, site)?;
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

/// Several points or directions.
fn vectors_type(l: &mut Lifter<'_>, count: u64) -> Id {
    let vector = l.lanes_type(Scalar::Float(32), 3);
    l.out.array_type(vector, count)
}

/// A triangle's three corners as one vector.
fn flatten(l: &mut Lifter<'_>, corners: Id) -> Id {
    let corners = [0, 1, 2].map(|corner| l.out.extract(corners, corner));
    let lanes = corners.map(|corner| l.out.lanes(corner)).concat();
    l.out.vector(&lanes)
}

pub fn triangle(l: &mut Lifter<'_>, _: &Site<'_>) -> Result<Id> {
    let (global, ty) = (l.built_in(BuiltIn::HitTriangleVertexPositionsKHR), vectors_type(l, 3));
    let corners = l.out.load(ty, global);
    Ok(flatten(l, corners))
}

/// Asks a ray query or a hit object. The call's further arguments choose a component, or a row and a column of a
/// matrix, which Vulkan has transposed.
pub fn ask(l: &mut Lifter<'_>, site: &Site<'_>, operation: Op, arguments: &[Id]) -> Id {
    let (indices, is_triangle) = (&site.arguments[2..], site.result().is_vector());
    let ty = match indices {
        _ if is_triangle => vectors_type(l, 3),
        [] => site.ty,
        [_] if operation == op::RayQueryGetIntersectionBarycentricsKHR => l.out.vector_type(site.ty, 2),
        [_] => l.out.vector_type(site.ty, 3),
        _ => vectors_type(l, 4),
    };
    let whole = l.out.native(operation, ty, arguments);
    if is_triangle {
        flatten(l, whole)
    } else {
        indices.iter().rev().fold(whole, |whole, &index| l.part_at(whole, index))
    }
}

pub fn stop(l: &mut Lifter<'_>, operation: Op) -> Result<Id> {
    l.out.native(operation, Id::NONE, &[]);
    l.end_invocation();
    Ok(Id::NONE)
}
