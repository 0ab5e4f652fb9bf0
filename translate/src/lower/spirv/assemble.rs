//! Puts the sections in order, without what nothing uses, and numbers the ids afresh.

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use spvdx_model::spirv::{AddressingModel, ExecutionMode, ExecutionModel, StorageClass, Version, op};
use spvdx_model::{Id, IdMap, Inst, InstRef, Module, Role};

use super::out::{Out, with_string};

/// An entry point, by the output's ids.
pub struct Entry<'h> {
    pub function: Id,
    pub name: &'h str,
    pub model: ExecutionModel,
    pub modes: Vec<(ExecutionMode, Vec<u32>)>,
    pub signature: Vec<Id>,
    pub notes: Vec<String>,
}

/// Whether the parameters of a mode are ids.
fn takes_ids(mode: ExecutionMode) -> bool {
    let row = ExecutionMode::KIND.enumerant(mode.0);
    row.is_some_and(|row| row.parameters.iter().any(|parameter| parameter.kind.is_id()))
}

/// The whole module but for its capabilities and extensions.
pub fn assemble(mut out: Out, entries: &[Entry<'_>]) -> Module {
    keep_interface(&mut out, entries);
    let is_live = live(&out);
    let settings = settings(&mut out, &is_live, entries);
    let mut decorations = FxHashSet::with_capacity_and_hasher(out.decorations.len(), FxBuildHasher);
    let insts = |section: &[Inst]| section.iter().map(|&inst| out.module.inst(inst)).collect::<Vec<_>>();
    let (imports, strings) = insts(&out.preamble).into_iter().partition(|inst| inst.op() == op::ExtInstImport);
    let is_about_live = |inst: &InstRef| *is_live.get(inst.id(0));
    let mut notes = insts(&out.names);
    notes.extend(insts(&out.decorations).into_iter().filter(|inst| decorations.insert((inst.op(), inst.operands()))));
    notes.retain(is_about_live);
    let sections = [imports, insts(&settings), strings, notes, insts(&out.globals), insts(&out.code)];
    let stays = |inst: &&InstRef| inst.result().is_none() || *is_live.get(inst.result());
    renumbered(&out.module, sections.iter().flatten().filter(stays).copied())
}

pub fn keep_interface(out: &mut Out, entries: &[Entry<'_>]) {
    out.kept.extend(entries.iter().flat_map(|entry| &entry.signature));
}

pub fn live(out: &Out) -> IdMap<bool> {
    let (mut is_live, mut pending) = (out.module.id_map::<bool>(), out.kept.clone());
    for inst in out.code.iter().map(|&inst| out.module.inst(inst)) {
        if inst.result().is_none() {
            inst.for_each_id(|_, id| pending.push(id));
        } else if matches!(inst.role(), Role::Function | Role::Parameter | Role::Label) {
            pending.push(inst.result());
        }
    }
    while let Some(id) = pending.pop() {
        if id.is_some() && !std::mem::replace(is_live.entry(id), true) {
            pending.push(out.type_of(id));
            out.def(id).for_each_id(|_, id| pending.push(id));
        }
    }
    is_live
}

fn settings(out: &mut Out, is_live: &IdMap<bool>, entries: &[Entry<'_>]) -> Vec<Inst> {
    let references = references(out, is_live);
    let is_physical = |inst: InstRef| {
        inst.op() == op::TypePointer
            && inst.word(0) == StorageClass::PhysicalStorageBuffer.0
            && *is_live.get(inst.result())
    };
    let has_addresses = out.globals.iter().any(|&inst| is_physical(out.module.inst(inst)));
    let addressing = if has_addresses { AddressingModel::PhysicalStorageBuffer64 } else { AddressingModel::Logical };
    let mut settings = vec![(op::MemoryModel, vec![out.addressing.unwrap_or(addressing).0, out.memory_model.0])];
    for entry in entries {
        let mut operands = with_string(&[entry.model.0, entry.function.0], entry.name.as_bytes());
        operands.extend(interface(&out.module, &references, entry));
        settings.push((op::EntryPoint, operands));
    }
    let mut seen = FxHashSet::default();
    for entry in entries {
        let modes = entry.modes.iter().map(|(mode, literals)| [&[entry.function.0, mode.0], &literals[..]].concat());
        settings.extend(modes.filter(|mode| seen.insert(mode.clone())).map(|mode| {
            (if takes_ids(ExecutionMode(mode[1])) { op::ExecutionModeId } else { op::ExecutionMode }, mode)
        }));
    }
    let notes = entries.iter().flat_map(|entry| &entry.notes);
    settings.extend(notes.map(|note| (op::SourceExtension, with_string(&[], note.as_bytes()))));
    settings.into_iter().map(|(op, operands)| out.module.push(op, Id::NONE, Id::NONE, &operands, 0)).collect()
}

/// The functions and variables that each function names.
fn references(out: &Out, is_live: &IdMap<bool>) -> FxHashMap<Id, Vec<Id>> {
    let (mut references, mut function) = (FxHashMap::<Id, Vec<Id>>::default(), Id::NONE);
    for inst in out.code.iter().map(|&inst| out.module.inst(inst)) {
        if inst.op() == op::Function {
            function = inst.result();
        } else if inst.result().is_none() || *is_live.get(inst.result()) {
            inst.for_each_id(|_, id| {
                if leads_to_variables(out.def(id)) {
                    references.entry(function).or_default().push(id);
                }
            });
        }
    }
    for inst in out.globals.iter().map(|&inst| out.module.inst(inst)).filter(|&inst| leads_to_variables(inst)) {
        inst.for_each_id(|_, id| references.entry(inst.result()).or_default().push(id));
    }
    references
}

/// Whether it is a variable or a function, or a kernel's constant that may hold the address of one.
fn leads_to_variables(inst: InstRef<'_>) -> bool {
    matches!(inst.op(), op::Variable | op::Function | op::SpecConstantOp | op::SpecConstantComposite)
}

fn interface(module: &Module, references: &FxHashMap<Id, Vec<Id>>, entry: &Entry<'_>) -> Vec<u32> {
    let (mut reached, mut seen) = (entry.signature.clone(), FxHashSet::default());
    reached.push(entry.function);
    reached.retain(|&id| seen.insert(id));
    let mut next = 0;
    while let Some(id) = reached.get(next) {
        let named = references.get(id).into_iter().flatten();
        reached.extend(named.filter(|&&id| seen.insert(id)));
        next += 1;
    }
    let lists_all = module.spirv().is_some_and(|header| header.version >= Version::V1_4);
    let is_listed = |inst: &InstRef| match StorageClass(inst.word(0)) {
        _ if inst.op() != op::Variable => false,
        StorageClass::Input | StorageClass::Output => true,
        class => lists_all && class != StorageClass::Function,
    };
    reached.into_iter().map(|id| module.def(id)).filter(is_listed).map(|inst| inst.result().0).collect()
}

fn renumbered<'m>(old: &Module, insts: impl Iterator<Item = InstRef<'m>> + Clone) -> Module {
    let (mut module, mut ids) = (Module::new(old.dialect.clone()), old.id_map::<Id>());
    module.reserve(old.len(), old.pool().len());
    for inst in insts.clone().filter(|inst| inst.result().is_some()) {
        *ids.entry(inst.result()) = module.fresh_id();
    }
    for inst in insts {
        let (type_id, result) = (*ids.get(inst.type_id()), *ids.get(inst.result()));
        let new = module.push(inst.op(), type_id, result, inst.operands(), inst.offset() as u32);
        let operands = module.operands_mut(new);
        inst.for_each_id(|index, id| operands[index] = ids.get(id).0);
    }
    module
}
