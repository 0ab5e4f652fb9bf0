//! Which layout rules the environment and the options choose.

use spvdx_model::spirv::layout::{Device, Extent, Layouts, Packing};

use super::explicit_layout::View;
use crate::DescriptorLayout;
use crate::spirv::prelude::*;

pub fn device(cx: &Context<'_>) -> Device {
    let unknown = Device::default();
    let descriptor =
        |given: Option<DescriptorLayout>| given.map_or(unknown.buffer, |it| Extent::fixed(it.size, it.alignment));
    let handle_bytes =
        cx.settings().find(|inst| inst.op() == op::SamplerImageAddressingModeNV).map(|inst| inst.word(0) / 8);
    Device {
        pointer: unknown.pointer,
        buffer: descriptor(cx.options.buffer_descriptor_layout),
        image: descriptor(cx.options.image_descriptor_layout),
        sampler: descriptor(cx.options.sampler_descriptor_layout),
        tensor: descriptor(cx.options.tensor_descriptor_layout),
        handle: handle_bytes.map(|bytes| Extent::fixed(bytes, bytes)),
    }
}

/// As [`Type::count`], and the length of an array that is as long as a descriptor whose layout the options give.
#[inline]
pub fn count_on_device<'m>(cx: &Context<'m>, ty: Type<'m>) -> Option<u64> {
    let is_sized_by_device = || ty.op() == op::TypeArray && ty.0.arg(1).op() == op::ConstantSizeOfEXT;
    ty.count().or_else(|| is_sized_by_device().then(|| Layouts::new(&cx.decorations, device(cx)).array_length(ty))?)
}

fn packing_of(is_extended: bool, is_relaxed: bool) -> Packing {
    match (is_extended, is_relaxed) {
        (true, true) => Packing::RelaxedExtended,
        (true, false) => Packing::Extended,
        (false, true) => Packing::RelaxedBase,
        (false, false) => Packing::Base,
    }
}

pub fn packing_for(cx: &Context<'_>, view: View<'_>) -> Packing {
    let options = cx.options;
    let is_scalar = match view.class {
        _ if view.inst.op() == op::AbortKHR => true,
        StorageClass::Workgroup => options.workgroup_scalar_block_layout,
        _ => options.scalar_block_layout,
    };
    if is_scalar {
        return Packing::Scalar;
    }
    let is_uniform_buffer =
        view.class == StorageClass::Uniform && !cx.decorations.has(view.ty.id(), Decoration::BufferBlock);
    let is_relaxed = options.relax_block_layout || cx.env.api_version >= (1, 1);
    packing_of(is_uniform_buffer && !options.uniform_buffer_standard_layout, is_relaxed)
}

pub fn name_of(packing: Packing) -> &'static str {
    match packing {
        Packing::Scalar => "scalar",
        Packing::Base => "std430",
        Packing::Extended => "std140",
        Packing::RelaxedBase => "relaxed std430",
        Packing::RelaxedExtended => "relaxed std140",
    }
}

/// Names the most widely available feature whose rules pass `accepts`.
#[cold]
pub fn advice(class: StorageClass, packing: Packing, mut accepts: impl FnMut(Packing) -> bool) -> Option<String> {
    let scalar = match class {
        StorageClass::Workgroup => {
            ("workgroupMemoryExplicitLayoutScalarBlockLayout", "--workgroup-scalar-block-layout")
        }
        _ => ("scalarBlockLayout", "--scalar-block-layout"),
    };
    let others = [
        (packing_of(packing.is_extended(), true), ("VK_KHR_relaxed_block_layout", "--relax-block-layout")),
        (packing_of(false, packing.is_relaxed()), ("uniformBufferStandardLayout", "--uniform-buffer-standard-layout")),
        (Packing::Scalar, scalar),
    ];
    let (_, (feature, flag)) = others.into_iter().find(|other| other.0 != packing && accepts(other.0))?;
    Some(format!("this layout is valid on devices with {feature}: pass {flag} if yours have it"))
}
