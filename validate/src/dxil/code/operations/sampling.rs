//! Samples, gathers and levels of detail.

use std::ops::{Range, RangeInclusive};

use super::Site;
use super::handles::{self, describe};
use super::textures::dimensions;
use crate::dxil::prelude::*;

rules! {
    /// The operations that compare take a comparison sampler, and the others a plain one.
    ///
    /// In HLSL those are `SamplerComparisonState` and `SamplerState`. From Shader Model 6.8, `CalculateLOD` takes both.
    SAMPLER_MODE = "dxil-sampler-mismatch" {
        section: "DXIL, Sample",
        references: ["Instr.SamplerModeForSample", "Instr.SamplerModeForSampleC", "Instr.SamplerModeForLOD"],
        example: "
            ; profile: ps_6_0
            ; srv: Texture1D
            ; sampler: Comparison
            ; sampler: Default
            %colour = call %dx.types.ResRet.f32 @dx.op.sample.f32(i32 60, %dx.types.Handle %srv0, %dx.types.Handle %sampler0, float 0.0, float undef, float undef, float undef, i32 undef, i32 undef, i32 undef, float undef)
            %shadow = call %dx.types.ResRet.f32 @dx.op.sampleCmpLevelZero.f32(i32 65, %dx.types.Handle %srv0, %dx.types.Handle %sampler1, float 0.0, float undef, float undef, float undef, i32 undef, i32 undef, i32 undef, float 0.5)
            %level = call float @dx.op.calculateLOD.f32(i32 81, %dx.types.Handle %srv0, %dx.types.Handle %sampler0, float 0.0, float undef, float undef, i1 true)
        ",
    }

    /// Only textures with one sample to a texel are sampled.
    ///
    /// A comparison cannot take a 3D texture, and a gather takes only 2D textures, cubes and arrays of those.
    SAMPLED_KIND = "dxil-sampled-kind" {
        section: "DXIL, Sample",
        references: [
            "Instr.ResourceKindForSample", "Instr.ResourceKindForSampleC", "Instr.ResourceKindForGather",
            "Instr.ResourceKindForCalcLOD",
        ],
        example: "
            ; profile: ps_6_0
            ; srv: TypedBuffer
            ; sampler: Default
            ; sampler: Comparison
            %colour = call %dx.types.ResRet.f32 @dx.op.sample.f32(i32 60, %dx.types.Handle %srv0, %dx.types.Handle %sampler0, float 0.0, float undef, float undef, float undef, i32 undef, i32 undef, i32 undef, float undef)
            %shadow = call %dx.types.ResRet.f32 @dx.op.sampleCmpLevelZero.f32(i32 65, %dx.types.Handle %srv0, %dx.types.Handle %sampler1, float 0.0, float undef, float undef, float undef, i32 undef, i32 undef, i32 undef, float 0.5)
            %reds = call %dx.types.ResRet.f32 @dx.op.textureGather.f32(i32 73, %dx.types.Handle %srv0, %dx.types.Handle %sampler0, float 0.0, float undef, float undef, float undef, i32 undef, i32 undef, i32 0)
            %level = call float @dx.op.calculateLOD.f32(i32 81, %dx.types.Handle %srv0, %dx.types.Handle %sampler0, float 0.0, float undef, float undef, i1 true)
        ",
    }

    /// A sampled texture holds floats of 16 or 32 bits.
    ///
    /// From Shader Model 6.7 it may hold integers of those widths, unless the operation compares.
    SAMPLED_TYPE = "dxil-sampled-type" {
        section: "DXIL, Sample",
        references: ["Instr.SampleCompType"],
        example: "
            ; srv: Texture1D type=U32
            ; sampler: Default
            %index = call %dx.types.ResRet.i32 @dx.op.sampleLevel.i32(i32 62, %dx.types.Handle %srv0, %dx.types.Handle %sampler0, float 0.0, float undef, float undef, float undef, i32 undef, i32 undef, i32 undef, float 0.0)
        ",
    }

    /// A constant bias is from -16 to 15.99.
    ///
    /// That is the range of a sampler's own bias in Direct3D.
    SAMPLE_BIAS = "dxil-sample-bias" {
        section: "DXIL, SampleBias",
        references: ["Instr.ImmBiasForSampleB"],
        example: "
            ; profile: ps_6_0
            ; srv: Texture1D
            ; sampler: Default
            %colour = call %dx.types.ResRet.f32 @dx.op.sampleBias.f32(i32 61, %dx.types.Handle %srv0, %dx.types.Handle %sampler0, float 0.0, float undef, float undef, float undef, i32 undef, i32 undef, i32 undef, float 16.0, float undef)
        ",
    }
}

const COORDINATES: Range<usize> = 3..7;
const OFFSETS: Range<usize> = 7..10;
const GATHER_OFFSETS: Range<usize> = 7..9;
const LEVEL_COORDINATES: Range<usize> = 3..6;
const BIASES: RangeInclusive<f32> = -16.0..=15.99;

pub fn check(site: &Site<'_, '_>) {
    match site.opcode {
        Opcode::Sample | Opcode::SampleBias | Opcode::SampleLevel | Opcode::SampleGrad => check_sample(site, false),
        Opcode::SampleCmp
        | Opcode::SampleCmpBias
        | Opcode::SampleCmpLevel
        | Opcode::SampleCmpLevelZero
        | Opcode::SampleCmpGrad => check_sample(site, true),
        Opcode::TextureGather => check_gather(site, false),
        Opcode::TextureGatherCmp => check_gather(site, true),
        Opcode::CalculateLOD => check_level(site),
        _ => {}
    }
}

/// `compares` is none where either kind of sampler will do.
fn check_sampler(site: &Site<'_, '_>, compares: Option<bool>) {
    let (sampler, opcode) = (site.resource(2), site.opcode);
    let is_right = sampler.class() == ResourceClass::Sampler
        && compares.is_none_or(|compares| compares == sampler.has_counter_or_compares());
    let (reference, expected) = match compares {
        Some(true) => ("Instr.SamplerModeForSampleC", "a comparison sampler"),
        Some(false) if opcode == Opcode::CalculateLOD => ("Instr.SamplerModeForLOD", "a plain sampler"),
        Some(false) => ("Instr.SamplerModeForSample", "a plain sampler"),
        None => ("Instr.SamplerModeForLOD", "a sampler"),
    };
    demand!(site, is_right, SAMPLER_MODE[reference], "{opcode} needs {expected}, not {}", describe(sampler));
}

fn check_kind(site: &Site<'_, '_>, texture: ResourceProperties, is_right: bool, reference: &'static str) -> bool {
    demand!(site, is_right, SAMPLED_KIND[reference], "{} cannot read {}", site.opcode, describe(texture))
}

fn is_sampled(kind: ResourceKind) -> bool {
    kind.is_texture() && !kind.is_multisampled()
}

fn check_coordinates(site: &Site<'_, '_>, kind: ResourceKind) {
    site.check_coordinates(kind, COORDINATES, dimensions(kind) + usize::from(kind.is_array()));
}

fn check_sample(site: &Site<'_, '_>, compares: bool) {
    check_sampler(site, Some(compares));
    let (texture, is_advanced) = (site.accessed(handles::SAMPLE), site.cx.shader_model_at_least(7));
    let (kind, opcode) = (texture.kind(), site.opcode);
    let component = if kind.is_typed() { texture.component_type() } else { ComponentType::Invalid };
    let is_integer = (ComponentType::I16..=ComponentType::U32).contains(&component);
    let is_filtered = component.is_float() && component.bits() <= 32 || is_integer && is_advanced && !compares;
    demand!(site, is_filtered, SAMPLED_TYPE, "{opcode} cannot filter components of type {component}");
    let reference = if compares { "Instr.ResourceKindForSampleC" } else { "Instr.ResourceKindForSample" };
    check_kind(site, texture, is_sampled(kind) && !(compares && kind == ResourceKind::Texture3D), reference);
    if is_sampled(kind) {
        check_coordinates(site, kind);
        site.check_offsets(kind, OFFSETS, is_advanced);
    }
    if matches!(opcode, Opcode::SampleBias | Opcode::SampleCmpBias)
        && let Some(bias) = site.argument(OFFSETS.end + usize::from(compares)).float().map(|bias| bias as f32)
    {
        demand!(site, bias.is_nan() || BIASES.contains(&bias), SAMPLE_BIAS, "the bias {bias} is outside -16 to 15.99");
    }
}

fn check_gather(site: &Site<'_, '_>, compares: bool) {
    check_sampler(site, Some(compares));
    let texture = site.accessed(handles::SAMPLE);
    if texture.class() == ResourceClass::Srv {
        let kind = texture.kind();
        check_coordinates(site, kind);
        let has_quads = kind.is_cube() || is_sampled(kind) && dimensions(kind) == 2;
        if check_kind(site, texture, has_quads, "Instr.ResourceKindForGather") {
            site.check_offsets(kind, GATHER_OFFSETS, true);
        }
    }
}

fn check_level(site: &Site<'_, '_>) {
    check_sampler(site, (!site.cx.shader_model_at_least(8)).then_some(false));
    let texture = site.accessed(handles::SAMPLE);
    if texture.class() == ResourceClass::Srv {
        site.check_coordinates(texture.kind(), LEVEL_COORDINATES, dimensions(texture.kind()));
        check_kind(site, texture, is_sampled(texture.kind()), "Instr.ResourceKindForCalcLOD");
    }
}
