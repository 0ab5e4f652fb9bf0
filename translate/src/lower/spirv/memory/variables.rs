//! Declares the variable of an object or of a view of it, with its decorations.

use spvdx_model::Id;
use spvdx_model::llvm::{Value, linkage};
use spvdx_model::spirv::{BuiltIn, Capability, Decoration, Dim, ExecutionModel, StorageClass, Version, op};

use super::{Fallback, Object, Place};
use crate::Result;
use crate::hub::{HlslType, ImageType, Resource, Scalar, StageVariable};
use crate::lower::spirv::Lowering;
use crate::lower::spirv::out::with_string;
use crate::lower::spirv::shapes::Shape;

/// What may change for a lane when a ray-tracing stage calls another.
const VOLATILE_IN_RAY_TRACING: [BuiltIn; 7] = [
    BuiltIn::SubgroupSize,
    BuiltIn::SubgroupLocalInvocationId,
    BuiltIn::SubgroupEqMask,
    BuiltIn::SubgroupGeMask,
    BuiltIn::SubgroupGtMask,
    BuiltIn::SubgroupLeMask,
    BuiltIn::SubgroupLtMask,
];

/// `Sampled` of an image that is used without a sampler.
const STORAGE_IMAGE: u32 = 2;

impl<'h> Lowering<'h> {
    pub(in crate::lower::spirv) fn declared_variable(&mut self, global: Value<'h>) -> Result<Id> {
        let object = self.object(global)?;
        self.variable(&object, &object.shape)
    }

    /// The variable, if the place is all of a function's variable of that shape.
    pub(in crate::lower::spirv) fn whole_local(&mut self, place: &Place, shape: &Shape) -> Result<Option<Id>> {
        let is_whole =
            place.object.class == StorageClass::Function && place.offset.is_zero() && place.object.shape.id == shape.id;
        is_whole.then(|| self.variable(&place.object, shape)).transpose()
    }

    pub(super) fn variable(&mut self, object: &Object, shape: &Shape) -> Result<Id> {
        // Parameters and texel pointers are values.
        let value = *self.values.get(object.root);
        let mut views = self.variables.get(&object.root).into_iter().flatten();
        if let Some(known) =
            views.find(|view| view.0 == shape.id).map(|view| view.1).or(value.is_some().then_some(value))
        {
            return Ok(known);
        }
        let (root, resource) = (self.def(object.root), self.description.resources.get(&object.root));
        // A decoration's parameter is defined before its target.
        let counter = self.bindings.counters.get(&object.root).filter(|_| self.version >= Version::V1_4);
        let counter = counter.map(|&counter| self.declared_variable(self.def(counter))).transpose()?;
        let array = resource.filter(|resource| resource.is_array);
        let pointee =
            array.map_or(shape.id, |array| self.out.array_type(shape.id, array.count.filter(|&count| count > 0)));
        let initializer = self.initializer(object, root)?;
        let id = self.out.variable(pointee, object.class, initializer);
        self.variables.entry(object.root).or_default().push((shape.id, id));
        self.describe(root, id);
        if let Some(counter) = counter {
            self.out.annotate(op::DecorateId, &[id.0, Decoration::CounterBuffer.0, counter.0]);
            self.out.kept.push(counter);
        }
        if let Some(resource) = resource {
            self.decorate_resource(object, resource, id);
        }
        if let Some(variable) = self.description.stage_variables.get(&object.root) {
            self.decorate_stage_variable(object, variable, id);
        }
        let is_shared = matches!(object.class, StorageClass::Private | StorageClass::Workgroup)
            && self.description.capabilities.contains(&Capability::Linkage);
        if let Some(global) = root.as_symbol().filter(|global| is_shared && !linkage::is_local(global.linkage())) {
            self.link(global, id)?;
        }
        Ok(id)
    }

    fn initializer(&mut self, object: &Object, root: Value<'_>) -> Result<Option<Id>> {
        let Some(value) = root.as_symbol().and_then(|it| it.initializer()).filter(|it| !it.is_undef()) else {
            return Ok(None);
        };
        match object.class {
            StorageClass::Private if object.fallback == Fallback::Flat => {
                self.flattened_constant(value, &object.shape).map(Some)
            }
            StorageClass::Output if self.is_inverted(object) && !value.is_zero() => {
                Err(self.unsupported("--invert-y of a position that has an initialiser"))
            }
            StorageClass::Private | StorageClass::Output => self.constant(value, &object.shape).map(Some),
            StorageClass::Workgroup if value.is_zero() => {
                Ok(Some(self.out.intern(op::ConstantNull, object.shape.id, &[])))
            }
            class => Err(self.unsupported(format!("initial values in {class} memory"))),
        }
    }

    fn decorate_resource(&mut self, object: &Object, resource: &Resource, id: Id) {
        let descriptor = self.bindings.descriptors.get(&object.root).copied();
        if let Some(descriptor) = descriptor {
            self.out.decorate(id, Decoration::DescriptorSet, &[descriptor.set]);
            self.out.decorate(id, Decoration::Binding, &[descriptor.binding]);
        }
        if let Some(hlsl_type) = &resource.hlsl_type {
            if self.version >= Version::V1_4 {
                self.out.decorate(id, Decoration::UserSemantic, &with_string(&[], hlsl_type.to_string().as_bytes()));
            } else if let Some(key) =
                HlslType::key(descriptor, self.def(object.root).name()).filter(|_| !hlsl_type.is_heap)
            {
                self.out.comment(&hlsl_type.comment(&key));
            }
        }
        let image = self.def(object.root).as_symbol().and_then(|global| ImageType::of(global.value_type()));
        if object.fallback != Fallback::Scalars
            && image.is_none_or(|image| image.sampled != STORAGE_IMAGE || image.dim == Dim::SubpassData)
        {
            return;
        }
        if !resource.is_writable {
            self.out.decorate(id, Decoration::NonWritable, &[]);
        }
        let is_ordered = resource.is_group_coherent && self.has_resource_barrier || resource.is_rasterizer_ordered;
        if !self.has_vulkan_model && (resource.is_coherent || resource.is_writable && is_ordered) {
            self.out.decorate(id, Decoration::Coherent, &[]);
        }
        let is_heap_view = |it: &Resource| it.is_heap && it.is_writable;
        let heap_views = || self.description.resources.values().filter(|it| is_heap_view(it));
        let views = &self.variables[&object.root][..];
        if resource.is_writable && views.len() > 1 || is_heap_view(resource) && heap_views().nth(1).is_some() {
            // The input may promise that nothing aliases it, which no longer holds.
            let own = self.description.decorations.get(&object.root);
            if own.into_iter().flatten().any(|decoration| decoration.0 == Decoration::Restrict) {
                let module = &self.out.module;
                self.out.decorations.retain(|&inst| match *module.inst(inst).operands() {
                    [target, kind] => kind != Decoration::Restrict.0 || views.iter().all(|view| view.1.0 != target),
                    _ => true,
                });
            }
            views.iter().for_each(|view| self.out.decorate(view.1, Decoration::Aliased, &[]));
        }
    }

    fn decorate_stage_variable(&mut self, object: &Object, variable: &StageVariable, id: Id) {
        let mut decorate = |decoration, literals: &[u32]| self.out.decorate(id, decoration, literals);
        match (variable.built_in, variable.location) {
            (Some(built_in), _) => decorate(Decoration::BuiltIn, &[built_in.0]),
            (None, Some(location)) => decorate(Decoration::Location, &[location]),
            (None, None) => {}
        }
        if variable.built_in.is_none() && (variable.component != 0 || variable.is_at_register) {
            decorate(Decoration::Component, &[variable.component]);
        }
        variable.decorations.iter().for_each(|(decoration, literals)| decorate(*decoration, literals));
        if let (Some((name, index)), None, true) =
            (&variable.semantic, variable.built_in, self.version >= Version::V1_4)
        {
            decorate(Decoration::UserSemantic, &with_string(&[], format!("{name}{index}").as_bytes()));
        }
        let is_smooth = matches!(variable.scalar, Scalar::Float(16 | 32))
            || variable.scalar == Scalar::Bool && variable.built_in.is_some();
        let is_interpolated =
            object.class == StorageClass::Input && self.is_in_stage(object.root, |it| it == ExecutionModel::Fragment);
        if is_interpolated && !is_smooth && !variable.has(Decoration::PerVertexKHR) {
            self.out.decorate(id, Decoration::Flat, &[]);
        }
        let is_tracing = |model| (ExecutionModel::RayGenerationKHR..=ExecutionModel::CallableKHR).contains(&model);
        // A function that such a stage calls may read a built-in that is only in the signature of another.
        let is_volatile = match variable.built_in {
            Some(BuiltIn::RayTmaxKHR) => self.is_in_stage(Id::NONE, |model| model == ExecutionModel::IntersectionKHR),
            Some(BuiltIn::HelperInvocation) => self.version >= Version::V1_6,
            Some(built_in) => VOLATILE_IN_RAY_TRACING.contains(&built_in) && self.is_in_stage(Id::NONE, is_tracing),
            None => false,
        };
        if is_volatile && !self.has_vulkan_model {
            self.out.decorate(id, Decoration::Volatile, &[]);
        }
    }

    /// Whether a stage variable belongs to such a stage. One that is in no signature may belong to any.
    pub(super) fn is_in_stage(&self, global: Id, is_stage: impl Fn(ExecutionModel) -> bool) -> bool {
        let stages = self.stages.get(&global).or_else(|| self.stages.get(&Id::NONE));
        stages.into_iter().flatten().any(|&model| is_stage(model))
    }
}
