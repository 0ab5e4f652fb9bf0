//! Mathematics, integers, relations, and vectors in memory.

use spvdx_model::spirv::ext::OpenCl as Cl;
use spvdx_model::spirv::{ExtSet, StorageClass, op};

use super::{FLOAT, INTEGER, NUMBER, PLAIN, SIGNED, UNSIGNED, X, Y, Z, core};
use crate::hub::Operation;
use crate::opencl::row::Kind::{Bits, Bytes, ConstPointer, Int, Ints, Pointer, Size, Splat, TopBits, Uint};
use crate::opencl::row::Slot::{Argument, Literal, NamedLiteral};
use crate::opencl::row::{Generic, Gives, LANES, Names, Row, Slot, Usage};

/// An instruction of `OpenCL.std` that gives the generic type.
const fn std(name: &'static str, number: u32, generic: Generic, slots: &'static [Slot]) -> Row {
    let operation = Operation::Extended(ExtSet::OpenCl, number);
    Row { name, operation, generic, slots, gives: Gives::Generic, usage: Usage::Both }
}

/// A table that starts with groups of functions on floats that have the names of their instructions.
macro_rules! with_namesakes {
    ({ $($slots:tt: $($name:ident)*;)* } $($row:expr),* $(,)?) => {
        &[$($(std(stringify!($name), Cl::$name, FLOAT, &$slots),)*)* $($row),*]
    };
}

const CLAMP: &[Slot] = &[X, Argument(1, Splat), Argument(2, Splat)];
const LIMIT: &[Slot] = &[X, Argument(1, Splat)];

pub static MATH: &[Row] = with_namesakes! {
    {
        [X]: sqrt rsqrt fabs exp exp2 exp10 expm1 log log2 log10 log1p logb sin sinh sinpi cos cosh cospi tan tanh tanpi
            asin asinh asinpi acos acosh acospi atan atanh atanpi cbrt ceil floor rint round trunc erf erfc lgamma tgamma
            degrees radians sign normalize fast_normalize
            half_cos half_exp half_exp2 half_exp10 half_log half_log2 half_log10 half_recip half_rsqrt half_sin half_sqrt
            half_tan native_cos native_exp native_exp2 native_exp10 native_log native_log2 native_log10 native_recip
            native_rsqrt native_sin native_sqrt native_tan;
        [X, Y]: atan2 atan2pi copysign fdim fmod hypot maxmag minmag nextafter pow powr remainder cross
            half_divide half_powr native_divide native_powr;
        [X, Y, Z]: fma mad;
        [X, Argument(1, Splat)]: fmax fmin;
        [X, Argument(1, Ints)]: ldexp pown rootn;
        [X, Argument(1, Pointer)]: fract frexp lgamma_r modf sincos;
        [X, Y, Argument(2, Pointer)]: remquo;
        [X, Y, Argument(2, Splat)]: mix;
        [Argument(0, Splat), Y]: step;
        [Argument(0, Splat), Argument(1, Splat), Z]: smoothstep;
    }
    std("ilogb", Cl::ilogb, FLOAT, &[X]).giving(Gives::Other),
    std("nan", Cl::nan, UNSIGNED, &[X]).giving(Gives::Other),
    std("clamp", Cl::fclamp, FLOAT, CLAMP),
    std("max", Cl::fmax_common, FLOAT, LIMIT),
    std("min", Cl::fmin_common, FLOAT, LIMIT),
    std("length", Cl::length, FLOAT, &[X]).giving(Gives::Scalar),
    std("fast_length", Cl::fast_length, FLOAT, &[X]).giving(Gives::Scalar),
    std("distance", Cl::distance, FLOAT, &[X, Y]).giving(Gives::Scalar),
    std("fast_distance", Cl::fast_distance, FLOAT, &[X, Y]).giving(Gives::Scalar),
    core("dot", op::Dot, FLOAT.vector(), &[X, Y], Gives::Scalar),
};

const fn integer_dot(name: &'static str, opcode: spvdx_model::Op, slots: &'static [Slot]) -> Row {
    core(name, opcode, PLAIN, slots, Gives::Other)
}

const CHARS: [Slot; 2] = [Argument(0, Bytes(true)), Argument(1, Bytes(true))];
const UCHARS: [Slot; 2] = [Argument(0, Bytes(false)), Argument(1, Bytes(false))];
const PACKED: [Slot; 2] = [Argument(0, Uint), Argument(1, Uint)];
const FOUR_BY_EIGHT: Slot = Literal(0);
const SUM: Slot = Argument(2, Int);

pub static INTEGERS: &[Row] = &[
    std("abs", Cl::s_abs, SIGNED, &[X]),
    std("abs", Cl::u_abs, UNSIGNED, &[X]),
    std("abs_diff", Cl::s_abs_diff, SIGNED, &[X, Y]),
    std("abs_diff", Cl::u_abs_diff, UNSIGNED, &[X, Y]),
    std("add_sat", Cl::s_add_sat, SIGNED, &[X, Y]),
    std("add_sat", Cl::u_add_sat, UNSIGNED, &[X, Y]),
    std("sub_sat", Cl::s_sub_sat, SIGNED, &[X, Y]),
    std("sub_sat", Cl::u_sub_sat, UNSIGNED, &[X, Y]),
    std("hadd", Cl::s_hadd, SIGNED, &[X, Y]),
    std("hadd", Cl::u_hadd, UNSIGNED, &[X, Y]),
    std("rhadd", Cl::s_rhadd, SIGNED, &[X, Y]),
    std("rhadd", Cl::u_rhadd, UNSIGNED, &[X, Y]),
    std("clamp", Cl::s_clamp, SIGNED, CLAMP),
    std("clamp", Cl::u_clamp, UNSIGNED, CLAMP),
    std("max", Cl::s_max, SIGNED, LIMIT),
    std("max", Cl::u_max, UNSIGNED, LIMIT),
    std("min", Cl::s_min, SIGNED, LIMIT),
    std("min", Cl::u_min, UNSIGNED, LIMIT),
    std("mul_hi", Cl::s_mul_hi, SIGNED, &[X, Y]),
    std("mul_hi", Cl::u_mul_hi, UNSIGNED, &[X, Y]),
    std("mad_hi", Cl::s_mad_hi, SIGNED, &[X, Y, Z]),
    std("mad_hi", Cl::u_mad_hi, UNSIGNED, &[X, Y, Z]),
    std("mad_sat", Cl::s_mad_sat, SIGNED, &[X, Y, Z]),
    std("mad_sat", Cl::u_mad_sat, UNSIGNED, &[X, Y, Z]),
    std("mul24", Cl::s_mul24, SIGNED, &[X, Y]),
    std("mul24", Cl::u_mul24, UNSIGNED, &[X, Y]),
    std("mad24", Cl::s_mad24, SIGNED, &[X, Y, Z]),
    std("mad24", Cl::u_mad24, UNSIGNED, &[X, Y, Z]),
    std("upsample", Cl::s_upsample, SIGNED, &[X, Argument(1, Bits)]).giving(Gives::Other),
    std("upsample", Cl::u_upsample, UNSIGNED, &[X, Argument(1, Bits)]).giving(Gives::Other),
    std("clz", Cl::clz, INTEGER, &[X]),
    std("ctz", Cl::ctz, INTEGER, &[X]),
    std("rotate", Cl::rotate, INTEGER, &[X, Y]),
    std("popcount", Cl::popcount, INTEGER, &[X]),
    core("popcount", op::BitCount, INTEGER, &[X], Gives::Generic).only_written(),
    core("bit_reverse", op::BitReverse, INTEGER, &[X], Gives::Generic),
    core("bitfield_insert", op::BitFieldInsert, INTEGER, &[X, Y, Argument(2, Uint), Argument(3, Uint)], Gives::Generic),
    core("bitfield_extract_signed", op::BitFieldSExtract, INTEGER, BIT_FIELD, Gives::Generic),
    core("bitfield_extract_unsigned", op::BitFieldUExtract, INTEGER, BIT_FIELD, Gives::Generic),
    integer_dot("dot", op::SDot, &CHARS),
    integer_dot("dot", op::UDot, &UCHARS),
    integer_dot("dot", op::SUDot, &[CHARS[0], UCHARS[1]]),
    integer_dot("dot", op::SUDot, &[CHARS[1], UCHARS[0]]).only_read(),
    integer_dot("dot_acc_sat", op::SDotAccSat, &[CHARS[0], CHARS[1], SUM]),
    integer_dot("dot_acc_sat", op::UDotAccSat, &[UCHARS[0], UCHARS[1], Argument(2, Uint)]),
    integer_dot("dot_acc_sat", op::SUDotAccSat, &[CHARS[0], UCHARS[1], SUM]),
    integer_dot("dot_acc_sat", op::SUDotAccSat, &[CHARS[1], UCHARS[0], SUM]).only_read(),
    integer_dot("dot_4x8packed_ss_int", op::SDot, &[PACKED[0], PACKED[1], FOUR_BY_EIGHT]),
    integer_dot("dot_4x8packed_uu_uint", op::UDot, &[PACKED[0], PACKED[1], FOUR_BY_EIGHT]),
    integer_dot("dot_4x8packed_su_int", op::SUDot, &[PACKED[0], PACKED[1], FOUR_BY_EIGHT]),
    integer_dot("dot_4x8packed_us_int", op::SUDot, &[PACKED[1], PACKED[0], FOUR_BY_EIGHT]).only_read(),
    integer_dot("dot_acc_sat_4x8packed_ss_int", op::SDotAccSat, &[PACKED[0], PACKED[1], SUM, FOUR_BY_EIGHT]),
    integer_dot(
        "dot_acc_sat_4x8packed_uu_uint",
        op::UDotAccSat,
        &[PACKED[0], PACKED[1], Argument(2, Uint), FOUR_BY_EIGHT],
    ),
    integer_dot("dot_acc_sat_4x8packed_su_int", op::SUDotAccSat, &[PACKED[0], PACKED[1], SUM, FOUR_BY_EIGHT]),
    integer_dot("dot_acc_sat_4x8packed_us_int", op::SUDotAccSat, &[PACKED[1], PACKED[0], SUM, FOUR_BY_EIGHT])
        .only_read(),
];

const BIT_FIELD: &[Slot] = &[X, Argument(1, Uint), Argument(2, Uint)];

const SPACES: Names = &[
    ("global", StorageClass::CrossWorkgroup.0),
    ("local", StorageClass::Workgroup.0),
    ("private", StorageClass::Function.0),
];

pub static RELATIONS: &[Row] = &[
    core("isnan", op::IsNan, FLOAT, &[X], Gives::Truth),
    core("isinf", op::IsInf, FLOAT, &[X], Gives::Truth),
    core("isfinite", op::IsFinite, FLOAT, &[X], Gives::Truth),
    core("isnormal", op::IsNormal, FLOAT, &[X], Gives::Truth),
    core("signbit", op::SignBitSet, FLOAT, &[X], Gives::Truth),
    core("any", op::Any, PLAIN, &[Argument(0, TopBits)], Gives::Truth),
    core("all", op::All, PLAIN, &[Argument(0, TopBits)], Gives::Truth),
    std("bitselect", Cl::bitselect, NUMBER, &[X, Y, Z]),
    std("select", Cl::select, NUMBER, &[X, Y, Argument(2, Bits)]),
    std("shuffle", Cl::shuffle, NUMBER.vector(), &[X, Argument(1, Bits)]).giving(Gives::Other),
    std("shuffle2", Cl::shuffle2, NUMBER.vector(), &[X, Y, Argument(2, Bits)]).giving(Gives::Other),
    core("__to_*", op::GenericCastToPtrExplicit, PLAIN, &[Argument(0, Pointer), NamedLiteral(SPACES)], Gives::Other),
];

/// By `FPRoundingMode`.
pub const ROUNDINGS: Names = &[("rte", 0), ("rtz", 1), ("rtp", 2), ("rtn", 3)];

const LOAD: &[Slot] = &[Argument(0, Size), Argument(1, ConstPointer)];
const LOAD_LANES: &[Slot] = &[LOAD[0], LOAD[1], NamedLiteral(LANES)];
const STORE: &[Slot] = &[X, Argument(1, Size), Argument(2, Pointer)];
const STORE_ROUNDED: &[Slot] = &[X, STORE[1], STORE[2], NamedLiteral(ROUNDINGS)];

const fn store(name: &'static str, number: u32, generic: Generic, slots: &'static [Slot]) -> Row {
    std(name, number, generic, slots).giving(Gives::Nothing)
}

pub static VECTOR_MEMORY: &[Row] = &[
    std("vload*", Cl::vloadn, NUMBER.vector(), LOAD_LANES),
    std("vload_half", Cl::vload_half, FLOAT.word(), LOAD),
    std("vloada_half", Cl::vload_half, FLOAT.word(), LOAD).only_read(),
    std("vload_half*", Cl::vload_halfn, FLOAT.vector(), LOAD_LANES),
    std("vloada_half*", Cl::vloada_halfn, FLOAT.vector(), LOAD_LANES),
    store("vstore#", Cl::vstoren, NUMBER.vector(), STORE),
    store("vstore_half", Cl::vstore_half, FLOAT.scalar(), STORE),
    store("vstorea_half", Cl::vstore_half, FLOAT.scalar(), STORE).only_read(),
    store("vstore_half_*", Cl::vstore_half_r, FLOAT.scalar(), STORE_ROUNDED),
    store("vstorea_half_*", Cl::vstore_half_r, FLOAT.scalar(), STORE_ROUNDED).only_read(),
    store("vstore_half#", Cl::vstore_halfn, FLOAT.vector(), STORE),
    store("vstore_half#_*", Cl::vstore_halfn_r, FLOAT.vector(), STORE_ROUNDED),
    store("vstorea_half#", Cl::vstorea_halfn, FLOAT.vector(), STORE),
    store("vstorea_half#_*", Cl::vstorea_halfn_r, FLOAT.vector(), STORE_ROUNDED),
    store("prefetch", Cl::prefetch, PLAIN, &[Argument(0, ConstPointer), Argument(1, Size)]),
];
