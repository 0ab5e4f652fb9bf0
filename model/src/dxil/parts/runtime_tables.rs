//! The sections of `RDAT`, and the fields of each table.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SectionKind(pub u32);

/// What a field of a record holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    U8,
    U16,
    U32,
    Flags,
    /// An offset in the strings.
    Text,
    /// An array of offsets in the strings.
    Texts,
    /// An array of numbers, or of records of another table.
    Array,
}

impl ColumnType {
    pub fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 => 2,
            _ => 4,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub name: &'static str,
    pub holds: ColumnType,
}

#[derive(Debug)]
pub struct TableSchema {
    pub kind: SectionKind,
    /// What one record describes.
    pub name: &'static str,
    /// The fields of the newest version, with no gaps.
    pub columns: &'static [Column],
}

impl TableSchema {
    /// Each column with its offset in the record.
    fn placed(&self) -> impl Iterator<Item = (usize, Column)> {
        self.columns
            .iter()
            .scan(0, |next, &column| Some((std::mem::replace(next, *next + column.holds.bytes()), column)))
    }

    /// Each field that a record has, with its offset and value.
    pub fn fields(&self, record: &[u32]) -> impl Iterator<Item = (usize, Column, u32)> {
        self.placed().map_while(|(offset, column)| {
            Some((offset, column, record.get(offset / 4)? >> (offset % 4 * 8) & mask(column)))
        })
    }

    /// The words of a record, given its first fields. The others are 0, and a value is cut to its field's size.
    pub fn record(&self, values: &[u32]) -> Vec<u32> {
        let mut words = vec![0; self.columns.iter().map(|column| column.holds.bytes()).sum::<usize>().div_ceil(4)];
        for ((offset, column), value) in self.placed().zip(values) {
            words[offset / 4] |= (value & mask(column)) << (offset % 4 * 8);
        }
        words
    }
}

fn mask(column: Column) -> u32 {
    u32::MAX >> (32 - 8 * column.holds.bytes())
}

macro_rules! tables {
    ($($constant:ident $kind:literal $name:literal { $($column:ident $holds:ident),* })*) => {
        impl SectionKind {
            $(pub const $constant: Self = Self($kind);)*
        }

        /// In the order in which a part holds them.
        pub static RUNTIME_TABLES: &[TableSchema] = &[$(TableSchema {
            kind: SectionKind::$constant,
            name: $name,
            columns: &[$(Column { name: stringify!($column), holds: ColumnType::$holds }),*],
        }),*];
    };
}

// A reference to raw bytes is two fields: an offset and a size.
tables! {
    RESOURCES 3 "resource" {
        class U32, kind U32, id U32, space U32, lower_bound U32, upper_bound U32, name Text, flags Flags
    }
    FUNCTIONS 4 "function" {
        name Text, unmangled_name Text, resources Array, dependencies Texts, shader_kind U32, payload_bytes U32,
        attribute_bytes U32, features_low Flags, features_high Flags, stages Flags, min_shader_target Flags,
        min_wave_lanes U8, max_wave_lanes U8, shader_flags U16, stage_record U32
    }
    SUBOBJECTS 6 "subobject" { kind U32, name Text, value_0 U32, value_1 U32, value_2 U32, value_3 U32 }
    NODE_IDS 7 "node id" { name Text, index U32 }
    NODE_ATTRIBUTES 9 "node attribute" { kind U32, value U32 }
    NODE_IO_ATTRIBUTES 8 "node input or output attribute" { kind U32, value U32 }
    NODE_IO 10 "node input or output" { flags Flags, attributes Array }
    NODES 11 "node shader" { launch_type U32, group_shared_bytes U32, attributes Array, outputs Array, inputs Array }
    ELEMENTS 13 "signature element" {
        name Text, semantic_indices Array, semantic_kind U8, component_type U8, interpolation U8, start_row U8,
        columns_and_stream U8, usage_and_dynamic_masks U8
    }
    VERTEX_SHADERS 14 "vertex shader" { inputs Array, outputs Array, view_mask U32, view_mask_bytes U32 }
    PIXEL_SHADERS 15 "pixel shader" { inputs Array, outputs Array }
    HULL_SHADERS 16 "hull shader" {
        inputs Array, outputs Array, patch_constants Array, view_mask U32, view_mask_bytes U32, patch_view_mask U32,
        patch_view_mask_bytes U32, input_masks U32, input_masks_bytes U32, patch_input_masks U32,
        patch_input_masks_bytes U32, input_control_points U8, output_control_points U8, domain U8, output_primitive U8
    }
    DOMAIN_SHADERS 17 "domain shader" {
        inputs Array, outputs Array, patch_constants Array, view_mask U32, view_mask_bytes U32, input_masks U32,
        input_masks_bytes U32, patch_masks U32, patch_masks_bytes U32, input_control_points U8, domain U8
    }
    GEOMETRY_SHADERS 18 "geometry shader" {
        inputs Array, outputs Array, view_mask U32, view_mask_bytes U32, input_masks U32, input_masks_bytes U32,
        input_primitive U8, output_topology U8, max_vertices U8, stream_mask U8
    }
    COMPUTE_SHADERS 19 "compute shader" { threads Array, group_shared_bytes U32 }
    MESH_SHADERS 20 "mesh shader" {
        outputs Array, primitive_outputs Array, view_mask U32, view_mask_bytes U32, primitive_view_mask U32,
        primitive_view_mask_bytes U32, threads Array, group_shared_bytes U32, view_dependent_bytes U32,
        payload_bytes U32, max_vertices U16, max_primitives U16, output_topology U8
    }
    AMPLIFICATION_SHADERS 21 "amplification shader" { threads Array, group_shared_bytes U32, payload_bytes U32 }
}

impl SectionKind {
    pub const STRINGS: Self = Self(1);
    pub const INDICES: Self = Self(2);
    pub const BYTES: Self = Self(5);

    pub fn schema(self) -> Option<&'static TableSchema> {
        RUNTIME_TABLES.iter().find(|schema| schema.kind == self)
    }
}

impl fmt::Display for SectionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (*self, self.schema()) {
            (_, Some(schema)) => write!(f, "the {} table", schema.name),
            (Self::STRINGS, _) => f.write_str("the string table"),
            (Self::INDICES, _) => f.write_str("the table of arrays"),
            (Self::BYTES, _) => f.write_str("the raw bytes"),
            (Self(kind), _) => write!(f, "a section of unknown kind {kind}"),
        }
    }
}
