//! What the rules share while they check one module.

use std::cell::{Cell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::analysis::Functions;
use spvdx_model::llvm::{Type, Version, op};
use spvdx_model::{Id, Module, limits};

use crate::{Check, Findings};

pub(super) struct Context<'m> {
    pub module: &'m Module,
    pub functions: &'m Functions,
    pub findings: &'m Findings<'m>,
    /// Whether the module is for a version after LLVM 3.7.
    pub is_current: bool,
    /// Whether any metadata is more than strings, constants and tuples, so that it must be walked.
    pub has_special_metadata: Cell<bool>,
    sized: RefCell<FxHashMap<Id, bool>>,
    checked: RefCell<FxHashSet<(Id, Id)>>,
}

impl<'m> Context<'m> {
    pub fn new(module: &'m Module, functions: &'m Functions, findings: &'m Findings<'m>) -> Self {
        let (sized, checked) = Default::default();
        Self {
            module,
            functions,
            findings,
            is_current: Version::of(module).is_current(),
            has_special_metadata: Cell::new(false),
            sized,
            checked,
        }
    }

    pub fn check_debug(&self, check: Check) {
        self.findings.check(check.map_err(|finding| finding.tolerated(self.is_current)));
    }

    /// Whether `pointer` is a pointer to `pointee`, as an opaque one is to anything.
    #[inline]
    pub fn points_to(&self, pointer: Type<'_>, pointee: Type<'_>) -> bool {
        if self.is_current { pointer.is_pointer() } else { pointer.pointee() == Some(pointee) }
    }

    /// True only the first time for a pair, so that what many instructions share is checked and reported once.
    pub fn is_first(&self, one: Id, other: Id) -> bool {
        self.checked.borrow_mut().insert((one, other))
    }

    /// Whether values of the type take a known amount of memory.
    pub fn is_sized(&self, ty: Type<'_>) -> bool {
        self.is_sized_within(ty, limits::TYPE_NESTING)
    }

    fn is_sized_within(&self, ty: Type<'_>, depth: usize) -> bool {
        if !matches!(ty.op(), op::TypeArray | op::TypeVector | op::TypeStruct | op::TypeNamedStruct) {
            return ty.bits().is_some() || matches!(ty.op(), op::TypePointer | op::TypeX86Mmx | op::TypeTarget);
        }
        if let Some(&known) = self.sized.borrow().get(&ty.result()) {
            return known;
        }
        let is_sized = depth > 0 && ty.members().chain(ty.element()).all(|part| self.is_sized_within(part, depth - 1));
        self.sized.borrow_mut().insert(ty.result(), is_sized);
        is_sized
    }
}
