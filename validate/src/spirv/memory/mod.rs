//! Types, constants, variables, pointers and the instructions that reach memory.

mod aggregate_types;
mod chains;
mod comparisons;
mod composite_constants;
mod constants;
mod cooperative_matrices;
mod cooperative_tensors;
mod cooperative_vectors;
mod copies;
mod heaps;
mod loads_and_stores;
mod logical_pointers;
mod memory_operands;
mod narrow_types;
mod number_types;
mod pointer_flow;
mod pointer_types;
mod stages;
mod variable_contents;
mod variable_pointers;
mod variables;

use super::interface::without_array;
use super::prelude::*;

pub static TOPICS: &[&Topic] = &[
    &number_types::TOPIC,
    &aggregate_types::TOPIC,
    &pointer_types::TOPIC,
    &constants::TOPIC,
    &composite_constants::TOPIC,
    &variables::TOPIC,
    &variable_contents::TOPIC,
    &narrow_types::TOPIC,
    &loads_and_stores::TOPIC,
    &copies::TOPIC,
    &memory_operands::TOPIC,
    &chains::TOPIC,
    &comparisons::TOPIC,
    &logical_pointers::TOPIC,
    &variable_pointers::TOPIC,
    &stages::TOPIC,
    &heaps::TOPIC,
    &cooperative_matrices::TOPIC,
    &cooperative_tensors::TOPIC,
    &cooperative_vectors::TOPIC,
];

/// Whether pointers, buffer addresses aside, are abstract.
pub fn is_logical(cx: &Context<'_>) -> bool {
    matches!(cx.addressing, Some(AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64))
}

/// Whether the rules for abstract pointers apply.
pub fn is_strictly_logical(cx: &Context<'_>) -> bool {
    is_logical(cx) && !cx.options.relax_logical_pointer && !cx.options.before_hlsl_legalization
}

/// The capability that lets pointers to a class be chosen at run time, if there is one.
pub fn variable_pointer_capability(class: StorageClass) -> Option<Capability> {
    match class {
        StorageClass::StorageBuffer => Some(Capability::VariablePointersStorageBuffer),
        StorageClass::Workgroup => Some(Capability::VariablePointers),
        _ => None,
    }
}

pub fn allows_variable_pointers(cx: &Context<'_>, class: StorageClass) -> bool {
    variable_pointer_capability(class).is_some_and(|capability| cx.has(capability))
}

/// What a pointer to the class lacks to be a variable pointer.
#[cold]
fn variable_pointer_help(class: StorageClass) -> String {
    match variable_pointer_capability(class) {
        Some(capability) => format!("declare the capability {capability}"),
        None => "only StorageBuffer and Workgroup pointers can be variable pointers".to_owned(),
    }
}

fn is_read_only(class: StorageClass) -> bool {
    use StorageClass as S;
    matches!(class, S::Input | S::UniformConstant | S::PushConstant | S::ShaderRecordBufferKHR)
}

fn has_array_stride(cx: &Context<'_>, ty: Type<'_>) -> bool {
    cx.decorations.of(ty.id()).any(|found| matches!(found.kind, Decoration::ArrayStride | Decoration::ArrayStrideIdEXT))
}

/// What a variable holds. An untyped one may not say.
fn data_type(variable: InstRef<'_>) -> Type<'_> {
    if variable.op() == op::UntypedVariableKHR { Type(variable.arg(1)) } else { variable.ty().pointee() }
}
