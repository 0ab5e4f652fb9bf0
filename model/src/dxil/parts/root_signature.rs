//! `RTS0`: a serialised root signature, of version 1.0, 1.1 or 1.2.
//!
//! Its pieces point to each other and may lie in any order, so each keeps its offset from the start of the part.

use super::record::{Record, record};

record! {
    RootHeader {
        /// 1, 2 and 3 stand for 1.0, 1.1 and 1.2.
        version: u32,
        parameter_count: u32,
        parameters_offset: u32,
        sampler_count: u32,
        samplers_offset: u32,
        flags: u32,
    }
}

record! {
    RootParameterHeader {
        /// One of the constants of [`RootParameter`].
        parameter_type: u32,
        /// A `D3D12_SHADER_VISIBILITY`.
        visibility: u32,
        payload_offset: u32,
    }
}

record! {
    RootConstants {
        register: u32,
        space: u32,
        count: u32,
    }
}

record! {
    RootDescriptor {
        register: u32,
        space: u32,
        /// From version 1.1.
        flags: u32,
    }
}

record! {
    DescriptorRange {
        /// 0 for SRVs, 1 for UAVs, 2 for CBVs and 3 for samplers.
        range_type: u32,
        /// All ones for an unbounded range.
        count: u32,
        register: u32,
        space: u32,
        /// From version 1.1; in 1.0 the next field is here.
        flags: u32,
        /// All ones for a range that follows the one before it.
        table_offset: u32,
    }
}

record! {
    StaticSampler {
        filter: u32,
        address_u: u32,
        address_v: u32,
        address_w: u32,
        /// The bits of a float, as are the least and greatest level of detail.
        lod_bias: u32,
        max_anisotropy: u32,
        comparison: u32,
        border_color: u32,
        min_lod: u32,
        max_lod: u32,
        register: u32,
        space: u32,
        visibility: u32,
        /// From version 1.2.
        flags: u32,
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RootPayload {
    Table { ranges_offset: u32, ranges: Vec<DescriptorRange> },
    Constants(RootConstants),
    Descriptor(RootDescriptor),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RootParameter {
    pub header: RootParameterHeader,
    pub payload: RootPayload,
}

impl RootParameter {
    pub const TABLE: u32 = 0;
    pub const CONSTANTS: u32 = 1;
    pub const CBV: u32 = 2;
    pub const SRV: u32 = 3;
    pub const UAV: u32 = 4;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RootSignature {
    pub header: RootHeader,
    pub parameters: Vec<RootParameter>,
    pub samplers: Vec<StaticSampler>,
    /// The runs of bytes that nothing points to, each with its offset.
    pub unclaimed: Vec<(usize, Vec<u8>)>,
}

impl RootHeader {
    pub const VERSION_1_0: u32 = 1;
    pub const VERSION_1_1: u32 = 2;
    pub const VERSION_1_2: u32 = 3;

    pub fn descriptor_bytes(&self) -> usize {
        self.without_flags_before(Self::VERSION_1_1, RootDescriptor::BYTES)
    }

    pub fn range_bytes(&self) -> usize {
        self.without_flags_before(Self::VERSION_1_1, DescriptorRange::BYTES)
    }

    pub fn sampler_bytes(&self) -> usize {
        self.without_flags_before(Self::VERSION_1_2, StaticSampler::BYTES)
    }

    fn without_flags_before(&self, version: u32, bytes: usize) -> usize {
        if self.version < version { bytes - 4 } else { bytes }
    }

    /// Converts between a range and how this version stores it, in either direction.
    pub fn stored_range(&self, range: DescriptorRange) -> DescriptorRange {
        match self.version {
            Self::VERSION_1_0 => DescriptorRange { flags: range.table_offset, table_offset: range.flags, ..range },
            _ => range,
        }
    }
}
