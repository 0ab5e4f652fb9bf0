//! The instructions that take a sampler.

use spvdx_model::dxil::{Opcode, ResourceKind};
use spvdx_model::llvm::{Value, op as ir};
use spvdx_model::spirv::{ImageOperands as O, op};
use spvdx_model::{Id, Op};

use super::textures::{Image, Operands, all_of, numbers, padded};
use super::{Lowering, View};
use crate::Result;
use crate::hub::Operation;

/// The first shader models that sample integers or with a computed offset, and that ask a comparison sampler for a level.
const ADVANCED_MINOR: u32 = 7;
const COMPARISON_LEVEL_MINOR: u32 = 8;
const SAMPLE_OFFSETS: std::ops::RangeInclusive<i64> = -8..=7;
const GATHER_OFFSETS: std::ops::RangeInclusive<i64> = -32..=31;

pub const PLAIN: [Op; 6] = [
    op::ImageSampleImplicitLod,
    op::ImageSampleExplicitLod,
    op::ImageSampleProjImplicitLod,
    op::ImageSampleProjExplicitLod,
    op::ImageSparseSampleImplicitLod,
    op::ImageSparseSampleExplicitLod,
];
pub const COMPARING: [Op; 6] = [
    op::ImageSampleDrefImplicitLod,
    op::ImageSampleDrefExplicitLod,
    op::ImageSampleProjDrefImplicitLod,
    op::ImageSampleProjDrefExplicitLod,
    op::ImageSparseSampleDrefImplicitLod,
    op::ImageSparseSampleDrefExplicitLod,
];
pub const GATHERS: [Op; 4] = [op::ImageGather, op::ImageSparseGather, op::ImageDrefGather, op::ImageSparseDrefGather];

pub fn takes_sampler(operation: Op) -> bool {
    operation == op::ImageQueryLod || PLAIN.contains(&operation) || GATHERS.contains(&operation) || compares(operation)
}

pub fn compares(operation: Op) -> bool {
    COMPARING.contains(&operation) || matches!(operation, op::ImageDrefGather | op::ImageSparseDrefGather)
}

fn projects(operation: Op) -> bool {
    (op::ImageSampleProjImplicitLod.0..=op::ImageSampleProjDrefExplicitLod.0).contains(&operation.0)
}

/// What every sample and gather starts with.
struct Start {
    image: Image,
    /// The two handles and the four coordinates.
    arguments: Vec<Id>,
    reference: Option<Id>,
}

fn start<'h>(l: &mut Lowering<'h>, inst: Value<'h>) -> Result<Start> {
    let operation = if let Some(Operation::Core(operation)) = Operation::of(*inst) { operation } else { op::Nop };
    let view = if compares(operation) { View::ComparisonSampler } else { View::Sampler };
    let (image, sampler) = (Image::open(l, inst)?, l.open(Operation::argument(*inst, 0), view)?);
    let mut coordinates = numbers(l, inst, 1)?;
    let mut reference = compares(operation).then(|| numbers(l, inst, 2)).transpose()?.map(|parts| parts[0]);
    if !l.out.type_view(coordinates[0]).is_float() {
        return Err(l.refuse("sampling with integer coordinates"));
    }
    if reference.is_some() && image.kind == ResourceKind::Texture3D {
        return Err(l.refuse("depth comparisons in a 3D texture"));
    }
    if let Some(&divisor) = coordinates.get(image.axes()).filter(|_| projects(operation)) {
        for value in coordinates[..image.axes()].iter_mut().chain(&mut reference) {
            *value = l.out.binary(ir::FDiv, *value, divisor);
        }
    }
    let arguments = [&[image.handle.id, sampler.id][..], &image.coordinates::<4>(&coordinates)].concat();
    Ok(Start { image, arguments, reference })
}

/// One for each axis but a cube's, and then none.
fn offsets<const N: usize>(
    l: &mut Lowering<'_>,
    image: Image,
    given: Option<&[Id]>,
    allowed: std::ops::RangeInclusive<i64>,
) -> Result<[Id; N]> {
    let zeros = vec![l.out.u32(0); if image.kind.is_cube() { 0 } else { image.axes() }];
    let mut known = given.into_iter().flatten().filter_map(|&offset| l.out.value(offset).signed_int());
    match known.find(|offset| !allowed.contains(offset)) {
        Some(offset) => Err(l.refuse(format!(
            "large texel offsets: {offset} is outside Direct3D's {} to {}",
            allowed.start(),
            allowed.end()
        ))),
        None => Ok(padded(given.unwrap_or(&zeros))),
    }
}

pub fn sample<'h>(l: &mut Lowering<'h>, inst: Value<'h>) -> Result<Vec<Id>> {
    let Start { image, mut arguments, reference } = start(l, inst)?;
    let operands = Operands::of(l, inst)?;
    if !image.component.is_float() {
        l.need(ADVANCED_MINOR, "sampling an integer texture")?;
    }
    if operands.offset().into_iter().flatten().any(|&offset| !l.out.value(offset).is_constant()) {
        l.need(ADVANCED_MINOR, "sampling with an offset that is not constant")?;
    }
    arguments.extend(offsets::<3>(l, image, operands.offset(), SAMPLE_OFFSETS)?.into_iter().chain(reference));
    let are_zero = |values: &[Id]| values.iter().all(|&value| l.out.value(value).float() == Some(0.0));
    let (plain, comparing) = if let Some(level) = operands.one(O::Lod) {
        arguments.push(level);
        let is_first = l.out.value(level).float() == Some(0.0);
        (Opcode::SampleLevel, if is_first { Opcode::SampleCmpLevelZero } else { Opcode::SampleCmpLevel })
    } else if reference.is_some() && operands.one(O::MinLod).is_none() && operands.all(O::Grad).is_some_and(are_zero) {
        // GLSL has no other way to name the first level of a shadow array.
        (Opcode::SampleGrad, Opcode::SampleCmpLevelZero)
    } else if let Some(gradients) = operands.all(O::Grad) {
        let (x, y) = gradients.split_at(gradients.len() / 2);
        arguments.extend([x, y].into_iter().flat_map(padded::<3>));
        (Opcode::SampleGrad, Opcode::SampleCmpGrad)
    } else if let Some(bias) = operands.one(O::Bias) {
        arguments.push(clamp_bias(l, bias));
        (Opcode::SampleBias, Opcode::SampleCmpBias)
    } else {
        (Opcode::Sample, Opcode::SampleCmp)
    };
    arguments.extend(operands.one(O::MinLod));
    let ty = image.component_type(l);
    let loaded = l.call(if reference.is_some() { comparing } else { plain }, ty, &arguments)?;
    image.result(l, inst, all_of(loaded))
}

/// Both APIs clamp a bias, but DXIL may not state one that is out of range.
fn clamp_bias(l: &mut Lowering<'_>, bias: Id) -> Id {
    const RANGE: (f64, f64) = (-16.0, 15.99);
    let ty = l.out.type_of(bias);
    l.out.value(bias).float().map_or(bias, |known| l.out.float(ty, known.clamp(RANGE.0, RANGE.1)))
}

pub fn gather<'h>(l: &mut Lowering<'h>, inst: Value<'h>) -> Result<Vec<Id>> {
    /// Of the four texels that a gather gives, the one that lies at its offset.
    const AT_OFFSET: u32 = 3;
    let (Start { image, arguments, reference }, operands) = (start(l, inst)?, Operands::of(l, inst)?);
    let level = operands.one(O::Lod).filter(|&level| !l.out.value(level).is_zero());
    if operands.one(O::Bias).or(level).or(operands.one(O::MinLod)).is_some() {
        return Err(l.refuse("gathering from a level other than the first"));
    }
    if image.is_wide {
        return Err(l.refuse("gathering from an image of 64-bit texels"));
    }
    let channel = if reference.is_some() { l.out.u32(0) } else { numbers(l, inst, 2)?[0] };
    if l.out.value(channel).int().is_none_or(|channel| channel > 3) {
        return Err(l.refuse("gathering a component that is not constant"));
    }
    let (opcode, ty) =
        (if reference.is_some() { Opcode::TextureGatherCmp } else { Opcode::TextureGather }, image.component_type(l));
    let mut gather_at = |offset| {
        let offset = offsets::<2>(l, image, offset, GATHER_OFFSETS)?;
        l.call(opcode, ty, &[&arguments[..], &offset, &[channel], reference.as_slice()].concat())
    };
    let components = match operands.all(O::ConstOffsets).or(operands.all(O::Offsets)) {
        Some(four) => {
            let loaded = four.chunks(2).map(|offset| gather_at(Some(offset))).collect::<Result<Vec<_>>>()?;
            padded::<4>(&loaded).map(|loaded| (loaded, AT_OFFSET))
        }
        None => all_of(gather_at(operands.offset())?),
    };
    image.result(l, inst, components)
}

pub fn level_of_detail<'h>(l: &mut Lowering<'h>, inst: Value<'h>) -> Result<Vec<Id>> {
    let (image, combined) = (Image::open(l, inst)?, Operation::argument(*inst, 0));
    let view = if l.has_view(combined, View::Sampler) { View::Sampler } else { View::ComparisonSampler };
    if view == View::ComparisonSampler {
        l.need(COMPARISON_LEVEL_MINOR, "the level of detail of a comparison sampler")?;
    }
    let (sampler, coordinates) = (l.open(combined, view)?, numbers(l, inst, 1)?);
    let ([x, y, z], ty) = (padded(&coordinates[..image.axes().min(coordinates.len())]), l.scalar_type(inst.ty())?);
    let level = |is_clamped| {
        let is_clamped = l.out.int(1, is_clamped);
        let level = l.call(Opcode::CalculateLOD, Id::NONE, &[image.handle.id, sampler.id, x, y, z, is_clamped])?;
        Ok(super::textures::convert(l, level, ty, true))
    };
    [1, 0].into_iter().map(level).collect()
}
