//! A library's subobjects to the records of `RDAT`, and back.

use std::cell::Cell;

use rustc_hash::FxHashSet;

use super::runtime_builder::RuntimeBuilder;
use crate::dxil::parts::{Pools, RuntimeData, SectionKind};
use crate::dxil::{HitGroupType, Subobject, SubobjectBody, SubobjectKind};
use crate::{Inst, limits, printable};

pub(super) fn add_subobject(builder: &mut RuntimeBuilder, subobject: &Subobject) {
    let name = builder.string(&subobject.name);
    let values = match &subobject.body {
        SubobjectBody::StateObjectConfig { flags } => vec![*flags],
        SubobjectBody::RootSignature { bytes, .. } => vec![builder.bytes(bytes), bytes.len() as u32],
        SubobjectBody::Association { subobject, exports } => {
            let subobject = builder.string(subobject);
            let exports: Vec<u32> = exports.iter().map(|export| builder.string(export)).collect();
            vec![subobject, builder.array(&exports)]
        }
        SubobjectBody::ShaderConfig { max_payload_bytes, max_attribute_bytes } => {
            vec![*max_payload_bytes, *max_attribute_bytes]
        }
        SubobjectBody::PipelineConfig { max_recursion_depth, flags } => vec![*max_recursion_depth, *flags],
        SubobjectBody::HitGroup { kind, intersection, any_hit, closest_hit } => {
            vec![kind.0, builder.string(any_hit), builder.string(closest_hit), builder.string(intersection)]
        }
    };
    builder.record(SectionKind::SUBOBJECTS, &[&[subobject.kind.0, name], &values[..]].concat());
}

/// The subobjects that a part holds, or what is wrong with one. A root signature has lost its text.
pub fn subobjects_of(data: &RuntimeData) -> Result<Vec<Subobject>, String> {
    let reader = Reader { pools: data.pools(), budget: Cell::new(limits::SUBOBJECT_BYTES) };
    let mut names = FxHashSet::default();
    let subobjects = data.records(SectionKind::SUBOBJECTS).enumerate().map(|(index, record)| {
        let subobject = reader.subobject(record).map_err(|problem| format!("subobject {index} {problem}"))?;
        match subobject.name.as_str() {
            "" => Err(format!("subobject {index} has no name")),
            name if !names.insert(name.to_owned()) => Err(format!("two subobjects are named `{}`", printable(name))),
            _ => Ok(subobject),
        }
    });
    subobjects.collect()
}

struct Reader<'a> {
    pools: Pools<'a>,
    budget: Cell<usize>,
}

impl Reader<'_> {
    fn copy(&self, bytes: Option<&[u8]>) -> Result<Vec<u8>, String> {
        let bytes = bytes.ok_or("refers to a string or to bytes that the part does not hold")?;
        let left = self.budget.get().checked_sub(bytes.len() + size_of::<String>());
        self.budget.set(left.ok_or("takes the subobjects past spvdx's limit on their size")?);
        Ok(bytes.to_vec())
    }

    fn string(&self, offset: u32) -> Result<String, String> {
        String::from_utf8(self.copy(self.pools.string(offset))?).map_err(|_| "has a name that is not UTF-8".to_owned())
    }

    fn subobject(&self, record: &[u32]) -> Result<Subobject, String> {
        let &[kind, name, first, second, third, fourth, ..] = record else {
            return Err(format!("has a record of only {} bytes", 4 * record.len()));
        };
        let kind = SubobjectKind(kind);
        let body = match kind {
            SubobjectKind::StateObjectConfig => SubobjectBody::StateObjectConfig { flags: first },
            SubobjectKind::GlobalRootSignature | SubobjectKind::LocalRootSignature => {
                SubobjectBody::RootSignature { bytes: self.copy(self.pools.bytes(first, second))?, text: String::new() }
            }
            SubobjectKind::SubobjectToExportsAssociation => {
                let exports = self.pools.array(second).ok_or("refers to an array that the part does not hold")?;
                let exports = exports.iter().map(|&export| self.string(export)).collect::<Result<_, _>>()?;
                SubobjectBody::Association { subobject: self.string(first)?, exports }
            }
            SubobjectKind::RaytracingShaderConfig => {
                SubobjectBody::ShaderConfig { max_payload_bytes: first, max_attribute_bytes: second }
            }
            SubobjectKind::RaytracingPipelineConfig => {
                SubobjectBody::PipelineConfig { max_recursion_depth: first, flags: 0 }
            }
            SubobjectKind::RaytracingPipelineConfig1 => {
                SubobjectBody::PipelineConfig { max_recursion_depth: first, flags: second }
            }
            SubobjectKind::HitGroup => SubobjectBody::HitGroup {
                kind: HitGroupType(first),
                any_hit: self.string(second)?,
                closest_hit: self.string(third)?,
                intersection: self.string(fourth)?,
            },
            _ => return Err(format!("is of the unknown kind {kind}")),
        };
        Ok(Subobject { node: Inst::NONE, name: self.string(name)?, kind, body })
    }
}
