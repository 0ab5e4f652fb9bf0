//! The module's outline: header, sections, capabilities, annotations, functions and control flow.

mod annotations;
mod branches;
mod calls;
mod capabilities;
mod cases;
mod constructs;
mod debug;
pub mod decoration_targets;
mod dominance;
mod entry_points;
mod environment;
mod flow;
mod header;
mod layout;
mod limits;
mod operand_kinds;
mod stages;
mod structured;

use super::{Context, Topic};

pub static TOPICS: &[&Topic] = &[
    &header::TOPIC,
    &layout::TOPIC,
    &operand_kinds::TOPIC,
    &capabilities::TOPIC,
    &environment::TOPIC,
    &limits::TOPIC,
    &debug::TOPIC,
    &annotations::TOPIC,
    &decoration_targets::TOPIC,
    &entry_points::TOPIC,
    &calls::TOPIC,
    &stages::TOPIC,
    &branches::TOPIC,
    &flow::TOPIC,
    &dominance::TOPIC,
    &structured::TOPIC,
    &cases::TOPIC,
];

/// Runs before every other check, so that none has to reason about a stray instruction or an operand that is no value.
pub fn check_outline(cx: &Context<'_>) {
    layout::check(cx);
    operand_kinds::check(cx);
}
