//! The type, the size and the index of each system value.

use super::{STREAMS, label, signatures, stream};
use crate::dxil::prelude::*;

rules! {
    /// Each system value has its own type.
    ///
    /// `SV_Position` is a `float4`, depths and distances are floats, and ids and indices are `uint`. A render target
    /// has any type of at most 32 bits.
    SYSTEM_VALUE_TYPE = "dxil-system-value-type" {
        section: "DXIL, Signature element record",
        references: ["Meta.SemanticCompType"],
        example: "
            ; profile: ps_6_0
            ; input: SV_Position columns=3 mode=LinearNoperspective
        ",
    }

    /// A system value has index 0 and one row.
    ///
    /// Render targets have indices up to 7, barycentrics up to 1, and clip and cull distances any. Those distances
    /// and the tessellation factors may be arrays.
    SYSTEM_VALUE_INDEX = "dxil-system-value-index" {
        section: "DXIL, Signature element record",
        references: ["Meta.SemanticIndexMax", "Meta.SystemValueRows"],
        example: "
            ; profile: vs_6_0
            ; input: SV_VertexID type=U32 columns=1 index=1 rows=2
        ",
    }

    /// `SV_Target`n is one row, number n, from column 0.
    ///
    /// A compiler splits an array of render targets into its elements.
    TARGET_PLACE = "dxil-target-place" {
        section: "DXIL, Signature packing",
        references: ["Sm.PSTargetIndexMatchesRow", "Sm.PSTargetCol0", "Sm.NoPSOutputIdx"],
        example: "
            ; profile: ps_6_0
            ; output: SV_Target index=1 row=0 rows=2 column=1 columns=3
        ",
    }

    /// A pixel shader writes at most one depth.
    ///
    /// Choose one of `SV_Depth`, `SV_DepthLessEqual` and `SV_DepthGreaterEqual`.
    DEPTH_DUPLICATE = "dxil-depth-duplicate" {
        section: "DXIL, Validation Rules",
        references: ["Sm.PSMultipleDepthSemantic"],
        example: "
            ; profile: ps_6_0
            ; output: SV_Depth columns=1 row=-1 column=-1
            ; output: SV_DepthLessEqual columns=1 row=-1 column=-1
        ",
    }

    /// Clip and cull distances together take at most 2 rows and 8 components.
    ///
    /// Each stream of a geometry shader counts apart.
    CLIP_CULL_SIZE = "dxil-clip-cull-size" {
        section: "DXIL, Signature packing",
        references: ["Meta.ClipCullMaxRows", "Meta.ClipCullMaxComponents"],
        example: "
            ; profile: ps_6_0
            ; input: SV_ClipDistance mode=Linear
            ; input: SV_ClipDistance index=1 mode=Linear
            ; input: SV_CullDistance mode=Linear
        ",
    }

    /// `SV_Barycentrics` has three components and a linear interpolation mode.
    ///
    /// A shader may have two, one with perspective and one without.
    BARYCENTRICS = "dxil-barycentrics" {
        section: "DXIL, Validation Rules",
        references: ["Meta.BarycentricsFloat3", "Meta.BarycentricsInterpolation", "Meta.BarycentricsTwoPerspectives"],
        example: "
            ; profile: ps_6_1
            ; flags: 4194304
            ; input: SV_Barycentrics columns=3 row=-1 column=-1 mode=Linear
            ; input: SV_Barycentrics index=1 columns=2 row=-1 column=-1 mode=Constant
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, check };

pub const TARGETS: u32 = 8;
const CLIP_CULL_ROWS: usize = 2;
const CLIP_CULL_COMPONENTS: u32 = 8;

fn check(cx: &Context<'_>) {
    for signature in signatures(cx) {
        for element in signature.iter().filter(|element| element.is_system_value()) {
            check_type(cx, element);
            check_index(cx, element);
        }
        let mut depths = signature.iter().filter(|element| element.kind.is_depth());
        if let (Some(first), Some(second)) = (depths.next(), depths.next()) {
            let message = format!("{} is a second depth, after {}", label(second), label(first));
            cx.report(error(&DEPTH_DUPLICATE, second.node, message).related(first.node, "the first"));
        }
        check_distances(cx, signature);
        check_barycentrics(cx, signature);
    }
}

fn check_type(cx: &Context<'_>, element: &SignatureElement) {
    use {ComponentType as Component, SemanticKind as Kind};
    let (ty, columns) = (element.component_type, element.columns);
    let is_float = ty.is_float() && ty.bits() <= 32;
    let (expected, fits) = match element.kind {
        Kind::Position => ("a float4", is_float && columns == 4),
        kind if kind.is_depth() => ("a float", is_float && columns == 1),
        Kind::ClipDistance | Kind::CullDistance | Kind::TessFactor | Kind::InsideTessFactor | Kind::Barycentrics => {
            ("of floats", is_float)
        }
        Kind::Target => ("of at most 32 bits", ty.bits() <= 32),
        Kind::Coverage | Kind::InnerCoverage => ("a 32-bit uint", ty == Component::U32 && columns == 1),
        Kind::IsFrontFace => ("a 32-bit integer", matches!(ty, Component::U32 | Component::I32) && columns == 1),
        Kind::CullPrimitive => ("a bool", ty == Component::I1 && columns == 1),
        Kind::DomainLocation => return,
        _ => ("a uint", matches!(ty, Component::U32 | Component::U16) && columns == 1),
    };
    if !fits {
        let found = ty.hlsl_name().map_or_else(|| format!("type {ty} × "), String::from);
        let message = format!("wrong type: SV_{} must be {expected}, not {found}{columns}", element.kind);
        cx.report(error(&SYSTEM_VALUE_TYPE, element.node, message));
    }
}

fn check_index(cx: &Context<'_>, element: &SignatureElement) {
    use SemanticKind as Kind;
    let &SignatureElement { node, kind, rows, .. } = element;
    let (index, most) = match kind {
        Kind::ClipDistance | Kind::CullDistance => return,
        Kind::Target => (rows.wrapping_add_signed(element.start_row).saturating_sub(1), TARGETS - 1),
        _ => (element.first_index(), u32::from(kind == Kind::Barycentrics)),
    };
    ensure!(
        cx,
        index <= most,
        SYSTEM_VALUE_INDEX["Meta.SemanticIndexMax"],
        node,
        "the index of SV_{kind} is at most {most}, not {index}"
    );
    match kind {
        Kind::Target => check_target(cx, element),
        Kind::TessFactor | Kind::InsideTessFactor => {}
        _ => {
            _ = ensure!(
                cx,
                rows <= 1,
                SYSTEM_VALUE_INDEX["Meta.SystemValueRows"],
                node,
                "SV_{kind} has one row, not {rows}"
            )
        }
    }
}

fn check_target(cx: &Context<'_>, element: &SignatureElement) {
    let &SignatureElement { node, rows, start_row, start_column, .. } = element;
    if let Some((row, index)) =
        (i64::from(start_row)..).zip(&element.indices).find(|&(row, &index)| row != index.into())
    {
        let message = format!("SV_Target{index} must be in row {index}, not {row}");
        cx.report(error(&TARGET_PLACE, node, message).cite("Sm.PSTargetIndexMatchesRow"));
    }
    ensure!(
        cx,
        start_column == 0,
        TARGET_PLACE["Sm.PSTargetCol0"],
        node,
        "a render target starts in column 0, not {start_column}"
    );
    ensure!(cx, rows <= 1, TARGET_PLACE["Sm.NoPSOutputIdx"], node, "a render target has one row, not {rows}");
}

fn check_distances(cx: &Context<'_>, signature: &[SignatureElement]) {
    let mut totals: [(Vec<i64>, u32); STREAMS] = Default::default();
    let is_distance = |element: &&SignatureElement| element.interpretation() == Interpretation::ClipCull;
    for element in signature.iter().filter(is_distance) {
        let (rows, components) = &mut totals[stream(cx, element)];
        rows.extend((i64::from(element.start_row)..).take((element.rows as usize).min(CLIP_CULL_ROWS + 1)));
        rows.sort_unstable();
        rows.dedup();
        rows.truncate(CLIP_CULL_ROWS + 1);
        *components = components.saturating_add(element.columns);
        for (fits, reference, limit) in [
            (rows.len() <= CLIP_CULL_ROWS, "Meta.ClipCullMaxRows", "2 rows"),
            (*components <= CLIP_CULL_COMPONENTS, "Meta.ClipCullMaxComponents", "8 components"),
        ] {
            ensure!(
                cx,
                fits,
                CLIP_CULL_SIZE[reference],
                element.node,
                "with {}, the distances take more than {limit}",
                label(element)
            );
        }
    }
}

fn check_barycentrics(cx: &Context<'_>, signature: &[SignatureElement]) {
    let mut seen = [false; 2];
    for element in signature.iter().filter(|element| element.kind == SemanticKind::Barycentrics) {
        let &SignatureElement { node, columns, interpolation: mode, .. } = element;
        ensure!(
            cx,
            columns == 3,
            BARYCENTRICS["Meta.BarycentricsFloat3"],
            node,
            "SV_Barycentrics has 3 components, not {columns}"
        );
        ensure!(
            cx,
            mode.is_linear(),
            BARYCENTRICS["Meta.BarycentricsInterpolation"],
            node,
            "SV_Barycentrics needs a linear mode, not {mode}"
        );
        ensure!(
            cx,
            !std::mem::replace(&mut seen[usize::from(mode.is_noperspective())], true),
            BARYCENTRICS["Meta.BarycentricsTwoPerspectives"],
            node,
            "this is a second SV_Barycentrics {} perspective",
            if mode.is_noperspective() { "without" } else { "with" }
        );
    }
}
