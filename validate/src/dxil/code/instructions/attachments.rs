//! The metadata that is attached to instructions.

use rustc_hash::FxHashSet;
use spvdx_model::Role;
use spvdx_model::llvm::Metadata;

use super::has_operand;
use crate::dxil::prelude::*;

rules! {
    /// An instruction has only the metadata that DXIL knows.
    ///
    /// That is `dbg`, `dx.controlflow.hints`, `dx.precise`, `llvm.loop`, `tbaa`, `range`, `noalias`, `alias.scope` and,
    /// in libraries, `dx.nonuniform`.
    ATTACHMENT_UNKNOWN = "dxil-attachment-unknown" {
        section: "DXIL, Validation Rules",
        references: ["Meta.Used"],
        example: "
            %sum = add i32 1, 2, !note !0
            !0 = !{}
        ",
    }

    /// The metadata on an instruction has the form of its kind.
    ///
    /// `dx.precise` is one integer, 0 or 1. `dx.nonuniform` is the integer 1, on a `getelementptr`. `llvm.loop` names
    /// itself and at most one hint for unrolling. `tbaa` is a chain of type nodes that ends in a name.
    ATTACHMENT_FORM = "dxil-attachment-form" {
        section: "DXIL, Validation Rules",
        references: ["Meta.WellFormed", "Meta.ValueRange"],
        example: "
            ; profile: lib_6_3
            %sum = add i32 1, 2, !dx.nonuniform !0
            !0 = !{i32 2}
        ",
    }

    /// `dx.controlflow.hints` is on a terminator, and asks for one of branch (1) and flatten (2), or for forcecase (5).
    ///
    /// Only a `switch` can have forcecase.
    FLOW_HINT = "dxil-flow-hint" {
        section: "DXIL, Validation Rules",
        references: [
            "Meta.ControlFlowHintNotOnControlFlow", "Meta.InvalidControlFlowHint", "Meta.BranchFlatten",
            "Meta.ForceCaseOnSwitch",
        ],
        example: r#"
            %sum = add i32 1, 2, !dx.controlflow.hints !0
            br label %next, !dx.controlflow.hints !0
            next:
            !0 = distinct !{!0, !"dx.controlflow.hints", i32 1, i32 2, i32 5, i32 9}
        "#,
    }

    /// A precise instruction has no operand of minimum precision.
    ///
    /// The device chooses how many bits such a value has. Use `float`, or native 16-bit types.
    PRECISE_MIN_PRECISION = "dxil-precise-min-precision" {
        section: "DXIL, Precise qualifier",
        references: ["Instr.MinPrecisionNotPrecise"],
        example: "
            ; flags: 32
            %sum = fadd half 1.0, 2.0, !dx.precise !0
            !0 = !{i32 1}
        ",
    }
}

/// The nodes that have been checked, each with the kind of attachment that it was checked as.
pub type Checked = FxHashSet<(&'static str, Id)>;

/// Checks one node of a chain and gives the next, or says what the node should be.
type Link<'m> = Result<Option<Metadata<'m>>, &'static str>;

pub fn check(cx: &Context<'_>, checked: &mut Checked, inst: Value<'_>) {
    for (kind, node) in inst.attachments() {
        match kind {
            b"dx.controlflow.hints" => check_hints(cx, checked, inst, node),
            b"dx.precise" => check_precise(cx, inst, node),
            b"dx.nonuniform" => check_non_uniform(cx, inst, node),
            b"llvm.loop" => check_chain(cx, checked, "llvm.loop", inst, node, loop_link),
            b"tbaa" => {
                let is_tag = node.elements().len() != 3 || node.element(0).is_node();
                ensure!(cx, is_tag, ATTACHMENT_FORM["Meta.WellFormed"], inst, "!tbaa must start with a type's node");
                check_chain(cx, checked, "tbaa", inst, node, alias_link);
            }
            b"dbg" | b"range" | b"noalias" | b"alias.scope" => {}
            _ => cx.report(error(&ATTACHMENT_UNKNOWN, inst, format!("DXIL has no !{}", kind.escape_ascii()))),
        }
    }
}

fn check_hints(cx: &Context<'_>, checked: &mut Checked, inst: Value<'_>, node: Metadata<'_>) {
    let (what, is_switch) = (inst.op(), inst.op() == op::Switch);
    let (is_branch, misplaced) = (inst.role() == Role::Terminator, "Meta.ControlFlowHintNotOnControlFlow");
    if !ensure!(cx, is_branch, FLOW_HINT[misplaced], inst, "{what} is no branch, so it cannot have a hint")
        || !checked.insert((if is_switch { "switch" } else { "branch" }, node.result()))
    {
        return;
    }
    let (mut branches, mut flattens, mut forces_case) = (false, false, false);
    for element in node.elements().skip(2) {
        match element.int().map(|hint| ControlFlowHint(hint as u32)) {
            Some(ControlFlowHint::Branch) => branches = true,
            Some(ControlFlowHint::Flatten) => flattens = true,
            Some(ControlFlowHint::ForceCase) => forces_case = true,
            Some(hint) => {
                let message = format!("a hint must be Branch (1), Flatten (2) or ForceCase (5), not {hint}");
                cx.report(error(&FLOW_HINT, inst, message).cite("Meta.InvalidControlFlowHint"));
            }
            None => cx.report(error(&ATTACHMENT_FORM, inst, "a hint must be an integer").cite("Meta.WellFormed")),
        }
    }
    ensure!(cx, !branches || !flattens, FLOW_HINT["Meta.BranchFlatten"], inst, "Branch and Flatten exclude each other");
    ensure!(cx, !forces_case || is_switch, FLOW_HINT["Meta.ForceCaseOnSwitch"], inst, "{what} cannot have ForceCase");
}

fn only_integer(cx: &Context<'_>, kind: &str, inst: Value<'_>, node: Metadata<'_>) -> Option<u64> {
    let value = node.element(0).int().filter(|_| node.elements().len() == 1);
    ensure!(cx, value.is_some(), ATTACHMENT_FORM["Meta.WellFormed"], inst, "!{kind} must hold one integer");
    value
}

fn check_precise(cx: &Context<'_>, inst: Value<'_>, node: Metadata<'_>) {
    if !cx.program.flags.has(ShaderFlags::LOW_PRECISION) || !cx.program.uses_min_precision() {
        return;
    }
    let value = only_integer(cx, "dx.precise", inst, node).unwrap_or(0);
    ensure!(cx, value <= 1, ATTACHMENT_FORM["Meta.ValueRange"], inst, "!dx.precise must be 0 or 1, not {value}");
    let is_vague = value == 1 && has_operand(inst, |operand| operand.ty().bits() == Some(16));
    ensure!(cx, !is_vague, PRECISE_MIN_PRECISION, inst, "a precise {} has an operand of minimum precision", inst.op());
}

fn check_non_uniform(cx: &Context<'_>, inst: Value<'_>, node: Metadata<'_>) {
    ensure!(cx, cx.program.is_library(), ATTACHMENT_UNKNOWN, inst, "only a library may have !dx.nonuniform");
    let is_index = inst.op() == op::GetElementPtr;
    ensure!(cx, is_index, ATTACHMENT_FORM["Meta.WellFormed"], inst, "only a getelementptr may have !dx.nonuniform");
    only_integer(cx, "dx.nonuniform", inst, node);
    ensure!(cx, node.element(0).int() == Some(1), ATTACHMENT_FORM["Meta.ValueRange"], inst, "!dx.nonuniform must be 1");
}

fn check_chain<'m>(
    cx: &Context<'_>,
    checked: &mut Checked,
    kind: &'static str,
    inst: Value<'_>,
    first: Metadata<'m>,
    link: fn(Metadata<'m>) -> Link<'m>,
) {
    let mut next = Some(first);
    while let Some(node) = next.filter(|node| checked.insert((kind, node.result()))) {
        next = link(node).unwrap_or_else(|expected| {
            let finding = error(&ATTACHMENT_FORM, inst, format!("in !{kind}, {expected}"));
            cx.report(finding.cite("Meta.WellFormed").related(node, "the node"));
            None
        });
    }
}

fn loop_link(node: Metadata<'_>) -> Link<'_> {
    let hint = node.element(1);
    match (node.elements().len(), hint.elements().len(), hint.element(0).bytes()) {
        _ if node.element(0) != node => Err("a loop's node must start with itself"),
        (1, ..) => Ok(None),
        (2, 1 | 2, _) if hint.element(0) == hint => Ok(Some(hint)),
        (2, 1 | 2, Some(b"llvm.loop.unroll.full" | b"llvm.loop.unroll.disable")) => Ok(None),
        (2, 2, Some(b"llvm.loop.unroll.count")) if hint.element(1).int().is_some() => Ok(None),
        _ => Err("a loop has at most one hint: llvm.loop.unroll.full, .disable, or .count with an integer"),
    }
}

fn alias_link(node: Metadata<'_>) -> Link<'_> {
    let parent = Some(node.element(1)).filter(|parent| parent.is_node());
    match node.elements().len() {
        1 if node.element(0).bytes().is_some() => Ok(None),
        2 if parent.is_some() => Ok(parent),
        3 if parent.is_some() && matches!(node.element(2).int(), Some(0 | 1)) => Ok(parent),
        _ => Err("a node is a name alone, or has a parent second and at most a 0 or a 1 after it"),
    }
}
