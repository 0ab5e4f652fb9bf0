//! The signatures of `GLSL.std.450`.
#![allow(non_upper_case_globals, reason = "the instructions are named as the grammar names them")]

use spvdx_model::spirv::ext::Glsl::*;
use spvdx_model::spirv::{Extension, StorageClass};

use super::signature::Want::{Component, Numbers, Pair, Pointer, Same, SquareMatrix};
use super::signature::{Count, SCALAR, Scalar, Signature, WORD, Want, Width, gives, takes};

const FLOATS: Want = Numbers(Scalar::Float, Width::Any, Count::Any);
const INT32: Want = Numbers(Scalar::Int, WORD, SCALAR);
const VEC2: Want = Numbers(Scalar::Float, WORD, Count::Of(&[2]));
const VEC4: Want = Numbers(Scalar::Float, WORD, Count::Of(&[4]));
const IVEC2: Want = Numbers(Scalar::Int, WORD, Count::Of(&[2]));
const DOUBLE: Want = Numbers(Scalar::Float, Width::Of(&[64]), SCALAR);
/// Integers like the key, of either signedness.
const ALIKE: Want = Numbers(Scalar::Int, Width::OfKey, Count::OfKey);
const EXPONENTS: Want = Numbers(Scalar::Int, Width::WordOrHalfWith(Extension::SPV_AMD_gpu_shader_int16), Count::OfKey);
const INTERPOLATED_WIDTH: Width = Width::WordOrHalfWith(Extension::SPV_AMD_gpu_shader_half_float);
const INTERPOLATED: Want = Numbers(Scalar::Float, INTERPOLATED_WIDTH, Count::Any);
const INTERPOLANT: Want = Pointer(&[StorageClass::Input], &Same);

#[rustfmt::skip]
pub fn signature(number: u32) -> &'static Signature {
    match number {
        Radians..=Log2 => &const { gives(Numbers(Scalar::Float, Width::Of(&[16, 32]), Count::Any), &[Same]) },
        SAbs | SSign | UMin | SMin | UMax | SMax | UClamp | SClamp | FindILsb => {
            &const { gives(Numbers(Scalar::Int, Width::Any, Count::Any), &[ALIKE]) }
        }
        FindSMsb | FindUMsb => &const { gives(Numbers(Scalar::Int, WORD, Count::Any), &[ALIKE]) },
        Determinant => &const { takes(&[SquareMatrix], Component) },
        MatrixInverse => &const { gives(SquareMatrix, &[Same]) },
        Modf => &const { gives(FLOATS, &[Same, Pointer(&[], &Same)]) },
        ModfStruct => &const { takes(&[FLOATS], Pair(&Same, &Same)) },
        Frexp => &const { gives(FLOATS, &[Same, Pointer(&[], &EXPONENTS)]) },
        FrexpStruct => &const { takes(&[FLOATS], Pair(&Same, &EXPONENTS)) },
        Ldexp => &const { gives(FLOATS, &[Same, Numbers(Scalar::Int, Width::Any, Count::OfKey)]) },
        PackSnorm4x8 | PackUnorm4x8 => &const { gives(INT32, &[VEC4]) },
        PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => &const { gives(INT32, &[VEC2]) },
        PackDouble2x32 => &const { gives(DOUBLE, &[IVEC2]) },
        UnpackSnorm4x8 | UnpackUnorm4x8 => &const { gives(VEC4, &[INT32]) },
        UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 => &const { gives(VEC2, &[INT32]) },
        UnpackDouble2x32 => &const { gives(IVEC2, &[DOUBLE]) },
        Length | Distance => &const { takes(&[FLOATS, Numbers(Scalar::OfKey, Width::Any, Count::OfKey)], Component) },
        Cross => &const { gives(Numbers(Scalar::Float, Width::Any, Count::Of(&[3])), &[Same]) },
        Refract => &const { gives(FLOATS, &[Same, Same, Numbers(Scalar::Float, Width::Any, SCALAR)]) },
        InterpolateAtCentroid | InterpolateAtSample => &const { gives(INTERPOLATED, &[INTERPOLANT, INT32]) },
        InterpolateAtOffset => {
            &const { gives(INTERPOLATED, &[INTERPOLANT, Numbers(Scalar::Float, INTERPOLATED_WIDTH, Count::Of(&[2]))]) }
        }
        _ => &const { gives(FLOATS, &[Same]) },
    }
}
