//! What `Input` and `Output` variables may hold, and how they are interpolated.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Variable, find_within, sound_entry_points};
use crate::spirv::prelude::*;

rules! {
    /// In Vulkan, buffer addresses and the small floating-point encodings do not pass between stages.
    ///
    /// Pass a `PhysicalStorageBuffer` pointer as a 64-bit integer or as two 32-bit ones. Convert bfloat16 and the
    /// floats of 8 bits or fewer to an IEEE type.
    STAGE_IO_TYPE = "stage-io-type" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: [
            "VUID-StandaloneSpirv-Input-09557",
            "VUID-StandaloneSpirv-OpTypeFloat-10370",
            "VUID-StandaloneSpirv-OpTypeFloat-10823",
        ],
        example: "
            ; --target-env vulkan1.3
            ; stage: Vertex
            OpCapability PhysicalStorageBufferAddresses
            OpDecorate %address Location 0
            OpDecorate %address AliasedPointer
            %Address = OpTypePointer PhysicalStorageBuffer %uint
            %address = OpVariable %_ptr_Input_Address Input
        ",
    }

    /// The members of an `Input` or `Output` struct have no `Offset`, except for transform feedback.
    ///
    /// Locations place them instead. Outputs may have offsets where the module declares `TransformFeedback`, and both
    /// may with `MeshShadingNV`, whose task memory is laid out. The usual cause is one struct type that serves both in
    /// a buffer and between stages.
    STAGE_IO_OFFSET = "stage-io-offset" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-Offset-04716", "VUID-StandaloneSpirv-Offset-12509"],
        example: "
            ; stage: Vertex
            OpMemberDecorate %Vertex 0 Offset 0
            %Vertex = OpTypeStruct %v4float
            %vertex = OpVariable %_ptr_Input_Vertex Input
        ",
    }

    /// In Vulkan, vertex inputs and fragment outputs have no interpolation decorations.
    ///
    /// `Flat`, `NoPerspective`, `Centroid` and `Sample` are about values that pass through the rasteriser, and these do
    /// not. A function that serves several stages has them on none of its variables.
    INTERPOLATION_STAGE = "interpolation-stage" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-Flat-06201", "VUID-StandaloneSpirv-Flat-06202"],
        example: "
            ; --target-env vulkan1.3
            ; stage: Vertex
            OpDecorate %index Location 0
            OpDecorate %index Flat
            %index = OpVariable %_ptr_Input_uint Input
        ",
    }

    /// In Vulkan, a fragment shader's integer and double inputs are `Flat`.
    ///
    /// They cannot be interpolated. That goes for built-ins too, such as `PrimitiveId`. HLSL calls it
    /// `nointerpolation`.
    FLAT_MISSING = "flat-missing" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-Flat-04744"],
        example: "
            ; --target-env vulkan1.3
            ; stage: Fragment
            OpDecorate %index Location 0
            %index = OpVariable %_ptr_Input_uint Input
        ",
    }
}

pub static TOPIC: Topic =
    Topic { rules: RULES, instructions: &[], whole_module: &[check_types, check_offsets, check_interpolation] };

const INTERPOLATIONS: [Decoration; 4] =
    [Decoration::Flat, Decoration::NoPerspective, Decoration::Centroid, Decoration::Sample];

fn check_types(cx: &Context<'_>) {
    if !cx.is_vulkan() {
        return;
    }
    let forbid = |variable: Variable, forbidden, vuid, what| {
        if variable.is_stage_io() && cx.reaches(variable.data, forbidden) {
            let message = format!("the {} variable {} cannot hold {what}", variable.class, cx.name(variable.id));
            cx.check_once(Err(error(&STAGE_IO_TYPE, variable.inst, message).vuid(vuid)));
        }
    };
    if cx.contents().anywhere.any(Holds::BUFFER_ADDRESS) {
        Variable::all(cx).for_each(|variable| forbid(variable, Holds::BUFFER_ADDRESS, 9557, "a buffer address"));
    }
    if cx.contents().anywhere.any(Holds::BFLOAT16 | Holds::SMALL_FLOAT) {
        for variable in sound_entry_points(cx).flat_map(|entry| Variable::listed_by(cx, entry)) {
            forbid(variable, Holds::BFLOAT16, 10370, "a bfloat16");
            forbid(variable, Holds::SMALL_FLOAT, 10823, "a float of 8 bits or fewer");
        }
    }
}

fn check_offsets(cx: &Context<'_>) {
    if cx.has(Capability::MeshShadingNV) || !cx.decorations.may_have(Decoration::Offset) {
        return;
    }
    let mut seen = FxHashSet::default();
    for variable in sound_entry_points(cx).flat_map(|entry| Variable::listed_by(cx, entry)) {
        let (vuid, exception) = match variable.class {
            _ if !variable.data.is_struct() => continue,
            StorageClass::Input => (12509, ""),
            StorageClass::Output if !cx.has(Capability::TransformFeedback) => (4716, " without transform feedback"),
            _ => continue,
        };
        if seen.insert((variable.data.id(), vuid))
            && let Some(offset) = find_within(cx, variable.data.id(), Decoration::Offset)
        {
            let (class, name) = (variable.class, cx.name(variable.id));
            let message = format!("the members of the {class} variable {name} cannot have an Offset{exception}");
            cx.report(
                error(&STAGE_IO_OFFSET, offset.applier, message).vuid(vuid).related(variable.inst, "the variable"),
            );
        }
    }
}

fn check_interpolation(cx: &Context<'_>) {
    if !cx.is_vulkan() {
        return;
    }
    let mut shared = FxHashMap::default();
    let may_interpolate = INTERPOLATIONS.iter().any(|&kind| cx.decorations.may_have(kind));
    for entry in sound_entry_points(cx).filter(|entry| may_interpolate || entry.model == ExecutionModel::Fragment) {
        let is_shared = || cx.entry_points_reaching(cx.def(entry.function)).any(|other| other.model != entry.model);
        let is_shared = cx.entry_points.len() > 1 && *shared.entry(entry.function).or_insert_with(is_shared);
        for variable in Variable::listed_by(cx, entry).filter(|variable| variable.is_stage_io()) {
            cx.check_once(check_is_rasterised(cx, entry, variable, is_shared));
            cx.check_once(check_flat(cx, entry, variable));
        }
    }
}

fn check_is_rasterised<'m>(cx: &Context<'m>, entry: &EntryPoint<'m>, variable: Variable<'m>, is_shared: bool) -> Check {
    let (outer_stage, vuid) = if variable.class == StorageClass::Input {
        (ExecutionModel::Vertex, 6202)
    } else {
        (ExecutionModel::Fragment, 6201)
    };
    if entry.model != outer_stage && !is_shared {
        return Ok(());
    }
    let Some(decorated) = cx.decorations.of(variable.id).find(|found| INTERPOLATIONS.contains(&found.kind)) else {
        return Ok(());
    };
    let owner =
        if is_shared { "a function that serves several stages".to_owned() } else { format!("a {outer_stage} shader") };
    let message =
        format!("{} is an {} of {owner}, so it cannot be {}", cx.name(variable.id), variable.class, decorated.kind);
    Err(error(&INTERPOLATION_STAGE, decorated.applier, message).vuid(vuid).related(entry.inst, "listed here"))
}

fn check_flat<'m>(cx: &Context<'m>, entry: &EntryPoint<'m>, variable: Variable<'m>) -> Check {
    let is_interpolated = entry.model == ExecutionModel::Fragment && variable.class == StorageClass::Input;
    let is_discrete = variable.data.component().is_int() || variable.data.is_float_of(64);
    if !is_interpolated || !is_discrete || cx.decorations.has(variable.id, Decoration::Flat) {
        return Ok(());
    }
    let name = cx.name(variable.id);
    let message = format!("the fragment input {name} is a {}, which cannot be interpolated", cx.name(variable.data));
    Err(error(&FLAT_MISSING, variable.inst, message).help(format!("add `OpDecorate {name} Flat`")))
}
