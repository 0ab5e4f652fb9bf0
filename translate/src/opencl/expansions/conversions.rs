//! `convert_uchar4_sat_rte` and its like.

use spvdx_model::llvm::{Value, op as ir};
use spvdx_model::spirv::{Decoration, op};
use spvdx_model::{Id, InstRef, Op};

use crate::hub::Emitter;
use crate::hub::Operation::{self, Core};
use crate::opencl::read::Request;
use crate::opencl::table::ROUNDINGS;
use crate::opencl::types;
use crate::opencl::write::{Effect, Writer};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Number {
    Float,
    Signed,
    Unsigned,
}

use Number::{Float, Signed, Unsigned};

/// Each with what it converts from and to, and LLVM's instruction where one of them is no integer.
const CONVERSIONS: [(Op, Number, Number, Op); 9] = [
    (op::ConvertFToU, Float, Unsigned, ir::FPToUI),
    (op::ConvertFToS, Float, Signed, ir::FPToSI),
    (op::ConvertUToF, Unsigned, Float, ir::UIToFP),
    (op::ConvertSToF, Signed, Float, ir::SIToFP),
    (op::FConvert, Float, Float, ir::FPTrunc),
    (op::UConvert, Unsigned, Unsigned, op::Nop),
    (op::SConvert, Signed, Signed, op::Nop),
    (op::SatConvertSToU, Signed, Unsigned, op::Nop),
    (op::SatConvertUToS, Unsigned, Signed, op::Nop),
];

pub const OPERATIONS: [Operation; CONVERSIONS.len()] = {
    let (mut operations, mut index) = ([Core(op::Nop); CONVERSIONS.len()], 0);
    while index < operations.len() {
        operations[index] = Core(CONVERSIONS[index].0);
        index += 1;
    }
    operations
};

fn always_saturates(opcode: Op) -> bool {
    matches!(opcode, op::SatConvertSToU | op::SatConvertUToS)
}

pub fn read(out: &mut Emitter, request: Request<'_>) -> Option<Id> {
    let (value, source, target) = (request.id(0), request.ty(0), request.result());
    let mut parts = request.name.split('_').skip(1).peekable();
    let type_name = parts.next()?;
    let saturates = parts.next_if_eq(&"sat").is_some();
    let rounding = ROUNDINGS.iter().find(|row| parts.next_if_eq(&row.0).is_some()).map(|row| row.1);
    let is_signed = !type_name.starts_with('u');
    let is_named = types::number_name(target, is_signed).as_deref() == Some(type_name) && parts.next().is_none();
    if !is_named || request.count() != 1 || !types::is_number(source) || source.lanes() != target.lanes() {
        return None;
    }
    let number = |is_float, is_signed| {
        if is_float {
            Float
        } else if is_signed {
            Signed
        } else {
            Unsigned
        }
    };
    let from = number(source.scalar().is_float(), !request.is_unsigned(0));
    let to = number(target.scalar().is_float(), is_signed);
    let &(opcode, .., cast) = CONVERSIONS.iter().find(|row| (row.1, row.2) == (from, to))?;
    let is_exact = from == to && source.scalar().bits() <= target.scalar().bits();
    let (saturates, has_float) = (saturates && to != Float && !is_exact, from == Float || to == Float);
    let rounding = rounding.filter(|_| has_float && !is_exact);
    if !saturates && rounding.is_none() {
        return Some(match cast {
            op::Nop => out.resize(value, target.result(), from == Signed),
            _ => out.cast(if is_exact { ir::FPExt } else { cast }, value, target.result()),
        });
    }
    let result = out.native(opcode, target.result(), &[value]);
    let decorations = out.description.decorations.entry(result).or_default();
    decorations.extend((saturates && !always_saturates(opcode)).then(|| (Decoration::SaturatedConversion, Vec::new())));
    decorations.extend(rounding.map(|mode| (Decoration::FPRoundingMode, vec![mode])));
    Some(result)
}

pub fn write(writer: &mut Writer, out: &mut Emitter, inst: InstRef<'_>) -> Option<Id> {
    let &(opcode, from, to, _) = CONVERSIONS.iter().find(|row| Operation::of(inst) == Some(Core(row.0)))?;
    let (value, mut name) = (Operation::argument(inst, 0), "convert_".to_owned());
    name += &types::number_name(Value(inst).ty(), to != Unsigned)?;
    let decorations = out.description.decorations.get(&inst.result()).map_or(&[][..], Vec::as_slice);
    let find = |wanted| decorations.iter().find(|(decoration, _)| *decoration == wanted);
    if always_saturates(opcode) || find(Decoration::SaturatedConversion).is_some() {
        name += Some("_sat").filter(|_| to != Float)?;
    }
    if let Some((_, mode)) = find(Decoration::FPRoundingMode) {
        name = format!("{name}_{}", ROUNDINGS.iter().find(|row| Some(&row.1) == mode.first())?.0);
    }
    let argument =
        (value.result(), types::parameter(value.ty(), from != Unsigned).filter(|_| types::is_number(value.ty()))?);
    writer.call(out, &name, &[argument], inst.type_id(), Effect::Pure)
}
