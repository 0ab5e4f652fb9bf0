//! Valid SPIR-V to the hub, for shaders and for kernels.
//!
//! Types and constants are lifted when they are first used. An instruction that no table here lists passes as it is,
//! by the grammar, and it is for a lowering to refuse it.

mod arithmetic;
mod atomics;
mod code;
mod composites;
mod constants;
mod debug;
mod entry_points;
mod fixed;
mod functions;
mod layouts;
mod loops;
mod matrices;
mod memory;
mod notes;
mod origins;
mod payloads;
mod pointers;
mod stage;
mod types;
mod variables;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::analysis::Functions;
use spvdx_model::spirv::{
    AddressingModel, Capability, Decoration, Decorations, EntryPoint, ExecutionMode, ExecutionModel, Generator,
    SourceLanguage, StorageClass, op,
};
use spvdx_model::{Id, IdMap, Inst, InstRef, Module, Role};

use super::weights::Weights;
use crate::hub::{DataLayout, Emitter, HlslType, Hub, Layout, space};
use crate::{Failure, Options, Result, passes};

pub fn lift(module: &Module, options: &Options) -> Result<Hub> {
    let functions = Functions::new(module);
    let end = functions.all().first().map_or(Inst(module.len() as u32), |first| first.insts.start);
    let head = module.range(Inst(0)..end);
    let mut lifter = Lifter {
        module,
        options,
        decorations: Decorations::from_annotations(module, head.clone().filter(|it| it.role() == Role::Annotation)),
        entries: EntryPoint::collect(head.clone()),
        entry_names: FxHashMap::default(),
        notes: module.id_map(),
        comments: Vec::new(),
        commented_types: FxHashMap::default(),
        out: Emitter::default(),
        ids: module.id_map(),
        weights: Weights(module.id_map()),
        pointers: FxHashMap::default(),
        computed: FxHashMap::default(),
        fixed: fixed::Fixed::default(),
        layouts: FxHashMap::default(),
        stages: FxHashMap::default(),
        stage_nodes: FxHashMap::default(),
        workgroup_blocks: Id::NONE,
        function_space: space::FUNCTION,
        fast_math: arithmetic::FastMath::default(),
        coherent_blocks: FxHashMap::default(),
        inlined: FxHashSet::default(),
        loop_risks: loops::Risks::default(),
        untraced: origins::Untraced::default(),
        has_opaque_members: false,
        nesting: 0,
        debug: debug::State::default(),
    };
    lifter.read_notes(head.clone());
    lifter.read_settings(head.clone())?;
    lifter.choose_fixed_constants(head.clone())?;
    functions.all().iter().for_each(|function| *lifter.ids.entry(function.id) = lifter.out.reserve());
    lifter.declare_entry_points()?;
    lifter.declare_variables(head.clone())?;
    lifter.loop_risks = loops::Risks::of(module, &lifter.out.description);
    lifter.read_debug_info(head.clone());
    head.into_iter().try_for_each(|inst| lifter.module_scope_instruction(inst))?;
    functions.all().iter().try_for_each(|function| lifter.function(&functions, function))?;
    lifter.finish()
}

struct Lifter<'m> {
    module: &'m Module,
    options: &'m Options,
    decorations: Decorations<'m>,
    entries: Vec<EntryPoint<'m>>,
    /// By function.
    entry_names: FxHashMap<Id, String>,
    notes: IdMap<notes::Note>,
    /// The text of each `OpSourceExtension`.
    comments: Vec<String>,
    /// By [`HlslType::key`].
    commented_types: FxHashMap<String, HlslType>,
    out: Emitter,
    /// What each type, constant, variable, function, label and instruction has become.
    ids: IdMap<Id>,
    weights: Weights,
    /// The pointers that are more than one value of the hub.
    pointers: FxHashMap<Id, pointers::Pointer>,
    /// The constants that take instructions, as the open block has them.
    computed: FxHashMap<Id, Id>,
    fixed: fixed::Fixed,
    layouts: FxHashMap<(Id, layouts::Strides), Rc<Layout>>,
    /// The stage of an entry point that lists each variable.
    stages: FxHashMap<Id, ExecutionModel>,
    stage_nodes: FxHashMap<Id, Rc<stage::Node>>,
    /// The one global that the workgroup's blocks share, if they have an explicit layout.
    workgroup_blocks: Id,
    function_space: u32,
    fast_math: arithmetic::FastMath,
    /// For each type of a resource, whether a member is coherent.
    coherent_blocks: FxHashMap<Id, bool>,
    /// The hub's functions that take an array of descriptors, which only a global can be.
    inlined: FxHashSet<Id>,
    loop_risks: loops::Risks,
    untraced: origins::Untraced,
    /// Whether an access chain selects an image or a sampler in a struct.
    has_opaque_members: bool,
    /// How many types or constants are being lifted, one for another.
    nesting: usize,
    debug: debug::State<'m>,
}

impl<'m> Lifter<'m> {
    fn is_kernel(&self) -> bool {
        self.out.description.is_kernel
    }

    fn declares(&self, capability: Capability) -> bool {
        self.out.description.capabilities.contains(&capability)
    }

    fn read_settings(&mut self, head: impl Iterator<Item = InstRef<'m>>) -> Result {
        let mut addressing = AddressingModel::Logical;
        for inst in head {
            let description = &mut self.out.description;
            match inst.op() {
                op::Capability => description.capabilities.push(Capability(inst.word(0))),
                op::Extension => description.extensions.push(inst.string(0)),
                op::MemoryModel => addressing = AddressingModel(inst.word(0)),
                op::Source => _ = description.source.get_or_insert((SourceLanguage(inst.word(0)), inst.word(1))),
                op::ConstantFunctionPointerINTEL => {
                    self.function_space = space::of_class(inst.ty().storage_class().unwrap_or(StorageClass::Function));
                }
                op::EntryPoint | op::ExecutionMode | op::ExecutionModeId | op::ExtInstImport => {}
                other if inst.role() == Role::Setting => {
                    return Err(Failure::unsupported(inst, format!("module settings: {other}")));
                }
                _ => {}
            }
        }
        if let Some(conditional) = self.decorations.all().find(|it| it.kind == Decoration::ConditionalINTEL) {
            return Err(Failure::unsupported(conditional.inst, "function variants: specialise the module first"));
        }
        let has_only_kernels = self.entries.iter().all(|entry| entry.model == ExecutionModel::Kernel);
        let is_kernel = matches!(addressing, AddressingModel::Physical32 | AddressingModel::Physical64)
            || has_only_kernels && (!self.entries.is_empty() || self.declares(Capability::Kernel));
        if is_kernel {
            let description = &mut self.out.description;
            let pointer_bytes = if addressing == AddressingModel::Physical32 { 4 } else { 8 };
            description.is_kernel = true;
            description.is_amdgcn =
                self.module.spirv().is_some_and(|it| Generator::from_word(it.generator).is_amdgcn());
            description.data_layout = DataLayout { aligns_vectors: true, bool_bytes: 1, pointer_bytes };
        }
        Ok(())
    }

    fn module_scope_instruction(&mut self, inst: InstRef<'m>) -> Result {
        match inst.op() {
            _ if debug::is_debug(inst) => Ok(()),
            op::ExtInst | op::ExtInstWithForwardRefsKHR => {
                self.leave_out_non_semantic(inst);
                Ok(())
            }
            op::ExecutionMode if inst.word(1) == ExecutionMode::Shader64BitIndexingEXT.0 => {
                Err(Failure::unsupported(inst, "64-bit indexing: an offset in a buffer has 32 bits"))
            }
            op::GraphARM => Err(Failure::unsupported(inst, "graphs: OpGraphARM")),
            _ => Ok(()),
        }
    }

    /// Runs `lift` one level deeper in types or constants.
    fn nested<T>(&mut self, inst: InstRef<'_>, limit: usize, lift: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting >= limit {
            return Err(Failure::unsupported(inst, "deep nesting: types or constants pass spvdx's limits"));
        }
        self.nesting += 1;
        let result = lift(self);
        self.nesting -= 1;
        result
    }

    fn finish(mut self) -> Result<Hub> {
        self.fill_signatures();
        self.widen_coherence();
        let mut hub = self.out.finish();
        self.untraced.mark(&mut hub);
        if cfg!(debug_assertions) {
            passes::verify(&hub)?;
        }
        if self.has_opaque_members {
            return pointers::remove_opaque_members(hub);
        }
        if self.inlined.is_empty() {
            return Ok(hub);
        }
        passes::inline(hub, |function| self.inlined.contains(&function.result()))
    }
}
