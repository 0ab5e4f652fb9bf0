//! The resources that a program declares.

use rustc_hash::FxHashMap;

use super::{Binding, Field, Read, ResourceProperties};
use crate::dxil::{
    ComponentType, ResourceClass, ResourceKind, SamplerFeedbackType, SamplerKind, TypeMemo, Version, without_arrays,
};
use crate::llvm::{Type, at, op};
use crate::{Id, Inst, Module};

/// The tags in a resource's list of properties.
pub mod tag {
    pub const COMPONENT_TYPE: u32 = 0;
    pub const STRIDE: u32 = 1;
    pub const FEEDBACK_TYPE: u32 = 2;
    pub const ATOMIC64: u32 = 3;
    pub const REORDER_COHERENT: u32 = 4;
    /// The only tag of a constant buffer.
    pub const IS_TEXTURE_BUFFER: u32 = 0;
}

/// A range of registers. What its class or kind does not have is zero.
#[derive(Clone, Debug, Default)]
pub struct Resource {
    pub node: Inst,
    pub class: ResourceClass,
    /// In a valid program, its position among those of its class.
    pub id: u32,
    /// In a library its global; elsewhere usually `undef`.
    pub symbol: Id,
    /// Its HLSL type, such as `[4 x %"class.Texture2D<float>"]`.
    pub type_id: Id,
    /// Empty once reflection is stripped.
    pub name: String,
    pub space: u32,
    /// `u32::MAX` if a library leaves it to the linker.
    pub lower_bound: u32,
    /// `u32::MAX` if it is unbounded.
    pub range_size: u32,
    pub kind: ResourceKind,
    pub component_type: ComponentType,
    /// The components of an element of a typed buffer or texture.
    pub components: u32,
    pub sample_count: u32,
    pub stride: u32,
    pub feedback_type: SamplerFeedbackType,
    pub is_globally_coherent: bool,
    pub is_reorder_coherent: bool,
    pub is_rasterizer_ordered: bool,
    pub has_counter: bool,
    /// Whether the metadata says that 64-bit atomics use it.
    pub has_atomic64_use: bool,
    /// The bytes of a constant buffer.
    pub size: u32,
    pub sampler_kind: SamplerKind,
}

impl Resource {
    pub fn is_bound(&self) -> bool {
        self.lower_bound != u32::MAX
    }

    pub fn is_unbounded(&self) -> bool {
        self.range_size == u32::MAX
    }

    /// Its last register.
    pub fn upper_bound(&self) -> u32 {
        if self.is_unbounded() { u32::MAX } else { self.lower_bound.wrapping_add(self.range_size).wrapping_sub(1) }
    }

    pub fn binding(&self) -> Binding {
        Binding { lower_bound: self.lower_bound, upper_bound: self.upper_bound(), space: self.space, class: self.class }
    }

    /// What `AnnotateHandle` would say of it.
    pub fn properties(&self) -> ResourceProperties {
        ResourceProperties::of(self)
    }

    /// The type of one resource of the range: for a constant buffer, the struct of its members.
    pub fn single_type<'m>(&self, module: &'m Module) -> Type<'m> {
        without_arrays(Type(module.def(self.type_id))).0
    }

    /// The `T` of a `Texture2D<T>` or a `StructuredBuffer<T>`.
    pub fn element_type<'m>(&self, module: &'m Module) -> Option<Type<'m>> {
        self.single_type(module).members().next()
    }

    fn read(record: Field<'_, '_>, class: ResourceClass, shader_model: Version) -> Read<Self> {
        let length = [9, 11, 8, 8][class.0 as usize];
        if record.len() != length {
            return Err(record.expected(&format!("a list of {length}")));
        }
        let [id, symbol, name, space, lower_bound, range_size, first, second] = record.prefix([
            "a resource's id",
            "a resource's symbol",
            "a resource's name",
            "a resource's space",
            "a resource's first register",
            "a resource's number of registers",
            "a resource's kind or size",
            "a resource's eighth field",
        ])?;
        let value = symbol.value()?;
        // From Shader Model 6.6 a library's globals are handles, and a cast gives the HLSL type.
        let (operation, operands) = value.operation();
        let is_cast = operation == op::BitCast && shader_model.at_least(6, 6);
        let mut resource = Self {
            node: record.place(),
            class,
            id: id.u32()?,
            symbol: if is_cast { value.id(operands + at::BitCast::value) } else { value.result() },
            type_id: value.ty().pointee().ok_or_else(|| symbol.expected("a pointer"))?.result(),
            name: name.string()?,
            space: space.u32()?,
            lower_bound: lower_bound.u32()?,
            range_size: range_size.u32()?,
            ..Self::default()
        };
        match class {
            ResourceClass::Sampler => {
                (resource.kind, resource.sampler_kind) = (ResourceKind::Sampler, SamplerKind(first.u32()?));
                return Ok(resource);
            }
            ResourceClass::CBuffer => (resource.kind, resource.size) = (ResourceKind::CBuffer, first.u32()?),
            _ => {
                resource.kind = ResourceKind(first.u32()?);
                resource.stride = if resource.kind == ResourceKind::RawBuffer { 1 } else { 4 };
            }
        }
        if class == ResourceClass::Srv {
            resource.sample_count = second.named("a texture's sample count").u32()?;
        } else if class == ResourceClass::Uav {
            resource.is_globally_coherent = second.named("a UAV's coherence").bool()?;
            resource.has_counter = record.at(8, "a UAV's counter flag").bool()?;
            resource.is_rasterizer_ordered = record.at(9, "a UAV's ordering flag").bool()?;
        }
        record.at(length - 1, "a resource's properties").tagged(|tag, value| resource.read_property(tag, value))?;
        Ok(resource)
    }

    fn read_property(&mut self, tag: u32, field: Field<'_, '_>) -> Read<()> {
        let value = field.named("a resource's property");
        match (self.class, tag) {
            (ResourceClass::CBuffer, tag::IS_TEXTURE_BUFFER) => {
                self.kind = if value.bool()? { ResourceKind::TBuffer } else { self.kind };
            }
            (ResourceClass::CBuffer, _) => field.unknown_tag(tag),
            (_, tag::COMPONENT_TYPE) => self.component_type = ComponentType(value.u32()?),
            (_, tag::STRIDE) => self.stride = value.u32()?,
            (ResourceClass::Uav, tag::FEEDBACK_TYPE) => self.feedback_type = SamplerFeedbackType(value.u8()?),
            (ResourceClass::Uav, tag::ATOMIC64) => self.has_atomic64_use = value.bool()?,
            (ResourceClass::Uav, tag::REORDER_COHERENT) => self.is_reorder_coherent = value.bool()?,
            _ => field.unknown_tag(tag),
        }
        Ok(())
    }
}

fn count_components(ty: Type<'_>, known: &TypeMemo<u32>) -> u32 {
    match ty.element() {
        None if !ty.is_struct() => 1,
        None => {
            known.get(ty, || ty.members().fold(0, |sum, member| sum.saturating_add(count_components(member, known))))
        }
        Some(element) => {
            let length = u32::try_from(ty.length().unwrap_or(0)).unwrap_or(u32::MAX);
            known.get(ty, || length.saturating_mul(count_components(element, known)))
        }
    }
}

/// Every resource, in the order of the metadata: SRVs, UAVs, constant buffers, samplers.
#[derive(Clone, Debug, Default)]
pub struct Resources {
    all: Vec<Resource>,
    by_symbol: FxHashMap<Id, usize>,
    by_binding: FxHashMap<Binding, usize>,
}

impl Resources {
    pub fn all(&self) -> &[Resource] {
        &self.all
    }

    /// Those of a class. `CreateHandle` names one by its position here.
    pub fn of_class(&self, class: ResourceClass) -> &[Resource] {
        let start = self.all.partition_point(|resource| resource.class < class);
        &self.all[start..self.all.partition_point(|resource| resource.class <= class)]
    }

    /// The first resource that a library's global stands for.
    pub fn with_symbol(&self, symbol: Id) -> Option<&Resource> {
        self.by_symbol.get(&symbol).map(|&index| &self.all[index])
    }

    /// The first resource with just these registers.
    pub fn with_binding(&self, binding: Binding) -> Option<&Resource> {
        self.by_binding.get(&binding).map(|&index| &self.all[index])
    }

    pub(super) fn read(node: Field<'_, '_>, shader_model: Version) -> Read<Self> {
        let mut resources = Self::default();
        if node.is_null() {
            return Ok(resources);
        }
        let lists = node.record(["the SRVs", "the UAVs", "the constant buffers", "the samplers"])?;
        for (list, class) in lists.into_iter().zip(ResourceClass::ALL) {
            resources.all.extend(list.each("a resource", |record| Resource::read(record, class, shader_model)));
        }
        let known = TypeMemo::default();
        for (index, resource) in resources.all.iter_mut().enumerate() {
            if let Some(element) = resource.element_type(node.reader.module).filter(|_| resource.kind.is_typed()) {
                resource.components = count_components(element, &known);
            }
            resources.by_symbol.entry(resource.symbol).or_insert(index);
            resources.by_binding.entry(resource.binding()).or_insert(index);
        }
        Ok(resources)
    }
}
