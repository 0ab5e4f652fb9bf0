//! Types, constants, variables, pointers and memory access.

use super::Topic;

pub static TOPICS: &[&Topic] = &[];
