//! `PSV0` from an entry point's metadata.

use super::references::group_shared_bytes;
use super::signature::register_type;
use super::{Deriver, has_third_signature};
use crate::dxil::parts::{
    BindingType, DependencySource, DependencyTable, DependencyTarget, PipelineElement, PipelineResource, PipelineState,
    Record, Records, RuntimeInfo,
};
use crate::dxil::{
    EntryPoint, Resource, ResourceClass, ResourceKind, SemanticKind, ShaderFlags, ShaderKind, SignatureElement,
    SignatureKind, Sizes, WaveSize,
};
use crate::llvm::symbols;

/// The minor version of the validator that brought each version of the part after the first.
const VERSION_VALIDATORS: [u32; 4] = [1, 6, 8, 10];
/// The size of a resource before version 2.
const OLD_RESOURCE_BYTES: usize = 16;
/// The part counts elements, and an element's rows, in one byte.
const MOST: usize = u8::MAX as usize;
const HAS_REGISTER: u8 = 0x40;

pub(super) fn has_position(elements: &[SignatureElement]) -> bool {
    elements.iter().any(|element| element.kind == SemanticKind::Position)
}

pub(super) fn has_depth(elements: &[SignatureElement]) -> bool {
    elements.iter().any(|element| element.kind.is_depth())
}

pub(super) fn is_per_sample(elements: &[SignatureElement]) -> bool {
    elements.iter().any(|element| element.interpolation.is_sample() || element.kind == SemanticKind::SampleIndex)
}

/// The least and the greatest wave size, if the shader asks for any.
pub(super) fn wave_lanes(size: WaveSize) -> Option<(u32, u32)> {
    (size.min != 0).then_some((size.min, if size.max == 0 { size.min } else { size.max }))
}

/// The registers that a stream of a signature takes.
fn vectors(elements: &[SignatureElement], stream: u32) -> u8 {
    let packed = elements.iter().filter(|element| element.is_packed() && element.stream == stream);
    packed.map(|element| (element.start_row as u32).wrapping_add(element.rows)).max().unwrap_or(0) as u8
}

fn binding_type(resource: &Resource) -> BindingType {
    match (resource.kind, resource.class == ResourceClass::Uav) {
        (ResourceKind::Sampler, _) => BindingType::Sampler,
        (ResourceKind::CBuffer, _) => BindingType::Cbv,
        (ResourceKind::RTAccelerationStructure, _) | (ResourceKind::RawBuffer, false) => BindingType::RawSrv,
        (ResourceKind::RawBuffer, true) => BindingType::RawUav,
        (ResourceKind::StructuredBuffer, false) => BindingType::StructuredSrv,
        (ResourceKind::StructuredBuffer, true) if resource.has_counter => BindingType::CounterUav,
        (ResourceKind::StructuredBuffer, true) => BindingType::StructuredUav,
        (_, false) => BindingType::TypedSrv,
        (_, true) => BindingType::TypedUav,
    }
}

fn add_string(strings: &mut Vec<u8>, text: &str) -> u32 {
    let offset = strings.len() as u32;
    strings.extend(text.bytes().chain([0]));
    offset
}

impl Deriver<'_> {
    /// The dependencies are those of `dx.viewIdState`, which [`view_id_state`](super::view_id_state) computes.
    pub fn pipeline_state(&self) -> PipelineState {
        let no_entry = EntryPoint::default();
        let entry = self.program.only_entry_point().unwrap_or(&no_entry);
        let version = VERSION_VALIDATORS.iter().filter(|&&minor| self.program.validator_at_least(minor)).count();
        let mut info = self.runtime_info(entry);
        let resources = self.resources().map(|resource| PipelineResource {
            binding_type: binding_type(resource) as u32,
            space: resource.space,
            lower_bound: resource.lower_bound,
            upper_bound: resource.upper_bound(),
            resource_kind: resource.kind.0,
            flags: self.requirements.has_atomic64_use(resource).into(),
        });
        let resource_bytes = if version < 2 { OLD_RESOURCE_BYTES } else { PipelineResource::BYTES };
        let mut state = PipelineState { resources: Records::new(resource_bytes, resources), ..Default::default() };
        if version >= 1 {
            add_string(&mut state.strings, "");
            let elements = SignatureKind::ALL.into_iter().flat_map(|kind| entry.signature(kind).iter().take(MOST));
            state.elements = Records::new(PipelineElement::BYTES, elements.map(|it| self.element(it, &mut state)));
            if version >= 3 {
                info.entry_name = add_string(&mut state.strings, &entry.name);
            }
            state.strings.resize(state.strings.len().next_multiple_of(4), 0);
            state.dependencies = dependencies(&info, &self.program.view_id_state);
        }
        state.info = Records::new(RuntimeInfo::VERSION_BYTES[version], [info]);
        state
    }

    fn runtime_info(&self, entry: &EntryPoint) -> RuntimeInfo {
        let stage = self.program.kind;
        let is_grouped = stage.has_thread_group();
        let group_shared_bytes =
            if is_grouped { group_shared_bytes(&Sizes::new(self.module), symbols(self.module)) } else { 0 };
        let [stage_word_0, stage_word_1, stage_word_2, stage_word_3] = stage_words(stage, entry, group_shared_bytes);
        let (min_wave_lanes, max_wave_lanes) =
            wave_lanes(entry.wave_size).filter(|_| stage == ShaderKind::Compute).unwrap_or((0, u32::MAX));
        let [patch_vectors, mesh_topology] = match stage {
            ShaderKind::Geometry => (entry.geometry.max_vertices as u16).to_le_bytes(),
            ShaderKind::Mesh => [vectors(&entry.patch_or_primitive, 0), entry.mesh.topology.0 as u8],
            _ if has_third_signature(stage) => [vectors(&entry.patch_or_primitive, 0), 0],
            _ => [0, 0],
        };
        let [threads_x, threads_y, threads_z] = if is_grouped { entry.num_threads } else { [0; 3] };
        RuntimeInfo {
            stage_word_0,
            stage_word_1,
            stage_word_2,
            stage_word_3,
            min_wave_lanes,
            max_wave_lanes,
            shader_kind: stage.0 as u8,
            uses_view_id: self.program.flags.has(ShaderFlags::VIEW_ID).into(),
            patch_vectors,
            mesh_topology,
            input_elements: entry.inputs.len().min(MOST) as u8,
            output_elements: entry.outputs.len().min(MOST) as u8,
            patch_elements: entry.patch_or_primitive.len().min(MOST) as u8,
            input_vectors: vectors(&entry.inputs, 0),
            stream_0_vectors: vectors(&entry.outputs, 0),
            stream_1_vectors: vectors(&entry.outputs, 1),
            stream_2_vectors: vectors(&entry.outputs, 2),
            stream_3_vectors: vectors(&entry.outputs, 3),
            threads_x,
            threads_y,
            threads_z,
            entry_name: 0,
            group_shared_bytes,
        }
    }

    fn element(&self, element: &SignatureElement, state: &mut PipelineState) -> PipelineElement {
        let is_named = element.kind == SemanticKind::Arbitrary && !element.name.is_empty();
        let (table, indices) = (&mut state.semantic_indices, &element.indices[..element.indices.len().min(MOST)]);
        let used = indices.get(..element.rows as usize).filter(|used| !used.is_empty());
        let shared = used.and_then(|used| table.windows(used.len()).position(|window| window == used));
        let semantic_indices = shared.unwrap_or_else(|| {
            table.extend(indices);
            table.len() - indices.len()
        });
        let place =
            element.is_packed().then_some((element.start_row as u8, HAS_REGISTER | (element.start_column as u8) << 4));
        let (start_row, start_column) = place.unwrap_or_default();
        PipelineElement {
            name: if is_named { add_string(&mut state.strings, &element.name) } else { 0 },
            semantic_indices: semantic_indices as u32,
            rows: element.rows as u8,
            start_row,
            columns: element.columns as u8 & 0xf | start_column,
            semantic_kind: element.kind.0 as u8,
            component_type: register_type(self.program, element).0 as u8,
            interpolation: element.interpolation.0 as u8,
            dynamic_mask_and_stream: (element.dynamic_index_mask & 0xf | (element.stream & 3) << 4) as u8,
            reserved: 0,
        }
    }
}

/// In the layout of [`stage_fields`](crate::dxil::parts::stage_fields).
fn stage_words(stage: ShaderKind, entry: &EntryPoint, group_shared_bytes: u32) -> [u32; 4] {
    let EntryPoint { tessellation: patch, geometry, mesh, .. } = entry;
    let position = has_position(&entry.outputs).into();
    match stage {
        ShaderKind::Vertex => [position, 0, 0, 0],
        ShaderKind::Hull => {
            [patch.input_control_points, patch.output_control_points, patch.domain.0, patch.output_primitive.0]
        }
        ShaderKind::Domain => [patch.input_control_points, position, patch.domain.0, 0],
        // The runtime needs a stream even where the shader has none.
        ShaderKind::Geometry => [geometry.input.0, geometry.topology.0, geometry.streams.max(1), position],
        ShaderKind::Pixel => {
            [u32::from(has_depth(&entry.outputs)) | u32::from(is_per_sample(&entry.inputs)) << 8, 0, 0, 0]
        }
        ShaderKind::Mesh => {
            [group_shared_bytes, 0, entry.payload_bytes, mesh.max_vertices & 0xffff | mesh.max_primitives << 16]
        }
        ShaderKind::Amplification => [entry.payload_bytes, 0, 0, 0],
        _ => [0; 4],
    }
}

/// Moves the tables of `dx.viewIdState`, which count components, to those of the part, which count registers.
fn dependencies(info: &RuntimeInfo, state: &[u32]) -> Vec<u32> {
    let tables = info.dependency_tables();
    let words = vec![0; tables.last().map_or(0, DependencyTable::end)];
    let mut mover = Mover { state, tables, words };
    let stage = ShaderKind(info.shader_kind.into());
    let inputs = mover.count();
    let mut first_outputs = None;
    for stream in 0..if stage == ShaderKind::Geometry { 4 } else { 1 } {
        let outputs = mover.count();
        first_outputs.get_or_insert(outputs);
        mover.table(DependencySource::ViewId, 1, DependencyTarget::Stream(stream), outputs);
        mover.table(DependencySource::Inputs, inputs, DependencyTarget::Stream(stream), outputs);
    }
    let patch = mover.count();
    mover.table(DependencySource::ViewId, 1, DependencyTarget::PatchConstants, patch);
    mover.table(DependencySource::Inputs, inputs, DependencyTarget::PatchConstants, patch);
    mover.table(DependencySource::PatchConstants, patch, DependencyTarget::Stream(0), first_outputs.unwrap_or(0));
    mover.words
}

struct Mover<'a> {
    /// What is left of the metadata.
    state: &'a [u32],
    tables: Vec<DependencyTable>,
    words: Vec<u32>,
}

impl Mover<'_> {
    fn count(&mut self) -> usize {
        self.state.split_off_first().map_or(0, |&count| count as usize)
    }

    /// Moves one table, if the part has it. As in DXC, one that is too long runs on into the next.
    fn table(&mut self, source: DependencySource, rows: usize, target: DependencyTarget, outputs: usize) {
        if let Some(table) = self.tables.iter().find(|table| (table.source, table.target) == (source, target)) {
            let (moved, rest) = self.state.split_at(rows.saturating_mul(outputs.div_ceil(32)).min(self.state.len()));
            self.words[table.start..].iter_mut().zip(moved).for_each(|(word, &value)| *word = value);
            self.state = rest;
        }
    }
}
