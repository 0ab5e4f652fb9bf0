//! The nodes of work graphs.

use crate::dxil::prelude::*;

rules! {
    /// A compute shader has no launch type.
    ///
    /// A node of a work graph has the shader kind `node`.
    NODE_STAGE = "dxil-node-stage" {
        section: "DXIL, Validation Rules",
        references: ["Meta.ComputeWithNode"],
        example: "
            ; profile: lib_6_8
            ; properties: i32 8, i32 5, i32 13, i32 1, i32 4, !{i32 1, i32 1, i32 1}
        ",
    }

    /// A node has at most one input, whose kind suits its launch type.
    ///
    /// A broadcasting node takes a `DispatchNodeInputRecord`, a coalescing node `GroupNodeInputRecords`, and a thread
    /// node a `ThreadNodeInputRecord`. Each may be `RW`, or the input may be empty.
    NODE_INPUT = "dxil-node-input" {
        section: "DXIL, Validation Rules",
        references: ["Decl.MultipleNodeInputs", "Decl.NodeLaunchInputType"],
        example: "
            ; profile: lib_6_8
            ; properties: i32 8, i32 15, i32 13, i32 3, i32 20, !{!0, !0}, i32 4, !{i32 1, i32 1, i32 1}
            !0 = !{i32 1, i32 97, i32 2, !{i32 0, i32 4}}
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, check };

fn check(cx: &Context<'_>) {
    for entry in cx.entry_points().filter(|entry| entry.is_node()) {
        let (NodeState { launch, inputs, .. }, place) = (&entry.work_graph, entry.properties_node);
        ensure!(cx, entry.kind != ShaderKind::Compute, NODE_STAGE, place, "a compute shader cannot have a launch type");
        let count = inputs.len();
        ensure!(
            cx,
            count <= 1,
            NODE_INPUT["Decl.MultipleNodeInputs"],
            place,
            "a node has at most one input, not {count}"
        );
        let expected = match *launch {
            NodeLaunchType::Broadcasting => Some(NodeIoKind::DispatchNodeInputRecord),
            NodeLaunchType::Coalescing => Some(NodeIoKind::GroupNodeInputRecords),
            NodeLaunchType::Thread => Some(NodeIoKind::ThreadNodeInputRecord),
            _ => None,
        };
        let granularity = |bits: u32| bits & NodeIoFlags::DispatchRecord.0;
        for &NodeIo { node, flags, .. } in inputs {
            let is_empty = flags.has(NodeIoFlags::EmptyRecord) && flags.has(NodeIoFlags::Input);
            if !is_empty && expected.is_none_or(|kind| granularity(kind.0) != granularity(flags.0)) {
                let message = match expected {
                    Some(kind) => format!("a {launch} node's input must be a {kind}, not {}", flags.kind()),
                    None => format!("a node with an input record needs a launch type, and {launch} is none"),
                };
                cx.report(error(&NODE_INPUT, node, message).cite("Decl.NodeLaunchInputType"));
            }
        }
    }
}
