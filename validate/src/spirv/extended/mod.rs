//! Images, extended instruction sets, and the instructions of the larger extensions.

use super::Topic;

pub static TOPICS: &[&Topic] = &[];
