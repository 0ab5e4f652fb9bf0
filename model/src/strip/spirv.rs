//! Removes from SPIR-V what only debuggers and reflection read.

use crate::spirv::{self, Decoration, ExtSet, Extension, Version, op};
use crate::{Id, IdMap, InstRef, Module, Role};

const REFLECTION: [Decoration; 3] = [Decoration::UserSemantic, Decoration::CounterBuffer, Decoration::UserTypeGOOGLE];

/// The extensions that go unless an instruction that stays needs them.
const EXTENSIONS: [Extension; 5] = [
    Extension::SPV_GOOGLE_decorate_string,
    Extension::SPV_GOOGLE_hlsl_functionality1,
    Extension::SPV_GOOGLE_user_type,
    Extension::SPV_KHR_non_semantic_info,
    Extension::SPV_KHR_relaxed_extended_instruction,
];

/// Removes debug instructions, non-semantic and debug-info sets and reflection decorations, with the constants and
/// extensions that only those needed. Ids keep their numbers.
pub fn strip(module: &mut Module) {
    let gone = removed_ids(module);
    module.retain(|inst| match inst.role() {
        _ if inst.result().is_some() => !gone.get(inst.result()),
        Role::Annotation => !is_reflection(inst) && !gone.get(inst.id(0)),
        role => role != Role::Debug,
    });
    let version = module.spirv().map_or(Version::LATEST, |header| header.version);
    let is_needed = |extension| module.insts().any(|inst| needs(inst, extension, version));
    let unneeded: Vec<_> = EXTENSIONS.into_iter().filter(|&extension| !is_needed(extension)).collect();
    module.retain(|inst| inst.op() != op::Extension || !unneeded.iter().any(|it| inst.string_is(0, it.name())));
}

fn is_debug_set(import: InstRef<'_>) -> bool {
    spirv::is_non_semantic(import)
        || matches!(ExtSet::imported_by(import), Some(ExtSet::DebugInfo | ExtSet::OpenClDebugInfo))
}

fn is_debug(inst: InstRef<'_>) -> bool {
    match inst.op() {
        op::ExtInstImport => is_debug_set(inst),
        op::ExtInst | op::ExtInstWithForwardRefsKHR => is_debug_set(inst.arg(0)),
        _ => inst.role() == Role::Debug,
    }
}

fn is_reflection(inst: InstRef<'_>) -> bool {
    let at = match inst.op() {
        op::Decorate | op::DecorateId | op::DecorateString => 1,
        op::MemberDecorate | op::MemberDecorateString => 2,
        _ => return false,
    };
    REFLECTION.contains(&Decoration(inst.word(at)))
}

fn needs(inst: InstRef<'_>, extension: Extension, version: Version) -> bool {
    if spirv::is_non_semantic(inst) {
        return extension == Extension::SPV_KHR_non_semantic_info;
    }
    spirv::opcode_info(inst.op()).is_some_and(|info| {
        info.needs.extensions.contains(&extension) && info.needs.since.is_none_or(|since| version < since)
    })
}

/// Visits the ids that an instruction uses. Any word that cannot be decoded may be one.
fn for_each_use(inst: InstRef<'_>, mut visit: impl FnMut(Id)) {
    inst.for_each_id(|_, id| visit(id));
    if let Err(error) = spirv::decode(inst, |_| {}) {
        inst.ids_from(error.index).for_each(visit);
    }
}

/// The results of debug instructions and the scalar constants that those use, but for what the program uses too.
fn removed_ids(module: &Module) -> IdMap<bool> {
    let mut gone = module.id_map();
    for inst in module.insts().filter(|&inst| is_debug(inst)) {
        *gone.entry(inst.result()) = inst.result().is_some();
        inst.for_each_id(|_, id| {
            let is_constant =
                matches!(module.def(id).op(), op::Constant | op::ConstantTrue | op::ConstantFalse | op::Undef);
            if is_constant && inst.op() != op::Name {
                *gone.entry(id) = true;
            }
        });
    }
    let mut users: Vec<_> = module.insts().filter(|&inst| !is_debug(inst) && !is_reflection(inst)).collect();
    while let Some(user) = users.pop() {
        for_each_use(user, |id| {
            // A decoration goes with the debug instruction that it decorates.
            let is_target = user.role() == Role::Annotation && id == user.id(0);
            if *gone.get(id) && !(is_target && is_debug(module.def(id))) {
                *gone.entry(id) = false;
                users.push(module.def(id));
            }
        });
    }
    gone
}
