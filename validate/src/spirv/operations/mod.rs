//! Instructions that compute values, synchronise or work across invocations.

mod arithmetic;
mod atomics;
mod barriers;
mod bits;
mod composites;
mod conversions;
mod cooperative;
mod cooperative_arrays;
pub mod derivatives;
mod dot_products;
mod float_encodings;
mod groups;
mod logical;
mod miscellaneous;
mod pipes;
mod pointer_casts;
pub mod scopes;
pub mod semantics;
mod signature;
pub mod types;

use super::Topic;

pub static TOPICS: &[&Topic] = &[
    &signature::TOPIC,
    &arithmetic::TOPIC,
    &dot_products::TOPIC,
    &bits::TOPIC,
    &logical::TOPIC,
    &conversions::TOPIC,
    &pointer_casts::TOPIC,
    &composites::TOPIC,
    &cooperative::TOPIC,
    &cooperative_arrays::TOPIC,
    &float_encodings::TOPIC,
    &derivatives::TOPIC,
    &scopes::TOPIC,
    &semantics::TOPIC,
    &atomics::TOPIC,
    &barriers::TOPIC,
    &groups::TOPIC,
    &pipes::TOPIC,
    &miscellaneous::TOPIC,
];

/// Each file's table of result and operand types.
static SIGNATURES: &[&[signature::Signature]] = &[
    arithmetic::SIGNATURES,
    atomics::SIGNATURES,
    barriers::SIGNATURES,
    bits::SIGNATURES,
    composites::SIGNATURES,
    conversions::SIGNATURES,
    cooperative::SIGNATURES,
    cooperative_arrays::SIGNATURES,
    derivatives::SIGNATURES,
    dot_products::SIGNATURES,
    groups::SIGNATURES,
    logical::SIGNATURES,
    miscellaneous::SIGNATURES,
    pipes::SIGNATURES,
    pointer_casts::SIGNATURES,
];
