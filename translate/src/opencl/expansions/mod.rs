//! The built-in functions that are not one instruction with the same arguments, one family a file.

mod atomics;
mod conversions;
mod enqueue;
mod images;
mod others;

use spvdx_model::spirv::ext::OpenCl as Cl;
use spvdx_model::spirv::{Class, Decoration, ExtSet, op};
use spvdx_model::{Id, InstRef};

use super::read::Request;
use super::write::Writer;
use crate::hub::Emitter;
use crate::hub::Operation::{self, Core, Extended};

/// Each function gives none, and then has emitted nothing of effect, for what it does not cover.
type Read = fn(&mut Emitter, Request<'_>) -> Option<Id>;
type Write = fn(&mut Writer, &mut Emitter, InstRef<'_>) -> Option<Id>;

pub struct Expansion {
    /// A final `*` stands for any rest.
    pub names: &'static [&'static str],
    /// Those that it is written for. A function without any is LLVM's own instructions in the hub.
    pub operations: &'static [Operation],
    pub(super) read: Read,
    pub(super) write: Option<Write>,
}

const fn both(names: &'static [&'static str], operations: &'static [Operation], read: Read, write: Write) -> Expansion {
    Expansion { names, operations, read, write: Some(write) }
}

const fn only_read(names: &'static [&'static str], read: Read) -> Expansion {
    Expansion { names, operations: &[], read, write: None }
}

pub static EXPANSIONS: &[Expansion] = &[
    both(&["convert_*"], &conversions::OPERATIONS, conversions::read, conversions::write),
    only_read(&others::COMPARISON_NAMES, others::read_comparison),
    only_read(&["any", "all"], others::read_top_bit),
    only_read(&["dot"], others::read_product),
    both(&["printf"], &[Extended(ExtSet::OpenCl, Cl::printf)], others::read_printf, others::write_printf),
    both(&["get_fence"], &[Core(op::GenericPtrMemSemantics)], others::read_fence, others::write_fence),
    only_read(&["atomic_init"], atomics::read_initialisation),
    both(
        &["atomic_compare_exchange_*"],
        &[Core(op::AtomicCompareExchange), Core(op::AtomicCompareExchangeWeak)],
        atomics::read_comparison,
        atomics::write_comparison,
    ),
    both(&[], &[Core(op::AtomicIIncrement), Core(op::AtomicIDecrement)], |_, _| None, atomics::write_step),
    both(&[images::SAMPLER], &[Core(op::ConstantSampler)], images::read_sampler, images::write_sampler),
    both(
        &["read_image*"],
        &[Core(op::ImageRead), Core(op::ImageSampleExplicitLod)],
        images::read_texel,
        images::write_texel,
    ),
    both(&["write_image*"], &[Core(op::ImageWrite)], images::read_store, images::write_store),
    both(
        &images::SIZE_NAMES,
        &[Core(op::ImageQuerySize), Core(op::ImageQuerySizeLod)],
        images::read_size,
        images::write_size,
    ),
    both(&images::PROPERTY_NAMES, &images::PROPERTY_OPERATIONS, images::read_property, images::write_property),
    both(&enqueue::RANGE_NAMES, &[Core(op::BuildNDRange)], enqueue::read_range, enqueue::write_range),
    both(&["__enqueue_kernel_*"], &[Core(op::EnqueueKernel)], enqueue::read_launch, enqueue::write_launch),
    both(&enqueue::QUERY_NAMES, &enqueue::QUERY_OPERATIONS, enqueue::read_query, enqueue::write_query),
];

impl Expansion {
    pub(super) fn reads(&self, name: &str, is_mangled: bool) -> bool {
        let matches = |known: &&str| known.strip_suffix('*').map_or(*known == name, |prefix| name.starts_with(prefix));
        (is_mangled || name.starts_with("__") || name == "printf") && self.names.iter().any(matches)
    }
}

/// Whether the function for an operation says all that a decoration on it does.
pub(super) fn is_spelled(operation: Operation, decoration: Decoration) -> bool {
    match decoration {
        Decoration::FPRoundingMode | Decoration::SaturatedConversion => operation.class() == Some(Class::Conversion),
        // These only permit optimisations.
        Decoration::FPFastMathMode | Decoration::NoSignedWrap | Decoration::NoUnsignedWrap => true,
        _ => false,
    }
}
