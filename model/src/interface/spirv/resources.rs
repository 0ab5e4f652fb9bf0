//! Descriptors and push constants.

use super::{Reflector, types};
use crate::interface::{Member, Resource, ResourceKind};
use crate::spirv::{Decoration, Dim, ImageFormat, StorageClass, Type, op};
use crate::{InstRef, Malformed, Role};

/// An image type's Sampled operand for an image that is used without a sampler.
const STORAGE_IMAGE: u32 = 2;

/// The type of the object that a variable holds.
pub fn data_type(variable: InstRef<'_>) -> Type<'_> {
    if variable.op() == op::UntypedVariableKHR { Type(variable.arg(1)) } else { variable.ty().pointee() }
}

impl Reflector<'_> {
    pub fn resources(&self) -> Result<Vec<Resource>, Malformed> {
        let variables = self.module.insts().filter(|inst| inst.role() == Role::Variable);
        let mut resources: Vec<_> =
            variables.filter_map(|variable| self.resource(variable).transpose()).collect::<Result<_, _>>()?;
        resources.sort_by_key(|resource| (resource.binding.is_none(), resource.set, resource.binding));
        Ok(resources)
    }

    fn resource(&self, variable: InstRef<'_>) -> Result<Option<Resource>, Malformed> {
        let (id, mut ty, mut count) = (variable.result(), data_type(variable), Some(1u32));
        while ty.is_array() {
            count = count.zip(types::length(ty)).and_then(|(count, length)| count.checked_mul(length.try_into().ok()?));
            ty = ty.element();
        }
        let binding = self.value_of(id, Decoration::Binding);
        let image = if ty.op() == op::TypeSampledImage { ty.part(0) } else { ty };
        let kind = match (StorageClass(variable.word(0)), ty.op()) {
            (StorageClass::PushConstant, _) => ResourceKind::PushConstants,
            (StorageClass::ShaderRecordBufferKHR, _) => ResourceKind::ShaderRecord,
            (StorageClass::Uniform, _) if !self.decorations.has(ty.id(), Decoration::BufferBlock) => {
                ResourceKind::ConstantBuffer
            }
            (StorageClass::Uniform | StorageClass::StorageBuffer, _) => ResourceKind::StorageBuffer,
            (StorageClass::UniformConstant, op::TypeSampler) => ResourceKind::Sampler,
            (StorageClass::UniformConstant, op::TypeAccelerationStructureKHR) => ResourceKind::AccelerationStructure,
            (StorageClass::UniformConstant, op::TypeImage | op::TypeSampledImage) => match Dim(image.0.word(1)) {
                Dim::Buffer => ResourceKind::TypedBuffer,
                Dim::SubpassData => ResourceKind::InputAttachment,
                _ if image != ty => ResourceKind::CombinedTextureSampler,
                _ => ResourceKind::Texture,
            },
            _ if binding.is_some() => ResourceKind::Other,
            _ => return Ok(None),
        };
        let image = Some(image).filter(|image| image.op() == op::TypeImage);
        let has_dimension = matches!(kind, ResourceKind::Texture | ResourceKind::CombinedTextureSampler);
        let is_read_only = |index| self.decorations.find_member(ty.id(), index, Decoration::NonWritable).is_some();
        let writable = match kind {
            ResourceKind::StorageBuffer => {
                !self.decorations.has(id, Decoration::NonWritable) && !(0..ty.members().len() as u32).all(is_read_only)
            }
            // A storage image needs its own kind of descriptor, even if the shader only reads it.
            ResourceKind::Texture | ResourceKind::TypedBuffer => {
                image.is_some_and(|image| image.0.word(5) == STORAGE_IMAGE)
            }
            _ => false,
        };
        let format = image.map(|image| ImageFormat(image.0.word(6))).filter(|&format| format != ImageFormat::Unknown);
        self.budget.spend(0, variable.offset())?;
        Ok(Some(Resource {
            name: Some(self.name(id, None)).filter(|name| !name.is_empty()).unwrap_or_else(|| self.name(ty.id(), None)),
            kind,
            set: self.value_of(id, Decoration::DescriptorSet),
            binding,
            register_class: None,
            count,
            writable,
            has_counter: self.decorations.has(id, Decoration::CounterBuffer),
            dimension: image.filter(|_| has_dimension).map(types::dimension),
            scalar_type: image.map(|image| types::scalar_name(image.part(0))),
            min_precision: false,
            image_format: format.map(|format| format.to_string()),
            attachment_index: self.value_of(id, Decoration::InputAttachmentIndex),
            size: None,
            is_stripped: false,
            members: self.members(ty, 0)?,
            file_offset: variable.offset(),
        }))
    }

    fn members(&self, holder: Type<'_>, depth: usize) -> Result<Vec<Member>, Malformed> {
        let member = |(index, ty): (u32, Type<'_>)| {
            self.budget.spend(depth, holder.0.offset())?;
            let value = |kind| self.decorations.find_member(holder.id(), index, kind).map(|found| found.value());
            let (mut innermost, mut outer_strides) = (ty, Vec::new());
            while innermost.is_array() && innermost.element().is_array() {
                outer_strides.extend(self.value_of(innermost.id(), Decoration::ArrayStride));
                innermost = innermost.element();
            }
            Ok(Member {
                name: self.name(holder.id(), Some(index)),
                offset: value(Decoration::Offset),
                type_name: types::name(ty),
                min_precision: false,
                array_stride: self.value_of(innermost.id(), Decoration::ArrayStride).filter(|_| ty.is_array()),
                outer_strides,
                matrix_stride: value(Decoration::MatrixStride),
                row_major: ty.without_arrays().is_matrix() && value(Decoration::RowMajor).is_none(),
                members: self.members(ty.without_arrays(), depth + 1)?,
            })
        };
        (0..).zip(holder.members()).map(member).collect()
    }
}
