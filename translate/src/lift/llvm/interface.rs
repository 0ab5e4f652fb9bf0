//! Reads the hub's description from metadata.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use spvdx_model::llvm::{Metadata, Symbol, Type, Value, at, linkage, named_metadata, op, symbols};
use spvdx_model::spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, SourceLanguage, StorageClass};
use spvdx_model::{Id, InstRef, Module};

use super::Lifter;
use super::values::shown;
use crate::hub::{Hub, Marks, ProgramNotes, ResourceKind, Scalar, VECTOR_LANES, space};
use crate::llvm_ir::calls::Decorations;
use crate::llvm_ir::kernel::SOURCE;
use crate::llvm_ir::records::{self, Layouts};
use crate::{Failure, Result};

fn malformed(place: InstRef<'_>, name: &str) -> Failure {
    Failure::invalid(place, format!("!{name} is malformed"))
}

/// Reads each node of named metadata.
fn list<'m, T>(module: &'m Module, name: &str, read: impl Fn(Metadata<'m>) -> Option<T>) -> Result<Vec<T>> {
    let nodes = named_metadata(module, name).into_iter().flat_map(Metadata::elements);
    nodes.map(|node| read(node).ok_or_else(|| malformed(*node, name))).collect()
}

fn decorations_of(value: Value<'_>) -> Result<Decorations> {
    let Some(node) = value.attachment(records::DECORATIONS) else { return Ok(Decorations::new()) };
    records::read_decorations(node).ok_or_else(|| malformed(*value, records::DECORATIONS))
}

/// The scalars of a type, with integers as unsigned. None if it has a struct in it.
fn scalar_of(ty: Type<'_>) -> Option<Scalar> {
    let scalar = std::iter::successors(Some(ty), |ty| ty.element()).last()?;
    match scalar.int_bits() {
        Some(1) => Some(Scalar::Bool),
        Some(bits) => Some(Scalar::Unsigned(bits)),
        None => scalar.float_bits().map(Scalar::Float),
    }
}

impl<'m> Lifter<'m> {
    pub(super) fn read_description(&mut self) -> Result {
        let (module, description) = (self.module, &mut self.out.description);
        let first_word = |node: Metadata<'_>| records::word(node.element(0));
        description.capabilities = list(module, records::CAPABILITIES, |node| first_word(node).map(Capability))?;
        description.extensions = list(module, records::EXTENSIONS, |node| node.element(0).text().map(str::to_owned))?;
        let source = |node: Metadata<'_>| first_word(node).map(SourceLanguage).zip(records::word(node.element(1)));
        description.source = description.source.or(list(module, SOURCE, source)?.pop());
        description.spec_names.extend(list(module, records::SPEC_CONSTANTS, records::read_spec_constant)?);
        let texts = list(module, records::DIRECT3D, |node| node.element(0).text().map(str::to_owned))?;
        description.program_notes = ProgramNotes::read(&texts);
        // `opt` leaves `null` for an imported function that is no longer called.
        for (parameter, ty) in
            list(module, records::POINTEES, |node| Some(records::read_pointee(node)))?.into_iter().flatten()
        {
            let ty = self.ty(ty)?;
            self.pointees.insert(parameter.result(), ty);
        }
        for global in symbols(module).filter(|it| it.value().attachment(records::STAGE_VARIABLE).is_some()) {
            self.constant(global.value())?;
        }
        self.read_resources()?;
        self.read_entry_points()
    }

    fn read_entry_points(&mut self) -> Result {
        let is_symbol = |id: Id, kind| self.def(id).op() == kind;
        let entries = list(self.module, records::ENTRY_POINTS, |node| {
            let entry = records::read_entry_point(node)?;
            let is_defined =
                is_symbol(entry.function, op::Function) && !Symbol(*self.def(entry.function)).is_declaration();
            (is_defined && entry.signature.iter().all(|&global| is_symbol(global, op::Global))).then_some(entry)
        })?;
        let mut modes = FxHashMap::<Id, Vec<_>>::default();
        for (function, mode) in
            list(self.module, records::EXECUTION_MODES, |node| Some(records::read_mode(node)))?.into_iter().flatten()
        {
            modes.entry(function).or_default().push(mode);
        }
        for mut entry in entries {
            entry.modes = modes.get(&entry.function).cloned().unwrap_or_default();
            for id in entry.signature.iter_mut().chain([&mut entry.function]) {
                *id = match self.resources.get(id) {
                    Some(&resource) => resource,
                    None => self.constant(self.def(*id))?,
                };
            }
            self.entry_functions.insert(entry.function);
            self.out.description.entry_points.push(entry);
        }
        Ok(())
    }

    fn read_resources(&mut self) -> Result {
        let (mut layouts, mut counters) = (Layouts::default(), Vec::new());
        for global in symbols(self.module) {
            let Some(record) = global.value().attachment(records::RESOURCE) else { continue };
            self.out.offset = global.offset() as u32;
            let (mut decorations, wrong) = (decorations_of(global.value())?, || malformed(*global, records::RESOURCE));
            let resource = records::read_resource(record, &mut layouts, &mut decorations).ok_or_else(wrong)?;
            let handle = self.ty(record.element(0).value().ok_or_else(wrong)?.ty())?;
            let (ty, space) = match (&resource.kind, self.out.ty(handle).address_space()) {
                (ResourceKind::Buffer(_), Some(space)) => (self.out.int_type(8), space),
                (ResourceKind::Opaque, None) if self.out.ty(handle).op() == op::TypeNative => (handle, space::CONSTANT),
                _ => return Err(wrong()),
            };
            let name = super::spirv::text_at(global.value()).unwrap_or_else(|| global.name().to_vec());
            let id = self.out.variable(&name, ty, space);
            self.resources.insert(global.result(), id);
            counters.extend(resource.counter_of.map(|owner| (global, id, owner)));
            self.out.description.resources.insert(id, resource);
            self.decorate(id, decorations);
        }
        for (global, id, owner) in counters {
            let owner = *self.resources.get(&owner).ok_or_else(|| malformed(*global, records::RESOURCE))?;
            self.out.description.resources.entry(id).and_modify(|counter| counter.counter_of = Some(owner));
        }
        Ok(())
    }

    /// For the DXIL triple, clang leaves a `vk::ext_builtin_input` in the default address space.
    pub(super) fn space_of_global(&self, global: Symbol<'_>) -> u32 {
        let space = self.space(global.address_space());
        let is_built_in =
            || decorations_of(global.value()).is_ok_and(|all| all.iter().any(|it| it.0 == Decoration::BuiltIn));
        let is_given =
            self.hlsl.is_some() && space == space::FUNCTION && global.is_declaration() && global.is_constant();
        if is_given && is_built_in() { space::INPUT } else { space }
    }

    /// Reads what is attached to a global. An input or an output becomes a stage variable.
    pub(super) fn describe_global(&mut self, global: Symbol<'_>, id: Id) -> Result {
        let (mut decorations, record) =
            (decorations_of(global.value())?, global.value().attachment(records::STAGE_VARIABLE));
        let has_place = decorations.iter().any(|it| matches!(it.0, Decoration::BuiltIn | Decoration::Location));
        let space = self.space_of_global(global);
        let is_buffer = matches!(space, space::STORAGE_BUFFER | space::UNIFORM | space::PUSH_CONSTANT)
            || space == space::of_class(StorageClass::ShaderRecordBufferKHR);
        if is_buffer && self.hlsl.is_none() {
            return Err(self.unsupported(format!("resources without a record: {}", shown(global.value()))));
        }
        if !(matches!(space, space::INPUT | space::OUTPUT) && has_place || record.is_some()) {
            self.decorate(id, decorations);
            return Ok(());
        }
        self.take_marks(id, &mut decorations);
        let plain = scalar_of(global.value_type())
            .ok_or_else(|| self.unsupported("inputs and outputs that are structs or pointers"))?;
        let variable = records::read_stage_variable(record, decorations, plain);
        let variable = variable.ok_or_else(|| malformed(*global, records::STAGE_VARIABLE))?;
        if let Some(built_in) = variable.built_in.filter(|_| space == space::INPUT) {
            self.built_ins.entry(built_in).or_insert(id);
        }
        if self.is_from_clang() && variable.built_in.is_none() {
            let ty = self.with_matrix_columns(global.value_type())?;
            self.out.operands_mut(id)[at::Global::value_type] = ty.0;
        }
        self.out.description.stage_variables.insert(id, variable);
        let operands = self.out.operands_mut(id);
        (operands[at::Global::linkage], operands[at::Global::flags]) = (linkage::EXTERNAL, 0);
        Ok(())
    }

    /// The type of an input or an output of clang, to which a matrix is one long vector.
    fn with_matrix_columns(&mut self, ty: Type<'_>) -> Result<Id> {
        const SQUARE: u64 = VECTOR_LANES * VECTOR_LANES;
        match (ty.element(), ty.lanes()) {
            (Some(element), None) => {
                self.with_matrix_columns(element).map(|it| self.out.array_type(it, ty.length().unwrap_or(0)))
            }
            (Some(scalar), _) if scalar.int_bits() == Some(1) => {
                Err(self.unsupported("vectors of bool as inputs and outputs: clang packs them into bits"))
            }
            (Some(scalar), Some(SQUARE)) => {
                let column = self.ty(scalar).map(|it| self.out.vector_type(it, VECTOR_LANES as u32))?;
                Ok(self.out.array_type(column, VECTOR_LANES))
            }
            (_, Some(lanes)) if lanes > VECTOR_LANES => {
                Err(self.unsupported(format!("matrices as inputs and outputs: clang gives {ty} no rows")))
            }
            _ => self.ty(ty),
        }
    }

    /// For a function or an instruction.
    pub(super) fn read_decorations(&mut self, source: Value<'_>, id: Id) -> Result {
        let mut decorations = decorations_of(source)?;
        if self.has_changed_code && source.role().is_executed() {
            records::take(&mut decorations, Decoration::RelaxedPrecision);
        }
        self.decorate(id, decorations);
        Ok(())
    }

    fn decorate(&mut self, id: Id, mut decorations: Decorations) {
        self.take_marks(id, &mut decorations);
        if !decorations.is_empty() {
            self.out.description.decorations.entry(id).or_default().append(&mut decorations);
        }
    }

    fn take_marks(&mut self, id: Id, decorations: &mut Decorations) {
        for (decoration, mark) in
            [(Decoration::RelaxedPrecision, Marks::RELAXED), (Decoration::NoContraction, Marks::PRECISE)]
        {
            if records::take(decorations, decoration).is_some() {
                self.out.description.mark(id, mark);
            }
        }
    }
}

/// Attributes and metadata may each give a mode, and must then agree.
pub fn check_modes(hub: &Hub) -> Result {
    for entry in &hub.description.entry_points {
        let mut given = FxHashMap::default();
        for (mode, literals) in &entry.modes {
            let first = ExecutionMode::KIND.enumerant(mode.0).and_then(|row| row.parameters.first());
            let width = literals.first().filter(|_| first.is_some_and(|it| it.name.starts_with("Target ")));
            if *given.entry((*mode, width)).or_insert(literals) != literals {
                let message = format!("{} is given two different values for {mode}", entry.name);
                return Err(Failure::invalid(hub.module.def(entry.function), message));
            }
        }
    }
    Ok(())
}

/// A record may call a variable arrayed only where a stage that has it sees several vertices or primitives.
pub fn check_arrayed(hub: &Hub) -> Result {
    let mut fits = BTreeMap::new();
    for entry in &hub.description.entry_points {
        for &id in &entry.signature {
            let Some(variable) = hub.description.stage_variables.get(&id).filter(|it| it.is_arrayed) else { continue };
            let global = Symbol(hub.module.def(id));
            let is_input = global.address_space() == space::INPUT;
            let sees_several = match entry.model {
                ExecutionModel::TessellationControl => !variable.has(Decoration::Patch),
                ExecutionModel::TessellationEvaluation | ExecutionModel::Geometry => {
                    is_input && !variable.has(Decoration::Patch)
                }
                ExecutionModel::MeshEXT | ExecutionModel::MeshNV => !is_input,
                _ => variable.has(Decoration::PerVertexKHR),
            };
            *fits.entry(id).or_default() |= sees_several && global.value_type().is_array();
        }
    }
    fits.into_iter().find(|&(_, fits): &(Id, bool)| !fits).map_or(Ok(()), |(id, _)| {
        let global = Value(hub.module.def(id));
        let message = format!("{} is marked arrayed, but is no array over its stage's vertices", shown(global));
        Err(Failure::invalid(*global, message))
    })
}
