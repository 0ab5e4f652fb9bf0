//! The properties of a work graph's nodes.

use super::{Field, Read, entry_tag};
use crate::Inst;
use crate::dxil::{ComponentType, NodeIoFlags, NodeLaunchType};

mod io_tag {
    pub const OUTPUT_ID: u32 = 0;
    pub const FLAGS: u32 = 1;
    pub const RECORD_TYPE: u32 = 2;
    pub const MAX_RECORDS: u32 = 3;
    pub const MAX_RECORDS_SHARED_WITH: u32 = 4;
    pub const ARRAY_SIZE: u32 = 5;
    pub const ALLOW_SPARSE_NODES: u32 = 6;
}

mod record_tag {
    pub const SIZE: u32 = 0;
    pub const DISPATCH_GRID: u32 = 1;
    pub const ALIGNMENT: u32 = 2;
}

#[derive(Clone, Debug, Default)]
pub struct NodeState {
    pub launch: NodeLaunchType,
    pub is_program_entry: bool,
    pub id: NodeId,
    pub local_root_table_index: Option<u32>,
    /// Its name is empty if the node shares no input.
    pub shares_input_of: NodeId,
    pub dispatch_grid: [u32; 3],
    pub max_dispatch_grid: [u32; 3],
    pub max_recursion_depth: u32,
    pub inputs: Vec<NodeIo>,
    pub outputs: Vec<NodeIo>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeId {
    pub name: String,
    pub index: u32,
}

/// An input or an output of a node.
#[derive(Clone, Debug, Default)]
pub struct NodeIo {
    pub node: Inst,
    pub flags: NodeIoFlags,
    pub output_id: NodeId,
    pub record_bytes: u32,
    pub record_alignment: u32,
    pub dispatch_grid: DispatchGridField,
    pub max_records: u32,
    /// The output whose budget of records it shares.
    pub max_records_shared_with: Option<u32>,
    pub array_size: u32,
    pub allows_sparse_nodes: bool,
}

/// A record's `SV_DispatchGrid`. It has no components if there is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DispatchGridField {
    pub offset: u32,
    pub component_type: ComponentType,
    pub components: u32,
}

impl NodeState {
    pub(super) fn read_property(&mut self, tag: u32, value: Field<'_, '_>) -> Read<()> {
        match tag {
            entry_tag::NODE_LAUNCH_TYPE => self.launch = NodeLaunchType(value.named("the launch type").u32()?),
            entry_tag::NODE_IS_PROGRAM_ENTRY => self.is_program_entry = value.named("IsProgramEntry").bool()?,
            entry_tag::NODE_ID => self.id = read_id(value)?,
            entry_tag::NODE_LOCAL_ROOT_TABLE_INDEX => self.local_root_table_index = read_index(value)?,
            entry_tag::NODE_SHARES_INPUT_OF => self.shares_input_of = read_id(value)?,
            entry_tag::NODE_DISPATCH_GRID => self.dispatch_grid = value.named("the dispatch grid").triple()?,
            entry_tag::NODE_MAX_DISPATCH_GRID => self.max_dispatch_grid = value.named("the largest grid").triple()?,
            entry_tag::NODE_MAX_RECURSION_DEPTH => self.max_recursion_depth = value.named("the depth").u32()?,
            entry_tag::NODE_INPUTS => {
                self.inputs.extend(value.named("the inputs").required()?.each("a node's input", read_io))
            }
            entry_tag::NODE_OUTPUTS => {
                self.outputs.extend(value.named("the outputs").required()?.each("a node's output", read_io))
            }
            _ => value.unknown_tag(tag),
        }
        Ok(())
    }
}

fn read_id(value: Field<'_, '_>) -> Read<NodeId> {
    let [name, index] = value.named("a node's id").prefix(["a node's name", "a node's index"])?;
    Ok(NodeId { name: name.string()?, index: index.u32()? })
}

/// An index, which is -1 if there is none.
fn read_index(value: Field<'_, '_>) -> Read<Option<u32>> {
    Ok(Some(value.named("an index").u32()?).filter(|&index| index != u32::MAX))
}

fn read_io(list: Field<'_, '_>) -> Read<NodeIo> {
    let list = list.required()?;
    let mut io = NodeIo { node: list.place(), ..NodeIo::default() };
    list.tagged(|tag, value| {
        match tag {
            io_tag::OUTPUT_ID => io.output_id = read_id(value)?,
            io_tag::FLAGS => io.flags = NodeIoFlags(value.named("the flags").u32()?),
            io_tag::RECORD_TYPE => read_record_type(value.named("a record type").required()?, &mut io)?,
            io_tag::MAX_RECORDS => io.max_records = value.named("MaxRecords").u32()?,
            io_tag::MAX_RECORDS_SHARED_WITH => io.max_records_shared_with = read_index(value)?,
            io_tag::ARRAY_SIZE => io.array_size = value.named("the array's size").u32()?,
            io_tag::ALLOW_SPARSE_NODES => io.allows_sparse_nodes = value.named("AllowSparseNodes").bool()?,
            _ => value.unknown_tag(tag),
        }
        Ok(())
    })?;
    Ok(io)
}

fn read_record_type(list: Field<'_, '_>, io: &mut NodeIo) -> Read<()> {
    list.tagged(|tag, value| {
        match tag {
            record_tag::SIZE => io.record_bytes = value.named("a record's size").u32()?,
            record_tag::DISPATCH_GRID => {
                let grid = value.named("SV_DispatchGrid");
                let [offset, ty, count] = grid.record(["the offset", "the component type", "the component count"])?;
                let component_type = ComponentType(ty.u32()?);
                io.dispatch_grid =
                    DispatchGridField { offset: offset.u32()?, component_type, components: count.u32()? };
            }
            record_tag::ALIGNMENT => io.record_alignment = value.named("a record's alignment").u32()?,
            _ => value.unknown_tag(tag),
        }
        Ok(())
    })
}
