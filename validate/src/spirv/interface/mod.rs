//! What a pipeline sees: entry points, modes, built-ins, locations, decorations and block layouts.

use super::Topic;

pub static TOPICS: &[&Topic] = &[];
