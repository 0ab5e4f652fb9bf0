//! `[WaveSize]`.

use spvdx_model::llvm::Metadata;

use crate::dxil::prelude::*;

rules! {
    /// One wave size is tag 11 in Shader Models 6.6 and 6.7, and a range is tag 23 from 6.8.
    ///
    /// From 6.8, one size is written as a range whose maximum and preference are 0. An entry point has at most one
    /// such tag.
    WAVE_SIZE_TAG = "dxil-wave-size-tag" {
        section: "DXIL, Validation Rules",
        references: ["Sm.WaveSizeNeedsSM66or67", "Sm.WaveSizeRangeNeedsSM68Plus", "Sm.WaveSizeTagDuplicate"],
        example: "
            ; profile: cs_6_5
            ; properties: i32 4, !{i32 1, i32 1, i32 1}, i32 11, !{i32 32}, i32 23, !{i32 16, i32 64, i32 0}
        ",
    }

    /// A wave size is a list of one integer, and a range a list of three.
    ///
    /// The three are the minimum, the maximum and the preferred size.
    WAVE_SIZE_FORM = "dxil-wave-size-form" {
        section: "DXIL, Validation Rules",
        references: [
            "Sm.WaveSizeExpectsOneParam", "Sm.WaveSizeRangeExpectsThreeParams", "Sm.WaveSizeNeedsConstantOperands",
        ],
        example: r#"
            ; profile: cs_6_8
            ; properties: i32 4, !{i32 1, i32 1, i32 1}, i32 11, !{i32 32, i32 64}, i32 23, !{!"wide"}
        "#,
    }

    /// A wave size is a power of two from 4 to 128.
    ///
    /// That holds for the minimum, and for the maximum and the preferred size unless they are 0.
    WAVE_SIZE_VALUE = "dxil-wave-size-value" {
        section: "DXIL, Validation Rules",
        references: ["Sm.WaveSizeValue"],
        example: "
            ; profile: cs_6_6
            ; properties: i32 4, !{i32 1, i32 1, i32 1}, i32 11, !{i32 24}
        ",
    }

    /// A range of wave sizes runs upward, and the preferred size lies in it.
    ///
    /// The order of the three numbers is minimum, maximum, preferred.
    WAVE_SIZE_RANGE = "dxil-wave-size-range" {
        section: "DXIL, Validation Rules",
        references: ["Sm.WaveSizeMaxGreaterThanMin", "Sm.WaveSizePreferredInRange"],
        example: "
            ; profile: cs_6_8
            ; properties: i32 4, !{i32 1, i32 1, i32 1}, i32 23, !{i32 32, i32 16, i32 64}
        ",
    }

    /// A maximum wave size needs a minimum, and a preferred size needs both.
    ///
    /// A number that is not given is 0.
    WAVE_SIZE_INCOMPLETE = "dxil-wave-size-incomplete" {
        section: "DXIL, Validation Rules",
        references: ["Sm.WaveSizeAllZeroWhenUndefined", "Sm.WaveSizeMaxAndPreferredZeroWhenNoRange"],
        example: "
            ; profile: cs_6_8
            ; properties: i32 4, !{i32 1, i32 1, i32 1}, i32 23, !{i32 0, i32 0, i32 32}
        ",
    }

    /// Only compute and node shaders choose their wave size.
    ///
    /// In other stages the driver chooses.
    WAVE_SIZE_STAGE = "dxil-wave-size-stage" {
        section: "DXIL, Validation Rules",
        references: ["Sm.WaveSizeOnComputeOrNode"],
        example: "
            ; profile: ps_6_6
            ; properties: i32 11, !{i32 32}
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, check };

fn check(cx: &Context<'_>) {
    // A library's first record is no entry point, but it has properties.
    let library = cx.program.is_library().then_some(cx.program.root_node);
    for record in cx.program.entry_points.iter().map(|entry| entry.node).chain(library) {
        check_tags(cx, Metadata(cx.module.inst(record)).element(EntryPoint::PROPERTIES_FIELD));
    }
    cx.entry_points().for_each(|entry| check_sizes(cx, entry));
}

fn check_tags(cx: &Context<'_>, properties: Metadata<'_>) {
    let (tags, values) = (properties.elements().step_by(2), properties.elements().skip(1).step_by(2));
    let tagged = tags.map(|tag| tag.int().unwrap_or(0) as u32).zip(values);
    let sizes = tagged.filter(|(tag, _)| matches!(*tag, entry_tag::WAVE_SIZE | entry_tag::WAVE_SIZE_RANGE));
    for (earlier, (tag, list)) in sizes.enumerate() {
        ensure!(cx, earlier == 0, WAVE_SIZE_TAG["Sm.WaveSizeTagDuplicate"], properties, "the wave size is given twice");
        let (models, too_new, length, wrong_length) = match tag {
            entry_tag::WAVE_SIZE => (6..=7, "Sm.WaveSizeNeedsSM66or67", 1, "Sm.WaveSizeExpectsOneParam"),
            _ => (8..=u32::MAX, "Sm.WaveSizeRangeNeedsSM68Plus", 3, "Sm.WaveSizeRangeExpectsThreeParams"),
        };
        let (has_tag, found) = (models.contains(&cx.program.shader_model.minor), list.elements().len());
        ensure!(cx, has_tag, WAVE_SIZE_TAG[too_new], properties, "{} has no wave size tag {tag}", cx.program.profile());
        ensure!(
            cx,
            found == length,
            WAVE_SIZE_FORM[wrong_length],
            properties,
            "tag {tag} takes a list of {length}, not of {found}"
        );
        let are_integers = list.elements().all(|size| size.int().is_some());
        ensure!(
            cx,
            are_integers,
            WAVE_SIZE_FORM["Sm.WaveSizeNeedsConstantOperands"],
            list,
            "a wave size must be an integer"
        );
    }
}

fn check_sizes(cx: &Context<'_>, entry: &EntryPoint) {
    let (WaveSize { min, max, preferred }, place) = (entry.wave_size, entry.properties_node);
    for (what, size) in [("minimum", min), ("maximum", max), ("preferred", preferred)] {
        // A range of one size has no use for its preference.
        let is_read = size != 0 && (size == min || min != max);
        let is_possible = size.is_power_of_two() && (4..=128).contains(&size);
        ensure!(
            cx,
            !is_read || is_possible,
            WAVE_SIZE_VALUE,
            place,
            "the {what} wave size must be 4, 8, 16, 32, 64 or 128, not {size}"
        );
    }
    ensure!(
        cx,
        min != 0 || (max, preferred) == (0, 0),
        WAVE_SIZE_INCOMPLETE["Sm.WaveSizeAllZeroWhenUndefined"],
        place,
        "there is a maximum or a preferred wave size, but no minimum"
    );
    ensure!(
        cx,
        max != 0 || preferred == 0,
        WAVE_SIZE_INCOMPLETE["Sm.WaveSizeMaxAndPreferredZeroWhenNoRange"],
        place,
        "there is a preferred wave size, but no maximum"
    );
    if max != 0 && max != min {
        ensure!(
            cx,
            max > min,
            WAVE_SIZE_RANGE["Sm.WaveSizeMaxGreaterThanMin"],
            place,
            "the maximum wave size, {max}, is below the minimum, {min}"
        );
        ensure!(
            cx,
            preferred == 0 || (min..=max).contains(&preferred),
            WAVE_SIZE_RANGE["Sm.WaveSizePreferredInRange"],
            place,
            "the preferred wave size, {preferred}, is not between {min} and {max}"
        );
    }
    let may_choose = entry.kind == ShaderKind::Compute || entry.is_node();
    ensure!(
        cx,
        min == 0 || may_choose,
        WAVE_SIZE_STAGE,
        place,
        "a {} shader cannot have a wave size",
        entry.kind.describe()
    );
}
