//! `OpDPdx` and its relatives.

use super::signature::*;
use super::types::*;
use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// A derivative takes and gives the same 32-bit floating-point scalar or vector type.
    ///
    /// Convert an operand of another width or of an integer type first. `SPV_AMD_gpu_shader_half_float` also allows
    /// halves.
    DERIVATIVE_TYPE = "derivative-type" {
        section: "SPIR-V 3.3.16",
        example: "
            ; stage: Fragment
            %slope = OpDPdx %uint %uint_1
        ",
    }

    /// Derivatives need a stage whose invocations form quads.
    ///
    /// That is a fragment shader, or a compute, mesh or task shader with the execution mode `DerivativeGroupQuadsKHR`
    /// or `DerivativeGroupLinearKHR`.
    DERIVATIVE_STAGE = "derivative-stage" {
        section: "SPIR-V 3.3.16; SPV_KHR_compute_shader_derivatives",
        example: "
            ; stage: Vertex
            %slope = OpDPdx %float %float_1
        ",
    }

    /// Derivatives outside a fragment shader need a derivative group.
    ///
    /// `spirv-val` asks for the execution mode only of a module that declares `SPV_KHR_compute_shader_derivatives`.
    /// Without that extension and its mode, the result is undefined.
    DERIVATIVE_GROUP_MISSING = "derivative-group-missing" {
        level: Strict,
        section: "SPV_KHR_compute_shader_derivatives",
        example: "
            ; --strict
            %slope = OpDPdx %float %float_1
        ",
    }
}

pub static TOPIC: Topic =
    Topic { rules: RULES, instructions: &[(On::Ops(DERIVATIVES), check_stage)], whole_module: &[] };

#[rustfmt::skip]
const DERIVATIVES: &[Op] = &[
    op::DPdx, op::DPdy, op::Fwidth, op::DPdxFine, op::DPdyFine, op::FwidthFine,
    op::DPdxCoarse, op::DPdyCoarse, op::FwidthCoarse,
];

pub static SIGNATURES: &[Signature] =
    &[signature(&DERIVATIVE_TYPE, DERIVATIVES, FLOATS, &[AS_RESULT]).then(check_width)];

fn check_width(it: Operation<'_, '_>) -> Check {
    let (component, has_halves) =
        (it.result.component(), it.cx.has_extension(Extension::SPV_AMD_gpu_shader_half_float));
    // The other encodings have a rule of their own.
    let is_allowed =
        component.width() == 32 || (has_halves && component.width() == 16) || component.encoding().is_some();
    it.require(is_allowed, || format!("{} works on 32-bit floats, not on {}", it.op, it.name(it.result)))
}

/// Also for the image instructions that take derivatives.
pub fn check_stage<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    const GROUPS: [ExecutionMode; 2] =
        [ExecutionMode::DerivativeGroupQuadsKHR, ExecutionMode::DerivativeGroupLinearKHR];
    cx.for_entry_points(inst, |entry| {
        let has_stage = matches!(
            entry.model,
            ExecutionModel::Fragment | ExecutionModel::GLCompute | ExecutionModel::MeshEXT | ExecutionModel::TaskEXT
        );
        require!(has_stage, DERIVATIVE_STAGE, inst, "{} is not available in a {} shader", inst.op(), entry.model);
        Ok(())
    })?;
    cx.for_entry_points(inst, |entry| {
        if entry.model == ExecutionModel::Fragment || GROUPS.iter().any(|&mode| entry.has_mode(mode)) {
            return Ok(());
        }
        let is_enforced =
            !DERIVATIVES.contains(&inst.op()) || cx.has_extension(Extension::SPV_KHR_compute_shader_derivatives);
        let rule = if is_enforced { &DERIVATIVE_STAGE } else { &DERIVATIVE_GROUP_MISSING };
        Err(error(rule, inst, format!("{} needs quads, which this {} shader lacks", inst.op(), entry.model))
            .help(format!("add the execution mode {}", one_of(&GROUPS))))
    })
}
