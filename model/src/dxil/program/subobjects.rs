//! The parts of a ray tracing state object that a library declares.

use rustc_hash::FxHashSet;

use super::{Field, Read};
use crate::Inst;
use crate::dxil::{HitGroupType, SubobjectKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subobject {
    pub node: Inst,
    pub name: String,
    pub kind: SubobjectKind,
    pub body: SubobjectBody,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SubobjectBody {
    StateObjectConfig {
        flags: u32,
    },
    /// Global or local, serialised and as its source.
    RootSignature {
        bytes: Vec<u8>,
        text: String,
    },
    Association {
        subobject: String,
        exports: Vec<String>,
    },
    ShaderConfig {
        max_payload_bytes: u32,
        max_attribute_bytes: u32,
    },
    /// Only `RaytracingPipelineConfig1` has flags.
    PipelineConfig {
        max_recursion_depth: u32,
        flags: u32,
    },
    HitGroup {
        kind: HitGroupType,
        intersection: String,
        any_hit: String,
        closest_hit: String,
    },
}

const ALLOW_STATE_OBJECT_ADDITIONS: u32 = 4;
const STATE_OBJECT_FLAGS: u32 = 7;
const PIPELINE_FLAGS: u32 = 0x700;

impl Subobject {
    pub fn needs_raytracing_tier_1_1(&self) -> bool {
        matches!(self.body, SubobjectBody::StateObjectConfig { flags } if flags & ALLOW_STATE_OBJECT_ADDITIONS != 0)
            || self.kind == SubobjectKind::RaytracingPipelineConfig1
    }
}

pub(super) fn read(list: Field<'_, '_>) -> Vec<Subobject> {
    let mut names = FxHashSet::default();
    list.each("a subobject", |record| {
        let [name_field, kind] = record.prefix(["a subobject's name", "a subobject's kind"])?;
        let name = name_field.string()?;
        if name.is_empty() || !names.insert(name_field.node.bytes()) {
            return Err(name_field.expected("a name that no other has"));
        }
        Ok(Subobject { node: record.place(), name, kind: SubobjectKind(kind.u32()?), body: read_body(record, kind)? })
    })
}

fn read_body(record: Field<'_, '_>, kind: Field<'_, '_>) -> Read<SubobjectBody> {
    let field = |index: usize, what| record.at(2 + index, what);
    let flags = |index, known: u32| {
        let flags = field(index, "a subobject's flags");
        Some(flags.u32()?)
            .filter(|bits| bits & !known == 0)
            .ok_or_else(|| flags.expected(&format!("bits of {known:#x}")))
    };
    Ok(match SubobjectKind(kind.u32()?) {
        SubobjectKind::StateObjectConfig => SubobjectBody::StateObjectConfig { flags: flags(0, STATE_OBJECT_FLAGS)? },
        SubobjectKind::GlobalRootSignature | SubobjectKind::LocalRootSignature => SubobjectBody::RootSignature {
            bytes: field(0, "a root signature").bytes()?,
            text: field(1, "a root signature's text").string()?,
        },
        SubobjectKind::SubobjectToExportsAssociation => SubobjectBody::Association {
            subobject: field(0, "a subobject's name").string()?,
            exports: field(1, "the exports").items("an export's name")?.map(Field::string).collect::<Read<_>>()?,
        },
        SubobjectKind::RaytracingShaderConfig => SubobjectBody::ShaderConfig {
            max_payload_bytes: field(0, "the payload's size").u32()?,
            max_attribute_bytes: field(1, "the attributes' size").u32()?,
        },
        kind @ (SubobjectKind::RaytracingPipelineConfig | SubobjectKind::RaytracingPipelineConfig1) => {
            SubobjectBody::PipelineConfig {
                max_recursion_depth: field(0, "the recursion depth").u32()?,
                flags: if kind == SubobjectKind::RaytracingPipelineConfig1 { flags(1, PIPELINE_FLAGS)? } else { 0 },
            }
        }
        SubobjectKind::HitGroup => SubobjectBody::HitGroup {
            kind: HitGroupType(field(0, "a hit group's type").u32()?),
            intersection: field(1, "a shader's name").string()?,
            any_hit: field(2, "a shader's name").string()?,
            closest_hit: field(3, "a shader's name").string()?,
        },
        _ => return Err(kind.expected("0 to 2, or 8 to 12")),
    })
}
