//! Runs the built command as a user would. One binary, since each costs a link.

mod rule_examples;
mod support;
