//! Reduces the interfaces of a SPIR-V and a DXIL shader to what both formats can say.

use rustc_hash::FxHashSet;
use spvdx_model::dxil::derive::unmangled;
use spvdx_model::interface::{Element, EntryPoint, Interface, Member, Resource, Stage};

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
const PRIMITIVE_ID: &str = "SV_PrimitiveID";
/// How DXC starts the name of the buffer that holds another one's counter.
const COUNTER_PREFIX: &str = "counter.var.";
/// How DXC starts the names of the variables that it makes for semantics.
const SEMANTIC_PREFIXES: [&str; 2] = ["in.var.", "out.var."];

pub(super) fn convert(mut interfaces: [Interface; 2], is_old_dxil: bool) -> [Interface; 2] {
    let spirv = &mut interfaces[usize::from(is_old_dxil)];
    spirv.entry_points.iter_mut().for_each(name_as_in_dxil);
    attach_counters(&mut spirv.resources);
    let mut elements = spirv.entry_points.iter().flat_map(|entry| entry.inputs.iter().chain(&entry.outputs));
    // DXIL packs semantics into registers as it likes, so locations count only for want of semantics.
    let has_semantics = elements.all(|element| element.semantic.is_some() || element.built_in.is_some());
    for interface in &mut interfaces {
        interface.spec_constants.clear();
        interface.exports.clear();
        for entry in &mut interface.entry_points {
            entry.modes.clear();
            entry.name = String::from_utf8_lossy(unmangled(entry.name.as_bytes())).into_owned();
            // Before the pixel stage, DXIL reads it with an operation.
            let is_pixel = entry.stage == Stage::Pixel;
            entry.inputs.retain(|it| {
                is_pixel || !it.built_in.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(PRIMITIVE_ID))
            });
            for elements in [&mut entry.inputs, &mut entry.outputs] {
                elements.iter_mut().for_each(|element| reduce(element, has_semantics));
                // Several clip distances are one array in SPIR-V.
                elements.dedup_by(|next, kept| next.built_in.is_some() && next.built_in == kept.built_in);
            }
        }
        interface.resources.iter_mut().for_each(reduce_resource);
    }
    interfaces
}

/// A counter is a buffer of its own in SPIR-V, and part of its buffer in DXIL.
fn attach_counters(resources: &mut Vec<Resource>) {
    let owners: FxHashSet<_> =
        resources.iter().filter_map(|it| Some(it.name.strip_prefix(COUNTER_PREFIX)?.to_owned())).collect();
    resources.retain(|resource| !resource.name.starts_with(COUNTER_PREFIX));
    resources.iter_mut().for_each(|resource| resource.has_counter |= owners.contains(&resource.name));
}

fn reduce_resource(resource: &mut Resource) {
    (resource.register_class, resource.image_format) = (None, None);
    (resource.attachment_index, resource.size) = (None, None);
    resource.widen();
    forget_outer_strides(&mut resource.members);
    // Only DXIL says `unorm float`.
    resource.scalar_type = resource.scalar_type.as_ref().and_then(|name| name.rsplit(' ').next()).map(str::to_owned);
    // A raw buffer is an array of words in SPIR-V.
    if matches!(resource.members.as_slice(), [words] if words.type_name == "uint[]" && words.array_stride == Some(u32::BITS / 8))
    {
        resource.members.clear();
    }
}

fn forget_outer_strides(members: &mut [Member]) {
    for member in members {
        member.outer_strides.clear();
        forget_outer_strides(&mut member.members);
    }
}

fn name_as_in_dxil(entry: &mut EntryPoint) {
    let stage = entry.stage;
    for (elements, is_output) in [(&mut entry.inputs, false), (&mut entry.outputs, true)] {
        elements.retain_mut(|element| match element.built_in.take() {
            Some(built_in) => {
                // DXIL reads these with operations, as it does every built-in that the table lacks.
                let is_operation = !is_output && built_in == "SampleMask";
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
    element.widen();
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
