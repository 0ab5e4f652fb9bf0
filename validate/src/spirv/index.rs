//! What the first pass learns about a module, in memory that is reused for the next.

use std::cell::Cell;

use spvdx_model::analysis::Functions;
use spvdx_model::spirv::{
    AddressingModel, Capability, Decoration, ENUMS, EXTENSIONS, EnumKind, EnumerantInfo, Extension, MemoryModel,
    OPCODES, Type, Version, op,
};
use spvdx_model::{Inst, InstRef, Module, Role, Sieve};

use super::bits::Bits;
use super::use_kinds::Kinds;

/// How far an instruction can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    Sound,
    /// It uses something poisoned, so it is not checked. Its own result is good enough for its users.
    Skipped,
    /// Neither it nor its users are checked.
    Poisoned,
}

/// An id operand. A result's type is not a use.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub user: Inst,
    pub def: Inst,
    /// Among the user's operands.
    pub index: u32,
}

/// An operand that is an enumerant or a mask, which the module may lack something for.
#[derive(Clone, Copy, Debug)]
pub struct EnumOperand {
    pub inst: Inst,
    pub kind: EnumKind,
    pub value: u32,
}

const CAPABILITY_WORDS: usize = ENUMS[Capability::KIND as usize].enumerants.last().unwrap().value as usize / 64 + 1;
const EXTENSION_WORDS: usize = EXTENSIONS.len().div_ceil(64);
const OPCODE_WORDS: usize = OPCODES.last().unwrap().op.0 as usize / 64 + 1;

/// For each row of the opcodes, whether every version has it, with no capability.
static IS_UNIVERSAL: [bool; OPCODES.len()] = {
    let (mut rows, mut row) = ([false; OPCODES.len()], 0);
    while row < OPCODES.len() {
        rows[row] = OPCODES[row].needs.is_none();
        row += 1;
    }
    rows
};

/// What a module has, so that a check need not search for what it lacks.
#[derive(Default)]
pub struct Summary {
    /// Declared capabilities, and those that they imply.
    pub capabilities: Bits<CAPABILITY_WORDS>,
    pub extensions: Bits<EXTENSION_WORDS>,
    pub opcodes: Bits<OPCODE_WORDS>,
    /// Those of variables and of pointer types.
    pub storage_classes: Sieve,
    pub models: Option<(AddressingModel, MemoryModel)>,
    /// False only if a function type is used by nothing but functions, names and decorations.
    pub has_stray_function_type: bool,
    /// Whether its version is so low that nothing is allowed.
    pub is_before_first_version: bool,
}

impl Summary {
    fn declare(&mut self, capability: Capability) {
        if let Some(row) = Capability::KIND.enumerant(capability.0)
            && self.capabilities.insert(capability.0)
        {
            row.needs.capabilities.iter().for_each(|&implied| self.declare(implied));
        }
    }
}

#[derive(Default)]
pub struct Index {
    pub summary: Summary,
    pub functions: Functions,
    /// For each instruction.
    pub health: Vec<Cell<Health>>,
    pub any_poisoned: Cell<bool>,
    /// In order of user.
    pub uses: Vec<Use>,
    /// The uses whose user does not usually take that [kind](Kinds) of thing.
    pub rare_uses: Vec<Use>,
    /// For each instruction so far.
    kinds: Vec<Kinds>,
    pub enum_operands: Vec<EnumOperand>,
    /// The instructions with [`Role::Setting`].
    pub settings: Vec<Inst>,
    /// The instructions with [`Role::Annotation`].
    pub annotations: Vec<Inst>,
    pub types: Vec<Inst>,
    pub variables: Vec<Inst>,
    /// The instructions whose result is a pointer.
    pub pointers: Vec<Inst>,
    /// The first instruction with each opcode that a module may lack something for.
    pub firsts: Vec<Inst>,
}

impl Index {
    pub fn reset(&mut self, module: &Module) {
        self.functions.rebuild(module);
        self.health.clear();
        self.health.resize(module.len(), Cell::new(Health::Sound));
        self.any_poisoned.set(false);
        self.uses.clear();
        self.uses.reserve(module.pool().len() / 2);
        self.rare_uses.clear();
        self.kinds.clear();
        self.kinds.reserve(module.len());
        self.enum_operands.clear();
        for list in [
            &mut self.settings,
            &mut self.annotations,
            &mut self.types,
            &mut self.variables,
            &mut self.pointers,
            &mut self.firsts,
        ] {
            list.clear();
        }
        let is_before_first_version = module.spirv().is_some_and(|header| header.version < Version::V1_0);
        self.summary = Summary { is_before_first_version, ..Summary::default() };
    }

    /// Files an instruction under its opcode and its role.
    #[inline]
    pub fn add(&mut self, inst: InstRef<'_>) {
        let is_demanding = !IS_UNIVERSAL.get(inst.row()).unwrap_or(&false) | self.summary.is_before_first_version;
        if is_demanding & self.summary.opcodes.insert(inst.op().0) {
            self.firsts.push(inst.handle());
        }
        match inst.role() {
            Role::Annotation => self.annotations.push(inst.handle()),
            Role::Type => {
                self.types.push(inst.handle());
                Type(inst).storage_class().into_iter().for_each(|class| self.summary.storage_classes.insert(class.0));
            }
            Role::Variable => {
                self.variables.push(inst.handle());
                self.summary.storage_classes.insert(inst.word(0));
            }
            Role::Setting => self.add_setting(inst),
            _ => {}
        }
    }

    /// Files an instruction under its kinds and its type's. Says whether that type, if it has one, is an earlier type.
    #[inline(always)]
    pub fn add_value(&mut self, inst: InstRef<'_>, mut kinds: Kinds) -> bool {
        let mut is_typed_in_time = true;
        if inst.type_id().is_some() {
            let earlier = self.kinds.get(inst.module().definition(inst.type_id()).index()).copied();
            let ty = earlier.unwrap_or_else(|| Kinds::of(inst.type_def()));
            (kinds, is_typed_in_time) = (kinds.with_type(ty), earlier.is_some() && ty.is_type());
            self.summary.has_stray_function_type |= ty.is_function_type();
            if kinds.is_pointer() {
                self.pointers.push(inst.handle());
            }
        }
        self.kinds.push(kinds);
        is_typed_in_time
    }

    /// `taken` is what the user usually takes.
    #[inline(always)]
    pub fn add_use(&mut self, user: InstRef<'_>, taken: Kinds, index: usize, def: Inst) {
        let used = Use { user: user.handle(), def, index: index as u32 };
        self.uses.push(used);
        let is_usual = match self.kinds.get(def.index()) {
            Some(&kinds) => taken.covers(kinds),
            None if matches!(user.op(), op::Name | op::Decorate) => true,
            None => taken.covers(Kinds::of(user.module().inst(def))),
        };
        if !is_usual {
            self.add_rare_use(user, used);
        }
    }

    #[inline(never)]
    fn add_rare_use(&mut self, user: InstRef<'_>, used: Use) {
        self.rare_uses.push(used);
        self.summary.has_stray_function_type |= user.module().inst(used.def).op() == op::TypeFunction;
    }

    #[inline(never)]
    pub fn add_enum_operand(&mut self, inst: InstRef<'_>, kind: EnumKind, value: u32) {
        if kind.info().is_mask {
            self.enum_operands.extend((value != 0).then_some(EnumOperand { inst: inst.handle(), kind, value }));
        } else if let Some(row) = kind.enumerant(value) {
            self.add_enumerant(inst, kind, row);
        }
    }

    /// Most ask only for the first version and a capability that has been declared, and need no further look.
    #[inline(always)]
    pub fn add_enumerant(&mut self, inst: InstRef<'_>, kind: EnumKind, row: &EnumerantInfo) {
        let EnumerantInfo { value, ref needs, .. } = *row;
        let is_allowed = needs.since == Some(Version::V1_0)
            && needs.until.is_none()
            && !self.summary.is_before_first_version
            && needs.capabilities.first().is_none_or(|capability| self.summary.capabilities.contains(capability.0));
        if !is_allowed || is_rounding(kind, value) {
            self.enum_operands.push(EnumOperand { inst: inst.handle(), kind, value });
        }
    }

    fn add_setting(&mut self, inst: InstRef<'_>) {
        self.settings.push(inst.handle());
        // The conditional forms have their condition first.
        let first = usize::from(matches!(inst.op(), op::ConditionalCapabilityINTEL | op::ConditionalExtensionINTEL));
        match inst.op() {
            op::Capability | op::ConditionalCapabilityINTEL => {
                inst.get(first).into_iter().for_each(|value| self.summary.declare(Capability(value)));
            }
            op::Extension | op::ConditionalExtensionINTEL => {
                if let Some(extension) = Extension::named(&inst.string(first)) {
                    self.summary.extensions.insert(extension as u32);
                }
            }
            op::MemoryModel => {
                _ = self.summary.models.get_or_insert((AddressingModel(inst.word(0)), MemoryModel(inst.word(1))))
            }
            _ => {}
        }
    }

    #[inline]
    pub fn health(&self, inst: Inst) -> Health {
        self.health.get(inst.index()).map_or(Health::Poisoned, Cell::get)
    }

    pub fn poison(&self, inst: Inst) {
        if let Some(health) = self.health.get(inst.index()) {
            health.set(Health::Poisoned);
            self.any_poisoned.set(true);
        }
    }
}

/// Vulkan asks more for this decoration than the grammar does.
pub fn is_rounding(kind: EnumKind, value: u32) -> bool {
    kind == Decoration::KIND && value == Decoration::FPRoundingMode.0
}
