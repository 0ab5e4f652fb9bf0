//! The `dx.*` and `spirv.*` types of resource handles.

use std::rc::Rc;

use spvdx_model::dxil::{ComponentType, ResourceKind as DxilKind};
use spvdx_model::llvm::{Type, op};
use spvdx_model::spirv::{self, ImageFormat as Format, StorageClass};
use spvdx_model::{Id, InstRef};

use super::layouts::{self, Layouts, Packing, Part};
use crate::hub::{Emitter, HlslType, ImageType, Layout, Resource, ResourceKind, space};
use crate::lift::dxil::layouts::{WORD, array, holding};
use crate::lift::dxil::resources::image_type;
use crate::llvm_ir::types;
use crate::{Failure, RegisterClass, Result};

/// `Sampled` of an image that is used without a sampler.
pub const STORAGE_IMAGE: u32 = 2;

/// What a handle's type says.
#[derive(Clone)]
pub struct Kind {
    pub class: RegisterClass,
    /// Without its place and its count.
    pub resource: Resource,
    pub space: u32,
    pub value_type: Id,
    pub contents: Contents,
}

#[derive(Clone)]
pub enum Contents {
    /// Bytes, or the elements of a structured buffer.
    Elements(Rc<Part>),
    Block(Rc<Part>),
    Texels(Texels),
    Nothing,
}

/// The texels of an image as the code sees them. The image's own components have at least 32 bits.
#[derive(Clone, Copy)]
pub struct Texels {
    pub scalar: Id,
    pub lanes: Option<u32>,
}

pub fn is_handle(ty: Type<'_>) -> bool {
    match ty.target_name() {
        Some(b"spirv.VulkanBuffer" | b"spirv.Image" | b"spirv.SignedImage" | b"spirv.Sampler") => true,
        Some(name) => name.starts_with(b"dx.") && layouts::padding(ty).is_none() && layouts::explicit(ty).is_none(),
        None => false,
    }
}

pub struct Reader<'a> {
    pub out: &'a mut Emitter,
    pub layouts: &'a mut Layouts,
    pub place: InstRef<'a>,
}

impl Reader<'_> {
    pub fn kind(&mut self, ty: Type<'_>) -> Result<Kind> {
        let place = self.place;
        let refusal = || Failure::unsupported(place, format!("resource: {ty}"));
        let mut kind = match (ty.target_name().unwrap_or_default(), ty.target_types().next(), ty.target_integers()) {
            (b"dx.RawBuffer", Some(element), &[writable, _, ..]) => {
                let kind = if element.int_bits() == Some(8) { DxilKind::RawBuffer } else { DxilKind::StructuredBuffer };
                Some(self.elements(element, writable != 0)?.declared_as(kind, ComponentType::Invalid, 0))
            }
            (b"dx.TypedBuffer", Some(texel), &[writable, _, signed]) => {
                self.dxil_image(DxilKind::TypedBuffer, texel, writable != 0, signed != 0)
            }
            (b"dx.Texture" | b"dx.MSTexture", Some(texel), &[writable, _, signed, kind]) => {
                self.dxil_image(DxilKind(kind), texel, writable != 0, signed != 0)
            }
            (b"dx.CBuffer", Some(contents), _) => Some(self.block(contents, space::UNIFORM, false)?),
            (b"dx.Sampler" | b"spirv.Sampler", ..) => {
                let sampler = self.out.native_type(spirv::op::TypeSampler, &[]);
                Some(Kind { class: RegisterClass::Sampler, ..opaque(sampler, Contents::Nothing, false) })
            }
            (types::BUFFER, Some(contents), &[class, writable]) => match (StorageClass(class), contents.element()) {
                (StorageClass::Uniform, _) => Some(self.block(contents, space::UNIFORM, false)?),
                (StorageClass::StorageBuffer, Some(element)) if contents.length() == Some(0) => {
                    Some(self.elements(element, writable != 0)?)
                }
                (StorageClass::StorageBuffer, _) => Some(self.block(contents, space::STORAGE_BUFFER, writable != 0)?),
                _ => None,
            },
            (name @ (b"spirv.Image" | b"spirv.SignedImage"), Some(scalar), numbers) => {
                self.image(name, scalar, numbers)
            }
            _ => None,
        }
        .ok_or_else(refusal)?;
        // Where others say whether they are rasteriser-ordered, a multisampled texture has its samples.
        let second = ty.target_integers().get(1).copied().unwrap_or(0);
        if let Some(declared) = &mut kind.resource.hlsl_type {
            if declared.kind.is_multisampled() {
                declared.sample_count = second;
            } else {
                (declared.is_rasterizer_ordered, kind.resource.is_rasterizer_ordered) = (second != 0, second != 0);
            }
        }
        Ok(kind)
    }

    fn elements(&mut self, element: Type<'_>, is_writable: bool) -> Result<Kind> {
        let part = self.layouts.part(element, self.layouts.storage, self.place)?;
        let layout = match &part.layout {
            _ if element.int_bits() == Some(8) => array(WORD, None, 4),
            Some(element) => Layout::Array { element: element.clone(), length: None, stride: part.packed as u32 },
            None => return Err(Failure::unsupported(self.place, format!("buffers that hold no number: {element}"))),
        };
        let contents = Contents::Elements(part);
        Ok(self.buffer(Rc::new(holding("", "", layout)), space::STORAGE_BUFFER, contents, is_writable))
    }

    pub fn block(&mut self, contents: Type<'_>, space: u32, is_writable: bool) -> Result<Kind> {
        let packing = match space {
            space::UNIFORM => Packing::Rows,
            space::PUSH_CONSTANT => self.layouts.storage,
            _ => Packing::Plain,
        };
        let part = self.layouts.part(contents, packing, self.place)?;
        if packing == Packing::Rows && self.layouts.storage == Packing::Scalars && part.has_flat_matrix {
            self.out.description.warn(
                "clang gives a matrix in a constant buffer no rows, so its elements are read one after the other; \
                 that is Direct3D's layout only if it has one column, or its columns are multiples of 16 bytes",
            );
        }
        let layout = match part.layout.clone() {
            Some(layout) if matches!(*layout, Layout::Struct { .. }) => layout,
            other => Rc::new(holding("", "", other.map_or(WORD, |layout| (*layout).clone()))),
        };
        Ok(self.buffer(layout, space, Contents::Block(part), is_writable))
    }

    fn buffer(&mut self, layout: Rc<Layout>, space: u32, contents: Contents, is_writable: bool) -> Kind {
        let plain = opaque(self.out.int_type(8), contents, is_writable);
        let class = if space == space::UNIFORM { RegisterClass::ConstantBuffer } else { plain.class };
        Kind { class, space, resource: Resource { kind: ResourceKind::Buffer(layout), ..plain.resource }, ..plain }
    }

    fn scalar(&mut self, ty: Type<'_>) -> Option<Id> {
        match ty.op() {
            op::TypeHalf | op::TypeFloat | op::TypeDouble => Some(self.out.simple_type(ty.op())),
            _ => ty.int_bits().filter(|bits| matches!(bits, 16 | 32 | 64)).map(|bits| self.out.int_type(bits)),
        }
    }

    fn dxil_image(&mut self, kind: DxilKind, texel: Type<'_>, is_writable: bool, is_signed: bool) -> Option<Kind> {
        use ComponentType as C;
        let (scalar, lanes) = (self.scalar(texel.scalar())?, u32::try_from(texel.lanes().unwrap_or(1)).ok()?);
        let of_width = |forms: [C; 3]| forms[if texel.scalar().is_float() { 2 } else { usize::from(!is_signed) }];
        let (component, count) = match texel.scalar().bits()? {
            16 => (of_width([C::I16, C::U16, C::F16]), lanes),
            32 => (of_width([C::I32, C::U32, C::F32]), lanes),
            _ if texel.is_int() => (of_width([C::I64, C::U64, C::F64]), 1),
            _ => (C::U32, lanes.saturating_mul(2)),
        };
        (kind.is_typed() && count <= 4).then(|| {
            let image = image_type(self.out, kind, (component, count), is_writable, false);
            let texels = Contents::Texels(Texels { scalar, lanes: Some(lanes) });
            opaque(image, texels, is_writable).declared_as(kind, component, count)
        })
    }

    fn image(&mut self, name: &[u8], component: Type<'_>, numbers: &[u32]) -> Option<Kind> {
        let scalar = self.scalar(component)?;
        let sampled_type = match component.bits()? {
            16 if component.is_float() => self.out.float_type(32),
            16 => self.out.int_type(32),
            // Vulkan has no texels of doubles, so their bits are kept in pairs of words.
            64 if component.is_float() => self.out.int_type(32),
            _ => scalar,
        };
        let ty = types::parse(self.out, name, &[sampled_type], numbers)?;
        let mut image = ImageType::of(self.out.ty(ty))?;
        // Before LLVM 21 only the format told the sign.
        let has_signed_format =
            (Format::Rgba32i.0..=Format::R8i.0).contains(&image.format.0) || image.format == Format::R64i;
        image.is_signed |= has_signed_format && component.is_int();
        let ty = self.out.image_type(image);
        let lanes = match image.format {
            Format::R32f | Format::R32i | Format::R32ui | Format::R64i | Format::R64ui => Some(1),
            Format::R16f | Format::R16i | Format::R16ui => Some(1),
            Format::Rgba32f | Format::Rgba32i | Format::Rgba32ui => Some(4),
            _ => None,
        };
        Some(opaque(ty, Contents::Texels(Texels { scalar, lanes }), image.sampled == STORAGE_IMAGE))
    }
}

fn opaque(value_type: Id, contents: Contents, is_writable: bool) -> Kind {
    let resource = Resource { is_writable, is_group_coherent: is_writable, ..Resource::new(ResourceKind::Opaque) };
    let class = if is_writable { RegisterClass::ReadWrite } else { RegisterClass::ReadOnly };
    Kind { class, resource, space: space::CONSTANT, value_type, contents }
}

impl Kind {
    fn declared_as(mut self, kind: DxilKind, component_type: ComponentType, components: u32) -> Self {
        self.resource.hlsl_type = Some(HlslType { kind, component_type, components, ..HlslType::default() });
        self
    }
}
