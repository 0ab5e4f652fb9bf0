//! Interpolation modes.

use super::{entry_points, label};
use crate::dxil::prelude::*;

rules! {
    /// An element's interpolation mode is one of DXIL's eight.
    ///
    /// They are undefined, constant, and six linear ones.
    INTERPOLATION_UNKNOWN = "dxil-interpolation-unknown" {
        section: "DXIL, Signature element record",
        references: ["Meta.InterpModeValid"],
        example: "
            ; profile: ps_6_0
            ; input: COLOR mode=9
        ",
    }

    /// Integers and bools are not interpolated.
    ///
    /// Declare them `nointerpolation`, which is the mode `Constant`.
    INTERPOLATION_INTEGER = "dxil-interpolation-integer" {
        section: "DXIL, Signature element record",
        references: ["Meta.IntegerInterpMode"],
        example: "
            ; profile: ps_6_0
            ; input: MATERIAL type=U32 mode=Linear
        ",
    }

    /// What never passes the rasteriser has no interpolation mode.
    ///
    /// That is a vertex shader's inputs, a pixel shader's outputs, and patch constants.
    INTERPOLATION_UNUSED = "dxil-interpolation-unused" {
        section: "DXIL, Signature element record",
        references: ["Sm.NoInterpMode"],
        example: "
            ; profile: vs_6_0
            ; input: COLOR mode=Linear
        ",
    }

    /// A mesh shader's primitive outputs have the mode `Constant`.
    ///
    /// They have one value for the whole primitive.
    INTERPOLATION_PRIMITIVE = "dxil-interpolation-primitive" {
        section: "DXIL, Validation Rules",
        references: ["Sm.ConstantInterpMode"],
        example: "
            ; profile: ms_6_5
            ; patch: COLOR mode=Linear
        ",
    }

    /// A pixel shader with conservative depth reads its position at the centroid or at each sample.
    ///
    /// `SV_DepthLessEqual` and `SV_DepthGreaterEqual` are compared with the depth there. A shader that runs for each
    /// sample may use any mode.
    INTERPOLATION_POSITION = "dxil-interpolation-position" {
        section: "DXIL, Validation Rules",
        references: ["Sm.PSConsistentInterp"],
        example: "
            ; profile: ps_6_0
            ; input: SV_Position mode=LinearNoperspective
            ; output: SV_DepthLessEqual columns=1 row=-1 column=-1
            call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 0, float 0.5)
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, check };

fn check(cx: &Context<'_>) {
    for entry in entry_points(cx) {
        for signature in SignatureKind::ALL {
            entry.signature(signature).iter().for_each(|element| check_element(cx, entry.kind, signature, element));
        }
        if entry.kind == ShaderKind::Pixel {
            check_position(cx, entry);
        }
    }
}

fn check_element(cx: &Context<'_>, stage: ShaderKind, signature: SignatureKind, element: &SignatureElement) {
    let &SignatureElement { node, interpolation: mode, component_type: ty, .. } = element;
    let is_known = mode < InterpolationMode::Invalid;
    ensure!(cx, is_known, INTERPOLATION_UNKNOWN, node, "{} has no known interpolation mode", label(element));
    let is_integer = ty.is_integer() || ty == ComponentType::I1;
    ensure!(
        cx,
        !is_integer || !mode.is_linear(),
        INTERPOLATION_INTEGER,
        node,
        "{} is of type {ty}, so it cannot be {mode}",
        label(element)
    );
    let (rule, expected) = match (stage, signature) {
        (ShaderKind::Mesh, SignatureKind::PatchOrPrimitive) => (&INTERPOLATION_PRIMITIVE, InterpolationMode::Constant),
        (ShaderKind::Vertex, SignatureKind::Input)
        | (ShaderKind::Pixel, SignatureKind::Output)
        | (_, SignatureKind::PatchOrPrimitive) => (&INTERPOLATION_UNUSED, InterpolationMode::Undefined),
        _ => return,
    };
    if mode != expected {
        cx.report(error(
            rule,
            node,
            format!("the interpolation mode of {} must be {expected}, not {mode}", label(element)),
        ));
    }
}

fn check_position(cx: &Context<'_>, entry: &EntryPoint) {
    let runs_per_sample =
        |input: &SignatureElement| input.kind == SemanticKind::SampleIndex || input.interpolation.is_sample();
    if let Some(depth) = entry.outputs.iter().find(|output| output.kind.is_depth())
        && depth.kind != SemanticKind::Depth
        && !entry.inputs.iter().any(runs_per_sample)
        && let Some(position) = entry.inputs.iter().rfind(|input| input.kind == SemanticKind::Position)
        && !matches!(
            position.interpolation,
            InterpolationMode::Undefined | InterpolationMode::LinearNoperspectiveCentroid
        )
    {
        let message = format!("with {}, SV_Position cannot be {}", label(depth), position.interpolation);
        let finding = error(&INTERPOLATION_POSITION, position.node, message).related(depth.node, "the depth");
        cx.report(finding.help("declare it `noperspective centroid` or `noperspective sample`"));
    }
}
