//! A program's resources.

use super::{BufferMember, Reflection};
use crate::dxil::{self, Program, ResourceClass, ResourceKind as Kind};
use crate::interface::precision::is_16_bit;
use crate::interface::{Member, Resource, ResourceKind, array_suffix, vector_name};
use crate::{Malformed, Module};

pub fn describe_all(module: &Module, program: &Program, reflection: &Module) -> Result<Vec<Resource>, Malformed> {
    let reflection = Reflection::new(reflection);
    let describe_one = |resource: &dxil::Resource| {
        let (plain, members) = (describe(resource), reflection.members(resource)?);
        Ok(Resource {
            name: reflection.name(resource),
            members: members.into_iter().map(|member| describe_member(program, member)).collect(),
            min_precision: program.uses_min_precision() && plain.scalar_type.as_deref().is_some_and(is_16_bit),
            is_stripped: plain.size.is_some() && !reflection.annotates(resource),
            file_offset: module.inst(resource.node).offset(),
            ..plain
        })
    };
    program.resources.all().iter().map(describe_one).collect()
}

fn describe_member(program: &Program, member: BufferMember) -> Member {
    let BufferMember { name, offset, array_stride, matrix_stride, row_major, columns, .. } = member;
    let scalar = member.component_type.hlsl_name().unwrap_or("struct");
    let base = member.rows.map_or_else(|| vector_name(scalar, columns), |rows| format!("{scalar}{rows}x{columns}"));
    let type_name = member.lengths.iter().fold(base, |name, &length| name + &array_suffix(length));
    let members = member.members.into_iter().map(|member| describe_member(program, member)).collect();
    let min_precision = program.uses_min_precision() && is_16_bit(scalar);
    Member {
        name,
        offset,
        type_name,
        min_precision,
        array_stride,
        matrix_stride,
        row_major,
        members,
        ..Member::default()
    }
}

fn describe(resource: &dxil::Resource) -> Resource {
    let kind = match resource.kind {
        Kind::CBuffer => ResourceKind::ConstantBuffer,
        Kind::RawBuffer | Kind::StructuredBuffer | Kind::TBuffer => ResourceKind::StorageBuffer,
        Kind::TypedBuffer => ResourceKind::TypedBuffer,
        Kind::Sampler => ResourceKind::Sampler,
        Kind::RTAccelerationStructure => ResourceKind::AccelerationStructure,
        kind if kind.is_feedback() => ResourceKind::FeedbackTexture,
        kind if kind.is_texture() => ResourceKind::Texture,
        _ => ResourceKind::Other,
    };
    Resource {
        kind,
        set: resource.is_bound().then_some(resource.space),
        binding: resource.is_bound().then_some(resource.lower_bound),
        register_class: Some(resource.class.register_letter()),
        count: (!resource.is_unbounded()).then_some(resource.range_size),
        writable: resource.class == ResourceClass::Uav,
        has_counter: resource.has_counter,
        size: match resource.kind {
            Kind::CBuffer => Some(resource.size),
            Kind::StructuredBuffer => Some(resource.stride),
            _ => None,
        },
        dimension: resource.kind.to_string().split_once("Texture").map(|(_, dimension)| dimension.to_owned()),
        scalar_type: resource.component_type.hlsl_name().filter(|_| resource.kind.is_typed()).map(str::to_owned),
        ..Resource::default()
    }
}
