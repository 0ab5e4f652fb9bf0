//! Puts what a builder added in any order into the order of a module.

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
    let (mut places, count) = places(module, start, inherited);
    move_uses_of_locals(module, start, &mut places);

    // Where nothing is dropped, what is in order and before all the rest stays where it is.
    let mut staying = 0;
    if start == settled {
        let in_order = places.windows(2).position(|pair| pair[0] > pair[1]).map_or(places.len(), |last| last + 1);
        let Some(&lowest) = places[in_order..].iter().min() else { return };
        staying = places[..in_order].partition_point(|&place| place <= lowest);
    }
    let (places, settled, start) = (&places[staying..], settled + staying, start + staying);

    let mut next = vec![0; count + 1];
    places.iter().for_each(|&place| next[place as usize + 1] += 1);
    next[0] = settled;
    (1..next.len()).for_each(|place| next[place] += next[place - 1]);

    module.undefine_from(settled);
    let loose = module.records[start..].to_vec();
    module.records.truncate(settled + loose.len());
    for (record, &place) in loose.into_iter().zip(places) {
        let position = &mut next[place as usize];
        module.place(*position, record);
        *position += 1;
    }
}

/// Moves the types, constants and metadata that bitcode has in functions out of them, but for what wraps their values.
pub fn move_declarations_out(module: &mut Module) {
    arrange(module, 0, 0, 0);
}

/// The place of each instruction from `start` on, and how many places there are.
fn places(module: &Module, start: usize, inherited: usize) -> (Vec<u32>, usize) {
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
    let places = loose(module, start).map(place).collect();
    (places, count as usize)
}

fn loose(module: &Module, start: usize) -> impl Iterator<Item = InstRef<'_>> + Clone {
    module.range(Inst(start as u32)..Inst(module.len() as u32))
}

/// Metadata that wraps a function's value belongs to that function.
fn move_uses_of_locals(module: &Module, start: usize, places: &mut [u32]) {
    let wraps = |inst: &InstRef| matches!(inst.op(), op::MetadataValue | op::DIArgList);
    if !loose(module, start).any(|inst| wraps(&inst)) {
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
