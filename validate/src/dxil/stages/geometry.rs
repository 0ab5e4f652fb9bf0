//! Geometry shaders.

use super::scalars;
use crate::dxil::prelude::*;

rules! {
    /// A geometry shader emits at most 1024 vertices, with at most 1024 scalars in all.
    ///
    /// The total is `[maxvertexcount]` times the components of the output signature.
    GEOMETRY_OUTPUT_SIZE = "dxil-geometry-output-size" {
        section: "DXIL, Geometry Shader",
        references: ["Sm.GSOutputVertexCountRange", "Sm.GSTotalOutputVertexDataRange"],
        example: "
            ; profile: gs_6_0
            ; output: COLOR mode=Linear
            ; properties: i32 1, !{i32 1, i32 2000, i32 1, i32 1, i32 1}
        ",
    }

    /// A geometry shader has 1 to 32 instances.
    ///
    /// Without `[instance]` it has one.
    GEOMETRY_INSTANCES = "dxil-geometry-instances" {
        section: "DXIL, Geometry Shader",
        references: ["Sm.GSInstanceCountRange"],
        example: "
            ; profile: gs_6_0
            ; properties: i32 1, !{i32 1, i32 1, i32 1, i32 1, i32 0}
        ",
    }

    /// A geometry shader reads a primitive that exists, and writes points, line strips or triangle strips.
    ///
    /// At least one of its four streams is active.
    GEOMETRY_PRIMITIVE = "dxil-geometry-primitive" {
        section: "DXIL, Shader Properties and Capabilities",
        references: ["Sm.GSValidInputPrimitive", "Sm.GSValidOutputPrimitiveTopology"],
        example: "
            ; profile: gs_6_0
            ; properties: i32 1, !{i32 4, i32 3, i32 1, i32 4, i32 1}
        ",
    }

    /// Only the outputs of a geometry shader are in streams other than 0, up to 3, and then it writes points.
    ///
    /// A geometry shader in a library has only stream 0.
    STREAM = "dxil-stream" {
        section: "DXIL, Geometry Shader",
        references: ["Sm.StreamIndexRange", "Sm.MultiStreamMustBePoint"],
        example: "
            ; profile: gs_6_0
            ; output: COLOR mode=Linear stream=4
            ; properties: i32 1, !{i32 1, i32 3, i32 1, i32 5, i32 1}
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, check };

const MAX_VERTICES: u32 = 1024;
const MAX_SCALARS: u64 = 1024;
const MAX_INSTANCES: u32 = 32;

fn check(cx: &Context<'_>) {
    for entry in cx.entry_points() {
        check_streams(cx, entry);
        if entry.kind == ShaderKind::Geometry {
            check_sizes(cx, entry);
            check_primitives(cx, entry.geometry, entry.properties_node);
        }
    }
}

fn check_sizes(cx: &Context<'_>, entry: &EntryPoint) {
    let (GeometryState { max_vertices, instances, .. }, place) = (entry.geometry, entry.properties_node);
    ensure!(
        cx,
        max_vertices <= MAX_VERTICES,
        GEOMETRY_OUTPUT_SIZE["Sm.GSOutputVertexCountRange"],
        place,
        "a geometry shader emits at most {MAX_VERTICES} vertices, not {max_vertices}"
    );
    let total = scalars(&entry.outputs, max_vertices.into());
    ensure!(
        cx,
        total <= MAX_SCALARS,
        GEOMETRY_OUTPUT_SIZE["Sm.GSTotalOutputVertexDataRange"],
        place,
        "{max_vertices} vertices of {} scalars are {total}; the limit is {MAX_SCALARS}",
        scalars(&entry.outputs, 1)
    );
    let fits = (1..=MAX_INSTANCES).contains(&instances);
    ensure!(cx, fits, GEOMETRY_INSTANCES, place, "there must be 1 to {MAX_INSTANCES} instances, not {instances}");
}

fn check_primitives(cx: &Context<'_>, GeometryState { input, topology, .. }: GeometryState, place: Inst) {
    let is_known = input.vertex_count() > 0 || input == InputPrimitive::Undefined;
    ensure!(cx, is_known, GEOMETRY_PRIMITIVE["Sm.GSValidInputPrimitive"], place, "{input} is no input primitive");
    ensure!(
        cx,
        [PrimitiveTopology::PointList, PrimitiveTopology::LineStrip, PrimitiveTopology::TriangleStrip]
            .contains(&topology),
        GEOMETRY_PRIMITIVE["Sm.GSValidOutputPrimitiveTopology"],
        place,
        "the topology of the active streams must be PointList, LineStrip or TriangleStrip, not {topology}"
    );
}

fn check_streams(cx: &Context<'_>, entry: &EntryPoint) {
    let (is_geometry, topology) = (cx.program.kind == ShaderKind::Geometry, entry.geometry.topology);
    for element in entry.elements().filter(|element| element.stream != 0) {
        let (stream, place) = (element.stream, element.node);
        let has_streams = is_geometry && element.point == Some(SigPoint::GeometryOut);
        ensure!(
            cx,
            has_streams && stream < GeometryState::STREAM_COUNT,
            STREAM["Sm.StreamIndexRange"],
            place,
            "this element's stream must be {}, not {stream}",
            if has_streams { "0 to 3" } else { "0" }
        );
        ensure!(
            cx,
            !is_geometry || topology == PrimitiveTopology::PointList,
            STREAM["Sm.MultiStreamMustBePoint"],
            place,
            "stream {stream} needs the topology PointList, not {topology}"
        );
    }
}
