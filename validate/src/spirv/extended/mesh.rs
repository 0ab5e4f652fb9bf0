//! Task and mesh shaders.

use rustc_hash::FxHashSet;

use crate::spirv::expect::*;
use crate::spirv::prelude::*;

rules! {
    /// Group, vertex and primitive counts are 32-bit unsigned integers.
    ///
    /// The payload of `OpEmitMeshTasksEXT` is a `TaskPayloadWorkgroupEXT` variable.
    MESH_OPERAND = "mesh-operand" {
        section: "SPV_EXT_mesh_shader",
        example: "
            ; stage: MeshEXT
            OpSetMeshOutputsEXT %int_3 %uint_1
        ",
    }

    /// Only a task shader launches mesh shaders, and only a mesh shader sets its output counts.
    ///
    /// The instructions belong to `TaskEXT` and `MeshEXT`, not to their NV forerunners.
    MESH_STAGE = "mesh-stage" {
        section: "SPV_EXT_mesh_shader",
        example: "
            ; stage: TaskEXT
            OpSetMeshOutputsEXT %uint_0 %uint_0
        ",
    }

    /// A mesh shader must not output more than its execution modes declare.
    ///
    /// `OutputVertices` and `OutputPrimitivesEXT` are the most that `OpSetMeshOutputsEXT` may ask for.
    MESH_OUTPUT_LIMIT = "mesh-output-limit" {
        section: "SPV_EXT_mesh_shader",
        example: "
            ; stage: MeshEXT
            OpSetMeshOutputsEXT %uint_64 %uint_1
        ",
    }

    /// A mesh shader's outputs are arrays, with an element for each vertex or primitive.
    ///
    /// Built-ins have their own rules.
    MESH_OUTPUT_ARRAY = "mesh-output-array" {
        section: "SPV_EXT_mesh_shader",
        example: "
            ; stage: MeshEXT
            %color = OpVariable %_ptr_Output_v4float Output
        ",
    }

    /// `PerPrimitiveEXT` is for a mesh shader's outputs and a fragment shader's inputs.
    ///
    /// It says how a value passes between those two stages, and means nothing on other variables.
    PER_PRIMITIVE_CLASS = "per-primitive-class" {
        section: "SPV_EXT_mesh_shader",
        references: ["VUID-PrimitiveId-PrimitiveId-04336"],
        example: "
            ; stage: MeshEXT
            OpDecorate %color PerPrimitiveEXT
            %color = OpVariable %_ptr_Input_v4float Input
        ",
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[(On::Ops(&[op::EmitMeshTasksEXT]), check_emit), (On::Ops(&[op::SetMeshOutputsEXT]), check_outputs)],
    whole_module: &[check_variables],
};

fn check_emit<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    const PAYLOAD: Want = want("a TaskPayloadWorkgroupEXT variable", |value| {
        is_variable_in(value, &[StorageClass::TaskPayloadWorkgroupEXT])
    });
    cx.expect(&MESH_OPERAND, inst).operands(0, &[UINT32, UINT32, UINT32, PAYLOAD]);
    cx.expect(&MESH_STAGE, inst).stage(inst.op(), &[ExecutionModel::TaskEXT])
}

fn check_outputs<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    cx.expect(&MESH_OPERAND, inst).operands(0, &[UINT32, UINT32]);
    cx.expect(&MESH_STAGE, inst).stage(inst.op(), &[ExecutionModel::MeshEXT])?;
    cx.for_entry_points(inst, |entry| {
        for (index, kind) in [ExecutionMode::OutputVertices, ExecutionMode::OutputPrimitivesEXT].into_iter().enumerate()
        {
            if let Some((count, mode)) = inst.arg(index).constant_bits().zip(entry.mode(kind))
                && count > u64::from(mode.word(2))
            {
                let message = format!("the count {count} is above {kind}, which is {}", mode.word(2));
                return Err(error(&MESH_OUTPUT_LIMIT, inst, message).related(mode, "the limit"));
            }
        }
        Ok(())
    })
}

/// Like `spirv-val`, judges only modules whose entry points are all of one stage.
fn check_variables(cx: &Context<'_>) {
    let Some(model) = cx.entry_points.first().map(|entry| entry.model) else { return };
    if !cx.has(Capability::MeshShadingEXT) || cx.entry_points.iter().any(|entry| entry.model != model) {
        return;
    }
    let mut seen = FxHashSet::default();
    for variable in
        cx.entry_points.iter().flat_map(EntryPoint::interface).filter(|&id| seen.insert(id)).map(|id| cx.def(id))
    {
        if variable.op() == op::Variable && cx.is_sound(variable) {
            cx.check(check_variable(cx, variable, model));
        }
    }
}

fn check_variable<'m>(cx: &Context<'m>, variable: InstRef<'m>, model: ExecutionModel) -> Check {
    let (expected, vuid) = match model {
        ExecutionModel::MeshEXT => (StorageClass::Output, 4336),
        ExecutionModel::Fragment => (StorageClass::Input, 0),
        _ => return Ok(()),
    };
    let (class, held) = (StorageClass(variable.word(0)), variable.ty().pointee());
    let has = |kind| cx.decorations.has(variable.result(), kind);
    require!(
        class == expected || !has(Decoration::PerPrimitiveEXT),
        PER_PRIMITIVE_CLASS[vuid],
        variable,
        "in a {model} shader, a PerPrimitiveEXT variable is in {expected}, not {class}"
    );
    let is_per_element = model == ExecutionModel::MeshEXT && class == StorageClass::Output && !has(Decoration::BuiltIn);
    require!(
        !is_per_element || held.op() == op::TypeArray,
        MESH_OUTPUT_ARRAY,
        variable,
        "this output is a {}, not an array",
        cx.name(held)
    );
    Ok(())
}
