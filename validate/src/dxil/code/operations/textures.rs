//! Loads and stores of texels, and the coordinates and offsets that each kind of texture has.

use std::ops::Range;

use super::handles::{self, describe};
use super::{Site, buffers};
use crate::dxil::prelude::*;

rules! {
    /// `TextureLoad` and `TextureStore` are given a texture that is no cube.
    ///
    /// A cube is only sampled. View it as an array of 2D textures to reach single texels.
    TEXTURE_KIND = "dxil-texture-kind" {
        section: "DXIL, TextureLoad",
        references: ["Instr.ResourceKindForTextureLoad", "Instr.ResourceKindForTextureStore"],
        example: "
            ; uav: RawBuffer
            %texel = call %dx.types.ResRet.f32 @dx.op.textureLoad.f32(i32 66, %dx.types.Handle %uav0, i32 undef, i32 0, i32 undef, i32 undef, i32 undef, i32 undef, i32 undef)
            call void @dx.op.textureStore.f32(i32 67, %dx.types.Handle %uav0, i32 0, i32 undef, i32 undef, float 0.0, float 0.0, float 0.0, float 0.0, i8 15)
        ",
    }

    /// A load from a UAV has no mip level and no offset, and one from a multisampled texture names a sample.
    ///
    /// A UAV is a view of one level. What a load does not have is `undef`.
    TEXTURE_LOAD = "dxil-texture-load" {
        section: "DXIL, TextureLoad",
        references: ["Instr.MipOnUAVLoad", "Instr.OffsetOnUAVLoad", "Instr.SampleIndexForLoad2DMS"],
        example: "
            ; uav: Texture1D
            ; srv: Texture2DMS
            %texel = call %dx.types.ResRet.f32 @dx.op.textureLoad.f32(i32 66, %dx.types.Handle %uav0, i32 0, i32 0, i32 undef, i32 undef, i32 1, i32 undef, i32 undef)
            %sample = call %dx.types.ResRet.f32 @dx.op.textureLoad.f32(i32 66, %dx.types.Handle %srv0, i32 undef, i32 0, i32 0, i32 undef, i32 undef, i32 undef, i32 undef)
        ",
    }

    /// Sampling gives as many coordinates as the texture has, and `undef` for the rest.
    ///
    /// A cube has three. An array has one more for its layer, except in `CalculateLOD`.
    TEXTURE_COORDINATES = "dxil-texture-coordinates" {
        section: "DXIL, Sample",
        references: ["Instr.ResourceCoordinateMiss", "Instr.ResourceCoordinateTooMany"],
        example: "
            ; profile: ps_6_0
            ; srv: Texture2D
            ; sampler: Default
            %level = call float @dx.op.calculateLOD.f32(i32 81, %dx.types.Handle %srv0, %dx.types.Handle %sampler0, float 0.0, float undef, float 0.0, i1 true)
        ",
    }

    /// A texel offset has a value for each dimension of the texture, or none at all.
    ///
    /// Layers and cubes have no offsets. Before Shader Model 6.7 each is a constant from -8 to 7, except in a gather.
    TEXTURE_OFFSETS = "dxil-texture-offsets" {
        section: "DXIL, Sample",
        references: ["Instr.ResourceOffsetMiss", "Instr.ResourceOffsetTooMany", "Instr.TextureOffset"],
        example: "
            ; srv: Texture2D
            %texel = call %dx.types.ResRet.f32 @dx.op.textureLoad.f32(i32 66, %dx.types.Handle %srv0, i32 0, i32 0, i32 0, i32 undef, i32 8, i32 undef, i32 0)
        ",
    }
}

/// The dimensions of one layer of a resource. A structured buffer's offset counts as one.
pub fn dimensions(kind: ResourceKind) -> usize {
    match kind {
        ResourceKind::Texture1D | ResourceKind::Texture1DArray => 1,
        ResourceKind::TypedBuffer | ResourceKind::RawBuffer | ResourceKind::TBuffer => 1,
        ResourceKind::Texture3D | ResourceKind::TextureCube | ResourceKind::TextureCubeArray => 3,
        _ if kind.is_texture() || kind.is_feedback() || kind == ResourceKind::StructuredBuffer => 2,
        _ => 0,
    }
}

impl Site<'_, '_> {
    /// Of the `arguments`, the first `count` are given and the rest are not.
    pub(super) fn check_coordinates(&self, kind: ResourceKind, arguments: Range<usize>, count: usize) {
        for (position, index) in arguments.enumerate() {
            let (reference, verb) = match (position < count, self.is_given(index)) {
                (true, false) => ("Instr.ResourceCoordinateMiss", "cannot"),
                (false, true) => ("Instr.ResourceCoordinateTooMany", "must"),
                _ => continue,
            };
            let message = format!("for a {kind}, {} {verb} be undef", self.parameter(index));
            self.fail(&TEXTURE_COORDINATES, Some(reference), message);
        }
    }

    /// Checks which offsets are given and, unless they `may_vary`, their values.
    pub(super) fn check_offsets(&self, kind: ResourceKind, arguments: Range<usize>, may_vary: bool) {
        const CONSTANT_OFFSETS: Range<i64> = -8..8;
        let (has_offset, is_gather) = (self.is_given(arguments.start), arguments.len() == 2);
        // Only a gather refuses the first offset of a cube.
        let count = if kind.is_cube() { usize::from(!is_gather) } else { dimensions(kind) };
        for (position, index) in arguments.enumerate() {
            let (is_given, what) = (self.is_given(index), self.parameter(index));
            if position >= count {
                let reference = "Instr.ResourceOffsetTooMany";
                demand!(self, !is_given, TEXTURE_OFFSETS[reference], "for a {kind}, {what} must be undef");
            } else if has_offset && !is_given {
                let message = format!("for a {kind} with an offset, {what} cannot be undef");
                self.fail(&TEXTURE_OFFSETS, Some("Instr.ResourceOffsetMiss"), message);
            } else if has_offset && !may_vary {
                demand!(
                    self,
                    self.argument(index).signed_int().is_some_and(|offset| CONSTANT_OFFSETS.contains(&offset)),
                    TEXTURE_OFFSETS["Instr.TextureOffset"],
                    "before Shader Model 6.7, {what} must be a constant from -8 to 7"
                );
            }
        }
    }
}

pub fn check(site: &Site<'_, '_>) {
    const STORE_MASK: usize = 9;
    match site.opcode {
        Opcode::TextureLoad => check_load(site),
        Opcode::TextureStore => {
            check_kind(site, site.accessed(handles::STORE), "Instr.ResourceKindForTextureStore");
            buffers::check_mask(site, STORE_MASK, true);
        }
        _ => {}
    }
}

fn check_kind(site: &Site<'_, '_>, texture: ResourceProperties, reference: &'static str) -> bool {
    let (opcode, has_texels) = (site.opcode, texture.kind().is_texture() && !texture.kind().is_cube());
    demand!(
        site,
        has_texels,
        TEXTURE_KIND[reference],
        "{opcode} needs a 1D, 2D or 3D texture, not {}",
        describe(texture)
    )
}

fn check_load(site: &Site<'_, '_>) {
    const OFFSETS: Range<usize> = 6..9;
    let texture = site.accessed(handles::LOAD);
    let (kind, has_level) = (texture.kind(), site.is_given(2));
    if texture.class() == ResourceClass::Uav {
        let has_offset = OFFSETS.into_iter().any(|index| site.is_given(index));
        demand!(site, !has_offset, TEXTURE_LOAD["Instr.OffsetOnUAVLoad"], "for a UAV, the offsets must be undef");
        let has_mip = has_level && !kind.is_multisampled();
        demand!(site, !has_mip, TEXTURE_LOAD["Instr.MipOnUAVLoad"], "for a UAV, the mip level must be undef");
    }
    if check_kind(site, texture, "Instr.ResourceKindForTextureLoad") {
        let lacks_sample = kind.is_multisampled() && !has_level;
        demand!(site, !lacks_sample, TEXTURE_LOAD["Instr.SampleIndexForLoad2DMS"], "a {kind} needs a sample's index");
        site.check_offsets(kind, OFFSETS, site.cx.shader_model_at_least(7));
    }
}
