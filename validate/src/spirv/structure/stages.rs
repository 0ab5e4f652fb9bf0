//! Instructions that only some stages have.

use ExecutionMode as Mode;
use ExecutionModel as Model;

use crate::spirv::expect::one_of;
use crate::spirv::prelude::*;

rules! {
    /// Some instructions belong to one stage.
    ///
    /// Discarding and interlocks are for fragment shaders, emitting vertices for geometry shaders, ignoring a hit or
    /// ending a ray for any-hit shaders, and split barriers for compute shaders and kernels. The rule holds for every
    /// function that an entry point reaches.
    INSTRUCTION_STAGE = "instruction-stage" {
        section: "SPIR-V 3.3.17, 3.3.19, 3.3.20",
        references: ["VUID-StandaloneSpirv-SplitBarrierEXT-13552"],
        example: "
            ; stage: Vertex
            OpKill
        ",
    }

    /// An interlock needs an execution mode that says what it locks.
    ///
    /// That is one of the ordered or unordered pixel, sample or shading-rate interlock modes.
    INTERLOCK_MODE = "interlock-mode" {
        section: "SPV_EXT_fragment_shader_interlock",
        example: "
            ; stage: Fragment
            OpCapability FragmentShaderPixelInterlockEXT
            OpExtension \"SPV_EXT_fragment_shader_interlock\"
            OpBeginInvocationInterlockEXT
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Where(|info| stages_of_opcode(info.op).is_some()), check_instruction),
        (On::Ops(&[op::BeginInvocationInterlockEXT, op::EndInvocationInterlockEXT]), check_interlock),
    ],
    whole_module: &[],
};

const INTERLOCK_MODES: &[Mode] = &[
    Mode::PixelInterlockOrderedEXT,
    Mode::PixelInterlockUnorderedEXT,
    Mode::SampleInterlockOrderedEXT,
    Mode::SampleInterlockUnorderedEXT,
    Mode::ShadingRateInterlockOrderedEXT,
    Mode::ShadingRateInterlockUnorderedEXT,
];

/// The stages that have an opcode, and the number of the VUID that says so, or 0.
type Stages = (&'static [Model], u32);

#[rustfmt::skip]
fn stages_of_opcode(op: Op) -> Option<Stages> {
    Some(match op {
        op::Kill | op::TerminateInvocation | op::DemoteToHelperInvocation | op::IsHelperInvocationEXT
        | op::BeginInvocationInterlockEXT | op::EndInvocationInterlockEXT => (&[Model::Fragment], 0),
        op::EmitVertex | op::EndPrimitive | op::EmitStreamVertex | op::EndStreamPrimitive => (&[Model::Geometry], 0),
        op::IgnoreIntersectionKHR | op::TerminateRayKHR => (&[Model::AnyHitKHR], 0),
        op::ControlBarrierArriveEXT | op::ControlBarrierWaitEXT => (&[Model::GLCompute, Model::Kernel], 13552),
        // Before SPIR-V 1.3.
        op::ControlBarrier =>
            (&[Model::GLCompute, Model::Kernel, Model::TessellationControl, Model::MeshNV, Model::TaskNV], 0),
        _ => return None,
    })
}

fn check_instruction<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    let is_lifted = inst.op() == op::ControlBarrier && cx.version >= Version::V1_3;
    let stages = stages_of_opcode(inst.op()).filter(|_| !is_lifted);
    let Some((models, vuid)) = stages else { return Ok(()) };
    cx.expect(&INSTRUCTION_STAGE, inst).stage(inst.op(), models).map_err(|finding| finding.vuid(vuid))
}

fn check_interlock<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    cx.for_entry_points(inst, |entry| {
        if entry.model != Model::Fragment || INTERLOCK_MODES.iter().any(|&mode| entry.has_mode(mode)) {
            return Ok(());
        }
        Err(error(&INTERLOCK_MODE, inst, format!("{} needs an interlock execution mode", inst.op()))
            .help(format!("add {}", one_of(INTERLOCK_MODES))))
    })
}
