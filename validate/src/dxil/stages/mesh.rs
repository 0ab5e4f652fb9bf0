//! The size of a mesh shader's output.

use super::scalars;
use crate::dxil::prelude::*;

rules! {
    /// A mesh shader outputs at most 256 vertices and 256 primitives.
    ///
    /// Split a larger mesh among several thread groups.
    MESH_COUNTS = "dxil-mesh-counts" {
        section: "DXIL, Validation Rules",
        references: ["Sm.MeshShaderMaxVertexCount", "Sm.MeshShaderMaxPrimitiveCount"],
        example: "
            ; profile: ms_6_5
            ; properties: i32 9, !{!{i32 1, i32 1, i32 1}, i32 300, i32 300, i32 2, i32 0}
        ",
    }

    /// A mesh shader's vertex and primitive signatures have at most 32 rows, each and together.
    ///
    /// The pixel shader reads both from one signature.
    MESH_ROWS = "dxil-mesh-rows" {
        section: "DXIL, Validation Rules",
        references: ["Sm.MeshVSigRowCount", "Sm.MeshPSigRowCount", "Sm.MeshTotalSigRowCount"],
        example: "
            ; profile: ms_6_5
            ; output: WEIGHTS rows=33 columns=1 mode=Linear
            ; patch: TAGS rows=33 columns=1 mode=Constant
        ",
    }

    /// A mesh shader's output takes at most 32 KiB, and at most 47 KiB with its payload.
    ///
    /// Each component counts as 4 bytes, and the numbers of vertices and primitives are rounded up to multiples of 32.
    MESH_BYTES = "dxil-mesh-bytes" {
        section: "DXIL, Validation Rules",
        references: ["Sm.MeshShaderOutputSize", "Sm.MeshShaderInOutSize"],
        example: "
            ; profile: ms_6_5
            ; output: WEIGHTS rows=16 mode=Linear
            ; properties: i32 9, !{!{i32 1, i32 1, i32 1}, i32 256, i32 1, i32 2, i32 0}
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, check };

const MAX_COUNT: u64 = 256;
const MAX_ROWS: u64 = 32;
const MAX_OUTPUT_BYTES: u64 = 32 * 1024;
const MAX_TOTAL_BYTES: u64 = 47 * 1024;

fn check(cx: &Context<'_>) {
    for entry in cx.entry_points().filter(|entry| entry.kind == ShaderKind::Mesh) {
        let (vertices, primitives) = (entry.mesh.max_vertices.into(), entry.mesh.max_primitives.into());
        let (vertex_rows, primitive_rows) = (rows(&entry.outputs), rows(&entry.patch_or_primitive));
        let output = bytes(&entry.outputs, vertices).saturating_add(bytes(&entry.patch_or_primitive, primitives));
        let total = output.saturating_add(entry.payload_bytes.into());
        for (rule, reference, found, limit, what) in [
            (&MESH_COUNTS, "Sm.MeshShaderMaxVertexCount", vertices, MAX_COUNT, "vertices"),
            (&MESH_COUNTS, "Sm.MeshShaderMaxPrimitiveCount", primitives, MAX_COUNT, "primitives"),
            (&MESH_ROWS, "Sm.MeshVSigRowCount", vertex_rows, MAX_ROWS, "rows for a vertex"),
            (&MESH_ROWS, "Sm.MeshPSigRowCount", primitive_rows, MAX_ROWS, "rows for a primitive"),
            (&MESH_ROWS, "Sm.MeshTotalSigRowCount", vertex_rows + primitive_rows, MAX_ROWS, "rows in all"),
            (&MESH_BYTES, "Sm.MeshShaderOutputSize", output, MAX_OUTPUT_BYTES, "bytes of output"),
            (&MESH_BYTES, "Sm.MeshShaderInOutSize", total, MAX_TOTAL_BYTES, "bytes of output and payload"),
        ] {
            if found > limit {
                let message = format!("this mesh shader has {found} {what}; the limit is {limit}");
                cx.report(error(rule, entry.properties_node, message).cite(reference));
            }
        }
    }
}

fn rows(signature: &[SignatureElement]) -> u64 {
    signature.iter().map(|element| element.rows.wrapping_add_signed(element.start_row)).max().unwrap_or(0).into()
}

fn bytes(signature: &[SignatureElement], count: u64) -> u64 {
    const BATCH: u64 = 32;
    scalars(signature, count.next_multiple_of(BATCH)).saturating_mul(size_of::<f32>() as u64)
}
