//! Decides what of a hull shader each of its two functions keeps, and whether that computes the same.

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::analysis::{ControlFlow, Graph};
use spvdx_model::llvm::{Symbol, Value, at, int_predicate, op};
use spvdx_model::spirv::{BuiltIn, Decoration, op as spv};
use spvdx_model::{Id, InstRef, Role};

use super::graphics::is_native;
use super::outputs::{Copies, output_access};
use crate::hub::{Address, Description, Emitter, Operation, StageVariable, Step, accessed_type, space};
use crate::passes::{Body, has_effect};
use crate::{Descriptor, Failure, Result};

/// What an instruction means to the two functions.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Plain,
    Invocation,
    Barrier,
    /// Of this output.
    PointLoad(Id),
    PointStore(Id),
    /// To this variable, which each function has for itself.
    LocalStore(Id),
    PatchLoad,
    PatchStore,
    /// It reads a resource that an effect may change.
    Read,
    Effect,
}

pub struct Phases<'m> {
    pub body: Body<'m>,
    code: Vec<(InstRef<'m>, Kind)>,
    /// For each block, whether only the first invocation runs it.
    is_guarded: Vec<bool>,
    /// The comparisons that guard those blocks, each with its value for the other invocations.
    guards: Vec<(Id, bool)>,
    written: FxHashSet<Touched>,
}

pub fn is_of_patch(variable: &StageVariable) -> bool {
    variable.has(Decoration::Patch)
        || matches!(variable.built_in, Some(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner))
}

/// The descriptor whose memory a read or an effect touches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Touched {
    Only(Descriptor),
    Any,
}

impl Touched {
    fn by(inst: InstRef<'_>, description: &Description) -> Option<Self> {
        let accessed = match inst.op() {
            op::Load | op::Store | op::AtomicRmw | op::CmpXchg => Value(inst.arg(0)),
            op::Native if !is_native(inst, spv::MemoryBarrier) => Operation::argument(inst, 0),
            _ => return None,
        };
        let root = Value(inst.module().def(Address::root_of(accessed)));
        let root = if is_native(*root, spv::ImageTexelPointer) { Operation::argument(*root, 0) } else { root };
        let global = Some(root.id(at::Resource::variable)).filter(|_| root.op() == op::Resource);
        let alone = global.filter(|&global| description.decoration(global, Decoration::Aliased).is_none());
        Some(alone.and_then(|global| description.resources.get(&global)?.descriptor).map_or(Self::Any, Self::Only))
    }

    fn meets(self, other: Self) -> bool {
        self == other || self == Self::Any || other == Self::Any
    }
}

fn kind_of(inst: InstRef<'_>, description: &Description) -> Kind {
    let is_access = matches!(inst.op(), op::Load | op::Store | op::AtomicRmw | op::CmpXchg);
    let root = is_access.then(|| Value(inst.module().def(Address::root_of(Value(inst.arg(0))))));
    let variable = root.and_then(|root| description.stage_variables.get(&root.result()));
    let is_patch = variable.is_some_and(is_of_patch);
    match (root.and_then(|root| root.ty().address_space()), inst.op() == op::Load) {
        _ if variable.is_some_and(|it| it.built_in == Some(BuiltIn::InvocationId)) => Kind::Invocation,
        (Some(space::OUTPUT), true) if is_patch => Kind::PatchLoad,
        (Some(space::OUTPUT), false) if is_patch => Kind::PatchStore,
        (Some(space::OUTPUT), true) => Kind::PointLoad(root.map_or(Id::NONE, |root| root.result())),
        (Some(space::OUTPUT), false) => Kind::PointStore(root.map_or(Id::NONE, |root| root.result())),
        (Some(space::FUNCTION | space::PRIVATE), _)
            if let Some(root) =
                root.filter(|it| inst.op() == op::Store && matches!(it.op(), op::Alloca | op::Global)) =>
        {
            Kind::LocalStore(root.result())
        }
        (Some(space::FUNCTION | space::PRIVATE | space::INPUT | space::UNIFORM | space::PUSH_CONSTANT), _) => {
            Kind::Plain
        }
        (Some(_), true) => Kind::Read,
        _ if is_native(inst, spv::ControlBarrier) => Kind::Barrier,
        _ if is_native(inst, spv::ImageRead) => Kind::Read,
        _ if Operation::of(inst).is_some_and(|it| it.to_string().contains("RayQuery")) => Kind::Plain,
        _ if has_effect(inst) && !matches!(inst.role(), Role::Terminator | Role::Label) && inst.op() != op::InLoop => {
            Kind::Effect
        }
        _ => Kind::Plain,
    }
}

impl<'m> Phases<'m> {
    pub fn new(body: Body<'m>, description: &Description) -> Self {
        let mut code: Vec<_> = body.insts().map(|inst| (inst, kind_of(inst, description))).collect();
        let effects = code.iter().filter(|it| it.1 == Kind::Effect);
        let written: FxHashSet<_> = effects.filter_map(|it| Touched::by(it.0, description)).collect();
        for (read, kind) in code.iter_mut().filter(|it| it.1 == Kind::Read) {
            if !Touched::by(*read, description).is_some_and(|own| written.iter().any(|other| other.meets(own))) {
                *kind = Kind::Plain;
            }
        }
        let ControlFlow { predecessors, dominators, .. } = body.flow();
        let is_invocation =
            |value: Value<'_>| value.op() == op::Load && kind_of(*value, description) == Kind::Invocation;
        let (mut starts, mut guards) = (Vec::new(), Vec::new());
        for branch in body.insts().filter(|inst| inst.op() == op::CondBr) {
            let test = Value(branch.arg(at::CondBr::condition));
            let (left, right, predicate) = (test.operand(0), test.operand(1), test.word(at::ICmp::predicate));
            let is_test = test.op() == op::ICmp
                && (is_invocation(left) && right.is_zero() || is_invocation(right) && left.is_zero());
            let side = if predicate == int_predicate::EQ { at::CondBr::if_true } else { at::CondBr::if_false };
            let first = body.block_of(branch.id(side)).filter(|&first| predecessors.successors(first).len() == 1);
            if let Some(first) = first.filter(|_| is_test && matches!(predicate, int_predicate::EQ | int_predicate::NE))
            {
                starts.push(first);
                guards.push((test.result(), predicate == int_predicate::NE));
            }
        }
        let blocks = 0..body.blocks().len() as u32;
        let mut is_guarded: Vec<_> =
            blocks.map(|block| starts.iter().any(|&start| dominators.dominates(start, block))).collect();
        // The patch constant function's first block comes before its loop over the invocations.
        is_guarded[0] = code.iter().any(|(inst, kind)| *kind == Kind::Invocation && inst.op() == op::Store);
        Self { body, code, is_guarded, guards, written }
    }

    fn block(&self, inst: InstRef<'_>) -> usize {
        self.body.block_of(inst.result()).unwrap_or(0) as usize
    }

    fn of_kind(&self, is_it: impl Fn(Kind, bool) -> bool) -> impl Iterator<Item = InstRef<'m>> {
        self.code.iter().filter(move |(inst, kind)| is_it(*kind, self.is_guarded[self.block(*inst)])).map(|it| it.0)
    }

    pub fn runs_once(&self) -> bool {
        self.of_kind(|kind, is_guarded| kind == Kind::PatchStore && !is_guarded).next().is_none()
    }

    /// The instructions that may run after any of `sources`, or before any if not `is_forward`.
    fn beside(&self, sources: impl Iterator<Item = InstRef<'m>>, is_forward: bool) -> FxHashSet<Id> {
        // The loop over the invocations does not order one invocation's code.
        let start = self
            .of_kind(|kind, _| kind == Kind::Invocation)
            .find(|it| it.op() == op::Store)
            .map(|it| self.block(it) as u32);
        let all = self.body.cfg();
        let graph = Graph::build(all.len(), |block, list| {
            list.extend(all.successors(block).iter().filter(|&&next| Some(next) != start))
        });
        let graph = if is_forward { graph } else { graph.reversed() };
        let (sources, mut is_reached): (FxHashSet<_>, _) =
            (sources.map(InstRef::result).collect(), vec![false; graph.len()]);
        let starts = self.code.iter().filter(|it| sources.contains(&it.0.result()));
        let mut pending: Vec<_> = starts.flat_map(|it| graph.successors(self.block(it.0) as u32)).copied().collect();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_reached[block as usize], true) {
                pending.extend(graph.successors(block));
            }
        }
        let (mut found, mut open, mut order) =
            (FxHashSet::default(), None, self.code.iter().map(|it| it.0).collect::<Vec<_>>());
        if !is_forward {
            order.reverse();
        }
        for inst in order {
            if is_reached[self.block(inst)] || open == Some(self.block(inst)) {
                found.insert(inst.result());
            }
            open = if sources.contains(&inst.result()) { Some(self.block(inst)) } else { open };
        }
        found
    }

    fn is_own_point(&self, load: InstRef<'_>, description: &Description) -> bool {
        let address = Address::of(Value(load.arg(0)), description.data_layout);
        let stride = Symbol(load.module().def(address.root))
            .value_type()
            .element()
            .map(|it| description.data_layout.size(it) as i64);
        address.terms.first().is_some_and(|term| {
            Some(term.stride) == stride
                && (0..term.stride).contains(&address.constant)
                && kind_of(load.module().def(term.index), description) == Kind::Invocation
        })
    }

    /// The loads of control points that a store may follow, so that the final value will not do for them.
    fn early_loads(&self) -> FxHashSet<Id> {
        let loaded =
            self.code.iter().filter_map(|it| if let Kind::PointLoad(output) = it.1 { Some(output) } else { None });
        let loaded: FxHashSet<_> = loaded.collect();
        let of_output = |output| {
            let before = self.beside(self.of_kind(move |kind, _| kind == Kind::PointStore(output)), false);
            self.of_kind(move |kind, _| kind == Kind::PointLoad(output))
                .map(InstRef::result)
                .filter(move |load| before.contains(load))
        };
        loaded.into_iter().flat_map(of_output).collect()
    }

    /// As [`Self::beside`], with a barrier on the way.
    fn beyond_barrier(&self, sources: impl Iterator<Item = InstRef<'m>>, is_forward: bool) -> FxHashSet<Id> {
        let near = self.beside(sources, is_forward);
        self.beside(self.of_kind(|kind, _| kind == Kind::Barrier).filter(|it| near.contains(&it.result())), is_forward)
    }

    /// The accesses of resources by every invocation that a barrier orders with an effect, and one function would not.
    fn unordered(&self, description: &Description, is_patch: bool) -> FxHashSet<Id> {
        let mut found = FxHashSet::default();
        for &memory in self.written.iter().filter(|_| !(is_patch && self.runs_once())) {
            let touches = |&inst: &InstRef<'_>| Touched::by(inst, description).is_some_and(|own| own.meets(memory));
            let own_effects = self.of_kind(|kind, is_guarded| kind == Kind::Effect && is_guarded == is_patch);
            let mut apart = self.beyond_barrier(own_effects.filter(touches), false);
            if !is_patch {
                apart.extend(self.beyond_barrier(self.of_kind(|kind, _| kind == Kind::Effect).filter(touches), true));
            }
            let accesses = self.of_kind(|kind, is_guarded| matches!(kind, Kind::Read | Kind::Effect) && !is_guarded);
            found.extend(accesses.filter(touches).map(InstRef::result).filter(|access| apart.contains(access)));
        }
        found
    }

    /// The accesses of the patch that a barrier orders after another invocation's store. The patch constant function
    /// runs the invocations one after another, so it has no such order.
    fn reordered(&self, description: &Description) -> FxHashSet<Id> {
        let barriers = || self.of_kind(|kind, _| kind == Kind::Barrier);
        if self.runs_once() || barriers().next().is_none() {
            return FxHashSet::default();
        }
        let is_initialiser = |store: &InstRef<'_>| self.block(*store) == 0 && self.is_guarded[0];
        let stores = || self.of_kind(|kind, _| kind == Kind::PatchStore).filter(|store| !is_initialiser(store));
        let (late, before_barrier) = (self.beyond_barrier(stores(), true), self.beside(barriers(), false));
        let reach = |access: InstRef<'_>| {
            let address = Address::of(Value(access.arg(0)), description.data_layout);
            let end =
                address.constant.saturating_add_unsigned(description.data_layout.size(accessed_type(Value(access))));
            (address.root, if address.terms.is_empty() { address.constant..end } else { i64::MIN..i64::MAX })
        };
        let early: FxHashSet<_> =
            stores().filter(|store| before_barrier.contains(&store.result())).map(reach).collect();
        let is_reordered = |&access: &InstRef<'_>| {
            let (root, own) = reach(access);
            early
                .iter()
                .any(|(other_root, other)| *other_root == root && other.start < own.end && own.start < other.end)
        };
        let accesses = self.of_kind(|kind, _| matches!(kind, Kind::PatchLoad | Kind::PatchStore));
        accesses.filter(|access| late.contains(&access.result())).filter(is_reordered).map(InstRef::result).collect()
    }

    /// Emits one of the two functions.
    pub fn emit(&self, out: &mut Emitter, is_patch: bool) -> Result {
        let description = out.description.clone();
        let is_kept = |kind, is_guarded| match kind {
            Kind::PointStore(_) => !is_patch,
            Kind::PatchStore => is_patch,
            _ => kind == Kind::Effect && is_guarded == is_patch,
        };
        // The control point function need not enter the guarded code if that does nothing for it.
        let skips_guarded = !is_patch && self.skips_guarded();
        let early = if is_patch { self.early_loads() } else { FxHashSet::default() };
        let uses_copy = |inst: InstRef<'_>, kind| match kind {
            Kind::PointLoad(_) => {
                (!is_patch || early.contains(&inst.result())) && self.is_own_point(inst, &description)
            }
            _ => kind == Kind::PatchLoad && is_patch,
        };
        let is_run = |&&(inst, _): &&(InstRef<'_>, Kind)| !(skips_guarded && self.is_guarded[self.block(inst)]);
        let (mut roots, mut local_stores) = (Vec::new(), FxHashMap::<Id, Vec<_>>::default());
        for &(inst, kind) in self.code.iter().filter(is_run) {
            if let Kind::LocalStore(variable) = kind {
                local_stores.entry(variable).or_default().push(inst);
            } else if is_kept(kind, self.is_guarded[self.block(inst)]) || kind == Kind::Plain && has_effect(inst) {
                roots.push(inst);
            }
        }
        let needed = self.needed(roots, local_stores, &description, uses_copy);
        let others =
            self.beside(self.of_kind(|kind, is_guarded| kind == Kind::Effect && is_guarded != is_patch), !is_patch);
        let (reordered, unordered) = (self.reordered(&description), self.unordered(&description, is_patch));
        for &(inst, kind) in self.code.iter().filter(|it| needed.contains(&it.0.result())) {
            let is_lost = match kind {
                Kind::PointLoad(_) => !uses_copy(inst, kind) && (!is_patch || early.contains(&inst.result())),
                Kind::PatchLoad => !is_patch || reordered.contains(&inst.result()),
                Kind::PatchStore => reordered.contains(&inst.result()),
                Kind::Read => others.contains(&inst.result()),
                Kind::Effect => self.is_guarded[self.block(inst)] != is_patch,
                _ => false,
            };
            if is_lost || unordered.contains(&inst.result()) {
                let feature = "hull shader's phases: Direct3D computes each control point alone, and then the patch";
                return Err(Failure::unsupported(inst, feature));
            }
        }
        let address = |inst: InstRef<'_>| output_access(inst, description.data_layout);
        let copied = self.code.iter().filter(|&&(inst, kind)| uses_copy(inst, kind) && needed.contains(&inst.result()));
        let (mut copies, mut invocation) = (None, Id::NONE);
        for &(inst, kind) in &self.code {
            let is_kept = is_kept(kind, self.is_guarded[self.block(inst)]);
            out.map(inst, |out, inst| {
                let copies = copies.get_or_insert_with(|| {
                    Copies::allocate(out, copied.clone().filter_map(|it| Some(address(it.0)?.root)))
                });
                let guard = self.guards.iter().find(|guard| skips_guarded && guard.0 == inst.result());
                Ok(match (kind, address(inst)) {
                    _ if let Some(&(_, holds)) = guard.filter(|_| inst.op() == op::ICmp) => {
                        Step::Replace(out.int(1, holds.into()))
                    }
                    (Kind::Invocation, _) if inst.op() == op::Store => {
                        invocation = inst.id(at::Store::value);
                        Step::Remove
                    }
                    (Kind::Invocation, _) if is_patch => Step::Replace(invocation),
                    (Kind::PointStore(_) | Kind::PatchStore, Some(address)) => {
                        if needed.contains(&inst.result()) {
                            copies.follow(out, inst, &address);
                        }
                        if is_kept { Step::Keep } else { Step::Remove }
                    }
                    (_, Some(address)) if uses_copy(inst, kind) => copies.follow(out, inst, &address),
                    (Kind::LocalStore(_), _) if !needed.contains(&inst.result()) => Step::Remove,
                    (Kind::Barrier, _) => Step::Remove,
                    (Kind::Effect, _) if !is_kept && inst.type_id().is_some() => {
                        Step::Replace(out.undef(inst.type_id()))
                    }
                    (Kind::Effect, _) if !is_kept => Step::Remove,
                    _ => Step::Keep,
                })
            })?;
        }
        Ok(())
    }

    /// Whether the guarded code leaves nothing behind for a control point, and its tests serve only to enter it.
    fn skips_guarded(&self) -> bool {
        let is_guarded = |id| self.body.block_of(id).is_some_and(|block| self.is_guarded[block as usize]);
        let is_test = |id| self.guards.iter().any(|guard| guard.0 == id);
        let after = self.beside(self.of_kind(|_, is_guarded| is_guarded), true);
        let leaves_nothing = |&(inst, kind): &(InstRef<'_>, Kind)| {
            let is_later = is_guarded(inst.result()) || after.contains(&inst.result());
            let mut uses_test = false;
            inst.for_each_id(|_, id| uses_test |= is_test(id) && inst.op() != op::CondBr);
            let matters = matches!(kind, Kind::PointStore(_)) || kind == Kind::Effect && !is_guarded(inst.result());
            !(uses_test || matters && (is_later || self.follows_test(inst)))
        };
        self.code.iter().all(leaves_nothing)
    }

    /// Blocks come after their dominators, so what a test decides comes after it.
    fn follows_test(&self, inst: InstRef<'_>) -> bool {
        self.guards.iter().any(|guard| inst.module().def(guard.0).handle() < inst.handle())
    }

    /// What `roots` compute with. A load from a copy needs every store to its output, and a variable all its own.
    fn needed(
        &self,
        mut pending: Vec<InstRef<'m>>,
        mut local_stores: FxHashMap<Id, Vec<InstRef<'m>>>,
        description: &Description,
        uses_copy: impl Fn(InstRef<'_>, Kind) -> bool,
    ) -> FxHashSet<Id> {
        let (mut needed, mut copied) = (FxHashSet::default(), FxHashSet::default());
        let root = |inst| output_access(inst, description.data_layout).map(|address| address.root);
        while let Some(inst) = pending.pop() {
            pending.extend(local_stores.remove(&inst.result()).into_iter().flatten());
            if inst.role().is_executed() && needed.insert(inst.result()) {
                inst.for_each_id(|_, id| pending.push(inst.module().def(id)));
                if let Some(output) =
                    root(inst).filter(|&it| uses_copy(inst, kind_of(inst, description)) && copied.insert(it))
                {
                    pending.extend(
                        self.code.iter().map(|it| it.0).filter(|&it| it.op() == op::Store && root(it) == Some(output)),
                    );
                }
            }
        }
        needed
    }
}
