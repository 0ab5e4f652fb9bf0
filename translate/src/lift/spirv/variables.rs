//! Variables: resources, plain globals and a function's own.

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::llvm::{at, flag, linkage};
use spvdx_model::spirv::{Decoration, LinkageType, StorageClass, Type, op};
use spvdx_model::{Id, InstRef, Role, unpack_string};

use super::Lifter;
use super::layouts::Strides;
use super::memory::as_alignment;
use super::pointers::{Pointer, Target};
use crate::hub::{HlslType, ImageType, Resource, ResourceKind, native_opcode, space};
use crate::{Descriptor, Failure, Result};

const COHERENT: [Decoration; 2] = [Decoration::Coherent, Decoration::Volatile];

/// `Sampled` of an image that is only ever used with a sampler.
const SAMPLED_IMAGE: u32 = 1;
const WORD_BYTES: u64 = 4;

/// The decorations that a [`Resource`] has fields for.
const RESOURCE_FIELDS: [Decoration; 3] = [Decoration::NonWritable, Decoration::Coherent, Decoration::UserSemantic];

/// A variable's type and initialiser, whether its pointer is typed or not.
#[derive(Clone, Copy)]
pub(super) struct Variable<'m> {
    pub inst: InstRef<'m>,
    pub id: Id,
    pub class: StorageClass,
    pub held: Type<'m>,
    pub initializer: Option<InstRef<'m>>,
}

impl<'m> Variable<'m> {
    fn of(inst: InstRef<'m>) -> Self {
        let (held, initializer) = if inst.op() == op::Variable {
            (inst.ty().pointee(), inst.arg(1))
        } else {
            (Type(inst.arg(1)), inst.arg(2))
        };
        let initializer = Some(initializer).filter(|it| it.exists());
        Self { inst, id: inst.result(), class: StorageClass(inst.word(0)), held, initializer }
    }
}

fn is_hit_object(ty: Type<'_>) -> bool {
    matches!(ty.op(), op::TypeHitObjectNV | op::TypeHitObjectEXT)
}

/// The sampler that a variable only gives a name to. No global can hold one.
pub(super) fn named_sampler(inst: InstRef<'_>) -> Option<InstRef<'_>> {
    let variable = (inst.role() == Role::Variable).then(|| Variable::of(inst))?;
    variable.initializer.filter(|it| it.op() == op::ConstantSampler && variable.class == StorageClass::UniformConstant)
}

impl<'m> Lifter<'m> {
    pub(super) fn declare_variables(&mut self, head: impl Iterator<Item = InstRef<'m>>) -> Result {
        let variables: Vec<_> = head.filter(|inst| inst.role() == Role::Variable).map(Variable::of).collect();
        self.declare_workgroup_blocks(&variables)?;
        for &variable in variables.iter().filter(|variable| named_sampler(variable.inst).is_none()) {
            self.out.offset = variable.inst.offset() as u32;
            self.global(variable)?;
        }
        for counted in self.decorations.all().filter(|decorated| decorated.kind == Decoration::CounterBuffer) {
            let global = |id| self.pointers.get(&id).and_then(Pointer::resource);
            let (buffer, counter) = (global(counted.target), global(Id(counted.value())));
            if let Some(counter) = counter.and_then(|it| self.out.description.resources.get_mut(&it)) {
                counter.counter_of = buffer;
            }
        }
        self.pair_counters_by_name();
        Ok(())
    }

    /// Before SPIR-V 1.4, only its name says whose counter a variable of DXC's is.
    fn pair_counters_by_name(&mut self) {
        let resources = &self.out.description.resources;
        let owner_name = |global| self.out.value(global).name().strip_prefix(Resource::COUNTER_PREFIX);
        let unpaired = resources.iter().filter(|(_, it)| it.counter_of.is_none());
        let counters: Vec<_> = unpaired.filter_map(|(&global, _)| Some((global, owner_name(global)?))).collect();
        if counters.is_empty() {
            return;
        }
        // Each view of a heap has the heap's name. Any that can have a counter reaches that of the descriptor.
        let paired: FxHashSet<_> = resources.values().filter_map(|it| it.counter_of).collect();
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (global, resource) in resources.iter().rev().filter(|(global, _)| !paired.contains(global)) {
            if resource.is_writable && matches!(resource.kind, ResourceKind::Buffer(_)) {
                by_name.entry(self.out.value(*global).name()).or_default().push(*global);
            }
        }
        let pairs = counters.into_iter().filter_map(|(counter, name)| Some((counter, by_name.get_mut(name)?.pop()?)));
        for (counter, buffer) in pairs.collect::<Vec<_>>() {
            self.out.description.resources.entry(counter).and_modify(|it| it.counter_of = Some(buffer));
        }
    }

    fn is_workgroup_block(&self, variable: &Variable<'_>) -> bool {
        variable.class == StorageClass::Workgroup
            && !self.is_kernel()
            && self.has(variable.held.id(), Decoration::Block)
    }

    /// Blocks in workgroup memory all start at its first byte.
    fn declare_workgroup_blocks(&mut self, variables: &[Variable<'m>]) -> Result {
        let blocks: Vec<_> = variables.iter().filter(|variable| self.is_workgroup_block(variable)).collect();
        let Some(first) = blocks.first() else { return Ok(()) };
        let mut bytes = WORD_BYTES;
        for block in &blocks {
            bytes = bytes.max(self.layout(block.held, Strides::NATURAL)?.extent());
        }
        let (name, word) = (self.name(first.id), self.out.int_type(32));
        let words = self.out.array_type(word, bytes.div_ceil(WORD_BYTES));
        let is_zeroed = blocks.iter().any(|block| block.initializer.is_some());
        let initializer = if is_zeroed { self.out.zero(words) } else { self.out.undef(words) };
        self.workgroup_blocks = self.out.variable(&name, words, space::WORKGROUP);
        let operands = self.out.operands_mut(self.workgroup_blocks);
        (operands[at::Global::linkage], operands[at::Global::initializer]) = (linkage::INTERNAL, initializer.0);
        // It may hold the widest scalars.
        operands[at::Global::alignment] = size_of::<u64>() as u32;
        Ok(())
    }

    fn global(&mut self, variable: Variable<'m>) -> Result {
        let Variable { id, class, held, .. } = variable;
        let is_stage = matches!(class, StorageClass::Input | StorageClass::Output) && !self.is_kernel();
        let is_buffer = self.has_explicit_layout(class) && class != StorageClass::Workgroup;
        if self.is_kernel()
            && matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant)
        {
            return Err(Failure::unsupported(variable.inst, format!("a shader's buffers in a kernel: {class}")));
        }
        if matches!(class, StorageClass::RayPayloadKHR | StorageClass::IncomingRayPayloadKHR)
            && held.holds(is_hit_object)
        {
            return Err(Failure::unsupported(variable.inst, "hit objects in a payload"));
        }
        let is_resource = is_buffer && held.exists() || self.is_descriptor(Some(class), held)?;
        let target = if held.exists() && (is_stage || self.has(id, Decoration::BuiltIn)) {
            if is_resource || held.is_void() {
                return Err(Failure::unsupported(variable.inst, "inputs and outputs that are resources, or void"));
            }
            self.stage_variable(variable)?
        } else if is_resource {
            self.resource(variable, is_buffer)?
        } else if self.is_workgroup_block(&variable) {
            Target::declared(self.workgroup_blocks)
        } else {
            *self.ids.entry(id) = self.plain_global(variable)?;
            Target::Plain(*self.ids.get(id))
        };
        let is_volatile = self.has(id, Decoration::Volatile);
        match target {
            Target::Plain(global) if !is_volatile => *self.ids.entry(id) = global,
            target => _ = self.pointers.insert(id, Pointer { target, is_volatile }),
        }
        Ok(())
    }

    /// The name and the linkage of a function or a global, and whether another module defines it.
    pub(super) fn linkage(&self, id: Id) -> (Vec<u8>, u32, bool) {
        let Some(decorated) = self.decoration(id, Decoration::LinkageAttributes) else {
            return (self.name(id), linkage::INTERNAL, false);
        };
        let kind = decorated.parameters().last().copied().map(LinkageType);
        let linkage = match kind {
            Some(LinkageType::LinkOnceODR) => linkage::LINK_ONCE_ODR,
            Some(LinkageType::WeakAMD) => linkage::WEAK,
            _ => linkage::EXTERNAL,
        };
        (unpack_string(decorated.parameters()).collect(), linkage, kind == Some(LinkageType::Import))
    }

    fn alignment(&mut self, id: Id) -> Result<u32> {
        Ok(as_alignment(match self.decoration(id, Decoration::AlignmentId) {
            Some(decorated) => self.fixed_number(self.module.def(Id(decorated.value())))? as u32,
            None => self.decoration(id, Decoration::Alignment).map_or(0, |decorated| decorated.value()),
        }))
    }

    fn held_type(&mut self, variable: Variable<'m>) -> Result<Id> {
        // Older versions of `spirv-opt` leave one for the result of a function that they inline.
        if variable.held.op() == op::TypeVoid {
            return Ok(self.out.struct_type(&[], false));
        }
        self.type_id(variable.held)
    }

    fn plain_global(&mut self, variable: Variable<'m>) -> Result<Id> {
        let Variable { id, class, held, .. } = variable;
        let type_id = if held.exists() { self.held_type(variable)? } else { self.out.int_type(8) };
        let (name, linkage, is_imported) = self.linkage(id);
        let is_own = matches!(class, StorageClass::Private | StorageClass::Workgroup | StorageClass::Function)
            || self.is_kernel() && class != StorageClass::Input;
        let initializer = match variable.initializer {
            _ if is_imported => Id::NONE,
            Some(initializer) => self.fixed_value(initializer)?,
            None if is_own && class == StorageClass::CrossWorkgroup => self.out.zero(type_id),
            None if is_own => self.out.undef(type_id),
            None => Id::NONE,
        };
        let is_constant = class == StorageClass::UniformConstant || self.has(id, Decoration::Constant);
        let (alignment, global) = (self.alignment(id)?, self.out.variable(&name, type_id, space::of_class(class)));
        let operands = self.out.operands_mut(global);
        operands[at::Global::linkage] = if initializer.is_some() { linkage } else { linkage::EXTERNAL };
        (operands[at::Global::initializer], operands[at::Global::alignment]) = (initializer.0, alignment);
        operands[at::Global::flags] = if is_constant { flag::CONSTANT } else { 0 };
        let marks = self.marks(id);
        self.out.description.mark(global, marks);
        self.pass_decorations_on(id, global, &[Decoration::Alignment])?;
        for kind in [Decoration::DescriptorSet, Decoration::Binding, Decoration::BuiltIn] {
            if let Some(decorated) = self.decoration(id, kind) {
                self.out.description.decorations.entry(global).or_default().push((kind, vec![decorated.value()]));
            }
        }
        Ok(global)
    }

    fn resource(&mut self, variable: Variable<'m>, is_buffer: bool) -> Result<Target> {
        let Variable { id, class, held, .. } = variable;
        let (mut element, mut dimensions, mut count) = (held, 0, Some(1u32));
        while element.is_array() && (!is_buffer || self.is_block(element.without_arrays())) {
            let length = u32::try_from(self.length(element)?).ok().filter(|length| (1..u32::MAX).contains(length));
            if length.is_none() && element.op() == op::TypeArray {
                return Err(Failure::unsupported(variable.inst, "arrays of descriptors: a length is 0, or too large"));
            }
            if length.is_none() && dimensions > 0 {
                return Err(Failure::unsupported(variable.inst, "arrays of descriptors: an inner one has no length"));
            }
            count = count.zip(length).and_then(|(outer, inner)| outer.checked_mul(inner));
            (element, dimensions) = (element.element(), dimensions + 1);
        }
        let (kind, type_id) = match is_buffer {
            true => (ResourceKind::Buffer(self.buffer_layout(element)?), self.out.int_type(8)),
            false => (ResourceKind::Opaque, self.type_id(element)?),
        };
        let (name, space) = (self.name(id), self.space_of(class, element));
        let name = if name.is_empty() && is_buffer {
            self.name_up_to(element.id(), spvdx_model::limits::BORROWED_NAME_BYTES)
        } else {
            name
        };
        let global = self.out.variable(&name, type_id, space);
        let known = self.coherent_blocks.get(&element.id()).copied();
        let has_coherent_member = known.unwrap_or_else(|| self.has_coherent_member(element));
        self.coherent_blocks.insert(element.id(), has_coherent_member);
        let members = 0..element.members().len() as u32;
        let has = |member, kind| self.decorations.find_member(element.id(), member, kind).is_some();
        let on_all = |kind| self.has(id, kind) || !members.is_empty() && members.clone().all(|it| has(it, kind));
        let is_storage_image = native_opcode(self.out.ty(type_id)) == Some(op::TypeImage)
            && ImageType::of(self.out.ty(type_id)).is_some_and(|image| {
                image.sampled != SAMPLED_IMAGE && image.dim != spvdx_model::spirv::Dim::SubpassData
            });
        let number = |kind| self.decoration(id, kind).map(|decorated| decorated.value());
        let set = number(Decoration::DescriptorSet).unwrap_or(0);
        let descriptor = number(Decoration::Binding).map(|binding| Descriptor { set, binding });
        let hlsl_type = match self.decoration(id, Decoration::UserSemantic) {
            Some(stated) => {
                HlslType::parse(&String::from_utf8_lossy(&unpack_string(stated.parameters()).collect::<Vec<_>>()))
            }
            None if self.commented_types.is_empty() => None,
            None => HlslType::key(descriptor, &name).and_then(|key| self.commented_types.get(&key).cloned()),
        };
        let resource = Resource {
            count,
            is_array: dimensions > 0,
            descriptor,
            is_writable: (space == space::STORAGE_BUFFER || is_storage_image) && !on_all(Decoration::NonWritable),
            is_coherent: COHERENT.iter().any(|&kind| self.has(id, kind)) || has_coherent_member,
            is_kept: hlsl_type.as_ref().is_some_and(|it| !it.is_heap),
            hlsl_type,
            ..Resource::new(kind)
        };
        let is_write_only = on_all(Decoration::NonReadable) && !self.has(id, Decoration::NonReadable);
        let marks = self.marks(id);
        self.out.description.resources.insert(global, resource);
        self.out.description.mark(global, marks);
        self.pass_decorations_on(id, global, &RESOURCE_FIELDS)?;
        if is_write_only && (space == space::STORAGE_BUFFER || space == space::UNIFORM) {
            self.out.description.decorations.entry(global).or_default().push((Decoration::NonReadable, Vec::new()));
        }
        let result_type = if is_buffer { self.out.type_of(global) } else { type_id };
        Ok(Target::Descriptors { global, result_type, index: None, dimensions })
    }

    /// At any depth.
    fn has_coherent_member(&self, block: Type<'_>) -> bool {
        let (mut pending, mut seen) = (vec![block], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            for (index, member) in (0..).zip(ty.members()) {
                if COHERENT.iter().any(|&kind| self.decorations.find_member(ty.id(), index, kind).is_some()) {
                    return true;
                }
                pending.extend(Some(member.without_arrays()).filter(|it| it.is_struct() && seen.insert(it.id())));
            }
        }
        false
    }

    fn is_block(&self, ty: Type<'_>) -> bool {
        self.has(ty.id(), Decoration::Block) || self.has(ty.id(), Decoration::BufferBlock)
    }

    pub(super) fn local_variable(&mut self, inst: InstRef<'m>) -> Result<Id> {
        let variable = Variable::of(inst);
        let (type_id, alignment) = (self.held_type(variable)?, self.alignment(variable.id)?);
        let initializer = variable.initializer.map(|initializer| self.value(initializer)).transpose()?;
        let alloca = self.out.alloca(type_id);
        self.out.operands_mut(alloca)[at::Alloca::alignment] = alignment;
        initializer.into_iter().for_each(|value| self.out.store(alloca, value));
        if self.has(variable.id, Decoration::Volatile) {
            self.pointers.insert(variable.id, Pointer { target: Target::Plain(alloca), is_volatile: true });
        }
        Ok(alloca)
    }
}
