//! The operations that read and write an entry point's signatures.

use super::Site;
use super::arguments::ARGUMENT_RANGE;
use super::availability::OPERATION_MISPLACED;
use crate::dxil::prelude::*;
use crate::dxil::signatures::label;

rules! {
    /// Only an entry point or a patch constant function reads inputs and writes outputs.
    ///
    /// The signatures are the entry point's. Inline the function, or pass it the values.
    ELEMENT_OUTSIDE_ENTRY = "dxil-element-outside-entry" {
        section: "DXIL, Accessing signature value in operations",
        references: ["Instr.SignatureOperationNotInEntry"],
        example: "
            ; profile: ps_6_0
            define void @helper() {
              %covered = call i32 @dx.op.coverage.i32(i32 91)
              ret void
            }
        ",
    }

    /// An operation names an element that its signature has.
    ///
    /// Elements count from 0 in the order of the metadata, whatever their rows.
    ELEMENT_UNKNOWN = "dxil-element-unknown" {
        section: "DXIL, Accessing signature value in operations",
        references: ["Instr.OpConstRange"],
        example: "
            ; profile: vs_6_0
            %red = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 0, i8 0, i32 undef)
        ",
    }

    /// No operation names the column just after an element's last.
    ///
    /// `dxv` rejects only the columns beyond that one, but it too is outside the element.
    ELEMENT_COLUMN = "dxil-element-column" {
        level: Strict,
        section: "DXIL, Accessing signature value in operations",
        example: "
            ; profile: vs_6_0
            ; input: TEXCOORD columns=2
            %third = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 0, i8 2, i32 undef)
        ",
    }

    /// In a vertex or pixel shader, `LoadInput` names no vertex.
    ///
    /// Those stages have one set of inputs, so the last argument is `undef`.
    INPUT_VERTEX = "dxil-input-vertex" {
        section: "DXIL, Accessing signature value in operations",
        references: ["Sm.Operand"],
        example: "
            ; profile: vs_6_0
            ; input: COLOR
            %red = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 0, i8 0, i32 0)
        ",
    }

    /// The `Eval` operations read interpolated inputs, and `AttributeAtVertex` reads the others.
    ///
    /// `SV_Position` cannot be evaluated. Mark an input `nointerpolation` to read it at a vertex.
    INPUT_EVALUATION = "dxil-input-evaluation" {
        section: "DXIL, Accessing signature value in operations",
        references: [
            "Instr.EvalInterpolationMode", "Instr.CannotPullPosition", "Instr.AttributeAtVertexNoInterpolation",
        ],
        example: "
            ; profile: ps_6_1
            ; flags: 536870912
            ; input: SV_Position mode=LinearNoperspective
            ; input: TAG mode=Constant
            %position = call float @dx.op.evalCentroid.f32(i32 89, i32 0, i32 0, i8 0)
            %tag = call float @dx.op.evalCentroid.f32(i32 89, i32 1, i32 0, i8 0)
            %corner = call float @dx.op.attributeAtVertex.f32(i32 137, i32 0, i32 0, i8 0, i8 0)
        ",
    }

    /// `DomainLocation` reads a component that the domain has.
    ///
    /// A quad has two. A triangle or an isoline has three.
    DOMAIN_LOCATION = "dxil-domain-location" {
        section: "DXIL, Accessing signature value in operations",
        references: ["Sm.DomainLocationIdxOOB"],
        example: "
            ; profile: ds_6_0
            ; patch: SV_TessFactor rows=2 columns=1 column=3
            %fourth = call float @dx.op.domainLocation.f32(i32 105, i8 3)
        ",
    }

    /// A pixel shader reads `SV_Coverage` or `SV_InnerCoverage`, not both.
    ///
    /// The rasteriser supplies one of them.
    COVERAGE_BOTH = "dxil-coverage-both" {
        section: "DXIL, Accessing signature value in operations",
        references: ["Sm.PSCoverageAndInnerCoverage"],
        example: "
            ; profile: ps_6_0
            ; flags: 1024
            %outer = call i32 @dx.op.coverage.i32(i32 91)
            %inner = call i32 @dx.op.innerCoverage.i32(i32 92)
        ",
    }
}

const ELEMENT: usize = 1;
const ROW: usize = 2;
const COLUMN: usize = 3;
const VERTEX: usize = 4;

pub fn check(site: &Site<'_, '_>) {
    let check: fn(&Site<'_, '_>, &EntryPoint) = match site.opcode {
        Opcode::LoadInput => check_input,
        Opcode::StoreOutput | Opcode::StoreVertexOutput => |site, entry| _ = element(site, &entry.outputs, "output"),
        Opcode::StorePrimitiveOutput => |site, entry| _ = element(site, &entry.patch_or_primitive, "primitive output"),
        Opcode::EvalCentroid | Opcode::EvalSampleIndex | Opcode::EvalSnapped | Opcode::AttributeAtVertex => {
            check_evaluation
        }
        Opcode::OutputControlPointID | Opcode::LoadOutputControlPoint | Opcode::StorePatchConstant => check_hull,
        Opcode::DomainLocation => check_domain_location,
        Opcode::Coverage | Opcode::InnerCoverage => check_coverage,
        Opcode::EmitStream | Opcode::CutStream | Opcode::EmitThenCutStream => check_stream,
        Opcode::ViewID => |_, _| {},
        _ => return,
    };
    match site.body.entry.or_else(|| hull_shaders(site).next()) {
        Some(entry) => check(site, entry),
        None => {
            let function = name(site.cx.symbol(site.body.function.id));
            site.fail(&ELEMENT_OUTSIDE_ENTRY, None, format!("{function} is no entry point, so has no {}", site.opcode));
        }
    }
}

/// Those whose patch constant function the call is in.
fn hull_shaders<'c>(site: &Site<'c, '_>) -> impl Iterator<Item = &'c EntryPoint> {
    let program = &site.cx.program;
    program.hull_shaders_of(site.body.function.id).iter().map(|&index| &program.entry_points[index])
}

/// Checks the element, the row and the column that a call names.
fn element<'e>(site: &Site<'_, '_>, signature: &'e [SignatureElement], what: &str) -> Option<&'e SignatureElement> {
    let index = site.constant(ELEMENT)?;
    let element = usize::try_from(index).ok().and_then(|index| signature.get(index));
    demand!(site, element.is_some(), ELEMENT_UNKNOWN, "there is no {what} {index}: the shader has {}", signature.len());
    let element = element?;
    let report = |rule, axis, found, count| {
        let message = format!("{} has no {axis} {found}: it has {count}", label(element));
        site.cx.report(error(rule, site.call, message).related(element.node, "the element"));
    };
    if let Some(row) = site.argument(ROW).int().filter(|&row| row >= element.rows.into()) {
        report(&ARGUMENT_RANGE, "row", row, element.rows);
    }
    if let Some(column) = site.constant(COLUMN).filter(|&column| column >= element.columns.into()) {
        let rule = if column == element.columns.into() { &ELEMENT_COLUMN } else { &ARGUMENT_RANGE };
        report(rule, "column", column, element.columns);
    }
    Some(element)
}

fn check_input(site: &Site<'_, '_>, entry: &EntryPoint) {
    element(site, &entry.inputs, "input");
    let stage = entry.kind.describe();
    let vertices = match entry.kind {
        ShaderKind::Vertex | ShaderKind::Pixel => {
            demand!(site, !site.is_given(VERTEX), INPUT_VERTEX, "in the {stage} stage, the vertex must be undef");
            return;
        }
        ShaderKind::Geometry => entry.geometry.input.vertex_count(),
        ShaderKind::Hull | ShaderKind::Domain => entry.tessellation.input_control_points,
        _ => {
            let names_vertex = site.argument(VERTEX).int().is_some();
            demand!(site, !names_vertex, OPERATION_MISPLACED, "the {stage} stage has no input vertices");
            0
        }
    };
    site.check_range(VERTEX, 0..vertices);
}

fn check_evaluation(site: &Site<'_, '_>, entry: &EntryPoint) {
    let Some(input) = element(site, &entry.inputs, "input") else { return };
    let (opcode, mode) = (site.opcode, input.interpolation);
    let (is_fit, reference, expected) = match opcode {
        Opcode::AttributeAtVertex => {
            (mode == InterpolationMode::Constant, "Instr.AttributeAtVertexNoInterpolation", "Constant")
        }
        _ => {
            let is_position = input.kind == SemanticKind::Position;
            demand!(site, !is_position, INPUT_EVALUATION["Instr.CannotPullPosition"], "SV_Position has no {opcode}");
            (mode.is_linear(), "Instr.EvalInterpolationMode", "linear")
        }
    };
    if !is_fit {
        let message = format!("{opcode} needs {expected} interpolation, but {} has {mode}", label(input));
        site.cx.report(error(&INPUT_EVALUATION, site.call, message).cite(reference).related(input.node, "the input"));
    }
}

fn check_hull(site: &Site<'_, '_>, entry: &EntryPoint) {
    let is_entry = site.body.entry.is_some();
    let (is_placed, place) = match site.opcode {
        Opcode::OutputControlPointID => (is_entry, "a hull shader's entry point"),
        Opcode::LoadOutputControlPoint => {
            element(site, &entry.outputs, "output");
            let is_reached = site.state.is_reached[site.body.function.index as usize];
            (!is_reached, "a patch constant function that is neither exported nor called")
        }
        _ => {
            hull_shaders(site).for_each(|hull| _ = element(site, &hull.patch_or_primitive, "patch constant"));
            (!is_entry, "a patch constant function")
        }
    };
    demand!(site, is_placed, OPERATION_MISPLACED, "{} belongs in {place}", site.opcode);
}

fn check_domain_location(site: &Site<'_, '_>, entry: &EntryPoint) {
    let domain = entry.tessellation.domain;
    let count = match domain {
        TessellatorDomain::Tri | TessellatorDomain::IsoLine => 3,
        TessellatorDomain::Quad => 2,
        _ => 0,
    };
    if let Some(component) = site.constant(1) {
        demand!(site, component < count, DOMAIN_LOCATION, "the {domain} domain has no component {component}");
    }
}

fn check_coverage(site: &Site<'_, '_>, entry: &EntryPoint) {
    let mut coverages = site.state.coverages.borrow_mut();
    let (first, opcode) = *coverages.entry(entry.function).or_insert((site.call.handle(), site.opcode));
    if opcode != site.opcode {
        let finding = error(&COVERAGE_BOTH, site.call, format!("the shader reads both {opcode} and {}", site.opcode));
        site.cx.report(finding.related(first, "the other is read here"));
    }
}

fn check_stream(site: &Site<'_, '_>, entry: &EntryPoint) {
    let GeometryState { streams, topology, .. } = entry.geometry;
    if let Some(stream) = site.constant(1) {
        let exists = stream < GeometryState::STREAM_COUNT.into() && topology != PrimitiveTopology::Undefined;
        demand!(site, exists && streams >> stream & 1 != 0, ARGUMENT_RANGE, "the shader declares no stream {stream}");
    }
}
