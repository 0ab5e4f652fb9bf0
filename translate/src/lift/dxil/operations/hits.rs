//! Hit objects. They are values in DXIL and variables in SPIR-V, so each operation that makes one gets a variable.

use spvdx_model::spirv::{StorageClass, op};
use spvdx_model::{Id, Op};

use super::stage::held_type;
use super::{Lifter, Site, rays};
use crate::Result;
use crate::hub::space;

fn new_object(l: &mut Lifter<'_>) -> Id {
    let ty = l.out.native_type(op::TypeHitObjectEXT, &[]);
    l.local_variable(b"hit", ty, space::PRIVATE)
}

pub fn trace(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let arguments = [vec![new_object(l)], rays::trace_arguments(l, site)?].concat();
    rays::lend(l, site, op::HitObjectTraceRayEXT, &arguments, StorageClass::RayPayloadKHR)?;
    Ok(arguments[0])
}

pub fn make_miss(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let arguments = [&[new_object(l)], site.span(1, 2), &rays::ray(l, site, 3)].concat();
    l.out.native(op::HitObjectRecordMissEXT, Id::NONE, &arguments);
    Ok(arguments[0])
}

pub fn make_empty(l: &mut Lifter<'_>, _: &Site<'_>) -> Result<Id> {
    let object = new_object(l);
    l.out.native(op::HitObjectRecordEmptyEXT, Id::NONE, &[object]);
    Ok(object)
}

/// SPIR-V changes the object itself, so nothing else may use the old one.
pub fn set_index(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    if l.survey.hit_uses.get(&site.argument(1).result()) != Some(&1) {
        return Err(site.refuse("hit object that is used both changed and unchanged"));
    }
    l.out.native(op::HitObjectSetShaderBindingTableRecordIndexEXT, Id::NONE, site.span(1, 2));
    Ok(site[1])
}

pub fn invoke(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    rays::lend(l, site, op::HitObjectExecuteShaderEXT, &[site[1]], StorageClass::RayPayloadKHR)
}

pub fn attributes(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let ty = held_type(l, site, Some(2))?;
    let variable = l.shared_variable("attributes", StorageClass::HitObjectAttributeEXT, ty);
    l.out.native(op::HitObjectGetAttributesEXT, Id::NONE, &[site[1], variable]);
    rays::copy(l, ty, variable, site[2]);
    Ok(Id::NONE)
}

pub fn reorder(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let has_hint = !site.argument(3).is_zero();
    Ok(l.out.native(op::ReorderThreadWithHitObjectEXT, Id::NONE, site.span(1, if has_hint { 3 } else { 1 })))
}

pub fn ask(l: &mut Lifter<'_>, site: &Site<'_>, operation: Op) -> Result<Id> {
    Ok(rays::ask(l, site, operation, &[site[1]]))
}
