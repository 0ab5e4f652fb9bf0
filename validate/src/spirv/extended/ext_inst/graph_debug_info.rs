//! `NonSemantic.Graph.DebugInfo`.

use std::cell::LazyCell;

use spvdx_model::spirv::ext::GraphDebugInfo as debug;

use super::{ExtInst, is_uint_constant};
use crate::spirv::prelude::*;

rules! {
    /// Debug information for graphs names a graph, instructions in that graph, or a tensor.
    ///
    /// Each name is an `OpString`. A `DebugOperation` has at least one instruction. A `DebugTensor` has an index
    /// exactly when it names an array or a struct of tensors.
    GRAPH_DEBUG_INFO_OPERAND = "graph-debug-info-operand" {
        section: "NonSemantic.Graph.DebugInfo",
        example: "
            OpExtension \"SPV_ARM_graph\"
            %debug = OpExtInstImport \"NonSemantic.Graph.DebugInfo.1\"
            %name = OpString \"weights\"
            %about = OpExtInst %void %debug DebugTensor %uint_1 %name
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[check_all] };

fn check_all(cx: &Context<'_>) {
    let ends = LazyCell::new(|| {
        cx.module.insts().filter(|inst| inst.op() == op::GraphEndARM).map(InstRef::handle).collect::<Vec<_>>()
    });
    for ext in ExtInst::all_of(cx, &[ExtSet::GraphDebugInfo]) {
        cx.check(expect(cx, ext, 1, ext.arg(1).op() == op::String, "an OpString"));
        cx.check(match ext.number() {
            debug::DebugGraph => expect(cx, ext, 0, ext.arg(0).op() == op::GraphARM, "an OpGraphARM"),
            debug::DebugOperation => check_operation(cx, ext, &ends),
            _ => check_tensor(cx, ext),
        });
    }
}

fn expect(cx: &Context<'_>, ext: ExtInst<'_>, index: usize, holds: bool, wanted: &str) -> Check {
    let (operand, name) = (ext.operand_name(index), ext.name());
    require!(
        holds,
        GRAPH_DEBUG_INFO_OPERAND,
        ext.inst,
        "the {operand} of {name} must be {wanted}, and {} is not",
        cx.name(ext.arg(index))
    );
    Ok(())
}

fn check_operation(cx: &Context<'_>, ext: ExtInst<'_>, graph_ends: &[Inst]) -> Check {
    let about = ExtInst::new(ext.arg(0)).filter(|about| about.set == ext.set && about.number() == debug::DebugGraph);
    let Some(about) = about else { return expect(cx, ext, 0, false, "a DebugGraph") };
    require!(ext.count() > 2, GRAPH_DEBUG_INFO_OPERAND, ext.inst, "DebugOperation needs at least one instruction");
    let start = about.arg(0).handle();
    let end = graph_ends.get(graph_ends.partition_point(|&end| end < start)).copied().unwrap_or(Inst::NONE);
    (2..ext.count())
        .try_for_each(|index| expect(cx, ext, index, (start..end).contains(&ext.arg(index).handle()), "in its graph"))
}

fn check_tensor(cx: &Context<'_>, ext: ExtInst<'_>) -> Check {
    let (ty, has_index) = (ext.arg(0).ty(), ext.count() > 2);
    let is_tensor = |ty: Type| ty.op() == op::TypeTensorARM;
    if !((ty.is_array() || ty.is_struct()) && ty.parts().all(is_tensor)) {
        expect(cx, ext, 0, is_tensor(ty), "a tensor, or an array or a struct of tensors")?;
        return expect(cx, ext, 0, !has_index, "an array or a struct, since there is an Index");
    }
    expect(cx, ext, 0, has_index, "a single tensor, since there is no Index")?;
    expect(cx, ext, 2, is_uint_constant(ext.arg(2)), "an unsigned 32-bit OpConstant")
}
