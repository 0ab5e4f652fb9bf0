//! The signatures of `OpenCL.std`.
#![allow(non_upper_case_globals, reason = "the instructions are named as the grammar names them")]

use spvdx_model::spirv::ext::OpenCl::*;
use spvdx_model::spirv::{Extension, StorageClass as C};

use super::signature::Want::{
    AnyPointer, Anything, Component, Length, Numbers, Pointer, Previous, Same, Size, Text, Void,
};
use super::signature::{Count, SCALAR, Scalar, Signature, WORD, Want, Width, gives, takes};
use crate::spirv::prelude::Context;

const ANY_COUNT: Count = Count::Of(&[1, 2, 3, 4, 8, 16]);
const VECTOR: Count = Count::Of(&[2, 3, 4, 8, 16]);
const SHUFFLED: Count = Count::Of(&[2, 4, 8, 16]);

const FLOATS: Want = Numbers(Scalar::Float, Width::Any, ANY_COUNT);
const NUMBERS: Want = Numbers(Scalar::Either, Width::Any, ANY_COUNT);
const NUMBER_VECTOR: Want = Numbers(Scalar::Either, Width::Any, VECTOR);
const POINT: Want = Numbers(Scalar::Float, Width::Any, Count::Of(&[1, 2, 3, 4]));
const WORDS: Want = Numbers(Scalar::Int, WORD, ANY_COUNT);
const INT32: Want = Numbers(Scalar::Int, WORD, SCALAR);
const HALF: Want = Numbers(Scalar::Float, Width::Of(&[16]), SCALAR);
/// Integers of the key's width and count.
const MASK: Want = Numbers(Scalar::Int, Width::OfKey, Count::OfKey);
const EXPONENTS: Want = Numbers(Scalar::Int, WORD, Count::OfKey);
const SHUFFLE_RESULT: Want = Numbers(Scalar::Either, Width::Any, SHUFFLED);
const SHUFFLE_SOURCE: Want = Numbers(Scalar::OfKey, Width::Any, SHUFFLED);
const WIDE: Width = Width::Of(&[32, 64]);

const WRITABLE: &[C] = &[C::Generic, C::CrossWorkgroup, C::Workgroup, C::Function];
const READABLE: &[C] = &[C::UniformConstant, C::Generic, C::CrossWorkgroup, C::Workgroup, C::Function];
const HALF_TARGET: Want = AnyPointer(WRITABLE, &HALF);
const HALF_SOURCE: Want = AnyPointer(READABLE, &HALF);

#[rustfmt::skip]
pub fn signature(cx: &Context<'_>, number: u32) -> &'static Signature {
    match number {
        fract | modf | sincos => &const { gives(FLOATS, &[Same, AnyPointer(WRITABLE, &Same)]) },
        frexp | lgamma_r => &const { gives(FLOATS, &[Same, AnyPointer(WRITABLE, &EXPONENTS)]) },
        remquo => &const { gives(FLOATS, &[Same, Same, AnyPointer(WRITABLE, &EXPONENTS)]) },
        ilogb => &const { gives(WORDS, &[Numbers(Scalar::Float, Width::Any, Count::OfKey)]) },
        ldexp | pown | rootn => &const { gives(FLOATS, &[Same, EXPONENTS]) },
        nan => &const { gives(FLOATS, &[MASK]) },
        cross => &const { gives(Numbers(Scalar::Float, Width::Any, Count::Of(&[3, 4])), &[Same]) },
        distance | fast_distance | length | fast_length => &const { takes(&[POINT, Same], Component) },
        normalize | fast_normalize => &const { gives(POINT, &[Same]) },
        s_abs..=u_sub_sat | popcount | u_abs..=u_mad_hi => {
            &const { gives(Numbers(Scalar::Int, Width::Any, ANY_COUNT), &[Same]) }
        }
        u_upsample | s_upsample => &const {
            let halves = &[Numbers(Scalar::Either, Width::HalfOfKey, Count::OfKey), Previous];
            gives(Numbers(Scalar::Int, Width::Of(&[16, 32, 64]), ANY_COUNT), halves)
        },
        s_mad24..=u_mul24 => &const { gives(WORDS, &[Same]) },
        bitselect => &const { gives(NUMBERS, &[Same]) },
        select => &const { gives(NUMBERS, &[Same, Same, MASK]) },
        vloadn => &const { gives(NUMBER_VECTOR, &[Size, Pointer(READABLE, &Component), Length]) },
        vstoren => &const { takes(&[NUMBER_VECTOR, Size, Pointer(WRITABLE, &Component)], Void) },
        vload_half => &const { gives(Numbers(Scalar::Float, Width::Any, SCALAR), &[Size, HALF_SOURCE]) },
        vload_halfn | vloada_halfn => {
            &const { gives(Numbers(Scalar::Float, Width::Any, VECTOR), &[Size, HALF_SOURCE, Length]) }
        }
        vstore_half | vstore_half_r => {
            &const { takes(&[Numbers(Scalar::Float, WIDE, SCALAR), Size, HALF_TARGET, Anything], Void) }
        }
        vstore_halfn | vstore_halfn_r | vstorea_halfn | vstorea_halfn_r => {
            &const { takes(&[Numbers(Scalar::Float, WIDE, VECTOR), Size, HALF_TARGET, Anything], Void) }
        }
        shuffle => &const { gives(SHUFFLE_RESULT, &[SHUFFLE_SOURCE, MASK]) },
        shuffle2 => &const { gives(SHUFFLE_RESULT, &[SHUFFLE_SOURCE, Previous, MASK]) },
        printf if cx.has_extension(Extension::SPV_EXT_relaxed_printf_string_address_space) => {
            &const { gives(INT32, &[AnyPointer(READABLE, &Text), Anything]) }
        }
        printf => &const { gives(INT32, &[AnyPointer(&[C::UniformConstant], &Text), Anything]) },
        prefetch => &const { gives(Void, &[Pointer(&[C::CrossWorkgroup], &NUMBERS), Size]) },
        _ => &const { gives(FLOATS, &[Same]) },
    }
}
