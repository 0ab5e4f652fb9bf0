//! Whether a call's opcode, and the name and type of the function that it calls, are those of one operation.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::arguments::NOT_CONSTANT;
use super::instance::Instance;
use crate::dxil::prelude::*;

rules! {
    /// The first argument of a `dx.op.*` function is the number of an operation.
    ///
    /// Those from 0x80000000 are experimental, and need a shader model that is still a preview.
    OPCODE = "dxil-opcode" {
        section: "DXIL, Operations via external functions",
        references: ["Instr.IllegalDXILOpCode", "Instr.ExpDXILOpCodeRequiresExpSM"],
        example: "
            %unknown = call float @dx.op.unary.f32(i32 9999, float 1.0)
            call void @dx.op.nop(i32 -2147483648)
        ",
    }

    /// No call passes a reserved opcode.
    ///
    /// Those numbers belonged to operations that were withdrawn, and no driver knows them. `dxv` accepts one that is
    /// passed to `void @dx.op.reserved(i32)`; spvdx does not.
    OPCODE_RESERVED = "dxil-opcode-reserved" {
        section: "DXIL, Operations via external functions",
        references: ["Instr.OpCodeReserved"],
        example: "
            call void @dx.op.reserved(i32 226)
        ",
    }

    /// An operation's function is named for its class and its overload, and has the operation's type.
    ///
    /// `Sin` on `float` is `float @dx.op.unary.f32(i32, float)`. The usual cause is a wrong opcode.
    OPERATION_FUNCTION = "dxil-operation-function" {
        section: "DXIL, Operations via external functions",
        references: ["Instr.IllegalDXILOpFunction", "Instr.CallOload", "Instr.Oload", "Decl.UsedExternalFunction"],
        example: "
            %maximum = call float @dx.op.unary.f32(i32 35, float 1.0)
            %sine = call half @dx.op.unary.f16(i32 13, float 1.0)
            %cosine = call float @dx.op.unary.f32(i32 12, float 1.0)
        ",
    }

    /// An operation is used with one of the types that it has.
    ///
    /// Each has its own list: `Sin` has no `double`, for example. Convert the value first.
    OVERLOAD = "dxil-overload" {
        section: "DXIL, Operations via external functions",
        references: ["Instr.Oload"],
        example: "
            %sine = call i32 @dx.op.unary.i32(i32 13, i32 1)
        ",
    }

    /// Operations take vectors from Shader Model 6.9.
    ///
    /// Before that, call the operation for each component. `dxv` does not check this, but drivers may rely on it.
    OVERLOAD_VECTOR = "dxil-overload-vector" {
        level: Strict,
        section: "DXIL, Vectors",
        example: "
            ; flags: 524288
            %sums = call <2 x float> @dx.op.waveActiveOp.v2f32(i32 119, <2 x float> zeroinitializer, i8 0, i8 0)
        ",
    }
}

/// The pairs of a function and an opcode that have been checked, with the operation if the function has its type.
#[derive(Default)]
pub struct Known {
    pairs: FxHashMap<(Id, Opcode), Option<&'static Operation>>,
    name: Vec<u8>,
    declared: OnceCell<FxHashSet<Vec<u8>>>,
    /// The function that has been given each name.
    renamed: FxHashMap<Vec<u8>, Id>,
}

impl Known {
    /// Linking renames structs, so DXC gives a function that is overloaded on one its right name, if that is free.
    fn renames(&mut self, cx: &Context<'_>, callee: Symbol<'_>, operation: Option<&Operation>) -> bool {
        let takes_struct = |it: &Overloads| it.allows(Overloads::STRUCT) || it.allows(Overloads::OBJECT);
        operation.is_some_and(|operation| operation.overloads.iter().any(takes_struct))
            && !self.declared(cx).contains(&self.name[..])
            && *self.renamed.entry(self.name.clone()).or_insert(callee.result()) == callee.result()
    }

    /// The names of the module's functions.
    fn declared(&self, cx: &Context<'_>) -> &FxHashSet<Vec<u8>> {
        self.declared.get_or_init(|| cx.functions.all().iter().map(|it| cx.symbol(it.id).name().to_vec()).collect())
    }
}

/// The operation that a call makes, if it has that operation's type. A wrong pair is reported at its first call.
pub fn check(cx: &Context<'_>, known: &mut Known, call: Call<'_>) -> Option<&'static Operation> {
    let callee = call.function().filter(|callee| callee.name().starts_with(OPERATION_PREFIX.as_bytes()))?;
    if !cx.function(callee.result())?.is_declaration() || !call.argument(0).exists() {
        return None;
    }
    let Some(opcode) = Opcode::of_call(call) else {
        cx.report(error(&NOT_CONSTANT, call, format!("the opcode of {} must be a constant", name(callee))));
        if cx.users(callee).len() > 1 && cx.users(callee).next_back() == Some(Value(call.0)) {
            let message = format!("the last call of {} names no operation, so no call of it is one", name(callee));
            cx.report(error(&OPERATION_FUNCTION, callee, message).cite("Instr.IllegalDXILOpFunction"));
        }
        return None;
    };
    let pair = (callee.result(), opcode);
    known.pairs.get(&pair).copied().unwrap_or_else(|| {
        let operation = check_pair(cx, known, call, callee, opcode);
        known.pairs.insert(pair, operation);
        operation
    })
}

fn check_pair(
    cx: &Context<'_>,
    known: &mut Known,
    call: Call<'_>,
    callee: Symbol<'_>,
    opcode: Opcode,
) -> Option<&'static Operation> {
    let operation = opcode.operation();
    let (exists, number) = (operation.is_some() || opcode.is_reserved(), opcode.0);
    ensure!(cx, exists, OPCODE["Instr.IllegalDXILOpCode"], call, "no operation has the opcode {number}")
        .then_some(())?;
    if opcode.is_experimental() && !cx.program.is_preview() {
        let message = format!("{opcode} is experimental, and {} is no preview", cx.program.profile());
        cx.report(error(&OPCODE, call, message).cite("Instr.ExpDXILOpCodeRequiresExpSM"));
        return None;
    }
    ensure!(cx, operation.is_some(), OPCODE_RESERVED, call, "the opcode {number} is reserved");
    let instance = Instance::new(operation, callee.value_type(), cx.program.uses_min_precision());
    known.name.clear();
    instance.write_name(&mut known.name);
    let mismatch = instance.mismatch(callee.value_type());
    let is_legal = instance.check_overloads(cx, call, opcode);
    let is_named = callee.name() == known.name || is_legal && known.renames(cx, callee, operation);
    if !is_named || mismatch.is_some() {
        let expected =
            if is_legal { known.name.escape_ascii().to_string() } else { format!("dx.op.{}.*", instance.class) };
        let message = match is_named {
            true => format!("{} is not declared as the function of {opcode}", name(callee)),
            false => format!("{opcode} is called through @{expected}, not {}", name(callee)),
        };
        cx.report(error(&OPERATION_FUNCTION, call, message).cite("Instr.IllegalDXILOpFunction"));
        let is_declared = !is_legal || known.declared(cx).contains(&known.name[..]);
        ensure!(cx, is_declared, OPERATION_FUNCTION["Decl.UsedExternalFunction"], call, "@{expected} is never called");
    }
    if let Some(mismatch) = mismatch.as_ref().filter(|_| is_legal) {
        let finding = error(&OPERATION_FUNCTION, call, format!("{opcode} {mismatch}")).related(callee, "declared here");
        cx.report(finding.cite(if is_named { "Instr.Oload" } else { "Instr.CallOload" }));
    }
    operation.filter(|_| is_legal && mismatch.is_none())
}
