//! How debug information after LLVM 3.7 is tied to functions, globals and compile units.

use rustc_hash::FxHashSet;
use spvdx_model::Id;
use spvdx_model::llvm::{Metadata, Symbol, Value, at, named_metadata, op, symbols};

use super::context::Context;
use super::debug_info::DEBUG_NODE;
use super::debug_locations::DEBUG_LOCATION;
use crate::{Check, error, require};

pub(super) fn check(context: &Context<'_>, nodes: &[Metadata<'_>]) {
    let units = named_metadata(context.module, "llvm.dbg.cu").into_iter().flat_map(Metadata::elements);
    let units: FxHashSet<Id> = units.map(|unit| unit.result()).collect();
    nodes.iter().for_each(|&node| context.check_debug(check_node(node, &units)));
    let mut attached = FxHashSet::default();
    symbols(context.module).for_each(|symbol| context.check_debug(check_symbol(symbol, &mut attached)));
    for function in context.functions.all().iter().filter(|it| has_subprogram(Symbol(context.module.def(it.id)))) {
        let mut calls = context.module.range(function.insts.clone()).filter_map(|inst| Value(inst).as_call());
        context.check_debug(calls.try_for_each(|call| {
            let is_inlinable = call.function().is_some_and(|callee| !callee.is_declaration() && has_subprogram(callee));
            let is_placed = !is_inlinable || Value(*call).location().is_some();
            require!(
                is_placed,
                DEBUG_LOCATION,
                call,
                "a call between two functions with debug information needs a location"
            );
            Ok(())
        }));
    }
}

fn has_subprogram(function: Symbol<'_>) -> bool {
    function.value().attachment("dbg").is_some()
}

fn check_node(node: Metadata<'_>, units: &FxHashSet<Id>) -> Check {
    let has = |field| node.id(field).is_some();
    let problem = match node.op() {
        op::DICompileUnit | op::DIAssignID if !node.is_distinct() => "must be distinct",
        op::DICompileUnit if !units.contains(&node.result()) => "must be listed in `!llvm.dbg.cu`",
        op::DISubprogram if node.is_definition() && !(node.is_distinct() && has(at::DISubprogram::unit)) => {
            "is a definition, so it must be distinct and have a unit"
        }
        op::DISubprogram if !node.is_definition() && has(at::DISubprogram::unit) => {
            "is no definition, so it cannot have a unit"
        }
        op::DISubprogram if node.word(at::DISubprogram::line) != 0 && !has(at::DISubprogram::file) => {
            "has a line and no file"
        }
        op::DIGlobalVariable
            if node.word(at::DIGlobalVariable::isDefinition) != 0 && !has(at::DIGlobalVariable::r#type) =>
        {
            "is a definition, so it must have a type"
        }
        op::DISubrange if has(at::DISubrange::count_) && has(at::DISubrange::upperBound) => {
            "has both a count and an upper bound"
        }
        op::DIFile if has(at::DIFile::checksum) != (node.word(at::DIFile::checksumkind) != 0) => {
            "must have both a checksum and its kind, or neither"
        }
        _ => return Ok(()),
    };
    Err(error(&DEBUG_NODE, node, format!("this {} {problem}", node.op())))
}

fn check_symbol(symbol: Symbol<'_>, attached: &mut FxHashSet<Id>) -> Check {
    for (count, (_, node)) in symbol.value().attachments().filter(|(kind, _)| *kind == b"dbg").enumerate() {
        if symbol.op() != op::Function {
            let is_right = node.op() == op::DIGlobalVariableExpression;
            require!(is_right, DEBUG_NODE, symbol, "the `!dbg` of a global must be a DIGlobalVariableExpression");
            continue;
        }
        require!(
            count == 0 && node.op() == op::DISubprogram,
            DEBUG_NODE,
            symbol,
            "the `!dbg` of a function must be one DISubprogram"
        );
        let has_body = !symbol.is_declaration();
        require!(
            node.is_distinct() == has_body,
            DEBUG_NODE,
            symbol,
            "a function's subprogram must be distinct just if it has a body"
        );
        require!(
            !has_body || attached.insert(node.result()),
            DEBUG_NODE,
            symbol,
            "another function has the same subprogram"
        );
    }
    Ok(())
}
