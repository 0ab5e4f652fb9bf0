//! The name and the type that an operation's function must have.

use std::io::Write;

use spvdx_model::dxil::Type as Slot;

use super::declarations::{OVERLOAD, OVERLOAD_VECTOR};
use crate::dxil::module::types::MATRIX_PREFIX;
use crate::dxil::prelude::*;

const OVERLOAD_SLOTS: [Slot; 4] = [Slot::T0, Slot::T1, Slot::T2, Slot::T3];

/// An operation with the overload types that a function's type gives it.
pub struct Instance<'m> {
    pub class: &'static str,
    allowed: &'static [Overloads],
    parameters: &'static [Parameter],
    result: Slot,
    overloads: [Option<Type<'m>>; OVERLOAD_SLOTS.len()],
    uses_min_precision: bool,
}

impl<'m> Instance<'m> {
    /// Without an operation, the one that a reserved opcode stands for.
    pub fn new(operation: Option<&'static Operation>, function: Type<'m>, uses_min_precision: bool) -> Self {
        let (class, allowed, parameters, result) = operation.map_or(("reserved", &[][..], &[][..], Slot::Void), |it| {
            (it.class, it.overloads, it.parameters, it.result)
        });
        let mut overloads = [None; OVERLOAD_SLOTS.len()];
        let arguments = parameters.iter().map(|it| it.type_).zip(function.parameters().skip(1));
        for (slot, ty) in function.return_type().map(|ty| (result, ty)).into_iter().chain(arguments) {
            let (index, overload) = match slot {
                Slot::ResRet | Slot::CBufRet | Slot::Four | Slot::Vector9 => (Some(0), ty.member(0)),
                Slot::GroupSharedT1 => (Some(1), ty.pointee()),
                _ => (OVERLOAD_SLOTS.iter().position(|&known| known == slot), Some(ty)),
            };
            if let Some(index) = index {
                overloads[index] = overloads[index].or(overload);
            }
        }
        Self { class, allowed, parameters, result, overloads, uses_min_precision }
    }

    /// The only scalar that an overload may be, if the operation's type does not mention it.
    fn implied(&self, index: usize) -> Option<&'static str> {
        let slot = OVERLOAD_SLOTS[index];
        let is_mentioned = self.result == slot || self.parameters.iter().any(|it| it.type_ == slot);
        let scalar = Overloads::SCALARS.iter().find(|(scalar, _)| *scalar == self.allowed[index]);
        scalar.filter(|_| !is_mentioned).map(|(_, suffix)| *suffix)
    }

    pub fn write_name(&self, name: &mut Vec<u8>) {
        name.extend(OPERATION_PREFIX.bytes().chain(self.class.bytes()));
        for index in 0..self.allowed.len() {
            name.push(b'.');
            match self.overloads[index] {
                Some(ty) => write_suffix(ty, name),
                None => name.extend(self.implied(index).unwrap_or_default().bytes()),
            }
        }
    }

    pub fn check_overloads(&self, cx: &Context<'_>, call: Call<'_>, opcode: Opcode) -> bool {
        self.allowed.iter().zip(self.overloads).enumerate().all(|(index, (&allowed, overload))| {
            let Some(ty) = overload else {
                let is_implied = self.implied(index).is_some();
                return ensure!(
                    cx,
                    is_implied,
                    OVERLOAD,
                    call,
                    "this call gives {opcode} none of its types: {allowed}"
                );
            };
            let is_legal = match scalar_of(ty.scalar()) {
                Some((scalar, _)) if ty.is_vector() => allowed.allows_vector_of(scalar),
                Some((scalar, _)) => allowed.allows(scalar),
                None if ty.pointee().is_some_and(Type::is_struct) => allowed.allows(Overloads::STRUCT),
                None => !ty.name().is_empty() && allowed.allows(Overloads::OBJECT),
            };
            let is_early = is_legal && ty.is_vector() && !cx.shader_model_at_least(9);
            ensure!(cx, !is_early, OVERLOAD_VECTOR, call, "{opcode} on {ty} needs Shader Model 6.9");
            ensure!(cx, is_legal, OVERLOAD, call, "{opcode} has no overload for {ty}, only for {allowed}")
        })
    }

    /// The first way in which a function's type differs from the operation's, to follow the operation's name.
    pub fn mismatch(&self, function: Type<'m>) -> Option<String> {
        let (expected, found) = (self.parameters.len() + 1, function.parameters().len());
        if found != expected || function.is_variadic() {
            let more = if function.is_variadic() { " or more" } else { "" };
            return Some(format!("has an argument count of {expected} with the opcode, not {found}{more}"));
        }
        let parameters = self.parameters.iter().map(|it| (it.name, it.type_));
        let slots = [("its result", self.result), ("its opcode", Slot::I32)].into_iter().chain(parameters);
        let mut pairs = slots.zip(function.return_type().into_iter().chain(function.parameters()));
        let ((what, slot), found) = pairs.find(|&((_, slot), ty)| !self.fits(slot, ty))?;
        Some(format!("has {} for {what}, not {found}", self.describe(slot)))
    }

    fn overload(&self, slot: Slot) -> Option<Type<'m>> {
        self.overloads[OVERLOAD_SLOTS.iter().position(|&known| known == slot)?]
    }

    fn fits(&self, slot: Slot, ty: Type<'m>) -> bool {
        let first = self.overloads[0];
        let has_shape = |scalar| self.fits(scalar, ty.scalar()) && ty.lanes() == first.and_then(Type::lanes);
        match slot {
            Slot::Void => ty.is_void(),
            Slot::T0 | Slot::T1 | Slot::T2 | Slot::T3 => self.overload(slot) == Some(ty),
            Slot::F32Pointer => ty.address_space() == Some(0) && ty.pointee().and_then(Type::float_bits) == Some(32),
            Slot::I32x2 => ty.lanes() == Some(2) && self.fits(Slot::I32, ty.scalar()),
            Slot::Element => first.map(Type::scalar) == Some(ty),
            Slot::BoolShaped => has_shape(Slot::I1),
            Slot::I32Shaped => has_shape(Slot::I32),
            Slot::Vector9 => ty.lanes() == Some(9),
            Slot::GroupSharedT1 => ty.address_space() == Some(AddressSpace::GroupShared.0),
            Slot::ResRet | Slot::CBufRet | Slot::Four => self.struct_name(slot) == ty.name(),
            _ => match slot.fixed_struct() {
                Some((name, _)) => ty.name() == name.as_bytes(),
                None => scalar_of(ty).is_some_and(|(_, suffix)| Some(suffix) == scalar_name(slot)),
            },
        }
    }

    /// The name of a struct that depends on the overload.
    fn struct_name(&self, slot: Slot) -> Vec<u8> {
        let mut name = match slot {
            Slot::ResRet => b"dx.types.ResRet.".to_vec(),
            Slot::CBufRet => b"dx.types.CBufRet.".to_vec(),
            _ => b"dx.types.four".to_vec(),
        };
        if let Some(overload) = self.overloads[0] {
            write_suffix(overload, &mut name);
            if slot == Slot::CBufRet && overload.bits() == Some(16) && !self.uses_min_precision {
                name.extend(b".8");
            }
        }
        name
    }

    fn describe(&self, slot: Slot) -> String {
        let fixed = match slot {
            Slot::Void => "void",
            Slot::F16 => "half",
            Slot::F32 => "float",
            Slot::F64 => "double",
            Slot::F32Pointer => "float*",
            Slot::I32x2 => "<2 x i32>",
            Slot::Element => "the vector's element",
            Slot::BoolShaped => "an i1 for each component",
            Slot::I32Shaped => "an i32 for each component",
            Slot::Vector9 => "a vector of 9",
            Slot::GroupSharedT1 => "a groupshared pointer",
            Slot::ResRet | Slot::CBufRet | Slot::Four => return format!("%{}", self.struct_name(slot).escape_ascii()),
            _ => scalar_name(slot).unwrap_or_default(),
        };
        let named = slot.fixed_struct().map(|(name, _)| format!("%{name}"));
        named.or(self.overload(slot).map(|ty| ty.to_string())).unwrap_or(fixed.into())
    }
}

fn scalar_name(slot: Slot) -> Option<&'static str> {
    const SCALARS: [Slot; 8] = [Slot::F16, Slot::F32, Slot::F64, Slot::I1, Slot::I8, Slot::I16, Slot::I32, Slot::I64];
    SCALARS.iter().position(|&scalar| scalar == slot).map(|index| Overloads::SCALARS[index].1)
}

/// A scalar type's member of [`Overloads::SCALARS`].
fn scalar_of(ty: Type<'_>) -> Option<(Overloads, &'static str)> {
    let (letter, bits) = (if ty.is_int() { 'i' } else { 'f' }, ty.bits()?);
    Overloads::SCALARS.into_iter().find(|(_, suffix)| suffix.strip_prefix(letter).map(str::parse) == Some(Ok(bits)))
}

fn write_suffix(ty: Type<'_>, name: &mut Vec<u8>) {
    if let Some(lanes) = ty.lanes() {
        _ = write!(name, "v{lanes}");
    }
    match (scalar_of(ty.scalar()), ty.name().strip_prefix(MATRIX_PREFIX)) {
        (Some((_, suffix)), _) => name.extend(suffix.bytes()),
        (_, Some(shape)) => name.extend(b"m".iter().chain(shape)),
        _ => name.extend(ty.pointee().unwrap_or(ty).name()),
    }
}
