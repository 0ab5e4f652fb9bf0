//! The decorations of each id and member, with those from groups applied.

use super::{Decoration, op};
use crate::{Id, IdMap, Inst, InstRef, Module, Role, Sieve, limits};

const NO_MEMBER: u64 = 0;

#[derive(Clone, Copy, Debug)]
struct Entry {
    target: Id,
    /// The member's index plus one, so that the decorations of the whole come first.
    member: u64,
    kind: Decoration,
    inst: Inst,
    applier: Inst,
}

impl Entry {
    #[inline]
    fn view<'m>(&self, module: &'m Module) -> Decorated<'m> {
        Decorated {
            target: self.target,
            member: self.member.checked_sub(1).map(|index| index as u32),
            kind: self.kind,
            inst: module.inst(self.inst),
            applier: module.inst(self.applier),
        }
    }
}

/// One decoration of one id or member.
#[derive(Clone, Copy, Debug)]
pub struct Decorated<'m> {
    pub target: Id,
    pub member: Option<u32>,
    pub kind: Decoration,
    /// The instruction that names the decoration and holds its parameters.
    pub inst: InstRef<'m>,
    /// The `OpGroupDecorate` or `OpGroupMemberDecorate` that applies it, or else `inst` again.
    pub applier: InstRef<'m>,
}

impl<'m> Decorated<'m> {
    pub fn parameters(self) -> &'m [u32] {
        self.inst.operands_from(if decorates_member(self.inst) { 3 } else { 2 })
    }

    /// The first parameter, or 0.
    pub fn value(self) -> u32 {
        self.parameters().first().copied().unwrap_or(0)
    }
}

fn decorates_member(inst: InstRef<'_>) -> bool {
    matches!(inst.op(), op::MemberDecorate | op::MemberDecorateString | op::MemberDecorateIdEXT)
}

/// Whether `OpDecorateString` can apply it. One that the tables lack may be such.
pub fn takes_string(kind: Decoration) -> bool {
    let row = Decoration::KIND.enumerant(kind.0);
    row.is_none_or(|row| row.parameters.iter().any(|parameter| parameter.kind == super::Kind::String))
}

#[derive(Clone, Debug)]
pub struct Decorations<'m> {
    module: &'m Module,
    /// In order of target, member, and place in the module.
    entries: Vec<Entry>,
    /// Where each id's entries start and end.
    runs: IdMap<[u32; 2]>,
    kinds: Sieve,
    /// The group application at which [`limits::DECORATIONS`] was passed. It and later ones are left out.
    pub overflow: Option<Inst>,
}

impl<'m> Decorations<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self::from_annotations(module, module.insts().filter(|inst| inst.role() == Role::Annotation))
    }

    /// For a caller that has found the annotation instructions already.
    pub fn from_annotations(module: &'m Module, annotations: impl Iterator<Item = InstRef<'m>>) -> Self {
        let mut decorations = Self {
            module,
            entries: Vec::with_capacity(annotations.size_hint().0),
            runs: IdMap::default(),
            kinds: Sieve::default(),
            overflow: None,
        };
        let mut group_appliers = Vec::new();
        for inst in annotations {
            let (member, kind) = match inst.op() {
                op::Decorate | op::DecorateId | op::DecorateString => (NO_MEMBER, inst.get(1)),
                op::GroupDecorate | op::GroupMemberDecorate => {
                    group_appliers.push(inst);
                    continue;
                }
                _ if decorates_member(inst) => (u64::from(inst.word(1)) + 1, inst.get(2)),
                _ => continue,
            };
            let is_for_strings = matches!(inst.op(), op::DecorateString | op::MemberDecorateString);
            let kind = kind.filter(|&kind| !is_for_strings || takes_string(Decoration(kind)));
            let (target, inst) = (inst.id(0), inst.handle());
            decorations.entries.extend(kind.map(|kind| Entry {
                target,
                member,
                kind: Decoration(kind),
                inst,
                applier: inst,
            }));
        }
        decorations.sort();
        if !group_appliers.is_empty() {
            decorations.apply_groups(&group_appliers);
        }
        decorations
    }

    /// Entries with one target and member keep their order, which is that of the module.
    fn sort(&mut self) {
        self.entries.sort_by_key(|entry| u128::from(entry.target.0) << u64::BITS | u128::from(entry.member));
        self.runs.reset(self.module.definitions.dense_ids());
        for (position, entry) in (0..).zip(&self.entries) {
            let [start, end] = self.runs.entry(entry.target);
            (*start, *end) = (if *end == 0 { position } else { *start }, position + 1);
            self.kinds.insert(entry.kind.0);
        }
    }

    fn apply_groups(&mut self, appliers: &[InstRef<'m>]) {
        let mut applied = Vec::new();
        for applier in appliers {
            let group = self.slice(applier.id(0), NO_MEMBER);
            let group = &group[..group.partition_point(|entry| entry.inst < applier.handle())];
            let targets = applier.operands_from(1).chunks_exact(if applier.op() == op::GroupDecorate { 1 } else { 2 });
            if applied.len() + group.len().saturating_mul(targets.len()) > limits::DECORATIONS {
                self.overflow = Some(applier.handle());
                break;
            }
            for words in targets {
                let (target, member) = (Id(words[0]), words.get(1).map_or(NO_MEMBER, |&index| u64::from(index) + 1));
                applied.extend(group.iter().map(|&entry| Entry { target, member, applier: applier.handle(), ..entry }));
            }
        }
        self.entries.append(&mut applied);
        self.entries.sort_unstable_by_key(|entry| (entry.applier, entry.inst));
        self.sort();
    }

    /// The entries of an id and its members.
    #[inline]
    fn run(&self, target: Id) -> &[Entry] {
        let [start, end] = *self.runs.get(target);
        &self.entries[start as usize..end as usize]
    }

    #[inline]
    fn slice(&self, target: Id, member: u64) -> &[Entry] {
        let run = self.run(target);
        if member == NO_MEMBER && run.last().is_none_or(|last| last.member == NO_MEMBER) {
            return run;
        }
        Self::member_in(run, member)
    }

    fn member_in(run: &[Entry], member: u64) -> &[Entry] {
        let rest = &run[run.partition_point(|entry| entry.member < member)..];
        &rest[..rest.partition_point(|entry| entry.member == member)]
    }

    fn view<'a>(&self, entries: &'a [Entry]) -> impl ExactSizeIterator<Item = Decorated<'m>> + Clone + use<'a, 'm> {
        let module = self.module;
        entries.iter().map(move |entry| entry.view(module))
    }

    /// Every decoration, in order of target and member.
    pub fn all(&self) -> impl ExactSizeIterator<Item = Decorated<'m>> + Clone {
        self.view(&self.entries)
    }

    /// The decorations of each id or member that has any.
    pub fn by_target(&self) -> impl Iterator<Item = impl ExactSizeIterator<Item = Decorated<'m>> + Clone> {
        self.entries.chunk_by(|a, b| (a.target, a.member) == (b.target, b.member)).map(|run| self.view(run))
    }

    /// False only if nothing has a decoration of this kind.
    #[inline]
    pub fn may_have(&self, kind: Decoration) -> bool {
        self.kinds.may_hold(kind.0)
    }

    /// Every decoration of one kind, in order of target and member.
    #[inline]
    pub fn of_kind(&self, kind: Decoration) -> impl Iterator<Item = Decorated<'m>> + Clone {
        let entries = if self.may_have(kind) { &self.entries[..] } else { &[] };
        self.view(entries).filter(move |decorated| decorated.kind == kind)
    }

    /// The decorations of an id itself.
    #[inline]
    pub fn of(&self, target: Id) -> impl ExactSizeIterator<Item = Decorated<'m>> + Clone {
        self.view(self.slice(target, NO_MEMBER))
    }

    pub fn of_member(&self, target: Id, index: u32) -> impl ExactSizeIterator<Item = Decorated<'m>> + Clone {
        self.view(self.slice(target, u64::from(index) + 1))
    }

    /// The decorations of an id, then those of its members.
    #[inline]
    pub fn with_members(&self, target: Id) -> impl ExactSizeIterator<Item = Decorated<'m>> + Clone {
        self.view(self.run(target))
    }

    #[inline]
    pub fn find(&self, target: Id, kind: Decoration) -> Option<Decorated<'m>> {
        self.entry(target, kind).map(|entry| entry.view(self.module))
    }

    pub fn find_member(&self, target: Id, index: u32, kind: Decoration) -> Option<Decorated<'m>> {
        self.of_member(target, index).find(|decorated| decorated.kind == kind)
    }

    #[inline]
    pub fn has(&self, target: Id, kind: Decoration) -> bool {
        self.entry(target, kind).is_some()
    }

    #[inline]
    fn entry(&self, target: Id, kind: Decoration) -> Option<&Entry> {
        let run = if self.may_have(kind) { self.run(target) } else { &[] };
        run.iter().take_while(|entry| entry.member == NO_MEMBER).find(|entry| entry.kind == kind)
    }
}
