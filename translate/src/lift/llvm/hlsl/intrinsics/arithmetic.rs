//! Arithmetic on numbers and bits.

use spvdx_model::Id;
use spvdx_model::llvm::{float_predicate, int_predicate, op};
use spvdx_model::spirv::ext::Glsl;
use spvdx_model::spirv::{Class, op as spv};

use super::Site;
use crate::Result;
use crate::hub::{Emitter, Operation};
use crate::lift::direct3d;
use crate::lift::llvm::hlsl::accesses::resized;
use crate::llvm_ir::intrinsics::{INTRINSICS, Implied};
use crate::operations::OPERATIONS;

pub fn instruction(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let is_named = |name: &str, prefix| name.strip_prefix(prefix) == Some(site.name);
    let shared = OPERATIONS.iter().find(|row| row.intrinsics.iter().any(|name| is_named(name, "*.")));
    let own = || INTRINSICS.iter().find(|row| is_named(row.name, "spv.")).map(|row| (row.operation, row.implied));
    let (operation, implied) = shared.map(|row| (row.hub, &[][..])).or_else(own).ok_or_else(|| site.mismatch())?;
    if operation.class() == Some(Class::Derivative) {
        // Vulkan has derivatives only of 32 bits.
        let (ty, float) = (out.type_of(site[0]), out.float_type(32));
        let wide = out.shaped_like(ty, float);
        let value = resized(out, site[0], wide, false);
        let derivative = out.native(operation, wide, &[value]);
        return Ok(resized(out, derivative, ty, false));
    }
    let implied = implied.iter().map(|implied| match *implied {
        Implied::Constant(word) => out.u32(word),
        Implied::Literal(word) => out.literal(word),
    });
    let arguments: Vec<_> = implied.chain(site.arguments.iter().copied()).collect();
    Ok(out.native(operation, site.ty, &arguments))
}

/// Does something for each lane of the first argument, given that lane's number.
pub fn each_lane(out: &mut Emitter, site: &Site<'_>, mut expand: impl FnMut(&mut Emitter, Id, u32) -> Id) -> Id {
    let lanes: Vec<_> = (0..).zip(out.lanes(site[0])).map(|(index, lane)| expand(out, lane, index)).collect();
    let scalar = out.type_of(lanes[0]);
    let ty = out.shaped_like(out.type_of(site[0]), scalar);
    if ty == scalar { lanes[0] } else { out.compose(ty, &lanes) }
}

/// `i32` in each lane of a value.
fn words_like(out: &mut Emitter, value: Id) -> Id {
    let int = out.int_type(32);
    out.shaped_like(out.type_of(value), int)
}

pub fn refract(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let ratio = resized(out, site[2], out.type_view(site[0]).scalar().result(), false);
    Ok(out.glsl(Glsl::Refract, &[site[0], site[1], ratio]))
}

/// Before LLVM 20 one name served floats and signed integers.
pub fn clamp(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let number = if out.type_view(site[0]).scalar().is_float() { Glsl::NClamp } else { Glsl::SClamp };
    Ok(out.glsl(number, &site.arguments))
}

pub fn reciprocal(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let one = out.float(out.type_of(site[0]), 1.0);
    Ok(out.binary(op::FDiv, one, site[0]))
}

pub fn saturate(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let [zero, one] = [0.0, 1.0].map(|bound| out.float(out.type_of(site[0]), bound));
    Ok(out.glsl(Glsl::NClamp, &[site[0], zero, one]))
}

/// Compares with zero, by the first predicate for floats and by the second for integers.
fn against_zero(out: &mut Emitter, value: Id, predicates: [u32; 2]) -> Id {
    let (zero, is_int) = (out.splat_bits(out.type_of(value), 0), out.type_view(value).scalar().is_int());
    out.compare(predicates[usize::from(is_int)], value, zero)
}

pub fn sign(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let ty = words_like(out, site[0]);
    let sides = [[float_predicate::OGT, int_predicate::SGT], [float_predicate::OLT, int_predicate::SLT]];
    let [above, below] = sides.map(|predicates| {
        let holds = against_zero(out, site[0], predicates);
        out.resize(holds, ty, false)
    });
    Ok(out.binary(op::Sub, above, below))
}

pub fn vote(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let is_bool = out.type_view(site[0]).scalar().int_bits() == Some(1);
    let holds = if is_bool { site[0] } else { against_zero(out, site[0], [float_predicate::UNE, int_predicate::NE]) };
    if out.type_view(holds).lanes() <= Some(1) {
        return Ok(out.extract(holds, 0));
    }
    let ty = out.bool_type();
    Ok(out.native(if site.name == "all" { spv::All } else { spv::Any }, ty, &[holds]))
}

/// By the bits, which a driver cannot assume away.
pub fn classify(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let width = out.type_view(site[0]).scalar().bits().unwrap_or(32);
    let all_set = match width {
        16 => half::f16::INFINITY.to_bits().into(),
        32 => f32::INFINITY.to_bits().into(),
        _ => f64::INFINITY.to_bits(),
    };
    let int = out.int_type(width);
    let ty = out.shaped_like(out.type_of(site[0]), int);
    let bits = out.cast(op::BitCast, site[0], ty);
    let exponent = out.binary_with(op::And, bits, all_set);
    let [is_finite, is_large] = [all_set, 0].map(|extreme| {
        let extreme = out.splat_bits(ty, extreme);
        out.compare(int_predicate::NE, exponent, extreme)
    });
    Ok(if site.name == "isfinite" { is_finite } else { out.binary(op::And, is_finite, is_large) })
}

pub fn multiply_add(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let product = out.binary(op::Mul, site[0], site[1]);
    Ok(out.binary(op::Add, product, site[2]))
}

/// `parts` are one vector or its components, then the other.
fn dot_of(out: &mut Emitter, parts: &[Id]) -> Id {
    let (left, right) = parts.split_at(parts.len() / 2);
    let [left, right] = [left, right].map(|lanes| out.vector(lanes));
    let (ty, scalar) = (out.type_view(left), out.type_view(left).scalar().result());
    let (multiply, add) = match ty.scalar().is_float() {
        true if ty.lanes() > Some(1) => return out.native(spv::Dot, scalar, &[left, right]),
        true => (op::FMul, op::FAdd),
        false => (op::Mul, op::Add),
    };
    let products = out.binary(multiply, left, right);
    out.lanes(products).into_iter().reduce(|sum, lane| out.binary(add, sum, lane)).unwrap_or(products)
}

pub fn dot(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    Ok(dot_of(out, &site.arguments))
}

pub fn dot_add(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let components = [1, 2, 3, 4].map(|index| resized(out, site[index], out.type_of(site[0]), false));
    let product = dot_of(out, &components);
    Ok(out.binary(op::FAdd, site[0], product))
}

pub fn dot_add_packed(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let operation = if site.name == "dot4add.i8packed" { spv::SDot } else { spv::UDot };
    Ok(direct3d::dot_add_packed(out, operation, [site[0], site[1], site[2]]))
}

/// DXIL counts the highest bit from the top, and clang's headers make up for that.
pub fn first_bit(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let number = match site.name {
        "firstbitlow" => Glsl::FindILsb,
        "firstbituhigh" => Glsl::FindUMsb,
        _ => Glsl::FindSMsb,
    };
    let (position, ty) = (out.glsl(number, &[site[0]]), words_like(out, site[0]));
    let (position, width) = (out.resize(position, ty, true), out.type_view(site[0]).scalar().bits().unwrap_or(32));
    Ok(if site.is_dxil && number != Glsl::FindILsb { direct3d::from_top(out, position, width) } else { position })
}

pub fn make_double(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    Ok(each_lane(out, site, |out, low, lane| {
        let (high, double) = (out.extract(site[1], lane), out.float_type(64));
        let both = out.vector(&[low, high]);
        out.cast(op::BitCast, both, double)
    }))
}

pub fn split_double(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let (int, words) = (out.int_type(32), words_like(out, site[0]));
    let (pair, ty) = (out.vector_type(int, 2), out.struct_type(&[words; 2], false));
    let halves = [0, 1].map(|half| {
        each_lane(out, site, |out, lane, _| {
            let both = out.cast(op::BitCast, lane, pair);
            out.extract(both, half)
        })
    });
    Ok(out.compose(ty, &halves))
}

pub fn from_half_bits(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let int = out.int_type(32);
    Ok(each_lane(out, site, |out, lane, _| {
        let bits = out.resize(lane, int, false);
        direct3d::from_half_bits(out, bits)
    }))
}

pub fn to_half_bits(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    Ok(each_lane(out, site, |out, lane, _| direct3d::to_half_bits(out, lane)))
}

pub fn unpack_halves(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let float = out.float_type(32);
    let pair = out.vector_type(float, 2);
    Ok(out.native(Operation::glsl(Glsl::UnpackHalf2x16), pair, &[site[0]]))
}

pub fn pack_halves(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let int = (out.type_view(site[0]).lanes() == Some(2)).then(|| out.int_type(32)).ok_or_else(|| site.mismatch())?;
    Ok(out.native(Operation::glsl(Glsl::PackHalf2x16), int, &[site[0]]))
}

pub fn pack_bytes(out: &mut Emitter, site: &Site<'_>) -> Result<Id> {
    let ty =
        (out.type_view(site[0]).lanes() == Some(4)).then(|| words_like(out, site[0])).ok_or_else(|| site.mismatch())?;
    let mut values = out.resize(site[0], ty, true);
    if site.name.contains("clamp") {
        let bounds = if site.name.ends_with("u8") { [0, u8::MAX.into()] } else { [i8::MIN, i8::MAX].map(i64::from) };
        let [least, most] = bounds.map(|bound| out.splat_bits(ty, bound as u64));
        values = out.glsl(Glsl::SClamp, &[values, least, most]);
    }
    let (bytes, zero) = (out.binary_with(op::And, values, u8::MAX.into()), out.u32(0));
    Ok((0..).zip(out.lanes(bytes)).fold(zero, |packed, (index, byte)| {
        let placed = out.binary_with(op::Shl, byte, 8 * index);
        out.binary(op::Or, packed, placed)
    }))
}
