//! The shader operations that map one to one: the same arguments, in the same order, with the same meaning.
//!
//! Each lift and lowering looks here first. It lists the others itself, each with the function that expands it.

use spvdx_model::Op;
use spvdx_model::dxil::Opcode as D;
use spvdx_model::llvm::rmw;
use spvdx_model::spirv::ext::{Glsl, OpenCl};
use spvdx_model::spirv::{ExtSet, op};

use crate::hub::Operation;

/// One operation. DXIL's takes scalars where the others also take vectors.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub hub: Operation,
    pub dxil: Option<D>,
    /// Without `llvm.` and the suffix for its types. `*` stands for `dx` or `spv`; the first name is the one to write.
    pub intrinsics: &'static [&'static str],
    /// The instruction of `OpenCL.std` that a kernel uses in place of `hub`.
    pub kernel: Option<Operation>,
}

const fn row(hub: Operation, dxil: Option<D>, intrinsics: &'static [&'static str]) -> Row {
    Row { hub, dxil, intrinsics, kernel: None }
}

const fn math(glsl: u32, dxil: Option<D>, intrinsics: &'static [&'static str], opencl: u32) -> Row {
    Row { hub: Operation::glsl(glsl), dxil, intrinsics, kernel: Some(Operation::Extended(ExtSet::OpenCl, opencl)) }
}

use Operation::Core;

pub static OPERATIONS: &[Row] = &[
    math(Glsl::FAbs, Some(D::FAbs), &["fabs"], OpenCl::fabs),
    math(Glsl::Sin, Some(D::Sin), &["sin"], OpenCl::sin),
    math(Glsl::Cos, Some(D::Cos), &["cos"], OpenCl::cos),
    math(Glsl::Tan, Some(D::Tan), &["tan"], OpenCl::tan),
    math(Glsl::Asin, Some(D::Asin), &["asin"], OpenCl::asin),
    math(Glsl::Acos, Some(D::Acos), &["acos"], OpenCl::acos),
    math(Glsl::Atan, Some(D::Atan), &["atan"], OpenCl::atan),
    math(Glsl::Atan2, None, &["atan2"], OpenCl::atan2),
    math(Glsl::Sinh, Some(D::Hsin), &["sinh"], OpenCl::sinh),
    math(Glsl::Cosh, Some(D::Hcos), &["cosh"], OpenCl::cosh),
    math(Glsl::Tanh, Some(D::Htan), &["tanh"], OpenCl::tanh),
    math(Glsl::Exp, None, &["exp"], OpenCl::exp),
    math(Glsl::Exp2, Some(D::Exp), &["exp2"], OpenCl::exp2),
    math(Glsl::Log, None, &["log"], OpenCl::log),
    math(Glsl::Log2, Some(D::Log), &["log2"], OpenCl::log2),
    math(Glsl::Pow, None, &["pow"], OpenCl::pow),
    math(Glsl::Sqrt, Some(D::Sqrt), &["sqrt"], OpenCl::sqrt),
    math(Glsl::InverseSqrt, Some(D::Rsqrt), &["*.rsqrt"], OpenCl::rsqrt),
    math(Glsl::RoundEven, Some(D::Round_ne), &["roundeven", "rint", "nearbyint"], OpenCl::rint),
    math(Glsl::Floor, Some(D::Round_ni), &["floor"], OpenCl::floor),
    math(Glsl::Ceil, Some(D::Round_pi), &["ceil"], OpenCl::ceil),
    math(Glsl::Trunc, Some(D::Round_z), &["trunc"], OpenCl::trunc),
    math(Glsl::NMin, Some(D::FMin), &["minnum"], OpenCl::fmin),
    math(Glsl::NMax, Some(D::FMax), &["maxnum"], OpenCl::fmax),
    math(Glsl::SMin, Some(D::IMin), &["smin"], OpenCl::s_min),
    math(Glsl::SMax, Some(D::IMax), &["smax"], OpenCl::s_max),
    math(Glsl::UMin, Some(D::UMin), &["umin"], OpenCl::u_min),
    math(Glsl::UMax, Some(D::UMax), &["umax"], OpenCl::u_max),
    math(Glsl::Fma, None, &["fma"], OpenCl::fma),
    row(Operation::glsl(Glsl::Fract), Some(D::Frc), &["*.frac"]),
    row(Core(op::IsNan), Some(D::IsNaN), &["*.isnan"]),
    row(Core(op::IsInf), Some(D::IsInf), &["*.isinf"]),
    row(Core(op::BitReverse), Some(D::Bfrev), &["bitreverse"]),
    row(Core(op::DPdxCoarse), Some(D::DerivCoarseX), &["*.ddx.coarse"]),
    row(Core(op::DPdyCoarse), Some(D::DerivCoarseY), &["*.ddy.coarse"]),
    row(Core(op::DPdxFine), Some(D::DerivFineX), &["*.ddx.fine"]),
    row(Core(op::DPdyFine), Some(D::DerivFineY), &["*.ddy.fine"]),
];

/// The SPIR-V instruction for each operation of `atomicrmw` that has one. `fsub` adds the negated value.
pub const ATOMICS: [(u32, Op); 14] = [
    (rmw::EXCHANGE, op::AtomicExchange),
    (rmw::ADD, op::AtomicIAdd),
    (rmw::SUB, op::AtomicISub),
    (rmw::AND, op::AtomicAnd),
    (rmw::OR, op::AtomicOr),
    (rmw::XOR, op::AtomicXor),
    (rmw::MAX, op::AtomicSMax),
    (rmw::MIN, op::AtomicSMin),
    (rmw::UMAX, op::AtomicUMax),
    (rmw::UMIN, op::AtomicUMin),
    (rmw::FADD, op::AtomicFAddEXT),
    (rmw::FSUB, op::AtomicFAddEXT),
    (rmw::FMAX, op::AtomicFMaxEXT),
    (rmw::FMIN, op::AtomicFMinEXT),
];

impl Row {
    pub fn of_dxil(opcode: D) -> Option<&'static Self> {
        OPERATIONS.iter().find(|row| row.dxil == Some(opcode))
    }
}
