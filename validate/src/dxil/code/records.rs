//! The lifetime of a node's output records.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use spvdx_model::analysis::Graph;

use super::Body;
use crate::dxil::prelude::*;

rules! {
    /// A record's handle is not used after `OutputComplete`.
    ///
    /// That call hands the record to the next node. Write every field first, and complete the record once.
    RECORD_COMPLETED = "dxil-record-completed" {
        section: "DXIL, Validation Rules",
        references: ["Instr.NodeRecordHandleUseAfterComplete"],
        example: "
            ; profile: lib_6_8
            ; properties: i32 8, i32 15, i32 13, i32 3, i32 4, !{i32 1, i32 1, i32 1}
            %output = call %dx.types.NodeHandle @dx.op.createNodeOutputHandle(i32 247, i32 0)
            %record = call %dx.types.NodeRecordHandle @dx.op.allocateNodeOutputRecords(i32 238, %dx.types.NodeHandle %output, i32 1, i1 true)
            call void @dx.op.outputComplete(i32 241, %dx.types.NodeRecordHandle %record)
            call void @dx.op.outputComplete(i32 241, %dx.types.NodeRecordHandle %record)
        ",
    }
}

/// Walks the dominator tree with the handles that are completed on the way down.
pub fn check(body: &Body<'_, '_>) {
    let cx = body.cx;
    if !cx.operations_in(body.function).iter().any(|(opcode, _)| *opcode == Opcode::OutputComplete) {
        return;
    }
    let blocks = cx.functions.blocks(body.function);
    let insts = |block: u32| cx.module.range(blocks[block as usize].insts.clone()).map(Value);
    let completed_by = |inst| match Opcode::of_value(inst)? {
        (Opcode::OutputComplete, call) => Some(call.argument(1).result()),
        _ => None,
    };
    let completions = RefCell::new(FxHashMap::<Id, Inst>::default());
    let enter = |block, _| {
        let mut completions = completions.borrow_mut();
        for inst in insts(block) {
            inst.for_each_id(|_, operand| {
                if let Some(&completion) = completions.get(&operand) {
                    let finding = error(&RECORD_COMPLETED, inst, "this record has already been completed");
                    cx.report(finding.related(completion, "completed here"));
                }
            });
            if let Some(handle) = completed_by(inst) {
                completions.entry(handle).or_insert(inst.handle());
            }
        }
    };
    let leave = |block| {
        let mut completions = completions.borrow_mut();
        for (inst, handle) in insts(block).filter_map(|inst| Some((inst, completed_by(inst)?))) {
            if completions.get(&handle) == Some(&inst.handle()) {
                completions.remove(&handle);
            }
        }
    };
    let tree = Graph::build(blocks.len(), |block, parents| parents.extend(body.dominators().parent(block))).reversed();
    tree.depth_first(0, &mut vec![false; blocks.len()], enter, leave);
}
