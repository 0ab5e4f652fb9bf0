//! What holds for an entry point of any stage, and the size of thread groups.

use spvdx_model::dxil::entry_tag;

use crate::dxil::prelude::*;

rules! {
    /// A shader's entry point names its function.
    ///
    /// Only the first record of a library has none.
    ENTRY_POINT_MISSING = "dxil-entry-point-missing" {
        section: "DXIL, Entry points",
        references: ["Meta.NoEntryPropsForEntry"],
        example: r#"
            !dx.entryPoints = !{!0}
            !0 = !{null, !"main", null, null, null}
        "#,
    }

    /// An entry point's function has a body.
    ///
    /// Only a hull shader that passes its control points through may lack one.
    ENTRY_POINT_BODY = "dxil-entry-point-body" {
        section: "DXIL, Entry points",
        references: ["Meta.EntryFunction"],
        example: "
            declare void @main()
        ",
    }

    /// An entry point's stage is the module's, unless that is a library.
    ///
    /// Only a library's entry points say what their stage is, in tag 8 of their properties.
    ENTRY_POINT_STAGE = "dxil-entry-point-stage" {
        level: Strict,
        section: "DXIL, Entry points",
        example: "
            ; profile: vs_6_0
            ; properties: i32 8, i32 0
        ",
    }

    /// Each dimension of a thread group is at least 1 and within its stage's limit.
    ///
    /// Compute and node shaders have at most 1024 × 1024 × 64, and mesh and amplification shaders 128 in each. Those
    /// stages must have `numthreads`.
    THREAD_GROUP_DIMENSION = "dxil-thread-group-dimension" {
        section: "DXIL, Shader Properties and Capabilities",
        references: ["Sm.ThreadGroupChannelRange"],
        example: "
            ; properties: i32 4, !{i32 1, i32 1, i32 65}
        ",
    }

    /// A thread group has at most 1024 threads, or 128 in a mesh or amplification shader.
    ///
    /// That is the product of the three numbers of `numthreads`.
    THREAD_GROUP_SIZE = "dxil-thread-group-size" {
        section: "DXIL, Shader Properties and Capabilities",
        references: ["Sm.MaxTheadGroup"],
        example: "
            ; properties: i32 4, !{i32 64, i32 32, i32 1}
        ",
    }

    /// Only stages with a thread group have `numthreads`.
    ///
    /// Those are compute, mesh, amplification and node shaders.
    THREAD_GROUP_STAGE = "dxil-thread-group-stage" {
        level: Strict,
        section: "DXIL, Shader Properties and Capabilities",
        example: "
            ; profile: ps_6_0
            ; properties: i32 4, !{i32 8, i32 8, i32 1}
        ",
    }

    /// Another stage's property does not follow an entry point's own state.
    ///
    /// DXC keeps the state of every stage in one union, so such a property overwrites the primitive, the domain, the
    /// patch constant function or the payload's size. The flag for early depth is a pixel shader's state, and is applied last.
    PROPERTY_OVERWRITES = "dxil-property-overwrites" {
        section: "DXIL, Shader Properties and Capabilities",
        example: "
            ; profile: ms_6_5
            ; properties: i32 9, !{!{i32 1, i32 1, i32 1}, i32 3, i32 1, i32 2, i32 0}, i32 2, !{i32 2, i32 3}
        ",
    }

    /// An entry point has only the properties of its stage.
    ///
    /// `dxv` passes over one that overwrites nothing, such as the flag for early depth in a vertex shader.
    PROPERTY_STAGE = "dxil-property-stage" {
        level: Strict,
        section: "DXIL, Shader Properties and Capabilities",
        example: "
            ; profile: vs_6_0
            ; properties: i32 0, i64 8
        ",
    }

    /// A compute shader has no signatures.
    ///
    /// Operations give it its thread's ids, and it writes only to resources.
    COMPUTE_SIGNATURE = "dxil-compute-signature" {
        section: "DXIL, Shader Parameters and Signatures",
        references: ["Sm.CSNoSignatures"],
        example: "
            ; input: COLOR
        ",
    }

    /// Each enumerated property of an entry point has a value that DXIL defines.
    ///
    /// `dxv` checks only some values of the input primitive, the partitioning, the output primitive, the mesh
    /// topology and the launch type.
    PROPERTY_VALUE = "dxil-property-value" {
        level: Strict,
        section: "DXIL, Shader Properties and Capabilities",
        example: "
            ; profile: ms_6_5
            ; properties: i32 9, !{!{i32 1, i32 1, i32 1}, i32 3, i32 1, i32 7, i32 0}
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, check };

fn check(cx: &Context<'_>) {
    if let Some(entry) = cx.program.only_entry_point() {
        ensure!(cx, entry.function.is_some(), ENTRY_POINT_MISSING, entry.node, "this entry point has no function");
        ensure!(
            cx,
            entry.kind == cx.program.kind,
            ENTRY_POINT_STAGE,
            entry.properties_node,
            "this is a {} shader in a {} module",
            entry.kind.describe(),
            cx.program.profile()
        );
    }
    for entry in cx.entry_points() {
        let function = cx.symbol(entry.function);
        let has_body = !function.is_declaration() || entry.kind == ShaderKind::Hull;
        ensure!(cx, has_body, ENTRY_POINT_BODY, function, "the entry point {} has no body", name(function));
        check_thread_group(cx, entry);
        check_values(cx, entry);
        check_owners(cx, entry);
        if let Some(element) = entry.elements().next().filter(|_| entry.kind == ShaderKind::Compute) {
            cx.report(error(&COMPUTE_SIGNATURE, element.node, "a compute shader cannot have inputs or outputs"));
        }
    }
}

fn check_thread_group(cx: &Context<'_>, entry: &EntryPoint) {
    let (place, stage, [x, y, z]) = (entry.properties_node, entry.kind.describe(), entry.num_threads);
    let (limits, most) = match entry.kind {
        kind if kind == ShaderKind::Compute || entry.is_node() => ([1024, 1024, 64], 1024),
        kind if kind.is_mesh_stage() => ([128; 3], 128),
        _ => {
            ensure!(cx, [x, y, z] == [0; 3], THREAD_GROUP_STAGE, place, "a {stage} shader cannot have numthreads");
            return;
        }
    };
    if !ensure!(cx, [x, y, z] != [0; 3], THREAD_GROUP_DIMENSION, place, "a {stage} shader needs numthreads") {
        return;
    }
    for ((axis, size), limit) in ['X', 'Y', 'Z'].into_iter().zip(entry.num_threads).zip(limits) {
        let fits = (1..=limit).contains(&size);
        ensure!(cx, fits, THREAD_GROUP_DIMENSION, place, "numthreads' {axis} must be 1 to {limit}, not {size}");
    }
    let threads = u128::from(x) * u128::from(y) * u128::from(z);
    ensure!(
        cx,
        threads <= most,
        THREAD_GROUP_SIZE,
        place,
        "numthreads({x}, {y}, {z}) is {threads} threads; a {stage} shader has at most {most}"
    );
}

/// The tags that hold the state of a stage.
const STATES: [(u32, &str, &[ShaderKind]); 7] = [
    (entry_tag::GEOMETRY_STATE, "a geometry shader's state", &[ShaderKind::Geometry]),
    (entry_tag::DOMAIN_STATE, "a domain shader's state", &[ShaderKind::Domain]),
    (entry_tag::HULL_STATE, "a hull shader's state", &[ShaderKind::Hull]),
    (entry_tag::MESH_STATE, "a mesh shader's state", &[ShaderKind::Mesh]),
    (entry_tag::AMPLIFICATION_STATE, "an amplification shader's state", &[ShaderKind::Amplification]),
    (
        entry_tag::PAYLOAD_BYTES,
        "the size of a ray's payload",
        &[ShaderKind::AnyHit, ShaderKind::ClosestHit, ShaderKind::Miss, ShaderKind::Callable],
    ),
    (entry_tag::ATTRIBUTE_BYTES, "the size of a hit's attributes", &[ShaderKind::AnyHit, ShaderKind::ClosestHit]),
];

fn check_owners(cx: &Context<'_>, entry: &EntryPoint) {
    let early_depth = (entry_tag::FLAGS, "the flag for early depth", &[ShaderKind::Pixel][..]);
    let states = entry.tags.iter().filter_map(|&tag| STATES.into_iter().find(|row| row.0 == tag));
    // The size of attributes is the union's second word, which these do not use.
    let has_one_word = matches!(entry.kind, ShaderKind::Amplification | ShaderKind::Miss | ShaderKind::Callable);
    let mut has_own = false;
    for (tag, what, owners) in states.chain(entry.flags.has(ShaderFlags::EARLY_DEPTH_STENCIL).then_some(early_depth)) {
        if owners.contains(&entry.kind) {
            has_own = true;
        } else {
            let overwrites = has_own && !(has_one_word && tag == entry_tag::ATTRIBUTE_BYTES);
            let rule = if overwrites { &PROPERTY_OVERWRITES } else { &PROPERTY_STAGE };
            cx.report(error(
                rule,
                entry.properties_node,
                format!("a {} shader cannot have {what}", entry.kind.describe()),
            ));
        }
    }
}

/// Leaves out the values that the stage's own rules reject.
fn check_values(cx: &Context<'_>, entry: &EntryPoint) {
    let TessellationState { partitioning, output_primitive, .. } = entry.tessellation;
    let (topology, launch) = (entry.mesh.topology, entry.work_graph.launch);
    for (stage, what, value, is_known) in [
        (ShaderKind::Geometry, "input primitive", 0, entry.geometry.input != InputPrimitive::Undefined),
        (ShaderKind::Hull, "partitioning", partitioning.0, partitioning.name().is_some()),
        (
            ShaderKind::Hull,
            "output primitive",
            output_primitive.0,
            output_primitive <= super::tessellation::NO_PRIMITIVE,
        ),
        (ShaderKind::Mesh, "output topology", topology.0, topology.0 != 0 && topology.name().is_some()),
        (ShaderKind::Node, "launch type", launch.0, launch.0 != 0 && launch.name().is_some()),
    ] {
        ensure!(cx, entry.kind != stage || is_known, PROPERTY_VALUE, entry.properties_node, "{value} is no {what}");
    }
}
