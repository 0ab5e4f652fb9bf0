//! The records of `RDAT` that describe one stage's entry point.

use super::pipeline_state::{has_depth, has_position, is_per_sample};
use super::runtime_builder::RuntimeBuilder;
use crate::dxil::parts::{NULL_REFERENCE, SectionKind};
use crate::dxil::{ComponentType, EntryPoint, NodeId, NodeIo, NodeIoFlags, ShaderKind, SignatureElement};

/// The bits of a function's `shader_flags` that follow from its signatures.
const WRITES_POSITION: u32 = 2;
const WRITES_DEPTH: u32 = 4;
const RUNS_PER_SAMPLE: u32 = 8;

mod node_attribute {
    pub const ID: u32 = 1;
    pub const THREADS: u32 = 2;
    pub const SHARES_INPUT_OF: u32 = 3;
    pub const DISPATCH_GRID: u32 = 4;
    pub const MAX_RECURSION_DEPTH: u32 = 5;
    pub const LOCAL_ROOT_TABLE_INDEX: u32 = 6;
    pub const MAX_DISPATCH_GRID: u32 = 7;
}

mod io_attribute {
    pub const OUTPUT_ID: u32 = 1;
    pub const MAX_RECORDS: u32 = 2;
    pub const MAX_RECORDS_SHARED_WITH: u32 = 3;
    pub const RECORD_BYTES: u32 = 4;
    pub const DISPATCH_GRID: u32 = 5;
    pub const ARRAY_SIZE: u32 = 6;
    pub const ALLOWS_SPARSE_NODES: u32 = 7;
    pub const RECORD_ALIGNMENT: u32 = 8;
}

/// The flags of an entry point that is no node, and the index of its stage's record.
pub(super) fn stage_record(
    builder: &mut RuntimeBuilder,
    entry: &EntryPoint,
    shared_bytes: impl FnOnce() -> u32,
) -> (u32, u32) {
    let EntryPoint { inputs, outputs, patch_or_primitive: third, tessellation: patch, geometry, mesh, .. } = entry;
    // The signatures, then the references to tables of dependencies, which no compiler fills in.
    let mut start = |signatures: &[&Vec<SignatureElement>], tables: usize| -> Vec<u32> {
        signatures.iter().map(|elements| signature(builder, elements)).chain([0, 0].repeat(tables)).collect()
    };
    let (table, first, rest) = match entry.kind {
        ShaderKind::Vertex => (SectionKind::VERTEX_SHADERS, start(&[inputs, outputs], 1), vec![]),
        ShaderKind::Pixel => (SectionKind::PIXEL_SHADERS, start(&[inputs, outputs], 0), vec![]),
        ShaderKind::Hull => {
            let rest =
                [patch.input_control_points, patch.output_control_points, patch.domain.0, patch.output_primitive.0];
            (SectionKind::HULL_SHADERS, start(&[inputs, outputs, third], 4), rest.to_vec())
        }
        ShaderKind::Domain => {
            let rest = vec![patch.input_control_points, patch.domain.0];
            (SectionKind::DOMAIN_SHADERS, start(&[inputs, outputs, third], 3), rest)
        }
        ShaderKind::Geometry => {
            let first_topology = if geometry.streams & 1 != 0 { geometry.topology.0 } else { 0 };
            let streams = outputs.iter().fold(0, |mask, element| mask | 1_u32.unbounded_shl(element.stream));
            let rest = vec![geometry.input.0, first_topology, geometry.max_vertices, streams];
            (SectionKind::GEOMETRY_SHADERS, start(&[inputs, outputs], 2), rest)
        }
        ShaderKind::Mesh => {
            let first = start(&[outputs, third], 2);
            let group = [builder.array(&entry.num_threads), shared_bytes(), 0, entry.payload_bytes];
            let rest = [&group[..], &[mesh.max_vertices, mesh.max_primitives, mesh.topology.0]].concat();
            (SectionKind::MESH_SHADERS, first, rest)
        }
        ShaderKind::Compute => {
            (SectionKind::COMPUTE_SHADERS, vec![builder.array(&entry.num_threads)], vec![shared_bytes()])
        }
        ShaderKind::Amplification => {
            let rest = vec![shared_bytes(), entry.payload_bytes];
            (SectionKind::AMPLIFICATION_SHADERS, vec![builder.array(&entry.num_threads)], rest)
        }
        _ => return (0, NULL_REFERENCE),
    };
    let flag = |bit, is_set| if is_set { bit } else { 0 };
    let flags = match entry.kind {
        ShaderKind::Pixel => flag(RUNS_PER_SAMPLE, is_per_sample(inputs)) | flag(WRITES_DEPTH, has_depth(outputs)),
        ShaderKind::Hull => 0,
        _ => flag(WRITES_POSITION, has_position(outputs)),
    };
    (flags, builder.record(table, &[first, rest].concat()))
}

fn signature(builder: &mut RuntimeBuilder, elements: &[SignatureElement]) -> u32 {
    let records = elements.iter().map(|element| {
        let (columns, first_column) = (element.columns.wrapping_sub(1) & 3, element.start_column as u32 & 3);
        let values = [
            builder.string(&*element.base_name()),
            builder.array(&element.indices),
            element.kind.0,
            element.component_type.0,
            element.interpolation.0,
            if element.is_packed() { element.start_row as u32 } else { u32::MAX },
            columns | first_column << 2 | (element.stream & 3) << 4,
            element.usage_mask & 0xf | (element.dynamic_index_mask & 0xf) << 4,
        ];
        builder.record(SectionKind::ELEMENTS, &values)
    });
    let records: Vec<u32> = records.collect();
    builder.array(&records)
}

/// A list of attributes, each a record of a kind and a value.
struct Attributes<'b> {
    builder: &'b mut RuntimeBuilder,
    table: SectionKind,
    records: Vec<u32>,
}

impl Attributes<'_> {
    fn add(&mut self, kind: u32, value: Option<u32>) {
        self.records.extend(value.map(|value| self.builder.record(self.table, &[kind, value])));
    }

    fn unless_zero(&mut self, kind: u32, value: u32) {
        self.add(kind, (value != 0).then_some(value));
    }

    fn id(&mut self, kind: u32, id: &NodeId) {
        let name = self.builder.string(&id.name);
        let record = self.builder.record(SectionKind::NODE_IDS, &[name, id.index]);
        self.add(kind, Some(record));
    }

    fn id_if_named(&mut self, kind: u32, id: &NodeId) {
        if !id.name.is_empty() {
            self.id(kind, id);
        }
    }

    fn grid(&mut self, kind: u32, grid: [u32; 3]) {
        let array = (grid != [0; 3]).then(|| self.builder.array(&grid));
        self.add(kind, array);
    }

    fn finish(self) -> u32 {
        self.builder.array(&self.records)
    }
}

pub(super) fn node_record(builder: &mut RuntimeBuilder, entry: &EntryPoint, shared_bytes: u32) -> u32 {
    let node = &entry.work_graph;
    let mut list = Attributes { builder, table: SectionKind::NODE_ATTRIBUTES, records: Vec::new() };
    list.id_if_named(node_attribute::ID, &node.id);
    list.grid(node_attribute::THREADS, entry.num_threads);
    list.add(node_attribute::LOCAL_ROOT_TABLE_INDEX, node.local_root_table_index.filter(is_index));
    list.id_if_named(node_attribute::SHARES_INPUT_OF, &node.shares_input_of);
    list.grid(node_attribute::DISPATCH_GRID, node.dispatch_grid);
    list.unless_zero(node_attribute::MAX_RECURSION_DEPTH, node.max_recursion_depth);
    list.grid(node_attribute::MAX_DISPATCH_GRID, node.max_dispatch_grid);
    let attributes = list.finish();
    let [inputs, outputs] = [&node.inputs, &node.outputs].map(|list| {
        let records: Vec<u32> = list.iter().map(|io| io_record(builder, io)).collect();
        builder.array(&records)
    });
    builder.record(SectionKind::NODES, &[node.launch.0, shared_bytes, attributes, outputs, inputs])
}

/// A negative index stands for none.
fn is_index(index: &u32) -> bool {
    index.cast_signed() >= 0
}

fn io_record(builder: &mut RuntimeBuilder, io: &NodeIo) -> u32 {
    let mut list = Attributes { builder, table: SectionKind::NODE_IO_ATTRIBUTES, records: Vec::new() };
    if io.flags.has(NodeIoFlags::Output) && !io.flags.has(NodeIoFlags::DispatchRecord) {
        list.id(io_attribute::OUTPUT_ID, &io.output_id);
        list.add(io_attribute::ARRAY_SIZE, Some(io.array_size));
        list.unless_zero(io_attribute::MAX_RECORDS, io.max_records);
        let shared_with = io.max_records_shared_with.filter(|index| io.max_records == 0 && is_index(index));
        list.add(io_attribute::MAX_RECORDS_SHARED_WITH, shared_with);
        list.unless_zero(io_attribute::ALLOWS_SPARSE_NODES, io.allows_sparse_nodes.into());
    } else if io.flags.has(NodeIoFlags::Input) {
        list.unless_zero(io_attribute::MAX_RECORDS, io.max_records);
    }
    if io.record_bytes != 0 {
        list.unless_zero(io_attribute::RECORD_BYTES, io.record_bytes);
        let grid = io.dispatch_grid;
        let packed = grid.offset & 0xffff | (grid.components & 3 | grid.component_type.0 << 2) << 16;
        list.add(io_attribute::DISPATCH_GRID, (grid.component_type != ComponentType::Invalid).then_some(packed));
        list.unless_zero(io_attribute::RECORD_ALIGNMENT, io.record_alignment);
    }
    let attributes = list.finish();
    builder.record(SectionKind::NODE_IO, &[io.flags.0, attributes])
}
