//! Entry points, and what each stage requires of them.

mod compatibility;
mod entry_points;
mod geometry;
mod mesh;
mod nodes;
mod ray_tracing;
mod tessellation;
mod wave_size;

use super::prelude::*;

pub(super) static TOPICS: &[&Topic] = &[
    &entry_points::TOPIC,
    &wave_size::TOPIC,
    &tessellation::TOPIC,
    &geometry::TOPIC,
    &mesh::TOPIC,
    &ray_tracing::TOPIC,
    &nodes::TOPIC,
    &compatibility::TOPIC,
];

/// The components of a signature, for each of `count` vertices or primitives.
fn scalars(signature: &[SignatureElement], count: u64) -> u64 {
    let sizes = signature.iter().map(|element| u64::from(element.rows) * u64::from(element.columns));
    sizes.fold(0, u64::saturating_add).saturating_mul(count)
}
