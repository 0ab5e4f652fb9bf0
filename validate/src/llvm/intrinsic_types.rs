//! The types of the results and the parameters of LLVM's intrinsics.

use spvdx_model::llvm::{Type, at, op};

use Slot::{
    Any, AnyFloat, AnyInt, AnyPointer, AnyVector, Bools, BytePointer, Constant, Floats, Int, Ints, Lane, Like, Node,
    Pair, Pointers, Same, Token, Void,
};

/// The type of a result or a parameter.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Void,
    Int(u32),
    /// An integer whose argument is a constant.
    Constant(u32),
    BytePointer,
    Node,
    Token,
    /// These three are part of the name.
    AnyInt,
    AnyFloat,
    AnyPointer,
    AnyVector,
    Any,
    /// The type of the result.
    Same,
    /// The type at a position, where the result is 0; and that of one of its lanes.
    Like(usize),
    Lane(usize),
    /// These four have as many lanes as the type at a position.
    Bools(usize),
    Ints(usize),
    Floats(usize),
    Pointers(usize),
    /// A struct.
    Pair(&'static [Slot; 2]),
}

/// Names without `llvm.`, and the result followed by the parameters.
#[rustfmt::skip]
pub(super) static SIGNATURES: &[(&[&str], &[Slot])] = &[
    (&["dbg.declare"], &[Void, Node, Node, Node]),
    (&["dbg.value"], &[Void, Node, Int(64), Node, Node]),
    (&["lifetime.start", "lifetime.end"], &[Void, Constant(64), BytePointer]),
    (&["memcpy", "memmove"], &[Void, AnyPointer, AnyPointer, AnyInt, Constant(32), Constant(1)]),
    (&["memset"], &[Void, AnyPointer, Int(8), AnyInt, Constant(32), Constant(1)]),
    (&["trap", "debugtrap", "donothing"], &[Void]),
    (&["assume"], &[Void, Int(1)]),
    (&["expect"], &[AnyInt, Same, Same]),
    (&["bswap", "ctpop"], &[AnyInt, Same]),
    (&["ctlz", "cttz"], &[AnyInt, Same, Constant(1)]),
    (&["sqrt", "sin", "cos", "exp", "exp2", "log", "log2", "log10", "fabs", "floor", "ceil", "trunc", "rint", "nearbyint",
        "round", "canonicalize"], &[AnyFloat, Same]),
    (&["pow", "minnum", "maxnum", "copysign"], &[AnyFloat, Same, Same]),
    (&["powi"], &[AnyFloat, Same, Int(32)]),
    (&["fma", "fmuladd"], &[AnyFloat, Same, Same, Same]),
];

/// Those that came later, each with the first version that has it.
#[rustfmt::skip]
pub(super) static LATER_SIGNATURES: &[(u32, &[&str], &[Slot])] = &[
    (15, &["lifetime.start", "lifetime.end"], &[Void, Constant(64), AnyPointer]),
    (22, &["lifetime.start", "lifetime.end"], &[Void, AnyPointer]),
    (15, &["memcpy", "memcpy.inline", "memmove"], &[Void, AnyPointer, AnyPointer, AnyInt, Constant(1)]),
    (15, &["memset", "memset.inline"], &[Void, AnyPointer, Int(8), AnyInt, Constant(1)]),
    (15, &["bitreverse", "ctlz", "cttz"], &[AnyInt, Same]),
    (15, &["abs"], &[AnyInt, Same, Constant(1)]),
    (15, &["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"], &[AnyInt, Same, Same]),
    (15, &["fshl", "fshr"], &[AnyInt, Same, Same, Same]),
    (15, &["roundeven"], &[AnyFloat, Same]),
    (15, &["minimum", "maximum"], &[AnyFloat, Same, Same]),
    (15, &["powi"], &[AnyFloat, Same, AnyInt]),
    (15, &["sshl.sat", "ushl.sat"], &[AnyInt, Same, Same]),
    (15, &["sadd.with.overflow", "uadd.with.overflow", "ssub.with.overflow", "usub.with.overflow", "smul.with.overflow",
        "umul.with.overflow"], &[Pair(&[Like(1), Bools(1)]), AnyInt, Like(1)]),
    (15, &["lround", "llround", "lrint", "llrint", "fptosi.sat", "fptoui.sat"], &[Ints(1), AnyFloat]),
    (15, &["is.fpclass"], &[Bools(1), AnyFloat, Constant(32)]),
    (15, &["arithmetic.fence"], &[AnyFloat, Same]),
    (15, &["expect.with.probability"], &[AnyInt, Same, Same, AnyFloat]),
    (15, &["ssa.copy"], &[Any, Same]),
    (15, &["is.constant"], &[Int(1), Any]),
    (15, &["launder.invariant.group", "strip.invariant.group", "threadlocal.address"], &[AnyPointer, Same]),
    (15, &["ptrmask"], &[Pointers(2), Same, AnyInt]),
    (15, &["objectsize"], &[Ints(1), AnyPointer, Constant(1)]),
    (15, &["objectsize"], &[Ints(1), AnyPointer, Constant(1), Constant(1)]),
    (15, &["objectsize"], &[Ints(1), AnyPointer, Constant(1), Constant(1), Constant(1)]),
    (15, &["stacksave"], &[AnyPointer]),
    (15, &["stackrestore"], &[Void, AnyPointer]),
    (15, &["vector.reverse", "experimental.vector.reverse"], &[AnyVector, Same]),
    (15, &["vector.reduce.add", "vector.reduce.mul", "vector.reduce.and", "vector.reduce.or", "vector.reduce.xor",
        "vector.reduce.smin", "vector.reduce.smax", "vector.reduce.umin", "vector.reduce.umax"], &[Lane(1), AnyInt]),
    (15, &["vector.reduce.fadd", "vector.reduce.fmul"], &[Lane(2), Same, AnyFloat]),
    (15, &["vector.reduce.fmin", "vector.reduce.fmax", "vector.reduce.fminimum", "vector.reduce.fmaximum"], &[Lane(1), AnyFloat]),
    (15, &["masked.load"], &[AnyVector, AnyPointer, Constant(32), Bools(0), Same]),
    (22, &["masked.load"], &[AnyVector, AnyPointer, Bools(0), Same]),
    (15, &["masked.gather"], &[AnyVector, Pointers(0), Constant(32), Bools(0), Same]),
    (22, &["masked.gather"], &[AnyVector, Pointers(0), Bools(0), Same]),
    (15, &["masked.store"], &[Void, AnyVector, AnyPointer, Constant(32), Bools(1)]),
    (22, &["masked.store"], &[Void, AnyVector, AnyPointer, Bools(1)]),
    (15, &["masked.scatter"], &[Void, AnyVector, Pointers(1), Constant(32), Bools(1)]),
    (22, &["masked.scatter"], &[Void, AnyVector, Pointers(1), Bools(1)]),
    (15, &["fptrunc.round"], &[Floats(1), AnyFloat, Node]),
    (15, &["experimental.constrained.fadd", "experimental.constrained.fsub", "experimental.constrained.fmul",
        "experimental.constrained.fdiv", "experimental.constrained.frem"], &[AnyFloat, Same, Same, Node, Node]),
    (15, &["experimental.constrained.fcmp", "experimental.constrained.fcmps"], &[Bools(1), AnyFloat, Like(1), Node, Node]),
    (15, &["experimental.constrained.fptrunc"], &[Floats(1), AnyFloat, Node, Node]),
    (15, &["experimental.constrained.fpext"], &[Floats(1), AnyFloat, Node]),
    (15, &["experimental.constrained.sitofp", "experimental.constrained.uitofp"], &[Floats(1), AnyInt, Node, Node]),
    (15, &["experimental.constrained.fptosi", "experimental.constrained.fptoui"], &[Ints(1), AnyFloat, Node]),
    (17, &["frexp"], &[Pair(&[Like(1), Ints(1)]), AnyFloat]),
    (18, &["exp10"], &[AnyFloat, Same]),
    (19, &["tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"], &[AnyFloat, Same]),
    (19, &["scmp", "ucmp"], &[Ints(1), AnyInt, Like(1)]),
    (20, &["atan2", "minimumnum", "maximumnum"], &[AnyFloat, Same, Same]),
    (20, &["sincos", "modf"], &[Pair(&[Like(1), Like(1)]), AnyFloat]),
    (17, &["ldexp"], &[AnyFloat, Same, AnyInt]),
    (17, &["experimental.convergence.entry", "experimental.convergence.anchor", "experimental.convergence.loop"], &[Token]),
];

impl Slot {
    pub(super) fn is_overloaded(self) -> bool {
        matches!(self, AnyInt | AnyFloat | AnyPointer)
    }

    fn accepts(self, ty: Type<'_>, signature: Type<'_>) -> bool {
        let other = |position| types_of(signature).nth(position).unwrap_or(ty);
        let has_lanes_of = |position| ty.lanes() == other(position).lanes();
        match self {
            Void => ty.is_void(),
            Int(bits) | Constant(bits) => ty.int_bits() == Some(bits),
            BytePointer => ty.pointee().and_then(Type::int_bits) == Some(8) && ty.address_space() == Some(0),
            Node => ty.op() == op::TypeMetadata,
            Token => ty.op() == op::TypeToken,
            AnyInt => ty.scalar().is_int(),
            AnyFloat => ty.scalar().is_float(),
            AnyPointer => ty.is_pointer(),
            AnyVector => ty.is_vector(),
            Any => true,
            Same => ty == other(0),
            Like(position) => ty == other(position),
            Lane(position) => other(position).is_vector() && ty == other(position).scalar(),
            Bools(position) => ty.scalar().int_bits() == Some(1) && has_lanes_of(position),
            Ints(position) => ty.scalar().is_int() && has_lanes_of(position),
            Floats(position) => ty.scalar().is_float() && has_lanes_of(position),
            Pointers(position) => ty.scalar().is_pointer() && has_lanes_of(position),
            Pair(slots) => {
                ty.members().len() == slots.len()
                    && slots.iter().zip(ty.members()).all(|it| it.0.accepts(it.1, signature))
            }
        }
    }
}

/// The result, and then the parameters.
pub(super) fn types_of(signature: Type<'_>) -> impl Iterator<Item = Type<'_>> {
    [Type(signature.arg(at::TypeFunction::result))].into_iter().chain(signature.parameters())
}

pub(super) fn fits(slots: &[Slot], signature: Type<'_>) -> bool {
    slots.len() == 1 + signature.parameters().len()
        && !signature.is_variadic()
        && slots.iter().zip(types_of(signature)).all(|(slot, ty)| slot.accepts(ty, signature))
}
