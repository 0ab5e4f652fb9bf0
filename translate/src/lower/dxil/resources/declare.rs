//! Which of Direct3D's resources each of the hub's is.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::dxil::{
    self, ComponentType as C, ROW_BYTES, ResourceClass as Class, ResourceKind as Kind, SamplerKind,
};
use spvdx_model::llvm::Symbol;
use spvdx_model::spirv::{Decoration, Dim, ImageFormat as F, StorageClass, op};
use spvdx_model::{Id, unpack_string};

use super::handles::ANNOTATION_MINOR;
use super::survey::{Usage, survey};
use super::{Lowering, Range, Supplied, View, registers};
use crate::hub::{HlslType, ImageType, Layout, Marks, Member, Resource, ResourceKind, Scalar, native_opcode, space};
use crate::{Descriptor, RegisterClass, Result};

const MOST_CONSTANT_BYTES: u64 = 1 << 16;
const MOST_STRIDE: u32 = 2048;
/// The first shader models with heaps, with multisampled UAVs, and with `reordercoherent`.
const HEAP_MINOR: u32 = 6;
const WRITABLE_SAMPLES_MINOR: u32 = 7;
const REORDER_MINOR: u32 = 9;

/// What `dxc -spirv` calls the heaps.
const HEAP_NAMES: [&[u8]; 2] = [b"ResourceDescriptorHeap", b"SamplerDescriptorHeap"];

const ONE_COMPONENT: [F; 14] = [
    F::R32f,
    F::R16f,
    F::R16,
    F::R8,
    F::R16Snorm,
    F::R8Snorm,
    F::R32i,
    F::R16i,
    F::R8i,
    F::R32ui,
    F::R16ui,
    F::R8ui,
    F::R64i,
    F::R64ui,
];
const TWO_COMPONENTS: [F; 12] = [
    F::Rg32f,
    F::Rg16f,
    F::Rg16,
    F::Rg8,
    F::Rg16Snorm,
    F::Rg8Snorm,
    F::Rg32i,
    F::Rg16i,
    F::Rg8i,
    F::Rg32ui,
    F::Rg16ui,
    F::Rg8ui,
];
const UNSIGNED_NORMALISED: [F; 7] = [F::Rgba16, F::Rgb10A2, F::Rgba8, F::Rg16, F::Rg8, F::R16, F::R8];
const SIGNED_NORMALISED: [F; 6] = [F::Rgba16Snorm, F::Rgba8Snorm, F::Rg16Snorm, F::Rg8Snorm, F::R16Snorm, F::R8Snorm];

/// The element and the stride of a buffer that is one array without a length.
pub fn only_array(layout: &Layout) -> Option<(&Rc<Layout>, u32)> {
    let Layout::Struct { members, .. } = layout else { return None };
    let [Member { offset: 0, layout, .. }] = &members[..] else { return None };
    let Layout::Array { element, length: None, stride } = &**layout else { return None };
    Some((element, *stride))
}

fn name_of(layout: &Layout) -> &str {
    if let Layout::Struct { name, .. } = layout { name } else { "" }
}

fn any_part(layout: &Layout, holds: &impl Fn(&Layout) -> bool) -> bool {
    holds(layout)
        || match layout {
            Layout::Array { element, .. } => any_part(element, holds),
            Layout::Struct { members, .. } => members.iter().any(|member| any_part(&member.layout, holds)),
            _ => false,
        }
}

/// Whether it says nothing of its contents: it is one unnamed array of unsigned integers.
pub fn is_plain(layout: &Layout) -> bool {
    let Layout::Struct { name, members } = layout else { return false };
    let [Member { name: member, layout, .. }] = &members[..] else { return false };
    let Layout::Array { element, .. } = &**layout else { return false };
    let is_words = matches!(**element, Layout::Scalar(Scalar::Unsigned(_)) | Layout::Vector(Scalar::Unsigned(32), 4));
    member.is_empty() && is_words && !name.contains("StructuredBuffer")
}

/// The class that a resource has in each of its views.
pub fn class_of(global: Symbol<'_>, resource: &Resource) -> Class {
    match (&resource.kind, ImageType::of(global.value_type())) {
        (ResourceKind::Buffer(_), _) if global.address_space() != space::STORAGE_BUFFER => Class::CBuffer,
        (ResourceKind::Buffer(_), _) if resource.is_writable => Class::Uav,
        (_, Some(image)) if image.sampled == 2 && image.dim != Dim::SubpassData => Class::Uav,
        _ if native_opcode(global.value_type()) == Some(op::TypeSampler) => Class::Sampler,
        _ => Class::Srv,
    }
}

/// An array that DXIL declared with a type of its own only has a heap's name.
pub fn is_heap(global: Symbol<'_>, resource: &Resource) -> bool {
    let is_namesake = resource.hlsl_type.as_ref().is_some_and(|it| !it.type_name.is_empty());
    resource.is_heap || resource.count.is_none() && HEAP_NAMES.contains(&global.name()) && !is_namesake
}

pub fn register_class(class: Class) -> RegisterClass {
    RegisterClass::from_letter(class.register_letter()).unwrap_or(RegisterClass::ReadOnly)
}

impl<'h> Lowering<'h> {
    pub(in super::super) fn declare_resources(&mut self) -> Result {
        let all = &self.description.resources;
        if all.is_empty() {
            return Ok(());
        }
        let usages = survey(self.hub, self.bodies, self.description.data_layout);
        let usage = |global: &Id| usages.get(global).copied().unwrap_or_default();
        let counters = self.hidden_counters(&usage)?;
        let (mut buffers, mixed) = (FxHashMap::default(), self.mixed_descriptors(&counters));
        let mut ordered: Vec<_> = all.iter().collect();
        ordered.sort_by_key(|(_, resource)| resource.hlsl_type.as_ref().map_or(u32::MAX, |it| it.id));
        for (&global, resource) in ordered {
            let (symbol, counter) = (Symbol(self.hub.def(global)), counters.get(&global).copied());
            let is_counter = resource.counter_of.is_some_and(|owner| counters.get(&owner) == Some(&global));
            if is_counter || !(usage(&global).is_used || self.keeps(resource) || counter.is_some()) {
                continue;
            }
            self.out.offset = symbol.offset() as u32;
            self.check_visible_counter(symbol, resource)?;
            let mut range = self.range_of(symbol, resource, usage(&global), counter)?;
            if usage(&global).writes_texels && range.resource.class != Class::Uav {
                return Err(self.refuse("writes to an image that is not declared for storage"));
            }
            let is_mixed = range.descriptor.is_some_and(|it| mixed.contains(&(range.resource.class, it)));
            if is_mixed && !range.is_heap && range.resource.kind == Kind::StructuredBuffer {
                (range.resource.kind, range.resource.stride) = (Kind::RawBuffer, 0);
            }
            self.declare_samplers(&range, usage(&global));
            if range.resource.class != Class::Sampler {
                let index = self.add_range(range, &mut buffers);
                self.resources.views.insert((global, View::Data), index);
                self.resources.views.extend(counter.map(|counter| ((counter, View::Counter), index)));
            }
        }
        self.assign_registers()
    }

    /// Before handles were annotated, a library's global had to have a use.
    pub(in super::super) fn needs_use_of_each_resource(&self) -> bool {
        self.is_library && self.minor < ANNOTATION_MINOR
    }

    /// Whether a resource stays without a use.
    pub(super) fn keeps(&self, resource: &Resource) -> bool {
        resource.is_kept && !self.needs_use_of_each_resource()
    }

    /// The descriptors that are declared as buffers with different strides, whichever of those this stage uses. Only a
    /// raw buffer reaches every byte of each. A counter, or a type from DXIL, decides otherwise.
    fn mixed_descriptors(&self, counters: &FxHashMap<Id, Id>) -> FxHashSet<(Class, Descriptor)> {
        let (mut strides, mut mixed, mut decided) = (FxHashMap::default(), FxHashSet::default(), Vec::new());
        for (global, resource) in &self.description.resources {
            let (ResourceKind::Buffer(_), Some(descriptor)) = (&resource.kind, resource.descriptor) else { continue };
            let (key, stride) =
                ((class_of(Symbol(self.hub.def(*global)), resource), descriptor), self.stride_of(resource, false));
            if *strides.entry(key).or_insert(stride) != stride {
                mixed.insert(key);
            }
            decided.extend((counters.contains_key(global) || resource.hlsl_type.is_some()).then_some(key));
        }
        decided.iter().for_each(|key| _ = mixed.remove(key));
        mixed
    }

    /// Buffers of one class on one descriptor are one resource, which the most telling of them describes.
    fn add_range(&mut self, range: Range, buffers: &mut FxHashMap<(Class, Descriptor, u32), usize>) -> usize {
        let (ranges, new) = (&mut self.resources.ranges, &range.resource);
        let has_register = self.description.resources[&range.global].register.is_some();
        let key = range.descriptor.filter(|_| range.layout.is_some() && !range.is_heap && !has_register);
        let index =
            key.map_or(ranges.len(), |it| *buffers.entry((new.class, it, new.range_size)).or_insert(ranges.len()));
        let Some(known) = ranges.get_mut(index) else {
            ranges.push(range);
            return index;
        };
        let tells_more =
            new.has_counter || !known.resource.has_counter && known.layout.as_deref().is_some_and(is_plain);
        let other = if tells_more { std::mem::replace(known, range).resource } else { range.resource };
        if other.size.div_ceil(ROW_BYTES) > known.resource.size.div_ceil(ROW_BYTES) {
            known.resource.size = other.size;
        }
        known.resource.is_globally_coherent |= other.is_globally_coherent;
        known.resource.is_reorder_coherent |= other.is_reorder_coherent;
        known.resource.is_rasterizer_ordered |= other.is_rasterizer_ordered;
        known.resource.has_atomic64_use |= other.has_atomic64_use;
        index
    }

    fn declare_samplers(&mut self, range: &Range, usage: Usage) {
        let was_comparing = range.declared.as_ref().is_some_and(|it| it.type_name.ends_with("SamplerComparisonState"));
        let is_only_kept = range.resource.class == Class::Sampler && !(usage.compares || usage.samples);
        let is_either = usage.gives_level || is_only_kept && self.keeps(&self.description.resources[&range.global]);
        let compares = usage.compares || is_either && was_comparing;
        let samples = usage.samples || is_either && !compares;
        let kinds = [
            (samples, View::Sampler, SamplerKind::Default),
            (compares, View::ComparisonSampler, SamplerKind::Comparison),
        ];
        for (_, view, sampler_kind) in kinds.into_iter().filter(|row| row.0) {
            let (name, range_size) = (range.resource.name.clone(), range.resource.range_size);
            let (class, kind) = (Class::Sampler, Kind::Sampler);
            let resource = dxil::Resource { class, kind, sampler_kind, name, range_size, ..dxil::Resource::default() };
            self.resources.views.insert((range.global, view), self.resources.ranges.len());
            self.resources.ranges.push(Range { resource, is_wide: false, ..range.clone() });
        }
    }

    fn range_of(
        &mut self,
        global: Symbol<'h>,
        resource: &Resource,
        usage: Usage,
        counter: Option<Id>,
    ) -> Result<Range> {
        let (class, name) = (class_of(global, resource), global.value().name_text().into_owned());
        let is_uav = class == Class::Uav;
        let mut range = Range {
            resource: dxil::Resource {
                class,
                name,
                range_size: resource.count.unwrap_or(u32::MAX),
                is_globally_coherent: is_uav && (resource.is_coherent || usage.is_volatile),
                is_rasterizer_ordered: is_uav && (resource.is_rasterizer_ordered || usage.is_ordered),
                has_counter: counter.is_some(),
                has_atomic64_use: usage.has_atomic64,
                ..dxil::Resource::default()
            },
            global: global.result(),
            is_array: resource.is_array,
            is_heap: is_heap(global, resource),
            declared: resource.hlsl_type.clone(),
            descriptor: resource.descriptor,
            counter_descriptor: counter.and_then(|counter| self.description.resources[&counter].descriptor),
            ..Range::default()
        };
        if let Some(declared) = resource.hlsl_type.as_ref().filter(|_| is_uav) {
            range.resource.is_globally_coherent &= declared.is_globally_coherent;
            range.resource.is_rasterizer_ordered &= declared.is_rasterizer_ordered;
            if declared.is_reorder_coherent && self.minor >= REORDER_MINOR {
                range.resource.is_reorder_coherent = std::mem::take(&mut range.resource.is_globally_coherent);
            }
        }
        if range.is_heap {
            self.need(HEAP_MINOR, "a descriptor heap")?;
        }
        match (&resource.kind, native_opcode(global.value_type())) {
            (ResourceKind::Buffer(layout), _) => self.describe_buffer(&mut range, global, resource, layout)?,
            (_, Some(op::TypeSampler)) => {}
            (_, Some(op::TypeAccelerationStructureKHR)) => {
                (range.resource.kind, range.resource.component_type) = (Kind::RTAccelerationStructure, C::I32);
            }
            (_, opcode) => match ImageType::of(global.value_type()) {
                Some(image) => self.describe_image(&mut range, image, resource.hlsl_type.as_ref(), usage)?,
                None => return Err(self.refuse(format!("resource: {}", opcode.unwrap_or(global.value_type().op())))),
            },
        }
        Ok(range)
    }

    /// The stride of a buffer that is a structured one. An array of 32-bit words is a raw buffer, unless its name or
    /// its counter says otherwise.
    pub(super) fn stride_of(&self, resource: &Resource, has_counter: bool) -> Option<u32> {
        let ResourceKind::Buffer(layout) = &resource.kind else { return None };
        let (element, stride) = only_array(layout)?;
        let is_words = (&**element, stride) == (&Layout::Scalar(Scalar::Unsigned(32)), 4) || is_plain(layout);
        let is_raw = match &resource.hlsl_type {
            _ if has_counter => false,
            Some(declared) => declared.kind != Kind::StructuredBuffer,
            None => is_words && !name_of(layout).contains("StructuredBuffer"),
        };
        // SPIR-V from DXIL may declare the buffer only as plain words.
        let declared = resource.hlsl_type.as_ref().filter(|it| it.kind == Kind::StructuredBuffer && it.size != 0);
        let stride = declared.filter(|_| is_plain(layout)).map_or(stride, |it| it.size);
        let has_bytes =
            any_part(element, &|part| matches!(part, Layout::Scalar(it) | Layout::Vector(it, _) if it.bits() == 8));
        let is_aligned = stride.is_multiple_of(if self.has_native_16_bit && !has_bytes { 2 } else { 4 });
        (!is_raw && is_aligned && (1..=MOST_STRIDE).contains(&stride)).then_some(stride)
    }

    fn describe_buffer(
        &mut self,
        range: &mut Range,
        global: Symbol<'h>,
        resource: &Resource,
        layout: &Rc<Layout>,
    ) -> Result {
        let described = &mut range.resource;
        if described.name.is_empty() {
            described.name = name_of(layout).to_owned();
        }
        range.layout = Some(layout.clone());
        let is_not_word = |part: &Layout| matches!(part, Layout::Scalar(it) | Layout::Vector(it, _) | Layout::Matrix { scalar: it, .. } if it.bits() != 32);
        let was_in_rows =
            resource.hlsl_type.as_ref().is_some_and(|it| it.kind == Kind::TBuffer) && described.class == Class::Srv;
        if was_in_rows && !any_part(layout, &is_not_word) {
            (described.kind, described.component_type) = (Kind::TBuffer, C::U32);
            return Ok(());
        }
        if described.class != Class::CBuffer {
            let stride = self.stride_of(resource, described.has_counter);
            (described.kind, described.stride) = stride.map_or((Kind::RawBuffer, 0), |it| (Kind::StructuredBuffer, it));
            return Ok(());
        }
        let is_unbounded = any_part(layout, &|part| matches!(part, Layout::Array { length: None, .. }));
        let declared = resource.hlsl_type.as_ref().map_or(0, |it| u64::from(it.size));
        let bytes = match layout.extent() {
            _ if is_unbounded => MOST_CONSTANT_BYTES,
            extent if extent <= declared.next_multiple_of(ROW_BYTES.into()) => declared,
            extent => extent,
        };
        if bytes > MOST_CONSTANT_BYTES {
            let name = &described.name;
            return Err(self.refuse(format!(
                "large constant buffers: Direct3D's have {MOST_CONSTANT_BYTES} bytes, and {name} has {bytes}"
            )));
        }
        (described.kind, described.size) = (Kind::CBuffer, bytes as u32);
        if resource.register.is_none() {
            range.descriptor = match space::class_of(global.address_space()) {
                Some(StorageClass::PushConstant) => Some(registers::PUSH_CONSTANTS),
                Some(StorageClass::ShaderRecordBufferKHR) => Some(registers::SHADER_RECORD),
                _ => range.descriptor,
            };
        }
        Ok(())
    }

    fn describe_image(
        &mut self,
        range: &mut Range,
        image: ImageType,
        declared: Option<&HlslType>,
        usage: Usage,
    ) -> Result {
        let is_uav = range.resource.class == Class::Uav;
        range.resource.kind = match (image.dim, image.is_array, image.is_multisampled) {
            (Dim::_1D, false, false) => Kind::Texture1D,
            (Dim::_1D, true, false) => Kind::Texture1DArray,
            (Dim::_2D | Dim::SubpassData, false, false) => Kind::Texture2D,
            (Dim::_2D, true, false) => Kind::Texture2DArray,
            (Dim::_2D | Dim::SubpassData, false, true) => Kind::Texture2DMS,
            (Dim::_2D, true, true) => Kind::Texture2DMSArray,
            (Dim::_3D, false, false) => Kind::Texture3D,
            (Dim::Cube, _, false) if is_uav => Kind::Texture2DArray,
            (Dim::Cube, false, false) => Kind::TextureCube,
            (Dim::Cube, true, false) => Kind::TextureCubeArray,
            (Dim::Buffer, false, false) => Kind::TypedBuffer,
            (dim, ..) => return Err(self.refuse(format!("images of this shape: {dim}"))),
        };
        if is_uav && image.is_multisampled {
            self.need(WRITABLE_SAMPLES_MINOR, "a multisampled storage image")?;
        }
        let texel = self.def(image.sampled_type);
        let texel = spvdx_model::llvm::Type(*texel);
        (range.is_wide, range.is_signed) = (texel.int_bits() == Some(64), usage.is_signed.unwrap_or(image.is_signed));
        // As `dxc -fspv-reflect` states it, such as `rwtexture2d:<unorm float4>`.
        let user_type = self.description.decoration(range.global, Decoration::UserTypeGOOGLE).unwrap_or_default();
        let user_type = String::from_utf8_lossy(&unpack_string(user_type).collect::<Vec<_>>()).into_owned();
        let is_narrow = texel.bits() == Some(16) && self.has_native_16_bit;
        range.resource.component_type = match (texel.is_float(), range.is_signed && !range.is_wide) {
            _ if texel.float_bits() == Some(64) => return Err(self.refuse("images of this type: double")),
            (true, _) if is_uav && UNSIGNED_NORMALISED.contains(&image.format) => C::UNormF32,
            (true, _) if is_uav && SIGNED_NORMALISED.contains(&image.format) => C::SNormF32,
            (true, _) if !is_narrow && user_type.contains("<unorm float") => C::UNormF32,
            (true, _) if !is_narrow && user_type.contains("<snorm float") => C::SNormF32,
            (true, _) => [C::F32, C::F16][usize::from(is_narrow)],
            (false, true) => [C::I32, C::I16][usize::from(is_narrow)],
            (false, false) => [C::U32, C::U16][usize::from(is_narrow)],
        };
        range.resource.components = match image.format {
            format if range.is_wide || ONE_COMPONENT.contains(&format) => 1,
            format if TWO_COMPONENTS.contains(&format) => 2,
            F::R11fG11fB10f => 3,
            _ => 4,
        };
        range.component = range.resource.component_type;
        // Only an atomic operation accesses an image as memory, and needs all its bits.
        let may_narrow = !(self.has_native_16_bit || range.is_wide || usage.is_accessed_as_memory());
        if self.description.marks(range.global).has(Marks::RELAXED) && may_narrow {
            range.resource.component_type = super::relaxed(range.component);
        }
        let fits = |it: &&HlslType| {
            (it.kind, it.component_type.is_float()) == (range.resource.kind, texel.is_float())
                && (1..=4).contains(&it.components)
                && matches!(it.component_type.bits(), 16 | 32)
                && (it.sample_count == 0 || it.kind.is_multisampled())
        };
        if let Some(&HlslType { component_type, components, sample_count, .. }) = declared.filter(fits) {
            range.resource = dxil::Resource { component_type, components, sample_count, ..range.resource.clone() };
            if may_narrow && self.had_min_precision() && component_type == super::relaxed(range.component) {
                range.component = component_type;
            }
        }
        Ok(())
    }

    /// The position of the constant buffer of supplied values, which its first use declares.
    pub(super) fn supplied_range(&mut self) -> Result<usize> {
        if let Some(&known) = self.resources.views.get(&(Id::NONE, View::Data)) {
            return Ok(known);
        }
        let members = [
            ("numWorkgroups", Supplied::NumWorkgroups, Layout::Vector(Scalar::Unsigned(32), 3)),
            ("baseVertex", Supplied::BaseVertex, Layout::Scalar(Scalar::Signed(32))),
            ("baseInstance", Supplied::BaseInstance, Layout::Scalar(Scalar::Unsigned(32))),
            ("drawIndex", Supplied::DrawIndex, Layout::Scalar(Scalar::Unsigned(32))),
            ("viewIndex", Supplied::ViewIndex, Layout::Scalar(Scalar::Unsigned(32))),
        ];
        let members = members.map(|(name, at, layout)| Member::new(name.to_owned(), at as u32, Rc::new(layout)));
        let layout = Layout::Struct { name: registers::SUPPLIED_NAME.to_owned(), members: members.to_vec() };
        let (class, kind, name) = (Class::CBuffer, Kind::CBuffer, registers::SUPPLIED_NAME.to_owned());
        let resource =
            dxil::Resource { class, kind, name, range_size: 1, size: layout.extent() as u32, ..Default::default() };
        let index = self.resources.ranges.len();
        let (layout, descriptor) = (Some(Rc::new(layout)), Some(registers::SUPPLIED));
        self.resources.ranges.push(Range { resource, layout, descriptor, ..Range::default() });
        self.resources.views.insert((Id::NONE, View::Data), index);
        self.place_last_range()?;
        Ok(index)
    }
}
