//! The module's outline: header, sections, capabilities, annotations, functions and control flow.

use super::Topic;

pub static TOPICS: &[&Topic] = &[];
