//! The order of a module's sections, and the outline of its functions, blocks and graphs.

use super::operand_kinds::is_non_semantic_inst;
use crate::spirv::prelude::*;
use crate::spirv::use_kinds::{SLOTS, slot_of};

rules! {
    /// A module's sections come in a fixed order.
    ///
    /// The order is: capabilities, extensions, imports, the memory model, entry points, execution modes, strings and
    /// sources, names, `OpModuleProcessed`, annotations, then types, constants and global variables together, function
    /// declarations, function definitions, and graphs. Debug information goes with the types, but for the instructions
    /// that mark a place in a function.
    SECTION_ORDER = "section-order" {
        section: "SPIR-V 2.4",
        example: "
            OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpCapability Linkage
        ",
    }

    /// A function is an `OpFunction`, its parameters, its blocks and an `OpFunctionEnd`.
    ///
    /// A block starts with an `OpLabel` and ends with its only terminator, such as a branch or a return. All code is
    /// inside blocks, and functions do not nest.
    FUNCTION_LAYOUT = "function-layout" {
        section: "SPIR-V 2.4, 2.2.5",
        example: "
            %sum = OpIAdd %uint %uint_1 %uint_1
            %next = OpLabel
        ",
    }

    /// Local variables, phis and merge instructions have fixed places in a block.
    ///
    /// Variables open the function's first block, and phis any other. `OpSelectionMerge` comes right before an
    /// `OpBranchConditional` or `OpSwitch`, and `OpLoopMerge` right before an `OpBranch` or `OpBranchConditional`.
    PLACEMENT = "instruction-placement" {
        section: "SPIR-V 2.4, 3.3.17",
        example: "
            %sum = OpIAdd %uint %uint_1 %uint_1
            %late = OpVariable %_ptr_Function_uint Function
        ",
    }

    /// A graph is an `OpGraphARM`, its inputs, its body, at least one output and an `OpGraphEndARM`.
    ///
    /// The body holds only extended instructions and `OpCompositeExtract`. Graphs do not nest, and their entry points
    /// stand outside them.
    GRAPH_LAYOUT = "graph-layout" {
        section: "SPV_ARM_graph",
        example: "
            OpCapability GraphARM
            OpCapability TensorsARM
            OpCapability VulkanMemoryModel
            OpExtension \"SPV_ARM_graph\"
            OpExtension \"SPV_ARM_tensors\"
            %tensor = OpTypeTensorARM %uint %uint_1
            %signature = OpTypeGraphARM 0 %tensor
            %pointer = OpTypePointer UniformConstant %tensor
            %out = OpVariable %pointer UniformConstant
            OpGraphEntryPointARM %graph \"graph\" %out
            %graph = OpGraphARM %signature
            OpGraphEndARM
        ",
    }
}

pub static TOPIC: Topic = Topic { rules: RULES, instructions: &[], whole_module: &[] };

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    HandleWidth,
    EntryPoints,
    Modes,
    Sources,
    Names,
    Processes,
    Annotations,
    Globals,
    Declarations,
    Definitions,
    Graphs,
}

/// Where an instruction may stand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    Only(Section),
    Block,
    GlobalsOrBlock,
    /// A non-semantic instruction: from the types on, but inside a function only in a block.
    NotBetweenBlocks,
    /// Marks a place in a function, in a block or not.
    Function,
    GlobalsOrFunction,
    /// Opens or closes a function or a block.
    Outline,
}

/// By [slot](slot_of). An extended instruction's depends on its set.
static HOMES: [Option<Home>; SLOTS] = {
    let (mut homes, mut row) = ([Some(Home::Block); SLOTS], 0);
    while row < OPCODES.len() {
        let info = &OPCODES[row];
        let is_extended = matches!(info.op, op::ExtInst | op::ExtInstWithForwardRefsKHR);
        homes[row] = if is_extended { None } else { Some(home_of(info.op, info.role())) };
        row += 1;
    }
    homes
};

const fn home_of(op: Op, role: Role) -> Home {
    Home::Only(match (role, op) {
        (Role::Function | Role::Parameter | Role::FunctionEnd | Role::Label, _) => return Home::Outline,
        (Role::Variable, _) | (_, op::Undef | op::PoisonKHR | op::ConstantPipeStorage) => return Home::GlobalsOrBlock,
        (Role::Type | Role::Constant, _) => Section::Globals,
        (Role::Annotation, _) => Section::Annotations,
        (_, op::Line | op::NoLine) => return Home::GlobalsOrFunction,
        (_, op::Capability | op::ConditionalCapabilityINTEL) => Section::Capabilities,
        (_, op::Extension | op::ConditionalExtensionINTEL) => Section::Extensions,
        (_, op::ExtInstImport) => Section::Imports,
        (_, op::MemoryModel) => Section::MemoryModel,
        (_, op::SamplerImageAddressingModeNV) => Section::HandleWidth,
        (_, op::EntryPoint | op::ConditionalEntryPointINTEL) => Section::EntryPoints,
        (_, op::ExecutionMode | op::ExecutionModeId) => Section::Modes,
        (_, op::Name | op::MemberName) => Section::Names,
        (_, op::ModuleProcessed) => Section::Processes,
        (Role::Debug, _) => Section::Sources,
        (_, op::AliasDomainDeclINTEL | op::AliasScopeDeclINTEL | op::AliasScopeListDeclINTEL) => Section::Annotations,
        (_, op::TypeForwardPointer | op::AsmTargetINTEL | op::AsmINTEL | op::TypeStructContinuedINTEL)
        | (_, op::ConstantCompositeContinuedINTEL | op::SpecConstantCompositeContinuedINTEL) => Section::Globals,
        (_, op::GraphEntryPointARM | op::GraphARM | op::GraphInputARM | op::GraphSetOutputARM | op::GraphEndARM) => {
            Section::Graphs
        }
        _ => return Home::Block,
    })
}

fn home_of_extended(inst: InstRef<'_>) -> Home {
    use ext::ShaderDebugInfo as Debug;
    let set = ExtSet::imported_by(inst.arg(0));
    match (set, inst.word(1)) {
        (Some(ExtSet::ShaderDebugInfo), Debug::DebugLine | Debug::DebugNoLine | Debug::DebugFunctionDefinition) => {
            Home::Function
        }
        // The three sets give these instructions the same numbers.
        (Some(ExtSet::ShaderDebugInfo | ExtSet::OpenClDebugInfo | ExtSet::DebugInfo), number) => match number {
            Debug::DebugScope | Debug::DebugNoScope | Debug::DebugDeclare | Debug::DebugValue => Home::Function,
            _ => Home::Only(Section::Globals),
        },
        (Some(ExtSet::Glsl | ExtSet::OpenCl), _) => Home::Block,
        _ if is_non_semantic_inst(inst) => Home::NotBetweenBlocks,
        _ => Home::Block,
    }
}

/// An opcode's name, or that of an extended instruction.
fn title(inst: InstRef<'_>) -> String {
    ext_inst_of(inst).map_or_else(|| inst.op().to_string(), |(_, row)| row.name.to_owned())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    Module,
    Parameters,
    Block,
    BetweenBlocks,
}

/// What may still come at the head of the current block.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Head {
    FirstLabel,
    Variables,
    Phis,
    Nothing,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum GraphPart {
    Inputs,
    Body,
    Outputs,
}

struct Walk<'c, 'm> {
    cx: &'c Context<'m>,
    section: Section,
    /// The first instruction of the current section.
    section_start: InstRef<'m>,
    within: Within,
    head: Head,
    function: InstRef<'m>,
    graph: Option<(InstRef<'m>, GraphPart)>,
    /// The latest instruction that was outside a block and should not be.
    stray: Inst,
}

#[inline(never)]
pub fn check(cx: &Context<'_>) {
    let first = cx.module.inst(Inst(0));
    let mut walk = Walk {
        cx,
        section: Section::Capabilities,
        section_start: first,
        within: Within::Module,
        head: Head::Nothing,
        function: first,
        graph: None,
        stray: Inst::NONE,
    };
    for inst in cx.module.insts() {
        if !walk.goes_on_with(inst)
            && let Err(finding) = walk.instruction(inst)
        {
            walk.report(finding, inst.handle());
        }
    }
    if walk.within != Within::Module && cx.is_sound(Inst(cx.module.len() as u32 - 1)) {
        cx.report(walk.unended_function());
    }
    if let Some((graph, _)) = walk.graph {
        cx.report(error(&GRAPH_LAYOUT, graph, format!("the graph {} has no OpGraphEndARM", cx.name(graph))));
    }
}

impl<'m> Walk<'_, 'm> {
    /// A broken instruction may have been meant as another, so nothing is said of its place or of the next one's.
    #[cold]
    fn report(&self, finding: Finding, at: Inst) {
        if self.cx.is_sound(at) && self.cx.is_sound(Inst(at.0.saturating_sub(1))) {
            self.cx.report(finding);
        } else if let Some(inst) = finding.poisoned() {
            self.cx.poison(inst);
        }
    }

    /// Whether the instruction is one of the many that are in their place and change nothing.
    #[inline]
    fn goes_on_with(&self, inst: InstRef<'m>) -> bool {
        match self.within {
            Within::Module => {
                HOMES[slot_of(inst.row())] == Some(Home::Only(self.section)) && self.section != Section::Graphs
            }
            // But for the annotations, these opcodes belong anywhere in a block after its head.
            Within::Block => {
                self.head == Head::Nothing
                    && (op::Load..=op::BitCount).contains(&inst.op())
                    && inst.role() == Role::Other
            }
            _ => false,
        }
    }

    #[inline]
    fn instruction(&mut self, inst: InstRef<'m>) -> Check {
        let role = inst.role();
        // Where these belong cannot be told, and they have had their error.
        if matches!(role, Role::Other | Role::Setting) && !self.cx.is_whole() && !self.cx.is_sound(inst) {
            return Ok(());
        }
        match (HOMES[slot_of(inst.row())].unwrap_or_else(|| home_of_extended(inst)), self.within) {
            (Home::Only(section), Within::Module) => self.enter(section, inst)?,
            (Home::Only(_), _) => {
                let message = format!("{} cannot be inside a function", title(inst));
                return Err(error(&SECTION_ORDER, inst, message).related(self.function, "the function starts here"));
            }
            (Home::Outline, _) => return self.outline(inst, role),
            (_, Within::Block)
            | (Home::Function | Home::GlobalsOrFunction, Within::Parameters | Within::BetweenBlocks) => {
                return self.code(inst, role);
            }
            _ if self.section == Section::Graphs => {}
            (Home::GlobalsOrBlock, Within::Module) if self.section <= Section::Globals => {
                self.enter(Section::Globals, inst)?;
            }
            (Home::GlobalsOrFunction | Home::NotBetweenBlocks, Within::Module) => {
                self.enter(
                    if self.section <= Section::Globals { Section::Globals } else { Section::Definitions },
                    inst,
                )?;
            }
            (home, _) => return self.stray(inst, home),
        }
        if self.section == Section::Graphs { self.graph(inst) } else { Ok(()) }
    }

    /// After an error the order is taken up from the misplaced instruction, so that its neighbours are not blamed.
    #[inline]
    fn enter(&mut self, section: Section, inst: InstRef<'m>) -> Check {
        if section == self.section {
            return Ok(());
        }
        let (before, other) = (self.section, self.section_start);
        (self.section, self.section_start) = (section, inst);
        if section > before { Ok(()) } else { Err(self.out_of_order(section, inst, other)) }
    }

    #[cold]
    fn out_of_order(&self, section: Section, inst: InstRef<'m>, other: InstRef<'m>) -> Finding {
        let message = match section {
            Section::Declarations => format!("{} has no body, so it must come before any code", self.cx.name(inst)),
            _ => format!("{} must come before {}", title(inst), title(other)),
        };
        error(&SECTION_ORDER, inst, message).related(other, "a later section starts here")
    }

    /// Of a run of instructions outside any block, only the first is reported.
    #[cold]
    fn stray(&mut self, inst: InstRef<'m>, home: Home) -> Check {
        let continues_run = std::mem::replace(&mut self.stray, inst.handle()) != Inst::NONE;
        if continues_run {
            self.cx.poison(inst);
            return Ok(());
        }
        let message = match home {
            Home::Function => format!("{} must be inside a function", title(inst)),
            Home::GlobalsOrBlock => format!("{} must be inside a block, or before the first function", title(inst)),
            _ => format!("{} must be inside a block", title(inst)),
        };
        let finding = error(&FUNCTION_LAYOUT, inst, message).poisons();
        Err(if self.within == Within::Module { finding } else { finding.help("start a block with OpLabel") })
    }

    fn unended_function(&self) -> Finding {
        let message = format!("the function {} has no OpFunctionEnd", self.cx.name(self.function));
        error(&FUNCTION_LAYOUT, self.function, message)
    }

    fn outline(&mut self, inst: InstRef<'m>, role: Role) -> Check {
        let within = self.within;
        if within == Within::Module && role != Role::Function {
            return self.stray(inst, Home::Function);
        }
        self.stray = Inst::NONE;
        match role {
            Role::Function => return self.open_function(inst),
            Role::Parameter if within == Within::Parameters => self.head = Head::FirstLabel,
            Role::Parameter => {
                return Err(error(&FUNCTION_LAYOUT, inst, "parameters must come before the first block").poisons());
            }
            Role::Label => {
                self.head = if self.head == Head::FirstLabel { Head::Variables } else { Head::Phis };
                self.within = Within::Block;
            }
            _ => self.within = Within::Module,
        }
        let last = self.cx.module.inst(Inst(inst.handle().0 - 1));
        if within == Within::Block {
            let message = format!("the block ends in {}, which is not a terminator", last.op());
            return Err(error(&FUNCTION_LAYOUT, last, message).help("end it with a branch, a return or OpUnreachable"));
        }
        Ok(())
    }

    fn open_function(&mut self, inst: InstRef<'m>) -> Check {
        if self.within != Within::Module {
            self.report(self.unended_function().related(inst, "the next function starts here"), inst.handle());
        }
        (self.function, self.within, self.head) = (inst, Within::Parameters, Head::FirstLabel);
        let body = self.cx.module.range(Inst(inst.handle().0 + 1)..Inst(self.cx.module.len() as u32));
        let mut rest = body.skip_while(|inst| matches!(inst.op(), op::FunctionParameter | op::Line | op::NoLine));
        let is_declaration = rest.next().is_some_and(|next| next.op() == op::FunctionEnd);
        self.enter(if is_declaration { Section::Declarations } else { Section::Definitions }, inst)
    }

    #[inline]
    fn code(&mut self, inst: InstRef<'m>, role: Role) -> Check {
        match inst.op() {
            op::Line | op::NoLine => {}
            op::ExtInst if self.head != Head::Nothing && is_semantic_debug_info(inst) => {}
            op::Phi if self.head != Head::Phis => {
                let is_first = self.cx.functions.block_of(inst).is_some_and(|block| block.index == 0);
                self.head = Head::Phis;
                require!(!is_first, PLACEMENT, inst, "a function's first block cannot have an OpPhi");
                return Err(error(&PLACEMENT, inst, "an OpPhi must come before the rest of its block"));
            }
            op::Phi => {}
            op::Variable | op::UntypedVariableKHR => {
                if self.head != Head::Variables && inst.word(0) == StorageClass::Function.0 {
                    self.head = Head::Variables;
                    let message = format!("{} must be at the start of its function's first block", self.cx.name(inst));
                    return Err(error(&PLACEMENT, inst, message));
                }
            }
            op::SelectionMerge => return self.merge(inst, op::Switch),
            op::LoopMerge => return self.merge(inst, op::Branch),
            _ => {
                self.head = Head::Nothing;
                if role == Role::Terminator {
                    self.within = Within::BetweenBlocks;
                }
            }
        }
        Ok(())
    }

    fn merge(&mut self, inst: InstRef<'m>, other_branch: Op) -> Check {
        self.head = Head::Nothing;
        let next = self.cx.module.inst(Inst(inst.handle().0 + 1));
        // A block without a terminator gets its own error.
        if [op::BranchConditional, other_branch, op::Label].contains(&next.op()) || !self.cx.is_sound(next) {
            return Ok(());
        }
        let message =
            format!("{} must be followed by OpBranchConditional or {other_branch}, not {}", inst.op(), next.op());
        Err(error(&PLACEMENT, inst, message).poisons())
    }

    fn graph(&mut self, inst: InstRef<'m>) -> Check {
        let (op, open) = (inst.op(), self.graph);
        let part = match op {
            op::GraphARM | op::GraphEntryPointARM => {
                self.graph = if op == op::GraphARM { Some((inst, GraphPart::Inputs)) } else { open };
                require!(open.is_none(), GRAPH_LAYOUT, inst, "{op} cannot be inside a graph");
                return Ok(());
            }
            op::ExtInst if is_non_semantic_inst(inst) => return Ok(()),
            op::GraphInputARM => GraphPart::Inputs,
            op::ExtInst | op::ExtInstWithForwardRefsKHR | op::CompositeExtract => GraphPart::Body,
            op::GraphSetOutputARM | op::GraphEndARM => GraphPart::Outputs,
            _ => return Err(error(&GRAPH_LAYOUT, inst, format!("{op} cannot be in or after a graph")).poisons()),
        };
        let Some((graph, before)) = open else {
            return Err(error(&GRAPH_LAYOUT, inst, format!("{op} must be inside a graph")).poisons());
        };
        self.graph = (op != op::GraphEndARM).then_some((graph, part));
        require!(
            op != op::GraphEndARM || before == part,
            GRAPH_LAYOUT,
            inst,
            "the graph ends before any output is set"
        );
        let later = if before == GraphPart::Body { "body" } else { "outputs" };
        require!(before <= part, GRAPH_LAYOUT, inst, "{op} must come before the graph's {later}");
        Ok(())
    }
}

/// The older sets' instructions, like `OpLine`, may stand among variables and phis.
fn is_semantic_debug_info(inst: InstRef<'_>) -> bool {
    matches!(ExtSet::imported_by(inst.arg(0)), Some(ExtSet::OpenClDebugInfo | ExtSet::DebugInfo))
}
