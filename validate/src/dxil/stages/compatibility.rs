//! Whether an entry point can run all that it reaches.

use spvdx_model::analysis::Function;
use spvdx_model::diagnostic::Rule;

use crate::dxil::prelude::*;

rules! {
    /// An entry point uses only what its stage, shader model and thread group allow.
    ///
    /// This names the entry point. A second error says what the conflict is, and where.
    INCOMPATIBLE_OPERATION = "dxil-incompatible-operation" {
        section: "DXIL, Shader Model (SM)",
        references: ["Sm.IncompatibleOperation"],
        example: "
            ; profile: vs_6_0
            %index = call i32 @dx.op.sampleIndex.i32(i32 90)
        ",
    }

    /// The functions that an entry point calls use only what its stage, shader model and thread group allow.
    ///
    /// This names the entry point. A second error says what the conflict is, and where.
    INCOMPATIBLE_CALL = "dxil-incompatible-call" {
        section: "DXIL, Shader Model (SM)",
        references: ["Sm.IncompatibleCallInEntry"],
        example: "
            ; profile: lib_6_8
            ; properties: i32 8, i32 1
            define void @sync() {
              call void @dx.op.barrier(i32 80, i32 9)
              ret void
            }
            call void @sync()
        ",
    }

    /// Everything that an entry point reaches is available in its stage.
    ///
    /// A library's other functions may use the operations of any stage, until an entry point calls them.
    INCOMPATIBLE_STAGE = "dxil-incompatible-stage" {
        section: "DXIL, Shader Model (SM)",
        references: ["Sm.IncompatibleStage"],
        example: "
            ; profile: vs_6_0
            %index = call i32 @dx.op.sampleIndex.i32(i32 90)
        ",
    }

    /// Everything that an entry point reaches is available in the module's shader model.
    ///
    /// Beside operations, that covers system values, 16-bit types, wave sizes and the stage itself.
    INCOMPATIBLE_SHADER_MODEL = "dxil-incompatible-shader-model" {
        section: "DXIL, Shader Model (SM)",
        references: ["Sm.IncompatibleShaderModel"],
        example: "
            ; profile: ps_6_3
            ; flags: 16777216
            ; input: SV_ShadingRate type=U32 columns=1 mode=Constant
        ",
    }

    /// Derivatives in a compute, mesh or amplification shader need Shader Model 6.6.
    ///
    /// `Sample`, `SampleBias`, `SampleCmp` and `CalculateLevelOfDetail` take derivatives too.
    DERIVATIVE_SHADER_MODEL = "dxil-derivative-shader-model" {
        section: "DXIL, Validation Rules",
        references: ["Sm.IncompatibleDerivInComputeShaderModel"],
        example: "
            ; profile: cs_6_5
            ; properties: i32 4, !{i32 4, i32 1, i32 1}
            %slope = call float @dx.op.unary.f32(i32 83, float 1.0)
        ",
    }

    /// Derivatives need a thread group that divides into quads.
    ///
    /// Either X is a multiple of 4 while Y and Z are 1, or X and Y are both even.
    DERIVATIVE_THREAD_GROUP = "dxil-derivative-thread-group" {
        section: "DXIL, Validation Rules",
        references: ["Sm.IncompatibleThreadGroupDim"],
        example: "
            ; profile: cs_6_6
            ; properties: i32 4, !{i32 3, i32 2, i32 1}
            %slope = call float @dx.op.unary.f32(i32 83, float 1.0)
        ",
    }

    /// A node with thread launch takes no derivatives.
    ///
    /// Its threads are unrelated, so they form no quads.
    DERIVATIVE_LAUNCH = "dxil-derivative-launch" {
        section: "DXIL, Validation Rules",
        references: ["Sm.IncompatibleDerivLaunch"],
        example: "
            ; profile: lib_6_8
            ; properties: i32 8, i32 15, i32 13, i32 3, i32 4, !{i32 4, i32 1, i32 1}
            %slope = call float @dx.op.unary.f32(i32 83, float 1.0)
        ",
    }

    /// Groupshared memory and barriers for a group need an entry point with a thread group.
    ///
    /// Compute, mesh and amplification shaders have one, and nodes unless their launch type is thread.
    THREAD_GROUP_NEEDED = "dxil-thread-group-needed" {
        section: "DXIL, Validation Rules",
        references: ["Sm.IncompatibleRequiresGroup"],
        example: "
            ; profile: lib_6_8
            ; properties: i32 8, i32 15, i32 13, i32 3, i32 4, !{i32 1, i32 1, i32 1}
            call void @dx.op.barrierByMemoryType(i32 244, i32 2, i32 3)
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, check };

#[derive(Clone, Copy, PartialEq, Eq)]
enum Conflict {
    Stage,
    ShaderModel,
    DerivativeShaderModel,
    DerivativeThreadGroup,
    DerivativeLaunch,
    ThreadGroup,
}

use Conflict::*;

impl Conflict {
    const ALL: [Self; 6] =
        [Stage, ShaderModel, DerivativeShaderModel, DerivativeThreadGroup, DerivativeLaunch, ThreadGroup];

    fn holds(self, cx: &Context<'_>, entry: &EntryPoint, function: &Function) -> bool {
        let needs = cx.requirements.functions[function.index as usize];
        let derives = needs.flags.has(ShaderFlags::USES_DERIVATIVES) && entry.kind.has_thread_group();
        let is_node = entry.kind == ShaderKind::Node;
        let is_single_thread = is_node && entry.work_graph.launch == NodeLaunchType::Thread;
        match (self, entry.num_threads) {
            _ if function.is_declaration() => false,
            (Stage, _) => !needs.stages.contains(entry.kind),
            (ShaderModel, _) => cx.program.shader_model < needs.shader_model,
            (DerivativeShaderModel, _) => derives && !is_node && !cx.shader_model_at_least(6),
            (DerivativeThreadGroup, [x, 1, 1]) => derives && x % 4 != 0,
            (DerivativeThreadGroup, [x, y, _]) => derives && (x % 2, y % 2) != (0, 0),
            (DerivativeLaunch, _) => derives && is_single_thread,
            (ThreadGroup, _) => {
                needs.flags.has(ShaderFlags::REQUIRES_GROUP) && (is_single_thread || !entry.kind.has_thread_group())
            }
        }
    }

    /// Whether a call is one that brings this conflict about.
    fn is_caused_by(self, cx: &Context<'_>, entry: &EntryPoint, operation: &Operation, call: Call<'_>) -> bool {
        let barrier = BarrierNeeds::of(operation.opcode, call);
        match self {
            Stage => !(operation.stages & barrier.stages()).contains(entry.kind),
            ShaderModel => cx.program.shader_model < operation.shader_model(),
            ThreadGroup => barrier.thread_group,
            _ => operation.is_gradient(),
        }
    }

    /// The rule, and what to say after the name of the cause.
    fn explain(self, cx: &Context<'_>, entry: &EntryPoint, function: &Function) -> (&'static Rule, String) {
        let (stage, [x, y, z]) = (entry.kind.describe(), entry.num_threads);
        let (profile, needed) = (cx.program.profile(), cx.requirements.functions[function.index as usize].shader_model);
        match self {
            Stage if !Stages::ALL.contains(entry.kind) => {
                (&INCOMPATIBLE_STAGE, format!("has no known stage: its shader kind is {}", entry.kind))
            }
            Stage => (&INCOMPATIBLE_STAGE, format!("is not available in a {stage} shader")),
            ShaderModel => (
                &INCOMPATIBLE_SHADER_MODEL,
                format!("needs more than {profile}: the function needs Shader Model {needed}"),
            ),
            DerivativeShaderModel => (
                &DERIVATIVE_SHADER_MODEL,
                format!("takes derivatives, which a {stage} shader has from Shader Model 6.6"),
            ),
            DerivativeThreadGroup => (
                &DERIVATIVE_THREAD_GROUP,
                format!("takes derivatives, but numthreads({x}, {y}, {z}) does not divide into quads"),
            ),
            DerivativeLaunch => (&DERIVATIVE_LAUNCH, "takes derivatives, which a node with thread launch lacks".into()),
            ThreadGroup => (&THREAD_GROUP_NEEDED, format!("needs a thread group, which this {stage} shader lacks")),
        }
    }
}

fn check(cx: &Context<'_>) {
    let mut seen = vec![false; cx.functions.all().len()];
    for entry in cx.entry_points() {
        let Some(root) = cx.function(entry.function) else { continue };
        let mut open: Vec<_> = Conflict::ALL.into_iter().filter(|conflict| conflict.holds(cx, entry, root)).collect();
        if open.is_empty() {
            continue;
        }
        // Callees come first, so each conflict is blamed on the function that brings it in.
        let mut reached = Vec::new();
        cx.calls.calls.depth_first(root.index, &mut seen, |_, _| {}, |function| reached.push(function as usize));
        for index in reached {
            seen[index] = false;
            let function = &cx.functions.all()[index];
            let own: Vec<_> = open.extract_if(.., |conflict| conflict.holds(cx, entry, function)).collect();
            if !own.is_empty() {
                report(cx, entry, function, &own);
            }
        }
    }
}

fn report(cx: &Context<'_>, entry: &EntryPoint, function: &Function, conflicts: &[Conflict]) {
    let (root, culprit) = (cx.symbol(entry.function), cx.symbol(function.id));
    cx.report(if root == culprit {
        error(&INCOMPATIBLE_OPERATION, root, format!("the entry point {} uses what it cannot have", name(root)))
    } else {
        let message = format!("the entry point {} calls {}, which uses what it cannot have", name(root), name(culprit));
        error(&INCOMPATIBLE_CALL, root, message).related(culprit, "the function")
    });
    for conflict in conflicts {
        let calls = cx.operations_in(function).iter();
        let mut known = calls.filter_map(|&(opcode, call)| Some((opcode.operation()?, call)));
        let cause = known.find(|&(operation, call)| conflict.is_caused_by(cx, entry, operation, call));
        let (subject, place) =
            cause.map_or_else(|| (name(culprit), culprit.0), |(operation, call)| (operation.name.into(), call.0));
        let (rule, predicate) = conflict.explain(cx, entry, function);
        cx.report(
            error(rule, place, format!("{subject} {predicate}")).related(entry.properties_node, "the entry point"),
        );
    }
}
