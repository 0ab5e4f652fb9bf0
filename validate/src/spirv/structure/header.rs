//! The header, and the settings that a module states exactly once.

use spvdx_model::diagnostic::{Place, Rule};

use crate::spirv::prelude::*;

rules! {
    /// The module's version must be one that the environment loads.
    ///
    /// Vulkan 1.0 loads SPIR-V 1.0, Vulkan 1.1 up to 1.3, Vulkan 1.2 up to 1.5, and later ones up to 1.6. Compile for
    /// an older version, or validate for a newer `--target-env`. The first and last bytes of the version are zero.
    MODULE_VERSION = "module-version" {
        section: "SPIR-V 2.3",
        example: "
            ; --target-env vulkan1.1
            ; Version: 1.5
        ",
    }

    /// A module has exactly one `OpMemoryModel`.
    ///
    /// It comes after the capabilities, extensions and imports, and before everything else.
    MEMORY_MODEL_COUNT = "memory-model-count" {
        section: "SPIR-V 2.4",
        example: "
            OpCapability Shader
            OpCapability Linkage
            OpMemoryModel Logical GLSL450
            OpMemoryModel Logical GLSL450
        ",
    }

    /// A module with bindless textures states the width of their handles once, as 32 or 64.
    ///
    /// The capability `BindlessTextureNV` calls for an `OpSamplerImageAddressingModeNV` after the `OpMemoryModel`.
    BINDLESS_HANDLE_WIDTH = "bindless-handle-width" {
        section: "SPV_NV_bindless_texture",
        example: "
            OpCapability BindlessTextureNV
            OpExtension \"SPV_NV_bindless_texture\"
            OpSamplerImageAddressingModeNV 16
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[check] };

/// The place of what concerns the module as a whole.
pub const START: Place = Place::Offset(0);
pub const BOUND: Place = Place::Offset(12);
const VERSION: Place = Place::Offset(4);

fn check(cx: &Context<'_>) {
    cx.check(check_version(cx));
    cx.check(check_memory_model(cx));
    cx.check(check_handle_width(cx));
}

fn check_version(cx: &Context<'_>) -> Check {
    let (version, env) = (cx.version, cx.env);
    require!(
        version == Version::new(1, version.minor()) && version <= Version::LATEST,
        MODULE_VERSION,
        VERSION,
        "the word {:#010x} is not a SPIR-V version from 1.0 to {}",
        version.0,
        Version::LATEST
    );
    require!(
        version <= env.spirv,
        MODULE_VERSION,
        VERSION,
        "the module is SPIR-V {version}, but {env} loads nothing newer than {}",
        env.spirv
    );
    Ok(())
}

/// The setting with this opcode, of which there may be only one.
fn only<'m>(cx: &Context<'m>, op: Op, rule: &'static Rule) -> Check<Option<InstRef<'m>>> {
    if !cx.has_op(op) {
        return Ok(None);
    }
    let mut all = cx.settings().filter(|inst| inst.op() == op);
    match (all.next(), all.next()) {
        (Some(first), Some(second)) => {
            Err(error(rule, second, format!("the module has a second {op}")).related(first, "the first is here"))
        }
        (first, _) => Ok(first),
    }
}

fn check_memory_model(cx: &Context<'_>) -> Check {
    let model = only(cx, op::MemoryModel, &MEMORY_MODEL_COUNT)?;
    require!(model.is_some(), MEMORY_MODEL_COUNT, START, "the module has no OpMemoryModel");
    Ok(())
}

fn check_handle_width(cx: &Context<'_>) -> Check {
    let Some(mode) = only(cx, op::SamplerImageAddressingModeNV, &BINDLESS_HANDLE_WIDTH)? else {
        require!(
            !cx.has(Capability::BindlessTextureNV),
            BINDLESS_HANDLE_WIDTH,
            START,
            "the module has the capability BindlessTextureNV but no OpSamplerImageAddressingModeNV"
        );
        return Ok(());
    };
    let width = mode.word(0);
    require!(matches!(width, 32 | 64), BINDLESS_HANDLE_WIDTH, mode, "handles are 32 or 64 bits wide, not {width}");
    Ok(())
}
