//! Hull and domain shaders.

use super::scalars;
use crate::dxil::prelude::*;

rules! {
    /// A hull shader reads 0 to 32 control points and writes 1 to 32.
    ///
    /// The numbers are the lengths of its `InputPatch` and `[outputcontrolpoints]`.
    HULL_CONTROL_POINTS = "dxil-hull-control-points" {
        section: "DXIL, Hull shader representation",
        references: ["Sm.HSInputControlPointCountRange", "Sm.OutputControlPointCountRange"],
        example: "
            ; profile: hs_6_0
            ; properties: i32 3, !{void ()* @patch, i32 33, i32 0, i32 1, i32 1, i32 2, float 64.0}
        ",
    }

    /// A hull shader that reads no control points has no inputs.
    ///
    /// Each element of its input signature is a member of a control point.
    HULL_INPUTS = "dxil-hull-inputs" {
        section: "DXIL, Hull shader representation",
        references: ["Sm.ZeroHSInputControlPointWithInput"],
        example: "
            ; profile: hs_6_0
            ; input: COLOR
            ; properties: i32 3, !{void ()* @patch, i32 0, i32 1, i32 1, i32 1, i32 2, float 64.0}
        ",
    }

    /// A domain shader reads at most 32 control points.
    ///
    /// The number is the length of its `OutputPatch`.
    DOMAIN_CONTROL_POINTS = "dxil-domain-control-points" {
        section: "DXIL, Shader Properties and Capabilities",
        references: ["Sm.DSInputControlPointCountRange"],
        example: "
            ; profile: ds_6_0
            ; properties: i32 2, !{i32 1, i32 33}
        ",
    }

    /// The tessellator has a domain, a partitioning, an output primitive, and a largest factor from 1 to 64.
    ///
    /// A hull shader states all four, and a domain shader the domain.
    TESSELLATOR_STATE = "dxil-tessellator-state" {
        section: "DXIL, Shader Properties and Capabilities",
        references: [
            "Sm.ValidDomain", "Meta.TessellatorPartition", "Meta.TessellatorOutputPrimitive", "Meta.MaxTessFactor",
        ],
        example: "
            ; profile: hs_6_0
            ; properties: i32 3, !{void ()* @patch, i32 1, i32 1, i32 0, i32 0, i32 0, float 128.0}
        ",
    }

    /// The isoline domain gives points or lines.
    ///
    /// Triangles need the tri or quad domain.
    ISOLINE_PRIMITIVE = "dxil-isoline-primitive" {
        section: "DXIL, Hull Shader",
        references: ["Sm.IsoLineOutputPrimitiveMismatch"],
        example: "
            ; profile: hs_6_0
            ; properties: i32 3, !{void ()* @patch, i32 1, i32 1, i32 1, i32 1, i32 3, float 64.0}
        ",
    }

    /// The tri and quad domains give points or triangles.
    ///
    /// Lines need the isoline domain.
    SURFACE_PRIMITIVE = "dxil-surface-primitive" {
        section: "DXIL, Hull Shader",
        references: ["Sm.TriOutputPrimitiveMismatch"],
        example: "
            ; profile: hs_6_0
            ; properties: i32 3, !{void ()* @patch, i32 1, i32 1, i32 2, i32 1, i32 2, float 64.0}
        ",
    }

    /// The tessellation factors are arrays of scalars whose lengths suit the domain.
    ///
    /// `SV_TessFactor` has 2 for isolines, 3 for triangles and 4 for quads. `SV_InsideTessFactor` has none, 1 and 2.
    TESS_FACTOR_SIZE = "dxil-tess-factor-size" {
        section: "DXIL, Hull Shader",
        references: ["Sm.TessFactorSizeMatchDomain", "Sm.InsideTessFactorSizeMatchDomain"],
        example: "
            ; profile: ds_6_0
            ; properties: i32 2, !{i32 3, i32 4}
            ; patch: SV_TessFactor rows=3 columns=1
            ; patch: SV_InsideTessFactor row=3 columns=1
        ",
    }

    /// A hull shader writes the tessellation factors of its domain.
    ///
    /// Every domain needs `SV_TessFactor`; tri and quad also need `SV_InsideTessFactor`.
    TESS_FACTOR_MISSING = "dxil-tess-factor-missing" {
        section: "DXIL, Hull Shader",
        references: ["Sm.TessFactorForDomain"],
        example: "
            ; profile: hs_6_0
            ; patch: CENTRE
        ",
    }

    /// A hull shader without a body has an input control point for each that it outputs, and at most 3968 scalars.
    ///
    /// Such a shader passes its control points through unchanged.
    HULL_PASS_THROUGH = "dxil-hull-pass-through" {
        section: "DXIL, Hull shader representation",
        references: ["Sm.HullPassThruControlPointCountMatch", "Sm.OutputControlPointsTotalScalars"],
        example: "
            ; profile: hs_6_0
            ; output: DATA rows=32
            ; properties: i32 3, !{void ()* @patch, i32 3, i32 32, i32 1, i32 1, i32 2, float 64.0}
            declare void @main()
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, check };

const MAX_CONTROL_POINTS: u32 = 32;
const MAX_OUTPUT_SCALARS: u64 = 3968;
/// The one value above the last output primitive that `dxv` rejects.
pub const NO_PRIMITIVE: TessellatorOutputPrimitive = TessellatorOutputPrimitive(5);

fn check(cx: &Context<'_>) {
    for entry in cx.entry_points() {
        let (state, place) = (&entry.tessellation, entry.properties_node);
        let (rule, reference) = match entry.kind {
            ShaderKind::Hull => (&HULL_CONTROL_POINTS, "Sm.HSInputControlPointCountRange"),
            ShaderKind::Domain => (&DOMAIN_CONTROL_POINTS, "Sm.DSInputControlPointCountRange"),
            _ => continue,
        };
        let inputs = state.input_control_points;
        if inputs > MAX_CONTROL_POINTS {
            let message = format!("a patch has at most {MAX_CONTROL_POINTS} control points, not {inputs}");
            cx.report(error(rule, place, message).cite(reference));
        }
        check_factors(cx, entry);
        if entry.kind == ShaderKind::Hull {
            check_control_points(cx, entry);
            check_tessellator(cx, state, place);
        }
    }
}

fn check_control_points(cx: &Context<'_>, entry: &EntryPoint) {
    let TessellationState { input_control_points: inputs, output_control_points: outputs, .. } = entry.tessellation;
    let place = entry.properties_node;
    ensure!(
        cx,
        inputs > 0 || entry.inputs.is_empty(),
        HULL_INPUTS,
        place,
        "there are inputs, but no input control points"
    );
    ensure!(
        cx,
        (1..=MAX_CONTROL_POINTS).contains(&outputs),
        HULL_CONTROL_POINTS["Sm.OutputControlPointCountRange"],
        place,
        "a hull shader must output 1 to {MAX_CONTROL_POINTS} control points, not {outputs}"
    );
    if cx.symbol(entry.function).is_declaration() {
        ensure!(
            cx,
            inputs >= outputs,
            HULL_PASS_THROUGH["Sm.HullPassThruControlPointCountMatch"],
            place,
            "{inputs} control points cannot be passed through as {outputs}"
        );
        let total = scalars(&entry.outputs, outputs.into());
        ensure!(
            cx,
            total <= MAX_OUTPUT_SCALARS,
            HULL_PASS_THROUGH["Sm.OutputControlPointsTotalScalars"],
            place,
            "the output control points have {total} scalars; the limit is {MAX_OUTPUT_SCALARS}"
        );
    }
}

fn check_tessellator(cx: &Context<'_>, state: &TessellationState, place: Inst) {
    use TessellatorOutputPrimitive as Primitive;
    let TessellationState { domain, partitioning, output_primitive: primitive, max_factor, .. } = *state;
    let is_partitioned = partitioning != TessellatorPartitioning::Undefined;
    ensure!(cx, is_partitioned, TESSELLATOR_STATE["Meta.TessellatorPartition"], place, "the partitioning is undefined");
    ensure!(
        cx,
        !matches!(primitive, Primitive::Undefined | NO_PRIMITIVE),
        TESSELLATOR_STATE["Meta.TessellatorOutputPrimitive"],
        place,
        "the output primitive must be Point, Line, TriangleCw or TriangleCcw, not {primitive}"
    );
    ensure!(
        cx,
        (1.0..=64.0).contains(&max_factor) || max_factor.is_nan(),
        TESSELLATOR_STATE["Meta.MaxTessFactor"],
        place,
        "the largest tessellation factor must be 1 to 64, not {max_factor}"
    );
    let rule = match (domain, primitive) {
        (TessellatorDomain::IsoLine, Primitive::TriangleCw | Primitive::TriangleCcw) => &ISOLINE_PRIMITIVE,
        (TessellatorDomain::Tri | TessellatorDomain::Quad, Primitive::Line) => &SURFACE_PRIMITIVE,
        _ => return,
    };
    cx.report(error(rule, place, format!("the {domain} domain cannot give the primitive {primitive}")));
}

fn check_factors(cx: &Context<'_>, entry: &EntryPoint) {
    let (domain, place) = (entry.tessellation.domain, entry.properties_node);
    let (edges, inside) = match domain {
        TessellatorDomain::IsoLine => (2, 0),
        TessellatorDomain::Tri => (3, 1),
        TessellatorDomain::Quad => (4, 2),
        _ => {
            let message = format!("the domain must be IsoLine, Tri or Quad, not {domain}");
            return cx.report(error(&TESSELLATOR_STATE, place, message).cite("Sm.ValidDomain"));
        }
    };
    for (kind, count, reference) in [
        (SemanticKind::TessFactor, edges, "Sm.TessFactorSizeMatchDomain"),
        (SemanticKind::InsideTessFactor, inside, "Sm.InsideTessFactorSizeMatchDomain"),
    ] {
        let mut factors = entry.patch_or_primitive.iter().filter(|element| element.kind == kind).peekable();
        let is_needed = entry.kind == ShaderKind::Hull && count > 0;
        ensure!(
            cx,
            !is_needed || factors.peek().is_some(),
            TESS_FACTOR_MISSING,
            place,
            "the {domain} domain needs SV_{kind}"
        );
        for &SignatureElement { node, rows, columns, .. } in factors {
            ensure!(
                cx,
                rows == count && columns <= 1,
                TESS_FACTOR_SIZE[reference],
                node,
                "in the {domain} domain SV_{kind} must be {count} rows of one column, not {rows} of {columns}"
            );
        }
    }
}
