//! What a rule can ask about the module. The costly answers are worked out when first asked for.

use std::cell::{OnceCell, RefCell};

use rustc_hash::FxHashSet;
use spvdx_model::analysis::{Function, Functions, Graph};
use spvdx_model::diagnostic::Place;
use spvdx_model::spirv::{
    AddressingModel, Capability, Decorations, EntryPoint, Extension, MemoryModel, Names, StorageClass, Type, Version,
};
use spvdx_model::{Id, Inst, InstRef, Module, Op, Role};

use super::contents::ContentsTable;
use super::index::{EnumOperand, Health, Index, Use};
use super::reach::Reach;
use crate::{Check, Finding, Findings, Options, TargetEnv};

pub struct Context<'m> {
    pub module: &'m Module,
    pub options: &'m Options,
    pub env: TargetEnv,
    /// The module's own version.
    pub version: Version,
    /// None without an `OpMemoryModel`, as is `memory_model`.
    pub addressing: Option<AddressingModel>,
    pub memory_model: Option<MemoryModel>,
    pub functions: &'m Functions,
    pub decorations: Decorations<'m>,
    pub entry_points: Vec<EntryPoint<'m>>,
    index: &'m Index,
    findings: &'m Findings<'m>,
    reported_once: RefCell<FxHashSet<(Place, String)>>,
    names: OnceCell<Names>,
    contents: OnceCell<ContentsTable>,
    pub(super) reach: Reach,
    uses: OnceCell<Vec<Use>>,
    /// From each instruction to its places in [`Self::uses`].
    uses_by_def: OnceCell<Graph>,
}

impl<'m> Context<'m> {
    pub(super) fn new(module: &'m Module, index: &'m Index, findings: &'m Findings<'m>) -> Self {
        let view = |list: &'m [Inst]| list.iter().map(move |&inst| module.inst(inst));
        Self {
            module,
            options: findings.options(),
            env: findings.options().env,
            version: module.spirv().map_or(Version::LATEST, |header| header.version),
            addressing: index.summary.models.map(|models| models.0),
            memory_model: index.summary.models.map(|models| models.1),
            functions: &index.functions,
            decorations: Decorations::from_annotations(module, view(&index.annotations)),
            entry_points: EntryPoint::collect(view(&index.settings)),
            index,
            findings,
            reported_once: RefCell::default(),
            names: OnceCell::new(),
            contents: OnceCell::new(),
            reach: Reach::default(),
            uses: OnceCell::new(),
            uses_by_def: OnceCell::new(),
        }
    }

    /// Reports a finding, for a check that goes on after it. One that the user allows poisons nothing.
    #[cold]
    pub fn report(&self, finding: Finding) {
        let (poisoned, errors) = (finding.poisoned(), self.findings.errors());
        self.findings.report(finding);
        poisoned.filter(|_| self.findings.errors() > errors).into_iter().for_each(|inst| self.index.poison(inst));
    }

    /// Keeps an instruction and its users from being checked, because of an error that was reported elsewhere.
    pub fn poison(&self, inst: impl Into<Inst>) {
        self.index.poison(inst.into());
    }

    /// Reports the check's finding, if any, and says whether it passed. For checks that are independent of the next.
    #[inline]
    pub fn check(&self, check: Check) -> bool {
        check.map_err(|finding| self.report(finding)).is_ok()
    }

    /// As [`Self::check`], for a fault that may be found again, such as from another entry point.
    #[inline]
    pub fn check_once(&self, check: Check) -> bool {
        check.map_err(|finding| self.report_once(finding)).is_ok()
    }

    #[cold]
    fn report_once(&self, finding: Finding) {
        if self.reported_once.borrow_mut().insert(finding.identity()) {
            self.report(finding);
        }
    }

    /// Whether the instruction exists, decodes, and neither is nor uses anything poisoned.
    #[inline]
    pub fn is_sound(&self, inst: impl Into<Inst>) -> bool {
        self.index.health(inst.into()) == Health::Sound
    }

    /// Whether every instruction [is sound](Self::is_sound).
    #[inline]
    pub fn is_whole(&self) -> bool {
        !self.index.any_poisoned.get()
    }

    /// Whether what seems to be missing may be an instruction that has had an error.
    pub fn may_hide_something(&self) -> bool {
        !self.is_whole() && self.findings.errors() > 0
    }

    /// Passes the poison of the instruction's operands on to it, and says whether it is to be checked.
    #[inline]
    pub(super) fn visit(&self, inst: InstRef<'m>) -> bool {
        self.is_whole() || self.visit_in_broken_module(inst)
    }

    #[cold]
    fn visit_in_broken_module(&self, inst: InstRef<'m>) -> bool {
        let is_poisoned = |id| self.index.health(self.module.def(id).handle()) == Health::Poisoned;
        let mut uses_poison = false;
        // Only what was defined earlier can be looked into; a later block or function is just a name.
        inst.for_each_id(|_, id| uses_poison |= is_poisoned(id) && self.def(id).role() != Role::Label);
        let has_poisoned_type = inst.type_id().is_some() && is_poisoned(inst.type_id());
        if has_poisoned_type || (uses_poison && matches!(inst.role(), Role::Type | Role::Constant)) {
            self.index.poison(inst.handle());
        } else if uses_poison && self.is_sound(inst) {
            self.index.health[inst.handle().index()].set(Health::Skipped);
        }
        self.is_sound(inst)
    }

    #[inline]
    pub fn def(&self, id: Id) -> InstRef<'m> {
        self.module.def(id)
    }

    /// An id for a message, as the disassembly shows it: `%color`, `%v4float`.
    #[cold]
    pub fn name(&self, id: impl Into<Id>) -> String {
        match id.into() {
            Id::NONE => "nothing".to_owned(),
            id => format!("%{}", self.names.get_or_init(|| Names::new(self.module)).get(id)),
        }
    }

    #[inline]
    pub fn is_vulkan(&self) -> bool {
        self.env.is_vulkan()
    }

    /// Whether the capability is declared, or implied by one that is.
    #[inline]
    pub fn has(&self, capability: Capability) -> bool {
        self.index.summary.capabilities.contains(capability.0)
    }

    #[inline]
    pub fn has_any(&self, capabilities: &[Capability]) -> bool {
        capabilities.iter().any(|&capability| self.has(capability))
    }

    #[inline]
    pub fn has_extension(&self, extension: Extension) -> bool {
        self.index.summary.extensions.contains(extension as u32)
    }

    /// Whether any instruction has this opcode.
    #[inline]
    pub fn has_op(&self, op: Op) -> bool {
        self.index.opcodes.contains(op)
    }

    /// False only if no variable and no pointer type has this class.
    #[inline]
    pub fn may_have_class(&self, class: StorageClass) -> bool {
        self.index.summary.storage_classes.may_hold(class.0)
    }

    /// False only if a function type is used by nothing but functions, names and decorations.
    pub fn has_stray_function_type(&self) -> bool {
        self.index.summary.has_stray_function_type
    }

    fn view(
        &self,
        list: &'m [Inst],
    ) -> impl DoubleEndedIterator<Item = InstRef<'m>> + ExactSizeIterator + Clone + use<'m> {
        let module = self.module;
        list.iter().map(move |&inst| module.inst(inst))
    }

    /// Capabilities, extensions, imports, the memory model, entry points and modes, in order.
    pub fn settings(&self) -> impl ExactSizeIterator<Item = InstRef<'m>> + Clone + use<'m> {
        self.view(&self.index.settings)
    }

    /// Every type declaration, in order.
    pub fn types(&self) -> impl DoubleEndedIterator<Item = Type<'m>> + ExactSizeIterator + Clone + use<'m> {
        self.view(&self.index.types).map(Type)
    }

    /// Every variable, global or local, typed or not, in order.
    pub fn variables(&self) -> impl ExactSizeIterator<Item = InstRef<'m>> + Clone + use<'m> {
        self.view(&self.index.variables)
    }

    /// Every `OpFunctionCall`, in order.
    pub fn calls(&self) -> impl Iterator<Item = InstRef<'m>> + use<'m> {
        self.view(&self.index.calls)
    }

    /// Every instruction whose result is a pointer, in order.
    pub fn pointers(&self) -> impl Iterator<Item = InstRef<'m>> + use<'m> {
        self.view(&self.index.pointers)
    }

    /// The first instruction with each opcode that the module may lack something for, in order.
    pub fn firsts(&self) -> impl Iterator<Item = InstRef<'m>> + use<'m> {
        self.view(&self.index.firsts)
    }

    /// The enumerants and masks that the module may lack something for, in order.
    pub fn enum_operands(&self) -> &'m [EnumOperand] {
        &self.index.enum_operands
    }

    /// Every id operand that is defined in time, in order of user. The first call walks the module.
    pub fn uses(&self) -> &[Use] {
        self.uses.get_or_init(|| {
            let mut uses = Vec::with_capacity(self.module.pool().len() / 2);
            for inst in self.module.insts() {
                inst.for_each_id(|index, id| {
                    let (user, def) = (inst.handle(), self.module.definition(id));
                    if def < user || def != Inst::NONE && self.index.health(user) != Health::Poisoned {
                        uses.push(Use::new(inst, index, def));
                    }
                });
            }
            uses
        })
    }

    /// Those of [`Self::uses`] that are not the usual use of a plain value, a pointer, a type, a label or a function.
    pub fn rare_uses(&self) -> &'m [Use] {
        &self.index.rare_uses
    }

    /// The id operands of a function's instructions. Left out are those of names and decorations, and those that are
    /// defined earlier in the block of a user other than a phi.
    pub fn far_uses_in(&self, function: &Function) -> &'m [Use] {
        let own = &self.index.far_uses[self.far_start(function.index)..self.far_start(function.index + 1)];
        &own[..own.iter().rposition(|used| used.user < function.insts.end).map_or(0, |last| last + 1)]
    }

    /// As [`Self::far_uses_in`], for what comes before the first function.
    pub fn global_uses(&self) -> &'m [Use] {
        &self.index.far_uses[..self.far_start(0)]
    }

    fn far_start(&self, function: u32) -> usize {
        self.index.far_starts.get(function as usize).copied().unwrap_or(self.index.far_uses.len())
    }

    /// The operands that name an instruction's result, in order. The first call sorts all the module's uses.
    pub fn uses_of(&self, def: impl Into<Inst>) -> impl Iterator<Item = &Use> + Clone {
        let (def, places) = (def.into(), self.uses().iter().zip(0..).map(|(used, place)| (used.def.0, place)));
        let by_def = self.uses_by_def.get_or_init(|| Graph::from_edges(self.module.len(), places));
        let own = if def.index() < by_def.len() { by_def.successors(def.0) } else { &[] };
        own.iter().map(|&place| &self.uses()[place as usize])
    }

    /// What each type holds. See also [`Self::holds`].
    #[inline]
    pub fn contents(&self) -> &ContentsTable {
        self.contents.get_or_init(|| ContentsTable::new(self))
    }
}
