//! Resources: their declarations, their registers, the layout of constant buffers, and handles to them.

mod constant_buffers;
pub(super) mod handles;
mod registers;
mod views;

use std::collections::BTreeMap;

use super::prelude::*;

pub(super) static TOPICS: &[&Topic] = &[&views::TOPIC, &registers::TOPIC, &constant_buffers::TOPIC, &handles::TOPIC];

/// A resource's name, if it has one, and its first register.
fn label(resource: &Resource) -> String {
    let register = match (resource.is_bound(), resource.space) {
        (false, _) => format!("unbound {} {}", resource.class, resource.id),
        (true, 0) => format!("{}{}", resource.class.register_letter(), resource.lower_bound),
        (true, space) => format!("{}{} of space {space}", resource.class.register_letter(), resource.lower_bound),
    };
    if resource.name.is_empty() { register } else { format!("{} ({register})", printable(&resource.name)) }
}

/// Ranges that do not overlap, each with its last number and its owner, by first number.
struct Spans<T>(BTreeMap<u64, (u64, T)>);

impl<T: Copy> Spans<T> {
    fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// Takes a range, or gives the owner of one that is in the way.
    fn claim(&mut self, first: u64, last: u64, owner: T) -> Option<T> {
        let other =
            self.0.range(..=last).next_back().filter(|(_, (end, _))| *end >= first).map(|(_, (_, other))| *other);
        if other.is_none() {
            self.0.insert(first, (last, owner));
        }
        other
    }
}
