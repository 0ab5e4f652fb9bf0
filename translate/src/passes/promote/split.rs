//! Splits a variable into cells: one `alloca` for each of its scalars and vectors that is accessed.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::analysis::Functions;
use spvdx_model::llvm::{Type, Value, at, linkage, op};
use spvdx_model::{Id, InstRef, Module, Role};

use super::debug::{Declarations, is_declaration};
use super::holds_as_it_is;
use crate::Result;
use crate::hub::{Address, DataLayout, Emitter, Hub, Marks, Step, accessed_type, space};
use crate::passes::body::plain_access;

/// An access or an initialiser with more scalars than this is better left in memory.
const MOST_SCALARS: u64 = 256;

pub fn held_type(variable: Value<'_>) -> Type<'_> {
    variable.variable_type().unwrap_or(variable.ty())
}

/// A scalar, vector, pointer or opaque value in a variable.
#[derive(Clone, Copy)]
struct Cell<'m> {
    offset: u64,
    ty: Type<'m>,
}

/// The cell that holds the byte at `offset`; none in padding or past the end.
fn cell_at(mut ty: Type<'_>, offset: u64, layout: DataLayout) -> Option<Cell<'_>> {
    let mut start = 0;
    while ty.is_array() || ty.is_struct() {
        let (index, inner) = if let Some(element) = ty.element() {
            let stride = layout.size(element);
            (offset - start)
                .checked_div(stride)
                .filter(|&index| Some(index) < ty.length())
                .map(|index| (index, index * stride))?
        } else {
            (0..).zip(layout.member_offsets(ty)).take_while(|&(_, member)| member <= offset - start).last()?
        };
        (ty, start) = (ty.member(index)?, start + inner);
    }
    (offset - start < layout.size(ty)).then_some(Cell { offset: start, ty })
}

/// How an access of one type at one offset meets the cells.
enum Shape<'m> {
    Whole(Cell<'m>),
    /// One lane of a cell, perhaps as another type of its width.
    Lane(Cell<'m>, u32),
    /// Its parts, each with its offset.
    Parts(Vec<(Type<'m>, u64)>),
}

fn shape<'m>(variable: Type<'m>, access: Type<'m>, offset: u64, layout: DataLayout) -> Option<Shape<'m>> {
    let cell = cell_at(variable, offset, layout);
    if let Some(cell) = cell.filter(|cell| cell.offset == offset && holds_as_it_is(cell.ty, access)) {
        return Some(Shape::Whole(cell));
    }
    if let Some(element) = access.element() {
        let (length, stride) = (access.length().filter(|&length| length <= MOST_SCALARS)?, layout.size(element));
        return Some(Shape::Parts((0..length).map(|index| (element, offset + index * stride)).collect()));
    }
    if access.is_struct() {
        return Some(Shape::Parts(
            access.members().zip(layout.member_offsets(access).into_iter().map(|at| at + offset)).collect(),
        ));
    }
    let cell = cell.filter(|cell| access.bits().is_some() && cell.ty.scalar().bits() == access.bits())?;
    let (within, size) = (offset - cell.offset, layout.size(access));
    (within.is_multiple_of(size) && within / size < cell.ty.lanes().unwrap_or(1))
        .then_some(Shape::Lane(cell, (within / size) as u32))
}

fn fits(variable: Type<'_>, access: Type<'_>, offset: u64, layout: DataLayout, budget: &mut u64) -> bool {
    *budget = budget.saturating_sub(1);
    match shape(variable, access, offset, layout).filter(|_| *budget > 0) {
        Some(Shape::Parts(parts)) => parts.into_iter().all(|(part, at)| fits(variable, part, at, layout, budget)),
        other => other.is_some(),
    }
}

fn is_candidate(inst: InstRef<'_>) -> bool {
    match Value(inst).as_symbol() {
        Some(global) if inst.op() == op::Global => {
            global.address_space() == space::PRIVATE && linkage::is_local(global.linkage())
        }
        _ => inst.op() == op::Alloca && Value(inst.arg(at::Alloca::count)).int() == Some(1),
    }
}

/// The variables that can be split.
pub fn splittable(hub: &Hub) -> BTreeSet<Id> {
    let (module, layout) = (&hub.module, hub.description.data_layout);
    let mut candidates: FxHashSet<_> = module.insts().filter(|&inst| is_candidate(inst)).map(InstRef::result).collect();
    if candidates.is_empty() {
        return BTreeSet::new();
    }
    let (functions, mut homes) = (Functions::new(module), FxHashMap::default());
    let called: FxHashSet<_> = module.insts().filter(|inst| inst.role() == Role::Call).map(|call| call.id(0)).collect();
    let runs_once: FxHashSet<_> =
        hub.description.entry_points.iter().map(|it| it.function).filter(|it| !called.contains(it)).collect();
    for inst in module.insts().filter(|inst| inst.op() != op::DebugVariable && inst.role() != Role::Metadata) {
        inst.for_each_id(|index, id| {
            let pointer = Value(module.def(id));
            if !matches!(pointer.op(), op::Alloca | op::Global | op::GetElementPtr) {
                return;
            }
            if !candidates.contains(&Address::root_of(pointer)) {
                return;
            }
            let address = Address::of(pointer, layout);
            let (root, function) =
                (Value(module.def(address.root)), functions.function_of(inst).map(|function| function.id));
            let is_at_home = *homes.entry(address.root).or_insert(function) == function
                && (root.op() == op::Alloca || function.is_some_and(|function| runs_once.contains(&function)));
            let is_fitting_access = plain_access(inst) == Some(index)
                && address.terms.is_empty()
                && u64::try_from(address.constant).is_ok_and(|at| {
                    fits(held_type(root), accessed_type(Value(inst)), at, layout, &mut { MOST_SCALARS })
                });
            if !(is_at_home && (is_fitting_access || inst.op() == op::GetElementPtr)) {
                candidates.remove(&address.root);
            }
        });
    }
    let can_initialise = |id: &Id| {
        let (variable, ty) = (Value(module.def(*id)), held_type(Value(module.def(*id))));
        variable.op() == op::Alloca || homes.contains_key(id) && fits(ty, ty, 0, layout, &mut { MOST_SCALARS })
    };
    candidates.into_iter().filter(can_initialise).collect()
}

struct Splitter<'m> {
    layout: DataLayout,
    module: &'m Module,
    /// By variable and offset. Each is made at its first access, which need not dominate the others.
    cells: FxHashMap<(Id, u64), Id>,
    declarations: Declarations<'m>,
}

pub fn split(hub: Hub, variables: &BTreeSet<Id>) -> Result<Hub> {
    let layout = hub.description.data_layout;
    hub.rewrite_bodies(|body, out| {
        let declarations = Declarations::of(body, out, |root| variables.contains(root));
        let mut splitter = Splitter { layout, module: body.module, cells: FxHashMap::default(), declarations };
        let root = |inst: InstRef<'_>| {
            let has_pointer = matches!(inst.op(), op::Load | op::Store | op::GetElementPtr) || is_declaration(inst);
            has_pointer.then(|| Address::root_of(Value(inst.arg(0)))).filter(|root| variables.contains(root))
        };
        let roots = body.insts().filter_map(root);
        let globals: BTreeSet<_> = roots.filter(|&root| body.module.def(root).op() == op::Global).collect();
        for inst in body.insts() {
            out.map(inst, |out, inst| {
                Ok(match root(inst) {
                    Some(_) if inst.op() == op::GetElementPtr => Step::Remove,
                    Some(_) => splitter.access(out, inst, &Address::of(Value(inst.arg(0)), layout)),
                    None if inst.op() == op::Alloca && variables.contains(&inst.result()) => Step::Remove,
                    None => Step::Keep,
                })
            })?;
            if inst == body.label(0) {
                globals.iter().for_each(|&global| splitter.initialise(out, global));
            }
        }
        Ok(())
    })
}

impl<'m> Splitter<'m> {
    fn initialise(&mut self, out: &mut Emitter, global: Id) {
        let variable = Value(self.module.def(global));
        if let Some(value) =
            variable.as_symbol().and_then(|symbol| symbol.initializer()).filter(|value| !value.is_undef())
        {
            out.stand_in_for(*variable);
            self.write(out, global, held_type(variable), 0, value.result());
        }
    }

    fn access(&mut self, out: &mut Emitter, inst: InstRef<'_>, address: &Address) -> Step {
        let (inst, offset) = (self.module.inst(inst.handle()), address.constant as u64);
        out.marks = Marks::NONE;
        match inst.op() {
            op::Load => return Step::Replace(self.read(out, address.root, accessed_type(Value(inst)), offset)),
            op::Store => self.write(out, address.root, accessed_type(Value(inst)), offset, inst.id(at::Store::value)),
            _ => {}
        }
        Step::Remove
    }

    fn shape(&self, variable: Id, access: Type<'m>, offset: u64) -> Shape<'m> {
        shape(held_type(Value(self.module.def(variable))), access, offset, self.layout)
            .expect("`splittable` saw that it fits")
    }

    fn pointer(&mut self, out: &mut Emitter, variable: Id, cell: Cell<'_>) -> Id {
        *self.cells.entry((variable, cell.offset)).or_insert_with(|| {
            let pointer = out.alloca(cell.ty.result());
            out.tables().set_name(pointer, Value(self.module.def(variable)).name());
            self.declarations.declare_cell(out, Value(self.module.def(variable)), cell.offset, pointer, self.layout);
            pointer
        })
    }

    fn read(&mut self, out: &mut Emitter, variable: Id, access: Type<'m>, offset: u64) -> Id {
        match self.shape(variable, access, offset) {
            Shape::Whole(cell) => {
                let pointer = self.pointer(out, variable, cell);
                out.load(access.result(), pointer)
            }
            Shape::Lane(cell, lane) => {
                let whole = self.read(out, variable, cell.ty, cell.offset);
                let part = out.extract(whole, lane);
                out.cast(op::BitCast, part, access.result())
            }
            Shape::Parts(parts) => {
                let parts: Vec<_> = parts.into_iter().map(|(part, at)| self.read(out, variable, part, at)).collect();
                out.compose(access.result(), &parts)
            }
        }
    }

    fn write(&mut self, out: &mut Emitter, variable: Id, access: Type<'m>, offset: u64, value: Id) {
        match self.shape(variable, access, offset) {
            Shape::Whole(cell) => {
                let pointer = self.pointer(out, variable, cell);
                out.store(pointer, value);
            }
            Shape::Lane(cell, lane) => {
                let mut whole = out.cast(op::BitCast, value, cell.ty.scalar().result());
                if cell.ty.is_vector() {
                    let old = self.read(out, variable, cell.ty, cell.offset);
                    whole = out.insert(old, whole, lane);
                }
                self.write(out, variable, cell.ty, cell.offset, whole);
            }
            Shape::Parts(parts) => {
                for (index, (part, at)) in (0..).zip(parts) {
                    let piece = out.extract(value, index);
                    self.write(out, variable, part, at, piece);
                }
            }
        }
    }
}
