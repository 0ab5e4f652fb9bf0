//! The outputs that a shader must write.

use rustc_hash::FxHashMap;

use super::label;
use crate::dxil::prelude::*;

rules! {
    /// A shader has a store for every component of each system value that it outputs.
    ///
    /// Render targets are exempt, and so are a hull shader's control points and a mesh shader's primitives. Only
    /// stores in the entry point's own function or its patch constant function count.
    OUTPUT_UNWRITTEN = "dxil-output-unwritten" {
        section: "DXIL, Accessing signature value in operations",
        references: ["Sm.UndefinedOutput", "Sm.CompletePosition"],
        example: "
            ; profile: vs_6_0
            ; output: SV_Position mode=LinearNoperspective
            call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 0, float 0.0)
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, check };

/// For a function, an operation's signature and an element's position: a bit for each column that is stored.
type Stores = FxHashMap<(Id, SignatureKind, u64), u32>;

fn check(cx: &Context<'_>) {
    let stores = find_stores(cx);
    for entry in cx.entry_points() {
        let (function, signature) = match entry.kind {
            ShaderKind::Hull => (entry.tessellation.patch_function, SignatureKind::PatchOrPrimitive),
            _ => (entry.function, SignatureKind::Output),
        };
        for (index, element) in (0..).zip(entry.signature(signature)) {
            if !matches!(element.kind, SemanticKind::Arbitrary | SemanticKind::Target) {
                // In a stage without signatures the element is no output, so no store writes it.
                let stored = element.point.and(stores.get(&(function, signature, index)));
                check_element(cx, element, stored.copied().unwrap_or(0));
            }
        }
    }
}

fn find_stores(cx: &Context<'_>) -> Stores {
    let mut stores = Stores::default();
    for &(opcode, call) in &cx.operations {
        let signature = match opcode {
            Opcode::StoreOutput | Opcode::StoreVertexOutput => SignatureKind::Output,
            Opcode::StorePatchConstant => SignatureKind::PatchOrPrimitive,
            _ => continue,
        };
        if let Some(function) = cx.functions.function_of(call)
            && let (Some(element), Some(column @ ..32)) = (call.argument(1).int(), call.argument(3).int())
            && is_usable(cx, opcode, call, function.id)
        {
            *stores.entry((function.id, signature, element)).or_default() |= 1 << column;
        }
    }
    stores
}

/// Whether a store is the operation that its opcode says, in a stage that has it.
fn is_usable(cx: &Context<'_>, opcode: Opcode, call: Call<'_>, function: Id) -> bool {
    let stage = cx.program.entry_point(function).map_or(ShaderKind::Hull, |entry| entry.kind);
    opcode.operation().is_some_and(|operation| {
        operation.stages.contains(stage) && call.arguments().len() == operation.parameters.len() + 1
    })
}

fn check_element(cx: &Context<'_>, element: &SignatureElement, stored: u32) {
    const WHOLE_POSITION: u32 = 0b1111;
    let mask = |columns: u32| 1u32.checked_shl(columns).map_or(u32::MAX, |bit| bit - 1);
    let letters = |bits: u32| -> String {
        "xyzw".chars().enumerate().filter(|(column, _)| bits >> column & 1 != 0).map(|(_, letter)| letter).collect()
    };
    let describe = |needed: u32| match letters(needed & !stored) {
        _ if stored == 0 => format!("{} is never written", label(element)),
        missing if missing.is_empty() => {
            format!("the stores to {} are not to its {} columns", label(element), element.columns)
        }
        missing => format!("{}.{missing} is never written", label(element)),
    };
    // A store just past the last column is out of range too, but no other rule catches it.
    if stored & mask(element.columns + 1) != mask(element.columns) {
        cx.report(error(&OUTPUT_UNWRITTEN, element.node, describe(mask(element.columns))).cite("Sm.UndefinedOutput"));
    }
    ensure!(
        cx,
        element.kind != SemanticKind::Position || stored == WHOLE_POSITION,
        OUTPUT_UNWRITTEN["Sm.CompletePosition"],
        element.node,
        "the rasteriser needs just x, y, z and w of SV_Position"
    );
}
