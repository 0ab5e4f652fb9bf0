//! Execution modes: their operands, the stages that have them, and which go together.

use rustc_hash::FxHashSet;
use spvdx_model::spirv::{ExecutionMode as M, ExecutionModel as S};

use super::{describe_entry, sound_entry_points};
use crate::spirv::prelude::*;

rules! {
    /// An execution mode must be for the function of an entry point.
    ///
    /// No `OpEntryPoint` names this id. A pass may have removed the entry point and left its modes behind.
    MODE_TARGET = "mode-target" {
        section: "SPIR-V 3.3.5",
        example: "OpExecutionMode %uint_1 LocalSize 1 1 1",
    }

    /// A mode whose operands are ids is declared by `OpExecutionModeId`, and any other by `OpExecutionMode`.
    ///
    /// Those ids are constants. That of `OpacityMicromapIdKHR` is a Boolean one.
    MODE_OPERANDS = "mode-operands" {
        section: "SPIR-V 3.3.5",
        example: "
            OpEntryPoint GLCompute %main \"main\"
            OpExecutionModeId %main LocalSize 1 1 1
        ",
    }

    /// An execution mode must be one that the entry point's stage has.
    ///
    /// Modes belong to a function, so where entry points share one, each of their stages must have the mode.
    MODE_STAGE = "mode-stage" {
        section: "SPIR-V 3.2.5",
        example: "OpExecutionMode %main EarlyFragmentTests",
    }

    /// The modes of `SPV_INTEL_kernel_attributes` are for kernels only.
    ///
    /// They are `MaxWorkgroupSizeINTEL`, `MaxWorkDimINTEL`, `NoGlobalOffsetINTEL`, `NumSIMDWorkitemsINTEL` and
    /// `SchedulerTargetFmaxMhzINTEL`.
    KERNEL_ATTRIBUTE_STAGE = "kernel-attribute-stage" {
        level: Strict,
        section: "SPV_INTEL_kernel_attributes",
        example: "
            OpCapability KernelAttributesINTEL
            OpExtension \"SPV_INTEL_kernel_attributes\"
            OpExecutionMode %main MaxWorkgroupSizeINTEL 8 8 1
        ",
    }

    /// An entry point must have the modes that its stage needs.
    ///
    /// A fragment shader states its origin, and a geometry shader its input and output primitives. A `MeshEXT` shader
    /// states its output primitive, and how many vertices and primitives it writes at most.
    MODE_MISSING = "mode-missing" {
        section: "SPIR-V 2.16.2",
        example: "OpEntryPoint Fragment %main \"main\"",
    }

    /// An entry point has at most one of the modes that are alternatives.
    ///
    /// Those are the origins, the depth and stencil promises, the interlocks, the tessellator's spacings, primitives
    /// and vertex orders, and the input and output primitives.
    MODE_CONFLICT = "mode-conflict" {
        section: "SPIR-V 2.16.2",
        example: "
            ; stage: Fragment
            OpExecutionMode %main DepthGreater
            OpExecutionMode %main DepthLess
        ",
    }

    /// An entry point has each execution mode once.
    ///
    /// The floating-point modes may be given once for each width or type.
    MODE_DUPLICATE = "mode-duplicate" {
        section: "SPIR-V 2.16.1",
        example: "OpExecutionMode %main LocalSize 8 8 1",
    }

    /// Vulkan has neither `OriginLowerLeft` nor `PixelCenterInteger`.
    ///
    /// Its fragment coordinates start at the upper left, with the centres of pixels at halves. Adjust `FragCoord` in
    /// the shader instead.
    MODE_ENVIRONMENT = "mode-environment" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-OriginLowerLeft-04653", "VUID-StandaloneSpirv-PixelCenterInteger-04654"],
        example: "
            ; --target-env vulkan1.3
            ; stage: Fragment
            OpExecutionMode %main PixelCenterInteger
        ",
    }

    /// In Vulkan, a mesh shader has room for at least one vertex and one primitive.
    ///
    /// `OutputVertices` and `OutputPrimitivesEXT` are upper limits. `OpSetMeshOutputsEXT` can still ask for none.
    MESH_OUTPUT_COUNT = "mesh-output-count" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-MeshEXT-07330", "VUID-StandaloneSpirv-MeshEXT-07331"],
        example: "
            ; --target-env vulkan1.3
            ; stage: MeshEXT
            OpEntryPoint MeshEXT %main \"main\"
            OpExecutionMode %main LocalSize 1 1 1
            OpExecutionMode %main OutputPoints
            OpExecutionMode %main OutputVertices 0
            OpExecutionMode %main OutputPrimitivesEXT 1
        ",
    }

    /// Tile shading is for compute and fragment shaders, each with its own mode.
    ///
    /// `TileShadingRateQCOM` is for compute shaders, takes the place of `LocalSize`, and has powers of two for x and
    /// y. `NonCoherentTileAttachmentReadQCOM` is for fragment shaders. Both need the `TileShadingQCOM` capability.
    TILE_SHADING_MODE = "tile-shading-mode" {
        section: "SPV_QCOM_tile_shading",
        references: [
            "VUID-StandaloneSpirv-TileShadingQCOM-10686",
            "VUID-StandaloneSpirv-Execution-10687",
            "VUID-StandaloneSpirv-Execution-10688",
            "VUID-StandaloneSpirv-NonCoherentTileAttachmentReadQCOM-10690",
            "VUID-StandaloneSpirv-TileShadingRateQCOM-10691",
            "VUID-StandaloneSpirv-TileShadingRateQCOM-10692",
        ],
        example: "
            ; --target-env vulkan1.4
            OpCapability TileShadingQCOM
            OpExtension \"SPV_QCOM_tile_shading\"
            OpExecutionMode %main TileShadingRateQCOM 2 2 1
        ",
    }
}

pub const MODE_OPS: &[Op] = &[op::ExecutionMode, op::ExecutionModeId];

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[(On::Ops(MODE_OPS), check_operands), (On::Ops(MODE_OPS), check_for_vulkan)],
    whole_module: &[check_targets, check_entry_points],
};

const TESSELLATION: &[S] = &[S::TessellationControl, S::TessellationEvaluation];
const INTERLOCKS: &[M] = &[
    M::PixelInterlockOrderedEXT,
    M::PixelInterlockUnorderedEXT,
    M::SampleInterlockOrderedEXT,
    M::SampleInterlockUnorderedEXT,
    M::ShadingRateInterlockOrderedEXT,
    M::ShadingRateInterlockUnorderedEXT,
];
const ORIGINS: &[M] = &[M::OriginUpperLeft, M::OriginLowerLeft];
const DEPTH_PROMISES: &[M] = &[M::DepthGreater, M::DepthLess, M::DepthUnchanged];
const FRONT_STENCIL: &[M] = &[M::StencilRefUnchangedFrontAMD, M::StencilRefGreaterFrontAMD, M::StencilRefLessFrontAMD];
const BACK_STENCIL: &[M] = &[M::StencilRefUnchangedBackAMD, M::StencilRefGreaterBackAMD, M::StencilRefLessBackAMD];
const SPACINGS: &[M] = &[M::SpacingEqual, M::SpacingFractionalEven, M::SpacingFractionalOdd];
const VERTEX_ORDERS: &[M] = &[M::VertexOrderCw, M::VertexOrderCcw];

/// The stages that have each mode. Any stage has a mode that is not here.
#[rustfmt::skip]
const STAGES: &[(&[M], &[S])] = &[
    (&[M::LocalSize, M::LocalSizeId], &[S::GLCompute, S::Kernel, S::TaskEXT, S::MeshEXT, S::TaskNV, S::MeshNV]),
    (ORIGINS, &[S::Fragment]),
    (DEPTH_PROMISES, &[S::Fragment]),
    (INTERLOCKS, &[S::Fragment]),
    (FRONT_STENCIL, &[S::Fragment]),
    (BACK_STENCIL, &[S::Fragment]),
    (&[M::EarlyFragmentTests, M::EarlyAndLateFragmentTestsAMD, M::PostDepthCoverage], &[S::Fragment]),
    (&[M::DepthReplacing, M::StencilRefReplacingEXT, M::PixelCenterInteger, M::RequireFullQuadsKHR], &[S::Fragment]),
    (&[M::NonCoherentColorAttachmentReadEXT, M::NonCoherentDepthAttachmentReadEXT], &[S::Fragment]),
    (&[M::NonCoherentStencilAttachmentReadEXT], &[S::Fragment]),
    (&[M::QuadDerivativesKHR], &[S::Fragment, S::GLCompute]),
    (SPACINGS, TESSELLATION),
    (VERTEX_ORDERS, TESSELLATION),
    (&[M::PointMode, M::Quads, M::Isolines], TESSELLATION),
    (&[M::Triangles], &[S::Geometry, S::TessellationControl, S::TessellationEvaluation]),
    (&[M::InputPoints, M::InputLines, M::InputLinesAdjacency, M::InputTrianglesAdjacency], &[S::Geometry]),
    (&[M::Invocations, M::OutputLineStrip, M::OutputTriangleStrip], &[S::Geometry]),
    (&[M::OutputPoints], &[S::Geometry, S::MeshEXT, S::MeshNV]),
    (&[M::OutputVertices], &[S::Geometry, S::TessellationControl, S::TessellationEvaluation, S::MeshEXT, S::MeshNV]),
    (&[M::OutputLinesEXT, M::OutputTrianglesEXT, M::OutputPrimitivesEXT], &[S::MeshEXT, S::MeshNV]),
    (&[M::LocalSizeHint, M::LocalSizeHintId, M::VecTypeHint, M::ContractionOff], &[S::Kernel]),
];

const KERNEL_ATTRIBUTES: &[M] = &[
    M::MaxWorkgroupSizeINTEL,
    M::MaxWorkDimINTEL,
    M::NoGlobalOffsetINTEL,
    M::NumSIMDWorkitemsINTEL,
    M::SchedulerTargetFmaxMhzINTEL,
];

#[derive(Clone, Copy, PartialEq)]
enum Choose {
    One,
    AtMostOne,
}

fn alternatives(model: S) -> &'static [(Choose, &'static [M])] {
    match model {
        S::Fragment => &[
            (Choose::One, ORIGINS),
            (Choose::AtMostOne, DEPTH_PROMISES),
            (Choose::AtMostOne, INTERLOCKS),
            (Choose::AtMostOne, FRONT_STENCIL),
            (Choose::AtMostOne, BACK_STENCIL),
        ],
        S::TessellationControl | S::TessellationEvaluation => &[
            (Choose::AtMostOne, SPACINGS),
            (Choose::AtMostOne, VERTEX_ORDERS),
            (Choose::AtMostOne, &[M::Triangles, M::Quads, M::Isolines]),
        ],
        S::Geometry => &[
            (
                Choose::One,
                &[M::InputPoints, M::InputLines, M::InputLinesAdjacency, M::Triangles, M::InputTrianglesAdjacency],
            ),
            (Choose::One, &[M::OutputPoints, M::OutputLineStrip, M::OutputTriangleStrip]),
        ],
        S::MeshEXT => &[
            (Choose::One, &[M::OutputPoints, M::OutputLinesEXT, M::OutputTrianglesEXT]),
            (Choose::One, &[M::OutputVertices]),
            (Choose::One, &[M::OutputPrimitivesEXT]),
        ],
        _ => &[],
    }
}

/// The modes whose first operand is a floating-point width or type.
const PER_FLOAT_TYPE: &[M] = &[
    M::DenormPreserve,
    M::DenormFlushToZero,
    M::SignedZeroInfNanPreserve,
    M::RoundingModeRTE,
    M::RoundingModeRTZ,
    M::RoundingModeRTPINTEL,
    M::RoundingModeRTNINTEL,
    M::FloatingPointModeALTINTEL,
    M::FloatingPointModeIEEEINTEL,
    M::FPFastMathDefault,
];

pub fn mode_of(inst: InstRef<'_>) -> M {
    M(inst.word(1))
}

fn check_operands<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let mode = mode_of(inst);
    let takes_ids = M::KIND.enumerant(mode.0).is_some_and(|row| row.parameters.iter().any(|spec| spec.kind.is_id()));
    if inst.op() == op::ExecutionMode {
        // `spirv-val` accepts these two from either instruction.
        let is_exempt = matches!(mode, M::MaximumRegistersIdINTEL | M::OpacityMicromapIdKHR);
        require!(!takes_ids || is_exempt, MODE_OPERANDS, inst, "{mode} takes ids, so it needs OpExecutionModeId");
        return Ok(());
    }
    require!(takes_ids, MODE_OPERANDS, inst, "{mode} takes no ids, so it needs OpExecutionMode");
    if matches!(mode, M::FPFastMathDefault | M::MaximumRegistersIdINTEL) {
        return Ok(());
    }
    for operand in inst.ids_from(2).map(|id| cx.def(id)) {
        let name = || cx.name(operand);
        require!(
            operand.role() == Role::Constant,
            MODE_OPERANDS,
            inst,
            "{mode} takes constants, and {} is an {}",
            name(),
            operand.op()
        );
        require!(
            mode != M::OpacityMicromapIdKHR || operand.ty().is_bool(),
            MODE_OPERANDS,
            inst,
            "{mode} takes a Boolean, and {} is a {}",
            name(),
            cx.name(operand.ty())
        );
    }
    Ok(())
}

fn check_for_vulkan<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let mode = mode_of(inst);
    let is_empty_mesh = || inst.word(2) == 0 && cx.has(Capability::MeshShadingEXT);
    let is_bad_rate = |index| inst.word(index).count_ones() > 1;
    let (rule, vuid, fault) = match mode {
        _ if !cx.is_vulkan() => return Ok(()),
        M::OriginLowerLeft => (&MODE_ENVIRONMENT, 4653, "is not available in Vulkan"),
        M::PixelCenterInteger => (&MODE_ENVIRONMENT, 4654, "is not available in Vulkan"),
        M::OutputVertices if is_empty_mesh() => (&MESH_OUTPUT_COUNT, 7330, "must be at least 1"),
        M::OutputPrimitivesEXT if is_empty_mesh() => (&MESH_OUTPUT_COUNT, 7331, "must be at least 1"),
        M::TileShadingRateQCOM if is_bad_rate(2) || is_bad_rate(3) => {
            (&TILE_SHADING_MODE, 0, "needs powers of two for x and y")
        }
        _ => return Ok(()),
    };
    Err(error(rule, inst, format!("{mode} {fault}")).vuid(vuid))
}

/// Finds modes that are for no entry point, and those that are repeated.
fn check_targets(cx: &Context<'_>) {
    let key =
        |inst: &InstRef| (inst.id(0), mode_of(*inst), PER_FLOAT_TYPE.contains(&mode_of(*inst)).then(|| inst.word(2)));
    let modes = cx.settings().filter(|&inst| MODE_OPS.contains(&inst.op()) && cx.is_sound(inst));
    let is_for_first = |inst: InstRef| cx.entry_points.first().is_some_and(|entry| entry.function == inst.id(0));
    if modes.clone().all(is_for_first) && !may_repeat(modes.clone().map(mode_of)) {
        return;
    }
    let mut modes: Vec<_> = modes.collect();
    modes.sort_by_key(key);
    let mut functions: Vec<_> = cx.entry_points.iter().map(|entry| entry.function).collect();
    functions.sort_unstable();
    for same in modes.chunk_by(|left, right| key(left) == key(right)) {
        let (first, target, mode) = (same[0], same[0].id(0), mode_of(same[0]));
        if !cx.may_hide_something() && functions.binary_search(&target).is_err() {
            cx.report(error(
                &MODE_TARGET,
                first,
                format!("{mode} is for {}, which is no entry point", cx.name(target)),
            ));
        }
        for &again in &same[1..] {
            let message = format!("{} has {mode} twice", cx.name(target));
            cx.report(error(&MODE_DUPLICATE, again, message).related(first, "first given here"));
        }
    }
}

fn check_entry_points(cx: &Context<'_>) {
    // The entry points of one function share its modes.
    let mut seen = FxHashSet::default();
    for entry in sound_entry_points(cx) {
        if cx.entry_points.len() == 1 || seen.insert((entry.function, entry.model)) {
            entry.modes.iter().for_each(|&inst| _ = cx.check_once(check_stage(entry, inst)));
        }
        if entry.inst.op() != op::EntryPoint || cx.def(entry.function).op() != op::Function {
            continue;
        }
        let can_fail = |choose| choose == Choose::One || entry.modes.len() > 1;
        let own = alternatives(entry.model).iter().filter(|row| can_fail(row.0));
        for &(choose, modes) in own.filter(|_| cx.has(Capability::Shader)) {
            cx.check_once(check_alternatives(cx, entry, choose, modes));
        }
        if cx.is_vulkan() {
            cx.check(check_tile_shading(cx, entry));
        }
    }
}

fn check_stage(entry: &EntryPoint<'_>, inst: InstRef<'_>) -> Check {
    let mode = mode_of(inst);
    let (rule, stages) = match STAGES.iter().find(|row| row.0.contains(&mode)) {
        Some(&(_, stages)) => (&MODE_STAGE, stages),
        None if KERNEL_ATTRIBUTES.contains(&mode) => (&KERNEL_ATTRIBUTE_STAGE, &[S::Kernel][..]),
        None => return Ok(()),
    };
    if stages.contains(&entry.model) {
        return Ok(());
    }
    let message = format!("{mode} is for {} entry points, not {} ones", one_of(stages), entry.model);
    Err(error(rule, inst, message).related(entry.inst, "the entry point"))
}

fn check_alternatives(cx: &Context<'_>, entry: &EntryPoint<'_>, choose: Choose, modes: &[M]) -> Check {
    let present = modes.iter().filter_map(|&mode| entry.mode(mode));
    let Some(first) = present.clone().min_by_key(|inst| inst.handle()) else {
        let may_lack = choose == Choose::AtMostOne || cx.may_hide_something();
        require!(
            may_lack,
            MODE_MISSING,
            entry.inst,
            "{} needs the execution mode {}",
            describe_entry(entry),
            one_of(modes)
        );
        return Ok(());
    };
    let Some(second) = present.filter(|&inst| inst != first).min_by_key(|inst| inst.handle()) else { return Ok(()) };
    let message = format!("{} cannot have both {} and {}", cx.name(entry.function), mode_of(first), mode_of(second));
    Err(error(&MODE_CONFLICT, second, message).related(first, "the other mode"))
}

fn check_tile_shading(cx: &Context<'_>, entry: &EntryPoint<'_>) -> Check {
    let is_declared = cx.has(Capability::TileShadingQCOM);
    let own_modes = [
        (M::TileShadingRateQCOM, S::GLCompute, 10688, 10691),
        (M::NonCoherentTileAttachmentReadQCOM, S::Fragment, 10687, 10690),
    ];
    for (mode, stage, stage_vuid, capability_vuid) in own_modes {
        let Some(inst) = entry.mode(mode) else { continue };
        require!(
            entry.model == stage,
            TILE_SHADING_MODE[stage_vuid],
            inst,
            "{mode} is for {stage} entry points, not {} ones",
            entry.model
        );
        require!(is_declared, TILE_SHADING_MODE[capability_vuid], inst, "{mode} needs the TileShadingQCOM capability");
    }
    if let Some(size) = entry.mode(M::TileShadingRateQCOM).and(entry.mode(M::LocalSize).or(entry.mode(M::LocalSizeId)))
    {
        let message = format!("TileShadingRateQCOM sets the workgroup size, so there can be no {}", mode_of(size));
        return Err(error(&TILE_SHADING_MODE, size, message).vuid(10692));
    }
    require!(
        !is_declared || matches!(entry.model, S::GLCompute | S::Fragment),
        TILE_SHADING_MODE[10686],
        entry.inst,
        "a module with the TileShadingQCOM capability cannot have {}",
        describe_entry(entry)
    );
    Ok(())
}
