//! `PSV0`: what the runtime checks a pipeline against, without reading the program.

use super::record::{Field, Records, record};
use crate::dxil::{ResourceClass, ShaderKind};

record! {
    RuntimeInfo {
        /// The first of four words whose meaning [`stage_fields`] gives.
        stage_word_0: u32,
        stage_word_1: u32,
        stage_word_2: u32,
        stage_word_3: u32,
        min_wave_lanes: u32,
        max_wave_lanes: u32,
        /// From version 1.
        shader_kind: u8,
        uses_view_id: u8,
        /// For a geometry shader, the low byte of the most vertices that it emits.
        patch_vectors: u8,
        /// For a geometry shader, the high byte of the most vertices that it emits.
        mesh_topology: u8,
        input_elements: u8,
        output_elements: u8,
        patch_elements: u8,
        input_vectors: u8,
        stream_0_vectors: u8,
        stream_1_vectors: u8,
        stream_2_vectors: u8,
        stream_3_vectors: u8,
        /// From version 2.
        threads_x: u32,
        threads_y: u32,
        threads_z: u32,
        /// From version 3: an offset in the string table.
        entry_name: u32,
        /// From version 4.
        group_shared_bytes: u32,
    }
}

record! {
    PipelineResource {
        /// A [`BindingType`].
        binding_type: u32,
        space: u32,
        lower_bound: u32,
        upper_bound: u32,
        /// From version 2.
        resource_kind: u32,
        /// Bit 0 is set when 64-bit atomic operations use the resource.
        flags: u32,
    }
}

record! {
    PipelineElement {
        /// An offset in the string table.
        name: u32,
        /// Where the semantic index of the first row is in the index table.
        semantic_indices: u32,
        rows: u8,
        start_row: u8,
        /// Bits 0 to 3 are the count, 4 and 5 the first column; bit 6 is set when the element has a register.
        columns: u8,
        semantic_kind: u8,
        /// A `D3D_REGISTER_COMPONENT_TYPE`.
        component_type: u8,
        interpolation: u8,
        /// Bits 0 to 3 are the dynamically indexed components, 4 and 5 the stream.
        dynamic_mask_and_stream: u8,
        reserved: u8,
    }
}

/// What kind of descriptor a resource needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingType {
    Sampler = 1,
    Cbv,
    TypedSrv,
    RawSrv,
    StructuredSrv,
    TypedUav,
    RawUav,
    StructuredUav,
    CounterUav,
}

impl BindingType {
    pub fn from_number(number: u32) -> Option<Self> {
        use BindingType::*;
        let all = [Sampler, Cbv, TypedSrv, RawSrv, StructuredSrv, TypedUav, RawUav, StructuredUav, CounterUav];
        all.into_iter().find(|&binding_type| binding_type as u32 == number)
    }

    pub fn class(self) -> ResourceClass {
        match self {
            Self::Sampler => ResourceClass::Sampler,
            Self::Cbv => ResourceClass::CBuffer,
            Self::TypedSrv | Self::RawSrv | Self::StructuredSrv => ResourceClass::Srv,
            Self::TypedUav | Self::RawUav | Self::StructuredUav | Self::CounterUav => ResourceClass::Uav,
        }
    }
}

/// The layout of the first 16 bytes of [`RuntimeInfo`] for a stage. The bytes after these fields are 0.
pub fn stage_fields(kind: ShaderKind) -> &'static [Field] {
    macro_rules! fields {
        ($($name:ident $bytes:literal),*) => { &[$(Field { name: stringify!($name), bytes: $bytes }),*] };
    }
    match kind {
        ShaderKind::Vertex => fields![writes_position 1],
        ShaderKind::Hull => fields![input_control_points 4, output_control_points 4, domain 4, output_primitive 4],
        ShaderKind::Domain => fields![input_control_points 4, writes_position 1, padding 3, domain 4],
        ShaderKind::Geometry => fields![input_primitive 4, output_topology 4, stream_mask 4, writes_position 1],
        ShaderKind::Pixel => fields![writes_depth 1, runs_per_sample 1],
        ShaderKind::Mesh => fields![
            group_shared_bytes 4, view_dependent_bytes 4, payload_bytes 4, max_vertices 2, max_primitives 2
        ],
        ShaderKind::Amplification => fields![payload_bytes 4],
        _ => &[],
    }
}

/// What an output's value may depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DependencySource {
    ViewId,
    Inputs,
    PatchConstants,
}

/// Which outputs a table is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DependencyTarget {
    Stream(usize),
    /// A hull shader's patch constants, or a mesh shader's primitive outputs.
    PatchConstants,
}

/// A bit matrix: a row for each source component, with a bit for each output component that it affects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DependencyTable {
    pub source: DependencySource,
    pub target: DependencyTarget,
    /// Where it starts in [`PipelineState::dependencies`].
    pub start: usize,
    pub rows: usize,
    pub row_words: usize,
}

impl DependencyTable {
    pub fn end(&self) -> usize {
        self.start + self.rows * self.row_words
    }
}

impl RuntimeInfo {
    /// Its size in each version of the part.
    pub const VERSION_BYTES: [usize; 5] = [24, 36, 48, 52, 56];

    /// The first four words as one little-endian number.
    pub fn stage_bytes(&self) -> u128 {
        let words = [self.stage_word_3, self.stage_word_2, self.stage_word_1, self.stage_word_0];
        words.into_iter().fold(0, |bytes, word| bytes << 32 | u128::from(word))
    }

    /// How many elements each of the three signatures has.
    pub fn element_counts(&self) -> [u32; 3] {
        [self.input_elements, self.output_elements, self.patch_elements].map(u32::from)
    }

    /// The tables that end the part, in order. Empty ones are left out.
    pub fn dependency_tables(&self) -> Vec<DependencyTable> {
        use {DependencySource as From, DependencyTarget as To};
        let kind = ShaderKind(self.shader_kind.into());
        let streams = [self.stream_0_vectors, self.stream_1_vectors, self.stream_2_vectors, self.stream_3_vectors];
        let patch_outputs = if matches!(kind, ShaderKind::Hull | ShaderKind::Mesh) { self.patch_vectors } else { 0 };
        let patch_inputs = if kind == ShaderKind::Domain { self.patch_vectors } else { 0 };
        let targets = (0..4).map(|at| (To::Stream(at), streams[at])).chain([(To::PatchConstants, patch_outputs)]);
        let sources =
            [(From::ViewId, usize::from(self.uses_view_id != 0)), (From::Inputs, 4 * usize::from(self.input_vectors))];
        let pairs = sources.into_iter().flat_map(|source| targets.clone().map(move |target| (source, target)));
        let last = ((From::PatchConstants, 4 * usize::from(patch_inputs)), (To::Stream(0), streams[0]));
        let mut tables: Vec<DependencyTable> = Vec::new();
        for ((source, rows), (target, vectors)) in pairs.chain([last]) {
            if rows != 0 && vectors != 0 {
                let start = tables.last().map_or(0, DependencyTable::end);
                tables.push(DependencyTable { source, target, start, rows, row_words: vectors.div_ceil(8).into() });
            }
        }
        tables
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PipelineState {
    /// One record, whose size gives the version of the part.
    pub info: Records<RuntimeInfo>,
    pub resources: Records<PipelineResource>,
    /// This and the rest are there from version 1.
    pub strings: Vec<u8>,
    pub semantic_indices: Vec<u32>,
    /// The inputs, then the outputs, then the patch constants or primitive outputs.
    pub elements: Records<PipelineElement>,
    /// The words of [`RuntimeInfo::dependency_tables`].
    pub dependencies: Vec<u32>,
}

/// Bytes from the start of the part to each member of a [`PipelineState`]. Its count or size is the word before.
#[derive(Clone, Copy, Debug)]
pub struct PipelineOffsets {
    pub info: usize,
    pub resource_count: usize,
    pub resources: usize,
    pub strings: usize,
    pub semantic_indices: usize,
    pub elements: usize,
    pub dependencies: usize,
}

impl PipelineState {
    pub fn runtime_info(&self) -> RuntimeInfo {
        self.info.rows.first().copied().unwrap_or_default()
    }

    /// Whether the part is of this version or a later one.
    pub fn has_version(&self, version: usize) -> bool {
        self.info.stride >= RuntimeInfo::VERSION_BYTES[version]
    }

    pub fn offsets(&self) -> PipelineOffsets {
        let stride_bytes = |is_empty: bool| if is_empty { 0 } else { 4 };
        let info = 4;
        let resource_count = info + self.info.bytes();
        let resources = resource_count + 4 + stride_bytes(self.resources.rows.is_empty());
        let strings = resources + self.resources.bytes() + 4;
        let semantic_indices = strings + self.strings.len() + 4;
        let elements = semantic_indices + 4 * self.semantic_indices.len() + stride_bytes(self.elements.rows.is_empty());
        let dependencies = elements + self.elements.bytes();
        PipelineOffsets { info, resource_count, resources, strings, semantic_indices, elements, dependencies }
    }

    /// The semantic index of each row of an element.
    pub fn indices_of(&self, element: &PipelineElement) -> Option<&[u32]> {
        self.semantic_indices.get(element.semantic_indices as usize..)?.get(..element.rows.into())
    }
}
