//! Building, taking apart and copying vectors, matrices, arrays and structs.

use super::scopes::constant_word;
use super::signature::*;
use super::types::*;
use crate::spirv::expect::*;
use crate::spirv::interface::packing::count_on_device;
use crate::spirv::prelude::*;

rules! {
    /// A composite is built from exactly its parts.
    ///
    /// There is one constituent of the right type for each member, element or column. A vector may be put together from
    /// scalars and shorter vectors, at least two of them. A cooperative matrix is filled from one scalar.
    COMPOSITE_CONSTITUENTS = "composite-constituents" {
        section: "SPIR-V 3.3.12",
        example: "%color = OpCompositeConstruct %v4float %null_v2float %float_1",
    }

    /// The indexes of an extraction or insertion lead to a part of the composite, of the type that is taken or given.
    ///
    /// There are between 1 and 255 of them, and each is within its level's bounds. A shuffle's indexes count through
    /// both vectors, and there is one for each component of the result.
    COMPOSITE_INDEX = "composite-index" {
        section: "SPIR-V 3.3.12",
        example: "%third = OpCompositeExtract %float %null_v2float 2",
    }

    /// A copy keeps the type, a logical copy its structure, and a transpose swaps rows with columns.
    ///
    /// `OpCopyLogical` is for two different array or struct types whose parts match, such as one with a layout and one
    /// without.
    COPY_TYPE = "composite-copy-type" {
        section: "SPIR-V 3.3.12",
        example: "%copy = OpCopyObject %uint %float_1",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

const MAX_INDEXES: usize = 255;
/// The index of a component that a shuffle leaves undefined.
const UNDEFINED_COMPONENT: u32 = u32::MAX;

const SCALAR: Want = want("a scalar", |value| value.ty().is_scalar());
const COMPOSITE: Want = want("a vector, matrix, array or struct", |value| {
    let ty = value.ty();
    ty.is_vector() || ty.is_cooperative_matrix() || matches!(ty.op(), op::TypeMatrix | op::TypeArray | op::TypeStruct)
});

#[rustfmt::skip]
pub static SIGNATURES: &[Signature] = &[
    signature(&COMPOSITE_CONSTITUENTS, &[op::CompositeConstruct], COMPOSITE, &[]).then(check_construct),
    signature(&COMPOSITE_CONSTITUENTS, &[op::CompositeConstructReplicateEXT], ANYTHING, &[]).then(check_replicate),
    signature(&COMPOSITE_INDEX, &[op::CompositeExtract], ANYTHING, &[]).then(|it| it.gives(indexed_part(it, 0)?)),
    signature(&COMPOSITE_INDEX, &[op::CompositeInsert], ANYTHING, &[UNCHECKED, AS_RESULT])
        .then(|it| it.has_type(0, indexed_part(it, 1)?)),
    signature(&COMPOSITE_INDEX, &[op::VectorExtractDynamic], SCALAR, &[any(VECTOR), any(INT)])
        .then(|it| it.gives(it.ty(0).component())),
    signature(&COMPOSITE_INDEX, &[op::VectorInsertDynamic],
        VECTOR, &[AS_RESULT, (ANYTHING, Tie::ResultScalar), any(INT)]),
    signature(&COMPOSITE_INDEX, &[op::VectorShuffle], VECTOR, &[any(VECTOR); 2]).then(check_shuffle),
    signature(&COPY_TYPE, &[op::CopyObject], VALUE, &[AS_RESULT]),
    signature(&COPY_TYPE, &[op::CopyLogical], ANYTHING, &[]).then(check_copy_logical),
    signature(&COPY_TYPE, &[op::Transpose], MATRIX, &[any(MATRIX)]).then(check_transpose),
];

fn check_construct(it: Operation<'_, '_>) -> Check {
    let (ty, given) = (it.result, it.words_from(0).len());
    if ty.is_vector() {
        return check_vector_construct(it);
    }
    // Nothing is asked of an array whose length may be specialised.
    let Some(expected) = count_on_device(it.cx, ty).or(ty.is_cooperative_matrix().then_some(1)) else { return Ok(()) };
    it.require(given as u64 == expected, || format!("{} needs {expected} constituents, not {given}", it.name(ty)))?;
    (0..given).try_for_each(|index| it.has_type(index, ty.part(if ty.is_struct() { index } else { 0 })))
}

fn check_vector_construct(it: Operation<'_, '_>) -> Check {
    let (ty, component, given) = (it.result, it.result.component(), it.words_from(0).len());
    let mut total = 0;
    for index in 0..given {
        let part = it.ty(index);
        let is_vector_of_them = part.op() == op::TypeVector && part.component() == component;
        it.demand(part == component || is_vector_of_them, index, || format!("be made of {}", it.name(component)))?;
        total += if is_vector_of_them { u64::from(part.0.word(1)) } else { 1 };
    }
    let expected = if ty.op() == op::TypeVector { Some(ty.0.word(1)) } else { constant_word(ty.0.arg(1)) };
    it.require(may_equal(expected.map(u64::from), Some(total)), || {
        format!("{} has {} components, but the constituents have {total}", it.name(ty), expected.unwrap_or(0))
    })?;
    let is_enough = given >= 2 || ty.op() != op::TypeVector || it.cx.has(Capability::LongVectorEXT);
    it.require(is_enough, || "a vector is constructed from at least two constituents".to_owned())
}

fn check_replicate(it: Operation<'_, '_>) -> Check {
    const SHAPE: usize = 2;
    if it.result.op() != op::TypeTensorARM || it.result.0.get(SHAPE).is_none() {
        it.cx.expect(it.rule, it.inst).result(COMPOSITE)?;
    }
    it.result.parts().try_for_each(|part| it.has_type(0, part))
}

/// Follows the literal indexes that come after the composite at operand `index`.
fn indexed_part<'m>(it: Operation<'_, 'm>, index: usize) -> Check<Type<'m>> {
    let (mut ty, indexes) = (it.ty(index), it.words_from(index + 1));
    let count = indexes.len();
    it.require((1..=MAX_INDEXES).contains(&count), || {
        format!("{} takes 1 to {MAX_INDEXES} indexes, not {count}", it.op)
    })?;
    for &at in indexes {
        let has_parts = ty.is_struct() || (ty.element().exists() && ty.op() != op::TypeTensorARM);
        it.require(has_parts, || format!("the index {at} goes into {}, which is not a composite", it.name(ty)))?;
        if let Some(count) = count_on_device(it.cx, ty).filter(|_| ty.op() != op::TypeVectorIdEXT) {
            it.require(u64::from(at) < count, || {
                format!("the index {at} is past the end of {}, which has {count} parts", it.name(ty))
            })?;
        }
        ty = ty.part(if ty.is_struct() { at as usize } else { 0 });
    }
    Ok(ty)
}

fn check_shuffle(it: Operation<'_, '_>) -> Check {
    let (component, indexes) = (it.result.component(), it.words_from(2));
    for index in 0..2 {
        it.demand(it.ty(index).component() == component, index, || format!("be made of {}", it.name(component)))?;
    }
    it.require(may_equal(it.result.count(), Some(indexes.len() as u64)), || {
        format!("the shuffle picks {} components, which do not make a {}", indexes.len(), it.name(it.result))
    })?;
    let Some(total) = it.ty(0).count().zip(it.ty(1).count()).map(|(first, second)| first.saturating_add(second)) else {
        return Ok(());
    };
    indexes.iter().try_for_each(|&at| {
        let is_in_range = u64::from(at) < total || at == UNDEFINED_COMPONENT;
        it.require(is_in_range, || format!("the index {at} is past the {total} components of the two vectors"))
    })
}

fn check_copy_logical(it: Operation<'_, '_>) -> Check {
    it.require(it.ty(0) != it.result, || "OpCopyLogical must change the type; OpCopyObject keeps it".to_owned())?;
    it.demand(match_logically(it.ty(0), it.result, |_, _| true), 0, || {
        format!("have the structure of {}", it.name(it.result))
    })
}

fn check_transpose(it: Operation<'_, '_>) -> Check {
    let (from, to) = (it.ty(0), it.result);
    let is_turned =
        from.scalar() == to.scalar() && from.count() == to.element().count() && to.count() == from.element().count();
    it.require(is_turned, || format!("the transpose of a {} is not a {}", it.name(from), it.name(to)))
}
