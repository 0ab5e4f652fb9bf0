//! The declarations and the calls of LLVM's intrinsics, and the arguments that must be constants.

use spvdx_model::llvm::{Call, Metadata, Type, Value, Version, op};
use spvdx_model::{Id, printable};

use super::DXC_RULE;
use super::context::Context;
use super::intrinsic_types::Slot::{self, Constant};
use super::intrinsic_types::{LATER_SIGNATURES, SIGNATURES, fits, types_of};
use crate::{Check, error, require};

rules! {
    /// An intrinsic must be declared and called as LLVM defines it.
    ///
    /// Its name ends in the types for which it is overloaded, as in `llvm.ctpop.i32`. Some arguments, such as the size
    /// given to `llvm.lifetime.start`, must be constants. The intrinsics for debug information, lifetimes, memory,
    /// vectors and arithmetic are checked; those for garbage collection and particular targets are not. Current LLVM
    /// mends the names, and reads the older signatures too.
    INTRINSIC = "llvm-intrinsic" {
        section: "LLVM Language Reference, Intrinsic Functions",
        references: [DXC_RULE],
        example: "
            declare void @llvm.lifetime.start(i64, i8*)
            %size = add i64 2, 2
            call void @llvm.lifetime.start(i64 %size, i8* null)
        ",
    }
}

/// The argument of `memcpy`, `memmove` and `memset` that is an alignment.
const ALIGNMENT_ARGUMENT: usize = 3;

fn find(name: &[u8]) -> Option<(&'static str, &'static [Slot])> {
    let name = name.strip_prefix(b"llvm.")?;
    let mut rows = SIGNATURES.iter().flat_map(|&(bases, slots)| bases.iter().map(move |&base| (base, slots)));
    rows.find(|(base, slots)| match name.strip_prefix(base.as_bytes()) {
        Some([b'.', ..]) => slots.iter().any(|slot| slot.is_overloaded()),
        rest => rest == Some(&[]),
    })
}

/// How a type is spelled in a name, for numbers, vectors of them and pointers to those.
fn mangled(ty: Type<'_>) -> Option<String> {
    let pointer = ty.address_space().map(|space| format!("p{space}")).unwrap_or_default();
    let pointee = ty.pointee().unwrap_or(ty);
    let vector = pointee.lanes().map(|lanes| format!("v{lanes}")).unwrap_or_default();
    let (scalar, bits) = (pointee.scalar(), pointee.scalar().bits()?);
    let letters = if scalar.op() == op::TypePpcFp128 {
        "ppcf"
    } else if scalar.is_int() {
        "i"
    } else {
        "f"
    };
    Some(format!("{pointer}{vector}{letters}{bits}"))
}

/// The name without `llvm.` and the types that follow it, each of which has a digit.
fn base_name(name: &str) -> &str {
    let name = name.trim_start_matches("llvm.");
    let is_type =
        |part: &str| part.trim_start_matches(['p', 'i', 'f', 'v', 'b', 'c']).starts_with(|c: char| c.is_ascii_digit());
    name.match_indices('.').find(|&(dot, _)| is_type(&name[dot + 1..])).map_or(name, |(dot, _)| &name[..dot])
}

/// Current LLVM takes a signature that any version up to it had.
fn check_current_call(context: &Context<'_>, call: Call<'_>) -> Check {
    let (name, signature, version) = (call.callee().name_text(), call.function_type(), Version::of(context.module));
    let base = base_name(&name);
    let later = LATER_SIGNATURES.iter().filter(|row| row.0 <= version.0).map(|row| (row.1, row.2));
    let rows = later.chain(SIGNATURES.iter().copied()).filter(|row| row.0.contains(&base) && !base.starts_with("dbg."));
    let mut candidates = rows.map(|row| row.1).peekable();
    if candidates.peek().is_none() {
        return Ok(());
    }
    let Some(slots) = candidates.find(|slots| fits(slots, signature)) else {
        let is_reported = !context.is_first(call.callee().result(), Id::NONE);
        require!(
            is_reported,
            INTRINSIC,
            call.callee().0,
            "`llvm.{base}` cannot have the type {signature} in {version}"
        );
        return Ok(());
    };
    let is_variable = |(argument, slot): (Value<'_>, &Slot)| matches!(slot, Constant(_)) && argument.int().is_none();
    if let Some(index) = call.arguments().zip(&slots[1..]).position(is_variable) {
        return Err(error(&INTRINSIC, call, format!("argument {index} of `llvm.{base}` must be a constant")));
    }
    let problem = unmet_need(base, call);
    problem.map_or(Ok(()), |need| Err(error(&INTRINSIC, call, format!("`llvm.{base}` needs {need}"))))
}

/// What an intrinsic asks of its operands beyond the form of its signature.
fn unmet_need(base: &str, call: Call<'_>) -> Option<&'static str> {
    const FLOAT_CLASSES: u64 = 10;
    let (bits, second) = (Value(call.0).ty().scalar().bits().unwrap_or(0), call.argument(1).int().unwrap_or(0));
    match base {
        "bswap" if bits % 16 != 0 => Some("an even number of bytes"),
        "scmp" | "ucmp" if bits < 2 => Some("a result of two bits or more"),
        "is.fpclass" if second >> FLOAT_CLASSES != 0 => Some("a mask of its ten classes"),
        _ => None,
    }
}

pub(super) fn check_call(context: &Context<'_>, call: Call<'_>) -> Check {
    if context.is_current {
        return check_current_call(context, call);
    }
    let Some((base, slots)) = find(call.callee_name()) else { return Ok(()) };
    let inst = call.0;
    require!(inst.op() == op::Call || base == "donothing", INTRINSIC, inst, "`llvm.{base}` cannot be invoked");
    if context.is_first(call.callee().result(), Id::NONE) {
        check_declaration(call, base, slots)?;
    }
    for (index, (argument, slot)) in call.arguments().zip(&slots[1..]).enumerate() {
        let is_right = !matches!(slot, Constant(_)) || argument.int().is_some();
        require!(is_right, INTRINSIC, inst, "argument {index} of `llvm.{base}` must be a constant");
        let function = Metadata(argument.0)
            .value()
            .and_then(|value| context.functions.function_of(value).filter(|_| !value.is_constant()));
        let is_own = function.is_none_or(|function| function.insts.contains(&inst.handle()));
        require!(is_own, INTRINSIC, inst, "argument {index} of `llvm.{base}` is a value of another function");
    }
    let alignment = call.argument(ALIGNMENT_ARGUMENT).int().filter(|_| base.starts_with("mem")).unwrap_or(0);
    require!(
        alignment == 0 || alignment.is_power_of_two(),
        INTRINSIC,
        inst,
        "the alignment {alignment} is not a power of two"
    );
    Ok(())
}

fn check_declaration(call: Call<'_>, base: &str, slots: &[Slot]) -> Check {
    let (signature, function) = (call.function_type(), call.callee());
    require!(fits(slots, signature), INTRINSIC, function.0, "`llvm.{base}` cannot have the type {signature}");
    let overloads = slots.iter().zip(types_of(signature)).filter(|(slot, _)| slot.is_overloaded());
    let Some(suffix) = overloads.map(|(_, ty)| Some(format!(".{}", mangled(ty)?))).collect::<Option<String>>() else {
        return Ok(());
    };
    let (name, expected) = (function.name_text(), format!("llvm.{base}{suffix}"));
    require!(
        name == expected,
        INTRINSIC,
        function.0,
        "with this type, `{}` must be named `{expected}`",
        printable(&name)
    );
    Ok(())
}
