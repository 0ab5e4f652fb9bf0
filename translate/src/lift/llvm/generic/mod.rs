//! LLVM's generic intrinsics. Each row of the table names the function that expands some of them, one family a file.

mod floats;
mod integers;
mod matrices;
mod rounding;
mod vectors;

use spvdx_model::llvm::{RETURN_INDEX, Type, Value, attribute, op};
use spvdx_model::spirv::{self, ExtSet};
use spvdx_model::{Id, Op};

use super::calls::Callee::{self, Expand, Hint};
use super::calls::Site;
use super::{Lifter, copies};
use crate::Result;
use crate::hub::{Emitter, Operation};
use crate::operations::{OPERATIONS, Row};

#[rustfmt::skip]
pub static TABLE: &[(&[&str], Callee)] = &[
    (&["lifetime.start", "lifetime.end", "invariant.start", "invariant.end", "assume", "donothing", "sideeffect"], Hint),
    (&["experimental.noalias.scope.decl", "prefetch", "var.annotation", "fake.use", "pseudoprobe", "debugtrap"], Hint),
    (&["experimental.convergence.entry", "experimental.convergence.anchor"], Hint),
    (&["expect", "expect.with.probability", "ssa.copy", "arithmetic.fence", "threadlocal.address"], Expand(1, same)),
    (&["launder.invariant.group", "strip.invariant.group"], Expand(1, same)),
    (&["annotation", "ptr.annotation"], Callee::Raw(|l, call| l.value(call.argument(0)))),
    (&["is.constant", "allow.runtime.check", "allow.ubsan.check"], Expand(0, |l, site| Ok(l.out.zero(site.ty)))),
    (&["objectsize"], Expand(2, object_size)),
    (&["trap", "ubsantrap"], Expand(0, trap)),
    (&["ptrmask"], Expand(2, mask_pointer)),
    (&["structured.gep"], Expand(1, structured_pointer)),
    (&["structured.alloca"], Expand(0, structured_variable)),
    (&["stacksave"], Expand(0, |l, site| stack(l, site, spirv::op::SaveMemoryINTEL))),
    (&["stackrestore"], Expand(1, |l, site| stack(l, site, spirv::op::RestoreMemoryINTEL))),
    (&["memcpy", "memcpy.inline", "memmove", "memset", "memset.inline"], Expand(4, copies::note)),

    (&["smin", "smax", "umin", "umax"], Expand(2, |l, site| integers::checked(l, site, 2, integers::extreme))),
    (&["abs"], Expand(2, |l, site| integers::checked(l, site, 1, integers::abs))),
    (&["ctpop", "ctlz", "cttz", "bitreverse"], Expand(1, |l, site| integers::checked(l, site, 1, integers::count))),
    (&["bswap"], Expand(1, |l, site| integers::checked(l, site, 1, integers::swap_bytes))),
    (&["fshl", "fshr"], Expand(3, |l, site| integers::checked(l, site, 3, integers::funnel_shift))),
    (&["scmp", "ucmp"], Expand(2, |l, site| integers::checked(l, site, 2, integers::order))),
    (&["uadd.with.overflow", "usub.with.overflow", "umul.with.overflow"], Expand(2, integers::with_overflow)),
    (&["sadd.with.overflow", "ssub.with.overflow", "smul.with.overflow"], Expand(2, integers::with_overflow)),
    (&["uadd.sat", "usub.sat", "ushl.sat", "sadd.sat", "ssub.sat", "sshl.sat"],
        Expand(2, |l, site| integers::checked(l, site, 2, integers::saturate))),

    (&["fmuladd"], Expand(3, |l, site| floats::checked(l, site, 3, floats::multiply_add))),
    (&["copysign"], Expand(2, |l, site| floats::checked(l, site, 2, |l, it| Ok(floats::copy_sign(l, it[0], it[1]))))),
    (&["minimum", "maximum"], Expand(2, |l, site| floats::checked(l, site, 2, floats::extreme))),
    (&["minimumnum", "maximumnum"], Expand(2, |l, site| floats::checked(l, site, 2, floats::extreme_number))),
    (&["round", "lround", "llround", "lrint", "llrint"], Expand(1, |l, site| floats::checked(l, site, 1, floats::round))),
    (&["exp10", "log10"], Expand(1, |l, site| floats::checked(l, site, 1, floats::in_base_ten))),
    (&["powi"], Expand(2, |l, site| floats::checked(l, site, 1, floats::integer_power))),
    (&["ldexp"], Expand(2, |l, site| floats::checked(l, site, 1, floats::scale))),
    (&["frexp", "modf", "sincos"], Expand(1, |l, site| floats::checked(l, site, 1, floats::pair))),
    (&["canonicalize"], Expand(1, |l, site| floats::checked(l, site, 1, floats::canonicalize))),
    (&["is.fpclass"], Expand(2, |l, site| floats::checked(l, site, 1, floats::is_in_class))),
    (&["fptosi.sat", "fptoui.sat"], Expand(1, |l, site| floats::checked(l, site, 1, floats::saturate))),

    (&["vector.reduce.add", "vector.reduce.mul", "vector.reduce.and", "vector.reduce.or", "vector.reduce.xor",
        "vector.reduce.smin", "vector.reduce.smax", "vector.reduce.umin", "vector.reduce.umax", "vector.reduce.fadd",
        "vector.reduce.fmul", "vector.reduce.fmin", "vector.reduce.fmax", "vector.reduce.fminimum",
        "vector.reduce.fmaximum"], Expand(1, vectors::reduce)),
    (&["vector.reverse", "experimental.vector.reverse"], Expand(1, vectors::reverse)),
    (&["masked.load", "masked.store", "masked.gather", "masked.scatter"], Expand(3, vectors::masked)),

    (&["matrix.multiply"], Expand(5, matrices::multiply)),
    (&["matrix.transpose"], Expand(3, matrices::transpose)),
    (&["matrix.column.major.load"], Expand(5, matrices::transfer)),
    (&["matrix.column.major.store"], Expand(6, matrices::transfer)),
];

#[rustfmt::skip]
const TRANSCENDENTAL: &[&str] = &[
    "sin", "cos", "sincos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh",
    "exp", "exp2", "exp10", "log", "log2", "log10", "pow",
];

/// `name` is an intrinsic's without `llvm.` and the suffixes for its types.
pub fn recognise(name: &str) -> Option<Callee> {
    let listed = TABLE.iter().find(|row| row.0.contains(&name)).map(|row| row.1);
    listed.or_else(|| row_of(name).map(|_| Expand(1, direct))).or_else(|| rounding::recognise(name))
}

/// Refuses the functions that shaders have only up to 32 bits.
pub fn check_precision(l: &Lifter<'_>, site: &Site<'_>) -> Result {
    let name = site.name.trim_start_matches(rounding::PREFIX);
    let is_double = || site.call.argument(0).ty().scalar().op() == op::TypeDouble;
    if !l.is_kernel() && is_double() && TRANSCENDENTAL.contains(&name) {
        return Err(l.unsupported(format!("doubles in llvm.{name}: shaders have it only up to 32 bits")));
    }
    Ok(())
}

/// The operation that an intrinsic maps to one to one.
fn row_of(name: &str) -> Option<&'static Row> {
    let own = name.strip_prefix("spv.").or_else(|| name.strip_prefix("dx."));
    let is_it = |known: &&str| known.strip_prefix("*.").map_or(*known == name, |known| Some(known) == own);
    OPERATIONS.iter().find(|row| row.intrinsics.iter().any(is_it))
}

fn direct<'m>(l: &mut Lifter<'m>, site: &Site<'m>) -> Result<Id> {
    let row = row_of(site.name).filter(|row| row.hub.operands().len() == site.arguments.len());
    let row = row.ok_or_else(|| site.wrong())?;
    l.native(row.kernel.filter(|_| l.is_kernel()).unwrap_or(row.hub), site.ty, &site.arguments)
}

fn same<'m>(_: &mut Lifter<'m>, site: &Site<'m>) -> Result<Id> {
    Ok(site[0])
}

/// The answer for an object of unknown size.
fn object_size<'m>(l: &mut Lifter<'m>, site: &Site<'m>) -> Result<Id> {
    let wants_least = site.call.argument(1).int() == Some(1);
    Ok(l.out.number(site.ty, if wants_least { 0 } else { u64::MAX }))
}

fn trap<'m>(l: &mut Lifter<'m>, site: &Site<'m>) -> Result<Id> {
    if l.out.description.is_amdgcn {
        return l.call_function(site.call);
    }
    l.out.description.warn("the target has no trap: what follows llvm.trap is undefined");
    Ok(Id::NONE)
}

fn mask_pointer<'m>(l: &mut Lifter<'m>, site: &Site<'m>) -> Result<Id> {
    if !l.is_physical(Value(*site.call).ty()) {
        return Err(l.unsupported("pointers as numbers: a shader's pointers have no address"));
    }
    let int = l.out.type_of(site[1]);
    let address = l.out.cast(op::PtrToInt, site[0], int);
    let masked = l.out.binary(op::And, address, site[1]);
    Ok(l.out.cast(op::IntToPtr, masked, site.ty))
}

/// A `getelementptr` without its first index. A vector before the indices holds only hints about them.
fn structured_pointer<'m>(l: &mut Lifter<'m>, site: &Site<'m>) -> Result<Id> {
    let whole = site.call.attributes().ty(1, attribute::ELEMENT_TYPE).ok_or_else(|| site.wrong())?;
    let (mut part, mut indices) = (whole, vec![l.out.u32(0)]);
    for (index, &lifted) in site.call.arguments().zip(&site.arguments).skip(1).filter(|it| !it.0.ty().is_vector()) {
        part = part.indexed_by(index).filter(|_| index.ty().is_int()).ok_or_else(|| site.wrong())?;
        indices.push(l.narrow_index(lifted, true));
    }
    l.ty(whole).map(|whole| l.out.gep(whole, site[0], &indices))
}

fn structured_variable<'m>(l: &mut Lifter<'m>, site: &Site<'m>) -> Result<Id> {
    let ty = site.call.attributes().ty(RETURN_INDEX, attribute::ELEMENT_TYPE).ok_or_else(|| site.wrong())?;
    l.ty(ty).map(|ty| l.out.alloca(ty))
}

/// A shader's variables all have fixed sizes, so that there is nothing to give back.
fn stack<'m>(l: &mut Lifter<'m>, site: &Site<'m>, opcode: Op) -> Result<Id> {
    Ok(match (l.is_kernel(), site.ty.is_some()) {
        (true, _) => l.out.native(opcode, site.ty, &site.arguments),
        (false, true) => l.out.undef(site.ty),
        (false, false) => Id::NONE,
    })
}

/// Whether an intrinsic's first arguments have one type, whose scalars are of a kind.
fn are_alike(site: &Site<'_>, count: usize, is_kind: fn(Type<'_>) -> bool) -> bool {
    let ty = site.call.argument(0).ty();
    site.ty.is_some() && is_kind(ty.scalar()) && site.call.arguments().take(count).all(|argument| argument.ty() == ty)
}

/// The instruction of `GLSL.std.450` or, in a kernel, of `OpenCL.std`, which gives the type of its first argument.
fn math(l: &mut Lifter<'_>, glsl: u32, opencl: u32, arguments: &[Id]) -> Id {
    if l.is_kernel() { in_opencl(&mut l.out, opencl, arguments) } else { l.out.glsl(glsl, arguments) }
}

fn in_opencl(out: &mut Emitter, number: u32, arguments: &[Id]) -> Id {
    out.native(Operation::Extended(ExtSet::OpenCl, number), out.type_of(arguments[0]), arguments)
}

/// A comparison with a constant in each lane.
fn compare_with(out: &mut Emitter, predicate: u32, value: Id, bits: u64) -> Id {
    let constant = out.splat_bits(out.type_of(value), bits);
    out.compare(predicate, value, constant)
}
