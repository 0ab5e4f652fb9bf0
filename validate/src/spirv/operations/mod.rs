//! Instructions that compute values, synchronise or work across invocations.

mod derivatives;

use super::Topic;

pub static TOPICS: &[&Topic] = &[&derivatives::TOPIC];
