//! Constant, raw and structured buffers, counters, and atomics on any resource.

use spvdx_model::Id;
use spvdx_model::dxil::{Opcode as D, ROW_BYTES, ResourceKind as Kind};
use spvdx_model::llvm::{Value, op, rmw, scope};

use super::{Lifter, Site, textures};
use crate::Result;
use crate::hub::{Address, Layout, ResourceKind, Scalar};
use crate::lift::direct3d;
use crate::lift::dxil::handles::Bound;

/// The first of the arguments that a store writes.
const VALUES: usize = 4;
/// By `AtomicOp`.
const ATOMICS: [u32; 9] =
    [rmw::ADD, rmw::AND, rmw::OR, rmw::XOR, rmw::MIN, rmw::MAX, rmw::UMIN, rmw::UMAX, rmw::EXCHANGE];

/// Where the coordinates that start at an argument point in a buffer.
fn address(l: &mut Lifter<'_>, site: &Site<'_>, buffer: Bound, first: usize) -> Id {
    let (start, index) = (l.open(buffer), l.or_zero(site, first));
    match buffer.kind() {
        Kind::RawBuffer => l.out.offset_by(start, index, 1),
        Kind::StructuredBuffer => {
            let (element, offset) =
                (l.out.offset_by(start, index, buffer.properties.bytes().into()), l.or_zero(site, first + 1));
            l.out.offset_by(element, offset, 1)
        }
        _ => l.out.offset_by(start, index, ROW_BYTES.into()),
    }
}

/// The address of one of the scalars that follow each other from `start`.
fn component(l: &mut Lifter<'_>, start: Id, scalar: Id, index: usize) -> Id {
    let bytes = l.out.description.data_layout.size(l.out.ty(scalar)) as u32;
    l.out.offset_by_bytes(start, bytes * index as u32)
}

fn load_component(l: &mut Lifter<'_>, start: Id, scalar: Id, index: usize) -> Id {
    let pointer = component(l, start, scalar, index);
    l.out.load(scalar, pointer)
}

pub fn load_constant(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let buffer = l.bind(site, 1)?;
    let start = l.open(buffer);
    let pointer = l.out.offset_by(start, site[2], 1);
    Ok(l.out.load(site.ty, pointer))
}

pub fn load_row(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let buffer = l.bind(site, 1)?;
    let row = address(l, site, buffer, 2);
    l.give(site, |l, index| Ok(load_component(l, row, site.ty, index)))
}

pub fn load(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let buffer = l.bind(site, 1)?;
    if buffer.kind().is_typed() {
        return textures::read(l, site, buffer, site[2], None);
    }
    let (start, scalar) = (address(l, site, buffer, 2), l.out.ty(site.ty).scalar().result());
    let status = Value(*site.call).ty().members().len() - 1;
    l.give(site, |l, member| match site.result().lanes() {
        _ if member == status => Err(site.refuse("residency of a raw or structured buffer")),
        Some(count) => {
            let lanes: Vec<_> = (0..count as usize).map(|lane| load_component(l, start, scalar, lane)).collect();
            Ok(l.out.vector(&lanes))
        }
        None => Ok(load_component(l, start, scalar, member)),
    })
}

/// Whether a minimum-precision integer that goes there fills its 32 bits with its sign. Only the member's type says.
fn is_signed_at(l: &mut Lifter<'_>, site: &Site<'_>, buffer: Bound, pointer: Id) -> bool {
    let (ty, resource) = (site.argument(VALUES).ty(), &l.out.description.resources[&buffer.global]);
    let (true, ResourceKind::Buffer(layout)) = (l.is_relaxed(ty) && ty.scalar().is_int(), &resource.kind) else {
        return true;
    };
    if !l.resources.with_members.contains(&buffer.global) {
        let name = resource.hlsl_type.as_ref().map_or("", |it| &it.type_name);
        let is_unsigned = name.contains("<min16uint");
        if !(is_unsigned || name.contains("<min16int") || name.contains("<min12int")) {
            l.out.description.warn(
                "without reflection of its member, a minimum-precision integer is stored in a buffer as a signed one"
                    .to_owned(),
            );
        }
        return !is_unsigned;
    }
    let address = Address::of(l.out.value(pointer), l.out.description.data_layout).expanded(l.out.module());
    let stride = i64::from(buffer.properties.bytes().max(1));
    let by_constant =
        !matches!(layout.scalar_at(address.constant.rem_euclid(stride) as u32), Some((Scalar::Unsigned(_), _)));
    if address.terms.iter().all(|term| term.stride % stride == 0) {
        return by_constant;
    }
    // The constant may hold a part of the subscript, as in `items[i - 1]`, and then lies in another member.
    let mut signs = [false; 2];
    if let Layout::Struct { members, .. } = &**layout {
        members
            .iter()
            .for_each(|all| note_subscripted_signs(all.layout.without_arrays(), all.is_relaxed, false, &mut signs));
    }
    match signs {
        [true, true] => {
            l.out.description.warn(
                "a struct has arrays of both min16int and min16uint, and the DXIL does not say which one a store with a \
                 run-time index reaches; its upper 16 bits may follow the other's sign",
            );
            by_constant
        }
        [false, false] => by_constant,
        [_, is_signed] => is_signed,
    }
}

/// Notes whether an index can reach an unsigned integer of minimum precision, and a signed one.
fn note_subscripted_signs(layout: &Layout, is_relaxed: bool, is_subscripted: bool, signs: &mut [bool; 2]) {
    match layout {
        Layout::Array { element, .. } => note_subscripted_signs(element, is_relaxed, true, signs),
        Layout::Struct { members, .. } => {
            members.iter().for_each(|it| note_subscripted_signs(&it.layout, it.is_relaxed, is_subscripted, signs));
        }
        _ if !is_relaxed || !is_subscripted && matches!(layout, Layout::Scalar(_)) => {}
        _ => match layout.scalar() {
            Some(Scalar::Unsigned(_)) => signs[0] = true,
            Some(Scalar::Signed(_)) => signs[1] = true,
            _ => {}
        },
    }
}

pub fn store(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let buffer = l.bind(site, 1)?;
    if buffer.kind().is_typed() {
        return textures::write(l, site, buffer, site[2], VALUES, None);
    }
    let start = address(l, site, buffer, 2);
    let is_signed = is_signed_at(l, site, buffer, start);
    let values: Vec<_> = if site.opcode == D::RawBufferVectorStore {
        let vector = l.argument(site, VALUES, is_signed);
        l.out.lanes(vector).into_iter().enumerate().collect()
    } else {
        let mask = site.constant(VALUES + 4)?;
        (0..4)
            .filter(|index| mask >> index & 1 != 0)
            .map(|index| (index, l.argument(site, VALUES + index, is_signed)))
            .collect()
    };
    for (index, value) in values {
        let pointer = component(l, start, l.out.type_of(value), index);
        l.out.store(pointer, value);
    }
    Ok(Id::NONE)
}

/// An increment gives the old count, and a decrement the new one.
pub fn update_counter(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let (buffer, step) = (l.bind(site, 1)?, i32::from(site.constant(2)? as i8));
    let global = l.counter_of(buffer.global);
    let counter = l.open(Bound { global, ..buffer });
    Ok(direct3d::update_counter(&mut l.out, counter, step))
}

/// What an atomic operation points to, and the type that is there.
fn target(l: &mut Lifter<'_>, site: &Site<'_>, first: usize) -> Result<(Id, Id)> {
    let resource = l.bind(site, 1)?;
    if resource.kind().is_typed() {
        return textures::texel_pointer(l, site, resource, first);
    }
    Ok((address(l, site, resource, first), site.ty))
}

pub fn atomic(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let (operation, (pointer, ty)) = (site.choose(2, &ATOMICS)?, target(l, site, 3)?);
    if ty != site.ty && operation != rmw::EXCHANGE {
        return Err(site.refuse("integer atomic on a floating-point image"));
    }
    let value = l.out.cast(op::BitCast, site[6], ty);
    let old = l.out.atomic(operation, pointer, value, scope::DEVICE);
    Ok(l.out.cast(op::BitCast, old, site.ty))
}

pub fn compare_exchange(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let (pointer, ty) = target(l, site, 2)?;
    if ty != site.ty {
        return Err(site.refuse("integer atomic on a floating-point image"));
    }
    let outcome = l.out.compare_exchange(pointer, site[5], site[6], scope::DEVICE);
    Ok(l.out.extract(outcome, 0))
}
