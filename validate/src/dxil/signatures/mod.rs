//! Signatures: each element, the elements together, and how they are packed and written.

mod elements;
mod interpolation;
mod outputs;
mod packing;
mod semantics;
mod system_values;

use super::prelude::*;

pub(super) static TOPICS: &[&Topic] = &[
    &elements::TOPIC,
    &semantics::TOPIC,
    &system_values::TOPIC,
    &interpolation::TOPIC,
    &packing::TOPIC,
    &outputs::TOPIC,
];

/// The entry points that may have signatures.
fn entry_points<'c>(cx: &'c Context<'_>) -> impl Iterator<Item = &'c EntryPoint> {
    cx.entry_points().filter(|entry| !entry.kind.is_ray_tracing())
}

fn signatures<'c>(cx: &'c Context<'_>) -> impl Iterator<Item = &'c [SignatureElement]> {
    let all = entry_points(cx).flat_map(|entry| SignatureKind::ALL.map(|kind| entry.signature(kind)));
    all.filter(|signature| !signature.is_empty())
}

/// Which of its signature's independent parts an element is in. Only a geometry shader's outputs have several.
fn stream(cx: &Context<'_>, element: &SignatureElement) -> usize {
    let has_streams = cx.program.kind == ShaderKind::Geometry && element.point == Some(SigPoint::GeometryOut);
    if has_streams && element.stream < GeometryState::STREAM_COUNT { element.stream as usize } else { 0 }
}

const STREAMS: usize = GeometryState::STREAM_COUNT as usize;

/// An element's semantic, for a message.
pub(super) fn label(element: &SignatureElement) -> String {
    match element.first_index() {
        0 => printable(&element.semantic()).into(),
        index => format!("{}{index}", printable(&element.semantic())),
    }
}
