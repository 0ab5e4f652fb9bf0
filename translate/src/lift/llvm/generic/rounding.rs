//! The intrinsics that name a rounding mode: `fptrunc.round`, and those that start with `experimental.constrained`.
//!
//! SPIR-V has no floating-point exceptions and no mode that changes, so all that counts is a mode other than the default.

use spvdx_model::llvm::{Metadata, Value, float_predicate, op};
use spvdx_model::spirv::{self, Decoration, FPRoundingMode as Mode};
use spvdx_model::{Id, Op};

use crate::Result;
use crate::hub::Emitter;
use crate::lift::llvm::Lifter;
use crate::lift::llvm::calls::{Callee, Site};

pub const PREFIX: &str = "experimental.constrained.";
const TRUNCATION: &str = "fptrunc.round";

const DEFAULTS: [&str; 2] = ["round.dynamic", "round.tonearest"];
const MODES: [(&str, Mode); 3] =
    [("round.towardzero", Mode::RTZ), ("round.upward", Mode::RTP), ("round.downward", Mode::RTN)];

const ARITHMETIC: [(&str, Op); 5] =
    [("fadd", op::FAdd), ("fsub", op::FSub), ("fmul", op::FMul), ("fdiv", op::FDiv), ("frem", op::FRem)];

/// Each with SPIR-V's instruction, which can have a mode.
const CONVERSIONS: [(&str, Op, Op); 7] = [
    (TRUNCATION, op::FPTrunc, spirv::op::FConvert),
    ("fptrunc", op::FPTrunc, spirv::op::FConvert),
    ("fpext", op::FPExt, spirv::op::FConvert),
    ("sitofp", op::SIToFP, spirv::op::ConvertSToF),
    ("uitofp", op::UIToFP, spirv::op::ConvertUToF),
    ("fptosi", op::FPToSI, spirv::op::ConvertFToS),
    ("fptoui", op::FPToUI, spirv::op::ConvertFToU),
];

pub fn recognise(name: &str) -> Option<Callee> {
    (name == TRUNCATION || name.starts_with(PREFIX)).then_some(Callee::Expand(1, expand))
}

/// SPIR-V's own instructions take no `i1`, and do not see the sign of an odd integer.
fn with_usual_width(out: &mut Emitter, value: Id, is_signed: bool) -> Id {
    let Some(bits @ ..u64::BITS) = out.type_view(value).scalar().int_bits() else { return value };
    let scalar = out.int_type(bits.next_power_of_two().max(u8::BITS));
    let usual = out.shaped_like(out.type_of(value), scalar);
    out.resize(value, usual, is_signed)
}

fn expand<'m>(l: &mut Lifter<'m>, site: &Site<'m>) -> Result<Id> {
    let name = site.name.strip_prefix(PREFIX).unwrap_or(site.name);
    let values: Vec<_> = site.arguments.iter().copied().take_while(|value| value.is_some()).collect();
    let text = Metadata(*site.call.argument(values.len())).text().unwrap_or_default();
    let conversion = CONVERSIONS.iter().find(|row| row.0 == name && values.len() == 1);
    let [from, to] = [site.call.argument(0).ty(), Value(*site.call).ty()].map(|ty| ty.scalar().bits());
    if conversion.is_some_and(|row| row.1 == op::FPTrunc && from <= to || row.1 == op::FPExt && from >= to) {
        return Err(site.wrong());
    }
    if text.starts_with("round.") && !DEFAULTS.contains(&text) {
        let known = conversion.zip(MODES.iter().find(|row| row.0 == text)).filter(|_| l.is_kernel());
        let (row, (_, mode)) = known.ok_or_else(|| l.unsupported(format!("rounding modes: {name} with {text}")))?;
        let source = with_usual_width(&mut l.out, values[0], row.1 == op::SIToFP);
        let converted = l.out.native(row.2, site.ty, &[source]);
        l.out.description.decorations.insert(converted, vec![(Decoration::FPRoundingMode, vec![mode.0])]);
        return Ok(converted);
    }
    match (conversion, ARITHMETIC.iter().find(|row| row.0 == name), super::recognise(name), &values[..]) {
        (Some(row), ..) => Ok(l.out.cast(row.1, values[0], site.ty)),
        (_, Some(row), _, &[left, right]) => Ok(l.out.binary(row.1, left, right)),
        (.., &[left, right]) if matches!(name, "fcmp" | "fcmps") => {
            let predicate = float_predicate::from_name(text).ok_or_else(|| site.wrong())?;
            Ok(l.out.compare(predicate, left, right))
        }
        (_, _, Some(Callee::Expand(least, plain)), _) if values.len() >= least && recognise(name).is_none() => {
            plain(l, &Site { name, arguments: values, ..*site })
        }
        _ => Err(l.unsupported(format!("unknown intrinsic: llvm.{}", site.name))),
    }
}
