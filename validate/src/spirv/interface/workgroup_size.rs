//! The size of a workgroup, whether a mode or the `WorkgroupSize` built-in gives it.

use super::modes::{MODE_OPS, mode_of};
use super::{WORKGROUP_STAGES, describe_entry, sound_entry_points};
use crate::spirv::prelude::*;

rules! {
    /// In Vulkan, compute, task and mesh shaders state the size of their workgroups.
    ///
    /// They do so with the execution mode `LocalSize`, `LocalSizeId` or `TileShadingRateQCOM`, or with a constant that
    /// is the `WorkgroupSize` built-in. In HLSL that is `numthreads`.
    WORKGROUP_SIZE_MISSING = "workgroup-size-missing" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-None-10685"],
        example: "
            ; --target-env vulkan1.3
            OpEntryPoint GLCompute %main \"main\"
        ",
    }

    /// A workgroup has at least one invocation.
    ///
    /// A dimension that is not used has the size 1, not 0.
    WORKGROUP_SIZE_ZERO = "workgroup-size-zero" {
        section: "SPIR-V 2.16.1",
        example: "
            OpEntryPoint GLCompute %main \"main\"
            OpExecutionMode %main LocalSize 64 1 0
        ",
    }

    /// A workgroup that takes derivatives divides into groups of four.
    ///
    /// With `DerivativeGroupQuadsKHR` its width and height are even. With `DerivativeGroupLinearKHR` the number of its
    /// invocations is a multiple of four.
    WORKGROUP_SIZE_QUADS = "workgroup-size-quads" {
        section: "SPV_KHR_compute_shader_derivatives",
        references: [
            "VUID-StandaloneSpirv-DerivativeGroupQuadsKHR-10151",
            "VUID-StandaloneSpirv-DerivativeGroupLinearKHR-10152",
        ],
        example: "
            OpCapability ComputeDerivativeGroupQuadsKHR
            OpExtension \"SPV_KHR_compute_shader_derivatives\"
            OpExecutionMode %main DerivativeGroupQuadsKHR
        ",
    }

    /// `LocalSizeId` needs Vulkan 1.3, or the `maintenance4` feature.
    ///
    /// Pass `--allow-localsizeid` if the device has that feature.
    LOCAL_SIZE_ID_ENVIRONMENT = "local-size-id-environment" {
        section: "Vulkan, Runtime SPIR-V Validation",
        example: "
            ; --target-env vulkan1.2
            OpEntryPoint GLCompute %main \"main\"
            OpExecutionModeId %main LocalSizeId %uint_1 %uint_1 %uint_1
        ",
    }
}

pub static TOPIC: Topic =
    Topic { rules: RULES, instructions: &[(On::Ops(MODE_OPS), check_local_size_id)], whole_module: &[check_sizes] };

fn check_local_size_id<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let is_allowed = !cx.is_vulkan() || cx.env.api_version >= (1, 3) || cx.options.allow_local_size_id;
    if is_allowed || mode_of(inst) != ExecutionMode::LocalSizeId {
        return Ok(());
    }
    Err(error(&LOCAL_SIZE_ID_ENVIRONMENT, inst, format!("LocalSizeId is not available in {}", cx.env))
        .help("pass --allow-localsizeid if the device has the maintenance4 feature"))
}

fn check_sizes(cx: &Context<'_>) {
    let is_size = |found: &Decorated| BuiltIn(found.value()) == BuiltIn::WorkgroupSize;
    let mut has_built_in = false;
    for constant in
        cx.decorations.of_kind(Decoration::BuiltIn).filter(is_size).map(|decorated| cx.def(decorated.target))
    {
        has_built_in = true;
        let is_fixed = constant.op() == op::ConstantComposite && (0..3).all(|at| constant.arg(at).op() == op::Constant);
        if let Some(size) = constants_at(constant, 0).filter(|_| is_fixed) {
            cx.check(check_size(constant, size, cx.entry_points.iter()));
        }
    }
    // The built-in overrides the modes.
    if has_built_in {
        return;
    }
    let has_size_id = cx.entry_points.iter().any(|entry| entry.has_mode(ExecutionMode::LocalSizeId));
    for entry in sound_entry_points(cx) {
        let last = |mode| entry.modes.giving(mode).next_back();
        let sizes = last(ExecutionMode::LocalSize).into_iter().chain(last(ExecutionMode::LocalSizeId));
        if let Some(inst) = sizes.max_by_key(|inst| inst.handle()) {
            let literals = || Some([2, 3, 4].map(|at| inst.word(at).into()));
            let size = if mode_of(inst) == ExecutionMode::LocalSize { literals() } else { constants_at(inst, 2) };
            if let Some(size) = size.filter(|_| cx.is_sound(inst)) {
                cx.check_once(check_size(inst, size, std::iter::once(entry)));
            }
        } else if cx.is_vulkan() && !cx.may_hide_something() && !has_size_id {
            cx.check(check_needs_no_size(entry));
        }
    }
}

fn check_needs_no_size(entry: &EntryPoint<'_>) -> Check {
    if !WORKGROUP_STAGES.contains(&entry.model) || entry.has_mode(ExecutionMode::TileShadingRateQCOM) {
        return Ok(());
    }
    Err(error(&WORKGROUP_SIZE_MISSING, entry.inst, format!("{} has no workgroup size", describe_entry(entry)))
        .help("add the execution mode LocalSize or LocalSizeId"))
}

fn constants_at(inst: InstRef<'_>, first: usize) -> Option<[u64; 3]> {
    let value = |at| inst.arg(first + at).constant_bits();
    Some([value(0)?, value(1)?, value(2)?])
}

fn check_size<'a, 'm: 'a>(
    inst: InstRef<'m>,
    size: [u64; 3],
    entries: impl Iterator<Item = &'a EntryPoint<'m>>,
) -> Check {
    let [x, y, z] = size;
    require!(!size.contains(&0), WORKGROUP_SIZE_ZERO, inst, "a workgroup of {x} × {y} × {z} is empty");
    let demands = [
        (ExecutionMode::DerivativeGroupQuadsKHR, x % 2 == 0 && y % 2 == 0, 10151, "an even width and height"),
        (
            ExecutionMode::DerivativeGroupLinearKHR,
            x.wrapping_mul(y).wrapping_mul(z) % 4 == 0,
            10152,
            "a multiple of 4 invocations",
        ),
    ];
    for entry in entries {
        for (mode, is_met, vuid, demand) in demands {
            if !is_met && let Some(asker) = entry.mode(mode) {
                let message = format!("{mode} needs {demand}, and the workgroup is {x} × {y} × {z}");
                return Err(error(&WORKGROUP_SIZE_QUADS, inst, message).vuid(vuid).related(asker, "asked for here"));
            }
        }
    }
    Ok(())
}
