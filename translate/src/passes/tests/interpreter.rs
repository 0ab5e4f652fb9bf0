//! Runs lanes one at a time, and works out afterwards which of them were at a wave operation together.

use std::collections::{BTreeSet, HashMap};

use spvdx_model::analysis::Functions;
use spvdx_model::llvm::{Value, at, int_predicate, op};
use spvdx_model::{Id, InstRef, spirv};

use crate::hub::{Address, Hub, Operation};
use crate::passes::body::{Body, incoming};

const LANES: u32 = 16;
/// What an undefined value reads as. A result that depends on it will differ.
const GARBAGE: u32 = 0xdead_beef;

/// What decides whether two lanes are together.
#[derive(Clone, Copy)]
pub enum Convergence<'a> {
    /// They are in the same iteration of each of these loops that they are in.
    Loops(&'a [BTreeSet<u32>]),
    /// As in SPIR-V with maximal reconvergence: they took the same way in each construct that they are in.
    Constructs,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Seen {
    pub operation: u32,
    pub value: u32,
    pub active: u32,
}

/// A construct or loop that a lane is in.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Frame {
    header: u32,
    merge: Id,
    latch: Id,
    /// The iteration, or the value that was branched on.
    way: u32,
}

struct Lane<'m> {
    body: Body<'m>,
    number: u32,
    values: HashMap<Id, Vec<u32>>,
    memory: HashMap<(Id, i64), u32>,
    frames: Vec<Frame>,
    events: Vec<(u32, Vec<Frame>, u32)>,
}

/// For each lane, what its wave operations saw.
pub fn observe(hub: &Hub, convergence: Convergence<'_>) -> Vec<Vec<Seen>> {
    let functions = Functions::new(&hub.module);
    let body = Body::all(&hub.module, &functions).next().unwrap();
    let run = |number| {
        let mut lane = Lane {
            body,
            number,
            values: HashMap::new(),
            memory: HashMap::new(),
            frames: Vec::new(),
            events: Vec::new(),
        };
        lane.run(convergence);
        lane.events
    };
    let lanes: Vec<_> = (0..LANES).map(run).collect();
    let mut active = HashMap::<_, u32>::new();
    for (number, events) in lanes.iter().enumerate() {
        events.iter().for_each(|(operation, frames, _)| *active.entry((operation, frames)).or_default() |= 1 << number);
    }
    let seen = |(operation, frames, value): &(u32, Vec<Frame>, u32)| Seen {
        operation: *operation,
        value: *value,
        active: active[&(operation, frames)],
    };
    lanes.iter().map(|events| events.iter().map(seen).collect()).collect()
}

impl Lane<'_> {
    fn words(&self, id: Id) -> Vec<u32> {
        let value = Value(self.body.module.def(id));
        match value.op() {
            op::Undef => vec![GARBAGE; value.ty().length().unwrap_or(1) as usize],
            op::ConstantInt => vec![value.word(0)],
            _ => self.values[&id].clone(),
        }
    }

    fn run(&mut self, convergence: Convergence<'_>) {
        let (body, mut previous, mut block) = (self.body, Id::NONE, 0);
        loop {
            let (label, last) = (body.label(block).result(), body.terminator(block));
            self.leave_constructs(label);
            let phis = body.code(block).filter(|inst| inst.op() == op::Phi);
            let chosen: Vec<_> = phis
                .map(|phi| (phi.result(), self.words(incoming(phi).find(|pair| pair.1 == previous).unwrap().0)))
                .collect();
            self.values.extend(chosen);
            for inst in body.code(block).filter(|inst| inst.op() != op::Phi) {
                let result = self.step(inst, last, convergence);
                self.values.insert(inst.result(), result);
            }
            let next = match last.op() {
                op::Ret => return,
                op::Br => last.id(0),
                op::CondBr => {
                    last.id(if self.words(last.id(0))[0] != 0 { at::CondBr::if_true } else { at::CondBr::if_false })
                }
                op::Switch => {
                    let mut cases = (at::Switch::case..last.operand_count()).step_by(2);
                    last.id(cases
                        .find(|&case| self.words(last.id(case)) == self.words(last.id(0)))
                        .map_or(1, |case| case + 1))
                }
                other => panic!("a lane came to {other}"),
            };
            self.check_structured(block, next, convergence);
            (previous, block) = (label, body.block_of(next).unwrap());
        }
    }

    /// A branch that has no merge instruction may only choose between going on and leaving the innermost loop.
    fn check_structured(&self, block: u32, next: Id, convergence: Convergence<'_>) {
        let innermost = self.frames.iter().rposition(|frame| frame.latch.is_some());
        let leaves_loop =
            |label| innermost.is_some_and(|at| [self.frames[at].merge, self.frames[at].latch].contains(&label));
        if matches!(convergence, Convergence::Constructs) {
            let (last, is_header) =
                (self.body.terminator(block), self.frames.last().is_some_and(|frame| frame.header == block));
            assert!(
                last.op() == op::Br || is_header || last.ids_from(1).any(leaves_loop),
                "block {block} is not structured"
            );
            let left = self.frames.iter().position(|frame| frame.merge == next || frame.latch == next);
            assert!(
                left.is_none_or(|at| at + 1 == self.frames.len() || leaves_loop(next)),
                "block {block} leaves too much"
            );
        }
    }

    fn leave_constructs(&mut self, label: Id) {
        if let Some(at) = self.frames.iter().position(|frame| frame.merge == label || frame.latch == label) {
            self.frames.truncate(at + usize::from(self.frames[at].latch == label));
        }
    }

    fn enter_loop(&mut self, header: u32, merge: Id, latch: Id) {
        match self.frames.iter().position(|frame| frame.header == header) {
            Some(at) => {
                self.frames.truncate(at + 1);
                self.frames[at].way += 1;
            }
            None => self.frames.push(Frame { header, merge, latch, way: 0 }),
        }
    }

    fn native(&mut self, inst: InstRef<'_>, last: InstRef<'_>, convergence: Convergence<'_>) {
        let (argument, header) = (|index| Operation::argument(inst, index), self.body.block_of(inst.result()).unwrap());
        match Operation::of(inst).unwrap() {
            Operation::Core(spirv::op::LoopMerge) => {
                self.enter_loop(header, argument(0).result(), argument(1).result())
            }
            Operation::Core(spirv::op::SelectionMerge) => {
                self.frames.push(Frame {
                    header,
                    merge: argument(0).result(),
                    latch: Id::NONE,
                    way: self.words(last.id(0))[0],
                });
            }
            _ => {
                let tag = Operation::literal(argument(0)).unwrap();
                if let Convergence::Loops(loops) = convergence {
                    self.frames.retain(|frame| loops[frame.header as usize].contains(&tag));
                    if !loops[tag as usize].is_empty() {
                        self.enter_loop(tag, Id::NONE, Id::NONE);
                    }
                }
                self.events.push((tag, self.frames.clone(), self.words(argument(1).result())[0]));
            }
        }
    }

    fn step(&mut self, inst: InstRef<'_>, last: InstRef<'_>, convergence: Convergence<'_>) -> Vec<u32> {
        let (number, address) =
            (|index| self.words(inst.id(index))[0], || Address::of(Value(inst.arg(0)), Default::default()));
        vec![match (inst.op(), inst.word(at::ICmp::predicate)) {
            (op::Add, _) => number(0).wrapping_add(number(1)),
            (op::Mul, _) => number(0).wrapping_mul(number(1)),
            (op::LShr, _) => number(0) >> number(1),
            (op::URem, _) => number(0) % number(1),
            (op::ICmp, int_predicate::EQ) => (number(0) == number(1)).into(),
            (op::ICmp, int_predicate::ULT) => (number(0) < number(1)).into(),
            (op::ICmp, int_predicate::ULE) => (number(0) <= number(1)).into(),
            (op::Select, _) => number(if number(0) != 0 { 1 } else { 2 }),
            (op::ExtractValue, _) => self.words(inst.id(0))[inst.word(at::ExtractValue::indices) as usize],
            (op::InsertValue, _) => {
                let mut whole = self.words(inst.id(0));
                whole[inst.word(at::InsertValue::indices) as usize] = number(1);
                return whole;
            }
            (op::Load, _) if inst.arg(0).op() == op::Global => self.number,
            (op::Load, _) => self.memory[&(address().root, address().constant)],
            (op::Store, _) => {
                let (Address { root, constant, .. }, words) = (address(), self.words(inst.id(1)));
                self.memory.extend((0..).zip(words).map(|(index, word)| ((root, constant + 4 * index), word)));
                0
            }
            (op::Native, _) => {
                self.native(inst, last, convergence);
                0
            }
            (op::Alloca | op::GetElementPtr | op::LoopToken | op::InLoop, _) => 0,
            (other, _) => panic!("{other} is not interpreted"),
        }]
    }
}
