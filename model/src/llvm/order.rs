//! Puts what a builder added in any order into the order of a module.

use std::ops::Range;

use super::op;
use crate::{Id, Inst, InstRef, Module, Role};

/// The parts of a function, in order. Its places are these plus its first, which follows the previous function's last.
const HEAD: u32 = 0;
const LOCALS: u32 = 1;
const BODY: u32 = 2;
const PARTS: u32 = 3;
/// The place of what is outside the functions.
const OUTSIDE: u32 = 0;

/// Keeps the first `settled` instructions, drops those from there to `start`, and sorts the rest. Constants and
/// metadata before `inherited` stay in their functions.
pub(super) fn arrange(module: &mut Module, settled: usize, start: usize, inherited: usize) {
    let mut places = places(module, start, inherited);
    move_uses_of_locals(module, start, settled..inherited, &mut places);

    let mut end = start;
    let mut runs: Vec<_> = (places.chunk_by(u32::eq))
        .map(|run| {
            end += run.len();
            (run[0], end - run.len()..end)
        })
        .collect();
    runs.sort_by_key(|run| run.0);

    // What is at its new position already stays there.
    let (mut staying, mut moving) = (settled, &runs[..]);
    while let Some(((_, run), rest)) = moving.split_first().filter(|(first, _)| first.1.start == staying) {
        (staying, moving) = (run.end, rest);
    }
    module.replace_tail(staying, moving.iter().map(|run| run.1.clone()));
}

/// Moves the types, constants and metadata that bitcode has in functions out of them, but for what wraps their values.
pub fn move_declarations_out(module: &mut Module) {
    arrange(module, 0, 0, 0);
}

/// The place of each instruction from `start` on.
fn places(module: &Module, start: usize, inherited: usize) -> Vec<u32> {
    let (mut open, mut count) = (Vec::new(), OUTSIDE + 1);
    let within = |function: Option<u32>, part| function.map_or(OUTSIDE, |first| first + part);
    let place = |inst: InstRef<'_>| match inst.role() {
        Role::Function => {
            open.push(count);
            count += PARTS;
            within(open.last().copied(), HEAD)
        }
        Role::FunctionEnd => within(open.pop(), BODY),
        Role::Parameter => within(open.last().copied(), HEAD),
        Role::Constant | Role::Metadata if inst.handle().index() < inherited => within(open.last().copied(), LOCALS),
        Role::Setting | Role::Annotation | Role::Type | Role::Variable | Role::Constant | Role::Metadata => OUTSIDE,
        _ => within(open.last().copied(), BODY),
    };
    loose(module, start).map(place).collect()
}

fn loose(module: &Module, start: usize) -> impl Iterator<Item = InstRef<'_>> + Clone {
    module.range(Inst(start as u32)..Inst(module.len() as u32))
}

/// Metadata that wraps a function's value belongs to that function. The inherited functions are at `old_functions`.
fn move_uses_of_locals(module: &Module, start: usize, old_functions: Range<usize>, places: &mut [u32]) {
    let wraps = |inst: &InstRef| matches!(inst.op(), op::MetadataValue | op::DIArgList);
    let is_global = |value: InstRef| match value.role() {
        Role::Constant => !old_functions.contains(&value.handle().index()),
        role => matches!(role, Role::Variable | Role::Function),
    };
    if loose(module, start).filter(wraps).all(|inst| inst.ids_from(0).all(|id| is_global(module.def(id)))) {
        return;
    }
    let mut locals_of = module.id_map::<u32>();
    let found =
        loose(module, start).zip(&*places).filter(|&(inst, &place)| place != OUTSIDE && inst.op() != op::Function);
    found.for_each(|(inst, place)| *locals_of.entry(inst.result()) = place - (place - 1) % PARTS + LOCALS);
    for inst in loose(module, start).filter(wraps) {
        let mut homes = inst.operands().iter().map(|&id| *locals_of.get(Id(id)));
        if let Some(home) = homes.find(|&home| home != OUTSIDE) {
            places[inst.handle().index() - start] = home;
            *locals_of.entry(inst.result()) = home;
        }
    }
}
