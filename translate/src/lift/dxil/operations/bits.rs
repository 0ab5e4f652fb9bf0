//! Operations on bits and bytes.

use spvdx_model::Id;
use spvdx_model::dxil::{Opcode as D, PackMode, UnpackMode};
use spvdx_model::llvm::{int_predicate, op};
use spvdx_model::spirv::{self, ext::Glsl};

use super::{Lifter, Site};
use crate::Result;
use crate::hub::Operation;
use crate::lift::direct3d::from_top;

/// The bits of the first argument's scalars in DXIL.
fn width(site: &Site<'_>) -> u64 {
    site.argument(1).ty().scalar().bits().unwrap_or(32).into()
}

pub fn reverse(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let reversed = l.out.native(spirv::op::BitReverse, site.ty, &[site[1]]);
    Ok(if l.is_widened(site.result()) { l.out.binary_with(op::LShr, reversed, 32 - width(site)) } else { reversed })
}

/// An instruction that gives a number of bits, or -1, in its argument's type.
fn measure(l: &mut Lifter<'_>, site: &Site<'_>, operation: Operation, is_signed: bool) -> Id {
    let value = l.argument(site, 1, is_signed);
    let bits = l.out.native(operation, l.out.type_of(value), &[value]);
    l.out.resize(bits, site.ty, true)
}

pub fn count(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    Ok(measure(l, site, spirv::op::BitCount.into(), false))
}

pub fn lowest(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    Ok(measure(l, site, Operation::glsl(Glsl::FindILsb), false))
}

pub fn highest(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let is_signed = site.opcode == D::FirstbitSHi;
    let operation = Operation::glsl(if is_signed { Glsl::FindSMsb } else { Glsl::FindUMsb });
    let position = measure(l, site, operation, is_signed);
    Ok(from_top(&mut l.out, position, width(site) as u32))
}

/// The offset and the count of a field, which Direct3D cuts short at the top of the word.
fn field(l: &mut Lifter<'_>, site: &Site<'_>) -> [Id; 2] {
    let ([count, offset], all) = ([1, 2].map(|index| l.low_bits(site[index], 5, false)), l.out.u32(32));
    let room = l.out.binary(op::Sub, all, offset);
    [offset, l.out.glsl(Glsl::UMin, &[count, room])]
}

pub fn extract_field(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let operation = if site.opcode == D::Ibfe { spirv::op::BitFieldSExtract } else { spirv::op::BitFieldUExtract };
    let [offset, count] = field(l, site);
    Ok(l.out.native(operation, site.ty, &[site[3], offset, count]))
}

pub fn insert_field(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let [offset, count] = field(l, site);
    Ok(l.out.native(spirv::op::BitFieldInsert, site.ty, &[site[4], site[3], offset, count]))
}

fn byte(l: &mut Lifter<'_>, word: Id, index: usize, is_signed: bool) -> Id {
    let shifted = if index == 0 { word } else { l.out.binary_with(op::LShr, word, 8 * index as u64) };
    l.low_bits(shifted, 8, is_signed)
}

pub fn masked_differences(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    Ok((0..4).fold(site[3], |sum, index| {
        let [reference, source] = [1, 2].map(|argument| byte(l, site[argument], index, false));
        let difference = l.out.binary(op::Sub, reference, source);
        let (distance, is_masked) =
            (l.out.glsl(Glsl::SAbs, &[difference]), l.compare_with(int_predicate::EQ, reference, 0));
        let term = l.out.select(is_masked, reference, distance);
        l.out.binary(op::Add, sum, term)
    }))
}

pub fn pack(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let bounds = match PackMode(site.constant(1)?) {
        PackMode::UnsignedClamp => Some([0, u8::MAX.into()]),
        PackMode::SignedClamp => Some([i8::MIN, i8::MAX].map(i32::from)),
        _ => None,
    };
    let bounds = bounds.map(|bounds| bounds.map(|bound| l.out.u32(bound as u32)));
    let zero = l.out.u32(0);
    Ok((0..4).fold(zero, |packed, index| {
        let value = l.argument(site, 2 + index, true);
        let value = l.out.resize(value, site.ty, true);
        let value = bounds.map_or(value, |[least, most]| l.out.glsl(Glsl::SClamp, &[value, least, most]));
        let value = l.low_bits(value, 8, false);
        let placed = l.out.binary_with(op::Shl, value, 8 * index as u64);
        l.sum(packed, placed)
    }))
}

pub fn unpack(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let is_signed = UnpackMode(site.constant(1)?) == UnpackMode::Signed;
    l.give(site, |l, index| {
        let value = byte(l, site[2], index, is_signed);
        Ok(l.out.resize(value, site.ty, is_signed))
    })
}

pub fn make_double(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let both = l.out.vector(site.span(1, 2));
    Ok(l.out.cast(op::BitCast, both, site.ty))
}

pub fn split_double(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    let pair = l.out.vector_type(site.ty, 2);
    let halves = l.out.cast(op::BitCast, site[1], pair);
    l.give_lanes(site, halves)
}

pub fn reinterpret(l: &mut Lifter<'_>, site: &Site<'_>) -> Result<Id> {
    if l.is_relaxed(site.result()) {
        return Err(site.refuse("minimum precision"));
    }
    Ok(l.out.cast(op::BitCast, site[1], site.ty))
}
