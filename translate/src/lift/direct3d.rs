//! Direct3D's operations in the hub's terms, for DXIL and for the intrinsics that clang emits in its place.

use spvdx_model::dxil::{SemanticKind, SignatureElement};
use spvdx_model::llvm::{float_predicate, int_predicate, op, rmw, scope};
use spvdx_model::spirv::ext::Glsl;
use spvdx_model::spirv::{
    BuiltIn, ExecutionMode, GroupOperation, ImageOperands, MemorySemantics, PackedVectorFormat, Scope, op as spv,
};
use spvdx_model::{Id, Op};

use crate::hub::{Emitter, Marks, Operation};
use crate::stages::is_per_sample;

/// A wave's operation for signed integers, for unsigned ones, and for floats.
pub type Forms = [Op; 3];

pub const SUM: Forms = [spv::GroupNonUniformIAdd, spv::GroupNonUniformIAdd, spv::GroupNonUniformFAdd];
pub const PRODUCT: Forms = [spv::GroupNonUniformIMul, spv::GroupNonUniformIMul, spv::GroupNonUniformFMul];
pub const MIN: Forms = [spv::GroupNonUniformSMin, spv::GroupNonUniformUMin, spv::GroupNonUniformFMin];
pub const MAX: Forms = [spv::GroupNonUniformSMax, spv::GroupNonUniformUMax, spv::GroupNonUniformFMax];
pub const AND: Forms = [spv::GroupNonUniformBitwiseAnd; 3];
pub const OR: Forms = [spv::GroupNonUniformBitwiseOr; 3];
pub const XOR: Forms = [spv::GroupNonUniformBitwiseXor; 3];

pub fn lanes_where(out: &mut Emitter, condition: Id) -> Id {
    let int = out.int_type(32);
    let mask = out.vector_type(int, 4);
    out.in_wave(spv::GroupNonUniformBallot, mask, &[condition])
}

pub fn count_lanes(out: &mut Emitter, mask: Id, span: GroupOperation) -> Id {
    let (span, int) = (out.literal(span.0), out.int_type(32));
    out.in_wave(spv::GroupNonUniformBallotBitCount, int, &[span, mask])
}

/// `memory` is the storage classes that it orders, as bits of `MemorySemantics`.
pub fn barrier(out: &mut Emitter, waits: bool, scope: Scope, memory: u32) {
    let semantics = if memory == 0 { 0 } else { memory | MemorySemantics::AcquireRelease.0 };
    let operands = [Scope::Workgroup.0, scope.0, semantics].map(|word| out.u32(word));
    if waits {
        out.native(spv::ControlBarrier, Id::NONE, &operands);
    } else if memory != 0 {
        out.native(spv::MemoryBarrier, Id::NONE, &operands[1..]);
    }
}

/// `uavs` is the scope in which it orders those, if it does.
pub fn fence(out: &mut Emitter, waits: bool, uavs: Option<Scope>, orders_shared: bool) {
    const UAVS: u32 = MemorySemantics::UniformMemory.0 | MemorySemantics::ImageMemory.0;
    let shared = if orders_shared { MemorySemantics::WorkgroupMemory.0 } else { 0 };
    barrier(out, waits, uavs.unwrap_or(Scope::Workgroup), uavs.map_or(0, |_| UAVS) | shared);
}

/// Gives the count before an increment, and after a decrement.
pub fn update_counter(out: &mut Emitter, counter: Id, step: i32) -> Id {
    let amount = out.u32(step as u32);
    let old = out.atomic(rmw::ADD, counter, amount, scope::DEVICE);
    if step < 0 { out.binary(op::Add, old, amount) } else { old }
}

/// The position of a bit, counted from the top of `width` bits. -1 stays.
pub fn from_top(out: &mut Emitter, position: Id, width: u32) -> Id {
    let ty = out.type_of(position);
    let [top, none] = [u64::from(width) - 1, u64::MAX].map(|bits| out.splat_bits(ty, bits));
    let (from_top, is_missing) = (out.binary(op::Sub, top, position), out.compare(int_predicate::EQ, position, none));
    out.select(is_missing, position, from_top)
}

pub fn dot_add_packed(out: &mut Emitter, operation: Op, [sum, left, right]: [Id; 3]) -> Id {
    let format = out.literal(PackedVectorFormat::PackedVectorFormat4x8Bit.0);
    let product = out.native(operation, out.type_of(sum), &[left, right, format]);
    out.binary(op::Add, sum, product)
}

pub fn from_half_bits(out: &mut Emitter, bits: Id) -> Id {
    let float = out.float_type(32);
    let pair = out.vector_type(float, 2);
    let both = out.native(Operation::glsl(Glsl::UnpackHalf2x16), pair, &[bits]);
    out.extract(both, 0)
}

/// However the packing rounds, one step back is enough where it went away from zero.
pub fn to_half_bits(out: &mut Emitter, value: Id) -> Id {
    out.marks = Marks::PRECISE;
    let (float, int) = (out.type_of(value), out.int_type(32));
    let zero = out.zero(float);
    let pair = out.vector(&[value, zero]);
    let bits = out.native(Operation::glsl(Glsl::PackHalf2x16), int, &[pair]);
    let [rounded, exact] = [from_half_bits(out, bits), value].map(|value| out.glsl(Glsl::FAbs, &[value]));
    let has_grown = out.compare(float_predicate::OGT, rounded, exact);
    let step = out.resize(has_grown, int, false);
    out.binary(op::Sub, bits, step)
}

/// The optional operands of an image instruction, in the order of their bits.
pub type Operands = Vec<(ImageOperands, Vec<Id>)>;

pub fn with_operands(out: &mut Emitter, mut arguments: Vec<Id>, operands: Operands) -> Vec<Id> {
    if !operands.is_empty() {
        arguments.push(out.literal(operands.iter().fold(0, |mask, (bit, _)| mask | bit.0)));
        arguments.extend(operands.into_iter().flat_map(|(_, values)| values));
    }
    arguments
}

/// What Vulkan counts in an index, and Direct3D does not.
pub fn base_of(index: BuiltIn) -> Option<BuiltIn> {
    match index {
        BuiltIn::VertexIndex => Some(BuiltIn::BaseVertex),
        BuiltIn::InstanceIndex => Some(BuiltIn::BaseInstance),
        _ => None,
    }
}

/// Whether a pixel shader with these inputs runs for each sample, and yet has its position at the pixel's centre.
/// Vulkan's is then that of the sample.
pub fn centres_position(inputs: &[SignatureElement]) -> bool {
    let is_at_centre = |it: &SignatureElement| !it.interpolation.is_sample() && !it.interpolation.is_centroid();
    is_per_sample(inputs) && inputs.iter().any(|it| it.kind == SemanticKind::Position && is_at_centre(it))
}

/// The corner and the centre of the pixel that a coordinate is in.
pub fn corner_and_centre(out: &mut Emitter, coordinate: Id) -> (Id, Id) {
    let (corner, half) = (out.glsl(Glsl::Floor, &[coordinate]), out.float(out.type_of(coordinate), 0.5));
    (corner, out.binary(op::FAdd, corner, half))
}

/// Which threads of a group form a quad: from Shader Model 6.6 a square, if the group is made of squares.
pub fn quad_mode(size: [u32; 3], has_squares: bool, has_derivatives: bool, has_quads: bool) -> Option<ExecutionMode> {
    let is_square = size[0].is_multiple_of(2) && size[1].is_multiple_of(2) && has_squares;
    if has_derivatives && !is_square {
        return Some(ExecutionMode::DerivativeGroupLinearKHR);
    }
    // In a group two threads wide, four threads in a row are a square already.
    (has_derivatives || is_square && size[0] > 2 && has_quads).then_some(ExecutionMode::DerivativeGroupQuadsKHR)
}
