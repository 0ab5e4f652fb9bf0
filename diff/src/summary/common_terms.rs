//! Reduces the interfaces of a SPIR-V and a DXIL shader to what both formats can say.

use spvdx_model::interface::{Element, EntryPoint, Interface, Stage};

/// SPIR-V's built-ins, and the system values that they are in a DXIL signature.
const SYSTEM_VALUES: &[(&str, &str)] = &[
    ("BaryCoordKHR", "SV_Barycentrics"),
    ("BaryCoordNoPerspKHR", "SV_Barycentrics"),
    ("ClipDistance", "SV_ClipDistance"),
    ("CullDistance", "SV_CullDistance"),
    ("CullPrimitiveEXT", "SV_CullPrimitive"),
    ("FragCoord", "SV_Position"),
    ("FragDepth", "SV_Depth"),
    ("FragStencilRefEXT", "SV_StencilRef"),
    ("FrontFacing", "SV_IsFrontFace"),
    ("InstanceIndex", "SV_InstanceID"),
    ("Layer", "SV_RenderTargetArrayIndex"),
    ("Position", "SV_Position"),
    ("PrimitiveId", "SV_PrimitiveID"),
    ("PrimitiveShadingRateKHR", "SV_ShadingRate"),
    ("SampleId", "SV_SampleIndex"),
    ("SampleMask", "SV_Coverage"),
    ("ShadingRateKHR", "SV_ShadingRate"),
    ("TessLevelInner", "SV_InsideTessFactor"),
    ("TessLevelOuter", "SV_TessFactor"),
    ("VertexIndex", "SV_VertexID"),
    ("ViewportIndex", "SV_ViewportArrayIndex"),
];
const TARGET: &str = "SV_Target";
/// How DXC starts the names of the variables that it makes for semantics.
const SEMANTIC_PREFIXES: [&str; 2] = ["in.var.", "out.var."];

pub(super) fn convert(mut interfaces: [Interface; 2], is_old_dxil: bool) -> [Interface; 2] {
    let spirv = &mut interfaces[usize::from(is_old_dxil)];
    spirv.entry_points.iter_mut().for_each(name_as_in_dxil);
    let mut elements = spirv.entry_points.iter().flat_map(|entry| entry.inputs.iter().chain(&entry.outputs));
    // DXIL packs semantics into registers as it likes, so locations count only for want of semantics.
    let has_semantics = elements.all(|element| element.semantic.is_some() || element.built_in.is_some());
    for interface in &mut interfaces {
        interface.spec_constants.clear();
        interface.exports.clear();
        for entry in &mut interface.entry_points {
            entry.modes.clear();
            for elements in [&mut entry.inputs, &mut entry.outputs] {
                elements.iter_mut().for_each(|element| reduce(element, has_semantics));
                // Several clip distances are one array in SPIR-V.
                elements.dedup_by(|next, kept| next.built_in.is_some() && next.built_in == kept.built_in);
            }
        }
        for resource in &mut interface.resources {
            (resource.register_class, resource.image_format) = (None, None);
        }
    }
    interfaces
}

fn name_as_in_dxil(entry: &mut EntryPoint) {
    let stage = entry.stage;
    for (elements, is_output) in [(&mut entry.inputs, false), (&mut entry.outputs, true)] {
        elements.retain_mut(|element| match element.built_in.take() {
            Some(built_in) => {
                // DXIL reads these with operations, as it does every built-in that the table lacks.
                let is_operation =
                    !is_output && (built_in == "SampleMask" || built_in == "PrimitiveId" && stage != Stage::Pixel);
                let row = SYSTEM_VALUES.iter().find(|row| row.0 == built_in).filter(|_| !is_operation);
                element.built_in = row.map(|row| row.1.to_owned());
                row.is_some()
            }
            None if is_output && stage == Stage::Pixel => {
                element.semantic = Some(TARGET.to_owned());
                element.semantic_index =
                    element.location.unwrap_or(0).saturating_add(std::mem::take(&mut element.index));
                true
            }
            None => {
                let from_name = SEMANTIC_PREFIXES.iter().find_map(|prefix| element.name.strip_prefix(prefix));
                if let Some(semantic) = from_name.filter(|_| element.semantic.is_none()) {
                    let base = semantic.trim_end_matches(|c: char| c.is_ascii_digit());
                    element.semantic_index = semantic[base.len()..].parse().unwrap_or(0);
                    element.semantic = Some(base.to_owned());
                }
                true
            }
        });
    }
}

fn reduce(element: &mut Element, has_semantics: bool) {
    let starts_with = |text: &Option<String>, start: &str| {
        text.as_ref().and_then(|text| text.get(..start.len())).is_some_and(|own| own.eq_ignore_ascii_case(start))
    };
    let is_target = starts_with(&element.semantic, TARGET);
    if is_target {
        (element.built_in, element.semantic) = (None, Some(TARGET.to_owned()));
    } else if element.built_in.is_some() {
        // Each format fixes the type and the interpolation of a built-in in its own way.
        let known = SYSTEM_VALUES.iter().find(|row| starts_with(&element.built_in, row.1));
        let built_in = known.map(|row| row.1.to_owned()).or(element.built_in.take());
        *element = Element::default();
        element.built_in = built_in;
    } else if has_semantics {
        element.semantic = element.semantic.as_deref().map(str::to_uppercase);
    } else {
        (element.name, element.semantic) = (String::new(), None);
    }
    if has_semantics || is_target {
        (element.location, element.component) = (None, 0);
    }
    // DXIL says how a value is interpolated on both sides of the link, and SPIR-V only where it is read.
    element.qualifiers.retain(|qualifier| qualifier.starts_with("per-p"));
}
