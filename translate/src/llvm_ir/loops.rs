//! A loop's `LoopControl` as the `!llvm.loop` on its back edges. Both are hints, so what has no row is left out.

use spvdx_model::Id;
use spvdx_model::llvm::{Builder, Metadata, followed_by, op};
use spvdx_model::spirv::LoopControl;

pub const KIND: &str = "llvm.loop";

/// The first name for a control is the one to write.
const PROPERTIES: [(LoopControl, &str); 3] = [
    (LoopControl::DontUnroll, "llvm.loop.unroll.disable"),
    (LoopControl::Unroll, "llvm.loop.unroll.enable"),
    (LoopControl::Unroll, "llvm.loop.unroll.full"),
];

pub fn write(out: &mut Builder, control: LoopControl) -> Option<Id> {
    let name = out.metadata_string(PROPERTIES.iter().find(|row| control.has(row.0))?.1.as_bytes());
    let (node, property) = (out.reserve(), out.tuple(&[name]));
    out.define(node, op::MetadataTuple, Id::NONE, &followed_by(&[true.into()], &[node, property]));
    Some(node)
}

pub fn read(node: Metadata<'_>) -> Option<LoopControl> {
    let has = |name| node.elements().any(|property| property.element(0).text() == Some(name));
    PROPERTIES.iter().find(|row| has(row.1)).map(|row| row.0)
}
