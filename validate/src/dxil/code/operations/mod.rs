//! Calls of `dx.op.*` functions. A call that has its operation's type, in a stage that has it, goes on to its topic.

/// As `ensure!`, for a [`Site`], which is the place.
macro_rules! demand {
    ($site:expr, $condition:expr, $rule:ident $([$reference:expr])?, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            $site.fail(&$rule, None$(.or(Some($reference)))?, format!($($message)+));
        }
        holds
    }};
}

mod arguments;
mod availability;
mod barriers;
mod buffers;
mod declarations;
mod dimensions;
mod elements;
mod handles;
mod instance;
mod matrices;
mod matrix_memory;
mod rays;
mod sampling;
mod textures;

use std::cell::{OnceCell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};
use spvdx_model::diagnostic::Rule;

use super::{Body, walked};
use crate::dxil::prelude::*;

pub(super) use availability::check_atomic_width;

pub static TOPICS: &[&Topic] = &[
    &walked(declarations::RULES),
    &walked(availability::RULES),
    &walked(arguments::RULES),
    &walked(barriers::RULES),
    &walked(elements::RULES),
    &walked(handles::RULES),
    &walked(buffers::RULES),
    &walked(textures::RULES),
    &walked(sampling::RULES),
    &walked(dimensions::RULES),
    &walked(rays::RULES),
    &walked(matrices::RULES),
    &walked(matrix_memory::RULES),
];

/// What is remembered from one call to the next.
#[derive(Default)]
pub struct State {
    /// For each function, whether the entry point reaches it.
    is_reached: Vec<bool>,
    declarations: RefCell<declarations::Known>,
    /// The references already cited for each handle that stands for no resource.
    cited: RefCell<FxHashSet<(Id, &'static str)>>,
    /// The first update of each UAV range's counter, and whether that adds one.
    counters: RefCell<FxHashMap<u64, (Inst, bool)>>,
    /// Each entry point's first read of a coverage.
    coverages: RefCell<FxHashMap<Id, (Inst, Opcode)>>,
    /// For each result of `GetDimensions`, a bit for each member that is read.
    dimensions_read: OnceCell<FxHashMap<Id, u32>>,
}

impl State {
    pub fn new(is_reached: Vec<bool>) -> Self {
        Self { is_reached, ..Self::default() }
    }
}

/// A call that has its operation's type. Arguments count from the opcode, which is number 0.
struct Site<'c, 'm> {
    cx: &'c Context<'m>,
    body: &'c Body<'c, 'm>,
    state: &'c State,
    call: Call<'m>,
    opcode: Opcode,
    operation: &'static Operation,
    /// Its first handle that stands for no resource.
    unknown_handle: Option<Id>,
}

impl<'m> Site<'_, 'm> {
    fn argument(&self, index: usize) -> Value<'m> {
        self.call.argument(index)
    }

    fn is_given(&self, index: usize) -> bool {
        !self.argument(index).is_undef()
    }

    fn parameter(&self, index: usize) -> &'static str {
        self.operation.parameters[index - 1].name
    }

    /// Each argument's number, with its parameter.
    fn parameters(&self) -> impl Iterator<Item = (usize, &'static Parameter)> + use<> {
        (1..).zip(self.operation.parameters)
    }

    fn result_type(&self) -> Type<'m> {
        Value(self.call.0).ty()
    }

    /// Every use of a bad handle breaks the same rules again, so each is reported once for that handle.
    #[cold]
    fn fail(&self, rule: &'static Rule, reference: Option<&'static str>, message: String) {
        let key = reference.unwrap_or(rule.id);
        if self.unknown_handle.is_none_or(|handle| self.state.cited.borrow_mut().insert((handle, key))) {
            self.cx.report(reference.into_iter().fold(error(rule, self.call, message), Finding::cite));
        }
    }
}

/// Checks any call. Gives the opcode if it is that of an operation whose type the call has.
pub fn check<'m>(body: &Body<'_, 'm>, state: &State, call: Call<'m>) -> Option<Opcode> {
    let operation = declarations::check(body.cx, &mut state.declarations.borrow_mut(), call)?;
    let mut site = Site { cx: body.cx, body, state, call, opcode: operation.opcode, operation, unknown_handle: None };
    if availability::check(&site) {
        handles::check(&mut site);
        arguments::check(&site);
        barriers::check(&site);
        elements::check(&site);
        buffers::check(&site);
        textures::check(&site);
        sampling::check(&site);
        dimensions::check(&site);
        rays::check(&site);
        matrices::check(&site);
    }
    Some(operation.opcode)
}
