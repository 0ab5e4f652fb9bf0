//! The nest of a function's selections, loops and continue constructs, read off its structural dominator tree.
//!
//! A header is the immediate structural dominator of its merge block and its continue target. So one walk down the tree
//! gives each block its innermost construct, and no construct's blocks are ever listed.

use spvdx_model::analysis::Dominators;

use super::flow::Body;
use crate::spirv::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Selection,
    Switch,
    Loop,
    Continue,
}

/// An index into [`Nest::constructs`], or none for the function's own level.
type Level = Option<u32>;

#[derive(Clone, Copy)]
pub struct Construct {
    pub form: Form,
    /// The block with the merge instruction; for a continue construct, its loop's.
    pub header: u32,
    pub merge: u32,
    /// The header of the innermost loop that this is, continues or is in.
    pub nearest_loop: Option<u32>,
    /// The merge block of the switch that a `break` from here leaves.
    pub break_target: Option<u32>,
    /// The header of the innermost loop whose continue construct this is or is in.
    pub continuing: Option<u32>,
}

#[derive(Clone, Copy, Default)]
struct Position {
    /// Around the block and all that it opens.
    outer: Level,
    /// Around its merge instruction, which differs from `outer` for a continue target.
    middle: Level,
    /// Around its terminator.
    inner: Level,
    /// The first block of the innermost case that it is in.
    case: Option<u32>,
}

pub struct Nest<'b, 'c, 'm> {
    pub body: &'b Body<'c, 'm>,
    pub tree: Dominators,
    /// The structurally reachable blocks, in reverse post-order.
    pub order: Vec<u32>,
    /// For each loop header, the block that branches back to it.
    pub latches: Vec<Option<u32>>,
    constructs: Vec<Construct>,
    positions: Vec<Position>,
}

impl<'b, 'c, 'm> Nest<'b, 'c, 'm> {
    /// Each header must dominate its merge block and its continue target.
    pub fn new(body: &'b Body<'c, 'm>, tree: Dominators, order: Vec<u32>, latches: Vec<Option<u32>>) -> Self {
        let positions = vec![Position::default(); body.blocks.len()];
        let mut nest = Self { body, tree, order, latches, constructs: Vec::new(), positions };
        for at in 0..nest.order.len() {
            nest.place(nest.order[at]);
        }
        nest
    }

    fn place(&mut self, block: u32) {
        let mut own = Position::default();
        if let Some(parent) = self.tree.parent(block) {
            let (above, marks) = (self.positions[parent as usize], self.body.marks(parent));
            let is_continue_target = marks.continue_target == Some(block);
            let is_outside = is_continue_target || marks.merge == Some(block);
            let is_case = !is_outside && self.body.terminator(parent).op() == op::Switch;
            own.outer = if is_outside { above.middle } else { above.inner };
            own.middle = if is_continue_target { self.open(Form::Continue, parent, own.outer) } else { own.outer };
            own.case = if is_case { Some(block) } else { above.case };
        }
        own.inner = match self.body.marks(block).continue_target {
            Some(target) => self.open(if target == block { Form::Continue } else { Form::Loop }, block, own.middle),
            None if self.body.terminator(block).op() == op::Switch => self.open(Form::Switch, block, own.middle),
            None => self.open(Form::Selection, block, own.middle),
        };
        self.positions[block as usize] = own;
    }

    /// Opens a construct inside `around`, if `header` is a header at all.
    fn open(&mut self, form: Form, header: u32, around: Level) -> Level {
        let Some(merge) = self.body.marks(header).merge else { return around };
        let around = self.at(around);
        let is_loop = matches!(form, Form::Loop | Form::Continue);
        self.constructs.push(Construct {
            form,
            header,
            merge,
            nearest_loop: if is_loop { Some(header) } else { around.and_then(|it| it.nearest_loop) },
            break_target: match form {
                Form::Switch => Some(merge),
                Form::Selection => around.and_then(|it| it.break_target),
                Form::Loop | Form::Continue => None,
            },
            continuing: if form == Form::Continue { Some(header) } else { around.and_then(|it| it.continuing) },
        });
        Some(self.constructs.len() as u32 - 1)
    }

    fn at(&self, level: Level) -> Option<Construct> {
        level.map(|index| self.constructs[index as usize])
    }

    /// The innermost construct that the block's terminator is in.
    pub fn innermost(&self, block: u32) -> Option<Construct> {
        self.at(self.positions[block as usize].inner)
    }

    /// The innermost construct that holds the block and does not start with it.
    pub fn around(&self, block: u32) -> Option<Construct> {
        self.at(self.positions[block as usize].outer)
    }

    pub fn case_of(&self, block: u32) -> Option<u32> {
        self.positions[block as usize].case
    }

    /// The construct's first block.
    pub fn entry(&self, construct: Construct) -> u32 {
        let continue_target = self.body.marks(construct.header).continue_target;
        continue_target.filter(|_| construct.form == Form::Continue).unwrap_or(construct.header)
    }

    pub fn contains(&self, construct: Construct, block: u32) -> bool {
        let is_under = |above: u32| self.tree.dominates(above, block);
        let is_past = match construct.form {
            Form::Continue => {
                self.latches[construct.header as usize].is_some_and(|latch| latch != block && is_under(latch))
            }
            _ => is_under(construct.merge) || self.body.marks(construct.header).continue_target.is_some_and(is_under),
        };
        is_under(self.entry(construct)) && !is_past
    }

    pub fn describe(&self, construct: Construct) -> String {
        let what = match construct.form {
            Form::Selection => "the selection",
            Form::Switch => "the switch",
            Form::Loop => "the loop",
            Form::Continue => "the continue construct of the loop",
        };
        format!("{what} at {}", self.body.name(construct.header))
    }
}
