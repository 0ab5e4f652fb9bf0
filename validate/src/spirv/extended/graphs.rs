//! Arm's data graphs.

use rustc_hash::FxHashMap;

use crate::spirv::expect::*;
use crate::spirv::prelude::*;

/// A whole graph for an example, with some lines before it and some in it.
macro_rules! graph_example {
    ($before:literal, $inside:literal) => {
        concat!(
            r#"
            OpCapability GraphARM
            OpCapability TensorsARM
            OpCapability VulkanMemoryModel
            OpExtension "SPV_ARM_graph"
            OpExtension "SPV_ARM_tensors"
            %tensor = OpTypeTensorARM %float %uint_2
            %source = OpTypeGraphARM 0 %tensor
            %out = OpVariable %_ptr_UniformConstant_tensor UniformConstant
            %weights = OpGraphConstantARM %tensor 1
            OpGraphEntryPointARM %graph "graph" %out
            "#,
            $before,
            "
            %graph = OpGraphARM %source
            OpGraphSetOutputARM %weights %uint_0
            ",
            $inside,
            "
            OpGraphEndARM"
        )
    };
}

rules! {
    /// A graph has a graph type, whose inputs and outputs are tensors or arrays of tensors.
    ///
    /// The type lists its inputs and then at least one output.
    GRAPH_TYPE = "graph-type" {
        section: "SPV_ARM_graph",
        example: graph_example!("%sink = OpTypeGraphARM 1 %tensor", ""),
    }

    /// A graph constant is a tensor, with an id that no other has.
    ///
    /// The application supplies the constant's data by that id.
    GRAPH_CONSTANT = "graph-constant" {
        section: "SPV_ARM_graph",
        example: graph_example!("%biases = OpGraphConstantARM %tensor 1", ""),
    }

    /// A graph entry point names a graph, and a `UniformConstant` variable for each of its inputs and outputs.
    ///
    /// The variables are in the order of the graph's type, and hold the types that it lists.
    GRAPH_ENTRY_POINT = "graph-entry-point" {
        section: "SPV_ARM_graph",
        example: graph_example!("OpGraphEntryPointARM %graph \"unbound\"", ""),
    }

    /// A graph reads each input and sets each output at most once, by a valid index and with the declared type.
    ///
    /// Indices are 32-bit integers, and in Vulkan constants. An element index is only for an array of tensors.
    GRAPH_PORT = "graph-port" {
        section: "SPV_ARM_graph",
        references: ["VUID-StandaloneSpirv-OpGraphInputARM-09931", "VUID-StandaloneSpirv-OpGraphSetOutputARM-09932"],
        example: graph_example!("", "OpGraphSetOutputARM %weights %uint_1"),
    }
}

pub static TOPIC: Topic = Topic {
    rules: RULES,
    instructions: &[
        (On::Ops(&[op::TypeGraphARM]), |cx, inst| check_type(cx, inst).map_err(Finding::poisons)),
        (On::Ops(&[op::GraphARM]), |cx, inst| cx.expect(&GRAPH_TYPE, inst).result(GRAPH).map_err(Finding::poisons)),
    ],
    whole_module: &[check_module],
};

const GRAPH: Want = want("a graph type", |value| value.ty().op() == op::TypeGraphARM);

fn check_type<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    const PORT: Want = want("a tensor type or an array of one", |def| {
        def.op() == op::TypeTensorARM || (Type(def).is_array() && Type(def).element().op() == op::TypeTensorARM)
    });
    let (inputs, count) = (inst.word(0) as usize, inst.operand_count() - 1);
    require!(count > inputs, GRAPH_TYPE, inst, "NumInputs is {inputs}, which leaves no output in a list of {count}");
    (1..=count).try_for_each(|index| cx.expect(&GRAPH_TYPE, inst).operand(index, PORT))
}

/// The instruction that has used each port, or element of one, in the current graph.
type Ports = FxHashMap<(Op, u64, Option<u64>), Inst>;

fn check_module(cx: &Context<'_>) {
    if !cx.has(Capability::GraphARM) {
        return;
    }
    let (mut constants, mut ports, mut graph) = (FxHashMap::default(), Ports::default(), None);
    for inst in cx.module.insts() {
        let outcome = match inst.op() {
            op::GraphARM | op::GraphEndARM => {
                graph = Some(inst).filter(|&inst| inst.op() == op::GraphARM && cx.is_sound(inst));
                ports = Ports::default();
                continue;
            }
            _ if !cx.is_sound(inst) => continue,
            op::GraphConstantARM => check_constant(cx, inst, *constants.entry(inst.word(0)).or_insert(inst)),
            op::GraphEntryPointARM => check_entry_point(cx, inst),
            op::GraphInputARM | op::GraphSetOutputARM => {
                graph.map_or(Ok(()), |graph| check_port(cx, inst, graph.ty(), &mut ports))
            }
            _ => continue,
        };
        cx.check(outcome);
    }
}

fn check_constant<'m>(cx: &Context<'m>, inst: InstRef<'m>, first: InstRef<'m>) -> Check {
    cx.expect(&GRAPH_CONSTANT, inst).result(want("a tensor", |value| value.ty().op() == op::TypeTensorARM))?;
    if first == inst {
        return Ok(());
    }
    Err(error(&GRAPH_CONSTANT, inst, format!("the graph constant id {} is taken", inst.word(0)))
        .related(first, "by this one"))
}

fn check_entry_point<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    cx.expect(&GRAPH_ENTRY_POINT, inst).operand(0, want("a graph", |def| def.op() == op::GraphARM))?;
    if !cx.is_sound(inst.arg(0)) {
        return Ok(());
    }
    let (variables, types) = (inst.ids_from(inst.after_string(1)), inst.arg(0).type_def().ids_from(1));
    let (count, needed) = (variables.len(), types.len());
    require!(
        count == needed,
        GRAPH_ENTRY_POINT,
        inst,
        "the graph has {needed} inputs and outputs, but {count} are listed"
    );
    for (variable, ty) in variables.map(|id| cx.def(id)).zip(types) {
        require!(
            is_variable_in(variable, &[StorageClass::UniformConstant]) && variable.ty().pointee().id() == ty,
            GRAPH_ENTRY_POINT,
            inst,
            "the graph needs a UniformConstant variable that holds a {}, but {}",
            cx.name(ty),
            cx.describe(variable)
        );
    }
    Ok(())
}

fn check_port<'m>(cx: &Context<'m>, inst: InstRef<'m>, graph: Type<'m>, used: &mut Ports) -> Check {
    let (expect, is_input) = (cx.expect(&GRAPH_PORT, inst), inst.op() == op::GraphInputARM);
    let (inputs, outputs) = graph.0.operands_from(1).split_at_checked(graph.0.word(0) as usize).unwrap_or_default();
    let (at, kind, types, value, vuid) =
        if is_input { (0, "input", inputs, inst.ty(), 9931) } else { (1, "output", outputs, inst.arg_ty(0), 9932) };
    for index in [at, at + 1] {
        expect.operand(index, INT32)?;
        expect
            .operand(index, if cx.is_vulkan() { CONSTANT } else { ANYTHING })
            .map_err(|finding| finding.vuid(vuid))?;
    }
    let Some(port) = inst.arg(at).constant_bits() else { return Ok(()) };
    require!(port < types.len() as u64, GRAPH_PORT, inst, "there is no {kind} {port}: the graph has {}", types.len());
    let (mut ty, element) = (Type(cx.def(Id(types[port as usize]))), inst.arg(at + 1).constant_bits());
    let has_element = inst.get(at + 1).is_some();
    if has_element {
        require!(ty.is_array(), GRAPH_PORT, inst, "{kind} {port} is not an array, so it takes no element index");
        if let Some((element, length)) = element.zip(ty.count()) {
            require!(element < length, GRAPH_PORT, inst, "there is no element {element}: {kind} {port} has {length}");
        }
        ty = ty.element();
    }
    require!(value == ty, GRAPH_PORT, inst, "this {kind} is declared as a {}, not a {}", cx.name(ty), cx.name(value));
    if has_element && element.is_none() {
        return Ok(());
    }
    let whole = used.get(&(inst.op(), port, None)).copied();
    match whole.or_else(|| used.insert((inst.op(), port, element), inst.handle())) {
        Some(first) => {
            Err(error(&GRAPH_PORT, inst, format!("{kind} {port} is named twice")).related(first, "first here"))
        }
        None => Ok(()),
    }
}
