//! Entry points as the roots of the call graph.

use ExecutionModel as Model;
use rustc_hash::FxHashMap;
use spvdx_model::analysis::Function;
use spvdx_model::printable;

use super::header;
use crate::spirv::prelude::*;

rules! {
    /// A module needs an entry point, unless it is a library.
    ///
    /// A library declares the capability `Linkage`. A module with the capability `GraphARM` needs an
    /// `OpGraphEntryPointARM` instead.
    ENTRY_POINT_MISSING = "entry-point-missing" {
        section: "SPIR-V 2.16.1; SPV_ARM_graph",
        example: "
            OpCapability Shader
            OpMemoryModel Logical GLSL450
        ",
    }

    /// Entry points of one execution model have different names.
    ///
    /// The API picks an entry point by its name and its stage. The same holds for the entry points of graphs.
    ENTRY_POINT_DUPLICATE = "entry-point-duplicate" {
        section: "SPIR-V 3.3.5; SPV_ARM_graph",
        example: "
            OpEntryPoint Vertex %main \"main\"
            OpEntryPoint Vertex %main \"main\"
        ",
    }

    /// An entry point's function must not be called.
    ///
    /// Move its body to another function, and call that from the entry point and from the other callers.
    ENTRY_POINT_CALLED = "entry-point-called" {
        section: "SPIR-V 2.16.1",
        example: "
            %caller = OpFunction %void None %fn_void
            %body = OpLabel
            %call = OpFunctionCall %void %main
            OpReturn
            OpFunctionEnd
        ",
    }

    /// In Vulkan, no function that an entry point reaches may call itself, directly or not.
    ///
    /// Shaders have no call stack. Turn the recursion into a loop.
    RECURSION = "recursion" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-None-04634"],
        example: "
            ; --target-env vulkan1.3
            %spin = OpFunction %void None %fn_void
            %body = OpLabel
            %again = OpFunctionCall %void %spin
            OpReturn
            OpFunctionEnd
            %call = OpFunctionCall %void %spin
        ",
    }

    /// A module's mesh and task shaders are all of the `EXT` kind or all of the `NV` kind.
    ///
    /// The two extensions give the same decorations and built-ins different meanings.
    MESH_MODELS_MIXED = "mesh-models-mixed" {
        section: "Vulkan, Standalone SPIR-V Validation",
        references: ["VUID-StandaloneSpirv-MeshEXT-07102"],
        example: "
            ; stage: TaskEXT
            OpCapability MeshShadingNV
            OpExtension \"SPV_NV_mesh_shader\"
            OpEntryPoint TaskEXT %main \"new\"
            OpEntryPoint TaskNV %main \"old\"
            OpExecutionMode %main LocalSize 1 1 1
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[check] };

fn check(cx: &Context<'_>) {
    cx.check(check_presence(cx));
    check_names(cx);
    cx.check(check_mesh_models(cx));
    if !cx.has_op(op::FunctionCall) {
        return;
    }
    check_calls(cx);
    if cx.is_vulkan() && cx.functions.all().len() > 1 {
        cx.check(check_recursion(cx));
    }
}

fn check_presence(cx: &Context<'_>) -> Check {
    if cx.has(Capability::GraphARM) {
        let has_graph = cx.settings().any(|inst| inst.op() == op::GraphEntryPointARM);
        require!(has_graph, ENTRY_POINT_MISSING, header::START, "the module has GraphARM but no OpGraphEntryPointARM");
    } else if cx.entry_points.is_empty() && !cx.has(Capability::Linkage) {
        return Err(error(&ENTRY_POINT_MISSING, header::START, "the module has no entry point")
            .help("add an OpEntryPoint, or `OpCapability Linkage` if it is a library"));
    }
    Ok(())
}

fn check_names(cx: &Context<'_>) {
    if cx.entry_points.len() < 2 && !cx.has(Capability::GraphARM) {
        return;
    }
    let mut seen = FxHashMap::default();
    for inst in cx.settings() {
        let (model, name) = match inst.op() {
            op::EntryPoint => (Some(inst.word(0)), inst.string(2)),
            op::GraphEntryPointARM => (None, inst.string(1)),
            _ => continue,
        };
        if let Some(other) = seen.insert((model, name.clone()), inst) {
            let kind = model.map_or_else(|| "graph".to_owned(), |model| Model(model).to_string());
            let message = format!("two {kind} entry points are named \"{}\"", printable(&name));
            cx.report(error(&ENTRY_POINT_DUPLICATE, inst, message).related(other, "the other is here"));
        }
    }
}

fn check_mesh_models(cx: &Context<'_>) -> Check {
    let find = |models: [Model; 2]| cx.entry_points.iter().find(|entry| models.contains(&entry.model));
    let Some((old, new)) = find([Model::MeshNV, Model::TaskNV]).zip(find([Model::MeshEXT, Model::TaskEXT])) else {
        return Ok(());
    };
    let message = format!("a module cannot have both {} and {} entry points", old.model, new.model);
    Err(error(&MESH_MODELS_MIXED, old.inst, message).related(new.inst, "the other is here"))
}

fn calls_in<'m>(cx: &Context<'m>, function: &Function) -> impl Iterator<Item = InstRef<'m>> + use<'m> {
    cx.module.range(function.insts.clone()).filter(|inst| inst.op() == op::FunctionCall)
}

fn check_calls(cx: &Context<'_>) {
    let (functions, graph) = (cx.functions.all(), &cx.call_graph().calls);
    let entries: FxHashMap<_, _> = cx.entry_points.iter().map(|entry| (entry.function, entry.inst)).collect();
    for function in functions {
        if !graph.successors(function.index).iter().any(|&callee| entries.contains_key(&functions[callee as usize].id))
        {
            continue;
        }
        for (call, &entry) in calls_in(cx, function).filter_map(|call| Some((call, entries.get(&call.id(0))?))) {
            let message = format!("{} is an entry point, so it cannot be called", cx.name(call.id(0)));
            cx.report(error(&ENTRY_POINT_CALLED, call, message).related(entry, "made an entry point here"));
        }
    }
}

fn check_recursion(cx: &Context<'_>) -> Check {
    let is_recursive = cx.call_graph().calls.on_cycles();
    let recurses =
        |call: &InstRef| cx.functions.opened_by(call.arg(0)).is_some_and(|callee| is_recursive[callee.index as usize]);
    for function in cx.functions.all().iter().filter(|function| is_recursive[function.index as usize]) {
        let Some(call) = calls_in(cx, function).find(recurses) else { continue };
        cx.for_entry_points(call, |_| {
            Err(error(&RECURSION, call, format!("{} is recursive, which Vulkan does not allow", cx.name(function.id))))
        })?;
    }
    Ok(())
}
