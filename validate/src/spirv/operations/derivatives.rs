//! `OpDPdx` and its relatives.

use crate::spirv::prelude::*;

rules! {
    /// A derivative takes and gives the same 32-bit floating-point scalar or vector type.
    ///
    /// Convert an operand of another width or of an integer type first.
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
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[(On::Where(is_derivative), check_types), (On::Where(is_derivative), check_stage)],
    whole_module: &[],
};

fn is_derivative(info: &OpcodeInfo) -> bool {
    info.class == Class::Derivative
}

fn check_types<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let (result, operand) = (inst.ty(), inst.arg_ty(0));
    require!(
        result.component().is_float_of(32),
        DERIVATIVE_TYPE,
        inst,
        "{} must give a 32-bit float scalar or vector, not {}",
        inst.op(),
        cx.name(result)
    );
    require!(
        operand == result,
        DERIVATIVE_TYPE,
        inst,
        "the operand must be a {}, not a {}",
        cx.name(result),
        cx.name(operand)
    );
    Ok(())
}

pub fn check_stage<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    cx.for_entry_points(inst, |entry| match entry.model {
        ExecutionModel::Fragment => Ok(()),
        ExecutionModel::GLCompute | ExecutionModel::MeshEXT | ExecutionModel::TaskEXT => {
            if entry.has_mode(ExecutionMode::DerivativeGroupQuadsKHR)
                || entry.has_mode(ExecutionMode::DerivativeGroupLinearKHR)
            {
                return Ok(());
            }
            Err(error(
                &DERIVATIVE_STAGE,
                inst,
                format!("{} needs quads, which this {} shader lacks", inst.op(), entry.model),
            )
            .help("add the execution mode DerivativeGroupQuadsKHR or DerivativeGroupLinearKHR"))
        }
        other => Err(error(&DERIVATIVE_STAGE, inst, format!("{} is not available in a {other} shader", inst.op()))),
    })
}
