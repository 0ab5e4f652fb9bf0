//! `ISG1`, `OSG1` and `PSG1`: the registers that stages pass to each other, as the runtime links them.

use super::record::{Record, record, string_at};

record! {
    /// One row of a signature element.
    SignatureRow {
        stream: u32,
        /// Where the semantic's name is, from the start of the part.
        name_offset: u32,
        semantic_index: u32,
        /// A `D3D_NAME`.
        system_value: u32,
        /// A `D3D_REGISTER_COMPONENT_TYPE`.
        component_type: u32,
        /// All ones for a value that has no register.
        register: u32,
        mask: u8,
        /// The components that an input always reads, or that an output never writes.
        usage_mask: u8,
        padding: u16,
        /// A `D3D_MIN_PRECISION`.
        min_precision: u32,
    }
}

impl SignatureRow {
    /// A part's rows are in the order of this.
    pub fn sort_key(&self) -> (u32, u32, u32) {
        (self.stream, self.register, self.name_offset)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SignaturePart {
    pub rows: Vec<SignatureRow>,
    /// The zero-terminated names, and any padding.
    pub names: Vec<u8>,
}

impl SignaturePart {
    /// The number of rows and the offset of the first.
    pub const HEADER_BYTES: usize = 8;

    /// Bytes from the start of the part to a row. The names follow the last row.
    pub const fn row_offset(index: usize) -> usize {
        Self::HEADER_BYTES + index * SignatureRow::BYTES
    }

    pub fn name(&self, row: &SignatureRow) -> Option<&[u8]> {
        string_at(&self.names, (row.name_offset as usize).checked_sub(Self::row_offset(self.rows.len()))?)
    }
}
