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

/// A loop with a convergence token is unrolled once, which is not at all: `opt` would leave the token behind in a
/// block where LLVM does not allow it.
pub fn write(out: &mut Builder, control: LoopControl, has_token: bool) -> Option<Id> {
    let mut properties = Vec::new();
    if let Some((_, name)) = PROPERTIES.iter().find(|row| control.has(row.0)) {
        let name = out.metadata_string(name.as_bytes());
        properties.push(out.tuple(&[name]));
    }
    if has_token {
        let once = [out.metadata_string(b"llvm.loop.unroll.count"), out.metadata_int(32, 1)];
        properties.push(out.tuple(&once));
    }
    let node = (!properties.is_empty()).then(|| out.reserve())?;
    out.define(node, op::MetadataTuple, Id::NONE, &followed_by(&[true.into(), node.0], &properties));
    Some(node)
}

pub fn read(node: Metadata<'_>) -> Option<LoopControl> {
    let has = |name| node.elements().any(|property| property.element(0).text() == Some(name));
    PROPERTIES.iter().find(|row| has(row.1)).map(|row| row.0)
}
