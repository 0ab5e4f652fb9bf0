//! What makes a root signature valid by itself.

use std::fmt;

use spvdx_model::diagnostic::{Place, Rule};
use spvdx_model::dxil::parts::{
    DescriptorRange, Record, RootHeader, RootParameter, RootParameterHeader, RootPayload, RootSignature, StaticSampler,
};
use spvdx_model::dxil::{Part, ResourceClass};

use super::root_bindings::{Binding, Bindings, VISIBILITIES};
use crate::{Check, Findings, error, require};

rules! {
    /// A root signature must use only the flags, visibilities and register spaces that Direct3D defines.
    ///
    /// A descriptor has at most one of the `DATA_*` flags, a range of samplers has none, and `DATA_STATIC` does not go
    /// with `DESCRIPTORS_VOLATILE`. The register spaces from 0xFFFFFFF0 on belong to the system.
    ROOT_VALUE = "root-signature-value" {
        section: "Direct3D 12, root signatures",
        references: ["Container.RootSignatureIncompatible"],
        example: "
            ; part RTS0 = 2 0 24 0 24 0x1000
        ",
    }

    /// The ranges of a descriptor table must fit together.
    ///
    /// A table holds samplers or other descriptors, never both. No range is empty or runs past the last register or
    /// the last table offset, and none is appended to an unbounded one.
    ROOT_TABLE = "root-signature-table" {
        section: "Direct3D 12, root signatures",
        references: ["Container.RootSignatureIncompatible"],
        example: "
            ; part RTS0 = 2 1 24 0 68 0  0 0 36  1 44  0 0 0 0 0 0
        ",
    }

    /// A static sampler must have a known filter and address modes, and values in range.
    ///
    /// The bias is from -16 to 15.99, the anisotropy at most 16, and no level of detail is NaN. A comparison filter
    /// needs a comparison function.
    ROOT_SAMPLER = "root-signature-sampler" {
        section: "Direct3D 12, root signatures",
        references: ["Container.RootSignatureIncompatible"],
        example: "
            ; part RTS0 = 2 0 24 1 24 0  0x55 1 1 1 0 32 4 2 0 0 0 0 0
        ",
    }

    /// The root signature in a shader's container must be of version 1.0 or 1.1.
    ///
    /// Direct3D serialises version 1.2, and a container of just a root signature may hold it. HLSL has no way to write
    /// it, and `dxv` refuses a shader that carries it.
    ROOT_VERSION = "root-signature-version" {
        section: "Direct3D 12, root signatures",
        references: ["Container.RootSignatureIncompatible"],
        example: "
            ; part RTS0 = 3 0 24 0 24 0
        ",
    }
}

const ROOT_FLAGS: u32 = 0x8000_0fff;
const DESCRIPTORS_VOLATILE: u32 = 1;
const DATA_STATIC: u32 = 8;
const DATA_FLAGS: u32 = 0xe;
const RANGE_FLAGS: u32 = DESCRIPTORS_VOLATILE | DATA_FLAGS | 0x1_0000;
const SAMPLER_FLAGS: u32 = 3;
const FIRST_RESERVED_SPACE: u32 = 0xffff_fff0;
/// As a count, unbounded; as a table offset, after the range before.
const OPEN: u32 = u32::MAX;

/// A filter is a reduction in these bits, and point or linear in the bits of [`LINEAR_FILTERS`], or anisotropic.
const REDUCTION: u32 = 0x180;
const COMPARISON: u32 = 0x80;
const LINEAR_FILTERS: u32 = 0x15;
const ANISOTROPIC: u32 = 0x55;
/// Direct3D gained it with version 1.2.
const ANISOTROPIC_MIP_POINT: u32 = 0x54;

/// The piece of a root signature that a message is about.
#[derive(Clone, Copy)]
pub(super) struct Owner {
    piece: Piece,
    pub place: Place,
}

#[derive(Clone, Copy)]
enum Piece {
    Whole,
    Parameter(usize),
    Range { parameter: usize, range: usize },
    Sampler(usize),
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.piece {
            Piece::Whole => f.write_str("the root signature"),
            Piece::Parameter(index) => write!(f, "root parameter {index}"),
            Piece::Range { parameter, range } => write!(f, "range {range} of root parameter {parameter}"),
            Piece::Sampler(index) => write!(f, "static sampler {index}"),
        }
    }
}

/// Checks a root signature, and gives the registers that it binds if it is sound.
pub(super) fn check(part: &Part, signature: &RootSignature, findings: &Findings<'_>) -> Option<Bindings> {
    let errors = findings.errors();
    let header = signature.header;
    let mut checker = Checker { part, header, findings, bindings: Bindings::new(header.flags) };
    checker.flags(checker.owner(Piece::Whole, 0, 0), header.flags, ROOT_FLAGS);
    for (index, parameter) in signature.parameters.iter().enumerate() {
        checker.parameter(index, parameter);
    }
    for (index, sampler) in signature.samplers.iter().enumerate() {
        checker.sampler(index, sampler);
    }
    (findings.errors() == errors).then_some(checker.bindings)
}

pub(super) fn check_version(part: &Part, signature: &RootSignature) -> Check {
    let (is_old, place) = (signature.header.version < RootHeader::VERSION_1_2, Place::Offset(part.offset));
    require!(is_old, ROOT_VERSION, place, "the shader's root signature is of version 1.2, not 1.0 or 1.1");
    Ok(())
}

struct Checker<'a> {
    part: &'a Part,
    header: RootHeader,
    findings: &'a Findings<'a>,
    bindings: Bindings,
}

impl Checker<'_> {
    fn owner(&self, piece: Piece, list: u32, distance: usize) -> Owner {
        Owner { piece, place: Place::Offset(self.part.offset + list as usize + distance) }
    }

    fn require(&self, holds: bool, rule: &'static Rule, owner: Owner, problem: fmt::Arguments<'_>) -> bool {
        if !holds {
            self.findings.report(error(rule, owner.place, format!("{owner} {problem}")));
        }
        holds
    }

    fn flags(&self, owner: Owner, flags: u32, known: u32) {
        let unknown = flags & !known;
        self.require(unknown == 0, &ROOT_VALUE, owner, format_args!("has flags that are not defined: {unknown:#x}"));
    }

    fn data_flags(&self, owner: Owner, flags: u32) {
        let problem = format_args!("has the flags {flags:#x}, with more than one of the `DATA_*` flags");
        self.require((flags & DATA_FLAGS).count_ones() <= 1, &ROOT_VALUE, owner, problem);
    }

    fn visibility(&self, owner: Owner, visibility: u32) {
        let problem = format_args!("has the visibility {visibility}, which is no stage");
        self.require((visibility as usize) < VISIBILITIES.len(), &ROOT_VALUE, owner, problem);
    }

    fn bind(&mut self, binding: Binding) {
        let problem = format_args!("is in register space {:#x}, which belongs to the system", binding.space);
        self.require(binding.space < FIRST_RESERVED_SPACE, &ROOT_VALUE, binding.owner, problem);
        self.findings.check(self.bindings.add(binding));
    }

    fn parameter(&mut self, index: usize, parameter: &RootParameter) {
        let RootParameterHeader { parameter_type, visibility, .. } = parameter.header;
        let owner =
            self.owner(Piece::Parameter(index), self.header.parameters_offset, index * RootParameterHeader::BYTES);
        self.visibility(owner, visibility);
        let (register, space) = match &parameter.payload {
            RootPayload::Table { ranges_offset, ranges } => {
                return self.table(index, visibility, *ranges_offset, ranges);
            }
            RootPayload::Constants(constants) => (constants.register, constants.space),
            RootPayload::Descriptor(descriptor) => {
                self.flags(owner, descriptor.flags, DATA_FLAGS);
                self.data_flags(owner, descriptor.flags);
                (descriptor.register, descriptor.space)
            }
        };
        let class = match parameter_type {
            RootParameter::SRV => ResourceClass::Srv,
            RootParameter::UAV => ResourceClass::Uav,
            _ => ResourceClass::CBuffer,
        };
        self.bind(Binding { owner, visibility, class, space, first: register, last: register, is_in_root: true });
    }

    fn table(&mut self, parameter: usize, visibility: u32, offset: u32, ranges: &[DescriptorRange]) {
        let is_samplers = |range: &DescriptorRange| ResourceClass(range.range_type) == ResourceClass::Sampler;
        let mut next_slot = 0;
        for (index, range) in ranges.iter().enumerate() {
            let piece = Piece::Range { parameter, range: index };
            let owner = self.owner(piece, offset, index * self.header.range_bytes());
            let class = ResourceClass(range.range_type);
            let problem = format_args!("has the type {}, which is no kind of descriptor", class.0);
            if !self.require(ResourceClass::ALL.contains(&class), &ROOT_VALUE, owner, problem) {
                continue;
            }
            let problem = format_args!("puts samplers and other descriptors in one table");
            self.require(is_samplers(range) == is_samplers(&ranges[0]), &ROOT_TABLE, owner, problem);
            self.range_flags(owner, range.flags, is_samplers(range));
            if let Some(last) = self.extent(owner, range, &mut next_slot) {
                let (space, first) = (range.space, range.register);
                self.bind(Binding { owner, visibility, class, space, first, last, is_in_root: false });
            }
        }
    }

    fn range_flags(&self, owner: Owner, flags: u32, is_samplers: bool) {
        self.flags(owner, flags, RANGE_FLAGS);
        if is_samplers {
            let problem = format_args!("has a `DATA_*` flag, but samplers point to no data");
            self.require(flags & DATA_FLAGS == 0, &ROOT_VALUE, owner, problem);
        } else {
            self.data_flags(owner, flags);
            let both = DESCRIPTORS_VOLATILE | DATA_STATIC;
            let problem = format_args!("has both `DESCRIPTORS_VOLATILE` and `DATA_STATIC`");
            self.require(flags & both != both, &ROOT_VALUE, owner, problem);
        }
    }

    /// Places a range in its table, and gives its last register.
    fn extent(&self, owner: Owner, range: &DescriptorRange, next_slot: &mut u64) -> Option<u32> {
        const SLOTS: u64 = 1 << 32;
        let require = |holds, problem: &str| self.require(holds, &ROOT_TABLE, owner, format_args!("{problem}"));
        let slot = if range.table_offset == OPEN { *next_slot } else { range.table_offset.into() };
        let is_placed = require(slot < SLOTS, "is appended to a range that has no end");
        if range.count == OPEN {
            *next_slot = SLOTS;
            return Some(u32::MAX);
        }
        *next_slot = slot + u64::from(range.count);
        require(!is_placed || *next_slot <= SLOTS, "runs past the last offset of a table");
        require(range.count != 0, "has no descriptor");
        let last = range.register.checked_add(range.count.checked_sub(1)?);
        require(last.is_some(), "runs past the last register");
        last
    }

    fn sampler(&mut self, index: usize, sampler: &StaticSampler) {
        let owner = self.owner(Piece::Sampler(index), self.header.samplers_offset, index * self.header.sampler_bytes());
        self.visibility(owner, sampler.visibility);
        self.flags(owner, sampler.flags, SAMPLER_FLAGS);
        let require = |holds, name: &str, value: &dyn fmt::Display, needed: &str| {
            self.require(holds, &ROOT_SAMPLER, owner, format_args!("has the {name} {value}, but needs {needed}"));
        };
        let filtering = sampler.filter & !REDUCTION;
        let is_filter = filtering & !LINEAR_FILTERS == 0
            || filtering == ANISOTROPIC
            || filtering == ANISOTROPIC_MIP_POINT && self.header.version >= RootHeader::VERSION_1_2;
        require(is_filter, "filter", &format_args!("{:#x}", sampler.filter), "a `D3D12_FILTER`");
        for mode in [sampler.address_u, sampler.address_v, sampler.address_w] {
            require((1..=5).contains(&mode), "address mode", &mode, "one from 1 to 5");
        }
        let bias = f32::from_bits(sampler.lod_bias);
        require((-16.0..=15.99).contains(&bias), "bias", &bias, "one from -16 to 15.99");
        require(sampler.max_anisotropy <= 16, "anisotropy", &sampler.max_anisotropy, "at most 16");
        if sampler.filter & REDUCTION == COMPARISON {
            require((1..=8).contains(&sampler.comparison), "comparison", &sampler.comparison, "one from 1 to 8");
        }
        for lod in [sampler.min_lod, sampler.max_lod].map(f32::from_bits) {
            require(!lod.is_nan(), "level of detail", &lod, "a number");
        }
        let StaticSampler { visibility, space, register, .. } = *sampler;
        let class = ResourceClass::Sampler;
        self.bind(Binding { owner, visibility, class, space, first: register, last: register, is_in_root: false });
    }
}
