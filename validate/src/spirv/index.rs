//! What the first pass learns about a module, in memory that is reused for the next.

use std::cell::Cell;

use spvdx_model::analysis::Functions;
use spvdx_model::spirv::{AddressingModel, Capability, ENUMS, EXTENSIONS, EnumKind, Extension, MemoryModel, op};
use spvdx_model::{Inst, InstRef, Module, Role};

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

/// An operand that is an enumerant or a mask.
#[derive(Clone, Copy, Debug)]
pub struct EnumOperand {
    pub inst: Inst,
    pub kind: EnumKind,
    pub value: u32,
}

/// Declared capabilities, and those that they imply.
#[derive(Default)]
pub struct Capabilities(Vec<u64>);

impl Capabilities {
    fn clear(&mut self) {
        let highest = ENUMS[Capability::KIND as usize].enumerants.last().map_or(0, |row| row.value);
        self.0.clear();
        self.0.resize(highest as usize / 64 + 1, 0);
    }

    #[inline]
    pub fn contains(&self, capability: Capability) -> bool {
        self.0.get(capability.0 as usize / 64).is_some_and(|bits| bits >> (capability.0 % 64) & 1 != 0)
    }

    fn insert(&mut self, capability: Capability) {
        if let Some(row) = Capability::KIND.enumerant(capability.0).filter(|_| !self.contains(capability)) {
            self.0[capability.0 as usize / 64] |= 1 << (capability.0 % 64);
            row.needs.capabilities.iter().for_each(|&implied| self.insert(implied));
        }
    }
}

#[derive(Default)]
pub struct Index {
    pub functions: Functions,
    /// For each instruction.
    pub health: Vec<Cell<Health>>,
    pub any_poisoned: Cell<bool>,
    /// In order of user.
    pub uses: Vec<Use>,
    pub enum_operands: Vec<EnumOperand>,
    /// The instructions with [`Role::Setting`].
    pub settings: Vec<Inst>,
    /// The instructions with [`Role::Annotation`].
    pub annotations: Vec<Inst>,
    pub types: Vec<Inst>,
    pub variables: Vec<Inst>,
    pub capabilities: Capabilities,
    /// For each [`Extension`], whether it is declared.
    pub extensions: Vec<bool>,
    pub models: Option<(AddressingModel, MemoryModel)>,
}

impl Index {
    pub fn reset(&mut self, module: &Module) {
        self.functions.rebuild(module);
        self.health.clear();
        self.health.resize(module.len(), Cell::new(Health::Sound));
        self.any_poisoned.set(false);
        self.uses.clear();
        self.enum_operands.clear();
        for list in [&mut self.settings, &mut self.annotations, &mut self.types, &mut self.variables] {
            list.clear();
        }
        self.capabilities.clear();
        self.extensions.clear();
        self.extensions.resize(EXTENSIONS.len(), false);
        self.models = None;
    }

    /// Files an instruction under its role.
    #[inline]
    pub fn add(&mut self, inst: InstRef<'_>, role: Role) {
        match role {
            Role::Annotation => self.annotations.push(inst.handle()),
            Role::Type => self.types.push(inst.handle()),
            Role::Variable => self.variables.push(inst.handle()),
            Role::Setting => self.add_setting(inst),
            _ => {}
        }
    }

    fn add_setting(&mut self, inst: InstRef<'_>) {
        self.settings.push(inst.handle());
        // The conditional forms have their condition first.
        let first = usize::from(matches!(inst.op(), op::ConditionalCapabilityINTEL | op::ConditionalExtensionINTEL));
        match inst.op() {
            op::Capability | op::ConditionalCapabilityINTEL => {
                inst.get(first).into_iter().for_each(|value| self.capabilities.insert(Capability(value)));
            }
            op::Extension | op::ConditionalExtensionINTEL => {
                if let Some(extension) = Extension::named(&inst.string(first)) {
                    self.extensions[extension as usize] = true;
                }
            }
            op::MemoryModel => {
                _ = self.models.get_or_insert((AddressingModel(inst.word(0)), MemoryModel(inst.word(1))))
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
