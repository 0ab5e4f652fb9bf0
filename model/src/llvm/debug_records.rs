//! Debug records, and the calls of intrinsics that stand for them in bitcode and before LLVM 19.

use super::{Builder, Call, Metadata, Value, at, convention, followed_by, op, prune};
use crate::{Id, InstRef, Module, Op, Role};

const DECLARE: &[u8] = b"llvm.dbg.declare";
const VALUE: &[u8] = b"llvm.dbg.value";
const ASSIGN: &[u8] = b"llvm.dbg.assign";
const LABEL: &[u8] = b"llvm.dbg.label";

fn is_intrinsic(inst: InstRef<'_>) -> bool {
    inst.op() == op::Function && matches!(Value(inst).name(), DECLARE | VALUE | ASSIGN | LABEL)
}

/// Makes a record of each call of `llvm.dbg.*` that has the right arguments.
pub fn debug_calls_to_records(module: &mut Module) {
    if !module.insts().any(is_intrinsic) {
        return;
    }
    let calls = module.insts().filter(|inst| inst.op() == op::Call).map(Call);
    let records: Vec<_> = calls.filter_map(|call| Some((call.result(), record(call)?))).collect();
    records.into_iter().for_each(|(id, (opcode, operands))| replace(module, id, opcode, &operands));
    prune(module, |inst| is_intrinsic(inst) && Value(inst).as_symbol().is_some_and(|it| it.is_declaration()));
}

fn record(call: Call<'_>) -> Option<(Op, Vec<u32>)> {
    let node = |index| Some(call.argument(index)).filter(|it| it.role() == Role::Metadata).map(|it| it.result().0);
    let value = |index| Metadata(*call.argument(index)).value().map(|it| it.result().0).or_else(|| node(index));
    if call.type_id().is_some() || call.bundles().next().is_some() {
        return None;
    }
    Some(match (call.callee_name(), call.arguments().len()) {
        (name @ (DECLARE | VALUE), 3) => {
            (op::DebugVariable, vec![value(0)?, node(1)?, node(2)?, (name == DECLARE).into()])
        }
        // Up to LLVM 5 an offset came second.
        (VALUE, 4) if call.argument(1).is_zero() => (op::DebugVariable, vec![value(0)?, node(2)?, node(3)?, 0]),
        (ASSIGN, 6) => (op::DebugAssign, vec![value(0)?, node(1)?, node(2)?, node(3)?, value(4)?, node(5)?]),
        (LABEL, 1) => (op::DebugLabel, vec![node(0)?]),
        _ => return None,
    })
}

/// The module with a call for each record, if it has any.
pub fn with_debug_calls(module: &Module) -> Option<Module> {
    let mut records = module.insts().map(Value).filter(|inst| inst.is_debug_record()).peekable();
    records.peek()?;
    let mut builder = Builder::extending(module.clone());
    let (void, metadata) = (builder.simple_type(op::TypeVoid), builder.simple_type(op::TypeMetadata));
    let mut declared: Vec<_> =
        module.insts().filter(|&it| is_intrinsic(it)).map(|it| (Value(it).name(), it.result())).collect();
    let mut calls = Vec::new();
    for record in records {
        let (name, count) = match record.op() {
            op::DebugAssign => (ASSIGN, at::DebugAssign::address_expression + 1),
            op::DebugLabel => (LABEL, at::DebugLabel::label + 1),
            _ => (
                if record.word(at::DebugVariable::is_address) == 0 { VALUE } else { DECLARE },
                at::DebugVariable::is_address,
            ),
        };
        let signature = builder.function_type(void, &vec![metadata; count], false);
        let callee = declared.iter().find(|row| row.0 == name).map(|row| row.1).unwrap_or_else(|| {
            let (function, _) = builder.begin_function(name, signature, Id::NONE);
            builder.end_function();
            declared.push((name, function));
            function
        });
        let as_metadata = |index| match record.arg(index) {
            operand if !operand.exists() => builder.tuple(&[]),
            operand if operand.role() == Role::Metadata => operand.result(),
            operand => builder.metadata_value(operand.result()),
        };
        let arguments: Vec<Id> = (0..count).map(as_metadata).collect();
        calls.push((record.result(), followed_by(&[callee.0, signature.0, Id::NONE.0, convention::C, 0], &arguments)));
    }
    let mut module = builder.finish();
    calls.into_iter().for_each(|(id, operands)| replace(&mut module, id, op::Call, &operands));
    Some(module)
}

fn replace(module: &mut Module, id: Id, opcode: Op, operands: &[u32]) {
    module.rewrite(module.def(id).handle(), opcode, operands);
}
