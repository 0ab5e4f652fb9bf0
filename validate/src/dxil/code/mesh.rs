//! The calls that mesh and amplification shaders make once, and their payloads.

use spvdx_model::diagnostic::Rule;

use super::Body;
use crate::dxil::prelude::*;

rules! {
    /// A function has at most one call each of `SetMeshOutputCounts`, `GetMeshPayload` and `DispatchMesh`.
    ///
    /// Calls on different branches count too. Choose the arguments on the branches, and make one call after them.
    MESH_CALL_REPEATED = "dxil-mesh-call-repeated" {
        section: "DXIL, Validation Rules",
        references: ["Instr.MultipleSetMeshOutputCounts", "Instr.MultipleGetMeshPayload", "Instr.NotOnceDispatchMesh"],
        example: "
            ; profile: ms_6_5
            ; properties: i32 9, !{!{i32 1, i32 1, i32 1}, i32 3, i32 1, i32 2, i32 4}
            %Payload = type { i32 }
            call void @dx.op.setMeshOutputCounts(i32 168, i32 3, i32 1)
            call void @dx.op.setMeshOutputCounts(i32 168, i32 0, i32 0)
            %first = call %Payload* @dx.op.getMeshPayload.Payload(i32 170)
            %second = call %Payload* @dx.op.getMeshPayload.Payload(i32 170)
        ",
    }

    /// A mesh shader that writes any output calls `SetMeshOutputCounts`.
    ///
    /// The call allocates the vertices and primitives.
    MESH_COUNTS_MISSING = "dxil-mesh-counts-missing" {
        section: "DXIL, Validation Rules",
        references: ["Instr.MissingSetMeshOutputCounts"],
        example: "
            ; profile: ms_6_5
            call void @dx.op.emitIndices(i32 169, i32 0, i32 0, i32 1, i32 2)
        ",
    }

    /// Every path to a mesh shader's write of an output passes `SetMeshOutputCounts`.
    ///
    /// Move the call out of the branch that it is in.
    MESH_COUNTS_SKIPPED = "dxil-mesh-counts-skipped" {
        section: "DXIL, Validation Rules",
        references: ["Instr.NonDominatingSetMeshOutputCounts"],
        example: "
            ; profile: ms_6_5
            br i1 true, label %count, label %write
            count:
            call void @dx.op.setMeshOutputCounts(i32 168, i32 3, i32 1)
            br label %write
            write:
            call void @dx.op.emitIndices(i32 169, i32 0, i32 0, i32 1, i32 2)
        ",
    }

    /// An amplification shader calls `DispatchMesh`.
    ///
    /// To launch nothing, call it with a count of 0.
    DISPATCH_MISSING = "dxil-dispatch-missing" {
        section: "DXIL, Validation Rules",
        references: ["Instr.NotOnceDispatchMesh"],
        example: "
            ; profile: as_6_5
        ",
    }

    /// Every path through an amplification shader passes its `DispatchMesh`.
    ///
    /// To launch nothing on some path, give the call a count of 0 there.
    DISPATCH_SKIPPED = "dxil-dispatch-skipped" {
        section: "DXIL, Validation Rules",
        references: ["Instr.NonDominatingDispatchMesh"],
        example: "
            ; profile: as_6_5
            %Payload = type { i32 }
            %payload = alloca %Payload
            br i1 true, label %launch, label %done
            launch:
            call void @dx.op.dispatchMesh.Payload(i32 173, i32 1, i32 1, i32 1, %Payload* %payload)
            br label %done
            done:
        ",
    }

    /// A mesh shader's payload fits the size that it declares, which is at most 16 KiB.
    ///
    /// The size is the last field of the mesh state in the entry point's properties.
    MESH_PAYLOAD = "dxil-mesh-payload" {
        section: "DXIL, Validation Rules",
        references: ["Sm.MeshShaderPayloadSize", "Sm.MeshShaderPayloadSizeDeclared"],
        example: "
            ; profile: ms_6_5
            ; properties: i32 9, !{!{i32 1, i32 1, i32 1}, i32 3, i32 1, i32 2, i32 20000}
            %Payload = type { [6000 x i32] }
            %payload = call %Payload* @dx.op.getMeshPayload.Payload(i32 170)
        ",
    }

    /// An amplification shader's payload has at most 16 KiB, and it declares a size from 4 bytes to that.
    ///
    /// The size is the last field of the amplification state in the entry point's properties.
    DISPATCH_PAYLOAD = "dxil-dispatch-payload" {
        section: "DXIL, Validation Rules",
        references: ["Sm.AmplificationShaderPayloadSize", "Sm.AmplificationShaderPayloadSizeDeclared"],
        example: "
            ; profile: as_6_5
            ; properties: i32 10, !{!{i32 1, i32 1, i32 1}, i32 0}
            %Payload = type { [6000 x i32] }
            %payload = alloca %Payload
            call void @dx.op.dispatchMesh.Payload(i32 173, i32 1, i32 1, i32 1, %Payload* %payload)
        ",
    }
}

const MAX_PAYLOAD_BYTES: u64 = 16 * 1024;

/// A function's last call of each operation that it may call once.
#[derive(Default)]
pub struct Calls<'m> {
    counts: Option<Call<'m>>,
    payload: Option<Call<'m>>,
    dispatch: Option<Call<'m>>,
}

impl<'m> Calls<'m> {
    pub fn note(&mut self, cx: &Context<'_>, opcode: Opcode, call: Call<'m>) {
        let (last, reference) = match opcode {
            Opcode::SetMeshOutputCounts => (&mut self.counts, "Instr.MultipleSetMeshOutputCounts"),
            Opcode::GetMeshPayload => (&mut self.payload, "Instr.MultipleGetMeshPayload"),
            Opcode::DispatchMesh => (&mut self.dispatch, "Instr.NotOnceDispatchMesh"),
            _ => return,
        };
        if let Some(earlier) = last.replace(call) {
            let finding = error(&MESH_CALL_REPEATED, call, format!("{opcode} is called more than once"));
            cx.report(finding.cite(reference).related(earlier, "the earlier call"));
        }
    }
}

pub fn check(body: &Body<'_, '_>, calls: &Calls<'_>) {
    match body.entry {
        Some(entry) if entry.kind == ShaderKind::Mesh => check_mesh(body, entry, calls),
        Some(entry) if entry.kind == ShaderKind::Amplification => check_amplification(body, entry, calls.dispatch),
        _ => {}
    }
}

fn check_mesh(body: &Body<'_, '_>, entry: &EntryPoint, calls: &Calls<'_>) {
    const WRITES: [Opcode; 3] = [Opcode::StoreVertexOutput, Opcode::StorePrimitiveOutput, Opcode::EmitIndices];
    let cx = body.cx;
    for &(opcode, write) in cx.operations_in(body.function).iter().filter(|(opcode, _)| WRITES.contains(opcode)) {
        let Some(counts) = calls.counts else {
            cx.report(error(&MESH_COUNTS_MISSING, write, format!("{opcode} needs a call of SetMeshOutputCounts")));
            break;
        };
        let (dominators, block) = (body.dominators(), body.block_of(write));
        if dominators.is_reachable(block) && !dominators.dominates(body.block_of(counts), block) {
            let message = format!("{opcode} can be reached without SetMeshOutputCounts");
            cx.report(error(&MESH_COUNTS_SKIPPED, write, message).related(counts, "the counts are set here"));
        }
    }
    if let Some(call) = calls.payload {
        let size = Value(call.0).ty().pointee().map_or(0, |payload| cx.sizes.size(payload));
        let references = ["Sm.MeshShaderPayloadSize", "Sm.MeshShaderPayloadSizeDeclared"];
        check_payload(cx, &MESH_PAYLOAD, references, entry, call, [size, 0]);
    }
}

fn check_amplification(body: &Body<'_, '_>, entry: &EntryPoint, dispatch: Option<Call<'_>>) {
    let (cx, cfg) = (body.cx, body.cfg());
    let Some(call) = dispatch else {
        let symbol = cx.symbol(entry.function);
        return cx.report(error(&DISPATCH_MISSING, symbol, format!("{} never calls DispatchMesh", name(symbol))));
    };
    let (mut avoided, mut exit) = (vec![false; cfg.len()], None);
    avoided[body.block_of(call) as usize] = true;
    let note_exit = |block| exit = exit.or(cfg.successors(block).is_empty().then_some(block));
    cfg.depth_first(0, &mut avoided, |_, _| {}, note_exit);
    if let Some(exit) = exit {
        let finding = error(&DISPATCH_SKIPPED, call, "the shader can end without this DispatchMesh");
        cx.report(finding.related(body.terminator(exit), "a path that avoids it ends here"));
    }
    // Direct3D's validator compares the declared size with that of the pointer, not of the payload.
    let pointer = call.argument(4).ty();
    let sizes = [cx.sizes.size(pointer), pointer.pointee().map_or(0, |payload| cx.sizes.size(payload))];
    let references = ["Sm.AmplificationShaderPayloadSize", "Sm.AmplificationShaderPayloadSizeDeclared"];
    check_payload(cx, &DISPATCH_PAYLOAD, references, entry, call, sizes);
}

/// The declared size must reach `needed`; neither it nor `passed` may exceed the limit.
fn check_payload(
    cx: &Context<'_>,
    rule: &'static Rule,
    [too_large, too_small]: [&'static str; 2],
    entry: &EntryPoint,
    call: Call<'_>,
    [needed, passed]: [u64; 2],
) {
    let declared = u64::from(entry.payload_bytes);
    let report = |reference, message: String| {
        cx.report(error(rule, call, message).cite(reference).related(entry.properties_node, "the declared size"));
    };
    if declared < needed {
        report(too_small, format!("the payload has {} bytes, but {declared} are declared", needed.max(passed)));
    }
    if declared.max(passed) > MAX_PAYLOAD_BYTES {
        report(too_large, format!("the payload has {} bytes; the limit is {MAX_PAYLOAD_BYTES}", declared.max(passed)));
    }
}
