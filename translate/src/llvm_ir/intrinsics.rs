//! The intrinsics that are one SPIR-V instruction or one built-in variable, beyond the rows of
//! [`OPERATIONS`](crate::operations::OPERATIONS).

use spvdx_model::spirv::ext::Glsl;
use spvdx_model::spirv::{BuiltIn, GroupOperation, MemorySemantics, Scope, op};

use crate::hub::Operation::{self, Core};

/// The LLVM whose `llvm.spv.*` intrinsics these are. Others have other signatures under the same names.
pub const SPV_VERSION: u32 = 22;

/// The first LLVM with a generic intrinsic, for those that LLVM 17 lacks.
pub fn first_version(name: &str) -> u32 {
    match name {
        "tan" | "asin" | "acos" | "atan" | "sinh" | "cosh" | "tanh" => 19,
        "atan2" => 20,
        _ if name.starts_with("spv.") => SPV_VERSION,
        _ => 0,
    }
}

/// An argument of the instruction that the intrinsic does not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Implied {
    Constant(u32),
    Literal(u32),
}

/// The types that an intrinsic takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// Only those that the instruction has. Its name has no suffix.
    Fixed,
    Any,
    Floats,
    Integers,
    /// 32-bit integers, in the result too.
    Words,
}

#[derive(Clone, Copy, Debug)]
pub struct Intrinsic {
    /// Without `llvm.`. The suffix is the type of its first argument.
    pub name: &'static str,
    pub operation: Operation,
    /// The instruction's first arguments. The intrinsic's own follow them.
    pub implied: &'static [Implied],
    pub takes: Takes,
}

const fn row(name: &'static str, operation: Operation, implied: &'static [Implied], takes: Takes) -> Intrinsic {
    Intrinsic { name, operation, implied, takes }
}

const fn glsl(name: &'static str, number: u32, takes: Takes) -> Intrinsic {
    row(name, Operation::glsl(number), &[], takes)
}

const WAVE: &[Implied] = &[Implied::Constant(Scope::Subgroup.0)];
const REDUCE: &[Implied] = &[Implied::Constant(Scope::Subgroup.0), Implied::Literal(GroupOperation::Reduce.0)];
const GROUP_BARRIER: &[Implied] = &[
    Implied::Constant(Scope::Workgroup.0),
    Implied::Constant(Scope::Workgroup.0),
    Implied::Constant(MemorySemantics::AcquireRelease.0 | MemorySemantics::WorkgroupMemory.0),
];

use Takes::{Any, Fixed, Floats, Integers, Words};

/// A name that several rows have is told apart by its types.
#[rustfmt::skip]
pub static INTRINSICS: &[Intrinsic] = &[
    glsl("spv.cross", Glsl::Cross, Floats),
    glsl("spv.degrees", Glsl::Degrees, Floats),
    glsl("spv.radians", Glsl::Radians, Floats),
    glsl("spv.distance", Glsl::Distance, Floats),
    glsl("spv.length", Glsl::Length, Floats),
    glsl("spv.normalize", Glsl::Normalize, Floats),
    glsl("spv.faceforward", Glsl::FaceForward, Floats),
    glsl("spv.reflect", Glsl::Reflect, Floats),
    glsl("spv.lerp", Glsl::FMix, Floats),
    glsl("spv.smoothstep", Glsl::SmoothStep, Floats),
    glsl("spv.step", Glsl::Step, Floats),
    glsl("spv.nclamp", Glsl::NClamp, Floats),
    glsl("spv.sclamp", Glsl::SClamp, Integers),
    glsl("spv.uclamp", Glsl::UClamp, Integers),
    glsl("spv.firstbitlow", Glsl::FindILsb, Words),
    glsl("spv.firstbituhigh", Glsl::FindUMsb, Words),
    glsl("spv.firstbitshigh", Glsl::FindSMsb, Words),
    row("spv.fdot", Core(op::Dot), &[], Floats),
    row("spv.any", Core(op::Any), &[], Any),
    row("spv.all", Core(op::All), &[], Any),
    row("spv.ddx", Core(op::DPdx), &[], Floats),
    row("spv.ddy", Core(op::DPdy), &[], Floats),
    row("spv.fwidth", Core(op::Fwidth), &[], Floats),
    row("spv.discard", Core(op::DemoteToHelperInvocation), &[], Fixed),
    row("spv.group.memory.barrier.with.group.sync", Core(op::ControlBarrier), GROUP_BARRIER, Fixed),
    row("spv.wave.all", Core(op::GroupNonUniformAll), WAVE, Fixed),
    row("spv.wave.any", Core(op::GroupNonUniformAny), WAVE, Fixed),
    row("spv.wave.ballot", Core(op::GroupNonUniformBallot), WAVE, Fixed),
    row("spv.wave.is.first.lane", Core(op::GroupNonUniformElect), WAVE, Fixed),
    row("spv.wave.readlane", Core(op::GroupNonUniformShuffle), WAVE, Any),
    row("spv.wave.reduce.sum", Core(op::GroupNonUniformIAdd), REDUCE, Integers),
    row("spv.wave.reduce.sum", Core(op::GroupNonUniformFAdd), REDUCE, Floats),
    row("spv.wave.reduce.max", Core(op::GroupNonUniformSMax), REDUCE, Integers),
    row("spv.wave.reduce.max", Core(op::GroupNonUniformFMax), REDUCE, Floats),
    row("spv.wave.reduce.umax", Core(op::GroupNonUniformUMax), REDUCE, Integers),
    row("spv.wave.reduce.min", Core(op::GroupNonUniformSMin), REDUCE, Integers),
    row("spv.wave.reduce.min", Core(op::GroupNonUniformFMin), REDUCE, Floats),
    row("spv.wave.reduce.umin", Core(op::GroupNonUniformUMin), REDUCE, Integers),
];

impl Takes {
    /// Whether the type of a first argument is among them.
    pub fn includes(self, ty: spvdx_model::llvm::Type<'_>) -> bool {
        match self {
            Fixed | Any => true,
            Floats => ty.scalar().is_float(),
            Integers => ty.scalar().is_int(),
            Words => ty.scalar().int_bits() == Some(32),
        }
    }
}

/// The intrinsics that read a built-in, with its number of lanes. With three, the argument is a lane, and the name's
/// suffix the result's type.
pub const BUILT_INS: [(&str, BuiltIn, u32); 7] = [
    ("spv.thread.id", BuiltIn::GlobalInvocationId, 3),
    ("spv.thread.id.in.group", BuiltIn::LocalInvocationId, 3),
    ("spv.group.id", BuiltIn::WorkgroupId, 3),
    ("spv.num.workgroups", BuiltIn::NumWorkgroups, 3),
    ("spv.flattened.thread.id.in.group", BuiltIn::LocalInvocationIndex, 1),
    ("spv.num.subgroups", BuiltIn::NumSubgroups, 1),
    ("spv.subgroup.id", BuiltIn::SubgroupId, 1),
];

/// An intrinsic's name without `llvm.` and the suffixes for its types.
pub fn stem(name: &str) -> &str {
    let name = name.strip_prefix("llvm.").unwrap_or(name);
    let is_type = |part: &str| {
        let is_numbered =
            |prefix| part.strip_prefix(prefix).is_some_and(|rest: &str| rest.starts_with(char::is_numeric));
        ["i", "f", "bf", "v", "p", "a", "nxv"].into_iter().any(is_numbered)
            // LLVM corrects a suffix that is only the type's name.
            || matches!(part, "half" | "bfloat" | "float" | "double")
            || ["s_", "sl_", "tspirv", "tdx"].iter().any(|prefix| part.starts_with(prefix))
    };
    let mut dots = name.match_indices('.').map(|(dot, _)| dot);
    dots.find(|&dot| is_type(&name[dot + 1..])).map_or(name, |dot| &name[..dot])
}
